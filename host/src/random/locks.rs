//! Keeps other threads away from the generators whose states a call steps.
//!
//! NumPy's have a lock, and Python's have only the GIL. [`crate::interpreter`] decides when a call holds them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use kernbox_runtime::{Failure, Limits};
use pyo3::prelude::*;

use crate::interpreter::{stop_if_asked, with_gil};
use crate::once::intern;
use crate::package::imported;

const SECONDS_BETWEEN_CHECKS: f64 = 0.02;

/// The locks of all running calls. It is locked only with the GIL, so never at a fork.
static IN_USE: Mutex<Vec<Py<PyAny>>> = Mutex::new(Vec::new());

fn in_use() -> MutexGuard<'static, Vec<Py<PyAny>>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The `kernbox._running.random.lending.Loan` with this key.
pub fn loan(py: Python<'_>, key: u64) -> PyResult<Bound<'_, PyAny>> {
    imported!(py, "kernbox._running.random.lending", "LENT")?.get_item(key)
}

/// Holds all of its locks or none, so that it never waits with one in hand.
#[derive(Default)]
pub struct Locks {
    locks: Vec<Py<PyAny>>,
    /// How many of them, from the first, are held.
    held: usize,
}

impl Locks {
    pub fn add(&mut self, loan: &Bound<PyAny>) -> PyResult<()> {
        let lock = loan.getattr(intern!(loan.py(), "lock"))?;
        if !self.locks.iter().any(|known| known.is(&lock)) {
            in_use().push(lock.clone().unbind());
            self.locks.push(lock.unbind());
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.locks.is_empty()
    }

    /// Waits for all the locks. The inner error is the end of the time limit.
    pub fn acquire(&mut self, py: Python, limits: Limits) -> PyResult<Result<(), Failure>> {
        let acquire = intern!(py, "acquire");
        while let Some(next) = self.locks.get(self.held) {
            if next.bind(py).call_method1(acquire, (false,))?.is_truthy()? {
                self.held += 1;
                continue;
            }
            self.locks[..=self.held].rotate_right(1);
            let held = std::mem::take(&mut self.held);
            release_each(py, &self.locks[1..=held]);
            while !self.locks[0].bind(py).call_method1(acquire, (true, SECONDS_BETWEEN_CHECKS))?.is_truthy()? {
                stop_if_asked(py)?;
                if let Err(failure) = limits.check_time() {
                    return Ok(Err(failure));
                }
            }
            self.held = 1;
        }
        Ok(Ok(()))
    }

    pub fn release(&mut self, py: Python) {
        release_each(py, &self.locks[..std::mem::take(&mut self.held)]);
    }
}

fn release_each(py: Python, locks: &[Py<PyAny>]) {
    for lock in locks {
        // It fails only if a fork has freed the lock already.
        _ = lock.bind(py).call_method0(intern!(py, "release"));
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        with_gil(|py| {
            self.release(py);
            for lock in self.locks.drain(..) {
                let mut in_use = in_use();
                if let Some(index) = in_use.iter().rposition(|known| known.is(&lock)) {
                    in_use.swap_remove(index);
                }
            }
        });
    }
}

/// For a forked child, which lacks the threads that would have released them.
#[pyfunction]
pub fn free_generator_locks(py: Python) -> PyResult<()> {
    let locks = std::mem::take(&mut *in_use());
    locks.iter().try_for_each(|lock| lock.bind(py).call_method0("_at_fork_reinit").map(drop))
}
