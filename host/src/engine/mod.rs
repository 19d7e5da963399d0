//! The engine, for `kernbox compile` and for the playground's server.

mod constants;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::ensure;
use kernbox_compiler::outline::FORWARDER_LINE;
use kernbox_compiler::{Compiled, Watch};
use kernbox_engine::{Environment, Exported, Obstacle, listings, special_section};
use kernbox_runtime::{Program, least_compile_time};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::deadline::Deadline;
use crate::dispatch::{contained, contained_fallible};
use crate::errors::compile_error;
use crate::once::Once;
use crate::package::imported;
use crate::random::{twister_state, ziggurat_layers};
use crate::resolve::standard_attributes;
use crate::sandbox::{Outline, WASM_BYTES};
use crate::ufunc::numpy_version;
use crate::values::{id_of, type_objects};

fn environment(py: Python) -> PyResult<&'static Environment> {
    static ENVIRONMENT: Once<Environment> = Once::new();
    ENVIRONMENT.get_or_try_init(py, || {
        let state = twister_state(&[0; 624 * 4])?;
        Ok(Environment {
            python_release: py.version_info().minor.into(),
            numpy_release: numpy_version(py)?[1],
            numpy_version: imported!(py, "numpy", "__version__")?.extract::<&str>()?.into(),
            standard_attributes: standard_attributes(py)?.clone(),
            layers: ziggurat_layers(py)?.into_iter().map(f64::to_bits).collect(),
            twister_state: state.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect(),
        })
    })
}

/// What the engine's build for browsers must be told of this Python and its NumPy.
#[pyfunction]
pub fn engine_environment(py: Python) -> PyResult<Vec<u8>> {
    Ok(environment(py)?.to_bytes())
}

/// The engine's reply to a request. Cranelift gives its IR only to a process that `can_write_files`.
#[pyfunction]
pub fn ask_engine(py: Python, request: Vec<u8>, seconds: f64, can_write_files: bool) -> PyResult<Vec<u8>> {
    let (environment, deadline) = (environment(py)?, Deadline::after(seconds));
    let native = move |view: &str, compiled: &Compiled| {
        // Cranelift cannot be stopped, so this bounds what it goes on doing after the deadline.
        let is_modest = compiled.wasm.len() <= WASM_BYTES
            && (deadline.start.elapsed() + least_compile_time(&compiled.wasm)?).as_secs_f64() <= seconds;
        ensure!(is_modest, "making machine code of this kernel exceeds the limit of {seconds} s");
        if view == "asm" {
            return Ok(listings::located(compiled, Program::resident(compiled.clone())?.located_assembly()?));
        }
        ensure!(can_write_files, "Cranelift gives its IR only as files, and this server's workers can have none");
        Ok(listings::clif(compiled, &Program::clif_of_resident(&compiled.wasm)?))
    };
    let is_abandoned = Arc::new(AtomicBool::new(false));
    let flag = is_abandoned.clone();
    let job =
        move || kernbox_engine::answer(&request, environment, Watch::new(move || flag.load(Relaxed)), Some(&native));
    deadline.run(py, job).inspect_err(|_| is_abandoned.store(true, Relaxed))
}

/// A kernel of a text that a sandbox has read, compiled for export.
#[pyclass(frozen, module = "kernbox._native")]
pub struct Build {
    build: kernbox_engine::Build,
    outline: Py<Outline>,
}

#[pymethods]
impl Build {
    #[new]
    fn new(outline: Bound<Outline>, kernel: &Bound<PyAny>, types: &Bound<PyAny>) -> PyResult<Self> {
        let (py, function, types) = (outline.py(), id_of(kernel), type_objects::to_types(types)?);
        let (mut text, environment) = (outline.get().text(py)?, environment(py)?);
        let built = Deadline::after(f64::INFINITY).run(py, move || text.build(function, &types, environment))?;
        Ok(Self { build: built.map_err(|diagnostic| compile_error(py, &diagnostic))?, outline: outline.unbind() })
    }

    /// The line, the column, the name and the type of each of the user's variables.
    fn variables(&self) -> Vec<(u32, u32, &str, String)> {
        let own = self.build.compiled.types.iter().filter(|span| span.location.line < FORWARDER_LINE);
        own.map(|span| (span.location.line, span.location.column, &*span.name, span.ty.to_string())).collect()
    }

    /// `ir`, `wat`, `clif` or `asm`.
    fn text(&self, py: Python, stage: &str) -> PyResult<String> {
        let compiled = &self.build.compiled;
        contained_fallible(py, || match stage {
            "ir" => Ok(self.build.ir()),
            "wat" => Ok(kernbox_compiler::wat(&compiled.wasm)),
            "clif" => Program::resident(compiled.clone())?.clif(),
            _ => Program::resident(compiled.clone())?.assembly(),
        })
    }

    /// The module, unless it raises `kernbox.export.NotPortable`.
    fn wasm<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let (environment, mut pieces) = (environment(py)?, constants::Pieces::default());
        let ids = self.build.compiled.inputs.iter().map(|&(id, _)| id);
        let data: Vec<_> = ids.map(|id| (id, pieces.datum(&self.outline.get().input_value(py, id)).ok())).collect();
        let inputs = &mut |wanted| data.iter().find(|(id, _)| *id == wanted)?.1.clone();
        match contained(py, || self.build.export(environment, inputs))? {
            Ok(Exported { mut start, pieces: numbers, needs_special }) => {
                numbers.into_iter().for_each(|number| start.extend(pieces.bytes(number)));
                if needs_special {
                    let functions = imported!(py, "kernbox.export", "special_functions")?.call0()?;
                    start.extend(special_section(functions.extract()?));
                }
                Ok(PyBytes::new(py, &start))
            }
            Err(obstacles) => {
                let listed: Vec<_> = obstacles.into_iter().map(|Obstacle { message, line }| (message, line)).collect();
                Err(PyErr::from_value(imported!(py, "kernbox.export", "NotPortable")?.call1((listed,))?))
            }
        }
    }
}
