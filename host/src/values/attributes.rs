//! The attributes that an instance of a dataclass has beside its fields, as from `__post_init__`.

use kernbox_compiler::types::{HostClass, HostClassKind, Name};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use super::{Category, Text, category_of};
use crate::errors::{attempted, refusal};
use crate::once::intern;

/// Each by name and in the order of the names, with its value if that is passed along. One that would have to be
/// copied, or that kernels cannot use, is not: the kernel may have no use for it.
pub fn other_attributes<'py>(
    value: &Bound<'py, PyAny>,
    class: &HostClass,
    fields: &[(Name, Py<PyString>)],
) -> PyResult<Vec<(Name, Option<Bound<'py, PyAny>>)>> {
    let py = value.py();
    let own = match class.kind {
        HostClassKind::Dataclass { .. } | HostClassKind::NamedTuple { .. } => {
            value.getattr_opt(intern!(py, "__dict__"))?
        }
        _ => None,
    };
    let mut others = Vec::new();
    for (name, attribute) in own.iter().filter_map(|own| own.cast::<PyDict>().ok()).flatten() {
        let name = name.extract::<&str>()?;
        if fields.iter().all(|(field, _)| **field != *name) {
            let is_passed = attempted(py, is_simple(&attribute, 2))? == Some(true);
            others.push((Name::from(name), is_passed.then_some(attribute)));
        }
    }
    if let (HostClassKind::NamedTuple { .. }, Some((name, _))) = (&class.kind, others.first()) {
        let message =
            format!("this `{}` has an attribute `{name}` beside its items, which a kernel would miss", class.name);
        return Err(refusal(py, &message, "make the class a dataclass"));
    }
    others.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(others)
}

fn is_simple(value: &Bound<PyAny>, depth: usize) -> PyResult<bool> {
    match category_of(value)? {
        category @ Category::Number(_) => Ok(!super::is_big_int(value, &category)),
        Category::Array => super::Encoder::default().push(value).map(|_| true),
        Category::Tuple if depth > 0 => {
            value.try_iter()?.try_fold(true, |all, item| Ok(all && is_simple(&item?, depth - 1)?))
        }
        _ => Ok(value.is_none() || Text::of(value).is_some()),
    }
}
