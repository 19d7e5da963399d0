//! Lends a call's limits and the pool of threads to the loops of `kernbox_wide`.

use kernbox_wide::{Job, Stopped, Workers};

use super::budget::spend;
use super::{Embedder, RoutineCall};
use crate::{Failure, Limits, threads};

pub struct Shift<'a> {
    embedder: &'a mut dyn Embedder,
    limits: Limits,
    is_alone: bool,
    failure: Option<Failure>,
}

impl<'a> Shift<'a> {
    pub fn new(call: &RoutineCall, embedder: &'a mut dyn Embedder) -> Self {
        Self { embedder, limits: call.limits, is_alone: call.buffers.is_resident(), failure: None }
    }

    /// Does some work, and says why if it was stopped.
    pub fn run<T>(&mut self, work: impl FnOnce(&mut dyn Workers) -> Result<T, Stopped>) -> Result<T, Failure> {
        work(self).map_err(|Stopped| self.failure.take().unwrap_or(Failure::Interrupted))
    }

    fn stop(&mut self, failure: Failure) -> Stopped {
        self.failure = Some(failure);
        Stopped
    }
}

impl Workers for Shift<'_> {
    fn spend(&mut self, work: usize) -> Result<(), Stopped> {
        spend(self.limits, self.embedder, work as u64).map_err(|failure| self.stop(failure))
    }

    fn threads(&self) -> usize {
        if self.is_alone { 1 } else { threads::spare_count() }
    }

    fn share(&mut self, count: usize, job: Job) -> Result<(), Stopped> {
        let (limits, threads) = (self.limits, self.threads());
        if threads == 1 || count < 2 {
            return (0..count).try_for_each(|index| job(self, index));
        }
        let ended = threads::run_each(count, threads, limits, self.embedder, |index, embedder| {
            Shift { embedder, limits, is_alone: true, failure: None }.run(|workers| job(workers, index))
        });
        ended.map_err(|failure| self.stop(failure))
    }
}
