//! What code may write to memory.

use crate::abi::Import;
use crate::ir::{Function, Instruction, Kind, Range, Value, Values, walk};

/// Whether what a loop loads may end it. Another thread can then stop it through an array of the caller's, so it must
/// read those anew in each iteration.
pub fn may_wait(construct: &Instruction) -> bool {
    construct.as_loop().is_some_and(|inner| inner.counter.is_none())
        || !construct.exits().is_empty()
        || construct.any(&mut |inner| matches!(inner.kind, Kind::Raise(_)))
}

pub fn is_shared(values: &Values, buffer: Value) -> bool {
    values.range(buffer) != Range::ALLOCATED && values.bits(buffer).is_none()
}

#[derive(Default)]
pub struct Writes {
    /// The buffers that it stores to.
    pub buffers: Vec<Value>,
    /// It calls something that may write anywhere.
    pub is_unknown: bool,
}

impl Writes {
    pub fn of(code: &[Instruction], functions: &[Function]) -> Self {
        let mut writes = Self::default();
        walk(code, &mut |instruction| match instruction.kind {
            Kind::Store | Kind::Runtime(Import::Resize) if !writes.buffers.contains(&instruction.arguments[0]) => {
                writes.buffers.push(instruction.arguments[0]);
            }
            Kind::Routine(_) | Kind::Runtime(Import::Parallel) => writes.is_unknown = true,
            Kind::Call(callee) => writes.is_unknown |= !functions[callee.0].pure,
            _ => {}
        });
        writes
    }

    pub fn may_change(&self, values: &Values, buffer: Value) -> bool {
        self.is_unknown || self.buffers.iter().any(|&written| values.may_alias(written, buffer))
    }
}
