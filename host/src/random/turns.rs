//! A call's hold on its generators, which keeps other threads away from them.
//!
//! NumPy's have a lock, and Python's have only the GIL. [`crate::interpreter`] decides when a call holds them.
//!
//! A turn starts by drawing from the generator itself. Once that has cost as much as moving the state out and back
//! would, the state is checked out to the kernel's array until the turn ends. So no call pays over twice the least. If
//! the generator's last turn drew that much, the next checks it out at its first draw.

use std::sync::{Mutex, MutexGuard, PoisonError};

use kernbox_runtime::random::{Bits, Draw};
use kernbox_runtime::stack::on_thread_stack;
use kernbox_runtime::{Failure, Limits};
use pyo3::prelude::*;

use super::Loan;
use crate::interpreter::{stop_if_asked, with_gil};
use crate::once::intern;

const SECONDS_BETWEEN_CHECKS: f64 = 0.02;

/// The loans of all running calls. It is locked only with the GIL, so never at a fork.
static IN_USE: Mutex<Vec<Py<Loan>>> = Mutex::new(Vec::new());

fn in_use() -> MutexGuard<'static, Vec<Py<Loan>>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Claim {
    key: u64,
    loan: Py<Loan>,
    /// The draws from the generator itself in this turn.
    drawn: u64,
    /// Those since the state was last checked out. Some draws end a turn, so this runs on into the next.
    spent: u64,
}

/// Holds all of its locks or none, so that it never waits with one in hand.
#[derive(Default)]
pub struct Turn {
    /// In the order of their keys.
    claims: Vec<Claim>,
    /// Whether two generators are on one bit generator, so that neither can have a copy of its state.
    pub has_shared_state: bool,
    locks: Vec<Py<PyAny>>,
    /// How many of them, from the first, are held.
    held: usize,
    /// Whether the arrays may have states that the generators lack. Until then they may be another thread's.
    has_begun: bool,
    /// Whether the call has copies of the arrays, and sees to the generators itself.
    is_copied: bool,
}

impl Turn {
    /// Only a call that keeps the GIL can do without a lock for a `random.Random`. One that has copies does not.
    pub fn new(py: Python, keys: &[u64], is_copied: bool) -> PyResult<Self> {
        let (mut turn, mut keys) = (Self::default(), keys.to_vec());
        turn.is_copied = is_copied;
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            let loan = Loan::find(py, key)?;
            if is_copied || cfg!(Py_GIL_DISABLED) || loan.get().bits.is_some() {
                turn.locks.push(loan.get().lock.clone_ref(py));
            }
            in_use().push(loan.clone().unbind());
            turn.claims.push(Claim { key, loan: loan.unbind(), drawn: 0, spent: 0 });
        }
        if turn.claims.len() > 1 {
            turn.locks.sort_unstable_by_key(Py::as_ptr);
            turn.locks.dedup_by_key(|lock| lock.as_ptr());
            let owners: rustc_hash::FxHashSet<_> = turn.loans().map(|loan| loan.source.owner.as_ptr()).collect();
            turn.has_shared_state = owners.len() < turn.claims.len();
        }
        Ok(turn)
    }

    pub fn loans(&self) -> impl Iterator<Item = &Loan> {
        self.claims.iter().map(|claim| claim.loan.get())
    }

    #[inline]
    fn place_of(&self, key: u64) -> Result<usize, Failure> {
        let found = self.claims.binary_search_by_key(&key, |claim| claim.key);
        found.map_err(|_| Failure::Fault("this generator was not lent".into()))
    }

    pub fn loan(&self, key: u64) -> Result<&Loan, Failure> {
        Ok(self.claims[self.place_of(key)?].loan.get())
    }

    pub fn has_locks(&self) -> bool {
        !self.locks.is_empty()
    }

    pub fn needs_gil(&self) -> bool {
        self.loans().any(|loan| loan.bits.is_none())
    }

    /// Bits from a generator whose state the kernel does not hold.
    #[inline]
    pub fn draw(&mut self, key: u64, what: Draw) -> Result<PyResult<u64>, Failure> {
        let place = self.place_of(key)?;
        let loan = self.claims[place].loan.get();
        let drawn = match (loan.bits.as_ref(), loan.source.algorithm) {
            (Some(mut bits), Some(_)) => bits.draw(what),
            // A bit generator of a user's may call CPython.
            (Some(mut bits), None) => on_thread_stack(|| bits.draw(what)),
            (None, _) => match with_gil(|py| draw_from_python(loan.source.generator.bind(py), what)) {
                Ok(drawn) => drawn,
                Err(error) => return Ok(Err(error)),
            },
        };
        Ok(self.charge_at(place, 1).map(|_| drawn))
    }

    /// Counts draws from the generator itself, and checks the state out once that pays. Returns whether it has.
    pub fn charge(&mut self, key: u64, draws: u64) -> Result<PyResult<bool>, Failure> {
        self.place_of(key).map(|place| self.charge_at(place, draws))
    }

    #[inline]
    fn charge_at(&mut self, place: usize, draws: u64) -> PyResult<bool> {
        let Claim { loan, drawn, spent, .. } = &mut self.claims[place];
        let loan = loan.get();
        (*drawn, *spent) = (drawn.saturating_add(draws), spent.saturating_add(draws));
        if (*spent < loan.cost_of_copying() && !loan.was_busy()) || self.has_shared_state {
            return Ok(false);
        }
        *spent = 0;
        with_gil(|py| loan.check_out(py)).map(|()| true)
    }

    /// Checks out every state, so that any thread can draw. Returns whether that can be done.
    pub fn check_out_all(&mut self, py: Python) -> PyResult<bool> {
        if self.has_shared_state || self.needs_gil() || self.loans().any(|loan| loan.source.algorithm.is_none()) {
            return Ok(false);
        }
        self.loans().try_for_each(|loan| loan.check_out(py).and_then(|()| loan.check_out_normal(py))).map(|()| true)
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
        self.has_begun = !self.is_copied;
        Ok(Ok(()))
    }

    /// Ends the turn, with each generator up to date.
    pub fn release(&mut self, py: Python) {
        if std::mem::take(&mut self.has_begun) {
            for Claim { loan, drawn, .. } in &mut self.claims {
                let draws = std::mem::take(drawn);
                loan.get().check_in(py, draws).unwrap_or_else(|error| error.write_unraisable(py, None));
            }
        }
        release_each(py, &self.locks[..std::mem::take(&mut self.held)]);
    }
}

/// The call has the GIL, and these methods are written in C.
#[cold]
fn draw_from_python(generator: &Bound<PyAny>, what: Draw) -> PyResult<u64> {
    let py = generator.py();
    match what {
        Draw::Unit => generator.call_method0(intern!(py, "random"))?.extract().map(f64::to_bits),
        Draw::Word | Draw::HalfWord => generator.call_method1(intern!(py, "getrandbits"), (32,))?.extract(),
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
            for Claim { loan, .. } in self.claims.drain(..).rev() {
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
        // A sandbox's copy goes back only when its call has succeeded.
        if loan.is_for_copies(py) { Ok(()) } else { loan.check_in(py, 0) }
    })
}
