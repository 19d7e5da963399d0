//! Describes a resident module to `kernbox/export/kernbox.mjs`, whose typedefs mirror what is written here.

use std::collections::BTreeSet;

use kernbox_compiler::abi::Import;
use kernbox_compiler::types::{Class, Constant, Layout, Type};
use kernbox_compiler::{ErrorSite, Location, Memory, Routine, RoutineId, layout};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use wasmparser::{Operator, Parser, Payload};

use crate::dispatch::Specialization;
use crate::errors::compiler_fault;

macro_rules! dict {
    ($py:expr, $($key:ident: $value:expr),* $(,)?) => {{
        let dict = PyDict::new($py);
        $(dict.set_item(stringify!($key), $value)?;)*
        dict
    }};
}

type Described<'py> = PyResult<Bound<'py, PyDict>>;

pub fn describe<'py>(py: Python<'py>, specialization: &Specialization) -> Described<'py> {
    let compiled = specialization.compiled();
    let slot = |memory: &Memory| match memory {
        Memory::Parameter(word) => word.into_py_any(py),
        Memory::Constants => "constants".into_py_any(py),
        Memory::Dynamic | Memory::Records | Memory::Follower(_) => Ok(py.None()),
    };
    let called = called_routines(&compiled.wasm).map_err(|error| compiler_fault(py, error.message()))?;
    let routines = called.into_iter().filter_map(|index| compiled.routines.get(index));
    let inputs = compiled.inputs.iter().map(|(id, ty)| Ok((of_type(py, ty)?, specialization.input_value(py, *id)?)));
    Ok(dict!(py,
        arguments: of_types(py, specialization.argument_types())?,
        inputs: inputs.collect::<PyResult<Vec<_>>>()?,
        result: of_type(py, &compiled.result)?,
        slots: compiled.memories.iter().map(slot).collect::<PyResult<Vec<_>>>()?,
        constants: PyBytes::new(py, &compiled.constants),
        errors: compiled.errors.iter().map(|site| of_error(py, site)).collect::<PyResult<Vec<_>>>()?,
        routines: routines.map(|routine| (name_of(routine), line_of(&routine.trace))).collect::<Vec<_>>(),
    ))
}

/// `Compiled::routines` also lists those whose calls were optimised away.
fn called_routines(wasm: &[u8]) -> wasmparser::Result<BTreeSet<usize>> {
    let (mut callers, mut called) = (Vec::new(), BTreeSet::new());
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::ImportSection(imports) => {
                for (import, index) in imports.into_imports().zip(0..) {
                    if [Import::Routine.name(), Import::ShortRoutine.name()].contains(&import?.name) {
                        callers.push(index);
                    }
                }
            }
            Payload::CodeSectionEntry(body) => {
                let mut constant = 0;
                for operator in body.get_operators_reader()? {
                    match operator? {
                        Operator::I64Const { value } => constant = value as usize,
                        Operator::Call { function_index } if callers.contains(&function_index) => {
                            called.insert(constant);
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    Ok(called)
}

/// One routine stands for all the special functions.
fn name_of(routine: &Routine) -> String {
    match (routine.id, routine.arguments.first()) {
        (RoutineId::Special, Some(Type::Constant(Constant::Str(function)))) => format!("scipy.special.{function}"),
        (id, _) => id.name.into(),
    }
}

fn line_of(trace: &[Location]) -> Option<u32> {
    trace.last().map(|place| place.line)
}

fn of_error<'py>(py: Python<'py>, site: &ErrorSite) -> Described<'py> {
    let class = match &site.class {
        Constant::Class(class) => class.name.to_string(),
        other => other.to_string(),
    };
    Ok(dict!(py,
        class: class.rsplit('.').next(),
        template: &site.template,
        details: of_types(py, &site.details)?,
        line: line_of(&site.trace),
    ))
}

fn of_types<'py>(py: Python<'py>, types: &[Type]) -> PyResult<Vec<Bound<'py, PyDict>>> {
    types.iter().map(|ty| of_type(py, ty)).collect()
}

fn of_type<'py>(py: Python<'py>, ty: &Type) -> Described<'py> {
    let (class, fields) = match ty {
        Type::Object(object) if let Class::Library(name) = &object.class => (&**name, &object.fields[..]),
        _ => ("", &[][..]),
    };
    let described = match (ty, class, fields) {
        (Type::Scalar(scalar), ..) => dict!(py, kind: "scalar", dtype: scalar.number.name(), python: scalar.python),
        (Type::Array(array), ..) => dict!(py,
            kind: "array",
            dtype: array.dtype.to_string(),
            itemsize: array.dtype.size(),
            rank: array.rank,
            order: match array.layout {
                Layout::C | Layout::Rows => Some("C"),
                Layout::Fortran => Some("F"),
                Layout::Any => None,
            },
            writable: array.writable,
        ),
        (Type::Tuple(items), ..) => dict!(py, kind: "tuple", items: of_types(py, items)?),
        _ if let Some(inner) = ty.as_optional() => dict!(py, kind: "optional", inner: of_type(py, inner)?),
        (Type::Union(union), ..) => dict!(py,
            kind: "union",
            members: of_types(py, union.members())?,
            offsets: union.parts().map(|(offset, _)| offset).collect::<Vec<_>>(),
            words: union.word_count(),
        ),
        (Type::Never | Type::Constant(Constant::None), ..) => dict!(py, kind: "constant", value: py.None()),
        (Type::Constant(Constant::Str(text)), ..) => dict!(py, kind: "constant", value: &**text),
        (Type::Constant(Constant::Bytes(bytes)), ..) => {
            dict!(py, kind: "constant", value: bytes.iter().map(|&byte| u32::from(byte)).collect::<Vec<_>>())
        }
        (_, "builtins.str", _) => dict!(py, kind: "str"),
        (_, "builtins.bytes", _) => dict!(py, kind: "bytes"),
        (_, "builtins.list", [_, (_, Type::Constant(Constant::Type(item) | Constant::Open(_, item)))]) => {
            dict!(py, kind: "list", item: of_type(py, item)?, length_at: layout::LIST_LENGTH, items_at: layout::LIST_ITEMS)
        }
        _ => dict!(py, kind: "opaque", words: ty.word_count()),
    };
    described.set_item("name", ty.to_string())?;
    Ok(described)
}
