//! Recursion whose arguments grow. Each level would be a function of other types, without end.

use std::cmp::Ordering;
use std::rc::Rc;

use super::{Call, Callee};
use crate::lower::rounds::Lesson;
use crate::lower::value::{Value, parts};
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, Type};

/// After so many levels, a growing tuple or literal gets a length that only running tells. Other growth is refused.
const LEVEL_LIMIT: usize = 8;

/// The open calls of the user's functions, in all the IR functions that are being lowered.
pub type OpenCalls = Vec<(usize, Rc<Call>)>;

/// It is the same for all the closures of one `def`.
fn definition(callee: &Callee) -> usize {
    std::ptr::from_ref(&*callee.function).addr()
}

fn size(ty: &Type) -> usize {
    1 + match ty {
        Type::Constant(Constant::Str(text)) => text.len(),
        Type::Constant(Constant::Bytes(bytes)) => bytes.len(),
        _ => parts(ty).into_iter().map(|(_, part)| size(part)).sum(),
    }
}

impl Lowering<'_> {
    /// Adds a call of the user's to the open ones, unless it is one more level of a recursion that grows.
    pub(super) fn open_call(&mut self, callee: &Callee, call: &Rc<Call>) -> Flow<()> {
        if callee.source.is_library {
            return Ok(());
        }
        let id = definition(callee);
        let outer: Vec<_> = self.calls.open.iter().filter(|(it, _)| *it == id).map(|(_, call)| call.clone()).collect();
        if let Some(earlier) = outer.len().checked_sub(LEVEL_LIMIT).map(|first| &outer[first + LEVEL_LIMIT / 2].1) {
            let changes: Vec<_> =
                call.1.iter().zip(earlier).map(|(now, before)| size(now).cmp(&size(before))).collect();
            // What shrinks beside it will end the recursion.
            if changes.contains(&Ordering::Greater) && !changes.contains(&Ordering::Less) {
                for (position, _) in changes.iter().enumerate().filter(|(_, change)| change.is_gt()) {
                    self.persistent.learn(Lesson::GrowingArgument(id, position));
                }
                let message = format!("calls of `{}` nest beyond the limit, with other types each time", callee.name);
                let hint = "pass it values of the same types at each level, and keep what grows in a list";
                return Err(self.error("limit", message, hint));
            }
        }
        self.calls.open.push((id, call.clone()));
        Ok(())
    }

    pub(super) fn widen_growing_arguments(&mut self, callee: &Callee, arguments: &mut [Value]) -> Flow<()> {
        for (position, argument) in arguments.iter_mut().enumerate().filter(|_| !callee.source.is_library) {
            if self.persistent.knows(Lesson::GrowingArgument(definition(callee), position)) {
                *argument = match &argument.ty {
                    Type::Tuple(_) => self.call_hook("variable_tuple", vec![argument.clone()])?,
                    Type::Constant(Constant::Str(_)) => self.convert(argument, &Type::text("builtins.str"))?,
                    Type::Constant(Constant::Bytes(_)) => self.convert(argument, &Type::text("builtins.bytes"))?,
                    _ => continue,
                };
            }
        }
        Ok(())
    }
}
