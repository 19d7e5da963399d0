//! The way from Rust to the Python half of the package.

/// A member of a Python module, imported on first use, as a `PyResult<&Bound<PyAny>>`.
macro_rules! imported {
    ($py:expr, $module:literal, $name:literal) => {{
        static MEMBER: $crate::once::Once<pyo3::Py<pyo3::PyAny>> = $crate::once::Once::new();
        let py: pyo3::Python = $py;
        let import = || Ok(pyo3::types::PyAnyMethods::getattr(py.import($module)?.as_any(), $name)?.unbind());
        MEMBER.get_or_try_init(py, import).map(|member| member.bind(py))
    }};
}

pub(crate) use imported;
