//! Refuses a call whose values differ from plain ones in a way that their types hide, and that the kernel could see.

use kernbox_compiler::Assumptions;
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyFloat, PyInt, PyType};

use super::arrays::have_twins;
use super::{Category, Text};
use crate::errors::refusal;
use crate::ffi::arrays::Array;
use crate::ffi::cpython::is_of_subclass;

/// The subclasses that were passed as their bases.
#[derive(Default)]
pub struct Subclasses<'py> {
    any: Option<Bound<'py, PyType>>,
    of_python_number: Option<Bound<'py, PyType>>,
}

impl<'py> Subclasses<'py> {
    #[inline]
    pub fn note(&mut self, value: &Bound<'py, PyAny>, category: &Category) {
        let is_erased = || match category {
            Category::Number(_) | Category::Array | Category::Tuple => true,
            Category::Other | Category::Constant => Text::of(value).is_some(),
            _ => false,
        };
        if is_of_subclass(value) && is_erased() {
            self.any = Some(value.get_type());
            if value.is_instance_of::<PyInt>()
                || value.is_instance_of::<PyFloat>()
                || value.is_instance_of::<PyComplex>()
            {
                self.of_python_number = Some(value.get_type());
            }
        }
    }

    pub fn append(&mut self, other: Self) {
        self.any = self.any.take().or(other.any);
        self.of_python_number = self.of_python_number.take().or(other.of_python_number);
    }

    #[inline]
    pub fn check(&self, assumptions: Assumptions) -> PyResult<()> {
        let (class, doing) = match (&self.any, &self.of_python_number) {
            (Some(class), _) if assumptions.has_no_subclass => (class, "asks about classes"),
            (_, Some(class)) if assumptions.has_no_number_subclass => (class, "mixes Python's numbers with NumPy's"),
            _ => return Ok(()),
        };
        let message = format!("this kernel {doing}, and would take a `{}` for its base class", class.name()?);
        Err(refusal(class.py(), &message, "convert it first, with `np.asarray`, `tuple`, `str`, `float` or `int`"))
    }
}

#[inline]
pub fn check_arrays(py: Python, assumptions: Assumptions, arrays: &[Array]) -> PyResult<()> {
    if assumptions.has_no_twin_arrays && have_twins(arrays) {
        let message = "this kernel uses `is` on arrays, and cannot tell two views of the same elements apart";
        return Err(refusal(py, message, "pass the same object twice, or pass the answer of `is`"));
    }
    Ok(())
}
