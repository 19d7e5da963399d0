//! The samples behind `kernel.profile`.

use kernbox_runtime::profiling::{Sampler, Samples};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::dispatch::contained_fallible;

/// Each file and line with some of its samples, and the number of all samples.
type Found = (Vec<(String, u32, usize)>, usize);

/// Calls a function of no arguments, and returns its result with the samples that were taken meanwhile.
#[pyfunction]
pub fn sampled<'py>(function: &Bound<'py, PyAny>) -> PyResult<(Bound<'py, PyAny>, Found)> {
    let sampler = Sampler::start().map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    let result = function.call0()?;
    let Samples { total, lines } = contained_fallible(function.py(), || sampler.finish())?;
    Ok((result, (lines.into_iter().map(|(file, line, count)| (file.to_string(), line, count)).collect(), total)))
}
