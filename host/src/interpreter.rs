//! Shares the GIL while a kernel runs, and lets signal handlers stop it.
//!
//! A short call never gives up the GIL. A long one releases it at its first poll, and on the main
//! thread takes it back now and then to run signal handlers. PyO3 is not told of the release, so
//! between [`Interpreter::poll`] and [`Interpreter::reacquire`] Python objects may be used or
//! dropped only inside [`with_gil`].

use std::time::{Duration, Instant};

use kernbox_runtime::{Embedder, Failure};
use pyo3::ffi;
use pyo3::prelude::*;

use crate::package::imported;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);

/// Holds the GIL for an action, whoever released it. `Python::attach` alone would trust PyO3's own
/// count, which neither we nor NumPy update.
pub fn with_gil<T>(action: impl FnOnce(Python) -> T) -> T {
    struct Held(ffi::PyGILState_STATE);
    impl Drop for Held {
        fn drop(&mut self) {
            // SAFETY: this undoes the one `PyGILState_Ensure` that made `self`.
            unsafe { ffi::PyGILState_Release(self.0) };
        }
    }
    // SAFETY: Python called us on this thread, so the interpreter is running; `_held` outlives `action`.
    unsafe {
        let _held = Held(ffi::PyGILState_Ensure());
        Python::attach_unchecked(action)
    }
}

#[derive(Default)]
enum Signals {
    #[default]
    NotYetPolled,
    DueAt(Instant),
    /// Python runs handlers only on the main thread, and this is no generator's thread either.
    Never,
}

#[derive(Default)]
pub struct Interpreter {
    released: Option<(ffi::PyGILState_STATE, *mut ffi::PyThreadState)>,
    signals: Signals,
    /// The exception behind [`Failure::Interrupted`].
    interruption: Option<PyErr>,
}

impl Interpreter {
    /// Takes the GIL back if a poll released it.
    pub fn reacquire(&mut self) {
        if let Some((state, thread)) = self.released.take() {
            // SAFETY: this undoes `release`, on the same thread since `Self` is not `Send`.
            unsafe {
                ffi::PyEval_RestoreThread(thread);
                ffi::PyGILState_Release(state);
            }
        }
    }

    pub fn take_interruption(&mut self) -> Option<PyErr> {
        self.interruption.take()
    }

    /// Runs Python code in the middle of a call. If it raises, the call ends with that exception.
    pub fn enter<T>(&mut self, action: impl FnOnce(Python) -> PyResult<T>) -> Result<T, Failure> {
        with_gil(|py| {
            action(py).map_err(|error| {
                self.interruption = Some(error);
                Failure::Interrupted
            })
        })
    }

    pub fn check_signals(&mut self) -> Result<(), Failure> {
        match self.signals {
            Signals::NotYetPolled => self.signals = Signals::DueAt(Instant::now() + SIGNAL_INTERVAL),
            Signals::DueAt(due) if Instant::now() >= due => {
                let can_be_stopped = self.enter(|py| {
                    py.check_signals()?;
                    imported!(py, "kernbox._running.generators", "can_be_stopped")?.call0()?.is_truthy()
                })?;
                self.signals =
                    if can_be_stopped { Signals::DueAt(Instant::now() + SIGNAL_INTERVAL) } else { Signals::Never };
            }
            _ => {}
        }
        Ok(())
    }

    fn release(&mut self) {
        // SAFETY: NumPy may already have released the GIL around a ufunc loop. `PyGILState_Check` can
        // wrongly say yes once a subinterpreter has existed, so `PyGILState_Ensure` makes it true.
        unsafe {
            if self.released.is_none() && ffi::PyGILState_Check() != 0 {
                self.released = Some((ffi::PyGILState_Ensure(), ffi::PyEval_SaveThread()));
            }
        }
    }
}

impl Embedder for Interpreter {
    fn poll(&mut self) -> Result<(), Failure> {
        self.release();
        self.check_signals()
    }
}

impl Drop for Interpreter {
    fn drop(&mut self) {
        self.reacquire();
    }
}
