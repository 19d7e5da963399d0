//! The value of a constant, and the JSON in which a module stores it. `kernbox/export/stored.mjs` is the other side.
//!
//! The engine never has the elements of an array. Whoever computed it keeps them as a numbered *piece*.

use kernbox_compiler::types::{ArrayType, Class, Constant, Layout, Name, Scalar, Type};

use crate::descriptions::{Classes, attributes_in, bytes_in, item_types, library_class, object_type};
use crate::{Json, items, object, size};

#[derive(Clone, Debug)]
pub enum Datum {
    Number(Scalar, [u64; 2]),
    /// A `str` or `bytes` that is no part of its type.
    Text(Constant),
    Constant(Constant),
    /// Its layout is C's or Fortran's.
    Array {
        ty: ArrayType,
        shape: Vec<usize>,
        piece: usize,
    },
    Tuple(Vec<Self>),
    /// The type of an empty container of its class, and its items. Those of a dict are each key and then its value.
    Container(Type, Vec<Self>),
    Object(Class, Vec<(Name, Self)>),
}

/// Adding to a union takes ever longer, so one that has more stops growing, and is refused.
pub const MOST_MEMBERS: usize = 64;

/// Whether one type can have the values of both.
fn are_alike(one: &Type, other: &Type) -> bool {
    match (one, other) {
        (Type::Tuple(one), Type::Tuple(other)) => one.len() == other.len(),
        (Type::Array(one), Type::Array(other)) => (&one.dtype, one.rank) == (&other.dtype, other.rank),
        (Type::Object(one), Type::Object(other)) => {
            one.class == other.class && one.fields.iter().map(|it| &it.0).eq(other.fields.iter().map(|it| &it.0))
        }
        _ => one == other,
    }
}

/// A type for the values of both, in which no union has two members that are alike.
pub(crate) fn joined(one: &Type, other: &Type) -> Type {
    match (one, other) {
        _ if one == other => one.clone(),
        (Type::Array(array), _) if are_alike(one, other) => {
            Type::Array(ArrayType { layout: Layout::Any, ..array.clone() })
        }
        (Type::Tuple(first), Type::Tuple(second)) if are_alike(one, other) => {
            Type::Tuple(first.iter().zip(second.iter()).map(|(one, other)| joined(one, other)).collect())
        }
        (Type::Constant(Constant::Type(one)), Type::Constant(Constant::Type(other))) => {
            Type::Constant(Constant::Type(joined(one, other).into()))
        }
        (Type::Object(first), Type::Object(second)) if are_alike(one, other) => {
            let mut object = (**first).clone();
            object.fields.iter_mut().zip(&second.fields).for_each(|((_, one), (_, other))| *one = joined(one, other));
            Type::Object(object.into())
        }
        _ if one.members().len() > MOST_MEMBERS => one.clone(),
        _ => {
            let mut members = one.members().to_vec();
            for member in other.members() {
                match members.iter_mut().find(|known| are_alike(known, member)) {
                    Some(known) => *known = joined(known, member),
                    None => members.push(member.clone()),
                }
            }
            Type::union(members)
        }
    }
}

impl Datum {
    pub(crate) fn ty(&self) -> Type {
        match self {
            Self::Number(scalar, _) => Type::Scalar(*scalar),
            Self::Text(Constant::Bytes(_)) => Type::text("builtins.bytes"),
            Self::Text(_) => Type::text("builtins.str"),
            Self::Constant(constant) => Type::Constant(constant.clone()),
            Self::Array { ty, .. } => Type::Array(ty.clone()),
            Self::Tuple(items) => Type::Tuple(items.iter().map(Self::ty).collect()),
            Self::Container(Type::Object(empty), parts) => {
                let (mut object, width) = ((**empty).clone(), item_types(empty).len());
                for ((_, field), place) in object.fields.iter_mut().skip(1).zip(0..width) {
                    let types = parts.iter().skip(place).step_by(width).map(Self::ty);
                    let item = types.fold(Type::Never, |all, ty| joined(&all, &ty));
                    *field = Type::Constant(Constant::Type(item.into()));
                }
                Type::Object(object.into())
            }
            Self::Container(other, _) => other.clone(),
            Self::Object(class, fields) => {
                object_type(class.clone(), fields.iter().map(|(name, field)| (name.clone(), field.ty())).collect())
            }
        }
    }

    /// The bytes of its arrays.
    pub(crate) fn bytes(&self) -> u64 {
        match self {
            Self::Array { ty, shape, .. } => {
                shape.iter().fold(ty.dtype.size() as u64, |bytes, &length| bytes.saturating_mul(length as u64))
            }
            Self::Tuple(parts) | Self::Container(_, parts) => {
                parts.iter().map(Self::bytes).fold(0, u64::saturating_add)
            }
            Self::Object(_, fields) => fields.iter().map(|(_, field)| field.bytes()).fold(0, u64::saturating_add),
            Self::Number(..) | Self::Text(_) | Self::Constant(_) => 0,
        }
    }

