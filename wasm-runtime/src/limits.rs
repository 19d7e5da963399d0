//! What one call may spend.

use std::time::{Duration, Instant};

use crate::Failure;

/// Several runs that share one value share its deadline.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    time: Option<(Instant, Duration)>,
    memory: Option<u64>,
}

impl Limits {
    /// Starts the clock. `memory` bounds the bytes that are allocated at one time; borrowed ones are free.
    #[inline]
    pub fn starting_now(timeout: Option<Duration>, memory: Option<u64>) -> Self {
        Self { time: timeout.map(|timeout| (Instant::now(), timeout)), memory }
    }

    /// Leaves out of the count some time that has passed.
    pub fn postpone(&mut self, uncounted: Duration) {
        if let Some((start, _)) = &mut self.time {
            *start += uncounted;
        }
    }

    pub fn check_time(&self) -> Result<(), Failure> {
        self.check_time_after(Duration::ZERO)
    }

    /// Fails if the limit will have passed by then.
    pub(crate) fn check_time_after(&self, delay: Duration) -> Result<(), Failure> {
        match self.time {
            Some((start, timeout)) if start.elapsed() + delay > timeout => Err(Failure::TimeLimit(timeout)),
            _ => Ok(()),
        }
    }

    /// The memory limit of a call that has a limit of either kind.
    pub fn memory_if_limited(&self) -> Option<u64> {
        self.memory.or(self.time.map(|_| u64::MAX))
    }

    pub(crate) fn memory(&self) -> u64 {
        self.memory.unwrap_or(u64::MAX)
    }
}
