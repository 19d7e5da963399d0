//! Compiles for a sandbox, within its limits.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use kernbox_compiler::outline::FORWARDER_FILE;
use kernbox_compiler::{Compiled, Location, MemoryModel, Request, Settings, Watch};
use kernbox_runtime::{Program, least_compile_time};
use pyo3::prelude::*;

use super::Outline;
use crate::deadline::Deadline;
use crate::dispatch::{Dispatcher, Stage};
use crate::errors::{compile_error, compiler_fault, over_compile_limit};
use crate::package::from_attributes;
use crate::resolve::Captures;

pub const WASM_BYTES: usize = 1 << 20;

from_attributes! {
    /// `kernbox.sandbox._kernels.Rules`.
    pub struct Rules<'py> {
        /// `None` for a function of the process itself.
        pub outline: Option<Bound<'py, Outline>>,
        /// What stands for the classes of the text, any of which a kernel may hand back.
        classes: Vec<Bound<'py, PyAny>>,
        compile_timeout: f64,
        keep_stages: bool,
        portable: bool,
    }
}

impl<'py> Rules<'py> {
    pub fn of(kernel: &Bound<'py, Dispatcher>) -> PyResult<Option<Self>> {
        kernel.get().is_sandboxed().then(|| kernel.getattr("_options")?.getattr("rules")?.extract()).transpose()
    }

    pub fn adjust(&self, settings: &mut Settings) {
        settings.memory_model = MemoryModel::Resident;
        settings.keep_stages = self.keep_stages;
        settings.portable = self.portable;
    }

    /// Runs a stage with only the outline to answer it.
    pub fn run_stage<T: Send + 'static>(
        &self,
        outline: &Bound<Outline>,
        stage: Stage<T>,
        request: &Request,
        mentioned: &[Bound<PyAny>],
    ) -> PyResult<(T, Captures)> {
        let (py, request) = (outline.py(), request.clone());
        let (answers, mut captures) = outline.get().snapshot(py);
        mentioned.iter().chain(&self.classes).for_each(|object| captures.objects.keep(object));
        let is_abandoned = Arc::new(AtomicBool::new(false));
        let flag = is_abandoned.clone();
        let job = move || stage(&request, &mut &*answers, Watch::new(move || flag.load(Relaxed)));
        let output =
            Deadline::after(self.compile_timeout).run(py, job).inspect_err(|_| is_abandoned.store(true, Relaxed))?;
        output.map(|output| (output, captures)).map_err(|mut diagnostic| {
            diagnostic.trace.retain(|place| *place.filename != *FORWARDER_FILE);
            outline.get().note_refusal(&diagnostic);
            compile_error(py, &diagnostic)
        })
    }

    /// The machine code, whose size the kernel is told. Compiling began at `start`.
    pub fn program(&self, kernel: &Bound<Dispatcher>, compiled: Compiled, start: Instant) -> PyResult<Program> {
        let py = kernel.py();
        let deadline = Deadline { start, seconds: self.compile_timeout };
        require_modest(py, &compiled.wasm, deadline)?;
        let program = deadline.run(py, move || Program::resident(compiled))?;
        let program = program.map_err(|error| compiler_fault(py, error))?;
        kernel.call_method1("_count_code", (program.code_bytes() + size_of_tables(program.compiled()),))?;
        Ok(program)
    }
}

/// Cranelift's IR for a module that a service compiled. Its workers cannot write the files that hold that.
#[pyfunction]
pub fn clif_of_resident(py: Python, wasm: Vec<u8>, seconds: f64) -> PyResult<String> {
    let deadline = Deadline::after(seconds);
    require_modest(py, &wasm, deadline)?;
    deadline.run(py, move || Program::clif_of_resident(&wasm))?.map_err(|error| compiler_fault(py, error))
}

/// Cranelift cannot be stopped, so this bounds what it goes on doing after a deadline.
fn require_modest(py: Python, wasm: &[u8], deadline: Deadline) -> PyResult<()> {
    if wasm.len() > WASM_BYTES {
        return Err(over_compile_limit(py, &format!("{WASM_BYTES} bytes of WebAssembly")));
    }
    deadline.require_time_for(py, least_compile_time(wasm).map_err(|error| compiler_fault(py, error))?)
}

fn size_of_tables(compiled: &Compiled) -> usize {
    let traces = compiled.errors.iter().map(|site| &site.trace).chain(compiled.routines.iter().map(|each| &each.trace));
    let places = (traces.flatten())
        .chain(compiled.types.iter().map(|span| &span.location))
        .chain(compiled.remarks.iter().map(|remark| &remark.location));
    let places: usize = places.map(|place| 2 * size_of::<Location>() + place.line_text.len()).sum();
    let stages: usize = compiled.stages.iter().map(|stage| stage.text.len()).sum();
    compiled.wasm.len() + compiled.constants.len() + places + stages
}
