//! The item types of empty containers, which the compiler infers from what the kernel puts in them.

use std::sync::Arc;

use kernbox_compiler::types::{ArrayType, Constant, ObjectType, Type};

/// The type with a new variable for each item type that has no values.
pub fn open(ty: &Type, last_variable: &mut u32) -> Type {
    replace(ty, &mut |part| {
        matches!(part, Type::Constant(Constant::Type(item)) if **item == Type::Never).then(|| {
            *last_variable += 1;
            Type::Constant(Constant::TypeVariable(*last_variable))
        })
    })
}

/// The type with each variable replaced by what the compiler found for it.
pub fn settle(object: &ObjectType, found: &[(u32, Type)]) -> ObjectType {
    replace_in_fields(object, &mut |part| {
        let Type::Constant(Constant::TypeVariable(variable)) = part else { return None };
        let item = found.iter().find(|(known, _)| known == variable).map_or(Type::Never, |(_, ty)| ty.clone());
        Some(Type::Constant(Constant::Type(item.into())))
    })
}

/// The type with each array in it read-only.
pub fn read_only(ty: &Type) -> Type {
    replace(ty, &mut |part| match part {
        Type::Array(array) => Some(Type::Array(ArrayType { writable: false, ..array.clone() })),
        _ => None,
    })
}

type Rule<'a> = &'a mut dyn FnMut(&Type) -> Option<Type>;

fn replace(ty: &Type, rule: Rule) -> Type {
    match ty {
        _ if let Some(replaced) = rule(ty) => replaced,
        Type::Constant(Constant::Type(item)) => Type::Constant(Constant::Type(replace(item, rule).into())),
        Type::Tuple(items) => Type::Tuple(items.iter().map(|item| replace(item, rule)).collect()),
        Type::Union(_) => ty.map_members(|member| replace(member, rule)),
        Type::Object(object) => Type::Object(Arc::new(replace_in_fields(object, rule))),
        other => other.clone(),
    }
}

fn replace_in_fields(object: &ObjectType, rule: Rule) -> ObjectType {
    let fields = object.fields.iter().map(|(name, ty)| (name.clone(), replace(ty, rule))).collect();
    ObjectType { class: object.class.clone(), fields }
}
