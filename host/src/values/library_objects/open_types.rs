//! The item types of empty containers, which the compiler infers from what the kernel puts in them.

use std::sync::Arc;

use kernbox_compiler::types::{Constant, ObjectType, Type};

/// The type with a new variable for each item type that has no values.
pub fn open(ty: &Type, last_variable: &mut u32) -> Type {
    replace(ty, &mut |constant| {
        matches!(constant, Constant::Type(item) if **item == Type::Never).then(|| {
            *last_variable += 1;
            Constant::TypeVariable(*last_variable)
        })
    })
}

/// The type with each variable replaced by what the compiler found for it.
pub fn settle(object: &ObjectType, found: &[(u32, Type)]) -> ObjectType {
    replace_in_fields(object, &mut |constant| {
        let Constant::TypeVariable(variable) = constant else { return None };
        let item = found.iter().find(|(known, _)| known == variable).map_or(Type::Never, |(_, ty)| ty.clone());
        Some(Constant::Type(item.into()))
    })
}

type Rule<'a> = &'a mut dyn FnMut(&Constant) -> Option<Constant>;

fn replace(ty: &Type, rule: Rule) -> Type {
    match ty {
        Type::Constant(constant) if let Some(replaced) = rule(constant) => Type::Constant(replaced),
        Type::Constant(Constant::Type(item)) => Type::Constant(Constant::Type(replace(item, rule).into())),
        Type::Tuple(items) => Type::Tuple(items.iter().map(|item| replace(item, rule)).collect()),
        Type::Optional(inner) => Type::Optional(replace(inner, rule).into()),
        Type::Object(object) => Type::Object(Arc::new(replace_in_fields(object, rule))),
        other => other.clone(),
    }
}

fn replace_in_fields(object: &ObjectType, rule: Rule) -> ObjectType {
    let fields = object.fields.iter().map(|(name, ty)| (name.clone(), replace(ty, rule))).collect();
    ObjectType { class: object.class.clone(), fields }
}
