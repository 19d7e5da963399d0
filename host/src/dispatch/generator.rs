//! A generator that a kernel has returned. Its call lasts, and stands aside for Python between the items.

use kernbox_compiler::types::Type;
use kernbox_runtime::{Failure, LastingCall, Limits};
use numpy::PyUntypedArray;
use pyo3::exceptions::{PyNotImplementedError, PyRuntimeError, PyStopIteration, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use super::float_errors::error_state;
use super::{Dispatcher, Specialization};
use crate::callbacks::Callbacks;
use crate::errors::{self, runtime_fault, stopped};
use crate::ffi::arrays::unbind;
use crate::ffi::exclusive::Exclusive;
use crate::interpreter::Interpreter;
use crate::package::imported;
use crate::sharing::{Aside, Session};
use crate::values::{Decoder, Encoder};

#[pyclass(frozen, module = "kernbox._native")]
pub struct Steps {
    kernel: Py<Dispatcher>,
    code: Py<Specialization>,
    /// NumPy's, as the call began.
    error_state: Py<PyAny>,
    /// Empty once it has ended. The Python generator around this lets only one step run at a time.
    suspended: Exclusive<Place>,
}

type Place = Option<Box<Suspended>>;

struct Suspended {
    call: LastingCall<Vec<Py<PyUntypedArray>>>,
    session: Option<Aside>,
    callbacks: Option<Box<Callbacks>>,
    /// The values that the hidden inputs had at the start.
    inputs: Vec<Option<Py<PyAny>>>,
}

/// Makes a call that is ready to run, and gives the generator that it returns.
pub fn start<'py>(
    kernel: &Bound<'py, Dispatcher>,
    code: &Bound<'py, Specialization>,
    encoder: Encoder<'py>,
    limits: Limits,
    mut interpreter: Interpreter,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, specialization) = (kernel.py(), code.get());
    let inputs = specialization.captures.read_inputs(py)?.into_iter().map(|input| input.map(Bound::unbind)).collect();
    let frame = unbind(encoder.frame);
    let call = specialization.hosting(&mut interpreter, |host| specialization.program.start(frame, limits, host));
    let call = call.map_err(|error| runtime_fault(py, error))?;
    let mut suspended = Some(Box::new(Suspended { call, session: None, callbacks: None, inputs }));
    let (kernel, code, error_state) = (kernel.clone().unbind(), code.clone().unbind(), error_state(py)?.unbind());
    let mut steps = Steps { kernel, code, error_state, suspended: Exclusive::default() };
    steps.conclude(py, &mut suspended, &mut interpreter, false)?;
    steps.suspended = Exclusive::new(suspended);
    imported!(py, "kernbox._running.generators", "generator")?.call1((steps,))
}

