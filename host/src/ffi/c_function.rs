//! The C function behind `cfunc`.
//!
//! C may call it on any thread, with or without the GIL. It takes the GIL only to read a global that may have changed,
//! and to report an exception.

use kernbox_compiler::types::{Number, Type};
use kernbox_runtime::c_functions::{CSignature, Callee, EntryPoint};
use kernbox_runtime::{Arguments, Outcome};
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit, ffi};

use crate::dispatch::{Dispatcher, Specialization};
use crate::errors::{refusal, runtime_fault};
use crate::interpreter::{Interpreter, peek_with_gil, with_gil};
use crate::values::type_objects;

#[pyclass(frozen, module = "kernbox._native")]
pub struct CFunction(EntryPoint<Kernel>);

struct Kernel {
    dispatcher: Py<Dispatcher>,
    code: Py<Specialization>,
    signature: CSignature,
    reads_variables: bool,
}

fn require_callable_from_c(py: Python, code: &Specialization) -> PyResult<()> {
    // C gets the first word.
    if code.compiled().result.word_count() > 1 {
        return Err(runtime_fault(py, format_args!("C cannot take a result of type {}", code.compiled().result)));
    }
    if code.compiled().objects.is_empty() && code.callbacks_in(&mut Interpreter::default()).is_none() {
        return Ok(());
    }
    let message = "a function that C calls cannot use a callback, or a global container or instance";
    Err(refusal(py, message, "keep its data in global arrays and numbers, or pass it through a pointer"))
}

impl Kernel {
    /// # Safety
    ///
    /// As for [`CSignature::run`].
    #[inline(never)]
    unsafe fn run(&self, code: &Specialization, words: &[u64], inputs: Option<&Arguments>) -> u64 {
        let (limits, mut interpreter) = (self.dispatcher.get().limits(), Interpreter::default());
        let report = |outcome: anyhow::Result<Outcome>| {
            aside(|py| code.conclude(py, outcome, &mut Interpreter::default(), &[])).err().map(Box::new)
        };
        // SAFETY: the caller's promise.
        let ended = code.hosting(&mut interpreter, |host| unsafe {
            self.signature.run(code.program(), (words, inputs), limits, host, report)
        });
        ended.unwrap_or_else(|error| {
            error.map_or(0, |error| with_gil(|py| self.fail(py, interpreter.take_interruption().unwrap_or(*error))))
        })
    }

    fn nan(&self) -> Option<u64> {
        match self.signature.result() {
            Some(Number::Float64) => Some(f64::NAN.to_bits()),
            Some(Number::Float32) => Some(f32::NAN.to_bits().into()),
            _ => None,
        }
    }

    /// Reports an exception, and gives the word of the result.
    #[cold]
    fn fail(&self, py: Python, error: PyErr) -> u64 {
        let (nan, earlier) = (self.nan(), PyErr::take(py));
        // No integer can stand for a failure. So the exception stays set, for the Python code that called into C.
        // SAFETY: the GIL is held.
        if nan.is_none() && unsafe { !ffi::PyEval_GetFrame().is_null() } {
            earlier.unwrap_or(error).restore(py);
        } else {
            error.write_unraisable(py, Some(self.dispatcher.bind(py)));
            earlier.into_iter().for_each(|earlier| earlier.restore(py));
        }
        nan.unwrap_or(0)
    }
}

/// Runs Python with any exception put aside that an earlier call has left set.
fn aside<T>(action: impl FnOnce(Python) -> PyResult<Bound<T>>) -> PyResult<()> {
    with_gil(|py| {
        let earlier = PyErr::take(py);
        let result = action(py).map(drop);
        earlier.into_iter().for_each(|earlier| earlier.restore(py));
        result
    })
}

impl Callee for Kernel {
    fn signature(&self) -> &CSignature {
        &self.signature
    }

    unsafe fn call(&self, words: &[u64]) -> u64 {
        let code = self.code.get();
        if !self.reads_variables || (!code.has_inputs() && peek_with_gil(|py| code.is_plainly_current(py))) {
            // SAFETY: the caller's promise.
            return unsafe { self.run(code, words, None) };
        }
        with_gil(|py| {
            if PyErr::occurred(py) {
                // An earlier call has failed, and C has gone on. Python cannot be asked anything now.
                return self.nan().unwrap_or(0);
            }
            let ready = Dispatcher::find_or_compile(self.dispatcher.bind(py), code.argument_types(), &[]);
            match ready.and_then(|ready| require_callable_from_c(py, ready.0.get()).map(|()| ready)) {
                // SAFETY: the caller's promise; and `inputs` keeps what it lends.
                Ok((code, inputs)) => unsafe { self.run(code.get(), words, inputs.as_ref().map(|it| &*it.frame)) },
                Err(error) => self.fail(py, error),
            }
        })
    }
}

#[pymethods]
impl CFunction {
    /// `code` is the kernel's, and returns `result` unless it always raises.
    #[new]
    fn new(kernel: Bound<Dispatcher>, code: Bound<Specialization>, result: &Bound<PyAny>) -> PyResult<Self> {
        let (py, result): (_, Type) = (kernel.py(), type_objects::to_type(result)?);
        require_callable_from_c(py, code.get())?;
        let signature = CSignature::new(code.get().argument_types(), &result);
        let signature = signature.ok_or_else(|| runtime_fault(py, "C has no such signature"))?;
        let reads_variables = code.get().reads_variables(py);
        let callee = Kernel { dispatcher: kernel.unbind(), code: code.unbind(), signature, reads_variables };
        EntryPoint::new(callee).map(Self).map_err(|error| runtime_fault(py, error))
    }

    #[getter]
    fn address(&self) -> usize {
        self.0.address()
    }

    #[getter]
    fn code(&self) -> &Py<Specialization> {
        &self.0.callee().code
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.0.callee().dispatcher)?;
        visit.call(&self.0.callee().code)
    }
}
