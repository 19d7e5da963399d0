//! Shares the GIL and the random generators while a kernel runs, and lets signal handlers stop it.
//!
//! A short call never gives up the GIL. A long one releases it at its first poll, and on the main
//! thread takes it back now and then to run signal handlers. PyO3 is not told of the release, so
//! between [`Interpreter::poll`] and [`Interpreter::reacquire`] Python objects may be used or
//! dropped only inside [`with_gil`].
//!
//! A call that steps generators has them to itself, except while it runs Python code. That code may draw, or wait
//! for a thread that does. So that nobody waits for long, the call also runs some at a poll now and then.
//! A parallel loop that draws is the exception: it keeps them until it ends.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use kernbox_runtime::stack::on_thread_stack;
use kernbox_runtime::{Embedder, Failure, Limits, TaskRoutines};
use pyo3::ffi;
use pyo3::prelude::*;

use crate::package::imported;
use crate::random::{self, Turn};
use crate::resolve::Watch;
use crate::sharing::Session;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);
/// CPython's own, by default.
const SWITCH_INTERVAL: Duration = Duration::from_millis(5);

/// While this exists the thread has the GIL, unless it lets go in between. They must be dropped newest first.
struct Held(ffi::PyGILState_STATE);

impl Held {
    fn new() -> Self {
        crate::exit::stay_out_of_ended_interpreter();
        // SAFETY: there is an interpreter.
        Self(unsafe { ffi::PyGILState_Ensure() })
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: this undoes the one `PyGILState_Ensure` that made `self`.
        unsafe { ffi::PyGILState_Release(self.0) };
    }
}

/// Holds the GIL for an action, whoever released it. `Python::attach` alone would trust PyO3's own
/// count, which neither we nor NumPy update. The action runs on the thread's own stack, as CPython must.
pub fn with_gil<T>(action: impl FnOnce(Python) -> T) -> T {
    on_thread_stack(|| {
        let _held = Held::new();
        // SAFETY: `_held` outlives `action`.
        unsafe { Python::attach_unchecked(action) }
    })
}

/// As [`with_gil`], for an action that runs no Python code and drops no object. It is quick if the GIL is held.
#[inline]
pub fn peek_with_gil<T>(action: impl FnOnce(Python) -> T) -> T {
    // SAFETY: neither function needs the GIL. The current state is this thread's only while it has the GIL.
    unsafe {
        let current = ffi::compat::PyThreadState_GetUnchecked();
        if !current.is_null() && current == ffi::PyGILState_GetThisThreadState() {
            return action(Python::assume_attached());
        }
    }
    with_gil(action)
}

/// Raises if the call on this thread should end. Returns whether it is any use to ask again.
pub fn stop_if_asked(py: Python) -> PyResult<bool> {
    py.check_signals()?;
    let threading = py.import("threading")?;
    Ok(threading.call_method0("current_thread")?.is(threading.call_method0("main_thread")?))
}

enum Signals {
    DueAt(Instant),
    /// Python runs handlers only on the main thread.
    Never,
}

/// What a call has done with the GIL.
enum Gil {
    Released(Held, *mut ffi::PyThreadState),
    /// For a `random.Random`, which nothing else guards.
    Kept(Held),
}

/// A call's hold on its generators.
struct Hold {
    turn: Turn,
    limits: Limits,
    started: Instant,
}

/// A parallel loop that draws.
struct ParallelDraws {
    /// The call's, out of the reach of a poll.
    hold: Option<Box<Hold>>,
    /// What Python has raised in a task.
    interruption: Arc<Mutex<Option<PyErr>>>,
}

/// Its parts are boxed, since every call makes one and most need none of them.
#[derive(Default)]
pub struct Interpreter {
    /// `None` while that is as the call found it: held, or released by NumPy around a ufunc's loop.
    gil: Option<Box<Gil>>,
    /// Present from the first poll.
    signals: Option<Box<Signals>>,
    hold: Option<Box<Hold>>,
    parallel_draws: Option<Box<ParallelDraws>>,
    /// The exception behind [`Failure::Interrupted`].
    interruption: Option<Box<PyErr>>,
    /// Whether that came at a poll, which may be anywhere, and not from a routine.
    pub was_stopped_at_poll: bool,
    /// Present if the kernel has any.
    pub callbacks: Option<Box<crate::callbacks::Callbacks>>,
    /// Present if the call has containers or instances.
    pub session: Option<Box<Session>>,
    pub watch: Option<Box<Watch>>,
    /// Present while the call holds [`crate::sharing::NUMBA`].
    pub numba_turn: Option<crate::sharing::Turn>,
}

impl Interpreter {
    /// Ends a call: lets go of its generators, and leaves the GIL as the call found it.
    #[inline]
    pub fn reacquire(&mut self) {
        if self.hold.is_some() || self.gil.is_some() {
            self.restore();
        }
    }

    #[inline(never)]
    fn restore(&mut self) {
        let _held = self.gil.take().map(|gil| match *gil {
            Gil::Kept(held) => held,
            Gil::Released(held, thread) => {
                // SAFETY: this undoes `release`, on the same thread since `Self` is not `Send`.
                unsafe { ffi::PyEval_RestoreThread(thread) };
                held
            }
        });
        self.hold = None;
    }

