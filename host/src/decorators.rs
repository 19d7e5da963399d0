//! Checks what Python's decorators are given, by the rules that the compiler has for those of a text.

use std::collections::BTreeMap;

use kernbox_compiler::outline::{self, Calling, Compound, Unavailable, Value, options, stencils};
use kernbox_compiler::types::{Constant, Name, Scalar};
use kernbox_compiler::{Diagnostic, Dialect, Options};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PySet, PyString};

use crate::errors::{attempted, refusal};
use crate::package::imported;

/// So many axes, or flags, are looked at.
const MAX_ITEMS: usize = 1000;

/// An object as the data that options are made of, down to a depth. Anything else keeps only its truth and its text.
fn plain(object: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
    let py = object.py();
    let items = || if depth > 0 { attempted(py, object.try_iter()) } else { Ok(None) };
    Ok(match () {
        () if object.is_none() => Value::Constant(Constant::None),
        () if let Ok(text) = object.cast::<PyString>() => Value::Constant(Constant::Str(text.to_string_lossy().into())),
        () if !object.is_instance_of::<PyBool>()
            && let Ok(integer) = object.extract::<i128>() =>
        {
            Value::Constant(Constant::BigInt(kernbox_compiler::BigInt::from(integer).into()))
        }
        () if let Ok(truth) = object.extract::<bool>() => Value::Number(Scalar::BOOL, [truth.into(), 0]),
        () if object.is_instance(imported!(py, "numbers", "Real")?)? => {
            Value::Number(Scalar::FLOAT, [object.extract::<f64>()?.to_bits(), 0])
        }
        () if let Some(items) = items()? => {
            let kind = if object.is_instance_of::<PySet>() { Compound::Set } else { Compound::Tuple };
            Value::Compound(kind, items.take(MAX_ITEMS).map(|item| plain(&item?, depth - 1)).collect::<PyResult<_>>()?)
        }
        () if !object.is_truthy()? => Value::Number(Scalar::BOOL, [0, 0]),
        () => Value::Unavailable(Unavailable { name: object.repr()?.to_string(), reason: "", hint: "" }.into()),
    })
}

fn bad_value(mistake: Diagnostic) -> PyErr {
    PyValueError::new_err(mistake.message)
}

fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

/// All but `locals`.
pub fn options_in(decorator: &str, given: &Bound<PyDict>) -> PyResult<(Options, Calling)> {
    let mut read = BTreeMap::new();
    for (name, value) in given {
        if let Some(name) = Some(name.extract::<&str>()?).filter(|name| options::is_read(name)) {
            read.insert(name.into(), plain(&value, 1)?);
        }
    }
    options::read_options(decorator, &read).map_err(bad_value)
}

type Summary = (bool, bool, bool, Option<f64>, Option<u64>);

/// Whether they choose Numba's dialect, NumPy's errors and threads; and their limits of time and memory.
#[pyfunction]
pub fn check_options(decorator: &str, given: &Bound<PyDict>, extra: Vec<String>) -> PyResult<Summary> {
    for name in given.keys() {
        options::check_option(decorator, name.extract()?, &borrowed(&extra))
            .map_err(|it| PyTypeError::new_err(it.message))?;
    }
    let (options, Calling { timeout, memory, .. }) = options_in(decorator, given)?;
    Ok((options.dialect == Dialect::Numba, options.numpy_errors, options.parallel, timeout, memory))
}

#[pyfunction]
pub fn seconds(timeout: &Bound<PyAny>, name: &str) -> PyResult<f64> {
    options::seconds(&plain(timeout, 0)?, name).map_err(bad_value)
}

#[pyfunction]
#[pyo3(signature = (memory, name = "memory"))]
pub fn byte_count(memory: &Bound<PyAny>, name: &str) -> PyResult<u64> {
    options::byte_count(&plain(memory, 0)?, name).map_err(bad_value)
}

#[pyfunction]
pub fn suggestion(name: &str, known: Vec<String>) -> String {
    options::suggestion(name, &borrowed(&known))
}

/// The core dimensions of each operand of a gufunc, and how many are inputs.
#[pyfunction]
pub fn read_layout(layout: &str, has_signatures: bool) -> PyResult<(Vec<Vec<String>>, usize)> {
    let (inputs, outputs) = outline::read_layout(layout, has_signatures).map_err(bad_value)?;
    let names = |core: &Vec<Name>| core.iter().map(Name::to_string).collect();
    Ok((inputs.iter().chain(&outputs).map(names).collect(), inputs.len()))
}

#[pyfunction]
pub fn standard_positions(parameters: Vec<String>, given: &Bound<PyAny>) -> PyResult<Vec<usize>> {
    stencils::check_parameters(&borrowed(&parameters)).map_err(|mistake| PyTypeError::new_err(mistake.message))?;
    stencils::standard_positions(&borrowed(&parameters), plain(given, 1)?.as_listed()).map_err(bad_value)
}

#[pyfunction]
pub fn given_neighborhood(given: &Bound<PyAny>) -> PyResult<stencils::Neighborhood> {
    stencils::given_neighborhood(&plain(given, 2)?).map_err(bad_value)
}

/// `value_of` takes the text of an offset, and gives `None` if that is not constant.
#[pyfunction]
pub fn written_neighborhood(
    text: &str,
    relative: Vec<String>,
    value_of: &Bound<PyAny>,
) -> PyResult<stencils::Neighborhood> {
    let mut raised = None;
    let number =
        |offset: &str| value_of.call1((offset,)).and_then(|it| it.extract()).map_err(|it| raised = Some(it)).ok()?;
    stencils::written_neighborhood(text, &borrowed(&relative), "constants", number)
        .map_err(|mistake| raised.unwrap_or_else(|| refusal(value_of.py(), &mistake.message, &mistake.hint)))
}
