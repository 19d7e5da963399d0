//! Results that are a number or `None`, which need no decoder.

use kernbox_compiler::types::{Constant, Kind, Scalar, Type};
use pyo3::prelude::*;

use crate::values::number_object;

/// What the words of a result may be, worked out once from its type.
pub enum PlainResult {
    /// With its number of words.
    Number(Scalar, usize),
    None,
    /// For each tag, where the member's words start.
    Union(Box<[(usize, Self)]>),
    Other,
}

impl PlainResult {
    pub fn of(ty: &Type) -> Self {
        match ty {
            &Type::Scalar(scalar) => Self::Number(scalar, 1 + usize::from(scalar.kind() == Kind::Complex)),
            Type::Constant(Constant::None) => Self::None,
            Type::Union(union) => Self::Union(union.parts().map(|(start, member)| (start, Self::of(member))).collect()),
            _ => Self::Other,
        }
    }

    /// For a generator's step, whose item comes in a tuple of one.
    pub fn of_step(step: &Type) -> Self {
        let Type::Union(union) = step else { return Self::Other };
        let item = |(start, member): (usize, &Type)| match member {
            Type::Tuple(types) if types.len() == 1 => (start, Self::of(&types[0])),
            _ => (start, Self::Other),
        };
        Self::Union(union.parts().map(item).collect())
    }

    /// `None` if this result does need a decoder, which also reports any error.
    #[inline(always)]
    pub fn object<'py>(&self, py: Python<'py>, mut words: &[u64]) -> Option<Bound<'py, PyAny>> {
        let mut form = self;
        loop {
            match form {
                &Self::Number(scalar, count) => {
                    let second = if count == 2 { *words.get(1)? } else { 0 };
                    return number_object(py, scalar, [*words.first()?, second]).ok();
                }
                Self::None => return Some(py.None().into_bound(py)),
                Self::Union(members) => {
                    let (start, member) = members.get(*words.first()? as usize)?;
                    (form, words) = (member, words.get(*start..)?);
                }
                Self::Other => return None,
            }
        }
    }
}
