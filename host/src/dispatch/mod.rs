//! Finds or compiles the code for a call's argument types, and runs it.

mod compile;
mod plain;
mod specialization;
mod vectorcall;

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use kernbox_compiler::types::Type;
use kernbox_compiler::{Entry, Request, Settings};
use kernbox_runtime::{Limits, Program};
use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use compile::run_stage;
pub use compile::{Stage, contained, on_compiler_stack};
pub use specialization::Specialization;

use crate::cache::Cache;
use crate::errors::{compiler_fault, location_tuple, refusal};
use crate::interpreter::Interpreter;
use crate::once::intern;
use crate::resolve::{Captures, PlaceKey};
use crate::sandbox::Rules;
use crate::values::{Access, Encoder, descriptor_of, id_of, type_objects};

/// Beyond this the oldest is dropped, so that passing a new closure on every call does not leak.
const MAX_SPECIALIZATIONS: usize = 256;

/// `kernbox._kernel.base.Configuration`.
#[derive(FromPyObject)]
struct Configuration {
    /// How many positional arguments need no binding to parameters; `None` if a call always needs it.
    arity: Option<usize>,
    /// The number of inputs of an elementwise ufunc.
    inputs: Option<usize>,
    generalized: bool,
    timeout: Option<f64>,
    memory: Option<u64>,
    disabled_passes: Vec<String>,
    verify: bool,
    cache: bool,
    parallel: bool,
    /// Whether its options have [`Rules`].
    sandboxed: bool,
}

struct Known {
    code: Py<Specialization>,
    /// Present if a plain call can use the code.
    key: Option<plain::Key>,
}

#[derive(Default)]
struct Table {
    specializations: Vec<Known>,
    /// Captured values that have changed since they were compiled in.
    changed: FxHashSet<PlaceKey>,
}

/// The native half of a kernel. It calls these methods of its Python subclass: `_bind`,
/// `_convert_argument`, `_declared_signature` and `_warn`.
#[pyclass(frozen, subclass, module = "kernbox._native")]
pub struct Dispatcher {
    configuration: Configuration,
    timeout: Option<Duration>,
    /// Never held while Python code runs, which includes dropping a specialization.
    table: Mutex<Table>,
    vectorcall: pyo3::ffi::vectorcallfunc,
}

/// Compiled code that is valid now, with the words of its hidden inputs.
pub type Ready<'py> = (Bound<'py, Specialization>, Option<Box<Encoder<'py>>>);

impl Dispatcher {
    #[inline]
    pub fn limits(&self) -> Limits {
        Limits::starting_now(self.timeout, self.configuration.memory)
    }

    pub fn is_generalized(&self) -> bool {
        self.configuration.generalized
    }

    pub fn is_sandboxed(&self) -> bool {
        self.configuration.sandboxed
    }

    pub fn is_parallel(&self) -> bool {
        self.configuration.parallel
    }

    /// How many specializations have argument types that pass a test.
    pub fn count(&self, test: impl Fn(&[Type]) -> bool) -> usize {
        self.table().specializations.iter().filter(|known| test(&known.code.get().request.arguments)).count()
    }

