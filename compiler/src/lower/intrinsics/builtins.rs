//! The builtins and NumPy constructors that the library could not write itself.

use crate::library::names;
use crate::lower::calls::Arguments;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::syntax::BinaryOp;
use crate::types::{Constant, DType, Kind, Number, Scalar, Type};

impl Lowering<'_> {
    pub(super) fn call_builtin(&mut self, name: &str, arguments: Arguments) -> Flow<Value> {
        let short = name.rsplit('.').next().unwrap_or(name);
        if name == "dataclasses.replace" {
            return self.replace_in_dataclass(arguments);
        }
        if name == "builtins.complex" {
            let [real, imaginary] = self.with_keywords(short, ["real", "imag"], 0, arguments)?;
            return self.complex(&real, &imaginary);
        }
        if name == "builtins.int" && arguments.positional.len() + arguments.keywords.len() == 2 {
            return self.call_hook_with("parse_int", arguments);
        }
        if let ("functools.partial", [function, positional @ ..]) = (name, &arguments.positional[..]) {
            let given = Arguments { positional: positional.into(), keywords: arguments.keywords };
            return Ok(Value::partial(function.clone(), given));
        }
        if let Some((keyword, _)) = arguments.keywords.first() {
            return Err(self.error(
                "call-arguments",
                format!("{short}() has no keyword argument `{keyword}`"),
                "pass it by position",
            ));
        }
        let given = &arguments.positional[..];
        let zero = self.int(0);
        if let (Some(number), [] | [_]) = (names::scalar_type(name), given) {
            return self.numpy_scalar(number, given.first().unwrap_or(&zero));
        }
        match (name, given) {
            ("builtins.bool", [] | [_]) => self.truth(given.first().unwrap_or(&zero)).map(Value::bool),
            ("builtins.int", [] | [_]) => self.python_number(given.first().unwrap_or(&zero), Kind::Integer),
            ("builtins.float", [] | [_]) => self.python_number(given.first().unwrap_or(&zero), Kind::Float),
            ("operator.index", [value]) => {
                let value = self.element_if_no_axes(value)?;
                if value.as_constant().is_none() || !value.is_number() {
                    self.index_word(&value, "this argument")?;
                }
                self.python_number(&value, Kind::Integer)
            }
            ("builtins.len", [value]) => self.length(value),
            ("builtins.tuple", []) => Ok(Value::tuple([])),
            ("builtins.tuple", [iterable]) if !self.in_library() && self.has_variable_length(iterable)? => {
                self.call_hook("variable_tuple", vec![iterable.clone()])
            }
            ("builtins.tuple", [iterable]) => self.collect(iterable).map(Value::tuple),
            ("builtins.slice", [stop]) => Ok(Value::slice(Value::none(), stop.clone(), Value::none())),
            ("builtins.slice", [start, stop, step @ ..]) if step.len() <= 1 => {
                Ok(Value::slice(start.clone(), stop.clone(), step.first().cloned().unwrap_or(Value::none())))
            }
            ("builtins.super", _) => self.call_super(given),
            ("builtins.setattr", [owner, attribute, value]) => {
                self.set_attribute(owner, self.require_text(attribute)?, value.clone()).map(|()| Value::none())
            }
            ("builtins.type", [value]) => self.type_of_value(value),
            ("builtins.isinstance", [value, classes]) => self.isinstance(value, classes),
            ("builtins.issubclass", [class, bases]) => self.issubclass(class, bases),
            ("builtins.callable", [value]) => self.callable(value),
            ("builtins.getattr", [value, attribute]) => self.attribute(value, self.require_text(attribute)?),
            // The library asks what a kernel can use, and the user what Python has.
            ("builtins.hasattr", [value, attribute]) if self.in_library() => {
                let exists = self.has_attribute(value, self.require_text(attribute)?)?;
                Ok(self.bool(exists))
            }
            ("builtins.getattr", [value, attribute, default]) if self.in_library() => {
                Ok(self.find_attribute(value, self.require_text(attribute)?)?.unwrap_or_else(|| default.clone()))
            }
            ("builtins.hasattr", [value, attribute]) => self.hasattr(value, self.require_text(attribute)?),
            ("builtins.getattr", [value, attribute, default]) => {
                self.getattr_or(value, self.require_text(attribute)?, default)
            }
            ("numpy.dtype", [name]) => Ok(Constant::DType(self.require_dtype(name)?).into()),
            _ if names::BUILTINS.contains(&name) || names::scalar_type(name).is_some() => Err(self.error(
                "call-arguments",
                format!("{short}() cannot take these arguments"),
                "check how many it needs",
            )),
            _ => Err(self.error(
                "not-callable",
                format!("a kernel cannot call `{short}`"),
                "it can be used only with `isinstance`",
            )),
        }
    }

    fn length(&mut self, value: &Value) -> Flow<Value> {
        let value = self.present(value)?;
        let known = match &value.ty {
            Type::Array(array) if array.rank > 0 => return Ok(Value::int(value.words[2])),
            Type::Constant(Constant::Str(text)) => text.chars().count(),
            Type::Constant(Constant::Bytes(bytes)) => bytes.len(),
            _ if let Some(items) = value.items() => items.len(),
            _ => {
                return self.call_special(&value, "__len__", Vec::new())?.ok_or_else(|| {
                    self.error(
                        "no-length",
                        format!("{} has no length", self.describe(&value.ty)),
                        "`len` needs a container, or an array with dimensions",
                    )
                });
            }
        };
        Ok(self.int(known as i64))
    }

    /// `int(value)` or `float(value)`.
    fn python_number(&mut self, value: &Value, kind: Kind) -> Flow<Value> {
        let value = self.operand(value)?;
        if let (Kind::Float, Some(Ok(float))) = (kind, value.as_text().map(|text| text.trim().parse::<f64>())) {
            return Ok(self.float(float));
        }
        if !value.is_number()
            && let Some(number) =
                self.call_special(&value, if kind == Kind::Float { "__float__" } else { "__int__" }, Vec::new())?
        {
            return self.python_number(&number, kind);
        }
        match value.as_scalar() {
            Some(Scalar::COMPLEX) => self.construct(&value, Scalar::of_kind(kind).number, false),
            _ if kind == Kind::Float => self.cast(&value, Scalar::FLOAT),
            None if value.is_number() => Ok(value),
            Some(scalar) if scalar.number == Number::UInt64 => self.cast(&value, Scalar::UNSIGNED_INT),
            _ if self.is_numba_dialect() => self.cast(&value, Scalar::INT),
            _ => self.through_python_int(&value, Scalar::INT),
        }
    }

    /// The number that an instance of a user's class stands for in `complex`.
    fn as_number(&mut self, value: &Value, methods: &[&str]) -> Flow<Value> {
        for method in methods.iter().filter(|_| value.is_users_object()) {
            if let Some(number) = self.call_special(value, method, Vec::new())? {
                return Ok(number);
            }
        }
        Ok(value.clone())
    }

    fn complex(&mut self, real: &Value, imaginary: &Value) -> Flow<Value> {
        let methods = ["__complex__", "__float__", "__index__"];
        let (real, imaginary) = (&self.as_number(real, &methods)?, &self.as_number(imaginary, &methods[1..])?);
        let zero = self.int(0);
        let (real, imaginary) = (
            self.element_if_no_axes(if real.is_none() { &zero } else { real })?,
            self.element_if_no_axes(if imaginary.is_none() { &zero } else { imaginary })?,
        );
        let (a, b) = (self.cast(&real, Scalar::COMPLEX)?, self.cast(&imaginary, Scalar::COMPLEX)?);
        let is_complex = |value: &Value| value.words.len() == 2;
        let part = |word| Value::scalar(Scalar::FLOAT, &[word]);
        // Parts that are absent are left out, not added as zeros, which would lose the sign of -0.0.
        let x = if is_complex(&imaginary) {
            self.binary(BinaryOp::Subtract, &part(a.words[0]), &part(b.words[1]))?.words[0]
        } else {
            a.words[0]
        };
        let y = match (is_complex(&real), imaginary == zero) {
            (true, true) => a.words[1],
            (true, false) => self.values.add(b.words[0], a.words[1]),
            (false, _) => b.words[0],
        };
        Ok(Value::scalar(Scalar::COMPLEX, &[x, y]))
    }

    fn numpy_scalar(&mut self, number: Number, value: &Value) -> Flow<Value> {
        let (value, dtype) = (self.element_if_no_axes(value)?, Value::from(Constant::DType(DType::Number(number))));

        if value.is_array() || value.is_sequence() {
            return self.call_named("numpy.asarray", vec![value, dtype]);
        }
        if number == Number::Bool {
            return Ok(Value::scalar(Scalar::numpy(number), &[self.truth(&value)?]));
        }
        if value.as_text().is_some() {
            let parsed = self.python_number(&value, number.kind().min(Kind::Float))?;
            return self.construct(&parsed, number, false);
        }
        match self.call_special(&value, "__cast__", vec![dtype])? {
            Some(converted) => Ok(converted),
            None => self.construct(&value, number, false),
        }
    }
}
