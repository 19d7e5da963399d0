//! What a long loop needs from whoever calls it: the chance to be stopped, and other threads.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// The [`Workers`] know why.
#[derive(Debug)]
pub struct Stopped;

pub type Job<'a> = &'a (dyn Fn(&mut dyn Workers, usize) -> Result<(), Stopped> + Sync);

pub trait Workers {
    /// Accounts for about this many machine instructions.
    fn spend(&mut self, work: usize) -> Result<(), Stopped>;

    fn threads(&self) -> usize;

    /// Runs the job once for each number below `count`, in any order. The workers that it is given have one thread.
    fn share(&mut self, count: usize, job: Job) -> Result<(), Stopped>;
}

/// Instructions that take several times as long as waking a thread.
const LEAST_PART: usize = 1 << 17;
/// More parts than threads even out the finish.
const PARTS_PER_THREAD: usize = 4;

/// Into how many parts to cut this many instructions. No result may depend on the answer.
pub(crate) fn part_count(workers: &dyn Workers, work: usize) -> usize {
    if work < 2 * LEAST_PART || workers.threads() == 1 {
        return 1;
    }
    (work / LEAST_PART).min(PARTS_PER_THREAD * workers.threads())
}

pub(crate) fn for_each<T: Send>(
    workers: &mut dyn Workers,
    parts: impl IntoIterator<Item = T>,
    job: impl Fn(&mut dyn Workers, T) -> Result<(), Stopped> + Sync,
) -> Result<(), Stopped> {
    let mut parts = parts.into_iter().peekable();
    let Some(first) = parts.next() else { return Ok(()) };
    if parts.peek().is_none() {
        return job(workers, first);
    }
    let parts: Vec<_> = [first].into_iter().chain(parts).map(|part| Mutex::new(Some(part))).collect();
    workers.share(parts.len(), &|workers, index| {
        let part = parts[index].lock().unwrap_or_else(PoisonError::into_inner).take();
        part.map_or(Ok(()), |part| job(workers, part))
    })
}

/// The most elements that a simple loop takes between two chances to be stopped.
pub(crate) const SLICE: usize = 1 << 16;

/// `0..length` in steps. Unlike `step_by`, it does not divide.
#[inline(always)]
pub(crate) fn steps(length: usize, step: usize) -> Steps {
    Steps { next: 0, length, step }
}

pub(crate) struct Steps {
    next: usize,
    length: usize,
    step: usize,
}

impl Iterator for Steps {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        let start = self.next;
        self.next += self.step.min(self.length - start);
        (start < self.length).then_some(start..self.next)
    }
}
