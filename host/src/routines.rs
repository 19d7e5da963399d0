//! The routines that need Python.
//!
//! Those that draw are left to [`crate::random`]. Any other, `FAMILY.NAME`, is the entry `NAME` of
//! `kernbox._running.routines.ROUTINES`.

use kernbox_compiler::types::{Class, Type};
use kernbox_compiler::{Effect, Routine, RoutineId};
use kernbox_runtime::random::Draw;
use kernbox_runtime::{
    Arguments, Buffers, Embedder, Failure, LastingTable, Limits, RoutineCall, TaskRoutines, signals,
};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::callbacks::{Caller, filled};
use crate::errors::{location_tuple, runtime_fault, with_frames};
use crate::interpreter::{Interpreter, stop_if_asked, with_gil};
use crate::package::imported;
use crate::sharing::{NUMBA, Session};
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

    #[inline]
    fn draw(&mut self, key: u64, what: Draw) -> Result<u64, Failure> {
        self.interpreter.with_turn(|turn| turn.draw(key, what))
    }

    fn begin_parallel_draws(&mut self) -> Result<Option<TaskRoutines>, Failure> {
        // A task may need the GIL for a draw.
        if self.interpreter.session.as_ref().is_some_and(|session| session.needs_gil()) {
            return Ok(None);
        }
        self.interpreter.begin_parallel_draws()
    }

    fn end_parallel_draws(&mut self) {
        self.interpreter.end_parallel_draws();
    }

    fn lasting_table(&mut self) -> Option<LastingTable> {
        self.interpreter.session.as_mut()?.take_table()
    }

    fn begin(&mut self, frame: &Arguments) {
        self.interpreter.session.iter_mut().for_each(|session| session.links.anchor(frame));
    }

    fn poll(&mut self) -> Result<(), Failure> {
        self.check_watch()?;
        if !self.interpreter.session.as_ref().is_some_and(|session| session.needs_gil()) {
            return self.interpreter.poll();
        }
        with_gil(|py| py.check_signals().map_err(|error| self.interpreter.interrupt(error)))
    }

    fn pause(&mut self, buffers: &mut Buffers) -> Result<(), Failure> {
        self.check_watch()?;
        let Some(session) = &mut self.interpreter.session else { return self.interpreter.poll() };
        if session.is_pause_due() {
            let give_way = |py: Python<'_>| stop_if_asked(py).map(|_| py.detach(|| ()));
            self.decode(buffers, |session, decoder| {
                Session::call_python(session, decoder, (&[], &[]), |nothing| give_way(nothing.py()))
            })?;
        } else if !session.needs_gil() {
            self.interpreter.share_gil();
        }
        Ok(())
    }

    fn routine(&mut self, call: &mut RoutineCall) -> Result<(), Failure> {
        let id = call.routine.id;
        let name = || id.name.rsplit('.').next().unwrap_or_default();
        if id.is_for_trusted_code() && call.buffers.is_resident() {
            return Err(Failure::Fault(format!("a sandbox has no routine `{}`", id.name)));
        }
        match id.effect {
            Effect::Draws => crate::random::routine(call, &mut crate::random::Caller::Own(self.interpreter)),
            _ if id == RoutineId::Callback => self.among_others(call.limits(), |this| this.callback(call)),
            _ if id.runs_users_python() => self.among_others(call.limits(), |this| this.text(name(), call)),
            _ => self.text(name(), call),
        }
    }
}

