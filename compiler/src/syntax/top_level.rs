//! Reads the top level of a module for an [`crate::outline::Outline`].

use std::sync::Arc;

use rustpython_parser::lexer::lex;
use rustpython_parser::{Mode, Tok, ast};

use super::{ExprKind, Parsed, Reader, SyntaxError, name, parse_wrapped};
use crate::outline::statements::{ClassDefinition, Definition, Parameter, Statement, StatementKind, Term, TermKind};
use crate::source::Span;
use crate::types::{Constant, Name};

/// Deeper parts are left to the compiler, so that a term can be walked by recursion.
const TERM_DEPTH: usize = 24;

pub fn parse_module(text: &str) -> Parsed<Vec<Statement>> {
    let (nodes, mut reader) = parse_wrapped("", text, "\n")?;
    let mut statements = Vec::new();
    let mut pending: Vec<&ast::Stmt> = nodes.iter().rev().collect();
    let mut binds_its_name = false;
    while let Some(node) = pending.pop() {
        if let ast::Stmt::If(branch) = node
            && let Some(holds) = holds_on_import(&branch.test, binds_its_name)
        {
            pending.extend(if holds { &branch.body } else { &branch.orelse }.iter().rev());
            continue;
        }
        if let ast::Stmt::ClassDef(class) = node {
            let span = reader.span(node);
            refuse_private_names(text, span)?;
            statements.push(Statement { kind: StatementKind::Class(reader.class(class)?), span });
            continue;
        }
        // This finds the mistakes in the bodies of functions, and bounds the depth of what follows.
        reader.block(std::slice::from_ref(node))?;
        binds_its_name |= reader.scope().locals.drain(..).any(|local| &*local == "__name__");
        let span = reader.span(node);
        statements.extend(reader.top_level(node, span)?.into_iter().map(|kind| Statement { kind, span }));
    }
    Ok(statements)
}

/// Each variable that is subscripted in the text of a function, with the text of each axis, split at its colons.
pub fn subscripts(function: &str) -> Vec<(Name, Vec<Vec<&str>>)> {
    /// A bracket that is open, with the variable that it follows, what it has had, and where its next part starts.
    struct Open<'a>(Option<Name>, Vec<Vec<&'a str>>, usize);
    let (mut found, mut variable, mut follows_dot, mut open) = (Vec::new(), None, false, Vec::<Open>::new());
    // Within brackets, indentation means nothing.
    let tokens: Vec<_> = lex(&format!("({function}\n)"), Mode::Module).map_while(Result::ok).collect();
    for (token, range) in tokens.into_iter().skip(1) {
        let [start, end] = [range.start(), range.end()].map(|offset| usize::from(offset) - 1);
        let is_closing = matches!(token, Tok::Rsqb | Tok::Rpar | Tok::Rbrace);
        if let Some(Open(_, axes, from)) =
            open.last_mut().filter(|_| is_closing || matches!(token, Tok::Comma | Tok::Colon))
        {
            let part = function.get(std::mem::replace(from, end)..start).unwrap_or_default().trim();
            axes.last_mut().into_iter().for_each(|bounds| bounds.push(part));
            axes.extend((token == Tok::Comma).then(Vec::new));
        }
        match &token {
            Tok::Lsqb => open.push(Open(variable.take(), vec![Vec::new()], end)),
            // In `a[(0, 1)]` the parentheses take the place of the brackets.
            Tok::Lpar
                if open.last().is_some_and(|it| it.0.is_some() && it.2 == start && it.1 == [[""; 0]])
                    && closes_index(&function[start..]) =>
            {
                let subscripted = open.last_mut().and_then(|it| it.0.take());
                open.push(Open(subscripted, vec![Vec::new()], end));
            }
            Tok::Lpar | Tok::Lbrace => open.push(Open(None, vec![Vec::new()], end)),
            _ if is_closing && let Some(Open(Some(name), mut axes, _)) = open.pop() => {
                axes.pop_if(|last| *last == [""]);
                found.push((name, axes));
            }
            _ => {}
        }
        variable =
            if let (Tok::Name { name: written }, false) = (&token, follows_dot) { Some(name(written)) } else { None };
        follows_dot = token == Tok::Dot;
    }
    found
}

