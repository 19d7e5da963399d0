//! Enters the values of a text's top level in the tables from which the compiler is answered.

use std::sync::{Arc, Mutex, MutexGuard};

use kernbox_compiler::outline::{self, Span};
use kernbox_compiler::types::Type;
use kernbox_compiler::{Binding, InputId, Location, Refusal};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::terms;
use crate::deadline::Deadline;
use crate::errors::{compile_error, refusal, refusal_in};
use crate::resolve::{Captures, describe, standard_attributes};
use crate::values::{Access, Category, Encoder, category_of, constant_of, id_of, is_big_int, is_mutable, number_of};

/// Longer text is passed on each call, since the compiler copies and hashes its constants freely.
const LONGEST_CONSTANT_TEXT: usize = 1 << 16;

/// It knows functions and namespaces only by address, so its user must keep them alive.
#[pyclass(frozen, module = "kernbox._native")]
pub struct Outline {
    tables: Mutex<Tables>,
}

struct Tables {
    /// A compilation that has been given up may still hold an earlier state.
    answers: Arc<outline::Outline>,
    /// The arrays and containers, of which each call gets a read-only copy.
    inputs: Vec<(Py<PyAny>, Type)>,
}

impl Outline {
    pub fn snapshot(&self, py: Python) -> (Arc<outline::Outline>, Captures) {
        let tables = self.tables();
        let inputs = tables.inputs.iter().map(|(value, ty)| (value.clone_ref(py), ty.clone()));
        (tables.answers.clone(), Captures::of_constants(inputs))
    }

    pub fn locate_line(&self, line: u32) -> Option<Location> {
        self.tables().answers.locate_line(line)
    }

    fn binding(&self, value: &Bound<PyAny>) -> PyResult<Binding> {
        let category = category_of(value)?;
        let is_big_int = is_big_int(value, &category);
        if !is_big_int && let Some((scalar, words)) = number_of(value, &category)? {
            return Ok(Binding::Number(scalar, words));
        }
        if let Category::Tuple = category {
            return value
                .cast::<PyTuple>()?
                .iter()
                .map(|item| self.binding(&item))
                .collect::<PyResult<_>>()
                .map(Binding::Tuple);
        }
        if is_big_int
            || matches!(category, Category::Constant)
            || (!is_mutable(value) && value.len()? <= LONGEST_CONSTANT_TEXT)
        {
            return constant_of(value).map(Binding::Constant);
        }
        let (mut encoder, id) = (Encoder::with_access(Access::ReadOnlyCopy), self.tables().inputs.len());
        let ty = encoder.push_input(id, value)?;
        if !encoder.mentioned.is_empty() {
            return Err(refusal(value.py(), "this container holds a function or a module", "use a tuple"));
        }
        self.tables().inputs.push((value.clone().unbind(), ty.clone()));
        Ok(Binding::Input(InputId(id as u32), ty))
    }

    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock().expect("nothing panics while holding the tables")
    }
}

#[pymethods]
impl Outline {
    /// The outline of a text, with nothing entered yet, and its statements.
    #[staticmethod]
    fn read<'py>(
        py: Python<'py>,
        text: &str,
        filename: &str,
        first_line: u32,
        seconds: f64,
    ) -> PyResult<(Self, Vec<Bound<'py, PyAny>>)> {
        let (text, filename) = (text.into(), filename.into());
        let read = Deadline::after(seconds).run(py, move || outline::Outline::read(filename, first_line, text))?;
        let (mut answers, statements) = read.map_err(|diagnostic| compile_error(py, &diagnostic))?;
        answers.standard_attributes = standard_attributes(py)?.clone();
        let statements = statements.iter().map(|each| terms::statement(py, each)).collect::<PyResult<_>>()?;
        Ok((Self { tables: Mutex::new(Tables { answers: answers.into(), inputs: Vec::new() }) }, statements))
    }

    fn excerpt(&self, span: (u32, u32)) -> (u32, String) {
        self.tables().answers.excerpt(Span { start: span.0, end: span.1 })
    }

    /// A `CompileError` at a span.
    fn refusal(&self, py: Python, message: String, hint: String, span: (u32, u32), is_limit: bool) -> PyErr {
        let (code, span) = (if is_limit { "limit" } else { "unsupported" }, Span { start: span.0, end: span.1 });
        let diagnostic = self.tables().answers.diagnostic(code, message, hint, span);
        compile_error(py, &diagnostic)
    }

    fn declare(&self, kernel: &Bound<PyAny>) -> PyResult<()> {
        let (_, source) = describe(kernel)?;
        Arc::make_mut(&mut self.tables().answers).declare(id_of(kernel), source);
        Ok(())
    }

    /// Enters a global, or a default or member of the owner. A value that kernels cannot use is refused where one tries.
    fn define(&self, owner: Option<&Bound<PyAny>>, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
        let py = value.py();
        let answer = match self.binding(value) {
            Ok(binding) => Ok(binding),
            Err(error) if error.is_instance_of::<PyException>(py) => {
                let plain =
                    || Refusal { message: error.value(py).to_string(), hint: "pass the value as an argument".into() };
                Err(refusal_in(py, &error).unwrap_or_else(plain))
            }
            Err(interruption) => return Err(interruption),
        };
        Arc::make_mut(&mut self.tables().answers).define(owner.map(id_of), name.into(), answer);
        Ok(())
    }
}
