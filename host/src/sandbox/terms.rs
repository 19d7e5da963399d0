//! The top level of a text as the tuples of `kernbox.sandbox._terms`.

use kernbox_compiler::outline::{Definition, ParameterKind, Span, Statement, StatementKind, Term, TermKind};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::package::imported;
use crate::values::{Objects, constant_to_object};

type Object<'py> = PyResult<Bound<'py, PyAny>>;

fn node<'py>(py: Python<'py>, kind: &str, span: Span, parts: impl IntoPyObject<'py>) -> Object<'py> {
    imported!(py, "kernbox.sandbox._terms", "Term")?.call1((kind, (span.start, span.end), parts.into_bound_py_any(py)?))
}

pub fn statement<'py>(py: Python<'py>, Statement { kind, span }: &Statement) -> Object<'py> {
    match kind {
        StatementKind::Import { module, member, name } => {
            node(py, "import", *span, (&**module, member.as_deref(), name.as_deref()))
        }
        StatementKind::Assign { targets, value } => node(py, "assign", *span, (terms(py, targets)?, term(py, value)?)),
        StatementKind::Define { function, decorators } => {
            node(py, "define", *span, (definition(py, function, *span)?, terms(py, decorators)?))
        }
    }
}

fn definition<'py>(py: Python<'py>, function: &Definition, span: Span) -> Object<'py> {
    let parameters = function.parameters.iter().map(|parameter| {
        let kind = match parameter.kind {
            ParameterKind::PositionalOnly => "POSITIONAL_ONLY",
            ParameterKind::Ordinary => "POSITIONAL_OR_KEYWORD",
            ParameterKind::Rest => "VAR_POSITIONAL",
            ParameterKind::KeywordOnly => "KEYWORD_ONLY",
        };
        Ok((&*parameter.name, kind, parameter.default.as_ref().map(|default| term(py, default)).transpose()?))
    });
    let parameters = parameters.collect::<PyResult<Vec<_>>>()?;
    node(py, "function", span, (&*function.name, parameters, function.documentation.as_deref()))
}

fn terms<'py>(py: Python<'py>, terms: &[Term]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    terms.iter().map(|each| term(py, each)).collect()
}

fn term<'py>(py: Python<'py>, &Term { ref kind, span }: &Term) -> Object<'py> {
    match kind {
        TermKind::Bool(value) => node(py, "literal", span, (value,)),
        TermKind::Float(value) => node(py, "literal", span, (value,)),
        TermKind::Constant(value) => node(py, "literal", span, (constant_to_object(py, value, &Objects::default())?,)),
        TermKind::Name(name) => node(py, "name", span, (&**name,)),
        TermKind::Attribute(owner, name) => node(py, "attribute", span, (term(py, owner)?, &**name)),
        TermKind::Subscript(pair) => node(py, "subscript", span, terms(py, &pair[..])?),
        TermKind::Slice(bounds) => node(py, "slice", span, terms(py, bounds)?),
        TermKind::Tuple(items) => node(py, "tuple", span, terms(py, items)?),
        TermKind::List(items) => node(py, "list", span, terms(py, items)?),
        TermKind::Set(items) => node(py, "set", span, terms(py, items)?),
        TermKind::Dict(items) => node(py, "dict", span, terms(py, items)?),
        TermKind::Call { function, arguments, keywords } => {
            let keywords = keywords.iter().map(|(name, value)| Ok((&**name, term(py, value)?)));
            node(
                py,
                "call",
                span,
                (term(py, function)?, terms(py, arguments)?, keywords.collect::<PyResult<Vec<_>>>()?),
            )
        }
        TermKind::Lambda(function) => definition(py, function, span),
        TermKind::Computed => node(py, "computed", span, ()),
    }
}