/// Whether the first `)` of a text is followed by `]`.
fn closes_index(text: &str) -> bool {
    text.split_once(')').is_some_and(|(inside, rest)| !inside[1..].contains('(') && rest.starts_with(']'))
}

/// Within a class, Python gives a name such as `__count` another spelling.
fn refuse_private_names(text: &str, class: Span) -> Parsed<()> {
    let tokens = lex(&text[class.start as usize..class.end as usize], Mode::Module).map_while(Result::ok);
    for (token, range) in tokens {
        if matches!(&token, Tok::Name { name } if name.starts_with("__") && !name.ends_with("__")) {
            let [start, end] = [range.start(), range.end()].map(|offset| class.start + u32::from(offset));
            let message = "a name in a sandbox's class cannot start with two underscores".into();
            return Err(SyntaxError {
                code: "unsupported",
                message,
                hint: "use one".into(),
                span: Span { start, end },
            });
        }
    }
    Ok(())
}

fn not_at_top_level(what: &str, span: Span) -> SyntaxError {
    SyntaxError {
        code: "unsupported",
        message: format!("{what} is not allowed at the top level of text in a sandbox"),
        hint: "the text may hold imports, constants, functions and classes; move other code into a function".into(),
        span,
    }
}

fn is_target(term: &Term) -> bool {
    match &term.kind {
        TermKind::Tuple(items) | TermKind::List(items) => items.iter().all(is_target),
        other => matches!(other, TermKind::Name(_)),
    }
}

/// The answer to a main guard or to `TYPE_CHECKING` in a module that is imported; `None` for any other test.
fn holds_on_import(mut test: &ast::Expr, binds_its_name: bool) -> Option<bool> {
    use ast::Expr as Node;
    // The first operand of `and` decides only if it is false, and that of `or` only if it is true.
    let (mut is_negated, mut needed) = (false, None);
    let innermost = loop {
        match test {
            Node::UnaryOp(node) if node.op.is_not() => (test, is_negated) = (&*node.operand, !is_negated),
            Node::BoolOp(node) => {
                let deciding = node.op.is_or() != is_negated;
                if *needed.get_or_insert(deciding) != deciding {
                    return None;
                }
                test = node.values.first()?;
            }
            Node::Name(ast::ExprName { id: tested, .. }) | Node::Attribute(ast::ExprAttribute { attr: tested, .. })
                if tested.as_str() == "TYPE_CHECKING" =>
            {
                break false;
            }
            Node::Compare(node) if !binds_its_name => break compare_with_main(node)?,
            _ => return None,
        }
    };
    let answer = innermost != is_negated;
    needed.is_none_or(|needed| needed == answer).then_some(answer)
}

fn compare_with_main(node: &ast::ExprCompare) -> Option<bool> {
    use ast::{CmpOp, Expr as Node};
    let is_name = |node: &Node| node.as_name_expr().is_some_and(|node| node.id.as_str() == "__name__");
    let is_main = |node: &Node| {
        let text = node.as_constant_expr().and_then(|node| node.value.as_str());
        text.is_some_and(|text| text == "__main__" || text == "__mp_main__")
    };
    let ([op], left, [right]) = (&node.ops[..], &*node.left, &node.comparators[..]) else { return None };
    let is_guard = match (op, right) {
        (CmpOp::Eq | CmpOp::NotEq, _) => (is_name(left) && is_main(right)) || (is_main(left) && is_name(right)),
        (
            CmpOp::In | CmpOp::NotIn,
            Node::Tuple(ast::ExprTuple { elts, .. })
            | Node::List(ast::ExprList { elts, .. })
            | Node::Set(ast::ExprSet { elts, .. }),
        ) => is_name(left) && elts.iter().all(is_main),
        _ => false,
    };
    is_guard.then_some(matches!(op, CmpOp::NotEq | CmpOp::NotIn))
}

fn documentation(body: &[ast::Stmt]) -> Option<Name> {
    Some(body.first()?.as_expr_stmt()?.value.as_constant_expr()?.value.as_str()?.as_str().into())
}

