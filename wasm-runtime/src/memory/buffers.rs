//! The table of one call's buffers.
//!
//! Every method checks its handles, so a module cannot reach freed memory through this table. When
//! a buffer's bytes move or go back to the system its slots are marked stale, and the instance
//! refreshes them before any more Wasm runs.
//!
//! A buffer that dies is first *parked*: its handle is dead, but it keeps its block and its slots. A loop
//! that allocates, binds and releases then gets the same bytes again, with no rebinding and no page faults.
//! Large parked blocks are freed before any more is asked of the system, so they never raise the peak.

mod resident;
mod tasks;

use std::ptr::NonNull;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::tasks::CallerBuffers;
use super::Ledger;
use super::block::{ALIGNMENT, Block};
use crate::Failure;
use crate::resident::Heap;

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

const MAX_PARKED: usize = 16;
const MAX_SMALL_BYTES: usize = 256 << 10;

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

// SAFETY: a span is only an address and a length; whoever dereferences it answers for the bytes.
unsafe impl Send for Span {}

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

    /// Starts a call with the null buffer and the constants.
    ///
    /// # Safety
    ///
    /// `constants` must outlive the call, which lasts until [`Self::clear`].
    #[inline]
    pub(crate) unsafe fn begin(&mut self, constants: &[u8], ledger: Ledger) {
        self.ledger = ledger;
        self.append(|| Buffer::new(Span::EMPTY, Storage::Program, 0));
        self.append(|| Buffer::new(Span::new(constants.as_ptr().cast_mut(), constants.len()), Storage::Program, 0));
    }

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

    /// # Safety
    ///
    /// The bytes must be valid until [`Self::clear`], for writing too if `writable`, and in no other buffer.
    #[inline]
    pub(crate) unsafe fn borrow(&mut self, base: *mut u8, length: usize, writable: bool) -> u64 {
        self.append(|| Buffer::new(Span::new(base, length), Storage::Lent { writable }, 0))
    }

    /// The most that has counted against the limit in this call.
    pub fn peak_bytes(&self) -> u64 {
        self.ledger.peak()
    }

    /// A new buffer with one reference.
    pub fn allocate(&mut self, bytes: u64, zeroed: bool) -> Result<u64, Failure> {
        self.ledger.charge(bytes.saturating_add(Self::OVERHEAD))?;
        let length = bytes as usize;
        let handle = match self.unpark(length, zeroed) {
            Some(handle) => handle,
            None => {
                self.free_large_parked();
                let capacity = self.table.try_reserve(1).ok().and(length.checked_next_multiple_of(ALIGNMENT));
                let block = capacity.and_then(|capacity| Block::new(self.heap.as_ref(), capacity, zeroed));
                let block = block.ok_or(Failure::OutOfMemory(bytes))?;
                self.insert(Buffer::new(Span::new(block.as_ptr(), length), Storage::Owned(block), 1))
            }
        };
        Ok(handle)
    }

    /// Keeps the handle and the contents, and zeroes the new bytes.
    pub fn resize(&mut self, handle: u64, bytes: u64) -> Result<(), Failure> {
        let old = self.get(handle)?.span;
        self.ledger.charge(bytes.saturating_sub(old.length as u64))?;
        let length = bytes as usize;
        if length > MAX_SMALL_BYTES {
            self.free_large_parked();
        }
        let buffer = self.get_mut(handle)?;
        let base = match &mut buffer.storage {
            Storage::Owned(block) => {
                if !(block.capacity() / 2..=block.capacity()).contains(&length) {
                    block.reallocate(length, old.length).ok_or(Failure::OutOfMemory(bytes))?;
                }
                block.as_ptr()
            }
            Storage::Shared(shared) => {
                let block = Block::new(shared.heap(), length, false).ok_or(Failure::OutOfMemory(bytes))?;
                let base = block.as_ptr();
                // SAFETY: the blocks are distinct, and each holds at least this many bytes.
                unsafe { base.copy_from_nonoverlapping(old.base.as_ptr(), length.min(old.length)) };
                buffer.storage = Storage::Owned(block);
                base
            }
            _ => {
                return Err(Failure::fault(format_args!("buffer {handle} was not allocated, so it cannot be resized")));
            }
        };
        if length > old.length {
            // SAFETY: the block now holds `length` bytes.
            unsafe { base.add(old.length).write_bytes(0, length - old.length) };
        }
        buffer.span = Span::new(base, length);
        self.stale_slots |= buffer.slots;
        self.ledger.refund((old.length as u64).saturating_sub(bytes));
        Ok(())
    }

    pub fn retain(&mut self, handle: u64) -> Result<(), Failure> {
        if self.is_counted(handle)? {
            self.get_mut(handle)?.references += 1;
        }
        Ok(())
    }

    pub fn release(&mut self, handle: u64) -> Result<(), Failure> {
        // A work list, because a chain of containers can be longer than any stack.
        let mut orphans = Vec::new();
        self.drop_references(handle, 1, &mut orphans)?;
        while let Some((child, count)) = orphans.pop() {
            self.drop_references(child, count, &mut orphans)?;
        }
        Ok(())
    }

    /// Makes the parent hold a reference to the child.
    pub fn adopt(&mut self, parent: u64, child: u64) -> Result<(), Failure> {
        self.check_own(parent)?;
        let mut is_new = false;
        if self.is_counted(child)? {
            let count = self.get_mut(parent)?.children.get_or_insert_default().entry(child).or_default();
            *count += 1;
            is_new = *count == 1;
        }
        self.retain(child)?;
        if is_new && self.is_resident() { self.ledger.charge(self.link_bytes()) } else { Ok(()) }
    }

    pub fn disown(&mut self, parent: u64, child: u64) -> Result<(), Failure> {
        self.check_own(parent)?;
        if !self.is_counted(child)? {
            return Ok(());
        }
        let children = self.get_mut(parent)?.children.get_or_insert_default();
        match children.remove(&child) {
            None => return Err(Failure::fault(format_args!("buffer {parent} does not hold buffer {child}"))),
            Some(1) => self.ledger.refund(self.link_bytes()),
            Some(count) => drop(children.insert(child, count - 1)),
        }
        self.release(child)
    }

    pub fn bytes(&self, handle: u64) -> Result<&[u8], Failure> {
        let span = self.get(handle)?.span;
        // SAFETY: the span of a live buffer is readable, and nothing frees it while `self` is borrowed.
        Ok(unsafe { std::slice::from_raw_parts(span.base.as_ptr(), span.length) })
    }

    pub fn bytes_mut(&mut self, handle: u64) -> Result<&mut [u8], Failure> {
        let buffer = self.get(handle)?;
        if !buffer.is_writable() && buffer.span.length > 0 {
            return Err(Failure::fault(format_args!("buffer {handle} is read-only")));
        }
        // SAFETY: as in `bytes`; the span is writable or empty, and no other handle shares a byte with it.
        Ok(unsafe { std::slice::from_raw_parts_mut(buffer.span.base.as_ptr(), buffer.span.length) })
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

    /// Records that a slot has left one buffer for another.
    #[inline]
    pub(crate) fn move_slot(&mut self, slot: usize, from: u64, to: u64) -> Result<(), Failure> {
        self.get(to)?;
        let (from, to) = (self.index_of(from), self.index_of(to));
        if let Some(buffer) = self.table.get_mut(from) {
            buffer.slots &= !SLOT_BITS[slot];
        }
        if let Some(buffer) = self.table.get_mut(to) {
            buffer.slots |= SLOT_BITS[slot];
        }
        Ok(())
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

    #[inline]
    fn drop_references(&mut self, handle: u64, count: u64, orphans: &mut Vec<(u64, u64)>) -> Result<(), Failure> {
        if !self.is_counted(handle)? {
            return Ok(());
        }
        let buffer = self.get_mut(handle)?;
        buffer.references = buffer.references.saturating_sub(count);
        if buffer.references > 0 {
            return Ok(());
        }
        let links = buffer.children.as_ref().map_or(0, |children| children.len() as u64);
        if let Some(children) = buffer.children.take() {
            orphans.extend(*children);
        }
        let capacity = if let Storage::Owned(block) = &buffer.storage { Some(block.capacity()) } else { None };
        let length = buffer.span.length;
        self.ledger.refund(length as u64 + Self::OVERHEAD + links * self.link_bytes());
        // Another thread's allocation would not free a large block, and a heap has its own way of reusing one.
        let may_park_large = || !self.ledger.is_shared() && !self.is_resident();
        if !capacity.is_some_and(|capacity| capacity <= MAX_SMALL_BYTES || may_park_large()) {
            self.free(handle);
            return Ok(());
        }
        if self.parked.len() == MAX_PARKED {
            let oldest = self.parked.remove(0);
            self.free(oldest);
        }
        self.parked.push(handle);
        Ok(())
    }

    fn free_large_parked(&mut self) {
        while let Some(index) =
            self.parked.iter().position(|&handle| self.table[self.index_of(handle)].span.length > MAX_SMALL_BYTES)
        {
            let handle = self.parked.remove(index);
            self.free(handle);
        }
    }

    fn free(&mut self, handle: u64) {
        let index = self.index_of(handle);
        let dead = std::mem::replace(&mut self.table[index], Buffer::new(Span::EMPTY, Storage::Free, 0));
        self.stale_slots |= dead.slots;
        self.free_handles.push(handle);
    }

    /// Revives the latest parked buffer that would waste at most an eighth or one cache line.
    #[inline]
    fn unpark(&mut self, length: usize, zeroed: bool) -> Option<u64> {
        // The system's zeros cost nothing until they are touched.
        if zeroed && length > MAX_SMALL_BYTES {
            return None;
        }
        let fitting = length..=length.saturating_add((length / 8).max(ALIGNMENT));
        let fits = |&handle: &u64| matches!(&self.table[self.index_of(handle)].storage, Storage::Owned(block) if fitting.contains(&block.capacity()));
        let index = self.parked.iter().rposition(fits)?;
        let handle = self.parked.swap_remove(index);
        let index = self.index_of(handle);
        let buffer = &mut self.table[index];
        if buffer.span.length != length {
            buffer.span.length = length;
            self.stale_slots |= buffer.slots;
        }
        if zeroed {
            // SAFETY: the buffer's block holds at least `length` bytes.
            unsafe { buffer.span.base.write_bytes(0, length) };
        }
        buffer.references = 1;
        Some(handle)
    }

    #[inline(always)]
    fn insert(&mut self, buffer: Buffer) -> u64 {
        if let Some(handle) = self.free_handles.pop() {
            let index = self.index_of(handle);
            self.table[index] = buffer;
            return handle;
        }
        self.append(|| buffer)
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

    #[inline]
    fn is_counted(&self, handle: u64) -> Result<bool, Failure> {
        Ok(self.get(handle)?.references > 0 && handle as usize >= self.callers.len())
    }

    #[inline]
    fn get(&self, handle: u64) -> Result<&Buffer, Failure> {
        let live = self
            .table
            .get(self.index_of(handle))
            .or_else(|| self.callers.get(handle))
            .filter(|buffer| buffer.is_live());
        live.ok_or_else(|| Failure::fault(format_args!("there is no buffer {handle}")))
    }

    #[inline]
    fn get_mut(&mut self, handle: u64) -> Result<&mut Buffer, Failure> {
        self.check_own(handle)?;
        let index = self.index_of(handle);
        Ok(&mut self.table[index])
    }
}
