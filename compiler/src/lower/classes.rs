//! Questions about classes: `type`, `isinstance`, `hasattr` and their kin. The real class answers, or they are refused.

use super::calls::PARTIAL;
use super::flow::{Exception, GENERATOR};
use super::value::Value;
use super::{Flow, Lowering, Stop};
use crate::ir;
use crate::library::{self, ItemKind, names};
use crate::types::{Class, Constant, HostClassKind, Kind, Number, Type};

const FUNCTION: &str = "builtins.function";
/// Each stands for several of Python's classes, and the compiler does not know for which.
const VAGUE: [&str; 6] = [FUNCTION, GENERATOR, PARTIAL, Type::CALLBACK, "ctypes.Array", "kernbox.foreign buffer"];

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

/// The bases that the library's own classes do not show.
fn other_bases(class: &str) -> &'static [&'static str] {
    match class {
        "builtins.bool" => &["builtins.int"],
        "numpy.timedelta64" => &["numpy.signedinteger", "numpy.integer", "numpy.number", "numpy.generic"],
        "numpy.datetime64" | "numpy.void" | "numpy.number" => &["numpy.generic"],
        "pandas.Timestamp" => &["datetime.datetime", "datetime.date"],
        "pandas.Timedelta" => &["datetime.timedelta"],
        "numpy.str_" => &["builtins.str", "numpy.generic"],
        "numpy.bytes_" => &["builtins.bytes", "numpy.generic"],
        "numpy.signedinteger" | "numpy.unsignedinteger" => &["numpy.integer", "numpy.number", "numpy.generic"],
        "numpy.floating" | "numpy.complexfloating" => &["numpy.inexact", "numpy.number", "numpy.generic"],
        "numpy.integer" | "numpy.inexact" => &["numpy.number", "numpy.generic"],
        _ if class.starts_with("numpy.linalg.") && class.ends_with("Result") => &["builtins.tuple"],
        _ if class.starts_with("numpy.lib.") && class.ends_with("Result") => &["builtins.tuple"],
        _ => &[],
    }
}

/// Whether the library knows the name as a class. Some of Python's, such as `zip`, are functions there.
fn is_library_class(name: &str) -> bool {
    names::is_built_in_class(name) || library::index().named(name).is_some_and(|item| item.kind == ItemKind::Class)
}

/// Whether a class has the other among its real bases. An abstract one may count it all the same.
pub fn derives_from(class: &Constant, base: &Constant) -> bool {
    match (class, base) {
        _ if class == base => true,
        (_, Constant::Library(base)) if **base == *"builtins.object" => true,
        (Constant::Class(class), _) => class.ancestors.iter().any(|ancestor| derives_from(ancestor, base)),
        (Constant::Library(name), Constant::Library(base)) => {
            let written = library::index().named(name).into_iter().flat_map(|item| library::index().lineage(item));
            other_bases(name).contains(&&**base)
                || names::exception_lineage(name).any(|ancestor| *ancestor == **base)
                || names::scalar_type(name).is_some_and(|number| scalar_bases(number).contains(&&**base))
                || written.into_iter().any(|ancestor| ancestor.name == *base)
        }
        _ => false,
    }
}

