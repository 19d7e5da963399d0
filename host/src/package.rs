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

/// Declares a struct that is read from the attributes of a Python object.
///
/// PyO3's derive would put each name in a static that a fork can leave locked; see [`crate::once`].
macro_rules! from_attributes {
    ($(#[$meta:meta])* $vis:vis struct $name:ident $(<$py:lifetime>)? {
        $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $ty:ty,)*
    }) => {
        $(#[$meta])* $vis struct $name $(<$py>)? {
            $($(#[$field_meta])* $field_vis $field: $ty,)*
        }

        impl<'py> pyo3::FromPyObject<'_, 'py> for $name $(<$py>)? {
            type Error = pyo3::PyErr;

            fn extract(object: pyo3::Borrowed<'_, 'py, pyo3::PyAny>) -> pyo3::PyResult<Self> {
                Ok(Self { $($field: object.getattr($crate::once::intern!(object.py(), stringify!($field)))?.extract()?,)* })
            }
        }
    };
}

pub(crate) use {from_attributes, imported};
