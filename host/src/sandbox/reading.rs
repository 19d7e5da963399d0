//! Embeds the reader of a text's top level: its kernels become Python's, and its constants run in the sandbox.

use std::sync::Arc;

use kernbox_compiler::outline::{
    self, BoundName, Class, Embedder, FORWARDER_FILE, Kernel, ParameterKind, Step, Syntax, Value,
};
use kernbox_compiler::types::{HostClass, Name, ObjectId};
use kernbox_compiler::{Binding, Diagnostic, Dialect, FunctionKind, FunctionSource, Overflow, Refusal};
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::Outline;
use super::classes::stand_in_for;
use super::constants::{Constants, signature_object};
use crate::deadline::Deadline;
use crate::dispatch::contained;
use crate::errors::{compile_error, refusal_in};
use crate::package::imported;
use crate::values::{Access, id_of, type_objects};

pub struct Reading<'a, 'py> {
    outline: &'a Outline,
    /// A `kernbox.sandbox._loading._Loader`.
    loader: &'a Bound<'py, PyAny>,
    deadline: Deadline,
    pub constants: Constants<'py>,
    /// What ends the reading, whatever the reader makes of it.
    interruption: Option<PyErr>,
    /// For the inputs that the current step makes.
    access: Access,
}

impl<'a, 'py> Reading<'a, 'py> {
    pub fn new(outline: &'a Outline, loader: &'a Bound<'py, PyAny>, seconds: f64) -> Self {
        let (deadline, constants) = (Deadline::after(seconds), Constants::new(loader.py()));
        Self { outline, loader, deadline, constants, interruption: None, access: Access::ReadOnlyCopy }
    }

    pub fn conclude<T>(&mut self, read: Result<T, Diagnostic>) -> PyResult<T> {
        self.interruption.take().map_or_else(|| read.map_err(|error| compile_error(self.loader.py(), &error)), Err)
    }

    fn interrupt(&mut self, error: PyErr) -> Diagnostic {
        self.interruption.get_or_insert(error);
        Diagnostic { code: "limit", message: String::new(), hint: String::new(), trace: Vec::new() }
    }

    fn refusal(&mut self, error: PyErr, hint: &str) -> Refusal {
        let py = self.loader.py();
        if !error.is_instance_of::<PyException>(py) {
            self.interrupt(error.clone_ref(py));
        }
        refusal_in(py, &error).unwrap_or_else(|| Refusal { message: error.value(py).to_string(), hint: hint.into() })
    }

    fn diagnostic(&mut self, error: PyErr, hint: &str) -> Diagnostic {
        let Refusal { message, hint } = self.refusal(error, hint);
        Diagnostic { code: "unsupported", message: message.chars().take(1000).collect(), hint, trace: Vec::new() }
    }

    /// The options as `kernbox._options.Options` takes them; `None` for an undecorated function.
    fn options(&mut self, Kernel { source, calling, .. }: &Kernel) -> PyResult<Option<Bound<'py, PyDict>>> {
        let (py, Some(options)) = (self.loader.py(), &source.options) else { return Ok(None) };
        let (given, locals) = (PyDict::new(py), PyDict::new(py));
        for (name, ty) in &options.locals {
            locals.set_item(&**name, type_objects::from_type(py, ty)?)?;
        }
        given.set_item("locals", locals)?;
        given.set_item("fastmath", options.fastmath)?;
        given.set_item("parallel", options.parallel)?;
        given.set_item("error_model", if options.numpy_errors { "numpy" } else { "python" })?;
        given.set_item("dialect", if options.dialect == Dialect::Numba { "numba" } else { "python" })?;
        if options.overflow != Overflow::Stop {
            given.set_item("overflow", if options.overflow == Overflow::Wrap { "wrap" } else { "raise" })?;
        }
        given.set_item("timeout", calling.timeout)?;
        given.set_item("memory", calling.memory)?;
        given.set_item("identity", calling.identity.as_ref().map(|value| self.constants.object(value)).transpose()?)?;
        given.set_item("signature", &calling.layout)?;
        given.set_item("sizes", calling.sizes.map(|id| self.constants.kept.get(py, id)).transpose()?)?;
        given.set_item("writable_args", &calling.writable)?;
        Ok(Some(given))
    }

    fn wrap(&mut self, kernel: &Kernel) -> PyResult<ObjectId> {
        let (py, source) = (self.loader.py(), &kernel.source);
        let parameters = kernel.parameters.iter().map(|parameter| {
            let kind = match parameter.kind {
                ParameterKind::PositionalOnly => "POSITIONAL_ONLY",
                ParameterKind::Ordinary => "POSITIONAL_OR_KEYWORD",
                ParameterKind::Rest => "VAR_POSITIONAL",
                ParameterKind::KeywordOnly => "KEYWORD_ONLY",
            };
            let default = parameter.default.iter().map(|default| self.constants.object(default));
            Ok((&*parameter.name, kind, default.collect::<PyResult<Vec<_>>>()?))
        });
        let parameters = parameters.collect::<PyResult<Vec<_>>>()?;
        let definition = match (kernel.written, self.options(kernel)?) {
            (Some(written), Some(options)) => {
                let kind = match source.kind {
                    FunctionKind::Plain => "function",
                    FunctionKind::Elementwise => "ufunc",
                    FunctionKind::Generalized { .. } => "gufunc",
                };
                let forwarder = (*source.filename == *FORWARDER_FILE).then(|| source_fields(source));
                let signatures = kernel.signatures.iter().map(|signature| signature_object(py, signature));
                let (written, signatures) =
                    (self.constants.kept.get(py, written)?, signatures.collect::<PyResult<Vec<_>>>()?);
                self.loader.call_method1("decorated", (written, forwarder, parameters, kind, signatures, options))?
            }
            _ => self
                .loader
                .call_method1("function", (source_fields(source), parameters, kernel.documentation.as_deref()))?,
        };
        self.constants.kept.keep(&definition);
        Ok(id_of(&definition))
    }

    /// The loader gives each as `kernbox.sandbox.Step` describes.
    fn step(&mut self, bound: &[BoundName]) -> PyResult<Option<Step>> {
        let bound: Vec<_> = bound.iter().map(|(name, full)| (&**name, full.as_deref())).collect();
        self.access = Access::ReadOnlyCopy;
        let Some(step) = self.loader.call_method1("next_step", (bound,))?.extract::<Option<Bound<PyTuple>>>()? else {
            return Ok(None);
        };
        let text = |position| PyResult::Ok(Name::from(step.get_item(position)?.extract::<&str>()?));
        Ok(Some(match &*text(0)? {
            "alias" => Step::Alias(text(1)?, text(2)?),
            kind @ ("constant" | "variable") => {
                self.access = if kind == "variable" { Access::WritableCopy } else { Access::ReadOnlyCopy };
                Step::Bind(text(1)?, self.constants.value(&step.get_item(2)?)?)
            }
            kind => Step::Read {
                filename: text(1)?,
                first_line: step.get_item(2)?.extract()?,
                text: text(3)?,
                unless_data: kind == "read unless data",
            },
        }))
    }

    fn computing_failed(&mut self, error: PyErr) -> PyResult<Diagnostic> {
        let py = self.loader.py();
        if !error.is_instance_of::<PyException>(py) {
            return Err(error);
        } else if let Some(diagnostic) = self.outline.take_refusal().filter(|it| !it.trace.is_empty()) {
            return Ok(diagnostic);
        }
        let is_limit = error.is_instance(py, imported!(py, "kernbox.errors", "TimeLimitExceeded")?)
            || error.is_instance(py, imported!(py, "kernbox.errors", "MemoryLimitExceeded")?);
        Ok(outline::computing_raised(error.get_type(py).name()?.to_str()?, &error.value(py).to_string(), is_limit))
    }
}

