//! Calling a ufunc's kernel. The usual call goes straight to NumPy, and any other through the kernel's `_call`.

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyTuple};

use super::DirectCalls;
use crate::dispatch::Dispatcher;
use crate::once::intern;

/// Makes a call that has only its inputs, if that needs nothing of NumPy.
#[inline]
pub fn call_directly<'py>(
    kernel: &Bound<'py, Dispatcher>,
    arguments: &[Bound<'py, PyAny>],
) -> Option<PyResult<Bound<'py, PyAny>>> {
    // The general way reports any error.
    let shortcut = kernel.getattr(intern!(kernel.py(), "_shortcut")).ok()?.cast_into::<PyTuple>().ok()?;
    let [_, inferences, _, _, direct] = shortcut.as_slice() else { return None };
    (!kernel.get().is_outdated(kernel.py(), inferences.cast().ok()?).ok()?).then_some(())?;
    direct.cast::<DirectCalls>().ok()?.get().call(kernel, arguments)
}

pub fn call<'py>(
    kernel: &Bound<'py, Dispatcher>,
    arguments: &Bound<'py, PyTuple>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, generalized) = (kernel.py(), kernel.get().is_generalized());
    let shortcut = kernel.getattr(intern!(py, "_shortcut"))?;
    if let Ok(shortcut) = shortcut.cast::<PyTuple>()
        && let [ufunc, inferences, inputs, loops, direct] = shortcut.as_slice()
        && arguments.as_slice().iter().all(is_plain)
        // A gufunc's given outputs choose its loop.
        && (!generalized || (keywords.is_none() && arguments.len() == inputs.extract::<usize>()?))
        && !chooses_dtypes(keywords)?
        && !has_long_mask(keywords)?
        && !kernel.get().is_outdated(py, inferences.cast::<PyList>()?)?
    {
        match ufunc.call(arguments, keywords) {
            // NumPy has refused the shapes before anything ran. `_call` says so in the user's names.
            Err(error) if generalized && error.is_instance_of::<PyValueError>(py) && error.traceback(py).is_none() => {}
            Ok(result) if keywords.is_none() => {
                return direct.cast::<DirectCalls>()?.get().learn(loops, arguments).map(|()| result);
            }
            result => return result,
        }
    }
    kernel.call_method(intern!(py, "_call"), arguments, keywords)
}

fn chooses_dtypes(keywords: Option<&Bound<PyDict>>) -> PyResult<bool> {
    let Some(keywords) = keywords else { return Ok(false) };
    let py = keywords.py();
    Ok(keywords.contains(intern!(py, "dtype"))?
        || keywords.contains(intern!(py, "signature"))?
        || keywords.contains(intern!(py, "sig"))?)
}

/// `kernbox._ufuncs.short_loops` may then run the call.
fn has_long_mask(keywords: Option<&Bound<PyDict>>) -> PyResult<bool> {
    let Some(keywords) = keywords else { return Ok(false) };
    let mask = keywords.get_item(intern!(keywords.py(), "where"))?;
    Ok(mask.is_some_and(|mask| mask.cast::<PyUntypedArray>().is_ok_and(|mask| mask.len() >= 256)))
}

/// Whatever else has `__array_ufunc__` or Arrow's interface may hold nulls, or choose dtypes of its own.
pub fn is_plain(argument: &Bound<PyAny>) -> bool {
    let (py, lacks) = (argument.py(), |name| matches!(argument.hasattr(name), Ok(false)));
    argument.is_exact_instance_of::<PyUntypedArray>()
        || argument.is_instance_of::<PyFloat>()
        || argument.is_instance_of::<PyInt>()
        || (lacks(intern!(py, "__array_ufunc__"))
            && lacks(intern!(py, "__arrow_c_array__"))
            && lacks(intern!(py, "__arrow_c_stream__")))
}
