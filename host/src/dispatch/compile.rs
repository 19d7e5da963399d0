//! Makes a kernel's request, and runs the compiler so that nothing it does can take down the process.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use kernbox_compiler::types::Type;
use kernbox_compiler::{Diagnostic, Entry, Request, Resolver, STACK_BYTES, Settings, Watch};
use kernbox_runtime::{Program, stack};
use pyo3::prelude::*;
use rustc_hash::FxHashSet;

use super::plain_results::PlainResult;
use super::{Configuration, Dispatcher, Ready, Specialization};
use crate::cache::Cache;
use crate::deadline::Deadline;
use crate::errors::{compile_error, compiler_fault, location_tuple, panic_text, refusal};
use crate::resolve::{Captures, LiveResolver, OnThreadStack, PlaceKey};
use crate::sandbox::Rules;
use crate::ufunc::numpy_version;
use crate::values::{Access, Passing, id_of, type_objects};

/// Cranelift is done with so much before Ctrl-C would be missed. Anything larger goes to another thread.
const SMALL_MODULE_BYTES: usize = 8 << 10;

/// `kernbox_compiler::compile` or `infer`.
pub type Stage<T> = fn(&Request, &mut dyn Resolver, Watch) -> Result<T, Diagnostic>;

impl Dispatcher {
    #[cold]
    pub(super) fn compile<'py>(
        this: &Bound<'py, Self>,
        arguments: &[Type],
        mentioned: &[Bound<'py, PyAny>],
    ) -> PyResult<Ready<'py>> {
        let (py, specialization) = (this.py(), Self::specialization(this, Self::request(this, arguments)?, mentioned)?);
        let inputs = specialization.get().encode_inputs(py)?.ok_or_else(|| {
            refusal(py, "a captured value changed its type while the kernel was compiled", "pass it as an argument")
        })?;
        this.get().keep(&specialization);
        Ok((specialization, Some(Box::new(inputs))))
    }

    pub(super) fn specialization<'py>(
        this: &Bound<'py, Self>,
        request: Request,
        mentioned: &[Bound<'py, PyAny>],
    ) -> PyResult<Bound<'py, Specialization>> {
        let (py, start) = (this.py(), Instant::now());
        let (compiled, mut captures) = Self::run(this, kernbox_compiler::compile, &request, mentioned)?;
        crate::callbacks::require_no_copies(py, &compiled)?;
        captures.objects.lay_out(py, &compiled);
        // The code for any lengths has given these already.
        for warning in compiled.warnings.iter().filter(|_| request.settings.known_lengths.is_empty()) {
            this.call_method1("_warn", (warning.to_string(), warning.location().map(location_tuple)))?;
        }
        let program = match Rules::of(this)? {
            Some(rules) => rules.program(this, compiled, start)?,
            None => {
                let cache = if this.get().configuration.cache { Cache::current(py)? } else { None };
                let (cache, is_small) = (cache.map(Bound::unbind), compiled.wasm.len() <= SMALL_MODULE_BYTES);
                let job = move || Program::with_cache(compiled, cache.as_ref().map(|cache| &cache.get().0));
                let program =
                    if is_small { contained(py, job)? } else { Deadline::after(f64::INFINITY).run(py, job)? };
                program.map_err(|error| compiler_fault(py, error))?
            }
        };
        let Configuration { follows_numba, nogil, .. } = this.get().configuration;
        let has_array = |ty: &Type| ty.any(&mut |part| matches!(part, Type::Array(array) if array.writable));
        let may_change = program.compiled().sharing.changes_objects || request.arguments.iter().any(has_array);
        let runs_alone = follows_numba && !nogil && may_change;
        let plain = match &program.compiled().generator {
            None => PlainResult::of(&program.compiled().result),
            Some(generator) if generator.buffers.is_empty() => PlainResult::of_step(&generator.step),
            Some(_) => PlainResult::Other,
        };
        let versions = Default::default();
        Bound::new(py, Specialization { request, program, captures, plain, follows_numba, runs_alone, versions })
    }

    pub(super) fn request(this: &Bound<Self>, arguments: &[Type]) -> PyResult<Request> {
        let Configuration { inputs, generalized, ref disabled_passes, verify, .. } = this.get().configuration;
        let entry = match inputs {
            Some(inputs) => Entry::Elementwise { outputs: arguments.len().saturating_sub(inputs) },
            None if generalized => Entry::Generalized,
            None => {
                let types = type_objects::from_types(this.py(), arguments)?;
                let declared =
                    Some(this.call_method1("_declared_signature", (types,))?).filter(|found| !found.is_none());
                Entry::Call { signature: declared.as_ref().map(type_objects::to_signature).transpose()? }
            }
        };
        let mut settings = Settings { disabled_passes: disabled_passes.clone(), verify, ..Settings::default() };
        if let Some(rules) = Rules::of(this)? {
            rules.adjust(&mut settings);
        }
        let (float_errors, [_, numpy_release]) = (this.get().float_errors(this.py())?, numpy_version(this.py())?);
        Ok(Request {
            function: id_of(this),
            entry,
            arguments: arguments.to_vec(),
            float_errors,
            numpy_release,
            python_release: this.py().version_info().minor.into(),
            settings,
        })
    }

    pub(super) fn run<'py, T: Send + 'static>(
        this: &Bound<'py, Self>,
        stage: Stage<T>,
        request: &Request,
        mentioned: &[Bound<'py, PyAny>],
    ) -> PyResult<(T, Captures)> {
        let changed = this.get().table(this.py()).changed.clone();
        let mentioned = [mentioned, std::slice::from_ref(this.as_any())].concat();
        match &Rules::of(this)? {
            Some(rules) if let Some(outline) = &rules.outline => rules.run_stage(outline, stage, request, &mentioned),
            rules => {
                let access = if rules.is_some() { Access::ReadOnlyCopy } else { Access::Borrow };
                run_stage(this.py(), stage, request, &mentioned, &changed, (access, Passing::default()))
            }
        }
    }
}