/// The fields of a `kernbox.source.Source`.
fn source_fields(source: &FunctionSource) -> (&str, &str, u32, &str) {
    (&source.name, &source.filename, source.first_line, &source.text)
}

impl Embedder for Reading<'_, '_> {
    fn parse(&mut self, text: Name) -> Result<Syntax, Diagnostic> {
        self.deadline.run(self.loader.py(), move || Syntax::of(&text)).map_err(|error| self.interrupt(error))
    }

    fn next_step(&mut self, bound: &[BoundName]) -> Result<Option<Step>, Diagnostic> {
        self.step(bound).map_err(|error| self.interrupt(error))
    }

    fn admit(&mut self, kernel: &Kernel, _number: u64) -> Result<ObjectId, Diagnostic> {
        let hint = if kernel.written.is_some() { "correct the decorator" } else { "rename the parameter" };
        self.wrap(kernel).map_err(|error| self.diagnostic(error, hint))
    }

    fn admit_class(&mut self, class: &Class) -> Result<Arc<HostClass>, Diagnostic> {
        stand_in_for(class, self.loader, &mut self.constants)
            .map_err(|error| self.diagnostic(error, "correct the class"))
    }

    fn compute(&mut self, answers: &mut outline::Outline, function: FunctionSource) -> Result<Value, Diagnostic> {
        let seconds = (self.deadline.seconds - self.deadline.start.elapsed().as_secs_f64()).max(0.001);
        self.outline.exchange(answers);
        let result = self.loader.call_method1("compute", (source_fields(&function), seconds));
        self.outline.exchange(answers);
        (result.and_then(|result| self.constants.value(&result)))
            .map_err(|error| self.computing_failed(error).unwrap_or_else(|error| self.interrupt(error)))
    }

    fn input(&mut self, value: &Value) -> Result<Binding, Refusal> {
        let binding = self.constants.object(value).and_then(|object| self.outline.input(&object, self.access));
        binding.map_err(|error| self.refusal(error, "pass the value as an argument"))
    }

    fn missed_time_limit(&mut self) -> Option<f64> {
        self.interruption = self.interruption.take().or_else(|| self.loader.py().check_signals().err());
        let is_late = self.deadline.start.elapsed().as_secs_f64() > self.deadline.seconds;
        (is_late || self.interruption.is_some()).then_some(self.deadline.seconds)
    }
}

/// The statements of a notebook's cell, each as the fields of a `kernbox.cells.statements.Statement`.
#[pyfunction]
pub fn split_cell(py: Python, filename: String, first_line: u32, text: String) -> PyResult<Vec<Bound<PyTuple>>> {
    let split = Deadline::after(f64::INFINITY).run(py, move || outline::split_cell(&filename, first_line, &text))?;
    let statements = split.map_err(|diagnostic| compile_error(py, &diagnostic))?;
    let as_tuple = |(line, text, it): (u32, String, outline::CellStatement)| {
        let [reads, later, binds, updates] = [&it.reads, &it.reads_later, &it.binds, &it.updates]
            .map(|names| names.iter().map(|name| &**name).collect::<Vec<&str>>());
        let (kind, callee) = (format!("{:?}", it.kind).to_lowercase(), it.callee.as_deref());
        (kind, line, text, &it.indented, reads, later, binds, updates, it.binds_midway, callee).into_pyobject(py)
    };
    statements.into_iter().map(as_tuple).collect()
}

/// The signature that a string spells, which CPython does not evaluate.
#[pyfunction]
pub fn read_signature<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    let read = contained(py, || outline::read_signature(text, &mut outline::NoRuntime))?;
    signature_object(py, &read.map_err(|diagnostic| PyTypeError::new_err(diagnostic.message))?)
}
