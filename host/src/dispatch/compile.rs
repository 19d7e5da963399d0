//! Runs the compiler so that nothing it does can take down the process.

use std::panic::{AssertUnwindSafe, catch_unwind};

use kernbox_compiler::{Diagnostic, Request, Resolver, STACK_BYTES};
use pyo3::prelude::*;
use rustc_hash::FxHashSet;

use crate::errors::{compile_error, compiler_fault, panic_text};
use crate::resolve::{Captures, LiveResolver, PlaceKey};
use crate::values::Access;

/// `kernbox_compiler::compile` or `infer`.
pub type Stage<T> = fn(&Request, &mut dyn Resolver) -> Result<T, Diagnostic>;

/// The stack is mapped but not touched, so this costs microseconds.
pub fn on_compiler_stack<T>(action: impl FnOnce() -> T) -> T {
    stacker::grow(STACK_BYTES, action)
}

/// Runs an action on the compiler's stack, and turns a panic into a `CompileError`.
pub fn contained<T>(py: Python, action: impl FnOnce() -> T) -> PyResult<T> {
    on_compiler_stack(|| catch_unwind(AssertUnwindSafe(action)))
        .map_err(|panic| compiler_fault(py, panic_text(&*panic)))
}

/// `mentioned` are the objects whose ids are in the request, and `changed` the places not to compile in.
pub fn run_stage<'py, T>(
    py: Python<'py>,
    stage: Stage<T>,
    request: &Request,
    mentioned: &[Bound<'py, PyAny>],
    changed: &FxHashSet<PlaceKey>,
    access: Access,
) -> PyResult<(T, Captures)> {
    let mut resolver = LiveResolver::new(py, mentioned, changed);
    resolver.captures.access = access;
    let result = contained(py, || stage(request, &mut resolver))?;
    if let Some(interruption) = resolver.interruption {
        return Err(interruption);
    }
    match result {
        Ok(output) => Ok((output, resolver.captures)),
        // Typing may need the value, as it does for an index into a tuple.
        Err(_) if resolver.hid_a_constant => run_stage(py, stage, request, mentioned, &FxHashSet::default(), access),
        Err(diagnostic) => {
            let error = compile_error(py, &diagnostic);
            error.value(py).setattr("_met_undefined_name", resolver.met_undefined_name)?;
            Err(error)
        }
    }
}
