//! The thread count, as Python sees it. `kernbox._threads` has the public functions.

use kernbox_runtime::threads;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pyfunction]
pub fn thread_count() -> usize {
    threads::thread_count()
}

#[pyfunction]
pub fn set_thread_count(count: i64) -> PyResult<()> {
    threads::set_thread_count(count).map_err(PyValueError::new_err)
}

/// Why the environment's thread count is ignored, if it is.
#[pyfunction]
pub fn thread_count_problem() -> Option<String> {
    threads::configured_thread_count().err()
}
