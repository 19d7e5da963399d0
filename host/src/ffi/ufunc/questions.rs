//! The functions through which NumPy asks a ufunc about dtypes, identities and core dimensions.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::slice;

use numpy::npyffi::PyUFuncObject_fields;
use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};

use super::api;
use crate::errors::{panic_text, runtime_fault};
use crate::interpreter::with_gil;
use crate::package::imported;
use crate::values::exact_bytes;

/// The body of a function that NumPy calls: it holds the GIL, and reports failure as -1.
pub fn callback(body: impl FnOnce(Python) -> PyResult<c_int>) -> c_int {
    with_gil(|py| {
        let result = catch_unwind(AssertUnwindSafe(|| body(py)))
            .unwrap_or_else(|panic| Err(runtime_fault(py, panic_text(&*panic))));
        result.unwrap_or_else(|error| {
            error.restore(py);
            -1
        })
    })
}

/// # Safety
///
/// `ufunc` must come from [`super::new_ufunc`] and outlive the result.
pub unsafe fn parts<'a>(
    py: Python<'_>,
    ufunc: *mut PyObject,
) -> PyResult<(&'a PyUFuncObject_fields, Bound<'_, PyAny>)> {
    if ufunc.is_null() {
        return Err(runtime_fault(py, "a loop was called without its ufunc"));
    }
    // SAFETY: the caller's promise.
    unsafe {
        let fields = &(*ufunc.cast::<api::Ufunc>()).head.fields;
        Ok((fields, Borrowed::from_ptr(py, fields.obj).cast_unchecked::<PyTuple>().get_item(0)?))
    }
}

/// # Safety
///
/// `items` must point at `count` objects or nulls.
unsafe fn borrow_all(py: Python<'_>, items: *const *mut PyObject, count: usize) -> PyResult<Bound<'_, PyTuple>> {
    // SAFETY: the caller's promise.
    unsafe {
        PyTuple::new(
            py,
            slice::from_raw_parts(items, count).iter().map(|&item| Bound::from_borrowed_ptr_or_opt(py, item)),
        )
    }
}

/// Stores new references to the items of an answer, with null for `None`.
///
/// # Safety
///
/// `target` must have room for `count` pointers.
unsafe fn store_all<T>(
    py: Python,
    items: Vec<Option<Bound<T>>>,
    target: *mut *mut PyObject,
    count: usize,
) -> PyResult<()> {
    if items.len() != count {
        return Err(runtime_fault(py, "the wrong number of dtypes was chosen"));
    }
    for (index, item) in items.into_iter().enumerate() {
        // SAFETY: `index < count`.
        unsafe { target.add(index).write(item.map_or(null_mut(), Bound::into_ptr)) };
    }
    Ok(())
}

pub unsafe extern "C" fn promote(
    ufunc: *mut PyObject,
    given: *const *mut PyObject,
    fixed: *const *mut PyObject,
    chosen: *mut *mut PyObject,
) -> c_int {
    // SAFETY: NumPy passes our ufunc and three arrays with an entry for each operand.
    callback(|py| unsafe {
        let (fields, loops) = parts(py, ufunc)?;
        let count = fields.nargs as usize;
        let answer = loops.call_method1("promote", (borrow_all(py, given, count)?, borrow_all(py, fixed, count)?))?;
        store_all::<PyType>(py, answer.extract()?, chosen, count).map(|()| 0)
    })
}

pub unsafe extern "C" fn resolve_descriptors(
    method: *mut PyObject,
    _dtypes: *const *mut PyObject,
    given: *const *mut PyObject,
    chosen: *mut *mut PyObject,
    _view_offset: *mut isize,
) -> c_int {
    // SAFETY: NumPy passes a method of the ufunc that is found here, and arrays with an entry for each operand.
    callback(|py| unsafe {
        let loops = imported!(py, "kernbox._ufuncs.loops", "BY_METHOD")?.get_item(method.addr())?;
        let count = loops.getattr("ufunc")?.getattr("nargs")?.extract()?;
        let answer = loops.call_method1("resolve_descriptors", (borrow_all(py, given, count)?,))?;
        store_all::<PyArrayDescr>(py, answer.extract()?, chosen, count).map(|()| api::NO_CASTING)
    })
}

/// Returns 1 if it has written the value with which a reduction starts, and 0 if there is none.
pub unsafe extern "C" fn reduction_initial(context: *mut api::Context, _is_empty: u8, initial: *mut u8) -> c_int {
    // SAFETY: NumPy passes the context of our ufunc, and room for one element of the first operand.
    callback(|py| unsafe {
        let (_, loops) = parts(py, (*context).caller)?;
        let descriptor = Bound::from_borrowed_ptr(py, *(*context).descriptors).cast_into::<PyArrayDescr>()?;
        let identity = loops.call_method1("identity_as", (&descriptor,))?;
        if identity.is_none() {
            return Ok(0);
        }
        let bytes = exact_bytes(&identity, descriptor.itemsize())?;
        initial.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        Ok(1)
    })
}

pub unsafe extern "C" fn process_core_dims(ufunc: *mut PyObject, sizes: *mut isize) -> c_int {
    // SAFETY: NumPy passes our ufunc and one size for each of its distinct core dimensions.
    callback(|py| unsafe {
        let (fields, loops) = parts(py, ufunc)?;
        let sizes = slice::from_raw_parts_mut(sizes, fields.core_num_dim_ix as usize);
        let answer: Vec<isize> = loops.call_method1("size_outputs", (sizes.to_vec(),))?.extract()?;
        // The other sizes are those of real arrays.
        for (size, answer) in sizes.iter_mut().zip(answer).filter(|(size, _)| **size == -1) {
            *size = answer;
        }
        Ok(0)
    })
}
