//! Finds or compiles the code for a call's argument types, and runs it.

mod compile;
mod float_errors;
mod generator;
pub use generator::Steps;
mod inference;
pub mod plain;
mod plain_results;
mod short_lengths;
mod specialization;
mod table;

use std::time::Duration;

use kernbox_compiler::types::Type;
use kernbox_runtime::Limits;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use smallvec::SmallVec;

pub use compile::{Stage, contained, contained_fallible};
pub use inference::Inference;
pub use specialization::Specialization;
use table::Table;

use crate::errors::{refusal_in, withheld_in};
use crate::ffi::exclusive::Exclusive;
use crate::ffi::vectorcall;
use crate::interpreter::Interpreter;
use crate::once::intern;
use crate::package::from_attributes;
use crate::values::{Encoder, check_arrays, type_objects};

from_attributes! {
    /// `kernbox._kernel.base.Configuration`.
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
        /// Whether its options have [`crate::sandbox::Rules`].
        sandboxed: bool,
        follows_numba: bool,
        nogil: bool,
    }
}

/// The native half of a kernel. It calls these methods of its Python subclass: `_bind`,
/// `_convert_argument`, `_declared_signature` and `_warn`.
#[pyclass(frozen, subclass, module = "kernbox._native")]
pub struct Dispatcher {
    configuration: Configuration,
    limits: Limits,
    /// Never held while Python code runs, which includes dropping a specialization.
    table: Exclusive<Table>,
    pub vectorcall: vectorcall::Entry,
}

/// Compiled code that is valid now, with the words of its hidden inputs.
pub type Ready<'py> = (Bound<'py, Specialization>, Option<Box<Encoder<'py>>>);

impl Dispatcher {
    #[inline(always)]
    pub fn limits(&self) -> Limits {
        self.limits.restarted()
    }

    pub fn is_generalized(&self) -> bool {
        self.configuration.generalized
    }

    pub fn is_ufunc(&self) -> bool {
        self.configuration.inputs.is_some() || self.is_generalized()
    }

    pub fn is_sandboxed(&self) -> bool {
        self.configuration.sandboxed
    }

    pub fn is_parallel(&self) -> bool {
        self.configuration.parallel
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

    /// Encodes the arguments of a call with `push`, and then the hidden inputs of the code for them.
    #[inline]
    pub fn prepare<'py>(
        this: &Bound<'py, Self>,
        encoder: &mut Encoder<'py>,
        arguments: &[Bound<'py, PyAny>],
        push: impl Fn(&mut Encoder<'py>, &Bound<'py, PyAny>) -> PyResult<Type>,
    ) -> PyResult<Bound<'py, Specialization>> {
        encoder.inference.passing = this.get().table(this.py()).passing.clone();
        let (specialization, inputs) = Self::code_for(this, encoder, arguments, &push)?;
        inputs.into_iter().for_each(|inputs| encoder.append(*inputs));
        let specialization = Self::best_for(this, specialization, encoder.frame.words())?;
        let assumptions = specialization.get().compiled().assumptions;
        encoder.subclasses.check(assumptions)?;
        check_arrays(this.py(), assumptions, encoder.frame.keeper())?;
        Ok(specialization)
    }

