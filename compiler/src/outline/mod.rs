//! A module that comes as text from someone who is not trusted.
//!
//! [`Outline::read`] interprets its top level, and enters what that defines. A reference to the outline is then a
//! [`Resolver`] that has only those tables, so nothing that was not entered can be reached by any name.
//!
//! Literals, names, types and decorators are put together here. Every other expression is compiled as a
//! kernel, which the [`Embedder`] runs. Terms and values have few levels, so reading needs little stack.

mod annotations;
mod caches;
mod cells;
mod classes;
mod decorators;
mod derivatives;
mod embedding;
mod evaluation;
mod modules;
pub mod options;
mod reader;
pub(crate) mod statements;
pub mod stencils;
mod types;
mod values;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use cells::{BoundName, Step, split_cell};
pub use classes::check_attribute_name;
pub use decorators::read_layout;
pub use embedding::*;
pub use statements::Parameter;
pub use types::read_signature;
pub use values::{Compound, MAX_PARTS, Unavailable, Value};

pub use crate::syntax::{CellStatement, ParameterKind};
use crate::types::{Constant, Name, ObjectId};
use crate::{Attributes, Binding, Diagnostic, FunctionSource, Location, Refusal, Resolver, library};

type Outcome<T> = Result<T, Diagnostic>;

/// It has no place until the term that caused it gives it one.
fn refusal(message: impl Into<String>, hint: impl Into<String>) -> Diagnostic {
    Diagnostic { code: "unsupported", message: message.into(), hint: hint.into(), trace: Vec::new() }
}

fn over_limit(message: String, hint: &str) -> Diagnostic {
    Diagnostic { code: "limit", ..refusal(message, hint) }
}

fn shortened(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

type Scope = FxHashMap<Name, Result<Binding, Refusal>>;

/// The name of the functions that compute constants.
const TOP_LEVEL: &str = "<module>";

#[derive(Clone, Default)]
pub struct Outline {
    functions: FxHashMap<ObjectId, FunctionSource>,
    /// The globals, the defaults of each function, and the attributes of each class, with its defaults as `NAME=`.
    scopes: FxHashMap<Option<ObjectId>, Scope>,
    /// While a class is read, the names that its constants can use.
    class_body: Scope,
    /// The answers to [`Resolver::standard_attributes`].
    pub standard_attributes: Arc<FxHashMap<Name, Attributes>>,
}

impl Outline {
    /// Checks the syntax of the whole text, and enters what its top level defines.
    pub fn read(&mut self, text: &Text, embedder: &mut dyn Embedder) -> Result<Module, Diagnostic> {
        let mut reader = reader::Reader::new(self, text.memory, embedder);
        reader.take_steps()?;
        reader.module(text)
    }

    /// The code on one line, if that is in a function of this text, and of no other cell's.
    pub fn locate_line(&self, line: u32) -> Option<Location> {
        let own = self.functions.values().filter(|function| *function.filename != *FORWARDER_FILE);
        // The first line of code that we have wrapped is ours.
        let own = own.filter(|function| *function.name != *TOP_LEVEL || function.first_line != line);
        let covering = own.filter_map(|function| {
            Some((function, function.text.lines().nth(line.checked_sub(function.first_line)? as usize)?))
        });
        let file = &covering.clone().next()?.0.filename;
        covering.clone().all(|(function, _)| function.filename == *file).then_some(())?;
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

    pub fn declare(&mut self, function: ObjectId, source: FunctionSource) {
        self.functions.insert(function, source);
    }

    /// Enters a global; or with an `owner`, a default of that function.
    pub fn define(&mut self, owner: Option<ObjectId>, name: Name, answer: Result<Binding, Refusal>) {
        self.scopes.entry(owner).or_default().insert(name, answer);
    }

    fn find(&self, owner: Option<ObjectId>, name: &str) -> Result<Option<Binding>, Refusal> {
        self.scopes.get(&owner).and_then(|scope| scope.get(name)).cloned().transpose()
    }
}

impl Resolver for &Outline {
    fn function(&mut self, function: ObjectId) -> Result<FunctionSource, Refusal> {
        self.functions.get(&function).cloned().ok_or_else(|| Refusal {
            message: "text in a sandbox can call only the functions that it defines".into(),
            hint: "define the function in the same text".into(),
        })
    }

    fn name(&mut self, function: ObjectId, name: &str) -> Result<Option<Binding>, Refusal> {
        let is_constant = || self.functions.get(&function).is_some_and(|it| *it.name == *TOP_LEVEL);
        if let Some(answer) = self.class_body.get(name).filter(|_| is_constant()) {
            return answer.clone().map(Some);
        } else if name == "__class__" {
            return self.find(Some(function), name);
        }
        let builtin = || {
            let qualified = format!("builtins.{name}");
            let exists = library::index().named(&qualified).is_some() || library::names::is_built_in(&qualified);
            exists.then(|| Binding::Constant(Constant::Library(qualified.into())))
        };
        Ok(self.find(None, name)?.or_else(builtin))
    }

    fn attribute(&mut self, object: ObjectId, name: &str) -> Result<Option<Binding>, Refusal> {
        match modules::namespace_named_by(object) {
            Some(module) => modules::member(module, name).and_then(|member| member.fixed_binding()).transpose(),
            None => self.find(Some(object), name),
        }
    }

    fn member(&mut self, class: ObjectId, name: &str) -> Result<Option<Binding>, Refusal> {
        if name == "__name__" { Ok(None) } else { self.find(Some(class), name) }
    }

    fn standard_attributes(&mut self, name: &str) -> Option<Attributes> {
        self.standard_attributes.get(name).cloned()
    }

    fn default(&mut self, owner: ObjectId, parameter: &str) -> Result<Option<Binding>, Refusal> {
        self.find(Some(owner), &format!("{parameter}{}", if self.functions.contains_key(&owner) { "" } else { "=" }))
    }
}
