//! Keeps a fork from copying a lock that another thread holds, for which the child would wait forever.
//!
//! Python forks while it holds the GIL, or has stopped all other threads, so only locks that are held without it matter.
//! Our own statics have
//! none, thanks to [`crate::once`].

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyIterator, PySequence};

use crate::ffi::views::Allocation;
use crate::random::free_generator_locks;
use crate::sandbox::ClassDescription;

static POSTPONEMENTS: AtomicUsize = AtomicUsize::new(0);

/// While this exists, a fork waits. It is for a thread that compiles, which takes the locks of the compiler's
/// library and of Wasmtime, and never needs the GIL.
pub struct Postponement(());

impl Postponement {
    pub fn new(_attached: Python) -> Self {
        POSTPONEMENTS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Postponement {
    fn drop(&mut self) {
        POSTPONEMENTS.fetch_sub(1, Release);
    }
}

/// Called once, at import.
pub fn prepare(module: &Bound<PyModule>) -> PyResult<()> {
    extern "C" fn wait() {
        while POSTPONEMENTS.load(Acquire) != 0 {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    kernbox_runtime::forks::before(wait);
    let py = module.py();
    let hooks = [("after_in_child", wrap_pyfunction!(free_generator_locks, module)?)].into_py_dict(py)?;
    py.import("kernbox._system")?.call_method("register_at_fork", (), Some(&hooks))?;
    crate::sharing::prepare_for_forks(module)?;
    set_statics_of_libraries(module)
}

/// PyO3 and rust-numpy set their statics on first use, and wait for the GIL while each is locked. A test finds them
/// in the symbol table, and checks that none is left for later.
fn set_statics_of_libraries(module: &Bound<PyModule>) -> PyResult<()> {
    let py = module.py();
    numpy::npyffi::is_numpy_2(py);
    for class in [
        py.get_type::<PyIterator>(),
        py.get_type::<PySequence>(),
        py.get_type::<Allocation>(),
        py.get_type::<ClassDescription>(),
    ] {
        class.module()?;
    }
    // Those for reporting a wrong argument, and for taking an exception.
    module.call_method1("set_thread_count", (py.None(),)).expect_err("it takes an integer");
    Ok(())
}