/// Runs an action that needs no Python on the compiler's stack, and turns a panic into a `CompileError`.
pub fn contained<T>(py: Python, action: impl FnOnce() -> T) -> PyResult<T> {
    stack::with_room(STACK_BYTES, || catch_unwind(AssertUnwindSafe(action)))?
        .map_err(|panic| compiler_fault(py, panic_text(&*panic)))
}

/// As [`contained`], for an action whose every error is a fault of kernbox.
pub fn contained_fallible<T>(py: Python, action: impl FnOnce() -> anyhow::Result<T>) -> PyResult<T> {
    contained(py, action)?.map_err(|error| compiler_fault(py, error))
}

/// `mentioned` are the objects whose ids are in the request, and `changed` the places not to compile in.
fn run_stage<'py, T>(
    py: Python<'py>,
    stage: Stage<T>,
    request: &Request,
    mentioned: &[Bound<'py, PyAny>],
    changed: &FxHashSet<PlaceKey>,
    (access, mut passing): (Access, Passing),
) -> PyResult<(T, Captures)> {
    let mut resolver = LiveResolver::new(py, mentioned, changed);
    (resolver.captures.access, resolver.captures.passing) = (access, passing.clone());
    let watch = resolver.watch();
    let result = contained(py, || stage(request, &mut OnThreadStack(&mut resolver), watch))?;
    if let Some(interruption) = resolver.interruption.get() {
        return Err(interruption.clone_ref(py));
    }
    let may_hold = |name: &str| {
        resolver.withheld.contains(name) || (name.starts_with(Type::COLUMN_PREFIX) && resolver.captures.has_inputs())
    };
    match result {
        Ok(output) => Ok((output, resolver.finish()?)),
        Err(Diagnostic { code: Diagnostic::WITHHELD, hint, .. }) if may_hold(&hint) && passing.want(&hint) => {
            run_stage(py, stage, request, mentioned, changed, (access, passing))
        }
        // Typing may need the value, as it does for an index into a tuple. But a cached helper must not see a new one.
        Err(diagnostic)
            if resolver.hid_a_constant && resolver.cached.is_empty() && diagnostic.code != Diagnostic::WITHHELD =>
        {
            run_stage(py, stage, request, mentioned, &FxHashSet::default(), (access, passing))
        }
        Err(diagnostic) => {
            let error = compile_error(py, &diagnostic);
            error.value(py).setattr("_met_undefined_name", resolver.met_undefined_name)?;
            Err(error)
        }
    }
}
