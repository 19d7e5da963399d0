//! The questions that the compiler asks about the world outside a function's text.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Options, Signature};
use crate::types::{Class, Constant, Name, ObjectId, Scalar, Type};

/// Answers must not change during one compilation, which may ask the same question many times.
pub trait Resolver {
    fn function(&mut self, function: ObjectId) -> Result<FunctionSource, Refusal>;

    /// A closure cell, global or builtin that the function reads; `None` if it is not defined.
    fn name(&mut self, function: ObjectId, name: &str) -> Result<Option<Binding>, Refusal>;

    /// An attribute of a `Constant::Namespace` or `Constant::Class`; `None` if there is none.
    fn attribute(&mut self, object: ObjectId, name: &str) -> Result<Option<Binding>, Refusal>;

    /// What an instance of a user's class finds on that class; `None` for the methods of the library's classes.
    fn member(&mut self, _class: ObjectId, _name: &str) -> Result<Option<Binding>, Refusal> {
        Ok(None)
    }

    /// Whether [`Self::take_apart`] has an answer for this object.
    fn can_take_apart(&mut self, _instance: ObjectId) -> bool {
        false
    }

    /// A global instance as a hidden input, whose attributes can then change.
    fn take_apart(&mut self, _instance: ObjectId) -> Result<Option<Binding>, Refusal> {
        Ok(None)
    }

    /// Says that a loop may be waiting for a function's global, or an object's attribute, to change. The kernel would
    /// not see that, so the embedder must then end the call.
    fn watch(&mut self, _owner: ObjectId, _name: &str, _is_attribute: bool) {}

    /// Says that the kernel computes what Python would take from its cache for this function. That must hold the same.
    fn note_cached(&mut self, _function: ObjectId) {}

    /// The class of a `Constant::Namespace` or `Constant::Class`.
    fn class_of(&mut self, _object: ObjectId) -> Result<Constant, Refusal> {
        Err(Refusal::of_class_question())
    }

    /// Whether an abstract class counts one as its own that does not derive from it.
    fn is_virtual_subclass(&mut self, _class: &Constant, _base: ObjectId) -> Result<bool, Refusal> {
        Err(Refusal::of_class_question())
    }

    /// All that a module of the library, or an instance of one of its classes, really has; `None` if that is unknown.
    fn standard_attributes(&mut self, name: &str) -> Option<Attributes>;

    /// The default of a function's parameter, or of a field of a named tuple or dataclass; `None` if
    /// there is none. Default expressions in a function's text are never evaluated.
    fn default(&mut self, owner: ObjectId, parameter: &str) -> Result<Option<Binding>, Refusal>;

    /// Whether [`Self::implementation`] is to be asked about calls of this function.
    fn is_overloaded(&mut self, _function: &Constant) -> bool {
        false
    }

    /// What to call in place of an overloaded function; `None` for the function itself.
    fn implementation(&mut self, _function: &Constant, _arguments: &[Argument]) -> Result<Option<Binding>, Refusal> {
        Err(Refusal { message: "`overload` is not available here".into(), hint: "write an ordinary function".into() })
    }

    /// Whether [`Self::added_attribute`] is to be asked about attributes of this name.
    fn adds_attribute(&mut self, _name: &str) -> bool {
        false
    }

    /// A method or property that the user's program has added to values of a type.
    fn added_attribute(&mut self, _owner: &Type, _name: &str) -> Result<Option<Binding>, Refusal> {
        Ok(None)
    }
}

pub type Attributes = Arc<FxHashSet<Name>>;

/// An argument of a call, as an overload sees it.
#[derive(Clone, Debug)]
pub struct Argument {
    pub keyword: Option<Name>,
    pub ty: Type,
    /// The value of a bool or an integer that is known while compiling.
    pub integer: Option<i128>,
}

/// Why a kernel cannot use something. The compiler adds the place.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub message: String,
    pub hint: String,
}

impl Refusal {
    fn of_class_question() -> Self {
        let hint = "find that out before the call, and pass the answer".into();
        Self { message: "a kernel cannot ask this class here".into(), hint }
    }
}

#[derive(Clone, Debug)]
pub struct FunctionSource {
    pub name: Name,
    pub filename: Name,
    /// The line of the file on which `text` starts, from 1.
    pub first_line: u32,
    /// One `def` or one lambda, with `\n` line ends. Columns are those of the file, so a `def` keeps
    /// its indentation and a lambda is preceded by spaces. Decorators and annotations are ignored.
    pub text: Name,
    /// `None` for an undecorated function, which takes its caller's options.
    pub options: Option<Options>,
    pub kind: FunctionKind,
    /// If there are any, a call from another kernel casts its arguments to the first that fits.
    pub signatures: Vec<Signature>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Plain,
    /// Made by `vectorize`: called from a kernel, it takes NumPy scalars and broadcasts over arrays.
    Elementwise,
    /// Made by `guvectorize`, with the core dimensions of each input and output.
    Generalized {
        inputs: Vec<Vec<Name>>,
        outputs: Vec<Vec<Name>>,
    },
}

/// The embedder's number for a value that it passes on every call, after the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InputId(pub u32);

/// What a name stands for.
#[derive(Clone, Debug)]
pub enum Binding {
    Constant(Constant),
    /// A number that is compiled into the code, as its words.
    Number(Scalar, [u64; 2]),
    /// A value that is read afresh on every call.
    Input(InputId, Type),
    /// An attribute of an instance that the embedder withholds.
    Unknown,
    /// What a function gives each time that it is called with no arguments, as a `default_factory` is.
    Call(Box<Binding>),
    Tuple(Vec<Binding>),
    /// An instance has [`crate::types::IDENTITY`] among its fields, which is its `ObjectId`.
    Object(Class, Vec<(Name, Binding)>),
    /// A `functools.partial` or a bound method.
    Partial {
        function: Box<Binding>,
        arguments: Vec<Binding>,
        keywords: Vec<(Name, Binding)>,
    },
    /// A function found on a class, which an instance binds as `self`.
    Method(ObjectId),
    /// A property, by its getter. Found on a `Constant::Namespace`, it is called with that object.
    Property(ObjectId),
}
