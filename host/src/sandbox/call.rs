//! One call in a sandbox. The caller's objects change only after all that came back has passed its checks.

use std::cell::RefCell;
use std::time::Instant;

use kernbox_compiler::Compiled;
use kernbox_compiler::abi::{ARRAY_IS_VIEW, LINEAGE_SHIFT};
use kernbox_compiler::types::Type;
use kernbox_runtime::{Buffers, Descriptor, Failure, Frame, Limits, Outcome};
use pyo3::exceptions::{PyException, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rustc_hash::FxHashMap;

use super::Rules;
use crate::dispatch::{Dispatcher, Specialization};
use crate::errors::{failed, runtime_fault, stopped, with_frames};
use crate::ffi::arrays::Arrays;
use crate::interpreter::Interpreter;
use crate::once::intern;
use crate::package::imported;
use crate::random::CopiedGenerators;
use crate::sharing::Change;
use crate::values::{Access, Allowance, Decoder, Encoder};

/// For each dataset of a call, a function that raises if its file has been written to since the call began.
type DatasetChecks<'py> = RefCell<Vec<Bound<'py, PyAny>>>;

/// Calls a sandboxed kernel with one argument for each parameter. It fills in a `kernbox.sandbox.Report`, if given
/// one, whether or not it raises.
#[pyfunction]
pub fn call_in_sandbox<'py>(
    kernel: &Bound<'py, Dispatcher>,
    arguments: &Bound<'py, PyTuple>,
    report: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = kernel.py();
    let note = |name, seconds: Instant| report.map_or(Ok(()), |it| it.setattr(name, seconds.elapsed().as_secs_f64()));
    let start = Instant::now();
    let prepared = prepare(kernel, arguments);
    note("compile_seconds", start)?;
    let (specialization, mut encoder, datasets) = prepared?;
    let specialization = specialization.get();

    let origins = report.map(|it| it.getattr_opt(intern!(py, "origins"))).transpose()?.flatten();
    let (start, limits, mut interpreter) = (Instant::now(), kernel.get().limits(), Interpreter::default());
    interpreter.session = specialization.session(py, &mut encoder, limits)?;
    let generators = CopiedGenerators::claim(py, &std::mem::take(encoder.frame.claims()), limits)?;
    let (outcome, frame) = specialization.run(&mut encoder.frame, limits, &mut interpreter);
    let mut outcome = outcome.map_err(|error| runtime_fault(py, error))?;
    let result = match interpreter.take_interruption() {
        Some(interruption) => Err(interruption),
        None => {
            let links = interpreter.session.take().map(|mut it| std::mem::take(&mut it.links)).unwrap_or_default();
            conclude(py, specialization, &mut outcome, (links, frame, &datasets), generators.as_ref(), limits, origins)
        }
    };
    let result = result.map_err(|error| at_line(kernel, error, outcome.last_line()).unwrap_or_else(|error| error));
    note("seconds", start)?;
    if let Some(report) = report {
        report.setattr("peak_memory", outcome.parts().1.peak_bytes())?;
        report.setattr(
            "warnings",
            specialization.compiled().warnings.iter().map(ToString::to_string).collect::<Vec<_>>(),
        )?;
    }
    result
}

/// Gives a frame to an exception that has none, as that of a limit has not.
fn at_line(kernel: &Bound<Dispatcher>, error: PyErr, line: Option<u32>) -> PyResult<PyErr> {
    let (py, outline) = (kernel.py(), Rules::of(kernel)?.and_then(|rules| rules.outline));
    match outline.filter(|_| error.traceback(py).is_none()).and_then(|outline| outline.get().locate_line(line?)) {
        Some(place) => with_frames(error.into_value(py).into_bound(py).into_any(), &[place]).map(PyErr::from_value),
        None => Ok(error),
    }
}

/// The code that such a call would run.
#[pyfunction]
pub fn prepare_in_sandbox<'py>(
    kernel: &Bound<'py, Dispatcher>,
    arguments: &Bound<'py, PyTuple>,
) -> PyResult<Bound<'py, Specialization>> {
    Ok(prepare(kernel, arguments)?.0)
}

fn prepare<'py>(
    kernel: &Bound<'py, Dispatcher>,
    arguments: &Bound<'py, PyTuple>,
) -> PyResult<(Bound<'py, Specialization>, Encoder<'py>, DatasetChecks<'py>)> {
    if !kernel.get().is_sandboxed() {
        return Err(runtime_fault(kernel.py(), "this kernel does not belong to a sandbox"));
    }
    let mut encoder = Encoder::with_access(Access::ReadOnlyCopy);
    let datasets = DatasetChecks::default();
    let specialization = Dispatcher::prepare(kernel, &mut encoder, arguments.as_slice(), |encoder, value| {
        push(encoder, value, &datasets, 0)
    })?;
    Ok((specialization, encoder, datasets))
}

