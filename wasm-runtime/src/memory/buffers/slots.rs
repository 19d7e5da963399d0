//! Which memory slots show each buffer, and which of them are stale.

use kernbox_compiler::abi::NULL_BUFFER;

use super::{Buffers, Span};
use crate::Failure;

/// A set of slots is the bits of a `u128`. Wasm itself allows 100 memories.
pub(crate) const MAX_SLOTS: usize = 128;

/// A shift would be compiled to a narrow store, which stalls the wide load that follows it.
static SLOT_BITS: [u128; MAX_SLOTS] = {
    let (mut bits, mut slot) = ([0; MAX_SLOTS], 0);
    while slot < MAX_SLOTS {
        bits[slot] = 1 << slot;
        slot += 1;
    }
    bits
};

impl Buffers {
    /// Records that a slot has left one buffer for another. Returns the handle of what it now shows, which is the
    /// null buffer in place of one that has been freed.
    #[inline]
    pub(crate) fn move_slot(&mut self, slot: usize, from: u64, to: u64) -> Result<u64, Failure> {
        let to = if self.entry(to)?.is_live() { to } else { NULL_BUFFER };
        let (left, entered) = (self.index_of(from), self.index_of(to));
        if let Some(buffer) = self.table.get_mut(left) {
            buffer.slots &= !SLOT_BITS[slot];
        }
        if let Some(buffer) = self.table.get_mut(entered) {
            buffer.slots |= SLOT_BITS[slot];
        }
        Ok(to)
    }

    /// What a slot that was bound to the handle should show: nothing if that buffer has been freed, or if it
    /// is read-only and the module stores through the slot.
    #[inline]
    pub(crate) fn seen_through(&self, slot: usize, handle: u64, stores: bool) -> Span {
        let buffer = match self.table.get(self.index_of(handle)) {
            Some(own) => Some(own).filter(|own| own.slots & SLOT_BITS[slot] != 0),
            None => self.callers.get(handle).filter(|buffer| buffer.is_live()),
        };
        buffer.filter(|buffer| !stores || buffer.is_writable()).map_or(Span::EMPTY, |buffer| buffer.span)
    }

    #[inline]
    pub(crate) fn take_stale_slots(&mut self) -> u128 {
        std::mem::take(&mut self.stale_slots)
    }
}
