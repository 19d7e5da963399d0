//! The values that the top level of a text can have.

use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::decorators::Decorator;
use super::types::{self, Maker};
use super::{Outcome, over_limit};
use crate::types::{ArrayType, Constant, DType, Kind, Name, Number, Scalar, Type};
use crate::{Binding, Refusal, Signature};

const MAX_DEPTH: usize = 32;
pub const MAX_PARTS: usize = 1_000_000;
const BYTES_PER_PART: u64 = 64;
/// Longer text is passed on each call, since the compiler copies and hashes its constants freely.
const LONGEST_CONSTANT_TEXT: usize = 1 << 16;

#[derive(Clone, Debug)]
pub enum Value {
    Number(Scalar, [u64; 2]),
    Constant(Constant),
    /// It is one object however many names it has, which the address of its items identifies.
    Compound(Compound, Arc<[Value]>),
    /// An element that is no native number is its constant dtype, alone or in tuples, since a ufunc needs all of that.
    Type(Type),
    Signature(Arc<Signature>),
    Maker(&'static Maker),
    Decorator(Arc<Decorator>),
    Unavailable(Arc<Unavailable>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compound {
    Tuple,
    List,
    Set,
    /// Each key and then its value.
    Dict,
    /// Anything else that the embedder has computed, and keeps: an array or an instance with its bytes, or a named tuple
    /// with its items.
    Held {
        bytes: u64,
    },
}

/// What a text can name, and neither it nor its kernels can use.
#[derive(Clone, Debug)]
pub struct Unavailable {
    pub name: String,
    pub reason: &'static str,
    pub hint: &'static str,
}

impl Unavailable {
    pub(super) fn message(&self) -> String {
        format!("`{}` {}", self.name, self.reason)
    }
}

impl Value {
    pub(super) const NONE: Self = Self::Constant(Constant::None);

    pub(super) fn bool(value: bool) -> Self {
        Self::Number(Scalar::BOOL, [value.into(), 0])
    }

    pub(super) fn int(value: &Arc<BigInt>) -> Self {
        let large = || Self::Constant(Constant::BigInt(value.clone()));
        value.to_i64().map_or_else(large, |small| Self::Number(Scalar::INT, [small as u64, 0]))
    }

    pub(super) fn texts(names: &[Name]) -> Self {
        Self::Compound(Compound::Tuple, names.iter().map(|name| Self::Constant(Constant::Str(name.clone()))).collect())
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        if let Self::Constant(Constant::Str(text)) = self { Some(text) } else { None }
    }

    pub(super) fn as_sequence(&self) -> Option<&[Self]> {
        if let Self::Compound(Compound::Tuple | Compound::List, items) = self { Some(items) } else { None }
    }

    /// The items of an option that takes several. One may stand alone.
    pub fn as_listed(&self) -> &[Self] {
        match self {
            Self::Compound(Compound::Tuple | Compound::List | Compound::Set, items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// Not of a bool.
    pub(super) fn as_integer(&self) -> Option<i128> {
        match self {
            Self::Number(scalar, [word, _]) if scalar.kind() == Kind::Integer => {
                Some(if scalar.number.is_unsigned() { i128::from(*word) } else { i128::from(*word as i64) })
            }
            Self::Constant(Constant::BigInt(value)) => value.to_i128(),
            _ => None,
        }
    }

    pub(super) fn as_real(&self) -> Option<f64> {
        match *self {
            Self::Number(Scalar { number: Number::Float64, .. }, [word, _]) => Some(f64::from_bits(word)),
            Self::Number(scalar, [word, _]) if scalar.kind() == Kind::Float => Some(f32::from_bits(word as u32).into()),
            _ => self.as_integer().map(|integer| integer as f64),
        }
    }

    pub(super) fn is_none(&self) -> bool {
        matches!(self, Self::Constant(Constant::None))
    }

    pub(super) fn is_true(&self) -> bool {
        match self {
            Self::Number(_, words) => *words != [0, 0] && self.as_real() != Some(0.0),
            Self::Compound(kind, items) => matches!(kind, Compound::Held { .. }) || !items.is_empty(),
            _ => !self.is_none() && self.as_text() != Some("") && self.as_integer() != Some(0),
        }
    }

    /// Why a kernel cannot use the value, if it serves only the top level.
    pub fn unavailable(&self) -> Option<Unavailable> {
        match self {
            Self::Unavailable(unavailable) => Some((**unavailable).clone()),
            Self::Signature(_) | Self::Maker(_) | Self::Decorator(_) => Some(Unavailable {
                name: super::shortened(&self.to_string(), 200).into(),
                reason: "is for the top level of a text, and has no value in a kernel",
                hint: "use it outside the function",
            }),
            _ => None,
        }
    }

    /// What the compiler is told, unless that takes an input or is a tuple.
    pub(super) fn fixed_binding(&self) -> Option<Result<Binding, Refusal>> {
        Some(Ok(match self {
            Self::Number(scalar, words) => Binding::Number(*scalar, *words),
            Self::Constant(Constant::Str(text)) if text.chars().count() > LONGEST_CONSTANT_TEXT => return None,
            Self::Constant(Constant::Bytes(bytes)) if bytes.len() > LONGEST_CONSTANT_TEXT => return None,
            Self::Constant(constant) => Binding::Constant(constant.clone()),
            Self::Type(ty) => Binding::Constant(types::as_constant(ty)),
            _ => return self.unavailable().map(|it| Err(Refusal { message: it.message(), hint: it.hint.into() })),
        }))
    }

    /// About the bytes that it takes, unless it is too large. Tuples that share their items can be vast in a few lines.
    pub fn weight(&self) -> Outcome<u64> {
        let mut scales = Scales::default();
        scales.value(self, 0).map(|()| scales.bytes)
    }
}

#[derive(Default)]
struct Scales {
    parts: usize,
    bytes: u64,
}

impl Scales {
    fn part(&mut self, depth: usize) -> Outcome<()> {
        (self.parts, self.bytes) = (self.parts + 1, self.bytes + BYTES_PER_PART);
        if depth > MAX_DEPTH {
            return Err(over_limit(format!("this value exceeds the limit of {MAX_DEPTH} levels"), "flatten it"));
        } else if self.parts > MAX_PARTS {
            return Err(over_limit(format!("this value exceeds the limit of {MAX_PARTS} items"), "use an array"));
        }
        Ok(())
    }

    fn value(&mut self, value: &Value, depth: usize) -> Outcome<()> {
        self.part(depth)?;
        match value {
            Value::Constant(constant) => self.constant(constant, depth),
            Value::Compound(kind, items) => {
                self.bytes += if let Compound::Held { bytes } = kind { *bytes } else { 0 };
                items.iter().try_for_each(|item| self.value(item, depth + 1))
            }
            Value::Type(ty) => self.ty(ty, depth),
            Value::Signature(it) => it.arguments.iter().chain(&it.result).try_for_each(|ty| self.ty(ty, depth + 1)),
            Value::Decorator(it) => {
                it.arguments.iter().chain(it.options.values()).try_for_each(|given| self.value(given, depth + 1))
            }
            Value::Number(..) | Value::Maker(_) | Value::Unavailable(_) => Ok(()),
        }
    }

    fn constant(&mut self, constant: &Constant, depth: usize) -> Outcome<()> {
        self.bytes += match constant {
            Constant::Str(text) => text.len() as u64,
            Constant::Bytes(bytes) => bytes.len() as u64,
            Constant::BigInt(value) => value.bits() / 8,
            Constant::DType(DType::Record(record)) => {
                record.fields.iter().map(|field| 4 * BYTES_PER_PART + field.name.len() as u64).sum()
            }
            Constant::Type(ty) => return self.ty(ty, depth),
            _ => 0,
        };
        Ok(())
    }

    fn ty(&mut self, ty: &Type, depth: usize) -> Outcome<()> {
        self.part(depth)?;
        match ty {
            Type::Constant(constant) => self.constant(constant, depth),
            Type::Array(ArrayType { dtype, .. }) => self.constant(&Constant::DType(dtype.clone()), depth),
            Type::Tuple(items) => items.iter().try_for_each(|item| self.ty(item, depth + 1)),
            Type::Object(object) => object.fields.iter().try_for_each(|(_, field)| self.ty(field, depth + 1)),
            Type::Union(union) => union.members().iter().try_for_each(|member| self.ty(member, depth + 1)),
            Type::Never | Type::Scalar(_) | Type::Buffer => Ok(()),
        }
    }
}

/// For messages, much as Python's `repr` has it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            _ if let Some(integer) = self.as_integer() => write!(f, "{integer}"),
            Self::Number(..) if let Some(real) = self.as_real() => f.write_str(&format!("{real:?}").to_lowercase()),
            Self::Number(Scalar::BOOL, _) => f.write_str(if self.is_true() { "True" } else { "False" }),
            Self::Number(scalar, _) => write!(f, "a {scalar}"),
            Self::Constant(Constant::Str(text)) => write!(f, "'{}'", super::shortened(text, 100).replace('\n', "\\n")),
            Self::Constant(constant) => constant.fmt(f),
            Self::Compound(kind @ (Compound::Tuple | Compound::List), items) => {
                let listed = items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                let comma = if items.len() == 1 { "," } else { "" };
                if *kind == Compound::List { write!(f, "[{listed}]") } else { write!(f, "({listed}{comma})") }
            }
            Self::Compound(Compound::Set, _) => f.write_str("a set"),
            Self::Compound(Compound::Dict, _) => f.write_str("a dict"),
            Self::Compound(Compound::Held { .. }, _) => f.write_str("this value"),
            Self::Type(ty) => types::compiled(ty).fmt(f),
            Self::Signature(signature) => f.write_str(&types::spelled(signature)),
            Self::Maker(maker) => f.write_str(maker.name),
            Self::Decorator(decorator) => f.write_str(decorator.name),
            Self::Unavailable(unavailable) => f.write_str(&unavailable.name),
        }
    }
}
