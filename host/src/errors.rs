//! The one place where diagnostics and failed calls become Python exceptions.

use std::any::Any;
use std::fmt::Display;

use kernbox_compiler::types::Constant;
use kernbox_compiler::{Cause, Compiled, Diagnostic, ErrorSite, Location, Refusal, abi};
use kernbox_runtime::Failure;
use pyo3::exceptions::{PyBaseException, PyException, PyMemoryError, PyRecursionError, PyTimeoutError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::package::imported;
use crate::values::{Decoder, library_member};

/// The fields of `kernbox._running.tracebacks.Location`.
pub type LocationTuple<'a> = (&'a str, &'a str, u32, u32, u32, &'a str);

pub fn location_tuple(place: &Location) -> LocationTuple<'_> {
    (&place.filename, &place.function, place.line, place.column, place.width, &place.line_text)
}

fn raised(exception: PyResult<Bound<PyAny>>) -> PyErr {
    exception.map_or_else(|error| error, PyErr::from_value)
}

/// An exception of a class in `kernbox.errors`.
macro_rules! own_error {
    ($py:expr, $class:literal, $arguments:expr) => {
        raised(imported!($py, "kernbox.errors", $class).and_then(|class| class.call1($arguments)))
    };
}

/// A `CompileError` that has no place yet.
pub fn refusal(py: Python, message: &str, hint: &str) -> PyErr {
    own_error!(py, "CompileError", (message, hint))
}

/// Whether an exception comes from a signal's handler, as far as its class can tell, and not from what was tried.
pub fn is_interruption(py: Python, error: &PyErr) -> bool {
    !error.is_instance_of::<PyException>(py) || error.is_instance_of::<PyTimeoutError>(py)
}

/// `None` for an attempt that has failed. An interruption is passed on.
pub fn attempted<T>(py: Python, outcome: PyResult<T>) -> PyResult<Option<T>> {
    match outcome {
        Err(error) if is_interruption(py, &error) => Err(error),
        outcome => Ok(outcome.ok()),
    }
}

/// The reverse of [`refusal`], for any exception that has a message and a hint.
pub fn refusal_in(py: Python, error: &PyErr) -> Option<Refusal> {
    let text = |name| error.value(py).getattr(name).ok()?.extract::<String>().ok();
    Some(Refusal { message: text("message")?, hint: text("hint")? })
}

/// The attribute of an instance that a compilation needs and has not been given.
pub fn withheld_in(py: Python, error: &PyErr) -> Option<String> {
    let text = |name| error.value(py).getattr(name).ok()?.extract::<String>().ok();
    text("_withheld")
}

/// The `CompileError` of a compilation that would take more than `limit`.
pub fn over_compile_limit(py: Python, limit: &str) -> PyErr {
    let message = format!("compiling this exceeds the limit of {limit}");
    own_error!(py, "CompileError", (message, "split it into smaller kernels", "limit"))
}

pub fn over_memory_limit(py: Python, message: String) -> PyErr {
    own_error!(py, "MemoryLimitExceeded", (message,))
}

pub fn compile_error(py: Python, diagnostic: &Diagnostic) -> PyErr {
    if diagnostic.code == Diagnostic::WITHHELD {
        let hint = "pass what the kernel needs of it as an argument".to_owned();
        let error = compile_error(py, &Diagnostic { code: "attribute", hint, ..diagnostic.clone() });
        return error.value(py).setattr("_withheld", &diagnostic.hint).err().unwrap_or(error);
    }
    let place = diagnostic.location().map(|place| (&*place.filename, place.line, place.column));
    let arguments = (
        &diagnostic.message,
        &diagnostic.hint,
        diagnostic.code,
        place,
        diagnostic.to_string(),
        diagnostic.trace.iter().map(location_tuple).collect::<Vec<_>>(),
    );
    own_error!(py, "CompileError", arguments)
}

/// A fault of kernbox itself that came to light while compiling.
pub fn compiler_fault(py: Python, cause: impl Display) -> PyErr {
    let hint = "this is a fault in kernbox and not in the kernel; please report it, with the kernel's source";
    refusal(py, &format!("the compiler failed: {cause:#}"), hint)
}

pub fn panic_text(panic: &dyn Any) -> &str {
    panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or("it panicked")
}

/// A fault of kernbox itself that came to light in a call.
pub fn runtime_fault(py: Python, cause: impl Display) -> PyErr {
    let message = format!("the kernel was stopped by a fault in kernbox, which we ask you to report: {cause:#}");
    own_error!(py, "KernelError", (message,))
}

