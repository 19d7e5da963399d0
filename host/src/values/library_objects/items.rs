//! Finds the one type that holds all the items of a container, and writes each item as that type.

use std::collections::BTreeMap;
use std::sync::Arc;

use kernbox_compiler::types::{ArrayType, Class, Constant, Layout, Name, ObjectType, Scalar, Type};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rustc_hash::FxHashMap;

use super::containers::Container;
use super::text::Text;
use crate::errors::refusal;
use crate::values::encode::{MAX_DEPTH, too_deep};
use crate::values::{Category, Encoder, category_of, number_of, numbers, other_attributes, push_number};

/// The types of the containers met so far, by address, so that one that occurs often is walked once.
#[derive(Default)]
pub struct Inference<'py> {
    known: FxHashMap<usize, (Bound<'py, PyAny>, Type)>,
}

impl<'py> Inference<'py> {
    pub fn type_of(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<Type> {
        let category = category_of(value)?;
        if let Category::Number(scalar) = category {
            return Ok(Type::Scalar(scalar));
        } else if depth >= MAX_DEPTH {
            return Err(too_deep(value.py()));
        }
        Ok(match category {
            Category::Tuple => {
                let items = value.cast::<PyTuple>()?.iter().map(|item| self.type_of(&item, depth + 1));
                Type::Tuple(items.collect::<PyResult<_>>()?)
            }
            Category::Fields(class, names) => {
                let field = |(name, attribute): &(Arc<str>, Py<_>)| {
                    Ok((name.clone(), self.type_of(&value.getattr(attribute)?, depth + 1)?))
                };
                let mut fields = names.iter().map(field).collect::<PyResult<Vec<_>>>()?;
                for (name, attribute) in other_attributes(value, &class, &names)? {
                    fields.push((name, attribute.map_or(Ok(Type::Never), |it| self.type_of(&it, depth + 1))?));
                }
                Type::Object(Arc::new(ObjectType { class: Class::Host(class), fields }))
            }
            Category::Other if let Some(text) = Text::of(value) => text.ty().clone(),
            Category::Other if let Some(container) = Container::of(value)? => {
                if let Some((_, ty)) = self.known.get(&value.as_ptr().addr()) {
                    return Ok(ty.clone());
                }
                let ty = container.infer(self, value, depth + 1)?;
                if depth > 0 {
                    self.known.insert(value.as_ptr().addr(), (value.clone(), ty.clone()));
                }
                ty
            }
            _ => Encoder::default().push(value)?,
        })
    }

    /// `subject` names the items, for a refusal.
    pub fn common_type<'a>(
        &mut self,
        items: impl Iterator<Item = &'a Bound<'py, PyAny>>,
        subject: &str,
        depth: usize,
    ) -> PyResult<Type>
    where
        'py: 'a,
    {
        let mut common = Type::Never;
        for item in items {
            let ty = self.type_of(item, depth)?;
            if ty != common {
                common = join(&common, &ty).ok_or_else(|| {
                    if item.is_callable() && common.to_string() == ty.to_string() {
                        let message =
                            format!("{subject} are different functions, which only a tuple can bring into a kernel");
                        return refusal(item.py(), &message, "use a tuple, or make the list in the kernel");
                    }
                    let message = format!("{subject} include both {common} and {ty}, but a kernel needs one type");
                    refusal(item.py(), &message, "convert them to one type, or pass a tuple or a dataclass")
                })?;
            }
        }
        Ok(common)
    }
}

/// The narrowest type that holds the values of both, as for a variable in a kernel.
fn join(a: &Type, b: &Type) -> Option<Type> {
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Type::Never, other) | (other, Type::Never) => other.clone(),
        _ if a.may_be_none() || b.may_be_none() => {
            let [a, b] = [a, b].map(|ty| Type::union(ty.members()[ty.may_be_none().into()..].iter().cloned()));
            join(&a, &b)?.optional()
        }
        (Type::Scalar(a), Type::Scalar(b)) => {
            let joined = Scalar { number: a.number.promote(b.number), python: a.python && b.python };
            Type::Scalar(Some(joined).filter(|joined| joined.kind() == a.kind().max(b.kind()))?)
        }
        (Type::Array(a), Type::Array(b)) if a.dtype == b.dtype && a.rank == b.rank => {
            let layout = if a.layout == b.layout { a.layout } else { Layout::Any };
            Type::Array(ArrayType { layout, writable: a.writable && b.writable, ..a.clone() })
        }
        (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
            Type::Tuple(a.iter().zip(b.iter()).map(|(a, b)| join(a, b)).collect::<Option<_>>()?)
        }
        (Type::Object(a), Type::Object(b)) if a.class == b.class => {
            let declared = a.fields.iter().zip(&b.fields).take(a.declared_fields());
            let mut fields =
                declared.map(|((name, a), (_, b))| Some((name.clone(), join(a, b)?))).collect::<Option<Vec<_>>>()?;
            fields.extend(join_attributes(&a.fields[fields.len()..], &b.fields[fields.len()..]));
            Type::Object(Arc::new(ObjectType { class: a.class.clone(), fields }))
        }
        (Type::Constant(Constant::Type(a)), Type::Constant(Constant::Type(b))) => {
            Type::Constant(Constant::Type(join(a, b)?.into()))
        }
        _ => return None,
    })
}

