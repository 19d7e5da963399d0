//! Locks that threads get in the order in which they ask, and that one thread can hold several times over.
//!
//! Their state changes only under the GIL, so a fork cannot copy it half changed.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};
use std::thread::Thread;

use kernbox_runtime::Limits;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::deadline::SIGNAL_INTERVAL;
use crate::errors::stopped;
use crate::package::imported;

/// For the table of kept objects, and for changing plain ones.
pub static OBJECTS: Turns = Turns::new();
/// For the whole of a call that Numba would make with the GIL held.
pub static NUMBA: Turns = Turns::new();

pub struct Turns {
    state: Mutex<State>,
    is_wanted: AtomicBool,
}

struct State {
    holder: usize,
    depth: usize,
    waiting: VecDeque<(usize, Thread)>,
}

/// It must be dropped with the GIL held.
pub struct Turn(&'static Turns, PhantomData<*const ()>);

fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

impl Turns {
    const fn new() -> Self {
        Self {
            state: Mutex::new(State { holder: 0, depth: 0, waiting: VecDeque::new() }),
            is_wanted: AtomicBool::new(false),
        }
    }

    /// Whether a thread is waiting.
    pub fn is_wanted(&self) -> bool {
        self.is_wanted.load(Relaxed)
    }

    /// A wait lets go of the GIL, and ends at the time limit or when a signal's handler raises.
    #[inline]
    pub fn take(&'static self, py: Python, limits: Limits) -> PyResult<Turn> {
        let (mut state, thread) = (self.state(), this_thread());
        if state.holder == thread || (state.depth == 0 && state.waiting.is_empty()) {
            (state.holder, state.depth) = (thread, state.depth + 1);
            return Ok(Turn(self, PhantomData));
        }
        drop(state);
        self.wait(py, limits, thread)
    }

    #[cold]
    fn wait(&'static self, py: Python, limits: Limits, thread: usize) -> PyResult<Turn> {
        if imported!(py, "sys", "is_finalizing")?.call0()?.is_truthy()? {
            return Err(PyRuntimeError::new_err("another thread was using this object when Python began to shut down"));
        }
        self.state().waiting.push_back((thread, std::thread::current()));
        self.is_wanted.store(true, Relaxed);
        let is_next =
            || Some(self.state()).filter(|it| it.depth == 0 && it.waiting.front().is_none_or(|it| it.0 == thread));
        let mut waited = Ok(());
        while waited.is_ok() && is_next().is_none() {
            py.detach(|| std::thread::park_timeout(SIGNAL_INTERVAL));
            waited = py.check_signals().and_then(|()| limits.check_time().map_err(|failure| stopped(py, &failure)));
        }
        let mut state = self.state();
        state.waiting.retain(|(waiting, _)| *waiting != thread);
        self.is_wanted.store(!state.waiting.is_empty(), Relaxed);
        waited.map(|()| {
            (state.holder, state.depth) = (thread, 1);
            Turn(self, PhantomData)
        })
    }

    /// In the child of a fork, which has only the thread that forked.
    pub fn forget_other_threads(&self) {
        let mut state = self.state();
        state.waiting.clear();
        self.is_wanted.store(false, Relaxed);
        if state.holder != this_thread() {
            (state.holder, state.depth) = (0, 0);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while holding the state")
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.depth -= 1;
        if state.depth == 0 {
            state.holder = 0;
            state.waiting.front().inspect(|(_, thread)| thread.unpark());
        }
    }
}
