//! The syntax tree. Comprehensions, imports, `assert`, `match` and `yield from` are spelled with simpler forms.

use std::sync::{Arc, OnceLock};

use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use crate::source::Span;
use crate::types::{Constant, Name};

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    /// The parameter that `**` marks.
    pub keywords: Option<Keywords>,
    pub body: Vec<Stmt>,
    /// The number of each local variable. The parameters come first.
    pub locals: FxHashMap<Name, usize>,
    /// Names declared `global`.
    pub globals: Vec<Name>,
    /// The names that it or its inner functions use but do not define.
    pub free: Vec<Name>,
    /// The variables that inner functions use, and that may be assigned more than once.
    pub rebound: Vec<usize>,
    pub is_generator: bool,
    /// It is a list, set or dict comprehension, which is a generator only here and not in Python.
    pub is_display: bool,
    pub has_closures: bool,
    pub span: Span,
}

#[derive(Debug)]
pub struct Keywords {
    pub name: Name,
    /// Whether its only uses are as `**name` in calls.
    pub is_passed_on: bool,
}

/// In place of a keyword, for an argument that `**` marks.
pub const MAPPING: &str = "**";

#[derive(Debug)]
pub struct Parameter {
    pub name: Name,
    pub kind: ParameterKind,
    pub default: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    PositionalOnly,
    Ordinary,
    /// `*args`
    Rest,
    KeywordOnly,
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Expr(Expr),
    Assign { targets: Vec<Expr>, value: Expr },
    Update { target: Expr, op: BinaryOp, value: Expr },
    Delete(Vec<Expr>),
    If { test: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt> },
    Loop(Arc<Loop>),
    Break,
    Continue,
    Return(Option<Expr>),
    Raise { exception: Option<Expr>, cause: Option<Expr> },
    Try(Arc<Try>),
    With { context: Expr, body: Vec<Stmt> },
}

#[derive(Debug)]
pub struct Loop {
    /// The target of a `for`; `None` for a `while`.
    pub target: Option<Expr>,
    /// The iterable of a `for`, or the test of a `while`.
    pub subject: Expr,
    pub body: Vec<Stmt>,
    pub otherwise: Vec<Stmt>,
    /// Set once the whole function has been read.
    pub variables: OnceLock<LoopVariables>,
}

/// The local variables that a loop assigns.
#[derive(Debug, Default)]
pub struct LoopVariables {
    pub assigned: Vec<usize>,
    /// Those whose values a later iteration, or the code after the loop, may read.
    pub carried: Vec<usize>,
    pub temporary: Vec<usize>,
    /// Those that are updated as in `total += x`, and where.
    pub accumulators: Vec<(usize, Span)>,
    pub yields: bool,
}

#[derive(Debug)]
pub struct Try {
    pub body: Vec<Stmt>,
    pub handlers: Vec<Handler>,
    pub otherwise: Vec<Stmt>,
    pub finally: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Handler {
    pub class: Option<Expr>,
    pub target: Option<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Bool(bool),
    Int(BigInt),
    Float(f64),
    Imaginary(f64),
    Constant(Constant),
    Name(Name),
    /// A module, by its full name.
    Import(Name),
    Attribute(Box<Expr>, Name),
    Subscript(Box<[Expr; 2]>),
    /// Start, stop and step, with `None` for one that is left out.
    Slice(Box<[Expr; 3]>),
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    Starred(Box<Expr>),
    Call {
        function: Box<Expr>,
        arguments: Vec<Expr>,
        keywords: Vec<(Name, Expr)>,
    },
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    Compare(Box<Expr>, Vec<(CompareOp, Expr)>),
    /// `and` if true, else `or`.
    Logical(bool, Vec<Expr>),
    /// The test, then the two values.
    Conditional(Box<[Expr; 3]>),
    /// `target := value`
    Named(Box<[Expr; 2]>),
    Function(Arc<Function>),
    Yield(Box<Expr>),
    Formatted(Vec<TextPart>),
    /// Refused only if it is reached: what it is, and a hint.
    Unsupported(&'static str, &'static str),
}

#[derive(Debug)]
pub enum TextPart {
    Literal(String),
    /// A value, its conversion such as `r`, and its format specification.
    Field(Expr, Option<char>, Vec<TextPart>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    Invert,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    MatrixMultiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Is,
    IsNot,
    In,
    NotIn,
}

impl Function {
    pub fn empty(name: Name) -> Self {
        Self {
            name,
            parameters: Vec::new(),
            body: Vec::new(),
            locals: FxHashMap::default(),
            keywords: None,
            globals: Vec::new(),
            free: Vec::new(),
            rebound: Vec::new(),
            is_generator: false,
            is_display: false,
            has_closures: false,
            span: Span::default(),
        }
    }
}

impl UnaryOp {
    /// The operator and the left operand that do the same to an integer.
    pub fn as_binary(self) -> (BinaryOp, i64) {
        match self {
            Self::Plus => (BinaryOp::Add, 0),
            Self::Minus => (BinaryOp::Subtract, 0),
            Self::Invert | Self::Not => (BinaryOp::Subtract, -1),
        }
    }
}

impl BinaryOp {
    /// The symbol, and the stem of the special method's name.
    pub fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Self::Add => ("+", "add"),
            Self::Subtract => ("-", "sub"),
            Self::Multiply => ("*", "mul"),
            Self::MatrixMultiply => ("@", "matmul"),
            Self::Divide => ("/", "truediv"),
            Self::FloorDivide => ("//", "floordiv"),
            Self::Remainder => ("%", "mod"),
            Self::Power => ("**", "pow"),
            Self::ShiftLeft => ("<<", "lshift"),
            Self::ShiftRight => (">>", "rshift"),
            Self::And => ("&", "and"),
            Self::Or => ("|", "or"),
            Self::Xor => ("^", "xor"),
        }
    }

