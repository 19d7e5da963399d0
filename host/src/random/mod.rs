//! NumPy's and Python's random generators in kernels.
//!
//! A kernel makes the commonest draws itself, from the bits in a [`kernbox_runtime::random::Stream`]. [`turns`] says when
//! it gets one for a lent generator; until then its bits come from the generator. Most other single draws go to NumPy's
//! C functions, in [`native`]. The rest are left to the generator's own [`methods`].

mod copies;
mod loans;
mod methods;
mod native;
mod states;
mod turns;
mod twister;

use std::sync::{Mutex, PoisonError};

use kernbox_compiler::layout::{RANDOM_ALGORITHM, RANDOM_KEY};
use kernbox_compiler::types::{Constant, ObjectType, Type};
use kernbox_compiler::{Provider, RoutineId};
use kernbox_runtime::random::state_in;
use kernbox_runtime::{Buffers, Failure, RoutineCall};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

pub use copies::CopiedGenerators;
pub use loans::Loan;
pub use native::ziggurat_layers;
pub use states::{bit_generator_class, read_state, twister_state, write_state};
pub use turns::{Turn, free_generator_locks};
pub use twister::Twister;

use crate::errors::stopped;
use crate::ffi::arrays::Array;
use crate::interpreter::{Interpreter, with_gil};
use crate::package::imported;
use crate::values::{Access, Decoder, Encoder, lend};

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
    let (class, state, is_narrow, layers, key): (PyBackedStr, Array, bool, Option<Array>, Option<u64>) =
        lent.extract()?;
    if let Some(key) = key {
        encoder.frame.claims().push(key);
    }
    let state_access = if access == Access::Borrow { access } else { Access::WritableCopy };
    let mut field = |array| lend(&array, &mut encoder.frame, state_access).map(Type::Array);
    let state = ("_state", field(state)?);
    let output = if is_narrow { "numpy.uint32" } else { "numpy.uint64" };
    let output = ("_output", Type::Constant(Constant::Library(output.into())));
    Ok(match layers {
        None => Type::library_object(&class, [state, output]),
        Some(layers) => Type::library_object(&class, [state, output, ("_layers", field(layers)?)]),
    })
}

pub fn decode<'py>(decoder: &mut Decoder<'_, 'py>, ty: &ObjectType, mut words: &[u64]) -> PyResult<Bound<'py, PyAny>> {
    let py = decoder.py();
    if let Some((generator, _)) = lent_generator(py, decoder.buffers, words[0])? {
        return Ok(generator);
    }
    let state = decoder.value(&ty.fields[0].1, &mut words)?;
    let generator = imported!(py, "kernbox._running.random.lending", "restore")?.call1((ty.class.name(), state))?;
    if let Some((state, _)) = decoder.origins.as_mut().and_then(|origins| origins.last_mut()) {
        *state = generator.clone();
    }
    Ok(generator)
}

/// The generator whose state this is, if it is lent, and whether the kernel holds that. A sandbox is lent none,
/// whatever its memory says.
fn lent_generator<'py>(
    py: Python<'py>,
    buffers: &mut Buffers,
    state: u64,
) -> PyResult<Option<(Bound<'py, PyAny>, bool)>> {
    let is_resident = buffers.is_resident();
    let words = state_in(buffers, state).map_err(|failure| stopped(py, &failure))?;
    let (key, is_held) = (words[RANDOM_KEY], words[RANDOM_ALGORITHM] != 0);
    let loan = (key != 0 && !is_resident).then(|| Loan::find(py, key)).transpose()?;
    Ok(loan.map(|loan| (loan.get().source.generator.bind(py).clone(), is_held)))
}

/// Who draws.
pub enum Caller<'a> {
    /// The thread that made the call.
    Own(&'a mut Interpreter),
    /// Any thread of a parallel loop, with a place for the exception that ends it. The loop holds every state.
    Task(&'a Mutex<Option<PyErr>>),
}

impl Caller<'_> {
    fn interpreter(&mut self) -> Result<&mut Interpreter, Failure> {
        match self {
            Self::Own(interpreter) => Ok(interpreter),
            Self::Task(_) => Err(Failure::Fault("a task does not hold this generator".into())),
        }
    }

    fn interrupt(&mut self, error: PyErr) -> Failure {
        match self {
            Self::Own(interpreter) => return interpreter.interrupt(error),
            Self::Task(place) => _ = place.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error),
        }
        Failure::Interrupted
    }

    fn in_python(&mut self, action: impl FnOnce(Python, &mut Caller) -> Result<(), Failure>) -> Result<(), Failure> {
        match self {
            Self::Own(interpreter) => interpreter.in_python(|py, this| action(py, &mut Caller::Own(this))),
            Self::Task(_) => with_gil(|py| action(py, self)),
        }
    }

    fn enter(&mut self, action: impl FnOnce(Python) -> PyResult<()>) -> Result<(), Failure> {
        self.in_python(|py, this| action(py).map_err(|error| this.interrupt(error)))
    }
}

/// Runs a routine that draws. Those that need no Python come in the middle of a draw, so they must not poll.
pub fn routine(call: &mut RoutineCall, caller: &mut Caller) -> Result<(), Failure> {
    let mut key_in = |state| state_in(call.buffers, state).map(|words| words[RANDOM_KEY]);
    match (call.routine.id, call.arguments) {
        (RoutineId::NativeDraw, _) => native::draw(call, caller),
        (RoutineId::Layers, _) => native::copy_layers(call, caller),
        (RoutineId::HoldState, &[state, draws]) => {
            let key = key_in(state)?;
            let is_held = caller.interpreter()?.with_turn(|turn| turn.charge(key, draws))?;
            call.answer(is_held.into());
            Ok(())
        }
        (RoutineId::FetchNormal, &[state]) => {
            let key = key_in(state)?;
            caller.interpreter()?.with_turn(|turn| turn.loan(key).map(|loan| with_gil(|py| loan.check_out_normal(py))))
        }
        (id, _) if id.provider == Provider::Python => caller.in_python(|py, caller| methods::run(py, call, caller)),
        (id, _) => Err(Failure::Fault(format!("`{}` cannot be called in this way", id.name))),
    }
}
