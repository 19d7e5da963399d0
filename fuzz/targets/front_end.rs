//! Any bytes are read as a module or refused, and every span of the result can be shown.

#![no_main]

use kernbox_compiler::outline::{Definition, Outline, StatementKind, Term, TermKind};
use kernbox_fuzz::{check_diagnostic, read, with_text};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    with_text(data, |text, _| {
        let Some((outline, statements)) = read(text) else { return };
        for statement in &statements {
            outline.excerpt(statement.span);
            match &statement.kind {
                StatementKind::Import { .. } => {}
                StatementKind::Assign { targets, value } => show(&outline, targets.iter().chain([value]).collect()),
                StatementKind::Define { function, decorators } => {
                    show(&outline, decorators.iter().chain(defaults(function)).collect());
                }
            }
        }
    });
});

fn defaults(function: &Definition) -> impl Iterator<Item = &Term> {
    function.parameters.iter().filter_map(|parameter| parameter.default.as_ref())
}

/// Does with each term and its parts what the host does to compute or to refuse them.
fn show(outline: &Outline, mut terms: Vec<&Term>) {
    while let Some(term) = terms.pop() {
        outline.excerpt(term.span);
        check_diagnostic(&outline.diagnostic("unsupported", "a message".into(), "a hint".into(), term.span));
        match &term.kind {
            TermKind::Attribute(owner, _) => terms.push(owner),
            TermKind::Subscript(parts) => terms.extend(&**parts),
            TermKind::Slice(items)
            | TermKind::Tuple(items)
            | TermKind::List(items)
            | TermKind::Set(items)
            | TermKind::Dict(items) => terms.extend(items),
            TermKind::Call { function, arguments, keywords } => {
                terms.extend(arguments.iter().chain(keywords.iter().map(|(_, value)| value)).chain([&**function]));
            }
            TermKind::Lambda(function) => terms.extend(defaults(function)),
            TermKind::Bool(_) | TermKind::Float(_) | TermKind::Constant(_) | TermKind::Name(_) | TermKind::Computed => {
            }
        }
    }
}
