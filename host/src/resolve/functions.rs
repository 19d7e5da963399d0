//! Describes a function or kernel to the compiler.

use kernbox_compiler::types::Name;
use kernbox_compiler::{FunctionKind, FunctionSource, Options};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::decorators::options_in;
use crate::package::{from_attributes, imported};
use crate::values::type_objects::{to_signature, to_type};

from_attributes! {
    /// `kernbox._resolve.functions.Description`.
    struct Description<'py> {
        function: Bound<'py, PyAny>,
        source: Source,
        options: Option<Bound<'py, PyAny>>,
        signatures: Vec<Bound<'py, PyAny>>,
        elementwise: bool,
        core_dimensions: Option<(Dimensions, Dimensions)>,
    }
}

type Dimensions = Vec<Vec<String>>;

from_attributes! {
    struct Source {
        name: String,
        filename: String,
        first_line: u32,
        text: String,
    }
}

/// The plain Python function behind a callable, and what the compiler needs to know of it.
pub fn describe<'py>(callable: &Bound<'py, PyAny>) -> PyResult<(Bound<'py, PyAny>, FunctionSource)> {
    let Description { function, source, options, signatures, elementwise, core_dimensions } =
        imported!(callable.py(), "kernbox._resolve.functions", "describe")?.call1((callable,))?.extract()?;
    let names = |operands: Dimensions| -> Vec<Vec<Name>> {
        operands.into_iter().map(|dimensions| dimensions.into_iter().map(Name::from).collect()).collect()
    };
    let kind = match core_dimensions {
        Some((inputs, outputs)) => FunctionKind::Generalized { inputs: names(inputs), outputs: names(outputs) },
        None if elementwise => FunctionKind::Elementwise,
        None => FunctionKind::Plain,
    };
    let source = FunctionSource {
        name: source.name.into(),
        filename: source.filename.into(),
        first_line: source.first_line,
        text: source.text.into(),
        options: options.as_ref().map(to_options).transpose()?,
        kind,
        signatures: signatures.iter().map(to_signature).collect::<PyResult<_>>()?,
    };
    Ok((function, source))
}

/// Reads a `kernbox._options.Options`.
fn to_options(options: &Bound<PyAny>) -> PyResult<Options> {
    let locals = options.getattr("locals")?.cast_into::<PyDict>()?;
    let locals = locals.iter().map(|(name, ty)| Ok((name.extract::<&str>()?.into(), to_type(&ty)?)));
    let (others, _) = options_in("jit", options.getattr("given")?.cast()?)?;
    Ok(Options { locals: locals.collect::<PyResult<_>>()?, ..others })
}