/// An attribute beside the fields of a dataclass cannot be read unless all the instances have it alike.
fn join_attributes(a: &[(Name, Type)], b: &[(Name, Type)]) -> BTreeMap<Name, Type> {
    let mut joined: BTreeMap<_, _> = a.iter().chain(b).map(|(name, _)| (name.clone(), Type::Never)).collect();
    for (name, ty) in a.iter().filter(|(_, ty)| *ty != Type::Never) {
        let other = b.iter().find(|(other, ty)| other == name && *ty != Type::Never);
        joined.extend(other.and_then(|(_, other)| Some((name.clone(), join(ty, other)?))));
    }
    joined
}

/// Appends the words of a value as a type that was inferred or declared for it.
pub fn push_as<'py>(encoder: &mut Encoder<'py>, value: &Bound<'py, PyAny>, ty: &Type) -> PyResult<()> {
    let category = category_of(value)?;
    encoder.subclasses.note(value, &category);
    match (ty, &category) {
        (&Type::Scalar(wanted), &Category::Number(given)) if given.kind() <= wanted.kind() => {
            let converted;
            let (value, category) = if given.number == wanted.number {
                (value, category)
            } else {
                converted = numbers::to_object(value.py(), wanted, [0; 2])?.get_type().call1((value,))?;
                (&converted, category_of(&converted)?)
            };
            let (_, words) = number_of(value, &category)?.ok_or_else(|| misfit(value, ty))?;
            push_number(&mut encoder.frame, wanted, words);
        }
        (Type::Union(_), _) if ty.may_be_none() && value.is_none() => {
            (0..ty.word_count()).for_each(|_| encoder.frame.push(0))
        }
        _ if let Some(inner) = ty.as_optional() => {
            encoder.frame.push(1);
            push_as(encoder, value, inner)?;
        }
        (Type::Tuple(types), Category::Tuple) if value.cast::<PyTuple>()?.len() == types.len() => {
            for (item, ty) in value.cast::<PyTuple>()?.iter().zip(types.iter()) {
                push_as(encoder, &item, ty)?;
            }
        }
        (Type::Object(object), Category::Fields(class, names)) if object.class == Class::Host(class.clone()) => {
            if !encoder.mentioned.iter().rev().take(8).any(|known| known.is(value.get_type())) {
                encoder.mentioned.push(value.get_type().into_any());
            }
            for ((_, attribute), (_, ty)) in names.iter().zip(&object.fields) {
                push_as(encoder, &value.getattr(attribute)?, ty)?;
            }
            for (name, ty) in object.fields[names.len()..].iter().filter(|(_, ty)| *ty != Type::Never) {
                push_as(encoder, &value.getattr(&**name)?, ty)?;
            }
        }
        (_, Category::Other) if let Some(text) = Text::of(value).filter(|text| text.ty() == ty) => {
            text.encode_copy(encoder, value)?;
        }
        (Type::Object(object), Category::Other) if let Some(container) = Container::of(value)? => {
            if !matches!(&object.class, Class::Library(class) if **class == *container.class()) {
                return Err(misfit(value, ty));
            }
            container.encode_as(encoder, value, object)?;
        }
        _ => {
            let given = encoder.push(value)?;
            if given.word_count() != ty.word_count() || join(&given, ty).as_ref() != Some(ty) {
                return Err(misfit(value, ty));
            }
        }
    }
    Ok(())
}

fn misfit(value: &Bound<PyAny>, ty: &Type) -> PyErr {
    let given =
        Inference::default().type_of(value, 0).map_or_else(|_| value.get_type().to_string(), |ty| ty.to_string());
    refusal(
        value.py(),
        &format!("a container of {ty} cannot hold {given}"),
        "convert the item, or declare another type",
    )
}
