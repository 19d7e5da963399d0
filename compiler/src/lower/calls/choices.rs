//! A function that is one of several, as in `f = g if flag else h`. Calling it branches to a copy of each.

use super::Arguments;
use crate::ir::{Op, Primitive};
use crate::library::{self, ItemKind};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::{Class, Constant, Type};

pub const CHOICE: &str = "builtins.function";

/// The functions that a value of this type may be, if it is one.
pub fn alternatives(ty: &Type) -> Option<Vec<Type>> {
    match ty {
        Type::Constant(Constant::Function(_) | Constant::Closure(_)) => Some(vec![ty.clone()]),
        Type::Constant(Constant::Library(name)) if library::index().named(name)?.kind == ItemKind::Function => {
            Some(vec![ty.clone()])
        }
        Type::Object(object) if object.class == Class::Library(CHOICE.into()) => match &object.fields[0].1 {
            Type::Tuple(functions) => Some(functions.to_vec()),
            _ => None,
        },
        _ => None,
    }
}

impl Lowering<'_> {
    /// The type that holds the functions of both.
    pub(in crate::lower) fn join_functions(&mut self, first: &Type, second: &Type) -> Option<Type> {
        let (mut functions, others) = (alternatives(first)?, alternatives(second)?);
        for other in others {
            functions.extend((!functions.contains(&other)).then_some(other));
        }
        let functions = Value { ty: Type::Tuple(functions.into()), words: Default::default() };
        Some(Value::library_object(CHOICE, [(".functions", functions), (".chosen", self.int(0))]).ty)
    }

    /// A function as a choice among these, which must include all that it may be.
    pub(in crate::lower) fn as_choice(&mut self, function: &Value, ty: &Type) -> Option<Value> {
        let (all, zero) = (alternatives(ty)?, self.values.zero(Primitive::I64));
        let (own_number, mut number) = (function.words.first().copied().unwrap_or(zero), zero);
        for (each, position) in alternatives(&function.ty)?.iter().zip(0..) {
            let renumbered = self.values.int(all.iter().position(|known| known == each)? as i64);
            let is_chosen = self.values.with_constant(Op::Equal, own_number, position);
            number = self.values.select(is_chosen, renumbered, number);
        }
        Some(Value { ty: ty.clone(), words: [number].into_iter().collect() })
    }

    /// Calls the chosen function, given that it is none of those before `first`.
    pub(super) fn call_choice(&mut self, choice: &Value, first: usize, arguments: &Arguments) -> Flow<Value> {
        let functions = choice.parts()[0].parts();
        let is_chosen = match first + 1 < functions.len() {
            true => self.values.with_constant(Op::Equal, choice.words[0], first as i64),
            false => self.values.bool(true),
        };
        self.conditional(is_chosen, |this, is_chosen| match is_chosen {
            true => this.call(&functions[first], arguments.clone()),
            false => this.step(|this| this.call_choice(choice, first + 1, arguments)),
        })
    }
}
