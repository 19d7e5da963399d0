//! The routines that call a generator's own method, through `kernbox._running.random.draws`.

use kernbox_compiler::types::Type;
use kernbox_runtime::{Failure, RoutineCall};
use pyo3::exceptions::{PyIndexError, PyOverflowError, PyTypeError, PyValueError, PyZeroDivisionError};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple};

use super::{Caller, lent_generator};
use crate::errors::runtime_fault;
use crate::package::imported;
use crate::values::{Allowance, Decoder, Objects, category_of, number_of};

/// Drawing takes as long as about this many arithmetic operations for each byte.
const WORK_PER_BYTE: u64 = 50;

/// A function that fills an array is a generator, which yields before each step the bytes that it will need.
pub fn run(py: Python, call: &mut RoutineCall, caller: &mut Caller) -> Result<(), Failure> {
    let result = start(py, call).map_err(|error| failure(py, error, call, caller))?;
    let Ok(steps) = result.cast::<PyIterator>() else { return Ok(()) };
    let mut steps = steps.clone();
    let mut bytes = 0;
    loop {
        let next = call.with_scratch(bytes, |call| {
            let next = steps.next().map(|step| step?.extract::<usize>()).transpose();
            next.map_err(|error| failure(py, error, call, caller))
        })?;
        let Some(next) = next else { return Ok(()) };
        // Python itself runs signal handlers and other threads between the steps.
        call.require_time_for((next as u64).saturating_mul(WORK_PER_BYTE))?;
        bytes = next;
    }
}

/// Calls the function, and answers with its result if the routine has one. It gets the lent generator first, if that
/// has the state.
fn start<'py>(py: Python<'py>, call: &mut RoutineCall) -> PyResult<Bound<'py, PyAny>> {
    let (objects, mut words) = (Objects::default(), call.arguments);
    let lent = lent_generator(py, call.buffers, words.first().copied().unwrap_or_default())?;
    let generator = lent.filter(|&(_, is_held)| !is_held).map_or(py.None().into_bound(py), |(generator, _)| generator);
    let allowance = Allowance::within(call.limits());
    let mut decoder = Decoder::new(py, call.buffers, &objects, &[]);
    decoder.allowance = allowance;
    let mut arguments = decoder.values(&call.routine.arguments, &mut words)?;
    arguments.insert(0, generator);
    let function = imported!(py, "kernbox._running.random.draws", "ROUTINES")?.get_item(call.routine.id.name)?;
    let result = function.call1(PyTuple::new(py, arguments)?)?;
    if let Type::Scalar(expected) = call.routine.result {
        match number_of(&result, &category_of(&result)?)? {
            Some((scalar, [word, _])) if scalar.number == expected.number => call.answer(word),
            _ => return Err(runtime_fault(py, format_args!("NumPy drew {result:?} and not a {expected}"))),
        }
    }
    Ok(result)
}

fn failure(py: Python, error: PyErr, call: &RoutineCall, caller: &mut Caller) -> Failure {
    // Its frames hold views of memory that is only borrowed.
    error.set_traceback(py, None);
    let class = match () {
        () if error.is_instance_of::<PyValueError>(py) => "builtins.ValueError",
        () if error.is_instance_of::<PyTypeError>(py) => "builtins.TypeError",
        () if error.is_instance_of::<PyIndexError>(py) => "builtins.IndexError",
        () if error.is_instance_of::<PyOverflowError>(py) => "builtins.OverflowError",
        () if error.is_instance_of::<PyZeroDivisionError>(py) => "builtins.ZeroDivisionError",
        () => return caller.interrupt(error),
    };
    call.raise(class, error.value(py).to_string())
}