/// For a failure whose exception needs nothing from the call.
pub fn stopped(py: Python, failure: &Failure) -> PyErr {
    match failure {
        Failure::TimeLimit(limit) => {
            let message = format!("the call ran past its time limit of {} s", limit.as_secs_f64());
            own_error!(py, "TimeLimitExceeded", (message,))
        }
        Failure::MemoryLimit { requested, limit } => over_memory_limit(
            py,
            format!("allocating {requested} more bytes would pass the memory limit of {limit} bytes"),
        ),
        Failure::OutOfMemory(bytes) => PyMemoryError::new_err(format!("unable to allocate {bytes} bytes")),
        Failure::StackOverflow => PyRecursionError::new_err("maximum recursion depth exceeded"),
        Failure::Overlap => pyo3::exceptions::PyValueError::new_err(
            "this array shares some of its memory with one that a kernel holds, and is no view of the same array; copy it",
        ),
        Failure::Fault(cause) => runtime_fault(py, cause),
        other => runtime_fault(py, format_args!("{other:?}")),
    }
}

/// One exception with its chain, at the end of which comes the one that the caller has `handled`, or None.
fn exception<'py>(
    site: &ErrorSite,
    words: &mut &[u64],
    handled: &Bound<'py, PyAny>,
    outer: &[Bound<'py, PyAny>],
    decoder: &mut Decoder<'_, 'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = decoder.py();
    if matches!(site.cause, Cause::Caller) && !handled.is_none() {
        return Ok(handled.clone());
    }
    let is_foreign = matches!(&site.class, Constant::Library(name) if **name == *abi::RAISED_IN_PYTHON);
    let made = if is_foreign { decoder.raised_in_python(words)? } else { new_exception(site, words, decoder)? };
    if let Some((_, hint)) = site.template.as_ref().and_then(|template| template.split_once("\nhint: ")) {
        made.setattr("hint", hint)?;
    }
    let none = py.None().into_bound(py);
    let other = site.cause.other().map(|cause| exception(cause, words, &none, &[], decoder)).transpose()?;
    let context = site.context.as_ref().map_or(Ok(handled.clone()), |context| {
        exception(context, words, handled, &[outer, std::slice::from_ref(&made)].concat(), decoder)
    })?;
    // The class may be a frozen dataclass.
    let set = |name, value: &Bound<PyAny>| {
        py.get_type::<PyBaseException>().call_method1("__setattr__", (&made, name, value)).map(drop)
    };
    // An exception from a callback has its frames, and a context if the callback was handling another.
    if !is_foreign
        || (made.getattr("__context__")?.is(handled) || made.getattr("__context__")?.is_none()) && !context.is(&made)
    {
        set("__context__", &context)?;
    }
    match site.cause {
        Cause::Unstated | Cause::Caller => {}
        Cause::Context => set("__cause__", &context)?,
        Cause::Outer(distance) => set("__cause__", outer.iter().nth_back(distance - 1).unwrap_or(&none))?,
        Cause::Hidden | Cause::Other(_) => set("__cause__", &other.unwrap_or(none))?,
    }
    if is_foreign { Ok(made) } else { with_frames(made, &site.trace) }
}

fn new_exception<'py>(
    site: &ErrorSite,
    words: &mut &[u64],
    decoder: &mut Decoder<'_, 'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = decoder.py();
    let (details, class) = (PyTuple::new(py, decoder.values(&site.details, words)?)?, decoder.constant(&site.class)?);
    match &site.template {
        Some(template) => {
            class.call1((imported!(py, "kernbox._running.text", "format_template")?.call1((template, details))?,))
        }
        None => class.call1(details),
    }
}

/// The exception of a failed call, with a frame at each of the kernel's lines.
pub fn failed(failure: &Failure, compiled: &Compiled, decoder: &mut Decoder) -> PyErr {
    let py = decoder.py();
    let mut build = || match failure {
        Failure::Raised { site, details } => {
            decoder.allowance.start_formatting();
            let handled = if decoder.buffers.is_resident() {
                py.None().into_bound(py)
            } else {
                imported!(py, "sys", "exception")?.call0()?
            };
            exception(&compiled.errors[*site], &mut &details[..], &handled, &[], decoder)
        }
        Failure::Routine { index, class, message } => {
            with_frames(library_member(py, class)?.call1((message,))?, &compiled.routines[*index].trace)
        }
        other => Err(stopped(py, other)),
    };
    raised(build())
}

pub fn with_frames<'py>(exception: Bound<'py, PyAny>, trace: &[Location]) -> PyResult<Bound<'py, PyAny>> {
    let trace: Vec<_> = trace.iter().map(location_tuple).collect();
    imported!(exception.py(), "kernbox._running.tracebacks", "with_frames")?.call1((exception, trace))
}
