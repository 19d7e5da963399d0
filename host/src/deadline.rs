//! Gives up waiting for a compiler. Cranelift cannot be stopped, and ours does not know the time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use kernbox_compiler::STACK_BYTES;
use pyo3::prelude::*;

use crate::errors::{compiler_fault, over_compile_limit, panic_text};
use crate::fork::Postponement;

pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub struct Deadline {
    pub start: Instant,
    pub seconds: f64,
}

impl Deadline {
    pub fn after(seconds: f64) -> Self {
        Self { start: Instant::now(), seconds }
    }

    pub fn require_time_for(self, py: Python, work: Duration) -> PyResult<()> {
        if (self.start.elapsed() + work).as_secs_f64() > self.seconds {
            return Err(over_compile_limit(py, &format!("{} s", self.seconds)));
        }
        Ok(())
    }

    /// Runs a job on a thread of its own, so that this one is free to let go of the GIL, to see Ctrl-C and
    /// to give up on time. The job then runs to its end, and its result is dropped.
    pub fn run<T: Send + 'static>(self, py: Python, job: impl FnOnce() -> T + Send + 'static) -> PyResult<T> {
        let ((sender, mut receiver), postponement) = (mpsc::channel(), Postponement::new(py));
        std::thread::Builder::new().name("kernbox-compile".into()).stack_size(STACK_BYTES).spawn(move || {
            drop(sender.send(catch_unwind(AssertUnwindSafe(job))));
            drop((sender, postponement));
        })?;
        loop {
            let waiting = &mut receiver;
            match py.detach(move || waiting.recv_timeout(SIGNAL_INTERVAL)) {
                Ok(ended) => return ended.map_err(|panic| compiler_fault(py, panic_text(&*panic))),
                Err(RecvTimeoutError::Disconnected) => return Err(compiler_fault(py, "its thread ended")),
                Err(RecvTimeoutError::Timeout) => {
                    self.require_time_for(py, Duration::ZERO).and_then(|()| py.check_signals())?
                }
            }
        }
    }
}
