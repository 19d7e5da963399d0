//! Frees buffers that only refer to each other, which counting alone never would.
//!
//! Every link between buffers is known, so a reference that is no link comes from outside. What those do not reach is
//! garbage. A search takes time in proportion to the table, so it waits until about as much has been allocated again.

use super::Buffers;
use crate::Failure;

const LEAST_BYTES_BETWEEN_SEARCHES: u64 = 4 << 20;
/// What a search spends on an entry or a link, in bytes that take as long to allocate.
const BYTES_PER_STEP: u64 = 64;

#[derive(Debug, Default)]
pub(super) struct Cycles {
    pub are_possible: bool,
    /// Allocated since the last search.
    new_bytes: u64,
    /// What the last search left.
    live_bytes: u64,
}

impl Buffers {
    /// Counts bytes against the limit, after freeing cycles if that is due or needed.
    #[inline]
    pub(super) fn charge(&mut self, bytes: u64) -> Result<(), Failure> {
        if !self.cycles.are_possible {
            return self.ledger.charge(bytes);
        }
        self.note_growth(bytes);
        self.ledger.charge(bytes).or_else(|_| {
            self.free_cycles();
            self.ledger.charge(bytes)
        })
    }

    pub(super) fn note_growth(&mut self, bytes: u64) {
        if self.cycles.new_bytes > self.cycles.live_bytes.max(LEAST_BYTES_BETWEEN_SEARCHES) {
            self.free_cycles();
        }
        self.cycles.new_bytes = self.cycles.new_bytes.saturating_add(bytes);
    }

    #[cold]
    pub fn free_cycles(&mut self) {
        self.cycles.new_bytes = 0;
        if !self.cycles.are_possible {
            return;
        }
        let links_of = |index: usize| self.table[index].children.iter().flat_map(|children| children.iter());
        let mut outside: Vec<_> = self.table.iter().map(|buffer| buffer.references).collect();
        for (child, count) in (0..self.table.len()).flat_map(links_of) {
            let references = &mut outside[self.index_of(child)];
            *references = references.saturating_sub(count);
        }
        // A buffer that is not counted, such as a lent one, lives whatever refers to it.
        let mut is_reached: Vec<_> =
            self.table.iter().zip(outside).map(|(buffer, outside)| outside > 0 || buffer.references == 0).collect();
        let mut pending: Vec<_> = (0..self.table.len()).filter(|&index| is_reached[index]).collect();
        let (mut live_bytes, mut has_links) = (0, false);
        while let Some(index) = pending.pop() {
            live_bytes += BYTES_PER_STEP + self.table[index].span.length as u64;
            for child in links_of(index).map(|(child, _)| self.index_of(child)) {
                (live_bytes, has_links) = (live_bytes + BYTES_PER_STEP, true);
                if !std::mem::replace(&mut is_reached[child], true) {
                    pending.push(child);
                }
            }
        }
        self.cycles = Cycles { are_possible: has_links, new_bytes: 0, live_bytes };

        let mut orphans = Vec::new();
        for index in (0..is_reached.len()).filter(|&index| !is_reached[index]) {
            self.table[index].references = 0;
            self.bury(index, &mut orphans);
        }
        for (child, count) in orphans {
            let index = self.index_of(child);
            self.table[index].references = self.table[index].references.saturating_sub(count);
        }
    }
}
