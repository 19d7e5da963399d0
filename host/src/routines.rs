//! The routines that need Python.
//!
//! Those that draw are left to [`crate::random`]. Any other, `FAMILY.NAME`, is the entry `NAME` of
//! `kernbox._running.routines.ROUTINES`.

use kernbox_compiler::types::{Class, Type};
use kernbox_compiler::{Effect, RoutineId};
use kernbox_runtime::{Embedder, Failure, Limits, RoutineCall, signals};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::callbacks::{Caller, filled};
use crate::errors::{location_tuple, runtime_fault, with_frames};
use crate::interpreter::Interpreter;
use crate::package::imported;
use crate::values::{Allowance, Decoder, Text, category_of, number_of};

/// The interpreter, and the kernel that is running.
pub struct Host<'a> {
    pub interpreter: &'a mut Interpreter,
    pub caller: Caller<'a>,
}

/// Part of a routine's result.
enum Answer {
    Word(u64),
    Text(Text, Vec<u8>),
}

impl Embedder for Host<'_> {
    fn claim(&mut self, keys: &[u64], limits: Limits) -> Result<(), Failure> {
        self.interpreter.claim(keys, limits)
    }

    fn poll(&mut self) -> Result<(), Failure> {
        self.interpreter.poll()
    }

    fn routine(&mut self, call: &mut RoutineCall) -> Result<(), Failure> {
        let (id, name) = (call.routine.id, call.routine.id.name.rsplit('.').next().unwrap_or_default());
        if id.is_for_trusted_code() && call.buffers.is_resident() {
            return Err(Failure::Fault(format!("a sandbox has no routine `{}`", id.name)));
        }
        match id.effect {
            Effect::Draws => crate::random::routine(name, call, self.interpreter),
            _ if id == RoutineId::Callback => self.callback(call),
            _ => self.text(name, call),
        }
    }
}

impl Host<'_> {
    fn callback(&mut self, call: &mut RoutineCall) -> Result<(), Failure> {
        self.interpreter.in_python(|py, interpreter| {
            let callbacks = interpreter.callbacks.as_mut().ok_or(Failure::Fault("no callback was expected".into()))?;
            callbacks.call(py, call, &self.caller).map_err(|error| interpreter.interrupt(error))
        })?;
        signals::reclaim();
        call.limits().check_time()
    }

    fn text(&mut self, name: &str, call: &mut RoutineCall) -> Result<(), Failure> {
        let (routine, limits) = (call.routine, call.limits());
        let mut answers = Vec::new();
        let (objects, callbacks) = (&self.caller.captures.objects, self.interpreter.callbacks.take());
        let outcome = self.interpreter.enter(|py| {
            let lent = callbacks.as_ref().map(|callbacks| callbacks.lent(py)).unwrap_or_default();
            let mut decoder = Decoder::new(py, call.buffers, objects, &lent);
            decoder.raised = callbacks.as_ref().map(|callbacks| &callbacks.raised);
            decoder.allowance = Allowance::within(limits);
            decoder.allowance.start_formatting();
            let mut arguments = decoder.values(&routine.arguments, &mut &call.arguments[..])?;
            if routine.id == RoutineId::Warn {
                let trace = PyTuple::new(py, routine.trace.iter().map(location_tuple))?;
                arguments.extend([trace, PyTuple::new(py, objects.all(py))?].map(Bound::into_any));
            }
            let arguments = PyTuple::new(py, arguments)?;
            match imported!(py, "kernbox._running.routines", "ROUTINES")?.get_item(name)?.call1(arguments) {
                Ok(result) => split(&result, &routine.result, &mut answers),
                Err(error) => {
                    // Frames would keep the arguments, and an array among them is valid only during the call.
                    let exception = error.into_value(py).into_bound(py).into_any();
                    exception.setattr("__cause__", py.None())?;
                    exception.setattr("__context__", py.None())?;
                    Err(PyErr::from_value(with_frames(exception, &routine.trace)?))
                }
            }
        });
        self.interpreter.callbacks = callbacks;
        outcome?;
        // A generator's consumer may have done anything meanwhile.
        if routine.id == RoutineId::HandOver {
            signals::reclaim();
        }
        for answer in answers {
            match answer {
                Answer::Word(word) => call.answer(word),
                Answer::Text(text, units) => {
                    let handle = filled(call.buffers, &units)?;
                    [handle, 0, (units.len() / text.unit_size()) as u64, 0]
                        .into_iter()
                        .for_each(|word| call.answer(word));
                }
            }
        }
        // The module counts a routine as little work, so its own polls may be far apart.
        limits.check_time()
    }
}

fn split(value: &Bound<PyAny>, ty: &Type, answers: &mut Vec<Answer>) -> PyResult<()> {
    match ty {
        Type::Constant(_) => {}
        Type::Tuple(items) => {
            value.cast::<PyTuple>()?.iter().zip(items.iter()).try_for_each(|(item, ty)| split(&item, ty, answers))?;
        }
        Type::Scalar(_) if let Some((_, words)) = number_of(value, &category_of(value)?)? => {
            answers.extend(words.into_iter().take(ty.word_count()).map(Answer::Word));
        }
        Type::Object(object)
            if let Class::Library(class) = &object.class
                && let Some(text) = Text::named(class) =>
        {
            let mut units = Vec::new();
            text.write_units(value, &mut units)?;
            answers.push(Answer::Text(text, units));
        }
        _ => return Err(runtime_fault(value.py(), format_args!("a routine cannot answer with a {ty}"))),
    }
    Ok(())
}