impl Lowering<'_> {
    /// The class of the values of a type that is not a union.
    pub(super) fn class_of(&mut self, ty: &Type) -> Flow<Constant> {
        let name = match ty {
            Type::Scalar(scalar) if scalar.python => &format!("builtins.{scalar}"),
            Type::Scalar(scalar) => &format!("numpy.{}", scalar.number),
            Type::Array(_) => "numpy.ndarray",
            Type::Tuple(_) => "builtins.tuple",
            Type::Object(object) => match &object.class {
                Class::Library(name) if **name == *library::VARIABLE_TUPLE && !self.in_library() => "builtins.tuple",
                Class::Library(name) if **name == *Type::STRINGS && !self.in_library() => "numpy.ndarray",
                Class::Library(name) if **name == *crate::abi::RAISED_IN_PYTHON && !self.in_library() => {
                    let message = "a kernel does not know the class of an exception from a callback";
                    return Err(self.error("unsupported", message, "give each class an `except` clause of its own"));
                }
                Class::Library(name) => name,
                Class::Host(class) => return Ok(Constant::Class(class.clone())),
            },
            Type::Constant(Constant::None) => "builtins.NoneType",
            Type::Constant(Constant::Ellipsis) => "builtins.ellipsis",
            Type::Constant(Constant::BigInt(_)) => "builtins.int",
            Type::Constant(Constant::Str(_)) => "builtins.str",
            Type::Constant(Constant::Bytes(_)) => "builtins.bytes",
            Type::Constant(Constant::DType(_)) => "numpy.dtype",
            Type::Constant(Constant::Library(name)) if is_library_class(name) => "builtins.type",
            Type::Constant(Constant::Library(name)) if super::names::is_module(name) => "builtins.module",
            Type::Constant(Constant::Library(name)) if **name == *"builtins.NotImplemented" => "builtins.object",
            Type::Constant(Constant::Function(_) | Constant::Closure(_) | Constant::Library(_)) => FUNCTION,
            Type::Constant(Constant::Class(class)) => {
                return self.resolver.class_of(class.id).map_err(|refusal| self.refused(refusal));
            }
            Type::Constant(Constant::Namespace(id, _)) => {
                return self.resolver.class_of(*id).map_err(|refusal| self.refused(refusal));
            }
            _ if self.in_library() => "builtins.object",
            _ => return Err(self.unknown_class(ty)),
        };
        Ok(Constant::Library(name.into()))
    }

    fn unknown_class(&self, ty: &Type) -> Stop {
        let message = format!("a kernel does not know the class of this {} well enough to tell", self.describe(ty));
        self.error("unsupported", message, "find that out before the call, and pass the answer")
    }

    /// An instance of a subclass of a number, a tuple, text or an array is passed as a plain one.
    fn note_class_question(&mut self, ty: &Type) {
        let is_text = |class: &Class| matches!(class, Class::Library(name) if ["builtins.str", "builtins.bytes"].contains(&&**name));
        let is_erased =
            matches!(ty, Type::Scalar(_) | Type::Array(_) | Type::Tuple(_) | Type::Constant(Constant::Str(_)))
                || matches!(ty, Type::Object(object) if is_text(&object.class));
        self.findings.assumptions.has_no_subclass |= is_erased && !self.in_library() && !self.is_numba_dialect();
    }

    /// For text, the condition that it came from an array, and the class that it then has.
    fn numpy_text_class(&mut self, value: &Value) -> Flow<Option<(ir::Value, Constant)>> {
        let Some((_, class)) = [("builtins.str", "numpy.str_"), ("builtins.bytes", "numpy.bytes_")]
            .into_iter()
            .find(|(plain, _)| value.is_instance_of(plain) && !self.in_library())
        else {
            return Ok(None);
        };
        Ok(self.find_attribute(value, "_is_numpy")?.map(|flag| (flag.words[0], Constant::Library(class.into()))))
    }

    /// Puts a question to the class that a value has at run time.
    fn ask_class(
        &mut self,
        value: &Value,
        ask: &mut dyn FnMut(&mut Self, &Value, Constant) -> Flow<bool>,
    ) -> Flow<Value> {
        if value.is_union() {
            return self.each_member(value, &mut |this, member| this.ask_class(&member, ask));
        }
        let class = self.class_of(&value.ty)?;
        let answer = ask(self, value, class)?;
        let mut answer = self.values.bool(answer);
        if let Some((is_numpy, class)) = self.numpy_text_class(value)? {
            let if_numpy = ask(self, value, class)?;
            let if_numpy = self.values.bool(if_numpy);
            answer = self.values.select(is_numpy, if_numpy, answer);
        }
        Ok(Value::bool(answer))
    }

    /// `type(value)`.
    pub(super) fn type_of_value(&mut self, value: &Value) -> Flow<Value> {
        self.note_class_question(&value.ty);
        if let Some((is_numpy, numpys)) = self.numpy_text_class(value)? {
            let plain = self.class_of(&value.ty)?;
            return self.fork(is_numpy, |_, is_numpy| Ok(if is_numpy { &numpys } else { &plain }.clone().into()));
        }
        match self.class_of(&value.ty)? {
            _ if value.is_of_frames() && !self.in_library() => Err(self.unknown_class(&value.ty)),
            Constant::Library(name) if !self.in_library() && (VAGUE.contains(&&*name) || *name == *"numpy.dtype") => {
                Err(self.unknown_class(&value.ty))
            }
            class => Ok(class.into()),
        }
    }

    fn require_class<'v>(&self, function: &str, value: &'v Value) -> Flow<&'v Constant> {
        match value.as_constant() {
            Some(class @ Constant::Class(_)) => self.require_followed(value, HostClassKind::METACLASS).map(|()| class),
            Some(class @ Constant::Library(name)) if is_library_class(name) || self.in_library() => Ok(class),
            _ => {
                let message = format!("{function}() needs a class that kernels know, not {}", self.describe(&value.ty));
                Err(self.error("call-arguments", message, "pass a class, such as `int`, or a tuple of classes"))
            }
        }
    }

    fn is_subclass(&mut self, class: &Constant, base: &Constant) -> Flow<bool> {
        // The compiler has only the names of those classes, and the resolver knows what they derive from.
        let is_of_frames = matches!(class, Constant::Library(name) if super::frames::is_frame_class(name));
        match base {
            Constant::Class(base)
                if (base.is_abstract || is_of_frames) && !derives_from(class, &Constant::Class(base.clone())) =>
            {
                self.resolver.is_virtual_subclass(class, base.id).map_err(|refusal| self.refused(refusal))
            }
            _ => Ok(derives_from(class, base)),
        }
    }

    /// Whether the answer is yes for any of a tuple of classes.
    fn any_of(&mut self, classes: &Value, ask: &mut dyn FnMut(&mut Self, &Value) -> Flow<Value>) -> Flow<Value> {
        let Some(classes) = classes.items() else { return ask(self, classes) };
        let mut holds = self.values.bool(false);
        for class in classes {
            if self.values.as_bool(holds) != Some(true) {
                let answer = self.any_of(&class, ask)?;
                holds = self.values.or(holds, answer.words[0]);
            }
        }
        Ok(Value::bool(holds))
    }

    pub(super) fn issubclass(&mut self, class: &Value, bases: &Value) -> Flow<Value> {
        let class = self.require_class("issubclass", class)?;
        self.any_of(bases, &mut |this, base| {
            let holds = this.is_subclass(class, this.require_class("issubclass", base)?)?;
            Ok(this.bool(holds))
        })
    }

    pub(super) fn isinstance(&mut self, value: &Value, classes: &Value) -> Flow<Value> {
        self.any_of(classes, &mut |this, class| {
            let base = this.require_class("isinstance", class)?;
            if class.as_library_name().is_some()
                && let Some(check) = this.find_attribute(class, "__instancecheck__")?
            {
                let is_instance = this.call(&check, vec![class.clone(), value.clone()].into())?;
                return this.truth(&is_instance).map(Value::bool);
            }
            this.ask_class(value, &mut |this, value, class| {
                let holds = this.is_subclass(&class, base)?;
                if !holds && matches!(base, Constant::Class(_)) {
                    this.note_class_question(&value.ty);
                }
                Ok(holds)
            })
        })
    }

    pub(super) fn callable(&mut self, value: &Value) -> Flow<Value> {
        self.ask_class(value, &mut |this, value, class| match (&class, value.as_constant()) {
            (_, Some(Constant::Class(_))) => Ok(true),
            (Constant::Library(name), _) if [FUNCTION, PARTIAL, Type::CALLBACK, "builtins.type"].contains(&&**name) => {
                Ok(true)
            }
            (Constant::Class(class), _) => Ok(class.attributes.iter().any(|name| **name == *"__call__")),
            _ => this.has_attribute(value, "__call__"),
        })
    }

    /// Whether instances of a class that is not the user's have an attribute, if the embedder knows.
    pub(super) fn class_has(&mut self, class: &Constant, name: &str) -> Option<bool> {
        match class {
            Constant::Library(class) => Some(self.resolver.standard_attributes(class)?.contains(name)),
            Constant::Class(class) if class.attributes.iter().any(|known| **known == *name) => Some(true),
            Constant::Class(class) => {
                let mut standard = class.ancestors.iter().filter(|base| matches!(base, Constant::Library(_)));
                standard.try_fold(false, |has, base| Some(has || self.class_has(base, name)?))
            }
            _ => None,
        }
    }

    /// The user's `hasattr`. It runs a property, as Python's does.
    pub(super) fn hasattr(&mut self, value: &Value, name: &str) -> Flow<Value> {
        if let Some(is_assigned) = self.has_live_attribute(value, name)? {
            return Ok(Value::bool(is_assigned));
        }
        self.ask_class(value, &mut |this, value, class| {
            let is_users = value.host_class().is_some() || matches!(class, Constant::Class(_)) || value.is_class();
            if !is_users {
                return this.has_standard_attribute(value, &class, name);
            }
            // The class tells of a special method, which need not be one that a kernel could call.
            if (this.is_live_attribute(value, name) || name.starts_with("__"))
                && this.class_has(&class, name) == Some(true)
            {
                return Ok(true);
            }
            if this.surely_found_attribute(value, name)?.is_some() {
                return Ok(true);
            }
            match this.class_has(&class, name) {
                // An instance that is not taken apart has been asked itself.
                Some(false) if value.as_constant().is_some() => Ok(false),
                Some(true)
                    if value.host_class().is_some_and(|it| it.slots.iter().flatten().any(|it| **it == *name)) =>
                {
                    Ok(false)
                }
                Some(has) if has || this.class_has(&class, "__getattr__") == Some(false) => Ok(has),
                _ => Err(this.unknown_class(&value.ty)),
            }
        })
    }

    fn has_standard_attribute(&mut self, value: &Value, class: &Constant, name: &str) -> Flow<bool> {
        if self.trial(|this| this.extension_attribute(value, name)).1?.is_some() {
            return Ok(true);
        }
        let is_field = value.is_instance_of("numpy.void")
            && matches!(self.dtype_of(value)?, crate::types::DType::Record(record) if record.fields.iter().any(|it| *it.name == *name));
        let known = match (value.as_library_name(), &value.ty) {
            (Some(module), _) if super::names::is_module(module) => {
                self.resolver.standard_attributes(module).map(|members| members.contains(name))
            }
            // Only an `np.record` has its fields as attributes.
            _ if is_field => None,
            (Some(_), _) => None,
            _ => self.class_has(class, name),
        };
        match known {
            Some(false) => self.note_class_question(&value.ty),
            None if self.is_private(value, name) || !self.has_attribute(value, name)? => {
                return Err(self.unknown_class(&value.ty));
            }
            _ => {}
        }
        Ok(known.unwrap_or(true))
    }

    /// An attribute of a user's object, unless reading it may raise AttributeError.
    fn surely_found_attribute(&mut self, value: &Value, name: &str) -> Flow<Option<Value>> {
        let before = self.control.raises.attribute_errors;
        let found = self.find_attribute(value, name);
        if self.control.raises.attribute_errors != before {
            let message = format!("a kernel cannot tell whether the property `{name}` raises AttributeError");
            return Err(self.error("unsupported", message, "read it within `try`"));
        }
        found
    }

    /// The user's `getattr` with a default.
    pub(super) fn getattr_or(&mut self, value: &Value, name: &str, default: &Value) -> Flow<Value> {
        if (value.host_class().is_some() || matches!(value.as_constant(), Some(Constant::Namespace(..))))
            && !self.is_live_attribute(value, name)
            && let Some(found) = self.surely_found_attribute(value, name)?
        {
            return Ok(found);
        }
        let exists = self.hasattr(value, name)?.words[0];
        self.conditional(exists, |this, exists| if exists { this.attribute(value, name) } else { Ok(default.clone()) })
    }

    pub(super) fn give_up_if(&mut self, condition: ir::Value, class: &str, message: &str) -> Flow<()> {
        let stop = |this: &mut Self| this.give_up(Exception::builtin(class, message, &[]));
        self.conditional(condition, |this, holds| if holds { Err(stop(this)) } else { Ok(Value::none()) }).map(drop)
    }
}

impl Value {
    /// Whether it is a class of the user's program.
    pub fn is_class(&self) -> bool {
        matches!(self.as_constant(), Some(Constant::Class(_)))
    }

    /// Whether it is an instance of a user's class that is nothing but that: no tuple, and no number or text.
    pub fn is_users_object(&self) -> bool {
        let is_own = |kind: &HostClassKind| {
            !matches!(kind, HostClassKind::NamedTuple { .. } | HostClassKind::Enum { is_value: true, .. })
        };
        self.host_class().is_some_and(|class| is_own(&class.kind))
            || matches!(self.as_constant(), Some(Constant::Namespace(..)))
    }
}
