//! Lets CPython call a kernel without building a tuple (PEP 590), which PyO3's classes do not offer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::dispatch::{Dispatcher, plain};
use crate::errors::{panic_text, runtime_fault};

/// The field of a kernel from which CPython takes the function to call.
#[repr(transparent)]
pub struct Entry(ffi::vectorcallfunc);

pub const ENTRY: Entry = Entry(call);

/// Switches it on for a kernel's class, unless that class has a `__call__` of its own.
pub fn enable(kernel: &Bound<Dispatcher>) {
    let (class, base) = (kernel.get_type_ptr(), kernel.py().get_type::<Dispatcher>().as_type_ptr());
    let offset = (&raw const kernel.get().vectorcall).addr() - kernel.as_ptr().addr();
    // SAFETY: the GIL is held, and every instance of the class has the function at this offset.
    unsafe {
        if (*class).tp_call.map(|slot| slot as usize) == (*base).tp_call.map(|slot| slot as usize) {
            (*class).tp_vectorcall_offset = offset as isize;
            (*class).tp_flags |= ffi::Py_TPFLAGS_HAVE_VECTORCALL;
        }
    }
}

unsafe extern "C" fn call(
    kernel: *mut PyObject,
    values: *const *mut PyObject,
    count: usize,
    names: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: CPython holds the GIL, and lends a kernel, `count` positional values and one more for each name in a
    // tuple. A `Bound` is a pointer to an object.
    let (py, kernel, values, names) = unsafe {
        let py = Python::assume_attached();
        let names = Borrowed::from_ptr_or_opt(py, names).map(|names| names.cast_unchecked::<PyTuple>());
        let count = ffi::PyVectorcall_NARGS(count) as usize + names.map_or(0, |names| names.len());
        let values = if count == 0 { &[] } else { std::slice::from_raw_parts(values.cast::<Bound<PyAny>>(), count) };
        (py, Borrowed::from_ptr(py, kernel).cast_unchecked::<Dispatcher>(), values, names)
    };
    let run = || match names.is_none().then(|| plain::call(py, kernel.get(), values)) {
        Some(Some(result)) => result,
        _ => call_with_tuple(&kernel, values, names.as_deref().map_or(&[], |names| names.as_slice())),
    };
    let result =
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| Err(runtime_fault(py, panic_text(&*panic))));
    result.map_or_else(
        |error| {
            error.restore(py);
            null_mut()
        },
        Bound::into_ptr,
    )
}

#[inline(never)]
fn call_with_tuple<'py>(
    kernel: &Bound<'py, Dispatcher>,
    values: &[Bound<'py, PyAny>],
    names: &[Bound<'py, PyAny>],
) -> PyResult<Bound<'py, PyAny>> {
    let py = kernel.py();
    let (positional, named) = values.split_at(values.len() - names.len());
    let (arguments, keywords) = (PyTuple::new(py, positional)?, (!names.is_empty()).then(|| PyDict::new(py)));
    if let Some(keywords) = &keywords {
        names.iter().zip(named).try_for_each(|(name, value)| keywords.set_item(name, value))?;
    }
    let keywords = keywords.as_ref().map_or(null_mut(), Bound::as_ptr);
    // SAFETY: this is what CPython does for a class without vectorcall.
    unsafe {
        let slot = (*kernel.get_type_ptr()).tp_call.expect("a kernel is callable");
        Bound::from_owned_ptr_or_err(py, slot(kernel.as_ptr(), arguments.as_ptr(), keywords))
    }
}