/// Appends an argument. It, or an item of a tuple, may be marked as writable or be a dataset.
fn push<'py>(
    encoder: &mut Encoder<'py>,
    value: &Bound<'py, PyAny>,
    datasets: &DatasetChecks<'py>,
    depth: usize,
) -> PyResult<Type> {
    const MARKED_DEPTH: usize = 4;
    let py = value.py();
    if value.get_type().is(imported!(py, "kernbox.sandbox._arguments", "Writable")?) {
        encoder.access = Access::WritableCopy;
        let ty = value.getattr(intern!(py, "value")).and_then(|value| encoder.push(&value));
        encoder.access = Access::ReadOnlyCopy;
        return ty;
    }
    if value.get_type().is(imported!(py, "kernbox.sandbox._arguments", "Dataset")?) {
        let (array, start, length, file, check): (Bound<PyAny>, usize, usize, Descriptor, Bound<PyAny>) =
            value.call_method0("_lend")?.extract()?;
        datasets.borrow_mut().push(check);
        encoder.frame.allow_file(start..start.saturating_add(length), file);
        return encoder.push(&array);
    }
    if value.get_type().is_subclass(imported!(py, "kernbox.sandbox._kernels", "SandboxKernel")?)? {
        return encoder.push(&value.getattr("_definition")?);
    }
    match value.cast_exact::<PyTuple>() {
        Ok(items) if depth < MARKED_DEPTH => Ok(Type::Tuple(
            items.iter().map(|item| push(encoder, &item, datasets, depth + 1)).collect::<PyResult<_>>()?,
        )),
        _ => encoder.push(value),
    }
}

fn conclude<'py>(
    py: Python<'py>,
    specialization: &Specialization,
    outcome: &mut Outcome,
    (links, frame, datasets): (crate::sharing::Links, &Frame<Arrays>, &DatasetChecks),
    generators: Option<&CopiedGenerators>,
    limits: Limits,
    origins: Option<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (compiled, (ended, buffers)) = (specialization.compiled(), outcome.parts());
    require_whole_datasets(buffers, datasets)?;
    let mut decoder = Decoder::new(py, buffers, specialization.objects(), &[]);
    (decoder.copies_arrays, decoder.allowance) = (true, Allowance::within(limits));
    (decoder.links, decoder.only_shows) = (links, ended.is_err());
    let mut words = ended.map_err(|failure| exception(failure, compiled, &mut decoder, limits))?;

    if decoder.has_changed_read_only() {
        return Err(PyValueError::new_err(
            "the kernel changed a container or an instance that is read-only; pass `kb.writable(...)` of it, or copy it in the kernel",
        ));
    }
    decoder.origins = origins.is_some().then(Vec::new);
    let changes = decoder.changes()?;
    let result = decoder.value(&compiled.result, &mut words)?;
    require_whole_datasets(decoder.buffers, datasets)?;
    generators.map_or(Ok(()), CopiedGenerators::require_unchanged)?;
    frame.copy_out(decoder.buffers).map_err(|failure| stopped(py, &failure))?;
    generators.map_or(Ok(()), CopiedGenerators::after_copying_out)?;
    changes.into_iter().try_for_each(Change::apply)?;
    if let Some(origins) = origins {
        tell_origins(&origins, decoder.origins.take().unwrap_or_default(), frame)?;
    }
    Ok(result)
}

/// Each array that has come back is a copy. This appends where it was, as a `kernbox.sandbox.Origin`.
fn tell_origins(list: &Bound<PyAny>, made: Vec<(Bound<PyAny>, Vec<u64>)>, frame: &Frame<Arrays>) -> PyResult<()> {
    let originals: FxHashMap<u64, usize> = frame.originals().collect();
    for (object, words) in made {
        let &[handle, offset, ref axes @ .., last] = &words[..] else { continue };
        let buffer = (!originals.contains_key(&handle)).then_some(handle);
        let address = offset.wrapping_add(originals.get(&handle).map_or(0, |&start| start as u64));
        let strides: Vec<_> = axes[axes.len() / 2..].iter().map(|&stride| stride as i64).collect();
        let is_view = (last % (1 << LINEAGE_SHIFT)) >> 1 == ARRAY_IS_VIEW;
        list.call_method1("append", ((object, buffer, address, strides, last & 1 != 0, is_view),))?;
    }
    Ok(())
}

fn require_whole_datasets(buffers: &Buffers, datasets: &DatasetChecks) -> PyResult<()> {
    if buffers.has_lost_part_of_a_file() {
        return Err(PyOSError::new_err("the file of a dataset became shorter during the call; open it again"));
    }
    datasets.borrow().iter().try_for_each(|check| check.call0().map(drop))
}

fn exception(failure: &Failure, compiled: &Compiled, decoder: &mut Decoder, limits: Limits) -> PyErr {
    let py = decoder.py();
    if let (&Failure::OutOfMemory(requested), Some(limit)) = (failure, limits.memory_if_limited()) {
        return stopped(py, &Failure::MemoryLimit { requested, limit });
    }
    let error = failed(failure, compiled, decoder);
    let is_kernels_own = matches!(failure, Failure::Raised { site, .. }
        if decoder.constant(&compiled.errors[*site].class).is_ok_and(|class| error.get_type(py).is(class)));
    if error.is_instance_of::<PyException>(py) || !is_kernels_own {
        return error;
    }
    // `SystemExit` would end the program that runs the sandbox.
    let harmless =
        imported!(py, "kernbox.sandbox._errors", "harmless").and_then(|it| it.call1((error.into_value(py),)));
    harmless.map_or_else(|error| error, PyErr::from_value)
}
