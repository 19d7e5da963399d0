//! Reads text into the compiler's own small syntax tree. The parser's types stop here.

mod cells;
mod comprehensions;
mod expressions;
mod limits;
mod liveness;
mod mistakes;
mod newer;
mod patterns;
mod statements;
mod surrogates;
mod top_level;
mod tree;

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use rustpython_parser::ast::{self, Ranged};
use rustpython_parser::lexer::lex;
use rustpython_parser::{Mode, parse_tokens};
use unicode_normalization::UnicodeNormalization;

pub use cells::{CellStatement, parse_cell};
pub use limits::stack_bytes_for;
pub use top_level::{parse_module, subscripts};
pub use tree::*;

use crate::source::Span;
use crate::types::Name;

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub code: &'static str,
    pub message: String,
    pub hint: String,
    pub span: Span,
}

type Parsed<T> = Result<T, SyntaxError>;

/// The names that one function binds, gathered as its body is read.
#[derive(Default)]
struct Bindings {
    locals: Vec<Name>,
    nonlocal: Vec<Name>,
    global: Vec<Name>,
    /// Every name that an inner function mentions.
    captured: Vec<Name>,
    mentioned: Vec<Name>,
    /// Those that a loop or an inner function assigns.
    rebound: Vec<Name>,
    keywords: Option<Name>,
    is_generator: bool,
    is_comprehension: bool,
    is_display: bool,
    open_loops: usize,
}

struct Reader {
    /// Bytes that were put before the text to make it parse.
    prefix: u32,
    text_length: u32,
    scopes: Vec<Bindings>,
    depth: usize,
    /// Present if the text may have surrogate escapes.
    mark: Option<surrogates::Mark>,
}

/// Reads the text of one `def`, which may be indented, or of one lambda.
pub fn parse_function(text: &str) -> Parsed<Arc<Function>> {
    let (statements, mut reader) = parse_statements(text)?;
    match statements.as_slice() {
        [ast::Stmt::FunctionDef(def)] => reader.function(&def.name, &def.args, &def.body, def.range),
        [ast::Stmt::Expr(statement)] if statement.value.is_lambda_expr() => {
            match reader.expression(&statement.value)?.kind {
                ExprKind::Function(function) => Ok(function),
                _ => Err(not_a_function(Span::default())),
            }
        }
        other => Err(not_a_function(other.first().map_or_else(Span::default, |first| reader.span(first)))),
    }
}

/// Reads statements as the body of a function without parameters.
pub fn parse_block(text: &str) -> Parsed<Arc<Function>> {
    let (statements, mut reader) = parse_statements(text)?;
    reader.scoped("<module>".into(), Vec::new(), Span::default(), false, |reader| reader.block(&statements))
}

fn is_only_passed_on(name: &Name, body: &[Stmt]) -> bool {
    let is_it = |expr: &Expr| matches!(&expr.kind, ExprKind::Name(other) if other == name);
    let (mut uses, mut passings) = (0, 0);
    let mut count = |expr: &Expr| {
        uses += usize::from(is_it(expr));
        if let ExprKind::Call { keywords, .. } = &expr.kind {
            passings += keywords.iter().filter(|(keyword, value)| **keyword == *MAPPING && is_it(value)).count();
        }
    };
    body.iter().for_each(|statement| statement.each_expression(&mut |expr| expr.walk(&mut count)));
    uses == passings
}

fn not_a_function(span: Span) -> SyntaxError {
    SyntaxError {
        code: "unsupported",
        message: "a kernel must be an ordinary function or a lambda".into(),
        hint: "define it with `def`; classes and `async def` cannot be compiled".into(),
        span,
    }
}

fn parse_statements(text: &str) -> Parsed<(Vec<ast::Stmt>, Reader)> {
    // The wrappers keep every column: a lambda may span lines, and a method is indented.
    let (prefix, suffix) = match text.trim_start() {
        rest if rest.strip_prefix("lambda").is_some_and(|rest| !rest.starts_with(char::is_alphanumeric)) => {
            ("(\n", "\n)")
        }
        _ if text.trim_start_matches(['\n', '\x0c']).starts_with([' ', '\t']) => ("if 1:\n", "\n"),
        _ => ("", "\n"),
    };
    parse_wrapped(prefix, text, suffix)
}

fn parse_wrapped(prefix: &str, text: &str, suffix: &str) -> Parsed<(Vec<ast::Stmt>, Reader)> {
    let (start, text_length) = (prefix.len() as u32, text.len() as u32);
    let mut reader = Reader { prefix: start, text_length, scopes: Vec::new(), depth: 0, mark: None };
    let wrapped = format!("{prefix}{text}{suffix}");
    limits::check(&wrapped, &reader)?;
    if surrogates::may_be_in(text) {
        let too_many = || limits::exceeded("31 different noncharacters beside a surrogate".into(), Span::default());
        reader.mark = Some(surrogates::Mark::not_in(text).ok_or_else(too_many)?);
    }
    let tokens = lex(&wrapped, Mode::Module).map(|token| match reader.mark {
        Some(mark) => mark.put_in(token?),
        None => token,
    });
    let module = parse_tokens(tokens, Mode::Module, "").map_err(|error| {
        let mistakes::Mistake { message, hint, range } = mistakes::explain(&wrapped, &error);
        SyntaxError {
            code: "syntax",
            message,
            hint: hint.into(),
            span: Span { start: reader.offset(range.start().into()), end: reader.offset(range.end().into()) },
        }
    })?;
    let mut statements = module.module().map(|module| module.body).unwrap_or_default();
    if prefix.starts_with("if")
        && let Some(ast::Stmt::If(wrapper)) = statements.first_mut()
    {
        statements = std::mem::take(&mut wrapper.body);
    }
    Ok((statements, reader))
}

