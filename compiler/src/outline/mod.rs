//! A module that comes as text from someone who is not trusted.
//!
//! [`Outline::read`] gives its top level as [`Statement`]s. The embedder gives them their meaning and
//! enters what they define. [`Answers`] is then a [`Resolver`] that has only those tables, so
//! nothing that was not entered can be reached by any name.

mod statements;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

pub use statements::{Definition, Parameter, Statement, StatementKind, Term, TermKind};

use crate::source::SourceText;
pub use crate::source::Span;
pub use crate::syntax::ParameterKind;
use crate::syntax::{self, SyntaxError};
use crate::types::{Constant, Name, ObjectId};
use crate::{Attributes, Binding, Diagnostic, FunctionSource, Location, Refusal, Resolver, library};

#[derive(Clone)]
pub struct Outline {
    source: Arc<SourceText>,
    functions: FxHashMap<ObjectId, FunctionSource>,
    /// The globals, and the defaults of each function and the members of each namespace.
    scopes: FxHashMap<Option<ObjectId>, FxHashMap<Name, Result<Binding, Refusal>>>,
    /// The answers to [`Resolver::standard_attributes`].
    pub standard_attributes: Arc<FxHashMap<Name, Attributes>>,
}

impl Outline {
    /// Checks the syntax of the whole text, which has `\n` line ends and starts on `first_line`.
    pub fn read(filename: Name, first_line: u32, text: Name) -> Result<(Self, Vec<Statement>), Diagnostic> {
        let source = Arc::new(SourceText::new(filename, first_line, text, false));
        let outline = Self {
            source,
            functions: FxHashMap::default(),
            scopes: FxHashMap::default(),
            standard_attributes: Arc::default(),
        };
        match syntax::parse_module(&outline.source.text) {
            Ok(statements) => Ok((outline, statements)),
            Err(SyntaxError { code, message, hint, span }) => Err(outline.diagnostic(code, message, hint, span)),
        }
    }

    pub fn diagnostic(&self, code: &'static str, message: String, hint: String, span: Span) -> Diagnostic {
        Diagnostic { code, message, hint, trace: vec![self.locate(span)] }
    }

    pub fn locate(&self, span: Span) -> Location {
        self.source.locate(&"<module>".into(), span)
    }

    /// The code on one line, if that is in a function of this text.
    pub fn locate_line(&self, line: u32) -> Option<Location> {
        let own = self.functions.values().filter(|function| function.filename == self.source.filename);
        let covering = own.filter_map(|function| {
            Some((function, function.text.lines().nth(line.checked_sub(function.first_line)? as usize)?))
        });
        let (function, text) = covering.max_by_key(|(function, _)| function.first_line)?;
        let (column, width) =
            (text.chars().take_while(|c| c.is_whitespace()).count() + 1, text.trim().chars().count().max(1));
        let (filename, function) = (function.filename.clone(), function.name.clone());
        Some(Location {
            filename,
            function,
            line,
            column: column as u32,
            width: width as u32,
            line_text: text.to_owned(),
        })
    }

    /// The first line of a span and its text, indented to its own column.
    pub fn excerpt(&self, span: Span) -> (u32, String) {
        let place = self.locate(span);
        (place.line, " ".repeat(place.column as usize - 1) + self.source.snippet(span))
    }

    pub fn declare(&mut self, function: ObjectId, source: FunctionSource) {
        self.functions.insert(function, source);
    }

    /// Enters a global; or with an `owner`, a default of that function or a member of that namespace.
    pub fn define(&mut self, owner: Option<ObjectId>, name: Name, answer: Result<Binding, Refusal>) {
        self.scopes.entry(owner).or_default().insert(name, answer);
    }

    fn find(&self, owner: Option<ObjectId>, name: &str) -> Result<Option<Binding>, Refusal> {
        self.scopes.get(&owner).and_then(|scope| scope.get(name)).cloned().transpose()
    }
}

/// The resolver of one compilation.
pub struct Answers<'a> {
    pub outline: &'a Outline,
    /// Set by an embedder that no longer waits for the result.
    pub is_abandoned: &'a AtomicBool,
}

impl Resolver for Answers<'_> {
    fn should_stop(&mut self) -> bool {
        self.is_abandoned.load(Relaxed)
    }

    fn function(&mut self, function: ObjectId) -> Result<FunctionSource, Refusal> {
        self.outline.functions.get(&function).cloned().ok_or_else(|| Refusal {
            message: "text in a sandbox can call only the functions that it defines".into(),
            hint: "define the function in the same text".into(),
        })
    }

    fn name(&mut self, _function: ObjectId, name: &str) -> Result<Option<Binding>, Refusal> {
        let builtin = || {
            let qualified = format!("builtins.{name}");
            let exists = library::index().named(&qualified).is_some() || library::names::is_built_in(&qualified);
            exists.then(|| Binding::Constant(Constant::Library(qualified.into())))
        };
        Ok(self.outline.find(None, name)?.or_else(builtin))
    }

    fn attribute(&mut self, object: ObjectId, name: &str) -> Result<Option<Binding>, Refusal> {
        self.outline.find(Some(object), name)
    }

    fn standard_attributes(&mut self, name: &str) -> Option<Attributes> {
        self.outline.standard_attributes.get(name).cloned()
    }

    fn default(&mut self, owner: ObjectId, parameter: &str) -> Result<Option<Binding>, Refusal> {
        self.outline.find(Some(owner), parameter)
    }
}