    /// Acts on the call's generators. If Python raises, the call ends with that exception.
    #[inline]
    pub fn with_turn<T>(
        &mut self,
        action: impl FnOnce(&mut Turn) -> Result<PyResult<T>, Failure>,
    ) -> Result<T, Failure> {
        let hold = self.hold.as_mut().ok_or_else(|| Failure::Fault("no generator was lent".into()))?;
        action(&mut hold.turn)?.map_err(|error| with_gil(|_| self.interrupt(error)))
    }

    pub fn take_interruption(&mut self) -> Option<PyErr> {
        self.interruption.take().map(|error| *error)
    }

    /// Ends the call with this exception. The GIL must be held.
    pub fn interrupt(&mut self, error: PyErr) -> Failure {
        self.interruption = Some(error.into());
        Failure::Interrupted
    }

    /// Runs Python code in the middle of a call. If it raises, the call ends with that exception.
    pub fn enter<T>(&mut self, action: impl FnOnce(Python) -> PyResult<T>) -> Result<T, Failure> {
        self.in_python(|py, this| action(py).map_err(|error| this.interrupt(error)))
    }

    /// As [`Self::enter`], for an action that decides how the call ends.
    pub fn in_python<T>(&mut self, action: impl FnOnce(Python, &mut Self) -> Result<T, Failure>) -> Result<T, Failure> {
        with_gil(|py| {
            let Some(mut hold) = self.hold.take() else { return action(py, self) };
            hold.turn.release(py);
            let result = action(py, self)?;
            self.wait_for(py, hold).map(|()| result)
        })
    }

    fn take_turn(&mut self, keys: &[u64], limits: Limits) -> Result<(), Failure> {
        let held = Held::new();
        with_gil(|py| {
            let turn = Turn::new(py, keys, false).map_err(|error| self.interrupt(error))?;
            self.wait_for(py, Box::new(Hold { turn, limits, started: Instant::now() }))
        })?;
        if self.hold.as_ref().is_some_and(|hold| hold.turn.needs_gil()) {
            self.gil = Some(Gil::Kept(held).into());
        }
        Ok(())
    }

    fn wait_for(&mut self, py: Python, mut hold: Box<Hold>) -> Result<(), Failure> {
        hold.turn.acquire(py, hold.limits).map_err(|error| self.interrupt(error))??;
        self.hold = Some(hold);
        Ok(())
    }

    pub fn check_signals(&mut self) -> Result<(), Failure> {
        let can_be_stopped = match self.signals.as_deref() {
            None => true,
            Some(&Signals::DueAt(due)) if Instant::now() >= due => self.enter(stop_if_asked)?,
            Some(_) => return Ok(()),
        };
        let next = if can_be_stopped { Signals::DueAt(Instant::now() + SIGNAL_INTERVAL) } else { Signals::Never };
        self.signals = Some(next.into());
        Ok(())
    }

    /// Any bytecode hands the GIL to a thread that has asked for it. A lock needs a pause as well.
    fn let_others_draw(&mut self, has_locks: bool) -> Result<(), Failure> {
        self.enter(|py| {
            stop_if_asked(py)?;
            if has_locks {
                imported!(py, "kernbox._running.random.lending", "pause_for_other_threads")?.call0()?;
            }
            Ok(())
        })?;
        self.hold.iter_mut().for_each(|hold| hold.started = Instant::now());
        Ok(())
    }

    /// Lets other threads have the GIL from now on, unless a generator needs it.
    pub fn share_gil(&mut self) {
        on_thread_stack(|| self.release());
    }

    fn release(&mut self) {
        // SAFETY: NumPy may already have released the GIL around a ufunc loop. `PyGILState_Check` can
        // wrongly say yes once a subinterpreter has existed, so `Held` makes it true.
        unsafe {
            if self.gil.is_none() && ffi::PyGILState_Check() != 0 {
                self.gil = Some(Gil::Released(Held::new(), ffi::PyEval_SaveThread()).into());
            }
        }
    }
}

impl Embedder for Interpreter {
    fn claim(&mut self, keys: &[u64], limits: Limits) -> Result<(), Failure> {
        on_thread_stack(|| self.take_turn(keys, limits))
    }

    fn begin_parallel_draws(&mut self) -> Result<Option<TaskRoutines>, Failure> {
        if self.hold.is_some() && !self.with_turn(|turn| Ok(with_gil(|py| turn.check_out_all(py))))? {
            return Ok(None);
        }
        self.share_gil();
        let interruption = Arc::<Mutex<_>>::default();
        self.parallel_draws =
            Some(Box::new(ParallelDraws { hold: self.hold.take(), interruption: interruption.clone() }));
        Ok(Some(Box::new(move |call| random::routine(call, &mut random::Caller::Task(&interruption)))))
    }

    fn end_parallel_draws(&mut self) {
        let Some(draws) = self.parallel_draws.take() else { return };
        self.hold = draws.hold;
        if let Some(error) = draws.interruption.lock().unwrap_or_else(PoisonError::into_inner).take() {
            with_gil(|_| self.interrupt(error));
        }
    }

    fn poll(&mut self) -> Result<(), Failure> {
        self.share_gil();
        let length = if matches!(self.gil.as_deref(), Some(Gil::Kept(_))) { SWITCH_INTERVAL } else { SIGNAL_INTERVAL };
        let outcome = match &self.hold {
            None => self.check_signals(),
            Some(hold) if hold.started.elapsed() < length => Ok(()),
            Some(hold) => self.let_others_draw(hold.turn.has_locks()),
        };
        self.was_stopped_at_poll = outcome.is_err();
        outcome
    }
}

impl Drop for Interpreter {
    #[inline]
    fn drop(&mut self) {
        self.reacquire();
    }
}
