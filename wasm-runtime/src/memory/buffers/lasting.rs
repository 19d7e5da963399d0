//! A table of buffers that outlives the calls that run in it.
//!
//! A call takes the table in place of its own, so what it makes can be stored in what was there, under the same handle.
//! Its own references are listed, and dropped when it leaves. It may step out in between, and let other calls in.

use std::sync::Arc;

use kernbox_compiler::Compiled;
use kernbox_compiler::abi::CONSTANTS_BUFFER;
use rustc_hash::FxHashMap;

use super::{Buffer, Buffers, Keeper, Span, Storage};
use crate::Failure;
use crate::memory::Ledger;

#[derive(Debug)]
pub struct LastingTable(Box<Buffers>);

/// What a call has in a lasting table.
#[derive(Debug)]
pub(super) struct Held {
    references: FxHashMap<u64, u64>,
    /// The call's own empty table, while it is in.
    aside: Option<Box<Buffers>>,
    pub constants: Span,
}

impl Default for LastingTable {
    fn default() -> Self {
        let mut buffers = Buffers { by_address: Some(Default::default()), ..Buffers::default() };
        buffers.table.extend([(); 2].map(|()| Buffer::new(Span::EMPTY, Storage::Program, 0)));
        Self(Box::new(buffers))
    }
}

impl LastingTable {
    /// The keepers of the lent memory that has left the table. Only the embedder knows when they may be dropped.
    pub fn take_departed(&mut self) -> Vec<Keeper> {
        std::mem::take(&mut self.0.departed)
    }
}

impl Buffers {
    /// For work on a lasting table outside any call.
    pub fn unlimited() -> Self {
        Self { ledger: Ledger::new(u64::MAX), ..Self::default() }
    }

    pub fn is_lasting(&self) -> bool {
        self.held.is_some()
    }

    /// Makes this the call's table, before anything else is done, or after [`Self::step_out`].
    pub fn enter(&mut self, LastingTable(mut table): LastingTable) {
        self.exchange(&mut table);
        let held = self.held.get_or_insert_with(|| Held {
            references: FxHashMap::default(),
            aside: None,
            constants: Span::EMPTY,
        });
        held.aside = Some(table);
        self.table[CONSTANTS_BUFFER as usize].span = held.constants;
    }

    /// Gives up the table for a while, if the call has one. Its references stay.
    pub fn step_out(&mut self) -> Option<LastingTable> {
        let mut table = self.held.as_mut()?.aside.take()?;
        self.table[CONSTANTS_BUFFER as usize].span = Span::EMPTY;
        self.exchange(&mut table);
        // Others may now free whatever the slots show.
        self.stale_slots = u128::MAX;
        Some(LastingTable(table))
    }

    /// Drops the call's references, and gives up the table for good.
    pub fn leave(&mut self) -> Option<LastingTable> {
        let held = self.held.as_mut().filter(|held| held.aside.is_some())?;
        for (handle, count) in std::mem::take(&mut held.references) {
            // Each of them was counted, and has kept its buffer.
            _ = self.drop_references(handle, count);
        }
        self.free_parked();
        self.shrink_arena();
        let table = self.step_out();
        (self.held, self.stale_slots) = (None, 0);
        table
    }

    fn exchange(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.table, &mut other.table);
        std::mem::swap(&mut self.free_handles, &mut other.free_handles);
        std::mem::swap(&mut self.parked, &mut other.parked);
        std::mem::swap(&mut self.records, &mut other.records);
        std::mem::swap(&mut self.cycles, &mut other.cycles);
        std::mem::swap(&mut self.by_address, &mut other.by_address);
        std::mem::swap(&mut self.departed, &mut other.departed);
    }

    /// Gives the embedder a reference, which outlives the call.
    pub fn hold(&mut self, handle: u64) -> Result<(), Failure> {
        self.add_reference(handle).map(drop)
    }

    /// Drops a reference that [`Self::hold`] has given.
    pub fn let_go(&mut self, handle: u64) -> Result<(), Failure> {
        self.drop_references(handle, 1)
    }

    /// Whether the buffer is that of an object that lives in the runtime, or has been stored in one.
    pub fn is_kept(&self, handle: u64) -> bool {
        self.get(handle).is_ok_and(|buffer| buffer.is_kept)
    }

    pub fn mark_kept(&mut self, handle: u64) -> Result<(), Failure> {
        let (mut next, mut pending) = (Some(handle), Vec::new());
        while let Some(handle) = next {
            if self.is_counted(handle)? {
                let buffer = self.get_mut(handle)?;
                if !std::mem::replace(&mut buffer.is_kept, true) {
                    pending.extend(buffer.children.iter().flat_map(|children| children.iter()).map(|(child, _)| child));
                }
            }
            next = pending.pop();
        }
        Ok(())
    }

    #[inline]
    pub(super) fn note_held(&mut self, handle: u64) {
        if let Some(held) = &mut self.held {
            *held.references.entry(handle).or_default() += 1;
        }
    }

    pub(super) fn note_let_go(&mut self, handle: u64) -> Result<(), Failure> {
        let Some(Held { references, .. }) = &mut self.held else { return Ok(()) };
        match references.get_mut(&handle) {
            None => return Err(Failure::fault(format_args!("the call does not hold buffer {handle}"))),
            Some(1) => _ = references.remove(&handle),
            Some(count) => *count -= 1,
        }
        Ok(())
    }

    /// `Import::Perpetuate`.
    pub(crate) fn perpetuate(&mut self, handle: u64, compiled: &Arc<Compiled>) -> Result<u64, Failure> {
        let handle =
            if handle == CONSTANTS_BUFFER && self.is_lasting() { self.own_constants(compiled)? } else { handle };
        self.retain(handle).map(|()| handle)
    }
}
