//! Values whose type only running will tell.

use std::sync::Arc;

use super::{Number, Type};

/// Two or more types, none of which is a union.
///
/// Its first word is the *tag*: the position of the member that the value has. The words of the members follow.
/// Numbers that are held alike, such as a `float` and a `float64`, share theirs, so code that treats the two alike needs
/// no tag. The words of the other members mean nothing, but a buffer among them is a valid handle.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Union {
    members: Vec<Type>,
    offsets: Vec<usize>,
    word_count: usize,
}

/// The number whose words a scalar's are made of.
fn held_as(ty: &Type) -> Option<Number> {
    let Type::Scalar(scalar) = ty else { return None };
    Some(if scalar.number == Number::Float16 { Number::Float32 } else { scalar.number.real() })
}

impl Union {
    pub fn members(&self) -> &[Type] {
        &self.members
    }

    /// Each member, with the position of its first word.
    pub fn parts(&self) -> impl Iterator<Item = (usize, &Type)> {
        self.offsets.iter().copied().zip(&self.members)
    }

    pub fn word_count(&self) -> usize {
        self.word_count
    }

    /// The type and the words of the member that a value has, or `None` if these are not the words of one.
    pub fn chosen<'w>(&self, words: &'w [u64]) -> Option<(&Type, &'w [u64])> {
        let (offset, member) = self.parts().nth(usize::try_from(*words.first()?).ok()?)?;
        Some((member, words.get(offset..offset + member.word_count())?))
    }
}

impl Type {
    /// The type that has the values of all of these. `None` comes first, then Python's numbers, then NumPy's.
    pub fn union(types: impl IntoIterator<Item = Self>) -> Self {
        let mut members: Vec<Self> = Vec::new();
        for ty in types {
            for member in ty.members() {
                members.extend((!members.contains(member)).then(|| member.clone()));
            }
        }
        if members.len() < 2 {
            return members.pop().unwrap_or(Self::Never);
        }
        members.sort_by_key(|member| match member {
            Self::Scalar(scalar) => (1 + u8::from(!scalar.python), scalar.number as u8),
            _ => (if *member == Self::NONE { 0 } else { 3 }, 0),
        });
        let (mut offsets, mut word_count) = (Vec::new(), 1);
        for member in &members {
            let is_alike = |other: &Self| held_as(member).is_some() && held_as(member) == held_as(other);
            if let Some(&shared) = members.iter().position(is_alike).and_then(|first| offsets.get(first)) {
                offsets.push(shared);
            } else {
                offsets.push(word_count);
                let alike = members.iter().filter(|other| is_alike(other));
                word_count += alike.map(Self::word_count).max().unwrap_or(member.word_count());
            }
        }
        Self::Union(Arc::new(Union { members, offsets, word_count }))
    }

    pub fn optional(self) -> Self {
        Self::union([Self::NONE, self])
    }

    /// The types that a value of this type may have.
    pub fn members(&self) -> &[Self] {
        match self {
            Self::Never => &[],
            Self::Union(union) => &union.members,
            other => std::slice::from_ref(other),
        }
    }

    /// `T`, if this is `T | None`.
    pub fn as_optional(&self) -> Option<&Self> {
        match self.members() {
            [none, other] if *none == Self::NONE => Some(other),
            _ => None,
        }
    }

    pub fn may_be_none(&self) -> bool {
        self.members().first() == Some(&Self::NONE)
    }

    /// The type with each member replaced. Members that stay distinct, and numbers that stay numbers, keep their order.
    pub fn map_members(&self, replace: impl FnMut(&Self) -> Self) -> Self {
        match self {
            // A layout that code has been written for must not change, even if two members turn out equal.
            Self::Union(union) => {
                let members: Vec<_> = union.members.iter().map(replace).collect();
                let has_same_words = |(new, old): (&Self, &Self)| {
                    held_as(new) == held_as(old) && new.word_count() == old.word_count() && new.members().len() == 1
                };
                match members.iter().zip(&union.members).all(has_same_words) {
                    true => Self::Union(Arc::new(Union { members, offsets: union.offsets.clone(), ..**union })),
                    false => Self::union(members),
                }
            }
            other => Self::union(other.members().iter().map(replace)),
        }
    }
}
