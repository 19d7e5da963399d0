//! A kernel as it was compiled for one list of argument types.

use kernbox_compiler::types::Type;
use kernbox_compiler::{Compiled, InputId, Request, RoutineId};
use kernbox_runtime::{Failure, Frame, Limits, Outcome, Program};
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use super::compile::{contained, contained_fallible};
use super::plain_results::PlainResult;
use crate::callbacks::{Callbacks, Caller};
use crate::errors::{self, LocationTuple, location_tuple};
use crate::interpreter::Interpreter;
use crate::resolve::{Captures, Watch};
use crate::routines::Host;
use crate::sharing::{NUMBA, Session};
use crate::values::{Decoder, Encoder, Objects, type_objects};

#[pyclass(frozen, module = "kernbox._native")]
pub struct Specialization {
    pub(super) request: Request,
    pub(super) program: Program,
    pub(super) captures: Captures,
    /// For its result, or for each step of its generator.
    pub(super) plain: PlainResult,
    pub(super) follows_numba: bool,
    /// Whether its author may rely on the GIL, which Numba would hold, to keep other threads' calls from its arguments.
    pub(super) runs_alone: bool,
    pub(super) versions: super::short_lengths::Versions,
}

impl Specialization {
    pub fn compiled(&self) -> &Compiled {
        self.program.compiled()
    }

    pub fn objects(&self) -> &Objects {
        &self.captures.objects
    }

    /// The hidden inputs as they are now, unless one has changed its type.
    pub fn encode_inputs<'py>(&self, py: Python<'py>) -> PyResult<Option<Encoder<'py>>> {
        self.captures.encode(py, self.program.compiled().inputs.iter().map(|(id, _)| id.0 as usize))
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn argument_types(&self) -> &[Type] {
        &self.request.arguments
    }

    pub fn input_value<'py>(&self, py: Python<'py>, id: InputId) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.captures.read_input(py, id.0 as usize)
    }

    pub fn has_inputs(&self) -> bool {
        !self.program.compiled().inputs.is_empty()
    }

    /// Whether it rests on any global or closure variable that is not a module, a class or a function.
    pub fn reads_variables(&self, py: Python) -> bool {
        self.has_inputs() || self.captures.guards_data(py)
    }

    #[inline]
    pub fn is_plainly_current(&self, py: Python) -> bool {
        self.captures.are_plainly_unchanged(py)
    }

    /// What its callbacks need during a call, made now if the call has none yet. `None` if it has no callbacks.
    pub fn callbacks_in<'a>(&self, interpreter: &'a mut Interpreter) -> Option<&'a mut Callbacks> {
        let has_any = self.compiled().routines.iter().any(|routine| routine.id == RoutineId::Callback);
        has_any.then(|| &mut **interpreter.callbacks.get_or_insert_default())
    }

    #[inline]
    pub fn take_turn(&self, py: Python, interpreter: &mut Interpreter, limits: Limits) -> PyResult<()> {
        if self.runs_alone {
            interpreter.numba_turn = Some(NUMBA.take(py, limits)?);
        }
        Ok(())
    }

    /// Writes the containers and instances that the encoder has left for later.
    #[inline]
    pub fn session(&self, py: Python, encoder: &mut Encoder, limits: Limits) -> PyResult<Option<Box<Session>>> {
        Session::begin(py, encoder, (self.compiled(), self.objects()), limits)
    }

    /// Leaves the GIL as it found it, held or not.
    #[inline(always)]
    pub fn run<'a, K>(
        &'a self,
        frame: &'a mut Frame<K>,
        limits: Limits,
        interpreter: &mut Interpreter,
    ) -> (anyhow::Result<Outcome<'a>>, &'a Frame<K>) {
        self.hosting(interpreter, |host| self.program.run(frame, limits, host))
    }

    #[inline(always)]
    pub fn hosting<T>(&self, interpreter: &mut Interpreter, run: impl FnOnce(&mut Host) -> T) -> T {
        if self.captures.is_watched() && interpreter.watch.is_none() {
            interpreter.watch = Some(Watch::begin(&self.captures));
        }
        let caller = Caller { compiled: self.compiled(), captures: &self.captures, follows_numba: self.follows_numba };
        let outcome = run(&mut Host { interpreter, caller });
        interpreter.reacquire();
        outcome
    }

    /// Ends a call that needs no decoder: it has no copies to write back, and has given a number or `None`.
    #[inline(always)]
    pub fn plain_result<'py>(
        &self,
        py: Python<'py>,
        outcome: &mut anyhow::Result<Outcome>,
        interpreter: &mut Interpreter,
    ) -> Option<Bound<'py, PyAny>> {
        let (words, buffers) = outcome.as_mut().ok()?.parts();
        let has_copies = interpreter.session.as_ref().is_some_and(|session| !session.links.is_empty());
        let result = self.plain.object(py, words.ok().filter(|_| !has_copies)?)?;
        interpreter.session.iter_mut().for_each(|session| session.leave(buffers));
        Some(result)
    }

    /// The result of a call, or its exception. `lent` are the arrays that it borrowed.
    pub fn conclude<'py>(
        &self,
        py: Python<'py>,
        outcome: anyhow::Result<Outcome>,
        interpreter: &mut Interpreter,
        lent: &[Bound<'py, PyUntypedArray>],
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut outcome = outcome.map_err(|error| errors::runtime_fault(py, error))?;
        let (ended, buffers) = outcome.parts();
        let compiled = self.program.compiled();
        let interruption = interpreter.take_interruption();
        let all_lent = interpreter.callbacks.as_ref().map(|callbacks| callbacks.lent(py));
        let mut decoder = Decoder::new(py, buffers, &self.captures.objects, all_lent.as_deref().unwrap_or(lent));
        decoder.follow(compiled, self.follows_numba);
        decoder.raised = interpreter.callbacks.as_ref().map(|callbacks| &callbacks.raised);
        // Only a module that shares objects keeps from being stopped halfway through moving a container's items.
        let was_stopped = interpreter.was_stopped_at_poll || matches!(ended, Err(Failure::TimeLimit(_)));
        let is_whole = !matches!(ended, Err(Failure::Fault(_))) && (compiled.sharing.is_shared || !was_stopped);
        let mut session = interpreter.session.take();
        let result = Session::decode(session.as_deref_mut(), &mut decoder, |decoder| {
            let written = if is_whole { decoder.write_back() } else { Ok(()) };
            match (ended, interruption) {
                (Ok(words), _) => written.and_then(|()| decoder.result(&compiled.result, words)),
                (Err(_), Some(interruption)) => Err(interruption),
                (Err(failure), None) => written.and_then(|()| Err(errors::failed(failure, compiled, decoder))),
            }
        });
        session.iter_mut().for_each(|session| session.leave(decoder.buffers));
        drop((decoder, session));
        drop(outcome);
        crate::ffi::ownership::hand_over(result?)
    }
}

