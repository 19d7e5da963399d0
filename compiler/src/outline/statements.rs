//! The top level of a module, as data. Spans are byte offsets into its text.

use super::ParameterKind;
use crate::source::Span;
use crate::types::{Constant, Name};

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    /// `import module as name`, or with a member `from module import member as name`.
    Import {
        module: Name,
        member: Option<Name>,
        name: Option<Name>,
    },
    /// Each target is a name, or a tuple or list of targets.
    Assign {
        targets: Vec<Term>,
        value: Term,
    },
    /// Decorators are in the order of the text.
    Define {
        function: Definition,
        decorators: Vec<Term>,
    },
    Class(ClassDefinition),
    /// An annotated name in a class, with the dotted name that its annotation starts with.
    Declare {
        name: Name,
        annotation: Term,
    },
}

#[derive(Debug)]
pub struct ClassDefinition {
    pub name: Name,
    pub bases: Vec<Term>,
    pub decorators: Vec<Term>,
    pub documentation: Option<Name>,
    pub body: Vec<Statement>,
}

/// A `def` or a lambda, whose text is the span of its statement or term.
#[derive(Debug)]
pub struct Definition {
    pub name: Name,
    pub parameters: Vec<Parameter<Term>>,
    pub documentation: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Parameter<Default> {
    pub name: Name,
    pub kind: ParameterKind,
    pub default: Option<Default>,
}

/// An expression, taken apart only as far as literals, types and decorators need.
#[derive(Debug)]
pub struct Term {
    pub kind: TermKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TermKind {
    Bool(bool),
    Float(f64),
    /// Every integer is a `BigInt` here.
    Constant(Constant),
    Name(Name),
    Attribute(Box<Term>, Name),
    Subscript(Box<[Term; 2]>),
    /// Start, stop and step.
    Slice(Vec<Term>),
    Tuple(Vec<Term>),
    List(Vec<Term>),
    Set(Vec<Term>),
    /// Each key and then its value.
    Dict(Vec<Term>),
    Call {
        function: Box<Term>,
        arguments: Vec<Term>,
        keywords: Vec<(Name, Term)>,
    },
    Lambda(Definition),
    /// Anything else, which only compiling its text can give a value.
    Computed,
}
