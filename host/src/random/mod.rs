//! NumPy's and Python's random generators in kernels.
//!
//! A kernel borrows the state of a PCG64 or MT19937 generator and steps it for the commonest draws. Most other
//! single draws from PCG64 go to NumPy's C functions, in [`native`]. For everything else, the routine
//! `random.NAME` has the function `NAME` of `kernbox._running.random.draws` call the generator's own method.

mod copies;
mod locks;
mod native;
mod twister;

use std::sync::Arc;

use kernbox_compiler::RoutineId;
use kernbox_compiler::types::{Class, ObjectType, Type};
use kernbox_runtime::{Failure, RoutineCall};
use numpy::PyUntypedArray;
use pyo3::exceptions::{PyIndexError, PyOverflowError, PyTypeError, PyValueError, PyZeroDivisionError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyTuple};

pub use copies::CopiedGenerators;
pub use locks::{Locks, free_generator_locks, loan};
pub use native::ziggurat_layers;

use crate::errors::runtime_fault;
use crate::ffi::arrays;
use crate::interpreter::Interpreter;
use crate::package::imported;
use crate::values::{Access, Allowance, Decoder, Encoder, Objects, category_of, number_of};

/// Drawing takes as long as about this many arithmetic operations for each byte.
const WORK_PER_BYTE: u64 = 50;

pub fn is_generator(value: &Bound<PyAny>) -> PyResult<bool> {
    let class = value.get_type();
    Ok(matches!(
        (class.module()?.to_str()?, class.name()?.to_str()?),
        ("numpy.random" | "numpy.random._generator", "Generator")
            | ("numpy.random" | "numpy.random.mtrand", "RandomState")
            | ("random", "Random")
    ))
}

pub fn encode<'py>(encoder: &mut Encoder<'py>, value: &Bound<'py, PyAny>) -> PyResult<Type> {
    let (py, access) = (value.py(), encoder.access);
    let lent = match access {
        Access::Borrow => imported!(py, "kernbox._running.random.lending", "lend")?.call1((value,))?,
        _ => imported!(py, "kernbox._running.random.lending", "lend_state")?
            .call1((value, access == Access::WritableCopy))?,
    };
    let (class, fields, claim): (String, Bound<PyDict>, Option<_>) = lent.extract()?;
    if let Some::<(u64, Bound<PyUntypedArray>)>((key, keeps_the_loan)) = claim {
        encoder.frame.claims().push(key);
        arrays::keep(&mut encoder.frame, keeps_the_loan);
    }
    encoder.access = if access == Access::Borrow { access } else { Access::WritableCopy };
    let fields = fields.iter().map(|(name, field)| Ok((name.extract::<&str>()?.into(), encoder.push(&field)?)));
    let fields = fields.collect::<PyResult<_>>();
    encoder.access = access;
    Ok(Type::Object(Arc::new(ObjectType { class: Class::Library(class.into()), fields: fields? })))
}

pub fn decode<'py>(decoder: &mut Decoder<'_, 'py>, ty: &ObjectType, mut words: &[u64]) -> PyResult<Bound<'py, PyAny>> {
    let fields = decoder.values(ty.fields.iter().map(|(_, ty)| ty), &mut words)?;
    imported!(decoder.py(), "kernbox._running.random.lending", "restore")?.call1(PyTuple::new(decoder.py(), fields)?)
}

/// Runs the routine `random.NAME`. Those that need no Python come in the middle of a draw, so they must not poll.
pub fn routine(name: &str, call: &mut RoutineCall, interpreter: &mut Interpreter) -> Result<(), Failure> {
    // The streams depend on every bit of the C library's functions.
    let of_c_library = match call.routine.id {
        RoutineId::NativeDraw => return native::draw(call),
        RoutineId::Twist => return twister::twist(call),
        RoutineId::Exponential => f64::exp,
        RoutineId::Logarithm => f64::ln,
        _ => return interpreter.in_python(|py, interpreter| in_python(py, name, call, interpreter)),
    };
    call.answer(of_c_library(f64::from_bits(call.arguments.first().copied().unwrap_or(0))).to_bits());
    Ok(())
}

/// A function that fills an array is a generator, which yields before each step the bytes that it will need.
fn in_python(py: Python, name: &str, call: &mut RoutineCall, interpreter: &mut Interpreter) -> Result<(), Failure> {
    let result = start(py, name, call).map_err(|error| failure(py, error, call, interpreter))?;
    let Ok(steps) = result.cast::<PyIterator>() else { return Ok(()) };
    let mut steps = steps.clone();
    let mut bytes = 0;
    loop {
        let next = call.with_scratch(bytes, |call| {
            let next = steps.next().map(|step| step?.extract::<usize>()).transpose();
            next.map_err(|error| failure(py, error, call, interpreter))
        })?;
        let Some(next) = next else { return Ok(()) };
        // Python itself runs signal handlers and other threads between the steps.
        call.require_time_for((next as u64).saturating_mul(WORK_PER_BYTE))?;
        bytes = next;
    }
}

/// Calls the function, and answers with its result if the routine has one.
fn start<'py>(py: Python<'py>, name: &str, call: &mut RoutineCall) -> PyResult<Bound<'py, PyAny>> {
    let (objects, mut words) = (Objects::default(), call.arguments);
    let allowance = Allowance::within(call.limits());
    let mut decoder = Decoder::new(py, call.buffers, &objects, &[]);
    decoder.allowance = allowance;
    let arguments = decoder.values(&call.routine.arguments, &mut words)?;
    let function = imported!(py, "kernbox._running.random.draws", "ROUTINES")?.get_item(name)?;
    let result = function.call1(PyTuple::new(py, arguments)?)?;
    if let Type::Scalar(expected) = call.routine.result {
        match number_of(&result, &category_of(&result)?)? {
            Some((scalar, [word, _])) if scalar.number == expected.number => call.answer(word),
            _ => return Err(runtime_fault(py, format_args!("NumPy drew {result:?} and not a {expected}"))),
        }
    }
    Ok(result)
}

fn failure(py: Python, error: PyErr, call: &RoutineCall, interpreter: &mut Interpreter) -> Failure {
    // Its frames hold views of memory that is only borrowed.
    error.set_traceback(py, None);
    let class = match () {
        () if error.is_instance_of::<PyValueError>(py) => "builtins.ValueError",
        () if error.is_instance_of::<PyTypeError>(py) => "builtins.TypeError",
        () if error.is_instance_of::<PyIndexError>(py) => "builtins.IndexError",
        () if error.is_instance_of::<PyOverflowError>(py) => "builtins.OverflowError",
        () if error.is_instance_of::<PyZeroDivisionError>(py) => "builtins.ZeroDivisionError",
        () => return interpreter.interrupt(error),
    };
    call.raise(class, error.value(py).to_string())
}
