//! The tables from which the compiler is answered about a text, and the constants that its calls are passed.

use std::sync::{Arc, Mutex, MutexGuard};

use kernbox_compiler::outline::{self, Text};
use kernbox_compiler::types::Type;
use kernbox_compiler::{Binding, Diagnostic, InputId, Location};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyType};
use pyo3::{PyTraverseError, PyVisit};
use rustc_hash::FxHashMap;

use super::description_of;
use super::reading::Reading;
use crate::errors::{refusal, refusal_in, runtime_fault};
use crate::resolve::{Captures, describe, standard_attributes};
use crate::values::{Access, Encoder, Passing, constant_of, id_of};

/// It knows functions only by address, so its user must keep them alive.
#[pyclass(frozen, module = "kernbox._native")]
#[derive(Default)]
pub struct Outline {
    tables: Mutex<Tables>,
}

#[derive(Default)]
struct Tables {
    /// A compilation that has been given up may still hold an earlier state.
    answers: Arc<outline::Outline>,
    /// Once the text has been read.
    module: Option<Arc<outline::Module>>,
    /// The arrays and containers, of which each call gets a read-only copy.
    inputs: Vec<(Py<PyAny>, Type)>,
    /// The position of each input, by its address. One object is one input, under however many names.
    positions: FxHashMap<usize, usize>,
    /// The classes that the types of the inputs know by id.
    classes: Vec<Py<PyAny>>,
    /// The inputs that a call may change.
    variables: Vec<usize>,
    /// Why the latest compilation failed. The reader needs that of a constant as data, and not as an exception.
    refusal: Option<Diagnostic>,
}

impl Outline {
    pub fn snapshot(&self, py: Python) -> (Arc<outline::Outline>, Captures) {
        let tables = self.tables();
        let inputs = tables.inputs.iter().map(|(value, ty)| (value.clone_ref(py), ty.clone()));
        let mut captures = Captures::of_constants(inputs, tables.variables.clone());
        tables.classes.iter().for_each(|class| captures.objects.keep(class.bind(py)));
        (tables.answers.clone(), captures)
    }

    pub fn text(&self, py: Python) -> PyResult<kernbox_engine::Text> {
        let tables = self.tables();
        let module = tables.module.clone().ok_or_else(|| runtime_fault(py, "this text has not been read"))?;
        Ok(kernbox_engine::Text { outline: (*tables.answers).clone(), module })
    }

    pub fn input_value<'py>(&self, py: Python<'py>, id: InputId) -> Bound<'py, PyAny> {
        self.tables().inputs[id.0 as usize].0.bind(py).clone()
    }

    pub fn locate_line(&self, line: u32) -> Option<Location> {
        self.tables().answers.locate_line(line)
    }

    /// The reader has the answers, but for the time in which a constant is compiled.
    pub(super) fn exchange(&self, answers: &mut outline::Outline) {
        std::mem::swap(Arc::make_mut(&mut self.tables().answers), answers);
    }

    pub(super) fn note_refusal(&self, diagnostic: &Diagnostic) {
        self.tables().refusal = Some(diagnostic.clone());
    }

    pub(super) fn take_refusal(&self) -> Option<Diagnostic> {
        self.tables().refusal.take()
    }

    /// An object keeps the access with which it was first entered.
    pub(super) fn input(&self, value: &Bound<PyAny>, access: Access) -> PyResult<Binding> {
        let known = self.tables().positions.get(&value.as_ptr().addr()).copied();
        if let Some(id) = known {
            return Ok(Binding::Input(InputId(id as u32), self.tables().inputs[id].1.clone()));
        }
        let (mut encoder, id) = (Encoder::with_access(access), self.tables().inputs.len());
        encoder.inference.passing = Passing::of_all_attributes();
        let ty = encoder.push_input(id, value)?;
        if !encoder.mentioned.iter().all(|object| object.is_instance_of::<PyType>()) {
            return Err(refusal(value.py(), "this container holds a function or a module", "use a tuple"));
        }
        let mut tables = self.tables();
        tables.inputs.push((value.clone().unbind(), ty.clone()));
        // The rules keep the text's own classes, which lead back here.
        let is_foreign = |class: &Bound<PyAny>| class.cast::<PyType>().is_ok_and(|it| description_of(it).is_none());
        tables.classes.extend(encoder.mentioned.into_iter().filter(is_foreign).map(Bound::unbind));
        tables.positions.insert(value.as_ptr().addr(), id);
        tables.variables.extend((access == Access::WritableCopy).then_some(id));
        Ok(Binding::Input(InputId(id as u32), ty))
    }

    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock().expect("nothing panics while holding the tables")
    }
}

#[pymethods]
impl Outline {
    /// `given` has the random generators and the texts that the library asks for by name.
    #[new]
    fn new(given: &Bound<PyDict>) -> PyResult<Self> {
        let (this, mut answers) = (Self::default(), outline::Outline::default());
        answers.standard_attributes = standard_attributes(given.py())?.clone();
        for (name, value) in given {
            let binding = match value.is_instance_of::<PyString>() {
                true => constant_of(&value).map(Binding::Constant),
                false => this.input(&value, Access::ReadOnlyCopy),
            };
            let answer = match binding {
                Ok(binding) => Ok(binding),
                Err(error) => Err(refusal_in(given.py(), &error).ok_or(error)?),
            };
            answers.define(None, name.extract::<&str>()?.into(), answer);
        }
        this.exchange(&mut answers);
        Ok(this)
    }

    /// A constant may be an instance, whose class has methods that need this outline.
    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        self.tables.try_lock().iter().flat_map(|tables| &tables.inputs).try_for_each(|(value, _)| visit.call(value))
    }

    /// The kernels and classes that the loader has made of a text, by name, and the bytes that the text keeps.
    fn read<'py>(
        &self,
        source: (String, u32, String),
        memory: u64,
        seconds: f64,
        loader: &Bound<'py, PyAny>,
    ) -> PyResult<(Bound<'py, PyDict>, u64)> {
        let (filename, first_line, text) = source;
        let (mut reading, mut answers) = (Reading::new(self, loader, seconds), outline::Outline::default());
        self.exchange(&mut answers);
        let read = answers.read(&Text { filename: &filename, first_line, text: &text, memory }, &mut reading);
        self.exchange(&mut answers);
        let (module, kernels) = (Arc::new(reading.conclude(read)?), PyDict::new(loader.py()));
        for (name, id) in module.names.iter().chain(&module.classes) {
            kernels.set_item(&**name, reading.constants.kept.get(loader.py(), *id)?)?;
        }
        self.tables().module = Some(module.clone());
        Ok((kernels, module.bytes))
    }

    /// Enters a function that kernbox has written.
    fn declare(&self, kernel: &Bound<PyAny>) -> PyResult<()> {
        let (_, source) = describe(kernel)?;
        Arc::make_mut(&mut self.tables().answers).declare(id_of(kernel), source);
        Ok(())
    }
}
