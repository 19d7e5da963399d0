//! Cuts a loop into chunks. The cuts depend only on the arguments and the thread count, so reductions repeat.

use std::ops::Range;

use super::{SEAT, thread_count};

/// Machine instructions that take some ten times as long as handing out a chunk.
const MIN_CHUNK_WORK: u64 = 1 << 15;
/// A chunk is this fraction of a thread's share of what is left, so late chunks are small and even out the finish.
const PARTS_OF_THE_REST: u64 = 4;
const MAX_CHUNKS_PER_THREAD: u64 = 64;
/// Vectorised and unrolled loops take iterations in groups, and run a slower loop for what is over.
const GROUP: u64 = 16;

/// Consecutive chunks of the iterations `0..count`, at least two.
#[derive(Debug)]
pub struct Split {
    /// The start of each chunk, and then the end of the last.
    cuts: Vec<u64>,
    pub(super) threads: usize,
}

impl Split {
    /// `work` is about the machine instructions of one iteration, or 0 if unknown. There is no split for
    /// one thread, for too little work, or within a loop that is already parallel.
    #[inline]
    pub fn new(count: u64, work: u64) -> Option<Self> {
        if !Self::is_worthwhile(count, work) || SEAT.get().is_some() {
            return None;
        }
        Self::among(thread_count(), count, if work == 0 { 1 } else { MIN_CHUNK_WORK.div_ceil(work) })
    }

    /// Whether there may be work enough for two chunks.
    #[inline]
    pub fn is_worthwhile(count: u64, work: u64) -> bool {
        count > 1 && (work == 0 || (count / 2).saturating_mul(work) >= MIN_CHUNK_WORK)
    }

    fn among(threads: usize, count: u64, worthwhile: u64) -> Option<Self> {
        let parts = PARTS_OF_THE_REST * threads as u64;
        let group = 1 << (count / parts).clamp(1, GROUP).ilog2();
        let least = worthwhile.max(count / (MAX_CHUNKS_PER_THREAD * threads as u64));
        let (mut cuts, mut left) = (vec![0], count);
        while threads > 1 && left > 0 {
            left = left.saturating_sub((left / parts).max(least).next_multiple_of(group));
            cuts.push(count - left);
        }
        (cuts.len() > 2).then_some(Self { cuts, threads })
    }

    /// A chunk for each iteration.
    pub(super) fn singly(threads: usize, count: u64) -> Self {
        Self { cuts: (0..=count).collect(), threads }
    }

    pub fn chunk_count(&self) -> usize {
        self.cuts.len() - 1
    }

    pub fn chunk(&self, index: usize) -> Range<u64> {
        self.cuts[index]..self.cuts[index + 1]
    }

    /// How many threads can have a chunk at one time.
    pub(super) fn seats(&self) -> usize {
        self.threads.min(self.chunk_count())
    }
}