    /// Reads what the loader has stored of a value whose type is described.
    pub(crate) fn read(described: &Json, stored: &Json, classes: Classes) -> Option<Self> {
        let each = |types: &mut dyn Iterator<Item = &Json>, values: &[Json]| {
            types.zip(values).map(|(ty, value)| Self::read(ty, value, classes)).collect::<Option<Vec<_>>>()
        };
        let rows = || each(&mut std::iter::repeat(&described["item"]), items(stored));
        Some(match described["kind"].as_str()? {
            "optional" if stored.is_null() => Self::Constant(Constant::None),
            "optional" => Self::read(&described["inner"], stored, classes)?,
            "union" => Self::read(&described["members"][size(&stored["member"])?], &stored["value"], classes)?,
            "str" => Self::Text(Constant::Str(stored.as_str()?.into())),
            "bytes" => Self::Text(Constant::Bytes(bytes_in(stored)?)),
            "tuple" => match (each(&mut items(&described["items"]).iter(), items(stored))?, classes.class(described)) {
                (parts, Some(class)) => {
                    let names = items(&described["names"]).iter().filter_map(Json::as_str).map(Name::from);
                    Self::Object(class, names.zip(parts).collect())
                }
                (parts, None) => Self::Tuple(parts),
            },
            "list" if described["class"] == kernbox_compiler::library::VARIABLE_TUPLE => Self::Tuple(rows()?),
            "list" | "set" => Self::Container(classes.read(described)?, rows()?),
            "dict" => {
                let pairs =
                    rows()?.into_iter().flat_map(|row| if let Self::Tuple(pair) = row { pair } else { Vec::new() });
                Self::Container(classes.read(described)?, pairs.collect())
            }
            "object" => {
                let given = attributes_in(described).filter_map(|(name, ty)| Some((name, ty, stored.get(name)?)));
                let fields = given.map(|(name, ty, value)| Some((name.into(), Self::read(ty, value, classes)?)));
                Self::Object(classes.class(described)?, fields.collect::<Option<_>>()?)
            }
            _ => match classes.read(described)? {
                Type::Scalar(scalar) => {
                    let word = |at: usize| stored[at].as_str().and_then(|digits| digits.parse().ok());
                    Self::Number(scalar, [word(0)?, word(1).unwrap_or(0)])
                }
                Type::Array(array) => {
                    let shape: Vec<_> = items(&stored["shape"]).iter().map(size).collect::<Option<_>>()?;
                    let layout = if stored["order"] == "F" && array.rank > 1 { Layout::Fortran } else { Layout::C };
                    let ty = ArrayType { layout, writable: false, ..array };
                    (shape.len() == ty.rank).then_some(Self::Array { ty, shape, piece: size(&stored["piece"])? })?
                }
                Type::Constant(text @ (Constant::Str(_) | Constant::Bytes(_))) => Self::Text(text),
                Type::Constant(constant) => Self::Constant(constant),
                _ => return None,
            },
        })
    }

    /// `place` gives the offsets at which a module has a piece of so many bytes.
    pub(crate) fn stored(&self, ty: &Type, place: &mut dyn FnMut(usize, u64) -> [u64; 2]) -> Option<Json> {
        let mut each = |parts: &[Self], types: &mut dyn Iterator<Item = &Type>| {
            parts.iter().zip(types).map(|(part, ty)| part.stored(ty, place)).collect::<Option<Vec<_>>>()
        };
        Some(match (self, ty) {
            (_, Type::Union(union)) => {
                let (own, members) = (self.ty(), union.members());
                let is_of_class =
                    |member: &Type| matches!((member, &own), (Type::Object(a), Type::Object(b)) if a.class == b.class);
                let member = (members.iter().position(|member| *member == own))
                    .or_else(|| members.iter().position(|member| are_alike(member, &own) || is_of_class(member)))?;
                let value = self.stored(&members[member], place)?;
                if ty.as_optional().is_some() {
                    value
                } else {
                    object! { member: member, value: value }
                }
            }
            (_, Type::Constant(_)) => Json::Null,
            (Self::Number(_, words), _) => words[..ty.word_count().min(2)].iter().map(u64::to_string).collect(),
            (Self::Text(Constant::Str(text)) | Self::Constant(Constant::Str(text)), _) => (**text).into(),
            (Self::Text(Constant::Bytes(bytes)), _) => (**bytes).into(),
            (Self::Array { ty, shape, piece }, _) => {
                let ([start, end], is_fortran) = (place(*piece, self.bytes()), ty.layout == Layout::Fortran);
                object! { start: start, end: end, shape: &shape[..], order: if is_fortran { "F" } else { "C" } }
            }
            (Self::Tuple(parts), Type::Tuple(types)) => each(parts, &mut types.iter())?.into(),
            (Self::Container(_, parts), Type::Object(object)) => {
                let types = item_types(object);
                let parts = each(parts, &mut types.iter().copied().cycle())?;
                if types.len() == 2 { parts.chunks(2).collect() } else { parts.into() }
            }
            (Self::Object(class, fields), Type::Object(object)) => {
                let fields = fields.iter().filter_map(|(name, field)| Some((name, field, object.field(name)?.1)));
                let stored = fields.map(|(name, field, ty)| Some((name.to_string(), field.stored(ty, place)?)));
                match crate::descriptions::is_named_tuple(class) {
                    true => stored.map(|field| Some(field?.1)).collect::<Option<_>>()?,
                    false => Json::Object(stored.collect::<Option<_>>()?),
                }
            }
            _ => return None,
        })
    }

    pub(crate) fn container_class(&self) -> Option<&str> {
        if let Self::Container(empty, _) = self { library_class(empty) } else { None }
    }
}
