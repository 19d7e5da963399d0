//! Enters a text's functions and literals in its outline. The host does this in Python, with imports and decorators;
//! here `np`, `math`, `cmath` and `kb` are always defined, and the heading stands for the decorators.

use kernbox_compiler::outline::{Definition, Outline, ParameterKind, Statement, StatementKind, Term, TermKind};
use kernbox_compiler::types::{Constant, ObjectId, Scalar, Type};
use kernbox_compiler::{Binding, FunctionKind, FunctionSource, Request};

use crate::heading::Heading;

const MODULES: [(&str, &str); 4] = [("np", "numpy"), ("math", "math"), ("cmath", "cmath"), ("kb", "kernbox")];

/// Returns the request for the last function.
pub fn enter(outline: &mut Outline, statements: &[Statement], heading: &Heading) -> Option<Request> {
    for (name, module) in MODULES {
        outline.define(None, name.into(), Ok(Binding::Constant(Constant::Library(module.into()))));
    }
    let mut last = None;
    for (id, statement) in (0..).map(ObjectId).zip(statements) {
        match &statement.kind {
            StatementKind::Import { .. } => {}
            StatementKind::Assign { targets, value } => {
                if let (TermKind::Name(name), Some(value)) = (&targets[0].kind, literal(value)) {
                    outline.define(None, name.clone(), Ok(value));
                }
            }
            StatementKind::Define { function, .. } => {
                let (first_line, text) = outline.excerpt(statement.span);
                let source = FunctionSource {
                    name: function.name.clone(),
                    filename: "<fuzz>".into(),
                    first_line,
                    text: text.into(),
                    options: Some(heading.options()),
                    kind: FunctionKind::Plain,
                    signatures: Vec::new(),
                };
                outline.declare(id, source);
                outline.define(None, function.name.clone(), Ok(Binding::Constant(Constant::Function(id))));
                for parameter in &function.parameters {
                    if let Some(default) = parameter.default.as_ref().and_then(literal) {
                        outline.define(Some(id), parameter.name.clone(), Ok(default));
                    }
                }
                last = Some((id, function));
            }
        }
    }
    last.map(|(id, function)| request(id, function, heading))
}

fn request(id: ObjectId, function: &Definition, heading: &Heading) -> Request {
    let typed = function.parameters.iter().zip(heading.types());
    let mut arguments = typed
        .map(|(parameter, ty)| match parameter.kind {
            ParameterKind::Rest => Type::Tuple([ty.clone(), ty].into()),
            _ => ty,
        })
        .collect();
    let (entry, float_errors) = (heading.entry(&mut arguments), heading.float_errors());
    Request { function: id, entry, arguments, float_errors, numpy_release: 4, settings: heading.settings() }
}

fn literal(term: &Term) -> Option<Binding> {
    Some(match &term.kind {
        TermKind::Bool(value) => Binding::Number(Scalar::BOOL, [u64::from(*value), 0]),
        TermKind::Float(value) => Binding::Number(Scalar::FLOAT, [value.to_bits(), 0]),
        TermKind::Constant(Constant::BigInt(value)) if let Ok(value) = i64::try_from(&**value) => {
            Binding::Number(Scalar::INT, [value as u64, 0])
        }
        TermKind::Constant(constant) => Binding::Constant(constant.clone()),
        TermKind::Tuple(items) => Binding::Tuple(items.iter().map(literal).collect::<Option<_>>()?),
        _ => return None,
    })
}
