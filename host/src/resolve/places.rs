//! The globals, closure cells and attributes from which a kernel's values come.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit, ffi};

use crate::ffi::cpython::{peek_attribute, peek_item};
use crate::once::intern;

/// Where a captured value is read from.
pub enum Place {
    Global {
        globals: Py<PyDict>,
        builtins: Py<PyDict>,
        name: Py<PyString>,
    },
    /// A closure cell is its attribute `cell_contents`.
    Attribute {
        object: Py<PyAny>,
        name: Py<PyString>,
    },
    /// The names in an instance's `__dict__`, as a tuple.
    Names(Py<PyAny>),
    /// Part of something that is guarded as a whole, such as an item of a tuple.
    Fixed(Py<PyAny>),
}

/// Identifies a place across compilations. A reused address at worst makes a number a hidden input.
pub type PlaceKey = (usize, String);

impl Place {
    pub fn attribute(object: &Bound<PyAny>, name: &str) -> Self {
        Self::Attribute { object: object.clone().unbind(), name: PyString::intern(object.py(), name).unbind() }
    }

    /// The value now; `None` if it is not defined.
    #[inline]
    pub fn read<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        match self {
            Self::Global { globals, builtins, name } => match globals.bind(py).get_item(name)? {
                None => builtins.bind(py).get_item(name),
                found => Ok(found),
            },
            Self::Attribute { object, name } => match object.bind(py).getattr_opt(name) {
                // An empty cell raises ValueError.
                Err(_) if name.is(intern!(py, "cell_contents")) => Ok(None),
                found => found,
            },
            Self::Names(object) => {
                let own = object.bind(py).getattr_opt(intern!(py, "__dict__"))?;
                own.map(|own| py.get_type::<PyTuple>().call1((own,))).transpose()
            }
            Self::Fixed(value) => Ok(Some(value.bind(py).clone())),
        }
    }

    /// Whether the place is seen to hold this very object without running any Python code. If not, it still may.
    #[inline]
    pub fn plainly_holds(&self, py: Python, expected: *mut ffi::PyObject) -> bool {
        let found = match self {
            Self::Global { globals, builtins, name } => match peek_item(globals.bind_borrowed(py), name) {
                Some(found) if found.is_null() => peek_item(builtins.bind_borrowed(py), name),
                found => found,
            },
            Self::Attribute { object, name } => peek_attribute(object.bind(py), name),
            Self::Names(_) => None,
            Self::Fixed(value) => Some(value.as_ptr()),
        };
        found == Some(expected)
    }

    pub fn is_part_of(&self, instance: &Bound<PyAny>) -> bool {
        matches!(self, Self::Attribute { object, .. } | Self::Names(object) if object.is(instance))
    }

    pub fn key(&self) -> Option<PlaceKey> {
        match self {
            Self::Global { globals, name, .. } => Some((globals.as_ptr().addr(), name.to_string())),
            Self::Attribute { object, name } => Some((object.as_ptr().addr(), name.to_string())),
            Self::Names(object) => Some((object.as_ptr().addr(), String::new())),
            Self::Fixed(_) => None,
        }
    }

    pub fn traverse(&self, visit: &PyVisit) -> Result<(), PyTraverseError> {
        match self {
            Self::Global { globals, builtins, .. } => visit.call(globals).and_then(|()| visit.call(builtins)),
            Self::Attribute { object, .. } | Self::Names(object) | Self::Fixed(object) => visit.call(object),
        }
    }
}
