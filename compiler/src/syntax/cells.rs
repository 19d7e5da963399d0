//! Splits a notebook's cell into its statements, and finds the names that each of them uses.

use std::collections::BTreeMap;

use rustpython_parser::ast;

use super::{Bindings, Expr, ExprKind, Parsed, Reader, Stmt, StmtKind, SyntaxError, name, parse_wrapped};
use crate::source::Span;
use crate::types::{Constant, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellStatementKind {
    /// An import, a function or a class.
    Definition,
    /// To names alone. It is a definition if its value is a function, a type or the like.
    Assignment,
    /// Of names alone.
    Deletion,
    Expression,
    Other,
}

#[derive(Debug)]
pub struct CellStatement {
    pub kind: CellStatementKind,
    pub span: Span,
    /// Its text as the body of a function: each line is indented by a tab, unless it starts within a string.
    pub indented: String,
    /// The globals that it reads itself.
    pub reads: Vec<Name>,
    /// Those that its functions read.
    pub reads_later: Vec<Name>,
    pub binds: Vec<Name>,
    /// Those of `binds` that it binds only as `x += 1` does.
    pub updates: Vec<Name>,
    /// Whether code may run after it has bound a name.
    pub binds_midway: bool,
    /// Present if its value is a call of this name.
    pub callee: Option<Name>,
}

pub fn parse_cell(text: &str) -> Parsed<Vec<CellStatement>> {
    let (nodes, mut reader) = parse_wrapped("", text, "\n")?;
    nodes.iter().map(|node| reader.cell_statement(node, text)).collect()
}

fn are_names(targets: &[ast::Expr]) -> bool {
    targets.iter().all(|target| match target {
        ast::Expr::Tuple(ast::ExprTuple { elts, .. }) | ast::Expr::List(ast::ExprList { elts, .. }) => are_names(elts),
        other => other.is_name_expr(),
    })
}

fn kind_and_value(node: &ast::Stmt) -> (CellStatementKind, Option<&ast::Expr>) {
    use CellStatementKind::*;
    use ast::Stmt as Node;
    match node {
        Node::Import(_) | Node::ImportFrom(_) | Node::FunctionDef(_) | Node::ClassDef(_) => (Definition, None),
        Node::Assign(node) if are_names(&node.targets) => (Assignment, Some(&node.value)),
        Node::AnnAssign(node) if node.target.is_name_expr() && node.value.is_some() => {
            (Assignment, node.value.as_deref())
        }
        Node::Delete(node) if are_names(&node.targets) => (Deletion, None),
        Node::Expr(node) => (Expression, Some(&node.value)),
        _ => (Other, None),
    }
}

impl Reader {
    fn cell_statement(&mut self, node: &ast::Stmt, text: &str) -> Parsed<CellStatement> {
        self.scopes = vec![Bindings::default()];
        let (mut span, mut found) = (self.span(node), Found::default());
        let (body, decorators) = match node {
            ast::Stmt::ClassDef(class) => {
                self.list(&class.bases)?;
                self.list(&class.decorator_list)?;
                for field in class.body.iter().filter_map(ast::Stmt::as_ann_assign_stmt) {
                    // `ClassVar` and the like mean something there.
                    let Span { start, end } = self.span(&*field.annotation);
                    let mut words =
                        text[start as usize..end as usize].split(|c: char| !c.is_alphanumeric() && c != '_');
                    self.scope().mentioned.extend(words.next().filter(|word| !word.is_empty()).map(name));
                }
                (self.block(&class.body)?, &class.decorator_list[..])
            }
            _ => {
                let decorators = node.as_function_def_stmt().map_or(&[][..], |it| &it.decorator_list);
                (self.block(std::slice::from_ref(node))?, decorators)
            }
        };
        if let Some(at) = decorators.first().and_then(|first| text[..self.span(first).start as usize].rfind('@')) {
            span.start = span.start.min(at as u32);
        }
        found.block(&body, false);
        let scope = std::mem::take(self.scope());
        if let Some(span) = found.exit.or(scope.is_generator.then_some(span)) {
            let (message, hint) = ("this statement is outside any function".into(), "move it into a `def`".into());
            return Err(SyntaxError { code: "syntax", message, hint, span });
        }

        // To bind a name also mentions it.
        let (mentioned, bound) = (tally(scope.mentioned), tally(scope.locals));
        let (updated, deleted) = (tally(found.updated), tally(found.deleted));
        let is_read = |name: &Name, count: usize| {
            Some(&count) > bound.get(name) || updated.contains_key(name) || deleted.contains_key(name)
        };
        let (kind, value) = kind_and_value(node);
        let is_simple = kind != CellStatementKind::Other || node.is_assign_stmt() || node.is_aug_assign_stmt();
        Ok(CellStatement {
            kind,
            span,
            indented: indented(text, span, found.strings),
            reads: mentioned.iter().filter(|(name, count)| is_read(name, **count)).map(|it| it.0.clone()).collect(),
            reads_later: tally(scope.captured.into_iter().chain(found.globals)).into_keys().collect(),
            updates: updated
                .iter()
                .filter(|(name, count)| bound.get(*name) == Some(count))
                .map(|it| it.0.clone())
                .collect(),
            binds: bound.into_keys().collect(),
            binds_midway: !is_simple || found.has_named_expression,
            callee: value.and_then(|value| Some(name(&value.as_call_expr()?.func.as_name_expr()?.id))),
        })
    }
}

/// Without the names that the compiler has made up.
fn tally(names: impl IntoIterator<Item = Name>) -> BTreeMap<Name, usize> {
    let mut counts = BTreeMap::new();
    for name in names.into_iter().filter(|name| !name.starts_with('.')) {
        *counts.entry(name).or_default() += 1;
    }
    counts
}

fn indented(text: &str, statement: Span, mut strings: Vec<Span>) -> String {
    strings.sort_by_key(|string| string.start);
    let (mut strings, mut strings_end) = (strings.into_iter().peekable(), 0);
    let (mut result, mut start) = (String::new(), statement.start);
    for line in text[statement.start as usize..statement.end as usize].split_inclusive('\n') {
        while let Some(string) = strings.next_if(|string| string.start < start) {
            strings_end = string.end.max(strings_end);
        }
        result.extend((start >= strings_end).then_some('\t'));
        result.push_str(line);
        start += line.len() as u32;
    }
    result
}

/// What the reader's own lists of names do not tell.
#[derive(Default)]
struct Found {
    updated: Vec<Name>,
    deleted: Vec<Name>,
    /// Those that an inner function declares `global`.
    globals: Vec<Name>,
    strings: Vec<Span>,
    has_named_expression: bool,
    /// A `return` outside any function.
    exit: Option<Span>,
}

impl Found {
    fn block(&mut self, block: &[Stmt], is_inner: bool) {
        fn names_in(target: &Expr, names: &mut Vec<Name>) {
            match &target.kind {
                ExprKind::Name(name) => names.push(name.clone()),
                ExprKind::Tuple(items) => items.iter().for_each(|item| names_in(item, names)),
                _ => {}
            }
        }
        for statement in block {
            match &statement.kind {
                _ if is_inner => {}
                StmtKind::Update { target, .. } => names_in(target, &mut self.updated),
                StmtKind::Delete(targets) => targets.iter().for_each(|target| names_in(target, &mut self.deleted)),
                StmtKind::Return(_) => self.exit = Some(statement.span),
                _ => {}
            }
            let (expressions, blocks) = statement.parts();
            expressions.into_iter().for_each(|outermost| outermost.walk(&mut |expr| self.expression(expr)));
            blocks.into_iter().for_each(|inner| self.block(inner, is_inner));
        }
    }

    fn expression(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Constant(Constant::Str(_) | Constant::Bytes(_)) | ExprKind::Formatted(_) => {
                self.strings.push(expr.span);
            }
            ExprKind::Named(_) => self.has_named_expression = true,
            ExprKind::Function(function) => {
                self.globals.extend(function.globals.iter().cloned());
                self.block(&function.body, true);
            }
            _ => {}
        }
    }
}