    /// `mentioned` are the objects whose ids are in the types.
    #[inline]
    pub fn find_or_compile<'py>(
        this: &Bound<'py, Self>,
        arguments: &[Type],
        mentioned: &[Bound<'py, PyAny>],
    ) -> PyResult<Ready<'py>> {
        match this.get().find(this.py(), arguments)? {
            Some(ready) => Ok(ready),
            None => Self::compile(this, arguments, mentioned),
        }
    }

    #[inline]
    pub fn find<'py>(&self, py: Python<'py>, arguments: &[Type]) -> PyResult<Option<Ready<'py>>> {
        let mut skipped = 0;
        loop {
            let table = self.table();
            let mut matching =
                table.specializations.iter().filter(|known| known.code.get().request.arguments == arguments);
            let Some(candidate) = matching.nth(skipped).map(|known| known.code.bind(py).clone()) else {
                return Ok(None);
            };
            drop(table);

            if self.note_changes(py, &candidate.get().captures)? {
                self.table().specializations.retain(|known| !known.code.is(&candidate));
            } else if !candidate.get().has_inputs() {
                return Ok(Some((candidate, None)));
            } else if let Some(inputs) = candidate.get().encode_inputs(py)? {
                return Ok(Some((candidate, Some(Box::new(inputs)))));
            } else {
                skipped += 1;
            }
        }
    }

    /// Whether any of these inferences would now come out differently because a captured value has changed.
    pub fn is_outdated(&self, py: Python, inferences: &Bound<PyList>) -> PyResult<bool> {
        for inference in inferences {
            let captures = &inference.cast::<Inference>()?.get().captures;
            if self.note_changes(py, captures)? || !captures.inputs_keep_their_types(py)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a value that was compiled in has changed.
    #[inline]
    fn note_changes(&self, py: Python, captures: &Captures) -> PyResult<bool> {
        if captures.are_plainly_unchanged(py) {
            return Ok(false);
        }
        let changed = captures.changed(py)?;
        let any = !changed.is_empty();
        if any {
            self.table().changed.extend(changed);
        }
        Ok(any)
    }

    #[cold]
    fn compile<'py>(
        this: &Bound<'py, Self>,
        arguments: &[Type],
        mentioned: &[Bound<'py, PyAny>],
    ) -> PyResult<Ready<'py>> {
        let (py, start) = (this.py(), Instant::now());
        let request = Self::request(this, arguments)?;
        let (compiled, captures) = Self::run(this, kernbox_compiler::compile, &request, mentioned)?;
        for warning in &compiled.warnings {
            this.call_method1("_warn", (warning.to_string(), warning.location().map(location_tuple)))?;
        }
        let program = match Rules::of(this)? {
            Some(rules) => rules.program(this, compiled, start)?,
            None => {
                let cache = if this.get().configuration.cache { Cache::current(py)? } else { None };
                let cache = cache.as_ref().map(|cache| &cache.get().0);
                let program = contained(py, || Program::with_cache(compiled, cache))?;
                program.map_err(|error| compiler_fault(py, &format!("{error:#}")))?
            }
        };
        let specialization = Bound::new(py, Specialization { request, program, captures })?;
        let inputs = specialization.get().encode_inputs(py)?.ok_or_else(|| {
            refusal(py, "a captured value changed its type while the kernel was compiled", "pass it as an argument")
        })?;

        let mut table = this.get().table();
        let key = plain::key_of(arguments).filter(|_| !specialization.get().has_inputs() && !this.get().is_sandboxed());
        table.specializations.push(Known { code: specialization.clone().unbind(), key });
        let _evicted = (table.specializations.len() > MAX_SPECIALIZATIONS).then(|| table.specializations.remove(0));
        drop(table);
        Ok((specialization, Some(Box::new(inputs))))
    }

    fn request(this: &Bound<Self>, arguments: &[Type]) -> PyResult<Request> {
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
        Ok(Request { function: id_of(this), entry, arguments: arguments.to_vec(), settings })
    }

    fn run<'py, T: Send + 'static>(
        this: &Bound<'py, Self>,
        stage: Stage<T>,
        request: &Request,
        mentioned: &[Bound<'py, PyAny>],
    ) -> PyResult<(T, Captures)> {
        let changed = this.get().table().changed.clone();
        let mentioned = [mentioned, std::slice::from_ref(this.as_any())].concat();
        match &Rules::of(this)? {
            Some(rules) if let Some(outline) = &rules.outline => rules.run_stage(outline, stage, request, &mentioned),
            Some(_) => run_stage(this.py(), stage, request, &mentioned, &changed, Access::ReadOnlyCopy),
            None => run_stage(this.py(), stage, request, &mentioned, &changed, Access::Borrow),
        }
    }

    #[inline]
    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().expect("nothing panics while holding the table")
    }
}

#[pymethods]
impl Dispatcher {
    #[new]
    fn new(configuration: Configuration) -> Self {
        let timeout = configuration.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self { configuration, timeout, table: Mutex::default(), vectorcall: vectorcall::ENTRY }
    }

