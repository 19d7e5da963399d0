//! What a notebook needs beyond one text: the statements of a cell, and a top level that is built up in [`Step`]s.

use super::reader::{Reader, check_size};
use super::statements::{StatementKind, Term, TermKind};
use super::{Outcome, TOP_LEVEL, Text, Value, annotations, decorators, modules, refusal};
use crate::Diagnostic;
use crate::source::SourceText;
use crate::syntax::{self, CellStatement, SyntaxError};
use crate::types::{Constant, Name};

/// Each statement with its first line and its text. Needs [`crate::STACK_BYTES`].
pub fn split_cell(filename: &str, first_line: u32, text: &str) -> Outcome<Vec<(u32, String, CellStatement)>> {
    check_size(text)?;
    let source = SourceText::new(filename.into(), first_line, text.into(), false);
    let place = |span| source.locate(&TOP_LEVEL.into(), span);
    let statements = syntax::parse_cell(text).map_err(|SyntaxError { code, message, hint, span }| Diagnostic {
        code,
        trace: vec![place(span)],
        ..refusal(message, hint)
    })?;
    let (mut line, mut counted) = (first_line, 0);
    let with_place = |it: CellStatement| {
        line += text[std::mem::replace(&mut counted, it.span.start as usize)..counted].matches('\n').count() as u32;
        (line, source.snippet(it.span).to_owned(), it)
    };
    Ok(statements.into_iter().map(with_place).collect())
}

/// Something that is done to the top level before a text is read.
pub enum Step {
    Read {
        filename: Name,
        first_line: u32,
        text: Name,
        /// The text is one assignment, and is left alone if its value is data, which a kernel can compute and return.
        unless_data: bool,
    },
    Bind(Name, Value),
    /// Binds the first name to what the second is bound to, or unbinds it if that is nothing.
    Alias(Name, Name),
}

/// A name that a step has bound, with the full name of its value if that is a module or one of the library's.
pub type BoundName = (Name, Option<Name>);

impl Reader<'_> {
    pub fn take_steps(&mut self) -> Outcome<()> {
        let mut bound = Vec::new();
        while let Some(step) = self.embedder.next_step(&bound)? {
            self.newly_bound.clear();
            match step {
                Step::Read { filename, first_line, text, unless_data } => {
                    for statement in &self.statements_of(&Text { first_line, ..Text::new(&filename, &text) })? {
                        let is_data = match &statement.kind {
                            StatementKind::Assign { value, .. } if unless_data => !self.declares(value)?,
                            _ => false,
                        };
                        if !is_data {
                            self.execute(statement).map_err(|error| self.placed(error, statement.span))?;
                        }
                    }
                }
                Step::Bind(name, value) => self.define(&name, value)?,
                Step::Alias(name, other) => match self.global(&other).cloned() {
                    Some(value) => self.define(&name, value)?,
                    None => self.undefine(&name),
                },
            }
            let full_name = |name: &Name| match self.global(name)? {
                Value::Constant(Constant::Library(full) | Constant::Namespace(_, full)) => Some(full.clone()),
                _ => None,
            };
            bound = self.newly_bound.iter().map(|name| (name.clone(), full_name(name))).collect();
        }
        Ok(())
    }

    /// Whether a term gives something that only the top level can make or hold. It runs no code to find out.
    fn declares(&mut self, term: &Term) -> Outcome<bool> {
        Ok(match &term.kind {
            TermKind::Lambda(_) => true,
            TermKind::Name(_) | TermKind::Attribute(..) => self.look_up(term)?.as_ref().is_some_and(is_declared),
            TermKind::Tuple(items) | TermKind::List(items) | TermKind::Set(items) | TermKind::Dict(items) => {
                self.any_declares(items)?
            }
            TermKind::Subscript(parts) if matches!(self.look_up(&parts[0])?, Some(Value::Type(_))) => true,
            TermKind::Call { function, arguments, .. } => match self.look_up(function)? {
                _ if let [fields] = &arguments[..]
                    && self.is_record_dtype(function, fields)? =>
                {
                    true
                }
                // `float64(float64)` is a signature, and `float64(1)` a number.
                Some(Value::Type(_)) => arguments.is_empty() || self.any_declares(arguments)?,
                Some(Value::Maker(_) | Value::Decorator(_) | Value::Unavailable(_)) => true,
                Some(callee) => decorators::decorator_named_by(&callee).is_some(),
                None => {
                    matches!(function.kind, TermKind::Call { .. } | TermKind::Subscript(_))
                        && self.declares(function)?
                }
            },
            TermKind::Subscript(_) | TermKind::Computed => {
                annotations::alias_in(&self.excerpt(term.span).1, |name| self.global(name)).is_some()
            }
            _ => false,
        })
    }

    fn any_declares(&mut self, terms: &[Term]) -> Outcome<bool> {
        terms.iter().try_fold(false, |any, term| Ok(any || self.declares(term)?))
    }
}

fn is_declared(value: &Value) -> bool {
    match value {
        Value::Number(..) => false,
        Value::Compound(_, items) => items.iter().any(is_declared),
        Value::Constant(Constant::Library(_)) => !modules::is_computed(value),
        Value::Constant(constant) => {
            matches!(constant, Constant::Function(_) | Constant::Namespace(..) | Constant::Class(_) | Constant::Type(_))
        }
        _ => true,
    }
}
