//! The one place where diagnostics and failed calls become Python exceptions.

use std::any::Any;
use std::fmt::Display;

use kernbox_compiler::{Compiled, Diagnostic, Location, Refusal};
use kernbox_runtime::Failure;
use pyo3::exceptions::{PyMemoryError, PyRecursionError};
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

/// The reverse of [`refusal`], for any exception that has a message and a hint.
pub fn refusal_in(py: Python, error: &PyErr) -> Option<Refusal> {
    let text = |name| error.value(py).getattr(name).ok()?.extract::<String>().ok();
    Some(Refusal { message: text("message")?, hint: text("hint")? })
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
        Failure::Fault(cause) => runtime_fault(py, cause),
        other => runtime_fault(py, format_args!("{other:?}")),
    }
}

/// The exception of a failed call, with a frame at each of the kernel's lines.
pub fn failed(failure: &Failure, compiled: &Compiled, decoder: &mut Decoder) -> PyErr {
    let py = decoder.py();
    let mut build = || match failure {
        Failure::Raised { site, details } => {
            let site = &compiled.errors[*site];
            decoder.allowance.start_formatting();
            let details = PyTuple::new(py, decoder.values(&site.details, &mut &details[..])?)?;
            let class = decoder.constant(&site.class)?;
            let exception = match &site.template {
                Some(template) => class
                    .call1((imported!(py, "kernbox._running.text", "format_template")?.call1((template, details))?,))?,
                None => class.call1(details)?,
            };
            if let Some((_, hint)) = site.template.as_ref().and_then(|template| template.split_once("\nhint: ")) {
                exception.setattr("hint", hint)?;
            }
            with_frames(exception, &site.trace)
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
