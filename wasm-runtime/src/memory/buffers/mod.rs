//! The table of one call's buffers.
//!
//! Every method checks its handles, so a module cannot reach freed memory through this table. When
//! a buffer's bytes move or go back to the system its slots are marked stale, and the instance
//! refreshes them before any more Wasm runs.

mod allocation;
#[allow(unsafe_code)]
mod bytes;
mod children;
mod cycles;
mod lasting;
#[allow(unsafe_code)]
mod owned_loans;
mod records;
mod references;
mod resident;
mod shadows;
mod slots;
#[allow(unsafe_code)]
mod tasks;

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use kernbox_compiler::abi::RECORD_PLACE_SHIFT;

use self::children::Children;
use self::cycles::Cycles;
use self::lasting::Held;
pub use self::lasting::LastingTable;
pub use self::owned_loans::{Keeper, Owner};
use self::records::Records;

pub(crate) use self::slots::MAX_SLOTS;
use self::tasks::CallerBuffers;
use super::Ledger;
use super::block::Block;
use crate::Failure;
use crate::resident::Heap;

/// An idle table keeps room for no more.
const KEPT_ENTRIES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub base: NonNull<u8>,
    pub length: usize,
}

impl Span {
    pub const EMPTY: Self = Self { base: NonNull::dangling(), length: 0 };

    #[inline]
    fn new(base: *mut u8, length: usize) -> Self {
        NonNull::new(base).map_or(Self::EMPTY, |base| Self { base, length })
    }
}

/// Who keeps a buffer's bytes alive after the call.
#[derive(Clone, Debug)]
pub enum Origin {
    /// The embedder, who lent them.
    Lent,
    /// Nobody: they belong to the program and must be copied.
    Program,
    /// Whoever holds this block.
    Allocated(Arc<Block>),
}

#[derive(Debug)]
enum Storage {
    Free,
    Lent {
        writable: bool,
    },
    Program,
    Owned(Block),
    Shared(Arc<Block>),
    /// Lent, but counted, and valid for as long as its keepers exist.
    Foreign {
        writable: bool,
        keepers: Vec<Keeper>,
    },
    /// These bytes of the arena. Its own span is empty.
    Record(Range<usize>),
}

#[derive(Debug)]
struct Buffer {
    span: Span,
    storage: Storage,
    /// Zero if the buffer was not allocated, or is parked.
    references: u64,
    slots: u128,
    children: Option<Box<Children>>,
    is_kept: bool,
}

impl Buffer {
    #[inline(always)]
    const fn new(span: Span, storage: Storage, references: u64) -> Self {
        Self { span, storage, references, slots: 0, children: None, is_kept: false }
    }

    /// What it counts against the limit, if it is counted.
    fn charged_bytes(&self) -> u64 {
        match &self.storage {
            Storage::Foreign { .. } => 0,
            Storage::Record(bytes) => bytes.len() as u64 + records::OVERHEAD,
            _ => self.span.length as u64 + Buffers::OVERHEAD,
        }
    }

    fn is_live(&self) -> bool {
        self.references > 0 || matches!(self.storage, Storage::Lent { .. } | Storage::Program)
    }

    fn is_writable(&self) -> bool {
        match self.storage {
            Storage::Lent { writable } | Storage::Foreign { writable, .. } => writable,
            Storage::Owned(_) | Storage::Shared(_) | Storage::Record(_) => true,
            Storage::Free | Storage::Program => false,
        }
    }
}

#[derive(Debug, Default)]
pub struct Buffers {
    table: Vec<Buffer>,
    free_handles: Vec<u64>,
    /// Roughly oldest first.
    parked: Vec<u64>,
    ledger: Ledger,
    /// Where blocks are placed, if the module is resident.
    heap: Option<Arc<Heap>>,
    /// In a task, the buffers whose handles come before those of `table`.
    callers: CallerBuffers,
    stale_slots: u128,
    records: Records,
    cycles: Cycles,
    shadows: shadows::Shadows,
    /// The buffers whose addresses the embedder knows, from the first time that one is looked for.
    by_address: Option<BTreeMap<usize, u64>>,
    /// The keepers of buffers that have been freed.
    departed: Vec<Keeper>,
    /// Present in a lasting table.
    held: Option<Held>,
}

impl Buffers {
    /// What each allocation counts against the limit beyond its size, so that empty ones are not free.
    pub const OVERHEAD: u64 = 128;

