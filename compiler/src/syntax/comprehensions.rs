//! Spells comprehensions as generator functions.

use super::expressions::{for_loop, library_call, yield_statement};
use super::{Expr, ExprKind, Parameter, ParameterKind, Parsed, Reader, Stmt, StmtKind};
use crate::source::Span;
use rustpython_parser::ast;

impl Reader {
    pub(super) fn named(&mut self, node: &ast::ExprNamedExpr) -> Parsed<ExprKind> {
        let target = self.target(&node.target)?;
        // Inside a comprehension, the name belongs to the function around it.
        if let ExprKind::Name(name) = &target.kind {
            for scope in self.scopes.iter_mut().rev() {
                if !scope.is_comprehension {
                    scope.locals.push(name.clone());
                    break;
                }
                scope.nonlocal.push(name.clone());
            }
        }
        Ok(ExprKind::Named(Box::new([target, self.expression(&node.value)?])))
    }

    /// A call of a new generator function, to which the first iterable is passed, as in CPython. With a
    /// `container`, that builtin collects the items.
    pub(super) fn comprehension(
        &mut self,
        container: Option<&str>,
        clauses: &[ast::Comprehension],
        element: &[&ast::Expr],
        span: Span,
    ) -> Parsed<ExprKind> {
        let iterable = self.expression(&clauses[0].iter)?;
        let parameter = Parameter { name: ".0".into(), kind: ParameterKind::Ordinary, default: None, span };
        let first = Expr { kind: ExprKind::Name(parameter.name.clone()), span: iterable.span };
        let name = container.map_or("<genexpr>".into(), |container| format!("<{container}comp>").into());
        let function = self.scoped(name, vec![parameter], span, true, |reader| {
            reader.scope().is_generator = true;
            reader.scope().is_display = container.is_some();
            reader.clauses(clauses, Some(first), element, span)
        })?;
        let function = Box::new(Expr { kind: ExprKind::Function(function), span });
        let items = ExprKind::Call { function, arguments: vec![iterable], keywords: Vec::new() };
        Ok(match container {
            Some(container) => library_call(&format!("builtins.{container}"), vec![Expr { kind: items, span }], span),
            None => items,
        })
    }

    fn clauses(
        &mut self,
        clauses: &[ast::Comprehension],
        iterable: Option<Expr>,
        element: &[&ast::Expr],
        span: Span,
    ) -> Parsed<Vec<Stmt>> {
        let Some((clause, rest)) = clauses.split_first() else {
            if let [ast::Expr::Starred(starred)] = element {
                let [target, item] = [(); 2].map(|()| self.bind(".item".into(), span));
                let kind = for_loop(target, self.expression(&starred.value)?, vec![yield_statement(item)]);
                return Ok(vec![Stmt { kind, span }]);
            }
            let mut parts = element.iter().map(|part| self.expression(part)).collect::<Parsed<Vec<_>>>()?;
            let value = if parts.len() == 1 { parts.remove(0) } else { Expr { kind: ExprKind::Tuple(parts), span } };
            return Ok(vec![yield_statement(value)]);
        };
        let subject = iterable.map_or_else(|| self.expression(&clause.iter), Ok)?;
        let target = self.target(&clause.target)?;
        let mut body = self.deeper(span, |reader| reader.clauses(rest, None, element, span))?;
        if !clause.ifs.is_empty() {
            let test = Expr { kind: ExprKind::Logical(true, self.list(&clause.ifs)?), span };
            body = vec![Stmt { kind: StmtKind::If { test, then: body, otherwise: Vec::new() }, span }];
        }
        Ok(vec![Stmt { kind: for_loop(target, subject, body), span }])
    }
}
