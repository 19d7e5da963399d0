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
            // Any other kernel binds as a function does, so a call of a method need not make a bound one.
            let binding = if kernel.get().is_ufunc() { 0 } else { ffi::Py_TPFLAGS_METHOD_DESCRIPTOR };
            let flags = ffi::Py_TPFLAGS_HAVE_VECTORCALL | binding;
            #[cfg(Py_GIL_DISABLED)]
            (*class).tp_flags.fetch_or(flags, std::sync::atomic::Ordering::Release);
            #[cfg(not(Py_GIL_DISABLED))]
            {
                (*class).tp_flags |= flags;
            }
        }
    }
}

/// The arguments of a vectorcall.
pub struct Call<'a, 'py> {
    pub py: Python<'py>,
    /// The positional ones, and then one for each name.
    pub values: &'a [Bound<'py, PyAny>],
    names: Option<Borrowed<'a, 'py, PyTuple>>,
}

impl<'py> Call<'_, 'py> {
    /// # Safety
    ///
    /// These must be what CPython has passed, with the GIL, to the function that is running.
    #[inline(always)]
    pub unsafe fn new(values: *const *mut PyObject, count: usize, names: *mut PyObject) -> Self {
        // SAFETY: CPython lends `count` positional values, and one more for each name in a tuple. A `Bound` is a
        // pointer to an object.
        unsafe {
            let py = Python::assume_attached();
            let names = Borrowed::from_ptr_or_opt(py, names).map(|names| names.cast_unchecked::<PyTuple>());
            let count = ffi::PyVectorcall_NARGS(count) as usize + names.map_or(0, |names| names.len());
            Self { py, values: if count == 0 { &[] } else { std::slice::from_raw_parts(values.cast(), count) }, names }
        }
    }

    /// The result as CPython wants it, also after a panic.
    #[inline(always)]
    pub fn answer(&self, run: impl FnOnce(&Self) -> PyResult<Bound<'py, PyAny>>) -> *mut PyObject {
        self.guard(|call| call.give(run(call)))
    }

    #[inline(always)]
    fn guard(&self, run: impl FnOnce(&Self) -> *mut PyObject) -> *mut PyObject {
        catch_unwind(AssertUnwindSafe(|| run(self)))
            .unwrap_or_else(|panic| self.give(Err(runtime_fault(self.py, panic_text(&*panic)))))
    }

    #[inline(always)]
    fn give(&self, result: PyResult<Bound<PyAny>>) -> *mut PyObject {
        result.map_err(|error| error.restore(self.py)).map_or(null_mut(), Bound::into_ptr)
    }

    pub fn collected(&self) -> PyResult<(Bound<'py, PyTuple>, Option<Bound<'py, PyDict>>)> {
        let names = self.names.as_deref().map_or(&[][..], |names| names.as_slice());
        let (positional, named) = self.values.split_at(self.values.len() - names.len());
        let keywords = (!names.is_empty()).then(|| PyDict::new(self.py));
        if let Some(keywords) = &keywords {
            names.iter().zip(named).try_for_each(|(name, value)| keywords.set_item(name, value))?;
        }
        Ok((PyTuple::new(self.py, positional)?, keywords))
    }
}

unsafe extern "C" fn call(
    kernel: *mut PyObject,
    values: *const *mut PyObject,
    count: usize,
    names: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: CPython makes a vectorcall, of a kernel.
    let (call, kernel) = unsafe {
        let call = Call::new(values, count, names);
        let kernel = Borrowed::from_ptr(call.py, kernel).cast_unchecked::<Dispatcher>();
        (call, kernel)
    };
    // Each result becomes a pointer at once, since copying a whole `PyResult` stalls the processor.
    call.guard(|call| {
        let quick = match call.names {
            Some(_) => None,
            None if kernel.get().is_ufunc() => {
                crate::ufunc::call_directly(&kernel, call.values).map(|it| call.give(it))
            }
            None => match plain::call(&kernel, call.values) {
                Some(Ok(result)) => Some(result.into_ptr()),
                other => other.map(|result| call.give(result)),
            },
        };
        quick.unwrap_or_else(|| call.give(call_with_tuple(&kernel, call)))
    })
}

#[inline(never)]
fn call_with_tuple<'py>(kernel: &Bound<'py, Dispatcher>, call: &Call<'_, 'py>) -> PyResult<Bound<'py, PyAny>> {
    let (arguments, keywords) = call.collected()?;
    let keywords = keywords.as_ref().map_or(null_mut(), Bound::as_ptr);
    // SAFETY: this is what CPython does for a class without vectorcall.
    unsafe {
        let slot = (*kernel.get_type_ptr()).tp_call.expect("a kernel is callable");
        Bound::from_owned_ptr_or_err(call.py, slot(kernel.as_ptr(), arguments.as_ptr(), keywords))
    }
}