/// An identifier as CPython stores it.
fn name(identifier: &str) -> Name {
    if identifier.is_ascii() { identifier.into() } else { identifier.nfkc().collect::<String>().into() }
}

impl Reader {
    fn offset(&self, in_wrapped_text: u32) -> u32 {
        in_wrapped_text.saturating_sub(self.prefix).min(self.text_length)
    }

    fn span(&self, node: &impl Ranged) -> Span {
        Span { start: self.offset(node.start().into()), end: self.offset(node.end().into()) }
    }

    fn scope(&mut self) -> &mut Bindings {
        if self.scopes.is_empty() {
            self.scopes.push(Bindings::default());
        }
        self.scopes.last_mut().expect("a scope was just ensured")
    }

    fn deeper<T>(&mut self, span: Span, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == limits::TREE_DEPTH {
            return Err(limits::exceeded(format!("{} levels of nested code", limits::TREE_DEPTH), span));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn scoped(
        &mut self,
        name: Name,
        parameters: Vec<Parameter>,
        span: Span,
        is_comprehension: bool,
        read_body: impl FnOnce(&mut Self) -> Parsed<Vec<Stmt>>,
    ) -> Parsed<Arc<Function>> {
        let locals = parameters.iter().map(|parameter| parameter.name.clone()).collect();
        self.scopes.push(Bindings { locals, is_comprehension, ..Bindings::default() });
        let body = read_body(self);
        let mut bindings = self.scopes.pop().unwrap_or_default();
        let mut function = Function {
            name,
            parameters,
            body: body?,
            locals: Default::default(),
            keywords: None,
            globals: bindings.global,
            free: Vec::new(),
            rebound: Vec::new(),
            is_generator: bindings.is_generator,
            is_display: bindings.is_display,
            has_closures: !bindings.captured.is_empty(),
            span,
        };
        for local in bindings.locals {
            if !bindings.nonlocal.contains(&local) && !function.globals.contains(&local) {
                let next = function.locals.len();
                bindings.rebound.extend(function.locals.contains_key(&local).then(|| local.clone()));
                function.locals.entry(local).or_insert(next);
            }
        }
        liveness::annotate_loops(&function, &bindings.captured);
        let captured: FxHashSet<_> = bindings.captured.iter().collect();
        let rebound = bindings.rebound.iter().filter(|name| captured.contains(name));
        function.rebound = rebound.filter_map(|name| function.locals.get(name).copied()).collect();
        function.keywords = bindings.keywords.map(|name| {
            let is_passed_on = !captured.contains(&name) && is_only_passed_on(&name, &function.body);
            Keywords { name, is_passed_on }
        });
        if let Some(outer) = self.scopes.last_mut() {
            let is_free = |name: &Name| !function.locals.contains_key(name) && !function.globals.contains(name);
            let free: BTreeSet<_> = bindings.mentioned.into_iter().chain(bindings.captured).filter(is_free).collect();
            outer.captured.extend(free.iter().cloned());
            outer.rebound.extend(bindings.nonlocal.into_iter().chain(bindings.rebound).filter(is_free));
            function.free = free.into_iter().collect();
        }
        Ok(Arc::new(function))
    }

    fn function(
        &mut self,
        identifier: &str,
        arguments: &ast::Arguments,
        body: &[ast::Stmt],
        range: rustpython_parser::text_size::TextRange,
    ) -> Parsed<Arc<Function>> {
        let span = Span { start: self.offset(range.start().into()), end: self.offset(range.end().into()) };
        let parameters = self.parameters(arguments)?;
        self.scoped(name(identifier), parameters, span, false, |reader| {
            reader.keywords(arguments);
            reader.block(body)
        })
    }

    /// Binds the parameter that `**` marks, in the scope of its function.
    fn keywords(&mut self, arguments: &ast::Arguments) {
        let (scope, keywords) = (self.scope(), arguments.kwarg.as_ref().map(|parameter| name(&parameter.arg)));
        scope.locals.extend(keywords.clone());
        scope.keywords = keywords;
    }

    fn parameters(&mut self, arguments: &ast::Arguments) -> Parsed<Vec<Parameter>> {
        fn with_kind(
            list: &[ast::ArgWithDefault],
            kind: ParameterKind,
        ) -> impl Iterator<Item = (&ast::Arg, Option<&ast::Expr>, ParameterKind)> {
            list.iter().map(move |argument| (&argument.def, argument.default.as_deref(), kind))
        }
        with_kind(&arguments.posonlyargs, ParameterKind::PositionalOnly)
            .chain(with_kind(&arguments.args, ParameterKind::Ordinary))
            .chain(arguments.vararg.as_deref().map(|rest| (rest, None, ParameterKind::Rest)))
            .chain(with_kind(&arguments.kwonlyargs, ParameterKind::KeywordOnly))
            .map(|(argument, default, kind)| {
                let name = name(&argument.arg);
                let start = self.span(argument).start;
                let span = Span { start, end: start + argument.arg.len() as u32 };
                Ok(Parameter { name, kind, default: self.optional(default)?, span })
            })
            .collect()
    }
}