impl Host<'_> {
    fn check_watch(&mut self) -> Result<(), Failure> {
        if !self.interpreter.watch.as_mut().is_some_and(|watch| watch.is_due()) {
            return Ok(());
        }
        with_gil(|py| {
            let checked = self.interpreter.watch.iter().try_for_each(|watch| watch.check(py, self.caller.captures));
            checked.map_err(|error| self.interpreter.interrupt(error))
        })
    }

    /// The user's code may do anything, and wait for any thread.
    fn among_others(
        &mut self,
        limits: Limits,
        run: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let runs_alone = self.interpreter.numba_turn.take().map(|turn| with_gil(|_| drop(turn))).is_some();
        run(self)?;
        signals::reclaim();
        if runs_alone {
            self.interpreter.numba_turn = Some(self.interpreter.enter(|py| NUMBA.take(py, limits))?);
        }
        limits.check_time()
    }

    fn callback(&mut self, call: &mut RoutineCall) -> Result<(), Failure> {
        self.interpreter.in_python(|py, interpreter| {
            let callbacks = interpreter.callbacks.as_mut().ok_or(Failure::Fault("no callback was expected".into()))?;
            let ended = callbacks.call(py, call, &self.caller, interpreter.session.as_deref_mut());
            ended.map_err(|error| interpreter.interrupt(error))
        })
    }

    /// Runs Python code that needs the kernel's values. If it raises, the call ends with that exception.
    fn decode(
        &mut self,
        buffers: &mut Buffers,
        run: impl FnOnce(Option<&mut Session>, &mut Decoder) -> PyResult<()>,
    ) -> Result<(), Failure> {
        self.interpreter.in_python(|py, interpreter| {
            let (session, callbacks) = (interpreter.session.as_deref_mut(), interpreter.callbacks.as_deref());
            let lent =
                callbacks.map(|it| it.lent(py)).or_else(|| session.as_ref().map(|it| it.lent(py))).unwrap_or_default();
            let mut decoder = Decoder::new(py, buffers, &self.caller.captures.objects, &lent);
            decoder.raised = callbacks.map(|callbacks| &callbacks.raised);
            decoder.follows_numba = self.caller.follows_numba;
            let ended = run(session, &mut decoder);
            drop(decoder);
            ended.map_err(|error| interpreter.interrupt(error))
        })
    }

    fn text(&mut self, name: &str, call: &mut RoutineCall) -> Result<(), Failure> {
        let (routine, limits, words) = (call.routine, call.limits(), call.arguments);
        let mut answers = Vec::new();
        let shows_kept =
            call.buffers.is_lasting() && routine.arguments.iter().any(|ty| ty.any(&mut Type::is_kept_instance));
        let needs_originals = routine.id.runs_users_python() || shows_kept;
        self.decode(call.buffers, |session, decoder| {
            let (py, objects) = (decoder.py(), decoder.objects);
            let mut answer = |arguments: Bound<PyTuple>| {
                let mut arguments: Vec<_> = arguments.iter().map(Bound::unbind).collect();
                if routine.id == RoutineId::Warn {
                    let trace = PyTuple::new(py, routine.trace.iter().map(location_tuple))?;
                    arguments.extend([trace, PyTuple::new(py, objects.all(py))?].map(|it| it.into_any().unbind()));
                }
                split(&run(name, routine, PyTuple::new(py, arguments)?)?, &routine.result, &mut answers)
            };
            if needs_originals && session.as_ref().is_some_and(|session| session.can_pause()) {
                return Session::call_python(session, decoder, (&routine.arguments, words), answer);
            }
            (decoder.allowance, decoder.only_shows, decoder.follows_numba) = (Allowance::within(limits), true, false);
            decoder.allowance.start_formatting();
            let arguments =
                Session::decode(session, decoder, |decoder| decoder.values(&routine.arguments, &mut &words[..]))?;
            answer(PyTuple::new(py, arguments)?)
        })?;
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

fn run<'py>(name: &str, routine: &Routine, arguments: Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
    let py = arguments.py();
    imported!(py, "kernbox._running.routines", "ROUTINES")?.get_item(name)?.call1(arguments).or_else(|error| {
        // Frames would keep the arguments, and an array among them is valid only during the call.
        let exception = error.into_value(py).into_bound(py).into_any();
        exception.setattr("__cause__", py.None())?;
        exception.setattr("__context__", py.None())?;
        Err(PyErr::from_value(with_frames(exception, &routine.trace)?))
    })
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
