//! Allocates, resizes and frees buffers.
//!
//! A buffer that dies is first *parked*: its handle is dead, but it keeps its block and its slots. A loop
//! that allocates, binds and releases then gets the same bytes again, with no rebinding and no page faults.
//! Large parked blocks are freed before any more is asked of the system, so they never raise the peak.

use super::{Buffer, Buffers, Span, Storage};
use crate::Failure;
use crate::memory::block::{ALIGNMENT, Block};

/// What a buffer that shrinks may keep beyond its length, which the limit on memory does not count.
const MAX_UNUSED_BYTES: usize = 8 << 20;
const MAX_PARKED: usize = 16;
const MAX_SMALL_BYTES: usize = 256 << 10;

impl Buffers {
    /// A new buffer with one reference.
    pub fn allocate(&mut self, bytes: u64, zeroed: bool) -> Result<u64, Failure> {
        self.charge(bytes.saturating_add(Self::OVERHEAD))?;
        let handle = self.allocate_uncharged(bytes, zeroed)?;
        self.note_held(handle);
        Ok(handle)
    }

    #[inline(always)]
    pub(super) fn allocate_uncharged(&mut self, bytes: u64, zeroed: bool) -> Result<u64, Failure> {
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
        let old = self.get(handle)?.span.length as u64;
        if handle == self.records.arena {
            return Err(Failure::fault(format_args!("buffer {handle} was not allocated, so it cannot be resized")));
        }
        self.charge(bytes.saturating_sub(old))?;
        self.resize_uncharged(handle, bytes)?;
        self.ledger.refund(old.saturating_sub(bytes));
        Ok(())
    }

    pub(super) fn resize_uncharged(&mut self, handle: u64, bytes: u64) -> Result<(), Failure> {
        let (old, length) = (self.get(handle)?.span, bytes as usize);
        if self.is_shared(handle) {
            self.list_address(old, None);
        }
        if length > MAX_SMALL_BYTES {
            self.free_large_parked();
        }
        let buffer = self.get_mut(handle)?;
        match &mut buffer.storage {
            Storage::Owned(block)
                if block.capacity().checked_sub(length).is_none_or(|unused| unused > length.min(MAX_UNUSED_BYTES)) =>
            {
                block.reallocate(length, old.length).ok_or(Failure::OutOfMemory(bytes))?;
            }
            Storage::Shared(shared) => {
                buffer.storage = Storage::Owned(shared.copied(length, old.length).ok_or(Failure::OutOfMemory(bytes))?);
            }
            _ => {}
        }
        let Storage::Owned(block) = &mut buffer.storage else {
            return Err(Failure::fault(format_args!("buffer {handle} was not allocated, so it cannot be resized")));
        };
        block.zero(old.length..length);
        buffer.span = Span::new(block.as_ptr(), length);
        self.stale_slots |= buffer.slots;
        Ok(())
    }

    /// For a buffer of this table whose last reference has gone.
    #[inline]
    pub(super) fn park_or_free(&mut self, handle: u64) {
        // Another thread's allocation would not free a large block, and a heap has its own way of reusing one.
        let may_park_large = || !self.ledger.is_shared() && !self.is_resident();
        if !self.capacity_of(handle).is_some_and(|capacity| capacity <= MAX_SMALL_BYTES || may_park_large()) {
            return self.free(handle);
        }
        if self.parked.len() == MAX_PARKED {
            let oldest = self.parked.remove(0);
            self.free(oldest);
        }
        self.parked.push(handle);
    }

    /// That of the buffer's block, if it has one to itself.
    #[inline]
    fn capacity_of(&self, handle: u64) -> Option<usize> {
        match &self.table[self.index_of(handle)].storage {
            Storage::Owned(block) => Some(block.capacity()),
            _ => None,
        }
    }

    fn free_large_parked(&mut self) {
        while let Some(index) =
            self.parked.iter().position(|&handle| self.table[self.index_of(handle)].span.length > MAX_SMALL_BYTES)
        {
            let handle = self.parked.remove(index);
            self.free(handle);
        }
    }

    pub(super) fn free_parked(&mut self) {
        while let Some(handle) = self.parked.pop() {
            self.free(handle);
        }
    }

    fn free(&mut self, handle: u64) {
        let index = self.index_of(handle);
        let dead = std::mem::replace(&mut self.table[index], Buffer::new(Span::EMPTY, Storage::Free, 0));
        self.stale_slots |= dead.slots;
        self.free_handles.push(handle);
        match dead.storage {
            Storage::Record(bytes) => self.free_record(bytes),
            Storage::Shared(_) => self.list_address(dead.span, None),
            Storage::Foreign { keepers, .. } => {
                self.list_address(dead.span, None);
                self.departed.extend(keepers);
            }
            _ => {}
        }
    }

    /// Revives the latest parked buffer that would waste at most an eighth or one cache line.
    #[inline]
    fn unpark(&mut self, length: usize, zeroed: bool) -> Option<u64> {
        // The system's zeros cost nothing until they are touched.
        if zeroed && length > MAX_SMALL_BYTES {
            return None;
        }
        let fitting = length..=length.saturating_add((length / 8).max(ALIGNMENT));
        let fits = |&handle: &u64| self.capacity_of(handle).is_some_and(|capacity| fitting.contains(&capacity));
        let index = self.parked.iter().rposition(fits)?;
        let handle = self.parked.swap_remove(index);
        let index = self.index_of(handle);
        let buffer = &mut self.table[index];
        if buffer.span.length != length {
            buffer.span.length = length;
            self.stale_slots |= buffer.slots;
        }
        if zeroed && let Storage::Owned(block) = &mut buffer.storage {
            block.zero(0..length);
        }
        buffer.references = 1;
        Some(handle)
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, buffer: Buffer) -> u64 {
        if let Some(handle) = self.free_handles.pop() {
            let index = self.index_of(handle);
            self.table[index] = buffer;
            return handle;
        }
        self.append(|| buffer)
    }
}
