//! The calls of CPython that PyO3 lacks, or makes too slowly for a small call of a kernel.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict, PyString, PyType};

use crate::once::intern;

/// Whether a number, a tuple or an array is of a subclass that was written in Python.
#[inline]
pub fn is_of_subclass(value: &Bound<PyAny>) -> bool {
    // SAFETY: an object keeps its class alive.
    unsafe { ffi::PyType_GetFlags(value.get_type_ptr()) & ffi::Py_TPFLAGS_IMMUTABLETYPE == 0 }
}

pub fn is_mutable_class(class: &Bound<PyType>) -> bool {
    // SAFETY: the class is alive.
    unsafe { ffi::PyType_GetFlags(class.as_type_ptr()) & ffi::Py_TPFLAGS_IMMUTABLETYPE == 0 }
}

/// A number that CPython changes with any attribute of a class or of its bases. It is 0 until the next lookup, or for good.
#[inline]
pub fn version_of(class: &Bound<PyType>) -> u32 {
    // SAFETY: the class is alive, and the field is aligned.
    unsafe { AtomicU32::from_ptr(&raw mut (*class.as_type_ptr()).tp_version_tag).load(Relaxed) }
}

#[inline]
pub fn context_value<'py>(variable: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let mut value = null_mut();
    // SAFETY: the function checks the variable's type, and gives a new reference, or null if it fails or has none.
    unsafe {
        ffi::PyContextVar_Get(variable.as_ptr(), null_mut(), &raw mut value);
        Bound::from_owned_ptr_or_err(variable.py(), value)
    }
}

/// The address of a value, null for a missing key, or `None` if comparing keys raised.
#[inline]
pub fn peek_item(dict: Borrowed<PyDict>, name: &Py<PyString>) -> Option<*mut PyObject> {
    // SAFETY: it is a dict, and the GIL is held.
    let found = unsafe { ffi::PyDict_GetItemWithError(dict.as_ptr(), name.as_ptr()) };
    (!found.is_null() || !PyErr::occurred(dict.py()) || PyErr::take(dict.py()).is_none()).then_some(found)
}

/// The address of an attribute, if it can be seen without running any Python code.
#[inline]
pub fn peek_attribute(object: &Bound<PyAny>, name: &Py<PyString>) -> Option<*mut PyObject> {
    let py = object.py();
    // SAFETY: the GIL is held, and each function gets an object of the type that it needs.
    unsafe {
        match object.as_ptr() {
            module if ffi::PyModule_CheckExact(module) != 0 => {
                peek_item(Borrowed::from_ptr(py, ffi::PyModule_GetDict(module)).cast_unchecked(), name)
            }
            function if ffi::PyFunction_Check(function) != 0 && name.is(intern!(py, "__code__")) => {
                Some(ffi::PyFunction_GetCode(function))
            }
            cell if ffi::PyCell_Check(cell) != 0 && name.is(intern!(py, "cell_contents")) => {
                Some((*cell.cast::<ffi::PyCellObject>()).ob_ref)
            }
            _ => None,
        }
    }
}

/// An instance that no code of its class has seen.
pub fn new_instance<'py>(class: &Bound<'py, PyType>) -> PyResult<Bound<'py, PyAny>> {
    let py = class.py();
    py.get_type::<PyAny>().call_method1(intern!(py, "__new__"), (class,))
}

/// `object.__setattr__`.
pub fn set_attribute(object: &Bound<PyAny>, name: &Bound<PyString>, value: &Bound<PyAny>) -> PyResult<()> {
    // SAFETY: the GIL is held, and the three objects are alive.
    match unsafe { ffi::PyObject_GenericSetAttr(object.as_ptr(), name.as_ptr(), value.as_ptr()) } {
        0 => Ok(()),
        _ => Err(PyErr::fetch(object.py())),
    }
}

pub fn references(object: &Bound<PyAny>) -> isize {
    // SAFETY: the object is alive.
    unsafe { ffi::Py_REFCNT(object.as_ptr()) }
}

pub fn addresses_of(bytes: &Bound<PyByteArray>) -> std::ops::Range<usize> {
    bytes.data().addr()..bytes.data().addr() + bytes.len()
}