#[pymethods]
impl Specialization {
    #[getter]
    fn arguments<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, pyo3::types::PyTuple>> {
        type_objects::from_types(py, &self.request.arguments)
    }

    #[getter]
    fn result<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        type_objects::from_type(py, &self.program.compiled().result)
    }

    #[getter]
    fn wasm(&self) -> &[u8] {
        &self.program.compiled().wasm
    }

    #[getter]
    fn was_cached(&self) -> bool {
        self.program.was_cached()
    }

    /// The names of the host routines that it may call.
    #[getter]
    fn routines(&self) -> Vec<&str> {
        self.program.compiled().routines.iter().map(|routine| routine.id.name).collect()
    }

    /// What was done with each loop.
    #[getter]
    fn remarks(&self) -> Vec<(LocationTuple<'_>, &str)> {
        self.program.compiled().remarks.iter().map(|remark| (location_tuple(&remark.location), &*remark.text)).collect()
    }

    /// The name and type of each parameter and assigned variable.
    #[getter]
    fn variables(&self) -> Vec<(LocationTuple<'_>, &str, String)> {
        let spans = self.program.compiled().types.iter();
        spans.map(|span| (location_tuple(&span.location), &*span.name, span.ty.to_string())).collect()
    }

    fn wat(&self, py: Python) -> PyResult<String> {
        contained(py, || kernbox_compiler::wat(self.wasm()))
    }

    fn clif(&self, py: Python) -> PyResult<String> {
        contained_fallible(py, || self.program.clif())
    }

    fn assembly(&self, py: Python) -> PyResult<String> {
        contained_fallible(py, || self.program.assembly())
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        self.versions.traverse(&visit)?;
        self.captures.traverse(&visit)
    }
}
