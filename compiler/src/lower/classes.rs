//! The class of each type of value, and which classes derive from which.

use super::Lowering;
use super::value::Value;
use crate::library::{self, names};
use crate::types::{Class, Constant, Kind, Number, Type};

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

impl Lowering<'_> {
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
