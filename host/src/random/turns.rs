//! A call's hold on its generators, which keeps other threads away from them.
//!
//! NumPy's have a lock, and Python's have only the GIL. [`crate::interpreter`] decides when a call holds them.
//!
//! A turn starts by drawing from the generator itself. Once that has cost as much as moving the state out and back
//! would, the state is checked out to the kernel's array until the turn ends. So no call pays over twice the least.

use std::sync::{Mutex, MutexGuard, PoisonError};

use kernbox_runtime::{Failure, Limits};
use pyo3::prelude::*;

use super::Loan;
use super::states::Kind;
use crate::interpreter::{stop_if_asked, with_gil};
use crate::once::intern;

const SECONDS_BETWEEN_CHECKS: f64 = 0.02;

/// The loans of all running calls. It is locked only with the GIL, so never at a fork.
static IN_USE: Mutex<Vec<Py<Loan>>> = Mutex::new(Vec::new());

fn in_use() -> MutexGuard<'static, Vec<Py<Loan>>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What it costs to check a state out and in, in single draws.
fn cost_of_moving(kind: Kind) -> u32 {
    match kind {
        Kind::Pcg64 => 40,
        Kind::Legacy => 800,
        Kind::Python => 100,
    }
}

struct Claim {
    key: u64,
    loan: Py<Loan>,
    /// On single draws, since the state was last checked out. Some of those end a turn, so it runs on into the next.
    spent: u32,
    is_checked_out: bool,
}

/// Holds all of its locks or none, so that it never waits with one in hand.
#[derive(Default)]
pub struct Turn {
    claims: Vec<Claim>,
    locks: Vec<Py<PyAny>>,
    /// How many of them, from the first, are held.
    held: usize,
}

impl Turn {
    /// Only a call that keeps the GIL can do without `locking_all`.
    pub fn new(py: Python, keys: &[u64], locking_all: bool) -> PyResult<Self> {
        let mut turn = Self::default();
        for &key in keys {
            if turn.loan(key).is_err() {
                let loan = Loan::find(py, key)?;
                let Loan { lock, bits, .. } = loan.get();
                if (locking_all || bits.is_some()) && !turn.locks.iter().any(|known| known.is(lock)) {
                    turn.locks.push(lock.clone_ref(py));
                }
                in_use().push(loan.clone().unbind());
                turn.claims.push(Claim { key, loan: loan.unbind(), spent: 0, is_checked_out: false });
            }
        }
        Ok(turn)
    }

    pub fn loans(&self) -> impl Iterator<Item = &Loan> {
        self.claims.iter().map(|claim| claim.loan.get())
    }

    pub fn loan(&self, key: u64) -> Result<&Loan, Failure> {
        let claim = self.claims.iter().find(|claim| claim.key == key);
        claim.map(|claim| claim.loan.get()).ok_or_else(|| Failure::Fault("this generator was not lent".into()))
    }

    pub fn has_locks(&self) -> bool {
        !self.locks.is_empty()
    }

    pub fn needs_gil(&self) -> bool {
        self.loans().any(|loan| loan.bits.is_none())
    }

    /// Whether two generators are on one bit generator, so that neither can have a copy of its state.
    pub fn has_shared_state(&self) -> bool {
        self.loans().enumerate().any(|(at, loan)| self.loans().take(at).any(|other| other.owner.is(&loan.owner)))
    }

    /// Counts single draws, and checks the state out once that pays.
    pub fn charge(&mut self, key: u64, draws: u32) -> PyResult<()> {
        let Some(at) = self.claims.iter().position(|claim| claim.key == key) else { return Ok(()) };
        let Some(kind) = self.claims[at].loan.get().kind else { return Ok(()) };
        // Without a GIL, nothing could keep another thread from drawing the same numbers meanwhile.
        if cfg!(Py_GIL_DISABLED) && matches!(kind, Kind::Python) {
            return Ok(());
        }
        self.claims[at].spent += draws;
        if self.claims[at].spent >= cost_of_moving(kind) {
            self.claims[at].spent = 0;
            if !self.has_shared_state() {
                with_gil(|py| self.claims[at].loan.get().check_out(py))?;
                self.claims[at].is_checked_out = true;
            }
        }
        Ok(())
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

    /// Ends the turn, with each generator up to date.
    pub fn release(&mut self, py: Python) {
        for Claim { loan, is_checked_out, .. } in &mut self.claims {
            if std::mem::take(is_checked_out) {
                loan.get().check_in(py).unwrap_or_else(|error| error.write_unraisable(py, None));
            }
        }
        release_each(py, &self.locks[..std::mem::take(&mut self.held)]);
    }
}

fn release_each(py: Python, locks: &[Py<PyAny>]) {
    for lock in locks {
        // It fails only if a fork has freed the lock already.
        _ = lock.bind(py).call_method0(intern!(py, "release"));
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        with_gil(|py| {
            self.release(py);
            self.locks.clear();
            for Claim { loan, .. } in self.claims.drain(..) {
                let mut in_use = in_use();
                if let Some(index) = in_use.iter().rposition(|known| known.is(&loan)) {
                    in_use.swap_remove(index);
                }
            }
        });
    }
}

/// For a forked child, which lacks the threads that would have ended their turns.
#[pyfunction]
pub fn free_generator_locks(py: Python) -> PyResult<()> {
    let loans = std::mem::take(&mut *in_use());
    loans.iter().map(Py::get).try_for_each(|loan| {
        loan.lock.call_method0(py, "_at_fork_reinit")?;
        loan.check_in(py)
    })
}
