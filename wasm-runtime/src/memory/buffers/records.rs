//! Records: the small buffers that hold the fields of instances.
//!
//! They all lie in one buffer, the arena, and a record's handle tells where. So a module goes from one to the next with
//! no slot to rebind, which would take as long as a hundred accesses.

use std::ops::Range;

use kernbox_compiler::abi::{NULL_BUFFER, RECORD_PLACE_SHIFT, RECORD_SIZE_LIMIT};
use rustc_hash::FxHashMap;

use super::{Buffer, Buffers, Span, Storage};
use crate::Failure;

const WORD: usize = 8;
/// What each record counts against the limit beyond its size.
pub(super) const OVERHEAD: u64 = size_of::<Buffer>() as u64;

#[derive(Debug, Default)]
pub(super) struct Records {
    /// The null buffer until it is first needed.
    pub arena: u64,
    /// The bytes that have been handed out, after the zeros at which the null buffer's fields are read.
    used: usize,
    count: usize,
    /// The offsets of dead records, by their size.
    gaps: FxHashMap<usize, Vec<usize>>,
}

impl Buffers {
    pub(crate) fn arena(&mut self) -> Result<u64, Failure> {
        if self.records.arena == NULL_BUFFER {
            self.records.arena = self.allocate_uncharged(2 * RECORD_SIZE_LIMIT as u64, true)?;
        }
        Ok(self.records.arena)
    }

    /// A new record of zeros, with one reference. In a resident module it is a buffer like any other.
    pub fn allocate_record(&mut self, bytes: u64, is_kept: bool) -> Result<u64, Failure> {
        if self.is_resident() {
            return self.allocate(bytes, true);
        } else if bytes > RECORD_SIZE_LIMIT as u64 || self.callers.len() > 0 {
            return Err(Failure::fault("this record cannot be allocated"));
        }
        let length = (bytes as usize).max(1).next_multiple_of(WORD);
        self.charge(length as u64 + OVERHEAD)?;
        let arena = self.arena()?;
        let offset = match self.records.gaps.get_mut(&length).and_then(Vec::pop) {
            Some(offset) => offset,
            None => self.extend_arena(length)?,
        };
        self.bytes_mut(arena)?[offset..offset + length].fill(0);
        self.table.try_reserve(1).map_err(|_| Failure::OutOfMemory(bytes))?;
        self.records.count += 1;
        let record = Buffer { is_kept, ..Buffer::new(Span::EMPTY, Storage::Record(offset..offset + length), 1) };
        let handle = self.insert(record) | ((offset / WORD) as u64) << RECORD_PLACE_SHIFT;
        self.note_held(handle);
        Ok(handle)
    }

    fn extend_arena(&mut self, length: usize) -> Result<usize, Failure> {
        let offset = RECORD_SIZE_LIMIT + self.records.used;
        let size = self.get(self.records.arena)?.span.length;
        if (offset / WORD) >> (u64::BITS - RECORD_PLACE_SHIFT) != 0 {
            return Err(Failure::OutOfMemory(length as u64));
        } else if offset + length > size {
            self.resize_uncharged(self.records.arena, (size + size / 2) as u64)?;
        }
        self.records.used += length;
        Ok(offset)
    }

    pub(super) fn free_record(&mut self, bytes: Range<usize>) {
        self.records.count -= 1;
        self.records.gaps.entry(bytes.len()).or_default().push(bytes.start);
    }

    /// Gives back the memory of an arena in which nothing lives.
    pub(super) fn shrink_arena(&mut self) {
        if self.records.count == 0 && self.records.used > RECORD_SIZE_LIMIT {
            self.records = Records { arena: self.records.arena, ..Records::default() };
            // Failing to shrink loses nothing.
            _ = self.resize_uncharged(self.records.arena, 2 * RECORD_SIZE_LIMIT as u64);
        }
    }
}