    /// Encodes the arguments as often as it takes to give the compiler what it needs of the instances among them.
    fn code_for<'py>(
        this: &Bound<'py, Self>,
        encoder: &mut Encoder<'py>,
        arguments: &[Bound<'py, PyAny>],
        push: &impl Fn(&mut Encoder<'py>, &Bound<'py, PyAny>) -> PyResult<Type>,
    ) -> PyResult<Ready<'py>> {
        let (py, mut first_error) = (this.py(), None);
        loop {
            let mut types = SmallVec::<[Type; 6]>::new();
            for argument in arguments {
                let ty = push(encoder, argument).or_else(|error| {
                    encoder.push(&this.call_method1("_convert_argument", (types.len(), argument, error))?)
                })?;
                types.push(ty);
            }
            if !encoder.inference.take_stale_numbers() {
                let error = match Self::find_or_compile(this, &types, &encoder.mentioned) {
                    Err(error) if refusal_in(py, &error).is_some() => error,
                    Ok(ready) if first_error.is_some() => {
                        this.get().table(this.py()).passing.compiles_in = true;
                        return Ok(ready);
                    }
                    ended => return ended,
                };
                let (inference, withheld) = (&mut encoder.inference, withheld_in(py, &error));
                if let Some(name) = withheld.as_ref().filter(|name| inference.passing.want(name)) {
                    this.get().table(this.py()).passing.want(name);
                } else if let Some(first) = first_error {
                    return Err(first);
                } else {
                    let error = withheld.and_then(|name| inference.refusals.remove(&*name)).unwrap_or(error);
                    // Typing may need the values of an instance's attributes, as for the length of a tuple.
                    if !inference.met_plain_instance || std::mem::replace(&mut inference.passing.compiles_in, true) {
                        return Err(error);
                    }
                    first_error = Some(error);
                }
                inference.restart(0);
            }
            encoder.start_again();
        }
    }
}

#[pymethods]
impl Dispatcher {
    #[new]
    fn new(configuration: Configuration) -> Self {
        let timeout = configuration.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let limits = Limits::starting_now(timeout, configuration.memory);
        Self { configuration, limits, table: Exclusive::default(), vectorcall: vectorcall::ENTRY }
    }

    /// The `__get__` of a kernel that binds as a function does.
    #[pyo3(signature = (instance, _owner = None, /))]
    fn _as_method<'py>(
        this: Bound<'py, Self>,
        instance: &Bound<'py, PyAny>,
        _owner: Option<&Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if instance.is_none() {
            return Ok(this.into_any());
        }
        crate::package::imported!(instance.py(), "types", "MethodType")?.call1((this, instance))
    }

    /// Lets calls of this kernel's class take the quick ways, which lend arrays as they are.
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
        if this.get().is_ufunc() {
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
        let specialization = Self::prepare(this, &mut encoder, arguments.as_slice(), Encoder::push)?;
        let (limits, mut interpreter) = (this.get().limits(), Interpreter::default());
        let (code, specialization) = (&specialization, specialization.get());
        specialization.take_turn(py, &mut interpreter, limits)?;
        interpreter.session = specialization.session(py, &mut encoder, limits)?;
        if let Some(callbacks) = specialization.callbacks_in(&mut interpreter) {
            callbacks.keep(encoder.frame.keeper().iter().cloned());
        }
        if specialization.compiled().generator.is_some() {
            return generator::start(this, code, encoder, limits, interpreter);
        }
        let (mut outcome, frame) = specialization.run(&mut encoder.frame, limits, &mut interpreter);
        if interpreter.session.is_some()
            && let Some(result) = specialization.plain_result(py, &mut outcome, &mut interpreter)
        {
            return Ok(result);
        }
        specialization.conclude(py, outcome, &mut interpreter, frame.keeper())
    }

    /// The code for these type objects, compiled now if need be.
    fn _specialize<'py>(this: &Bound<'py, Self>, types: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Specialization>> {
        Ok(Self::find_or_compile(this, &type_objects::to_types(types)?, &[])?.0)
    }

    /// All compiled code, oldest first.
    fn _specializations<'py>(&self, py: Python<'py>) -> Vec<Bound<'py, Specialization>> {
        self.table(py).all(py)
    }

    /// Infers types without compiling. For an elementwise ufunc the result is that of its function.
    fn _infer(this: &Bound<Self>, types: &Bound<PyAny>) -> PyResult<Inference> {
        Inference::of(this, &type_objects::to_types(types)?)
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
        let Some(table) = self.table.for_collector(&visit) else { return Ok(()) };
        table.traverse(&visit)
    }

    fn __clear__(&self, py: Python) {
        self._drop_specializations(py);
    }

    fn _drop_specializations(&self, py: Python) {
        let _dropped = self.table(py).take_all();
    }
}
