//! Keeps the bases and bounds of an innermost loop's memories in registers.
//!
//! Cranelift loads them from the instance for each access, and never moves such a load out of a loop. But it does reuse
//! an earlier one. So the loop is preceded by a needless access to each memory, at 0. One with a reach always allows that.

use std::cmp::Reverse;

use wasm_encoder::MemArg;

use super::function::Emitter;
use super::slots::Slot;
use crate::analysis::invariance::Invariance;
use crate::analysis::memory::field_offset;
use crate::ir::{Instruction, Kind, walk};

/// The integer registers of x86-64. A memory takes two.
const REGISTERS: usize = 14;
/// So many memories that are stored to get registers in any case, since later loads may wait for a store's address.
const MOST_FAVOURED: usize = 2;

struct Use {
    memory: u32,
    is_stored_to: bool,
    accesses: usize,
}

impl Emitter<'_> {
    /// `taken` is the number of integers that the loop needs besides.
    pub fn load_bases_ahead(&mut self, construct: &Instruction, taken: usize) {
        let calls = &mut |each: &Instruction| matches!(each.kind, Kind::Call(_) | Kind::Runtime(_) | Kind::Routine(..));
        // Such a loop, as over a row of a sparse matrix, tends to be too short to repay it.
        let has_bound_from_memory = |(_, start, end)| self.loaded.contains(&start) || self.loaded.contains(&end);
        if construct.any(calls) || construct.bounds().is_some_and(has_bound_from_memory) {
            return;
        }
        let mut uses = self.memories_of(construct).unwrap_or_default();
        uses.retain(|each| !self.linkage.windows.is_exact(each.memory));
        uses.sort_by_key(|each| Reverse((each.is_stored_to, each.accesses)));
        let favoured = uses.iter().filter(|each| each.is_stored_to).count().min(MOST_FAVOURED);
        for Use { memory, .. } in uses.into_iter().take(favoured.max(REGISTERS.saturating_sub(taken) / 2)) {
            self.code().i64_const(0).i32_load16_u(MemArg { offset: 0, align: 0, memory_index: memory }).drop();
        }
    }

    /// `None` if the loop binds a slot, after which all is loaded again.
    fn memories_of(&mut self, construct: &Instruction) -> Option<Vec<Use>> {
        let (mut invariance, mut uses, mut binds) = (Invariance::of(self.values, construct), Vec::<Use>::new(), false);
        walk(&construct.bodies()[0], &mut |access| {
            let Some(data) = access.accessed_value() else { return };
            let (buffer, offset, ty) = (access.arguments[0], access.arguments[1], self.values.ty(data));
            let is_store = matches!(access.kind, Kind::Store);
            let slot = match field_offset(self.values, offset) {
                Some(_) => self.linkage.slots.records(),
                None => match self.linkage.slots.of(buffer, is_store) {
                    Slot::Fixed(slot) => slot,
                    Slot::Held(slot) if invariance.holds(self.values, buffer) => slot,
                    _ => return binds = true,
                },
            };
            let (start, reach) = self.start_and_reach(offset, ty);
            let memory = self.linkage.windows.memory(slot, reach, start + ty.size().min(16));
            match uses.iter_mut().find(|known| known.memory == memory) {
                Some(known) => {
                    (known.is_stored_to, known.accesses) = (known.is_stored_to || is_store, known.accesses + 1)
                }
                None => uses.push(Use { memory, is_stored_to: is_store, accesses: 1 }),
            }
        });
        (!binds).then_some(uses)
    }
}