    /// Lets calls of this kernel's class take the quick way, which lends arrays as they are.
    fn _allow_plain_calls(this: &Bound<Self>) {
        vectorcall::enable(this);
    }

    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = this.py();
        if this.get().configuration.inputs.is_some() || this.get().is_generalized() {
            return crate::ufunc::call(this, arguments, keywords);
        }
        let bound;
        let arguments = if keywords.is_none() && Some(arguments.len()) == this.get().configuration.arity {
            arguments
        } else {
            bound = this.call_method(intern!(py, "_bind"), arguments, keywords)?.cast_into()?;
            &bound
        };

        let mut encoder = Encoder::default();
        let mut types = SmallVec::<[Type; 6]>::new();
        for argument in arguments.as_slice() {
            let ty = encoder.push(argument).or_else(|error| {
                encoder.push(&this.call_method1("_convert_argument", (types.len(), argument, error))?)
            })?;
            types.push(ty);
        }
        let (specialization, inputs) = Self::find_or_compile(this, &types, &encoder.mentioned)?;
        if let Some(inputs) = inputs {
            encoder.append(py, *inputs)?;
        }
        let mut interpreter = Interpreter::default();
        let outcome = specialization.get().run(&mut encoder.frame, this.get().limits(), &mut interpreter);
        specialization.get().conclude(py, outcome, &mut interpreter, &encoder.arrays, (&encoder.passed, &encoder.frame))
    }

    /// The code for these type objects, compiled now if need be.
    fn _specialize<'py>(this: &Bound<'py, Self>, types: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Specialization>> {
        Ok(Self::find_or_compile(this, &type_objects::to_types(types)?, &[])?.0)
    }

    /// All compiled code, oldest first.
    fn _specializations<'py>(&self, py: Python<'py>) -> Vec<Bound<'py, Specialization>> {
        self.table().specializations.iter().map(|known| known.code.bind(py).clone()).collect()
    }

    /// Infers types without compiling. For an elementwise ufunc the result is that of its function.
    fn _infer(this: &Bound<Self>, types: &Bound<PyAny>) -> PyResult<Inference> {
        let py = this.py();
        let request = Self::request(this, &type_objects::to_types(types)?)?;
        let (inference, captures) = Self::run(this, kernbox_compiler::infer, &request, &[])?;
        let stored = inference.stored.iter().map(|dtype| dtype.as_ref().map(|dtype| descriptor_of(py, dtype)));
        let stored =
            stored.map(|descriptor| Ok(descriptor.transpose()?.map(Bound::unbind))).collect::<PyResult<_>>()?;
        Ok(Inference { result: type_objects::from_type(py, &inference.result)?.unbind(), stored, captures })
    }

    fn _is_outdated(&self, py: Python, inferences: &Bound<PyList>) -> PyResult<bool> {
        self.is_outdated(py, inferences)
    }

    /// Compiles a specialization again, and returns the name of each pass with the IR after it.
    fn _stages(this: &Bound<Self>, specialization: &Specialization) -> PyResult<Vec<(&'static str, String)>> {
        let mut request = specialization.request.clone();
        request.settings.keep_stages = true;
        let mentioned = specialization.captures.objects.all(this.py());
        let (compiled, _) = Self::run(this, kernbox_compiler::compile, &request, &mentioned)?;
        Ok(compiled.stages.into_iter().map(|stage| (stage.pass, stage.text)).collect())
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        let Ok(table) = self.table.try_lock() else { return Ok(()) };
        table.specializations.iter().try_for_each(|known| visit.call(&known.code))
    }

    fn __clear__(&self) {
        self._drop_specializations();
    }

    fn _drop_specializations(&self) {
        let _dropped = std::mem::take(&mut self.table().specializations);
    }
}

/// What type inference found, and the captured values that it rests on.
#[pyclass(frozen, module = "kernbox._native")]
pub struct Inference {
    #[pyo3(get)]
    result: Py<PyAny>,
    /// For each array argument, the dtype that holds all that the kernel stores in it.
    #[pyo3(get)]
    stored: Vec<Option<Py<PyArrayDescr>>>,
    captures: Captures,
}

#[pymethods]
impl Inference {
    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        self.captures.traverse(&visit)
    }
}
