//! What one call may spend.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::Failure;

/// Several runs that share one value share its deadline. It is plain words, since every call copies it.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// In nanoseconds.
    timeout: u64,
    memory: u64,
    start: u64,
}

const UNLIMITED: u64 = u64::MAX;

fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(UNLIMITED)
}

fn now() -> u64 {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    nanoseconds(ORIGIN.elapsed())
}

impl Default for Limits {
    fn default() -> Self {
        Self { timeout: UNLIMITED, memory: UNLIMITED, start: 0 }
    }
}

impl Limits {
    /// Starts the clock. `memory` bounds the bytes that are allocated at one time; borrowed ones are free.
    pub fn starting_now(timeout: Option<Duration>, memory: Option<u64>) -> Self {
        Self { timeout: timeout.map_or(UNLIMITED, nanoseconds), memory: memory.unwrap_or(UNLIMITED), start: now() }
    }

    /// The same limits for another call.
    #[inline(always)]
    pub fn restarted(&self) -> Self {
        Self { start: if self.timeout == UNLIMITED { 0 } else { now() }, ..*self }
    }

    /// Leaves out of the count some time that has passed.
    pub fn postpone(&mut self, uncounted: Duration) {
        self.start = self.start.saturating_add(nanoseconds(uncounted));
    }

    pub fn check_time(&self) -> Result<(), Failure> {
        self.check_time_after(Duration::ZERO)
    }

    /// Fails if the limit will have passed by then.
    pub(crate) fn check_time_after(&self, delay: Duration) -> Result<(), Failure> {
        let spent = || now().saturating_sub(self.start).saturating_add(nanoseconds(delay));
        if self.timeout != UNLIMITED && spent() > self.timeout {
            return Err(Failure::TimeLimit(Duration::from_nanos(self.timeout)));
        }
        Ok(())
    }

    /// The memory limit of a call that has a limit of either kind.
    pub fn memory_if_limited(&self) -> Option<u64> {
        (self.memory != UNLIMITED || self.timeout != UNLIMITED).then_some(self.memory)
    }

    #[inline(always)]
    pub(crate) fn memory(&self) -> u64 {
        self.memory
    }
}
