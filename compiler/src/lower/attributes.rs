//! Attributes and special methods.

use std::sync::Arc;

use super::arrays::Array;
use super::flow::Exception;
use super::intrinsics::PRIMITIVES;
use super::value::{Value, primitive_of};
use super::{Flow, Lowering};
use crate::library::{self, ItemKind, names};
use crate::types::{Class, Constant, DType, HostClassKind, Kind, Number, Scalar, Type};

impl Lowering<'_> {
    pub(super) fn attribute(&mut self, owner: &Value, name: &str) -> Flow<Value> {
        let owner = self.present(owner)?;
        if let Some(module) = owner.as_library_name().filter(|name| super::names::is_module(name)) {
            return self.module_member(module, name);
        }
        if let Some(value) = self.named_attribute(&owner, name)? {
            return Ok(value);
        }
        if let Some(value) = self.call_special(&owner, "__getattr__", vec![Value::text(name)])? {
            return Ok(value);
        }
        let fields =
            owner.as_object().into_iter().flat_map(|object| &object.fields).map(|(field, _)| field.to_string());
        let built_in =
            ["shape", "ndim", "dtype", "strides"].into_iter().filter(|_| owner.is_array()).map(str::to_owned);
        let nearest = self.method_prefix(&owner).and_then(|prefix| library::nearest(&prefix, name));
        let hint = match library::closest(name, fields.chain(built_in).chain(nearest)) {
            Some(nearest) => format!("the nearest supported attribute is `{nearest}`"),
            None => "compute it outside the kernel and pass the result in".into(),
        };
        Err(self.error(
            "attribute",
            format!("{} has no attribute `{name}` in a kernel", self.describe(&owner.ty)),
            hint,
        ))
    }

    /// Whether a name is one of the library's own, which trusts its arguments and is hidden from the user's code.
    pub(super) fn is_private(&self, owner: &Value, name: &str) -> bool {
        let is_hosts = matches!(owner.as_constant(), Some(Constant::Namespace(..) | Constant::Class(_)))
            || owner.as_object().is_some_and(|object| matches!(object.class, Class::Host(_)));
        let is_internal = ["__item__", "__cast__", "__new__"].contains(&name) || !name.ends_with("__");
        name.starts_with(['_', '.']) && is_internal && !is_hosts && !self.in_library()
    }

    /// An attribute that the code asks for by name.
    pub(super) fn named_attribute(&mut self, owner: &Value, name: &str) -> Flow<Option<Value>> {
        if self.is_private(owner, name) { Ok(None) } else { self.find_attribute(owner, name) }
    }

    /// The prefix under which the library registers this value's methods.
    fn method_prefix(&self, owner: &Value) -> Option<Arc<str>> {
        Some(match &owner.ty {
            Type::Scalar(_) | Type::Constant(Constant::BigInt(_)) => "number".into(),
            Type::Array(_) => "ndarray".into(),
            Type::Constant(Constant::DType(_)) => "dtype".into(),
            Type::Constant(Constant::Str(_)) => "builtins.str".into(),
            Type::Constant(Constant::Bytes(_)) => "builtins.bytes".into(),
            Type::Constant(constant) if self.is_ufunc(constant) => "ufunc".into(),
            Type::Object(object) if let Class::Library(class) = &object.class => class.clone(),
            _ if owner.items().is_some() => "tuple".into(),
            _ => return None,
        })
    }

    fn library_member(&self, owner: &Value, name: &str) -> Option<&'static library::Item> {
        let (index, prefix) = (library::index(), self.method_prefix(owner)?);
        match index.named(&prefix).filter(|class| class.kind == ItemKind::Class) {
            Some(class) => index.named(&index.member(class, name)?),
            None => index.named(&format!("{prefix}.{name}")),
        }
    }

    pub(super) fn has_attribute(&mut self, owner: &Value, name: &str) -> Flow<bool> {
        use crate::ir::Builder;
        Ok(self.library_member(owner, name).is_some()
            || self.nested(|this| this.find_attribute(owner, name)).1?.is_some())
    }

    pub(super) fn find_attribute(&mut self, owner: &Value, name: &str) -> Flow<Option<Value>> {
        if let Some(value) = self.extension_attribute(owner, name)? {
            return Ok(Some(value));
        }
        if let Some(value) = self.built_in_attribute(owner, name)? {
            return Ok(Some(value));
        }
        // Only its description tells whether a function is a ufunc.
        if let Some(Constant::Function(_)) = owner.as_constant() {
            self.callee(owner)?;
        }
        let host_object = match &owner.ty {
            Type::Constant(Constant::Namespace(id, _)) => Some(*id),
            Type::Constant(Constant::Class(class)) => Some(class.id),
            Type::Object(object) if let Class::Host(class) = &object.class => Some(class.id),
            _ => None,
        };
        let member = self.library_member(owner, name);
        // A named tuple inherits its special methods from `tuple`, and the library has those.
        if let Some(id) = host_object.filter(|_| member.is_none()) {
            return match self.resolver.attribute(id, name) {
                Ok(binding) => binding.map(|binding| self.bind(binding, Some(owner))).transpose(),
                // Special methods that are written in C are the defaults of `object`.
                Err(_) if name.starts_with("__") => Ok(None),
                Err(refusal) => Err(self.refused(refusal)),
            };
        }
        let Some(item) = member else { return Ok(None) };
        if item.kind == ItemKind::Constant {
            return self.library_value(&item.name);
        }
        let function = Constant::Library(item.name.clone()).into();
        if item.has_decorator("staticmethod") {
            return Ok(Some(function));
        }
        let owner = if owner.is_literal_text() { self.call_hook("text", vec![owner.clone()])? } else { owner.clone() };
        Ok(Some(if item.has_decorator("property") {
            self.call(&function, vec![owner].into())?
        } else {
            Value::partial(function, vec![owner].into())
        }))
    }

    /// Calls a special method such as `__len__`; `None` if the value has none, or it declines.
    pub(super) fn call_special(&mut self, owner: &Value, name: &str, arguments: Vec<Value>) -> Flow<Option<Value>> {
        if matches!(owner.as_constant(), Some(Constant::Class(_) | Constant::Library(_))) {
            return Ok(None);
        }
        let Some(method) = self.find_attribute(owner, name)? else { return Ok(None) };
        let result = self.call(&method, arguments.into())?;
        Ok(Some(result).filter(|result| result.as_library_name() != Some("builtins.NotImplemented")))
    }

    pub(super) fn set_attribute(&mut self, owner: &Value, name: &str, value: Value) -> Flow<()> {
        let owner = self.present(owner)?;
        if self.write_field(&owner, name, &value)? {
            return Ok(());
        }
        if self.library_member(&owner, "__setattr__").is_some()
            && self.call_special(&owner, "__setattr__", vec![Value::text(name), value])?.is_some()
        {
            return Ok(());
        }
        let message = format!("a kernel cannot assign to the attribute `{name}` of {}", self.describe(&owner.ty));
        Err(self.error("unsupported", message, "make a new value, or keep what changes in an array"))
    }

    fn built_in_attribute(&mut self, owner: &Value, name: &str) -> Flow<Option<Value>> {
        let dtype = |dtype: DType| Value::from(Constant::DType(dtype));
        Ok(Some(match (&owner.ty, name) {
            (&Type::Scalar(scalar), "real" | "imag") => {
                let part = if scalar == Scalar::BOOL {
                    Scalar::INT
                } else {
                    Scalar { number: scalar.number.real(), ..scalar }
                };
                let word = owner.words.get(usize::from(name == "imag")).copied();
                let word = word.unwrap_or_else(|| self.values.zero(primitive_of(part.number)));
                Value::scalar(part, &[self.values.convert(word, primitive_of(part.number))])
            }
            (Type::Scalar(scalar), "dtype") if !scalar.python => dtype(DType::Number(scalar.number)),
            (Type::Array(array), "dtype") => dtype(array.dtype.clone()),
            (Type::Array(array), "ndim") => self.int(array.rank as i64),
            (Type::Array(_), "shape" | "strides") => {
                let Some(array) = Array::of(owner) else { return Ok(None) };
                Value::ints(if name == "shape" { &array.shape } else { &array.strides })
            }
            (Type::Constant(Constant::DType(dtype)), _) => return Ok(self.dtype_attribute(dtype, name)),
            (Type::Constant(Constant::Library(class)), _) => {
                let index = library::index();
                let member = index
                    .named(class)
                    .filter(|item| item.kind == ItemKind::Class)
                    .and_then(|item| index.member(item, name));
                return match member {
                    Some(member) => self.library_value(&member),
                    None if name == "__name__" => Ok(class.rsplit('.').next().map(Value::text)),
                    None => Ok(None),
                };
            }
            (Type::Object(_), "args") if let Some(exception) = Exception::from_value(owner) => match exception.template
            {
                Some(template) => Value::tuple([
                    self.call_hook("format", vec![Value::text(&template), Value::tuple(exception.details)])?
                ]),
                None => Value::tuple(exception.details),
            },
            (Type::Object(object), "name")
                if let Class::Host(class) = &object.class
                    && let HostClassKind::Enum { members, .. } = &class.kind =>
            {
                let class = Value::from(Constant::Class(class.clone()));
                let named =
                    |member: &Arc<str>| Ok(Value::tuple([Value::text(member), self.attribute(&class, member)?]));
                let members = Value::tuple(members.iter().map(named).collect::<Flow<Vec<_>>>()?);
                self.call_hook("enum_name", vec![owner.clone(), members])?
            }
            (Type::Object(_), "_replace") if owner.items().is_some() => {
                Value::partial(Value::library(&format!("{PRIMITIVES}replace_fields")), vec![owner.clone()].into())
            }
            (Type::Object(object), "_asdict") if owner.items().is_some() => {
                let pairs = object
                    .fields
                    .iter()
                    .zip(owner.parts())
                    .map(|((name, _), item)| Value::tuple([Value::text(name), item]));
                Value::partial(Value::library("builtins.dict"), vec![Value::tuple(pairs)].into())
            }
            (Type::Object(_), _) => return Ok(owner.field(name)),
            _ => return Ok(None),
        }))
    }

    fn dtype_attribute(&mut self, dtype: &DType, name: &str) -> Option<Value> {
        Some(match (dtype.native(), name) {
            (_, "kind") => Value::text(&dtype.code().to_string()),
            (_, "itemsize") => self.int(dtype.size() as i64),
            (_, "isnative") => self.bool(dtype == dtype.native()),
            (DType::Number(_) | DType::DateTime(_) | DType::TimeDelta(_), "name") => {
                Value::text(&dtype.native().to_string())
            }
            (native, "type") => Value::library(&scalar_class(native)),
            (DType::Record(record), "names") => {
                Value::tuple(record.fields.iter().map(|field| Value::text(&field.name)))
            }
            (_, "names") => Value::none(),
            _ => return None,
        })
    }

    /// The dtype that a value names, as the argument of `np.dtype` does.
    pub(super) fn named_dtype(&self, value: &Value) -> Option<DType> {
        match value.as_constant()? {
            Constant::DType(dtype) => Some(dtype.clone()),
            Constant::Str(text) => DType::parse(text),
            Constant::Library(name) => Some(DType::Number(match &**name {
                "builtins.bool" => Number::Bool,
                "builtins.int" => Number::Int64,
                "builtins.float" => Number::Float64,
                "builtins.complex" => Number::Complex128,
                "numpy.datetime64" | "numpy.timedelta64" => return DType::parse(name.strip_prefix("numpy.")?),
                other => names::scalar_type(other)?,
            })),
            _ => None,
        }
    }

    /// The class of a value, as `type` gives it.
    pub(super) fn class_of(&self, ty: &Type) -> Constant {
        let name = match ty {
            Type::Scalar(scalar) if scalar.python => format!("builtins.{scalar}"),
            Type::Scalar(scalar) => format!("numpy.{}", scalar.number),
            Type::Array(_) => "numpy.ndarray".into(),
            Type::Tuple(_) => "builtins.tuple".into(),
            Type::Object(object) => match &object.class {
                Class::Library(name) => name.to_string(),
                Class::Host(class) => return Constant::Class(class.clone()),
            },
            Type::Constant(Constant::None) => "builtins.NoneType".into(),
            Type::Constant(Constant::BigInt(_)) => "builtins.int".into(),
            Type::Constant(Constant::Str(_)) => "builtins.str".into(),
            Type::Constant(Constant::Bytes(_)) => "builtins.bytes".into(),
            Type::Constant(Constant::DType(_)) => "numpy.dtype".into(),
            _ => "builtins.object".into(),
        };
        Constant::Library(name.into())
    }

    pub(super) fn is_subclass(&self, class: &Constant, base: &Value) -> bool {
        if let Some(bases) = base.items() {
            return bases.iter().any(|base| self.is_subclass(class, base));
        }
        match (class, base.as_library_name()) {
            _ if base.as_constant() == Some(class) => true,
            (_, Some("builtins.object")) => true,
            (Constant::Class(class), _) => class.ancestors.iter().any(|ancestor| self.is_subclass(ancestor, base)),
            (Constant::Library(name), Some(base)) => {
                let written = library::index().named(name).into_iter().flat_map(|item| library::index().lineage(item));
                (**name == *"builtins.bool" && base == "builtins.int")
                    || names::exception_lineage(name).any(|ancestor| ancestor == base)
                    || names::scalar_type(name).is_some_and(|number| scalar_bases(number).contains(&base))
                    || written.into_iter().any(|ancestor| *ancestor.name == *base)
            }
            _ => false,
        }
    }
}

fn scalar_class(dtype: &DType) -> String {
    match dtype.code() {
        'M' => "numpy.datetime64".into(),
        'm' => "numpy.timedelta64".into(),
        'S' => "numpy.bytes_".into(),
        'U' => "numpy.str_".into(),
        'V' => "numpy.void".into(),
        _ => format!("numpy.{dtype}"),
    }
}

fn scalar_bases(number: Number) -> Vec<&'static str> {
    let mut bases = match number.kind() {
        Kind::Bool => vec![],
        Kind::Integer if number.is_unsigned() => vec!["numpy.unsignedinteger", "numpy.integer", "numpy.number"],
        Kind::Integer => vec!["numpy.signedinteger", "numpy.integer", "numpy.number"],
        Kind::Float => vec!["numpy.floating", "numpy.inexact", "numpy.number"],
        Kind::Complex => vec!["numpy.complexfloating", "numpy.inexact", "numpy.number"],
    };
    bases.push("numpy.generic");
    bases.extend((number == Number::Float64).then_some("builtins.float"));
    bases.extend((number == Number::Complex128).then_some("builtins.complex"));
    bases
}
