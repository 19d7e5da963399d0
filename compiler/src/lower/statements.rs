//! Statements, apart from loops and `try`.

use super::scopes::Slot;
use super::value::Value;
use super::{Flow, Lowering};
use crate::syntax::{BinaryOp, Expr, ExprKind, Stmt, StmtKind};

impl Lowering<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) -> Flow<()> {
        block.iter().try_for_each(|statement| self.step(|this| this.split_statement(statement, Self::statement)))
    }

    fn statement(&mut self, statement: &Stmt) -> Flow<()> {
        self.at(statement.span);
        match &statement.kind {
            StmtKind::Expr(value) => self.expression(value).map(drop),
            StmtKind::Assign { targets, value } => self.assignment(targets, value),
            StmtKind::Update { target, op, value } => self.update(target, *op, value),
            StmtKind::Delete(targets) => targets.iter().try_for_each(|target| self.delete(target)),
            StmtKind::If { test, then, otherwise } => {
                let condition = self.awaiting(self.awaited_by_test([then, otherwise]), |this| this.condition(test))?;
                self.conditional(condition, |this, side| {
                    this.block(if side { then } else { otherwise }).map(|()| Value::none())
                })
                .map(drop)
            }
            StmtKind::Loop(inner) => self.loop_statement(inner),
            StmtKind::Break => self.break_or_continue(true),
            StmtKind::Continue => self.break_or_continue(false),
            StmtKind::Return(value) => {
                let evaluate = if self.frame().callee.returns_wide { Self::held_expression } else { Self::expression };
                let value = value.as_ref().map_or(Ok(Value::none()), |value| evaluate(self, value))?;
                self.at(statement.span);
                self.run_finalizers(self.frame().outer_protections, true)?;
                let value = self.declared_result(value)?;
                Err(self.leave(self.frame().exit, value))
            }
            StmtKind::Raise { exception, cause } => self.raise_statement(exception.as_ref(), cause.as_ref()),
            StmtKind::Try(inner) => self.try_statement(inner),
            StmtKind::With { context, body } => self.with_statement(context, body),
        }
    }

    fn assignment(&mut self, targets: &[Expr], value: &Expr) -> Flow<()> {
        let is_plain = |items: &[Expr]| !items.iter().any(|item| matches!(item.kind, ExprKind::Starred(_)));
        // `a, b = b, a + b` makes no tuple, so its items may be wide.
        if let ([Expr { kind: ExprKind::Tuple(targets), .. }], ExprKind::Tuple(items)) = (targets, &value.kind)
            && targets.len() == items.len()
            && is_plain(targets)
            && is_plain(items)
        {
            let values = self.expressions(items, Self::held_expression)?;
            return targets.iter().zip(values).try_for_each(|(target, value)| self.assign(target, value));
        }
        let value = self.held_expression(value)?;
        targets.iter().try_for_each(|target| self.assign(target, value.clone()))
    }

    pub(super) fn assign(&mut self, target: &Expr, value: Value) -> Flow<()> {
        let is_held = matches!(target.kind, ExprKind::Name(_)) && self.may_stay_wide();
        let value = if is_held { value } else { self.settle(&value)? };
        match &target.kind {
            ExprKind::Name(name) => {
                self.at(target.span);
                self.write_variable(name, value)
            }
            ExprKind::Tuple(targets) => {
                self.at(target.span);
                let items = self.unpack(&value, targets)?;
                targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, item))
            }
            ExprKind::Starred(inner) => self.assign(inner, value),
            ExprKind::Subscript(pair) => {
                let (container, index) = self.subscript_parts(pair)?;
                self.at(target.span);
                self.set_item(&container, &index, value)
            }
            ExprKind::Attribute(owner, name) => {
                let owner = self.expression(owner)?;
                self.at(target.span);
                self.set_attribute(&owner, name, value)
            }
            _ => unreachable!("the reader accepts no other target"),
        }
    }

    /// One value for each target.
    fn unpack(&mut self, value: &Value, targets: &[Expr]) -> Flow<Vec<Value>> {
        let value = self.present(value)?;
        if value.is_union() {
            return Ok(self
                .each_member(&value, &mut |this, member| this.unpack(&member, targets).map(Value::tuple))?
                .parts());
        }
        let star = targets.iter().position(|target| matches!(target.kind, ExprKind::Starred(_)));
        let mut items = match value.items() {
            Some(items) => items,
            None if star.is_none() && (value.is_sequence() || self.has_attribute(&value, "__item__")?) => {
                let count = self.int(targets.len() as i64);
                self.call_hook("unpack", vec![value, count])?.parts()
            }
            None if let Some(before) = star.filter(|_| !self.in_library()) => {
                let counts = [before, targets.len() - 1 - before].map(|count| self.int(count as i64));
                return Ok(self.call_hook("unpack_starred", [value].into_iter().chain(counts).collect())?.parts());
            }
            None if !self.in_library() && self.may_have_more_items(&value, targets.len()) => {
                let count = self.int(targets.len() as i64);
                self.call_hook("unpack_stream", vec![value, count])?.parts()
            }
            None => self.collect(&value)?,
        };
        let needed = targets.len() - usize::from(star.is_some());
        if items.len() < needed || (star.is_none() && items.len() > needed) {
            let problem = if items.len() < needed { "not enough" } else { "too many" };
            let never = self.values.bool(false);
            self.check(
                never,
                "ValueError",
                &format!("{problem} values to unpack (expected {needed}, got {})", items.len()),
                &[],
            )?;
        }
        if let Some(star) = star {
            let rest = Value::tuple(items.drain(star..star + items.len() - needed));
            // The library keeps the tuple, whose items may differ in type; users get Python's list.
            items.insert(star, if self.in_library() { rest } else { self.call_named("builtins.list", vec![rest])? });
        }
        Ok(items)
    }

    fn update(&mut self, target: &Expr, op: BinaryOp, operand: &Expr) -> Flow<()> {
        let span = self.scopes.span();
        let combine = |this: &mut Self, current: Value| {
            let operand = this.wide_expression(operand)?;
            this.at(span);
            let result = this.binary_in_place(op, &current, &operand)?;
            if let ExprKind::Name(_) = target.kind { Ok(result) } else { this.settle(&result) }
        };
        match &target.kind {
            ExprKind::Subscript(pair) => {
                let (container, index) = self.subscript_parts(pair)?;
                self.at(target.span);
                let current = self.get_item(&container, &index)?;
                let is_view = container.is_array() && current.is_array() && current.words[0] == container.words[0];
                let result = combine(self, current)?;
                self.at(target.span);
                if is_view { Ok(()) } else { self.set_item(&container, &index, result) }
            }
            ExprKind::Attribute(owner, name) => {
                let owner = self.expression(owner)?;
                self.at(target.span);
                let current = self.attribute(&owner, name)?;
                let result = combine(self, current.clone())?;
                if result.is_array() && result == current { Ok(()) } else { self.set_attribute(&owner, name, result) }
            }
            _ => {
                let current = self.wide_expression(target)?;
                let result = combine(self, current)?;
                self.assign(target, result)
            }
        }
    }

    fn delete(&mut self, target: &Expr) -> Flow<()> {
        match &target.kind {
            ExprKind::Name(name) => {
                self.wide_expression(target)?;
                self.set_slot(name, Slot::Unbound)
            }
            ExprKind::Tuple(targets) => targets.iter().try_for_each(|target| self.delete(target)),
            ExprKind::Subscript(pair) => {
                let (container, index) = self.subscript_parts(pair)?;
                self.at(target.span);
                let delete = &mut |this: &mut Self, container: Value| {
                    this.call_special(&container, "__delitem__", vec![index.clone()])?.ok_or_else(|| {
                        let message = format!("cannot delete an item of {}", this.describe(&container.ty));
                        this.error("unsupported", message, "use a list or a dict")
                    })
                };
                self.each_member(&container, delete).map(drop)
            }
            _ => {
                Err(self.error("unsupported", "cannot delete this", "delete a variable, or an item of a list or dict"))
            }
        }
    }
}
