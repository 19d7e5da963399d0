//! The table of one call's buffers.
//!
//! Every method checks its handles, so a module cannot reach freed memory through this table. When
//! a buffer's bytes move or go back to the system its slots are marked stale, and the instance
//! refreshes them before any more Wasm runs.

mod allocation;
#[allow(unsafe_code)]
mod bytes;
mod references;
mod resident;
mod slots;
#[allow(unsafe_code)]
mod tasks;

use std::ptr::NonNull;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use self::slots::MAX_SLOTS;
use self::tasks::CallerBuffers;
use super::Ledger;
use super::block::Block;
use crate::Failure;
use crate::resident::Heap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub base: NonNull<u8>,
    pub length: usize,
}

impl Span {
    pub const EMPTY: Self = Self { base: NonNull::dangling(), length: 0 };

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
    Lent { writable: bool },
    Program,
    Owned(Block),
    Shared(Arc<Block>),
}

#[derive(Debug)]
struct Buffer {
    span: Span,
    storage: Storage,
    /// Zero if the buffer was not allocated, or is parked.
    references: u64,
    slots: u128,
    /// How many references this buffer holds to each child.
    children: Option<Box<FxHashMap<u64, u64>>>,
}

impl Buffer {
    fn new(span: Span, storage: Storage, references: u64) -> Self {
        Self { span, storage, references, slots: 0, children: None }
    }

    fn is_live(&self) -> bool {
        self.references > 0 || matches!(self.storage, Storage::Lent { .. } | Storage::Program)
    }

    fn is_writable(&self) -> bool {
        matches!(self.storage, Storage::Lent { writable: true } | Storage::Owned(_) | Storage::Shared(_))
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
}

impl Buffers {
    /// What each allocation counts against the limit beyond its size, so that empty ones are not free.
    pub const OVERHEAD: u64 = 128;

    /// Frees everything that was not shared with the embedder.
    #[inline]
    pub(crate) fn clear(&mut self) {
        const KEPT_ENTRIES: usize = 64;
        // Most calls only borrow, and then there is nothing to drop.
        while let Some(Buffer { storage: Storage::Lent { .. } | Storage::Program, children: None, .. }) =
            self.table.last()
        {
            std::mem::forget(self.table.pop());
        }
        self.table.clear();
        self.table.shrink_to(KEPT_ENTRIES);
        self.free_handles.clear();
        self.free_handles.shrink_to(KEPT_ENTRIES);
        self.parked.clear();
        self.ledger.refund_all();
        self.callers = CallerBuffers::default();
        self.stale_slots = 0;
    }

    /// The most that has counted against the limit in this call.
    pub fn peak_bytes(&self) -> u64 {
        self.ledger.peak()
    }

    /// Lets the bytes of a buffer outlive the call. Returns them with their owner.
    pub fn share(&mut self, handle: u64) -> Result<(NonNull<[u8]>, Origin), Failure> {
        let buffer = self.get_mut(handle)?;
        buffer.storage = match std::mem::replace(&mut buffer.storage, Storage::Free) {
            Storage::Owned(block) => Storage::Shared(Arc::new(block)),
            other => other,
        };
        let origin = match &buffer.storage {
            Storage::Shared(block) => Origin::Allocated(block.clone()),
            Storage::Lent { .. } => Origin::Lent,
            _ => Origin::Program,
        };
        Ok((NonNull::slice_from_raw_parts(buffer.span.base, buffer.span.length), origin))
    }

    /// The handle and the addresses of each buffer that the embedder may have an array of.
    fn known_outside(&self) -> impl Iterator<Item = (u64, std::ops::Range<usize>)> {
        let entries = (self.callers.len() as u64..).zip(&self.table);
        let known = entries.filter(|(_, buffer)| matches!(buffer.storage, Storage::Lent { .. } | Storage::Shared(_)));
        known
            .map(|(handle, Buffer { span, .. })| (handle, span.base.addr().get()..span.base.addr().get() + span.length))
    }

    /// Adds a reference to the buffer that has all these addresses. Returns it with its first address.
    pub fn retain_containing(&mut self, wanted: &std::ops::Range<usize>) -> Option<(u64, usize)> {
        let (handle, own) = self.known_outside().find(|(_, own)| own.start <= wanted.start && wanted.end <= own.end)?;
        self.retain(handle).ok().map(|()| (handle, own.start))
    }

    pub fn are_apart_from(&self, other: &std::ops::Range<usize>) -> bool {
        self.known_outside().all(|(_, own)| own.end <= other.start || other.end <= own.start)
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
        (handle as usize).wrapping_sub(self.callers.len())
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

#[cold]
fn missing(handle: u64) -> Failure {
    Failure::fault(format_args!("there is no buffer {handle}"))
}
