//! The way from Rust to the Python half of the package.

/// A member of a Python module, imported on first use, as a `PyResult<&Bound<PyAny>>`.
macro_rules! imported {
    ($py:expr, $module:literal, $name:literal) => {{
        static MEMBER: pyo3::sync::PyOnceLock<pyo3::Py<pyo3::PyAny>> = pyo3::sync::PyOnceLock::new();
        MEMBER.import($py, $module, $name)
    }};
}

pub(crate) use imported;
