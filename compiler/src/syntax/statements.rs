//! Converts the parser's statements.

use std::sync::{Arc, OnceLock};

use rustpython_parser::ast;

use super::expressions::{binary_op, for_loop, library_call, yield_statement};
use super::{Expr, ExprKind, Handler, Loop, Parsed, Reader, Stmt, StmtKind, SyntaxError, Try, name};
use crate::source::Span;

impl Reader {
    pub(super) fn block(&mut self, nodes: &[ast::Stmt]) -> Parsed<Vec<Stmt>> {
        let mut block = Vec::new();
        for node in nodes {
            let span = self.span(node);
            let kinds = self.deeper(span, |reader| reader.statement(node, span))?;
            block.extend(kinds.into_iter().map(|kind| Stmt { kind, span }));
        }
        Ok(block)
    }

    fn statement(&mut self, node: &ast::Stmt, span: Span) -> Parsed<Vec<StmtKind>> {
        use ast::Stmt as Node;
        let spanned = |kind| Expr { kind, span };
        let unsupported = |what, hint| StmtKind::Expr(spanned(ExprKind::Unsupported(what, hint)));
        Ok(vec![match node {
            Node::Expr(node) => match &*node.value {
                ast::Expr::Constant(_) => return Ok(Vec::new()),
                ast::Expr::YieldFrom(inner) => {
                    self.scope().is_generator = true;
                    let [target, item] = [(); 2].map(|()| self.bind(".item".into(), span));
                    for_loop(target, self.expression(&inner.value)?, vec![yield_statement(item)])
                }
                value => StmtKind::Expr(self.expression(value)?),
            },
            Node::Assign(node) => {
                StmtKind::Assign { value: self.expression(&node.value)?, targets: self.targets(&node.targets)? }
            }
            Node::AnnAssign(node) => match (self.target(&node.target)?, self.optional(node.value.as_deref())?) {
                (target, Some(value)) => StmtKind::Assign { targets: vec![target], value },
                (_, None) => return Ok(Vec::new()),
            },
            Node::AugAssign(node) => StmtKind::Update {
                target: self.target(&node.target)?,
                op: binary_op(node.op),
                value: self.expression(&node.value)?,
            },
            Node::Delete(node) => StmtKind::Delete(self.targets(&node.targets)?),
            Node::If(node) => StmtKind::If {
                test: self.expression(&node.test)?,
                then: self.block(&node.body)?,
                otherwise: self.block(&node.orelse)?,
            },
            Node::For(node) => self.loop_statement(Some(&node.target), &node.iter, &node.body, &node.orelse)?,
            Node::While(node) => self.loop_statement(None, &node.test, &node.body, &node.orelse)?,
            Node::Break(_) | Node::Continue(_) if self.scope().open_loops == 0 => {
                let (message, hint) =
                    ("this statement is outside any loop".into(), "use `return` to leave a function".into());
                return Err(SyntaxError { code: "syntax", message, hint, span });
            }
            Node::Break(_) => StmtKind::Break,
            Node::Continue(_) => StmtKind::Continue,
            Node::Return(node) => StmtKind::Return(self.optional(node.value.as_deref())?),
            Node::Raise(node) => StmtKind::Raise {
                exception: self.optional(node.exc.as_deref())?,
                cause: self.optional(node.cause.as_deref())?,
            },
            Node::Assert(node) => {
                let test = self.expression(&node.test)?;
                let error = library_call(
                    "builtins.AssertionError",
                    self.optional(node.msg.as_deref())?.into_iter().collect(),
                    span,
                );
                StmtKind::If {
                    test,
                    then: Vec::new(),
                    otherwise: vec![Stmt {
                        kind: StmtKind::Raise { exception: Some(spanned(error)), cause: None },
                        span,
                    }],
                }
            }
            Node::Try(node) => self.try_statement(node)?,
            Node::With(node) => match node.items.as_slice() {
                [ast::WithItem { context_expr, optional_vars: None, .. }] => {
                    StmtKind::With { context: self.expression(context_expr)?, body: self.block(&node.body)? }
                }
                _ => unsupported(
                    "this form of `with`",
                    "give each context a `with` of its own, without `as`; open any but `np.errstate` outside the kernel",
                ),
            },
            Node::FunctionDef(node) => {
                let mut value =
                    spanned(ExprKind::Function(self.function(&node.name, &node.args, &node.body, node.range)?));
                for decorator in node.decorator_list.iter().rev() {
                    let function = Box::new(self.expression(decorator)?);
                    value = spanned(ExprKind::Call { function, arguments: vec![value], keywords: Vec::new() });
                }
                StmtKind::Assign { targets: vec![self.bind(name(&node.name), span)], value }
            }
            Node::Import(node) => return Ok(node.names.iter().map(|alias| self.import(None, alias, span)).collect()),
            Node::ImportFrom(node) => {
                let module = node.module.as_ref().map_or(".", |module| module.as_str());
                return Ok(node.names.iter().map(|alias| self.import(Some(module), alias, span)).collect());
            }
            Node::Global(node) => {
                self.scope().global.extend(node.names.iter().map(|each| name(each)));
                return Ok(Vec::new());
            }
            Node::Nonlocal(node) => {
                self.scope().nonlocal.extend(node.names.iter().map(|each| name(each)));
                return Ok(Vec::new());
            }
            Node::Pass(_) | Node::TypeAlias(_) => return Ok(Vec::new()),
            Node::ClassDef(_) => {
                unsupported("a class definition", "define a named tuple or dataclass outside the kernel")
            }
            Node::Match(node) => return self.match_statement(node, span),
            Node::TryStar(_) => unsupported("`except*`", "use `except`"),
            Node::AsyncFunctionDef(_) | Node::AsyncFor(_) | Node::AsyncWith(_) => {
                unsupported("`async`", "keep asynchronous code outside the kernel")
            }
        }])
    }