    /// Frees everything that was not shared with the embedder.
    #[inline]
    pub(crate) fn clear(&mut self) {
        // Most calls only borrow, and then there is nothing to drop.
        while let Some(Buffer { storage: Storage::Lent { .. } | Storage::Program, children: None, .. }) =
            self.table.last()
        {
            std::mem::forget(self.table.pop());
        }
        self.stale_slots = 0;
        let has_more = self.by_address.is_some() || self.held.is_some() || self.callers.len() > 0;
        if !self.table.is_empty() || has_more || !self.ledger.is_empty() || self.table.capacity() > KEPT_ENTRIES {
            self.clear_the_rest();
        }
    }

    fn clear_the_rest(&mut self) {
        (self.records, self.cycles, self.by_address, self.departed, self.held) = Default::default();
        self.shadows.clear();
        self.table.clear();
        self.table.shrink_to(KEPT_ENTRIES);
        self.free_handles.clear();
        self.free_handles.shrink_to(KEPT_ENTRIES);
        self.parked.clear();
        self.ledger.refund_all();
        self.callers = CallerBuffers::default();
    }

    /// Whether nothing has been allocated. The loans come first, and no entry ever leaves the table during a call.
    #[inline(always)]
    pub(crate) fn has_only_loans(&self) -> bool {
        let is_loan = |last: &Buffer| matches!(last.storage, Storage::Lent { .. } | Storage::Program);
        self.held.is_none() && self.table.last().is_some_and(is_loan)
    }

    /// As [`LastingTable::take_departed`], for a call's own table.
    pub fn take_departed(&mut self) -> Vec<Keeper> {
        std::mem::take(&mut self.departed)
    }

    /// Whether [`Self::share`] has let the bytes of an allocated buffer out.
    pub fn is_shared(&self, handle: u64) -> bool {
        self.get(handle).is_ok_and(|buffer| matches!(buffer.storage, Storage::Shared(_)))
    }

    /// The most that has counted against the limit in this call.
    pub fn peak_bytes(&self) -> u64 {
        self.ledger.peak()
    }

    /// Lets the bytes of a buffer outlive the call. Returns them with their owner.
    pub fn share(&mut self, handle: u64) -> Result<(NonNull<[u8]>, Origin), Failure> {
        if number_of(handle) < self.callers.len() {
            // A task's caller keeps them.
            let Buffer { span, storage, .. } = self.get(handle)?;
            let origin = if matches!(storage, Storage::Program) { Origin::Program } else { Origin::Lent };
            return Ok((NonNull::slice_from_raw_parts(span.base, span.length), origin));
        }
        let buffer = self.get_mut(handle)?;
        buffer.storage = match std::mem::replace(&mut buffer.storage, Storage::Free) {
            Storage::Owned(block) => Storage::Shared(Arc::new(block)),
            other => other,
        };
        let origin = match &buffer.storage {
            Storage::Shared(block) => Origin::Allocated(block.clone()),
            Storage::Foreign { keepers, .. } if keepers[0].is::<kernbox_compiler::Compiled>() => Origin::Program,
            Storage::Lent { .. } | Storage::Foreign { .. } => Origin::Lent,
            _ => Origin::Program,
        };
        let span = buffer.span;
        if matches!(origin, Origin::Allocated(_)) {
            self.list_address(span, Some(handle));
        }
        Ok((NonNull::slice_from_raw_parts(span.base, span.length), origin))
    }

    /// Making room first lets the entry be built where it will stay.
    #[inline(always)]
    fn append(&mut self, buffer: impl FnOnce() -> Buffer) -> u64 {
        self.table.extend(std::iter::once_with(buffer));
        (self.callers.len() + self.table.len() - 1) as u64
    }

    /// The index in `table`, which is out of range for a buffer of the caller.
    #[inline(always)]
    fn index_of(&self, handle: u64) -> usize {
        number_of(handle).wrapping_sub(self.callers.len())
    }

    /// The buffer may have been freed.
    #[inline]
    fn entry(&self, handle: u64) -> Result<&Buffer, Failure> {
        self.table.get(self.index_of(handle)).or_else(|| self.callers.get(handle)).ok_or_else(|| missing(handle))
    }

    #[inline]
    fn get(&self, handle: u64) -> Result<&Buffer, Failure> {
        Some(self.entry(handle)?).filter(|buffer| buffer.is_live()).ok_or_else(|| missing(handle))
    }

    #[inline]
    fn get_mut(&mut self, handle: u64) -> Result<&mut Buffer, Failure> {
        self.check_own(handle)?;
        let index = self.index_of(handle);
        Ok(&mut self.table[index])
    }
}

/// A handle without the place of a record.
#[inline(always)]
fn number_of(handle: u64) -> usize {
    (handle & ((1 << RECORD_PLACE_SHIFT) - 1)) as usize
}

#[cold]
fn missing(handle: u64) -> Failure {
    Failure::fault(format_args!("there is no buffer {handle}"))
}
