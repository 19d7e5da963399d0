//! A bit generator through which NumPy draws for a state of MT19937 that lives in a kernel's array. NumPy's own takes
//! 80 µs to give its state back.

use std::sync::{Arc, Mutex, PoisonError};

use kernbox_runtime::random::{Algorithm, Bits, Stream};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule, PyDict};

use crate::ffi::bit_generators::capsule_of;
use crate::once::intern;
use crate::package::imported;

#[pyclass(frozen, module = "kernbox._native")]
pub struct Twister {
    shared: Shared,
    #[pyo3(get)]
    capsule: Py<PyCapsule>,
    #[pyo3(get)]
    lock: Py<PyAny>,
}

/// A state that is always current.
#[derive(Clone)]
struct Shared(Arc<Mutex<Vec<u64>>>);

impl Shared {
    fn with<T: Default>(&self, action: impl FnOnce(&mut Stream) -> T) -> T {
        Stream::of(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)).as_mut().map(action).unwrap_or_default()
    }
}

impl Twister {
    pub fn core(&self) -> Vec<u64> {
        self.shared.with(|stream| stream.core())
    }

    pub fn set_core(&self, core: &[u64]) {
        Stream::start(&mut self.shared.0.lock().unwrap_or_else(PoisonError::into_inner), Algorithm::Twister, core);
    }
}

#[pymethods]
impl Twister {
    #[new]
    pub fn new(py: Python) -> PyResult<Self> {
        let shared = Shared(Arc::new(Mutex::new(vec![0; Algorithm::Twister.state_length()])));
        let (capsule, lock) = (capsule_of(py, shared.clone())?, imported!(py, "threading", "RLock")?.call0()?);
        Ok(Self { shared, capsule: capsule.unbind(), lock: lock.unbind() })
    }

    /// It only passes through `get_state` and `set_state`, which are called for the spare normal number.
    #[getter]
    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        [(intern!(py, "bit_generator"), intern!(py, "MT19937")), (intern!(py, "state"), intern!(py, ""))]
            .into_py_dict(py)
    }

    #[setter]
    fn set_state(&self, _state: &Bound<PyAny>) {}
}

impl Bits for Shared {
    fn word(&mut self) -> u64 {
        self.with(|stream| stream.word())
    }

    fn half_word(&mut self) -> u32 {
        self.with(|stream| stream.half_word())
    }

    fn unit(&mut self) -> f64 {
        self.with(|stream| stream.unit())
    }
}
