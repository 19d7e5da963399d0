//! Types without code, from which a ufunc chooses the dtypes of its outputs.

use kernbox_compiler::types::Type;
use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::PyList;
use pyo3::{PyTraverseError, PyVisit};

use super::Dispatcher;
use crate::resolve::Captures;
use crate::values::{descriptor_of, type_objects};

/// What type inference found, and the captured values that it rests on.
#[pyclass(frozen, module = "kernbox._native")]
pub struct Inference {
    #[pyo3(get)]
    result: Py<PyAny>,
    /// For each array argument, the dtype that holds all that the kernel stores in it.
    #[pyo3(get)]
    stored: Vec<Option<Py<PyArrayDescr>>>,
    captures: Captures,
}

impl Inference {
    pub(super) fn of(kernel: &Bound<Dispatcher>, arguments: &[Type]) -> PyResult<Self> {
        let py = kernel.py();
        let request = Dispatcher::request(kernel, arguments)?;
        let (inference, captures) = Dispatcher::run(kernel, kernbox_compiler::infer, &request, &[])?;
        let stored = inference.stored.iter().map(|dtype| dtype.as_ref().map(|dtype| descriptor_of(py, dtype)));
        let stored =
            stored.map(|descriptor| Ok(descriptor.transpose()?.map(Bound::unbind))).collect::<PyResult<_>>()?;
        Ok(Self { result: type_objects::from_type(py, &inference.result)?.unbind(), stored, captures })
    }
}

#[pymethods]
impl Inference {
    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        self.captures.traverse(&visit)
    }
}

impl Dispatcher {
    /// Whether any of these inferences would now come out differently because a captured value has changed.
    pub fn is_outdated(&self, py: Python, inferences: &Bound<PyList>) -> PyResult<bool> {
        for inference in inferences {
            let captures = &inference.cast::<Inference>()?.get().captures;
            if self.note_changes(py, captures)? || !captures.inputs_keep_their_types(py)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
