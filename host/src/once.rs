//! Statics that are set on first use, and that a fork cannot leave half set.
//!
//! PyO3's own let go of the GIL while they are locked, so a fork from another thread leaves the child waiting forever.

use std::sync::OnceLock;

use pyo3::prelude::*;

/// The value is made outside the lock, perhaps twice. The GIL is held while it is set, so Python cannot fork then.
pub struct Once<T>(OnceLock<T>);

impl<T> Once<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.0.get()
    }

    #[inline]
    pub fn get_or_init(&self, py: Python, make: impl FnOnce() -> T) -> &T {
        self.0.get().unwrap_or_else(|| self.keep(py, make()))
    }

    #[inline]
    pub fn get_or_try_init(&self, py: Python, make: impl FnOnce() -> PyResult<T>) -> PyResult<&T> {
        self.0.get().map_or_else(|| Ok(self.keep(py, make()?)), Ok)
    }

    #[cold]
    fn keep(&self, _attached: Python, value: T) -> &T {
        self.0.get_or_init(|| value)
    }
}

/// An interned Python string.
macro_rules! intern {
    ($py:expr, $text:expr) => {{
        static TEXT: $crate::once::Once<pyo3::Py<pyo3::types::PyString>> = $crate::once::Once::new();
        let py = $py;
        TEXT.get_or_init(py, || pyo3::types::PyString::intern(py, $text).unbind()).bind(py)
    }};
}

pub(crate) use intern;