impl Steps {
    /// The next item, or `None` at the end.
    fn step<'py>(&self, py: Python<'py>, is_closing: bool) -> PyResult<Option<Bound<'py, PyAny>>> {
        let mut place =
            self.suspended.try_lock(py).ok_or_else(|| PyValueError::new_err("generator already executing"))?;
        let item = self.advance(py, &mut place, is_closing);
        if item.is_err() {
            *place = None;
        }
        item
    }

    #[inline]
    fn advance<'py>(
        &self,
        py: Python<'py>,
        place: &mut Place,
        is_closing: bool,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(suspended) = place else { return Ok(None) };
        let (code, limits, mut interpreter) = (self.code.get(), self.kernel.get().limits(), Interpreter::default());
        if !is_closing {
            py.check_signals()?;
            self.require_unchanged(py, &suspended.inputs)?;
        }
        code.take_turn(py, &mut interpreter, limits)?;
        interpreter.callbacks = suspended.callbacks.take();
        interpreter.session = suspended.session.take().map(|aside| aside.into_session(limits));
        if let Some(session) = interpreter.session.as_mut().filter(|session| session.can_pause()) {
            let mut decoder = Decoder::new(py, suspended.call.parts().1, code.objects(), &[]);
            decoder.follows_numba = code.follows_numba;
            if let Err(error) = session.come_back(&mut decoder, Ok(())) {
                session.leave(decoder.buffers);
                let runs_code = !is_closing || code.compiled().generator.as_ref().is_some_and(|it| it.cleans_up);
                *place = None;
                return if runs_code { Err(error) } else { Ok(None) };
            }
        }
        code.hosting(&mut interpreter, |host| suspended.call.resume(is_closing, limits, host));
        if interpreter.session.is_none()
            && let Ok(words) = suspended.call.parts().0
            && let Some(number) = code.plain.object(py, words)
        {
            suspended.callbacks = interpreter.callbacks.take();
            return Ok(Some(number));
        }
        self.conclude(py, place, &mut interpreter, true)
    }

    /// The code has what the modes and the globals were at the start.
    fn require_unchanged(&self, py: Python, inputs: &[Option<Py<PyAny>>]) -> PyResult<()> {
        let code = self.code.get();
        if !error_state(py)?.is(&self.error_state) && self.kernel.get().float_errors(py)? != code.request.float_errors {
            let message = "a generator kernel cannot follow a change of `np.errstate` between its items";
            return Err(PyRuntimeError::new_err(message));
        } else if code.follows_numba || (inputs.is_empty() && code.captures.are_plainly_unchanged(py)) {
            return Ok(());
        }
        let inputs: Vec<_> = inputs.iter().map(|input| input.as_ref().map(|it| it.bind(py).clone())).collect();
        let Some(name) = code.captures.first_change(py, &inputs)? else { return Ok(()) };
        let name =
            if matches!(&*name, "" | "cell_contents") { "a captured variable".into() } else { format!("`{name}`") };
        Err(PyRuntimeError::new_err(format!(
            "{name} was changed between the items of a generator kernel, which reads it only as it starts\n\
             hint: keep it in a list, an array or an attribute of an instance that is passed in"
        )))
    }

    /// Reads what the call has given, and keeps the call unless it has ended. It gives no item as it starts.
    fn conclude<'py>(
        &self,
        py: Python<'py>,
        place: &mut Place,
        interpreter: &mut Interpreter,
        has_begun: bool,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(mut suspended) = place.take() else { return Ok(None) };
        let (code, mut session) = (self.code.get(), interpreter.session.take());
        let generator = code.compiled().generator.as_ref().expect("only a generator's code has steps");
        let (ended, buffers, keeper) = suspended.call.parts();
        let (types, words) = match (ended, &generator.step) {
            (Ok(words), Type::Union(step))
                if has_begun && let Some((Type::Tuple(types), words)) = step.chosen(words) =>
            {
                (&types[..], words)
            }
            _ => (&[][..], &[][..]),
        };
        let goes_on = ended.is_ok() && (types.len() == 1 || !has_begun);
        let lent = match &interpreter.callbacks {
            Some(callbacks) => callbacks.lent(py),
            None => keeper.iter().map(|array| array.bind(py).clone()).collect(),
        };
        let interruption = interpreter.take_interruption();
        let mut decoder = Decoder::new(py, buffers, code.objects(), &lent);
        decoder.follow(code.compiled(), code.follows_numba);
        decoder.raised = interpreter.callbacks.as_ref().map(|callbacks| &callbacks.raised);
        let read = |decoder: &mut Decoder<'_, 'py>| match (ended, interruption) {
            (Ok(all), _) => {
                let item = types.first().map(|ty| decoder.value(ty, &mut { words })).transpose()?;
                let mut handles = generator.buffers.iter().filter(|_| has_begun).map(|&position| all[position]);
                handles.try_for_each(|handle| decoder.buffers.release(handle)).map_err(|it| stopped(py, &it))?;
                Ok(item)
            }
            (Err(_), Some(interruption)) => Err(interruption),
            (Err(failure), None) => Err(errors::failed(failure, code.compiled(), decoder)),
        };
        let is_whole = !matches!(ended, Err(Failure::Fault(_)));
        let item = match session.as_deref_mut().filter(|session| session.can_pause()) {
            Some(session) if is_whole && goes_on => session.step_aside(&mut decoder, read),
            Some(session) if is_whole => Session::decode(Some(session), &mut decoder, |decoder| {
                decoder.write_back().and_then(|()| read(decoder))
            }),
            _ => Session::decode(session.as_deref_mut(), &mut decoder, read),
        };
        if !goes_on || item.is_err() {
            session.iter_mut().for_each(|session| session.leave(decoder.buffers));
        }
        if goes_on && item.is_ok() {
            (suspended.session, suspended.callbacks) = (session.map(Session::into_aside), interpreter.callbacks.take());
            *place = Some(suspended);
            return item;
        }
        suspended.call.end(&code.program);
        item?.map_or(Ok(None), |result| Err(PyStopIteration::new_err((result.unbind(),))))
    }
}

#[pymethods]
impl Steps {
    fn __iter__(this: Bound<Self>) -> Bound<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.step(py, false)
    }

    fn close(&self, py: Python) -> PyResult<()> {
        match self.step(py, true) {
            Ok(Some(_)) => Err(PyRuntimeError::new_err("generator ignored GeneratorExit")),
            Err(error) if !error.is_instance_of::<PyStopIteration>(py) => Err(error),
            _ => Ok(()),
        }
    }

    fn send(&self, py: Python, _value: &Bound<PyAny>) -> PyResult<()> {
        self.close(py)?;
        Err(PyTypeError::new_err(
            "a generator kernel can be sent only None; pass it an array or a typed.List that both use",
        ))
    }

    /// Without a handler, an exception at the `yield` runs the same code as closing does.
    #[pyo3(signature = (kind, value = None, _traceback = None))]
    fn throw(&self, kind: Bound<PyAny>, value: Option<Bound<PyAny>>, _traceback: Option<Bound<PyAny>>) -> PyResult<()> {
        let py = kind.py();
        let error = PyErr::from_value(match value {
            Some(value) if value.is_instance(&kind)? => value,
            Some(value) => kind.call1((value,))?,
            None => kind,
        });
        self.close(py)?;
        if self.code.get().compiled().generator.as_ref().is_some_and(|generator| generator.catches) {
            let refusal = PyNotImplementedError::new_err("a generator kernel cannot catch what is thrown into it");
            refusal.set_cause(py, Some(error));
            return Err(refusal);
        }
        Err(error)
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.kernel)?;
        visit.call(&self.code)?;
        let Some(suspended) = self.suspended.for_collector(&visit) else { return Ok(()) };
        let Some(suspended) = &*suspended else { return Ok(()) };
        suspended.inputs.iter().try_for_each(|input| visit.call(input))?;
        suspended.session.iter().try_for_each(|aside| aside.links.traverse(&visit))
    }
}

/// One that has not begun is never closed, and may hold on to objects that live in the runtime.
impl Drop for Steps {
    fn drop(&mut self) {
        if self.suspended.get_mut().as_ref().is_some_and(|it| it.session.is_some()) {
            Python::attach(|py| {
                let pending = PyErr::take(py);
                self.close(py).unwrap_or_else(|error| error.write_unraisable(py, None));
                pending.into_iter().for_each(|error| error.restore(py));
            });
        }
    }
}