impl Reader {
    fn top_level(&mut self, node: &ast::Stmt, span: Span) -> Parsed<Vec<StatementKind>> {
        use ast::Stmt as Node;
        let import = |from: Option<&Name>, alias: &ast::Alias| StatementKind::Import {
            module: from.cloned().unwrap_or_else(|| name(&alias.name)),
            member: from.map(|_| name(&alias.name)),
            name: alias.asname.as_ref().map(|each| name(each)),
        };
        Ok(match node {
            Node::Pass(_) | Node::TypeAlias(_) => Vec::new(),
            Node::Expr(node) if node.value.is_constant_expr() => Vec::new(),

            Node::Import(node) => node.names.iter().map(|alias| import(None, alias)).collect(),
            Node::ImportFrom(node) => {
                let dots = ".".repeat(node.level.map_or(0, |level| level.to_usize()));
                let module = name(&(dots + node.module.as_ref().map_or("", |module| module.as_str())));
                node.names.iter().map(|alias| import(Some(&module), alias)).collect()
            }
            Node::Assign(node) => vec![self.constant_definition(&node.targets, &node.value)?],
            Node::AnnAssign(node) => match &node.value {
                Some(value) => vec![self.constant_definition(std::slice::from_ref(&node.target), value)?],
                None => Vec::new(),
            },
            Node::FunctionDef(node) => vec![StatementKind::Define {
                function: self.definition(name(&node.name), &node.args, documentation(&node.body), 0)?,
                decorators: self.terms(&node.decorator_list, 0)?,
            }],
            Node::ClassDef(_) => return Err(not_at_top_level("a class within a class", span)),
            _ => return Err(not_at_top_level("this statement", span)),
        })
    }

    fn class(&mut self, node: &ast::StmtClassDef) -> Parsed<ClassDefinition> {
        if let Some(keyword) = node.keywords.first() {
            return Err(not_at_top_level("a class with a keyword, such as a metaclass,", self.span(keyword)));
        }
        let mut body = Vec::new();
        for inner in &node.body {
            self.block(std::slice::from_ref(inner))?;
            self.scope().locals.clear();
            let span = self.span(inner);
            if let ast::Stmt::AnnAssign(field) = inner
                && let Some(target) = field.target.as_name_expr()
            {
                let kind = StatementKind::Declare { name: name(&target.id), annotation: self.head(&field.annotation)? };
                body.push(Statement { kind, span });
            }
            body.extend(self.top_level(inner, span)?.into_iter().map(|kind| Statement { kind, span }));
        }
        let (bases, decorators) = (self.terms(&node.bases, 0)?, self.terms(&node.decorator_list, 0)?);
        Ok(ClassDefinition {
            name: name(&node.name),
            bases,
            decorators,
            documentation: documentation(&node.body),
            body,
        })
    }

    /// The dotted name that an annotation such as `typing.ClassVar[int]` starts with, in quotes or not.
    fn head(&mut self, annotation: &ast::Expr) -> Parsed<Term> {
        let head = annotation.as_subscript_expr().map_or(annotation, |node| &node.value);
        let kind = match head.as_constant_expr().and_then(|node| node.value.as_str()) {
            Some(text) => {
                TermKind::Name(name(text.split('[').next().and_then(|it| it.rsplit('.').next()).unwrap_or("").trim()))
            }
            None if head.is_name_expr() || head.is_attribute_expr() => return self.term(head, 0),
            None => TermKind::Computed,
        };
        Ok(Term { kind, span: self.span(head) })
    }

    fn constant_definition(&mut self, targets: &[ast::Expr], value: &ast::Expr) -> Parsed<StatementKind> {
        let targets = self.terms(targets, 0)?;
        match targets.iter().find(|target| !is_target(target)) {
            Some(target) => Err(not_at_top_level("assigning to anything but names", target.span)),
            None => Ok(StatementKind::Assign { targets, value: self.term(value, 0)? }),
        }
    }

