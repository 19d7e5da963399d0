//! Keeps track of the free parts of a heap. The books lie outside it, where a module cannot change them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Debug, Default)]
pub struct Ranges {
    /// The end of each gap by its start. No two touch, and none touches `top`.
    gaps: BTreeMap<usize, usize>,
    /// The length and start of each gap.
    by_length: BTreeSet<(usize, usize)>,
    /// All from here on is free.
    top: usize,
}

impl Ranges {
    /// The start of the smallest free range that is long enough.
    pub fn find(&self, length: usize) -> usize {
        self.by_length.range((length, 0)..).next().map_or(self.top, |&(_, start)| start)
    }

    pub fn top(&self) -> usize {
        self.top
    }

    /// Whether a range that starts where something else ends is free.
    pub fn is_free(&self, range: &Range<usize>) -> bool {
        range.start == self.top || self.gaps.get(&range.start).is_some_and(|&end| range.end <= end)
    }

    /// Marks as used a range that [`Self::is_free`].
    pub fn take(&mut self, range: Range<usize>) {
        match self.remove_gap(range.start) {
            Some(end) if range.end < end => self.add_gap(range.end..end),
            Some(_) => {}
            None => self.top = range.end,
        }
    }

    pub fn give_back(&mut self, Range { mut start, end }: Range<usize>) {
        if let Some((&before, _)) = self.gaps.range(..start).next_back().filter(|(_, gap_end)| **gap_end == start) {
            self.remove_gap(before);
            start = before;
        }
        if end == self.top {
            self.top = start;
        } else {
            let end = self.remove_gap(end).unwrap_or(end);
            self.add_gap(start..end);
        }
    }

    fn add_gap(&mut self, gap: Range<usize>) {
        self.gaps.insert(gap.start, gap.end);
        self.by_length.insert((gap.len(), gap.start));
    }

    fn remove_gap(&mut self, start: usize) -> Option<usize> {
        let end = self.gaps.remove(&start)?;
        self.by_length.remove(&(end - start, start));
        Some(end)
    }
}
