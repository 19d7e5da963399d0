//! The modes of `np.errstate` around a call. Each combination has code of its own.

use kernbox_compiler::FloatErrors;
use pyo3::prelude::*;

use super::Dispatcher;
use crate::errors::runtime_fault;
use crate::ffi::cpython::context_value;
use crate::ffi::exclusive::Exclusive;
use crate::package::imported;

impl Dispatcher {
    #[inline]
    pub(super) fn float_errors(&self, py: Python) -> PyResult<FloatErrors> {
        // Numba heeds the modes only in a ufunc.
        if self.configuration.follows_numba && !self.is_ufunc() {
            return Ok(FloatErrors::default());
        }
        // `np.geterr` would take longer than a small call, so it is asked only when NumPy's state is another object.
        let state = error_state(py)?;
        let known = LAST.lock(py).as_ref().filter(|(last, _)| last.is(&state)).map(|&(_, modes)| modes);
        known.map_or_else(|| read(state), Ok)
    }
}

#[inline]
pub(super) fn error_state(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    context_value(imported!(py, "numpy._core.umath", "_extobj_contextvar")?)
}

/// NumPy never changes a state, and the reference keeps its address from being used again.
static LAST: Exclusive<Option<(Py<PyAny>, FloatErrors)>> = Exclusive::new(None);

#[cold]
fn read(state: Bound<PyAny>) -> PyResult<FloatErrors> {
    let py = state.py();
    let (given, mut modes) = (imported!(py, "numpy", "geterr")?.call0()?, FloatErrors::default());
    for (kind, name) in FloatErrors::KINDS.into_iter().enumerate() {
        let mode = given.get_item(name)?;
        modes.set(kind, mode.extract()?).ok_or_else(|| runtime_fault(py, format_args!("NumPy has a mode `{mode}`")))?;
    }
    let _replaced = LAST.lock(py).replace((state.unbind(), modes));
    Ok(modes)
}