    fn definition(
        &mut self,
        name: Name,
        arguments: &ast::Arguments,
        documentation: Option<Name>,
        depth: usize,
    ) -> Parsed<Definition> {
        let named = arguments.posonlyargs.iter().chain(&arguments.args).chain(&arguments.kwonlyargs);
        let defaults = self.terms(named.filter_map(|argument| argument.default.as_deref()), depth)?;
        let mut defaults = defaults.into_iter();
        let parameters = self.parameters(arguments)?.into_iter().map(|parameter| Parameter {
            name: parameter.name,
            kind: parameter.kind,
            default: parameter.default.and_then(|_| defaults.next()),
        });
        Ok(Definition { name, parameters: parameters.collect(), documentation })
    }

    fn terms<'a>(&mut self, nodes: impl IntoIterator<Item = &'a ast::Expr>, depth: usize) -> Parsed<Vec<Term>> {
        nodes.into_iter().map(|node| self.term(node, depth)).collect()
    }

    fn term(&mut self, node: &ast::Expr, depth: usize) -> Parsed<Term> {
        use ast::Expr as Node;
        let (span, depth) = (self.span(node), depth + 1);
        let are_plain = |items: &[Node]| !items.iter().any(Node::is_starred_expr);
        let kind = match node {
            _ if depth > TERM_DEPTH => TermKind::Computed,
            Node::Constant(_) => self.literal(node, false)?,
            Node::UnaryOp(node) if node.op.is_u_sub() && node.operand.is_constant_expr() => {
                self.literal(&node.operand, true)?
            }
            Node::Name(node) => TermKind::Name(name(&node.id)),
            Node::Attribute(node) => TermKind::Attribute(self.term(&node.value, depth)?.into(), name(&node.attr)),
            Node::Subscript(node) => {
                TermKind::Subscript([self.term(&node.value, depth)?, self.term(&node.slice, depth)?].into())
            }
            Node::Slice(node) => {
                let bounds = [&node.lower, &node.upper, &node.step].into_iter().map(|bound| match bound {
                    Some(bound) => self.term(bound, depth),
                    None => Ok(Term { kind: TermKind::Constant(Constant::None), span }),
                });
                TermKind::Slice(bounds.collect::<Parsed<_>>()?)
            }
            Node::Tuple(node) if are_plain(&node.elts) => TermKind::Tuple(self.terms(&node.elts, depth)?),
            Node::List(node) if are_plain(&node.elts) => TermKind::List(self.terms(&node.elts, depth)?),
            Node::Set(node) if are_plain(&node.elts) => TermKind::Set(self.terms(&node.elts, depth)?),
            Node::Dict(node) if node.keys.iter().all(Option::is_some) => {
                let pairs = node.keys.iter().flatten().zip(&node.values);
                TermKind::Dict(self.terms(pairs.flat_map(<[_; 2]>::from), depth)?)
            }
            Node::Call(node) if are_plain(&node.args) && node.keywords.iter().all(|each| each.arg.is_some()) => {
                let names = node.keywords.iter().flat_map(|each| &each.arg).map(|each| name(each));
                let values = self.terms(node.keywords.iter().map(|each| &each.value), depth)?;
                TermKind::Call {
                    function: self.term(&node.func, depth)?.into(),
                    arguments: self.terms(&node.args, depth)?,
                    keywords: names.zip(values).collect(),
                }
            }
            Node::Lambda(node) => TermKind::Lambda(self.definition("<lambda>".into(), &node.args, None, depth)?),
            _ => TermKind::Computed,
        };
        Ok(Term { kind, span })
    }

    fn literal(&mut self, node: &ast::Expr, is_negated: bool) -> Parsed<TermKind> {
        Ok(match self.expression(node)?.kind {
            ExprKind::Int(value) => {
                TermKind::Constant(Constant::BigInt(Arc::new(if is_negated { -value } else { value })))
            }
            ExprKind::Float(value) => TermKind::Float(if is_negated { -value } else { value }),
            ExprKind::Bool(value) if !is_negated => TermKind::Bool(value),
            ExprKind::Constant(constant) if !is_negated => TermKind::Constant(constant),
            _ => TermKind::Computed,
        })
    }
}
