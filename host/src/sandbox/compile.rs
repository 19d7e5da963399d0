//! Compiles for a sandbox, within its limits.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use kernbox_compiler::outline::Answers;
use kernbox_compiler::{Compiled, Location, MemoryModel, Request, STACK_BYTES, Settings};
use kernbox_runtime::Program;
use pyo3::prelude::*;

use super::Outline;
use crate::dispatch::{Dispatcher, Stage};
use crate::errors::{compile_error, compiler_fault, panic_text};
use crate::package::imported;
use crate::resolve::Captures;

/// Cranelift cannot be stopped, so this bounds what it goes on doing after a deadline.
const WASM_BYTES: usize = 1 << 20;
const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);

/// `kernbox.sandbox._kernels.Rules`.
#[derive(FromPyObject)]
pub struct Rules<'py> {
    /// `None` for a function of the process itself.
    pub outline: Option<Bound<'py, Outline>>,
    compile_timeout: f64,
    keep_stages: bool,
}

#[derive(Clone, Copy)]
pub struct Deadline {
    start: Instant,
    seconds: f64,
}

impl Deadline {
    pub fn after(seconds: f64) -> Self {
        Self { start: Instant::now(), seconds }
    }

    /// Runs a job on a thread of its own, so that this one is free to let go of the GIL, to see Ctrl-C and
    /// to give up on time. The job then runs to its end, and its result is dropped.
    pub fn run<T: Send + 'static>(self, py: Python, job: impl FnOnce() -> T + Send + 'static) -> PyResult<T> {
        let (sender, mut receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().name("kernbox-compile".into()).stack_size(STACK_BYTES);
        thread.spawn(move || sender.send(catch_unwind(AssertUnwindSafe(job))).is_ok())?;
        loop {
            let waiting = &mut receiver;
            match py.detach(move || waiting.recv_timeout(SIGNAL_INTERVAL)) {
                Ok(ended) => return ended.map_err(|panic| compiler_fault(py, panic_text(&*panic))),
                Err(RecvTimeoutError::Disconnected) => return Err(compiler_fault(py, "its thread ended")),
                Err(RecvTimeoutError::Timeout) if self.start.elapsed().as_secs_f64() > self.seconds => {
                    return Err(over_limit(py, &format!("{} s", self.seconds)));
                }
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            }
        }
    }
}

fn over_limit(py: Python, limit: &str) -> PyErr {
    let arguments = (format!("compiling this exceeds the limit of {limit}"), "split it into smaller kernels", "limit");
    let error = imported!(py, "kernbox.errors", "CompileError").and_then(|class| class.call1(arguments));
    error.map_or_else(|error| error, PyErr::from_value)
}

impl<'py> Rules<'py> {
    pub fn of(kernel: &Bound<'py, Dispatcher>) -> PyResult<Option<Self>> {
        kernel.get().is_sandboxed().then(|| kernel.getattr("_options")?.getattr("rules")?.extract()).transpose()
    }

    pub fn adjust(&self, settings: &mut Settings) {
        settings.memory_model = MemoryModel::Resident;
        settings.keep_stages = self.keep_stages;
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
        mentioned.iter().for_each(|object| captures.objects.keep(object));
        let is_abandoned = Arc::new(AtomicBool::new(false));
        let flag = is_abandoned.clone();
        let job = move || stage(&request, &mut Answers { outline: &answers, is_abandoned: &flag });
        let output =
            Deadline::after(self.compile_timeout).run(py, job).inspect_err(|_| is_abandoned.store(true, Relaxed))?;
        let forwarders: String = imported!(py, "kernbox._resolve.functions", "FORWARDER_FILE")?.extract()?;
        output.map(|output| (output, captures)).map_err(|mut diagnostic| {
            diagnostic.trace.retain(|place| *place.filename != forwarders);
            compile_error(py, &diagnostic)
        })
    }

    /// The machine code, whose size the kernel is told. Compiling began at `start`.
    pub fn program(&self, kernel: &Bound<Dispatcher>, compiled: Compiled, start: Instant) -> PyResult<Program> {
        let py = kernel.py();
        if compiled.wasm.len() > WASM_BYTES {
            return Err(over_limit(py, &format!("{WASM_BYTES} bytes of WebAssembly")));
        }
        let program = Deadline { start, seconds: self.compile_timeout }.run(py, move || Program::resident(compiled))?;
        let program = program.map_err(|error| compiler_fault(py, &format!("{error:#}")))?;
        kernel.call_method1("_count_code", (program.code_bytes() + size_of_tables(program.compiled()),))?;
        Ok(program)
    }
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
