//! NumPy's and Python's random generators in kernels.
//!
//! A kernel steps PCG64 and MT19937 itself for the commonest draws, on a copy of the state. [`turns`] says when it gets
//! one; until then its bits come from the generator. Most other single draws of a `Generator` go to NumPy's C functions,
//! in [`native`]. For everything else, the routine `random.NAME` has the function `NAME` of
//! `kernbox._running.random.draws` call the generator's own method.

mod copies;
mod loans;
mod native;
mod states;
mod turns;
mod twister;

use std::sync::Arc;

use kernbox_compiler::RoutineId;
use kernbox_compiler::types::{Class, ObjectType, Type};
use kernbox_runtime::stack::on_thread_stack;
use kernbox_runtime::{Failure, RoutineCall};
use numpy::PyUntypedArray;
use pyo3::exceptions::{PyIndexError, PyOverflowError, PyTypeError, PyValueError, PyZeroDivisionError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyString, PyTuple};

pub use copies::CopiedGenerators;
pub use loans::Loan;
pub use native::ziggurat_layers;
pub use states::{read_state, twister_state, write_state};
pub use turns::{Turn, free_generator_locks};
pub use twister::Twister;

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
    let mut fields = decoder.values(ty.fields.iter().take(2).map(|(_, ty)| ty), &mut words)?;
    fields.insert(0, PyString::new(decoder.py(), ty.class.name()).into_any());
    let restore = imported!(decoder.py(), "kernbox._running.random.lending", "restore")?;
    let generator = restore.call1(PyTuple::new(decoder.py(), fields)?)?;
    if let Some((state, _)) = decoder.origins.as_mut().and_then(|origins| origins.last_mut()) {
        *state = generator.clone();
    }
    Ok(generator)
}

/// The first words of the array that starts at this word of a routine's arguments.
fn state_in<'a, const LENGTH: usize>(
    call: &'a mut RoutineCall,
    start: usize,
) -> Result<&'a mut [u64; LENGTH], Failure> {
    let unsound = || Failure::Fault("this is not the state of a generator".into());
    let &[handle, offset] = call.arguments.get(start..).and_then(<[_]>::first_chunk).ok_or_else(unsound)?;
    let bytes = call.buffers.bytes_mut(handle)?.get_mut(offset as usize..).and_then(|it| it.get_mut(..8 * LENGTH));
    bytes.and_then(|bytes| bytemuck::try_cast_slice_mut(bytes).ok()?.first_chunk_mut()).ok_or_else(unsound)
}

/// Runs the routine `random.NAME`. Those that need no Python come in the middle of a draw, so they must not poll.
/// A bit generator of a user's may call CPython.
pub fn routine(name: &str, call: &mut RoutineCall, interpreter: &mut Interpreter) -> Result<(), Failure> {
    // The streams depend on every bit of the C library's functions.
    let of_c_library = match call.routine.id {
        RoutineId::NextBits => return on_thread_stack(|| native::next(call, interpreter)),
        RoutineId::NativeDraw => return on_thread_stack(|| native::draw(call, interpreter)),
        RoutineId::LegacyNormal => return native::legacy_normal(call, interpreter),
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
