//! What goes into reading a text, what comes out, and what the embedder does on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::statements::Statement;
use super::{BoundName, Outline, Parameter, Step, Value, over_limit, refusal, shortened};
use crate::syntax::{self, SyntaxError};
use crate::types::{Constant, HostClass, Name, ObjectId};
use crate::{Binding, Diagnostic, FunctionSource, Refusal, Signature};

/// The file of the functions that kernbox writes around the user's.
pub const FORWARDER_FILE: &str = "<kernbox>";
/// A limit is reported by line alone, so those functions start beyond the end of any text.
pub const FORWARDER_LINE: u32 = 1 << 24;

pub struct Text<'a> {
    pub filename: &'a str,
    pub first_line: u32,
    pub text: &'a str,
    /// The bytes that its constants may take in all.
    pub memory: u64,
}

impl<'a> Text<'a> {
    pub const DEFAULT_MEMORY: u64 = 256 << 20;

    pub fn new(filename: &'a str, text: &'a str) -> Self {
        Self { filename, first_line: 1, text, memory: Self::DEFAULT_MEMORY }
    }
}

#[derive(Debug)]
pub struct Module {
    /// The globals that are kernels, in the order in which the text first binds each name.
    pub names: Vec<(Name, ObjectId)>,
    pub kernels: FxHashMap<ObjectId, Kernel>,
    /// The globals that are classes.
    pub classes: Vec<(Name, ObjectId)>,
    /// About how much the text and its constants take.
    pub bytes: u64,
}

/// A function of the text, or what a decorator has made of one.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// With its kind, and the options that the compiler needs.
    pub source: FunctionSource,
    pub parameters: Vec<Parameter<Value>>,
    pub documentation: Option<Name>,
    /// For a decorated kernel, the function as it was written.
    pub written: Option<ObjectId>,
    /// With types as [`Value::Type`] has them.
    pub signatures: Vec<Signature>,
    pub calling: Calling,
}

/// The options that concern whoever calls a kernel.
#[derive(Clone, Debug, Default)]
pub struct Calling {
    pub timeout: Option<f64>,
    pub memory: Option<u64>,
    pub identity: Option<Value>,
    /// That of a gufunc, without spaces.
    pub layout: Option<String>,
    pub sizes: Option<ObjectId>,
    /// The positions of the inputs that a gufunc changes.
    pub writable: BTreeSet<usize>,
}

/// A class of the text, as plain data from which an embedder can make one of its own.
#[derive(Clone, Debug)]
pub struct Class {
    pub description: HostClass,
    pub documentation: Option<Name>,
    /// `NamedTuple`, `dataclass` or the kind of enum, unless it only inherits that.
    pub maker: Option<&'static str>,
    /// Those of `dataclass`, or `unique` for an enum.
    pub options: BTreeMap<&'static str, bool>,
    /// Without the maker.
    pub bases: Vec<Constant>,
    /// Inherited ones too.
    pub fields: Vec<Field>,
    /// Only its own.
    pub members: Vec<Member>,
}

/// Of a named tuple or a dataclass.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub default: Option<Value>,
    pub factory: Option<Value>,
    pub is_parameter: bool,
    pub is_keyword_only: bool,
    /// An `InitVar` is not.
    pub is_stored: bool,
    pub is_compared: bool,
    pub is_shown: bool,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: Name,
    pub role: Role,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Constant,
    /// Of an enum.
    Member,
    Method,
    StaticMethod,
    ClassMethod,
    Property,
    /// It is named `NAME.setter`.
    Setter,
    /// A method that `dataclass` has written for the compiler.
    Generated,
    /// A method of a dataclass that the compiler has itself. It has no value, and hides those of the bases.
    BuiltIn,
}

/// A text that has been parsed. Dropping it needs little stack.
pub struct Syntax(pub(super) Result<Vec<Statement>, SyntaxError>);

impl Syntax {
    /// Needs [`crate::STACK_BYTES`].
    pub fn of(text: &str) -> Self {
        Self(syntax::parse_module(text))
    }
}

/// Runs code and tells the time. A diagnostic that it gives without a trace is reported at the term that is being read.
pub trait Embedder {
    /// An embedder that reads on a small stack parses on another.
    fn parse(&mut self, text: Name) -> Result<Syntax, Diagnostic> {
        Ok(Syntax::of(&text))
    }

    /// What to do next before the text is read, as a notebook's earlier cells have. It is told what the last step bound.
    fn next_step(&mut self, _bound: &[BoundName]) -> Result<Option<Step>, Diagnostic> {
        Ok(None)
    }

    /// The id of a new kernel, which is the `number`th of the text's kernels and classes. The highest few ids are those of modules.
    fn admit(&mut self, _kernel: &Kernel, number: u64) -> Result<ObjectId, Diagnostic> {
        Ok(ObjectId(number))
    }

    /// The description of a new class. It comes with its number for an id, which the embedder may replace.
    fn admit_class(&mut self, class: &Class) -> Result<Arc<HostClass>, Diagnostic> {
        Ok(class.description.clone().into())
    }

    /// Declares a function without parameters, compiles it against the outline, and runs it under the sandbox's limits.
    fn compute(&mut self, _outline: &mut Outline, _function: FunctionSource) -> Result<Value, Diagnostic> {
        Err(refusal("no code can run here to compute this", "write a literal, or compute it inside a function"))
    }

    /// The input through which each call gets a read-only copy of a container, a long text or a held value.
    fn input(&mut self, _value: &Value) -> Result<Binding, Refusal> {
        Err(Refusal { message: "this constant cannot be passed here".into(), hint: "use a tuple".into() })
    }

    /// The seconds that reading may take, once they are over.
    fn missed_time_limit(&mut self) -> Option<f64> {
        None
    }
}

/// For a text that is only compiled, and whose constants are literals, tuples and types.
pub struct NoRuntime;

impl Embedder for NoRuntime {}

/// What [`Embedder::compute`] says of a function that has raised an exception, or met a limit of time or memory.
pub fn computing_raised(class: &str, message: &str, is_limit: bool) -> Diagnostic {
    let message = format!("computing this raised {class}: {}", shortened(message, 1000));
    let hint = "correct it, or compute it inside a function";
    if is_limit { over_limit(message, hint) } else { refusal(message, hint) }
}
