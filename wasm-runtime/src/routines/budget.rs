//! Keeps routines within a call's limits, and stoppable.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use kernbox_compiler::abi::POLL_INTERVAL;

use super::{Embedder, RoutineCall};
use crate::{Failure, Limits};

/// The rate that turns work into an estimate of time. Few processors do decompositions much faster.
const WORK_PER_SECOND: f64 = 2e10;
/// Work that is over within some tens of milliseconds even at a twentieth of that rate.
const BRIEF_WORK: u64 = 30_000_000;
const WAIT_BETWEEN_POLLS: Duration = Duration::from_millis(10);

thread_local! {
    /// It outlasts a routine, so that a loop of short ones polls too.
    static WORK_SINCE_POLL: Cell<u64> = const { Cell::new(0) };
}

pub(super) fn spend(limits: Limits, embedder: &mut dyn Embedder, work: u64) -> Result<(), Failure> {
    let gathered = WORK_SINCE_POLL.get().saturating_add(work);
    let is_due = gathered >= POLL_INTERVAL as u64;
    WORK_SINCE_POLL.set(if is_due { 0 } else { gathered });
    if is_due { limits.check_time().and_then(|()| embedder.poll()) } else { Ok(()) }
}

impl RoutineCall<'_> {
    /// Accounts for about this many arithmetic operations, and polls if enough have gathered.
    pub fn spend(&self, embedder: &mut dyn Embedder, work: u64) -> Result<(), Failure> {
        spend(self.limits, embedder, work)
    }

    /// Refuses work that cannot be stopped once it starts, if it is expected to pass the time limit.
    pub fn require_time_for(&self, work: u64) -> Result<(), Failure> {
        self.limits.check_time_after(Duration::from_secs_f64(work as f64 / WORK_PER_SECOND))
    }

    /// Counts against the memory limit what an action allocates for itself. This also shows that the
    /// system has that much to give, where a failed allocation in another crate would abort.
    pub fn with_scratch<T>(
        &mut self,
        bytes: usize,
        action: impl FnOnce(&mut Self) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if bytes == 0 {
            return action(self);
        }
        let reservation = self.buffers.allocate(bytes as u64, false)?;
        let result = action(self)?;
        self.buffers.release(reservation)?;
        Ok(result)
    }

    /// Runs a job that cannot poll. A long one gets a thread of its own while this one polls; if the
    /// call is stopped, the job runs to its end there and its result is dropped.
    pub(super) fn run_unsliced<T: Send + 'static>(
        &self,
        embedder: &mut dyn Embedder,
        work: u64,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let broken = || Failure::fault(format_args!("`{}` failed", self.routine.id.name));
        self.spend(embedder, work)?;
        if work <= BRIEF_WORK {
            return catch_unwind(AssertUnwindSafe(job)).map_err(|_| broken());
        }
        self.require_time_for(work)?;
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().name("kernbox-routine".into());
        thread.spawn(move || sender.send(job()).is_ok()).map_err(Failure::fault)?;
        loop {
            match receiver.recv_timeout(WAIT_BETWEEN_POLLS) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => self.poll(embedder)?,
                Err(RecvTimeoutError::Disconnected) => return Err(broken()),
            }
        }
    }
}
