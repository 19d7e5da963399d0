//! Enters a file's modules and functions in its outline, with the options of `@kb.njit(parallel=True, fastmath=True)`.

use kernbox_compiler::outline::{Outline, StatementKind, Term, TermKind};
use kernbox_compiler::types::{Constant, ObjectId};
use kernbox_compiler::{Binding, FunctionKind, FunctionSource, Options};

pub fn read(text: &str, wanted: &str) -> Result<(Outline, ObjectId), String> {
    let (mut outline, statements) = Outline::read("case.py".into(), 1, text.into()).map_err(|it| it.to_string())?;
    let mut found = None;
    for (id, statement) in (0..).map(ObjectId).zip(statements) {
        let (name, constant) = match statement.kind {
            StatementKind::Import { module, member: None, name } => {
                (name.unwrap_or(module.clone()), Constant::Library(module))
            }
            StatementKind::Define { function, decorators } => {
                let (first_line, text) = outline.excerpt(statement.span);
                let has = |option: &str| {
                    matches!(&decorators[..], [Term { kind: TermKind::Call { keywords, .. }, .. }]
                        if keywords.iter().any(|(name, _)| &**name == option))
                };
                let source = FunctionSource {
                    name: function.name.clone(),
                    filename: "case.py".into(),
                    first_line,
                    text: text.into(),
                    options: Some(Options {
                        parallel: has("parallel"),
                        fastmath: has("fastmath"),
                        ..Options::default()
                    }),
                    kind: FunctionKind::Plain,
                    signatures: Vec::new(),
                };
                outline.declare(id, source);
                found = found.or((&*function.name == wanted).then_some(id));
                (function.name, Constant::Function(id))
            }
            _ => return Err("a case has only `import` and `def` at its top level".into()),
        };
        outline.define(None, name, Ok(Binding::Constant(constant)));
    }
    Ok((outline, found.ok_or("this is in no function")?))
}