    /// NumPy's name for it.
    pub fn ufunc(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Subtract => "subtract",
            Self::Multiply => "multiply",
            Self::MatrixMultiply => "matmul",
            Self::Divide => "divide",
            Self::FloorDivide => "floor_divide",
            Self::Remainder => "remainder",
            Self::Power => "power",
            Self::ShiftLeft => "left_shift",
            Self::ShiftRight => "right_shift",
            Self::And => "bitwise_and",
            Self::Or => "bitwise_or",
            Self::Xor => "bitwise_xor",
        }
    }
}

impl CompareOp {
    /// The symbol, and the special method's name.
    pub fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Self::Equal => ("==", "__eq__"),
            Self::NotEqual => ("!=", "__ne__"),
            Self::Less => ("<", "__lt__"),
            Self::LessEqual => ("<=", "__le__"),
            Self::Greater => (">", "__gt__"),
            Self::GreaterEqual => (">=", "__ge__"),
            Self::Is | Self::IsNot => ("is", ""),
            Self::In | Self::NotIn => ("in", "__contains__"),
        }
    }

    /// The same test with its operands exchanged.
    pub fn reflected(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessEqual => Self::GreaterEqual,
            Self::Greater => Self::Less,
            Self::GreaterEqual => Self::LessEqual,
            symmetric => symmetric,
        }
    }
}

impl Stmt {
    /// Visits the outermost expressions of this statement and of those within it.
    pub fn each_expression<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        let (own, blocks) = self.parts();
        own.into_iter().for_each(&mut *visit);
        blocks.into_iter().flatten().for_each(|inner| inner.each_expression(visit));
    }

    /// Its own outermost expressions, and the blocks directly within it.
    pub fn parts(&self) -> (Vec<&Expr>, Vec<&Vec<Self>>) {
        match &self.kind {
            StmtKind::Expr(value) => (vec![value], vec![]),
            StmtKind::Assign { targets, value } => ([value].into_iter().chain(targets).collect(), vec![]),
            StmtKind::Update { target, value, .. } => (vec![target, value], vec![]),
            StmtKind::Delete(targets) => (targets.iter().collect(), vec![]),
            StmtKind::If { test, then, otherwise } => (vec![test], vec![then, otherwise]),
            StmtKind::Loop(it) => {
                ([&it.subject].into_iter().chain(&it.target).collect(), vec![&it.body, &it.otherwise])
            }
            StmtKind::Break | StmtKind::Continue => (vec![], vec![]),
            StmtKind::Return(value) => (value.iter().collect(), vec![]),
            StmtKind::Raise { exception, cause } => (exception.iter().chain(cause).collect(), vec![]),
            StmtKind::Try(it) => (
                it.handlers.iter().flat_map(|handler| handler.class.iter().chain(&handler.target)).collect(),
                [&it.body, &it.otherwise, &it.finally]
                    .into_iter()
                    .chain(it.handlers.iter().map(|it| &it.body))
                    .collect(),
            ),
            StmtKind::With { context, body } => (vec![context], vec![body]),
        }
    }
}

impl Expr {
    /// Visits this expression and all within it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        self.each_child(&mut |child| child.walk(visit));
    }

    /// Visits the expressions directly within this one. An inner function has only its defaults.
    pub fn each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        fn each_field<'a>(parts: &'a [TextPart], visit: &mut dyn FnMut(&'a Expr)) {
            for part in parts {
                if let TextPart::Field(value, _, specification) = part {
                    visit(value);
                    each_field(specification, visit);
                }
            }
        }
        match &self.kind {
            ExprKind::Attribute(inner, _)
            | ExprKind::Starred(inner)
            | ExprKind::Unary(_, inner)
            | ExprKind::Yield(inner) => {
                visit(inner);
            }
            ExprKind::Subscript(pair) | ExprKind::Binary(_, pair) | ExprKind::Named(pair) => {
                pair.iter().for_each(visit)
            }
            ExprKind::Slice(triple) | ExprKind::Conditional(triple) => triple.iter().for_each(visit),
            ExprKind::Tuple(items) | ExprKind::List(items) | ExprKind::Logical(_, items) => {
                items.iter().for_each(visit)
            }
            ExprKind::Call { function, arguments, keywords } => {
                [&**function]
                    .into_iter()
                    .chain(arguments)
                    .chain(keywords.iter().map(|(_, value)| value))
                    .for_each(visit);
            }
            ExprKind::Compare(first, rest) => {
                [&**first].into_iter().chain(rest.iter().map(|(_, next)| next)).for_each(visit)
            }
            ExprKind::Function(function) => function.parameters.iter().flat_map(|each| &each.default).for_each(visit),
            ExprKind::Formatted(parts) => each_field(parts, visit),
            _ => {}
        }
    }
}