    fn targets(&mut self, nodes: &[ast::Expr]) -> Parsed<Vec<Expr>> {
        nodes.iter().map(|node| self.target(node)).collect()
    }

    fn import(&mut self, from: Option<&str>, alias: &ast::Alias, span: Span) -> StmtKind {
        // `import a.b` binds `a`, but `import a.b as c` binds the submodule.
        let path = if alias.asname.is_some() { &alias.name } else { alias.name.split('.').next().unwrap_or_default() };
        let module = Expr { kind: ExprKind::Import(name(from.unwrap_or(path))), span };
        let value = if from.is_some() {
            Expr { kind: ExprKind::Attribute(Box::new(module), name(path)), span }
        } else {
            module
        };
        StmtKind::Assign { targets: vec![self.bind(name(alias.asname.as_deref().unwrap_or(path)), span)], value }
    }

    fn loop_statement(
        &mut self,
        target: Option<&ast::Expr>,
        subject: &ast::Expr,
        body: &[ast::Stmt],
        otherwise: &[ast::Stmt],
    ) -> Parsed<StmtKind> {
        self.scope().open_loops += 1;
        let (target, subject) = (target.map(|target| self.target(target)).transpose()?, self.expression(subject)?);
        let body = self.block(body)?;
        self.scope().open_loops -= 1;
        Ok(StmtKind::Loop(Arc::new(Loop {
            target,
            subject,
            body,
            otherwise: self.block(otherwise)?,
            variables: OnceLock::new(),
        })))
    }

    fn try_statement(&mut self, node: &ast::StmtTry) -> Parsed<StmtKind> {
        let body = self.block(&node.body)?;
        let mut handlers = Vec::new();
        for ast::ExceptHandler::ExceptHandler(handler) in &node.handlers {
            let span = self.span(handler);
            let target = handler.name.as_ref().map(|identifier| self.bind(name(identifier), span));
            let body = self.block(&handler.body)?;
            handlers.push(Handler { class: self.optional(handler.type_.as_deref())?, target, body });
        }
        Ok(StmtKind::Try(Arc::new(Try {
            body,
            handlers,
            otherwise: self.block(&node.orelse)?,
            finally: self.block(&node.finalbody)?,
        })))
    }
}
