//! Shows the operands of a ufunc's call to its kernel before NumPy hands them to another library.

use pyo3::ffi::{PyObject, vectorcallfunc};
use pyo3::prelude::*;

use super::questions::parts;
use crate::ffi::vectorcall::Call;
use crate::once::Once;
use crate::ufunc::is_plain;

/// NumPy has one function for the calls of all ufuncs.
static NUMPYS_CALL: Once<vectorcallfunc> = Once::new();

/// Replaces the function in a ufunc's field, so that `Loops.intercept` may take a call over.
pub fn install(py: Python, field: &mut Option<vectorcallfunc>) {
    if let Some(original) = *field {
        NUMPYS_CALL.get_or_init(py, || original);
        *field = Some(call);
    }
}

unsafe extern "C" fn call(
    ufunc: *mut PyObject,
    values: *const *mut PyObject,
    count: usize,
    names: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: CPython makes a vectorcall, of a ufunc from `new_ufunc`. NumPy's function gets the same arguments.
    unsafe {
        Call::new(values, count, names).answer(|call| {
            let py = call.py;
            if !call.values.iter().all(is_plain) {
                let result = parts(py, ufunc)?.1.call_method1("intercept", call.collected()?)?;
                if !result.is(py.NotImplemented()) {
                    return Ok(result);
                }
            }
            let original = NUMPYS_CALL.get_or_init(py, || unreachable!("`install` has set it"));
            Bound::from_owned_ptr_or_err(py, original(ufunc, values, count, names))
        })
    }
}
