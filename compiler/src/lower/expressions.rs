//! Expressions, in Python's order of evaluation.

use super::value::{Value, parts};
use super::wide_ints::{may_be_wide, settled_type};
use super::{Flow, Lowering};
use crate::ir::{self, Primitive};
use crate::library::VARIABLE_TUPLE;
use crate::source::Span;
use crate::syntax::{CompareOp, Expr, ExprKind, UnaryOp};
use crate::types::{Class, Scalar, Type};

const PLACELESS: [&str; 3] = ["builtins.reversed", "numpy.flatiter", "numpy.broadcast"];
const PART_LIMIT: usize = 20_000;
const PART_DEPTH_LIMIT: usize = 1_000;

/// What is left of the budget after one is taken for each type within this one.
fn count_down(ty: &Type, budget: usize, depth: usize) -> Option<usize> {
    let within = |left, part| count_down(part, left, depth.checked_sub(1)?);
    match ty {
        Type::Tuple(items) => items.iter().try_fold(budget.checked_sub(1)?, within),
        Type::Object(object) => object.fields.iter().map(|(_, ty)| ty).try_fold(budget.checked_sub(1)?, within),
        Type::Union(union) => union.members().iter().try_fold(budget, |left, member| count_down(member, left, depth)),
        _ => budget.checked_sub(1),
    }
}

impl Lowering<'_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> Flow<Value> {
        let value = self.wide_expression(expr)?;
        match &expr.kind {
            _ if !may_be_wide(&value.ty) => Ok(value),
            ExprKind::Name(name) => self.settle_variable(name, &value),
            _ => self.settle(&value),
        }
    }

    /// The value for a variable, an argument or a result of an inlined call, any of which may hold a wide int.
    pub(super) fn held_expression(&mut self, expr: &Expr) -> Flow<Value> {
        if self.may_stay_wide() { self.wide_expression(expr) } else { self.expression(expr) }
    }

    pub(super) fn kept_expression(&mut self, expr: &Expr) -> Flow<Value> {
        let value = self.expression(expr)?;
        self.kept(value)
    }

    /// A value that the user's code could go through twice. Some iterators keep no place until then, so that a loop
    /// over one is as plain as over an array.
    pub(super) fn kept(&mut self, value: Value) -> Flow<Value> {
        let lacks_place = |ty: &Type| {
            matches!(ty, Type::Object(object) if matches!(&object.class, Class::Library(name) if PLACELESS.contains(&&**name))
                && object.fields.iter().all(|(_, field)| *field != Type::Buffer))
        };
        let is_within = || value.as_object().is_none() && parts(&value.ty).iter().any(|(_, part)| lacks_place(part));
        if !self.in_library() && (lacks_place(&value.ty) || is_within()) {
            return self.call_hook("keep", vec![value]);
        }
        Ok(value)
    }

    pub(super) fn wide_expression(&mut self, expr: &Expr) -> Flow<Value> {
        let value = self.step(|this| this.evaluate(expr))?;
        self.reviewed(expr, value)
    }

    /// It is apart from [`Self::wide_expression`], whose frame each level of nesting keeps on the stack.
    #[inline(never)]
    fn reviewed(&mut self, expr: &Expr, value: Value) -> Flow<Value> {
        let value = self.narrowed(value)?;
        if matches!(value.ty, Type::Tuple(_) | Type::Object(_))
            && count_down(&value.ty, PART_LIMIT, PART_DEPTH_LIMIT).is_none()
        {
            self.at(expr.span);
            let message = format!(
                "this value exceeds the limit of {PART_LIMIT} items in a tuple and those within it, or of {PART_DEPTH_LIMIT} levels"
            );
            return Err(self.error("limit", message, "use a list or an array"));
        }
        if self.request.settings.keep_stages && !self.in_library() {
            let site = self.sites.site(self.frame().scope, expr.span);
            self.findings.typed_places.push((site, None, settled_type(&value.ty).clone()));
        }
        Ok(value)
    }

    fn evaluate(&mut self, expr: &Expr) -> Flow<Value> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Bool(value) => Ok(self.bool(*value)),
            ExprKind::Int(value) => Ok(self.exact_int(value)),
            ExprKind::Float(value) => Ok(self.float(*value)),
            ExprKind::Imaginary(value) => {
                Ok(Value::scalar(Scalar::COMPLEX, &[0.0, *value].map(|part| self.values.float(Primitive::F64, part))))
            }
            ExprKind::Constant(constant) => Ok(constant.clone().into()),
            ExprKind::Name(name) => {
                self.at(span);
                self.name(name)
            }
            ExprKind::Import(module) => self.import(module),
            ExprKind::Attribute(owner, name) => {
                let owner = self.expression(owner)?;
                self.at(span);
                self.attribute(&owner, name)
            }
            ExprKind::Subscript(pair) => {
                let (container, index) = self.subscript_parts(pair)?;
                self.at(span);
                self.get_item(&container, &index)
            }
            ExprKind::Slice(parts) => {
                let [start, stop, step] = &**parts;
                Ok(Value::slice(self.expression(start)?, self.expression(stop)?, self.expression(step)?))
            }
            ExprKind::Tuple(items) => self.tuple_display(items, span),
            ExprKind::List(items) => self.list_display(items, span),
            ExprKind::Call { function, arguments, keywords } => {
                self.call_expression(expr, function, arguments, keywords)
            }
            ExprKind::Unary(UnaryOp::Not, _) => Ok(Value::bool(self.condition(expr)?)),
            ExprKind::Unary(op, operand) => {
                let operand = self.wide_expression(operand)?;
                self.at(span);
                self.unary(*op, &operand)
            }
            ExprKind::Binary(op, pair) => {
                let (left, right) = (self.wide_expression(&pair[0])?, self.wide_expression(&pair[1])?);
                self.at(span);
                self.binary(*op, &left, &right)
            }
            ExprKind::Compare(first, rest) => {
                let first = self.expression(first)?;
                self.comparisons(expr, &first, rest)
            }
            ExprKind::Logical(is_and, operands) => self.logical(*is_and, operands),
            ExprKind::Conditional(parts) => {
                let condition = self.condition(&parts[0])?;
                self.at(span);
                self.conditional(condition, |this, side| this.wide_expression(&parts[if side { 1 } else { 2 }]))
            }
            ExprKind::Named(pair) => {
                let value = self.expression(&pair[1])?;
                self.assign(&pair[0], value.clone()).map(|()| value)
            }
            ExprKind::Function(function) => self.closure(function),
            ExprKind::Yield(value) => {
                let value = self.expression(value)?;
                self.at(span);
                self.yield_value(value).map(|()| Value::none())
            }
            ExprKind::Formatted(parts) => {
                let (template, fields) = self.template(parts)?;
                self.at(span);
                if fields.is_empty() {
                    return Ok(Value::text(&template.replace("{{", "{").replace("}}", "}")));
                }
                self.call_hook("format", vec![Value::text(&template), Value::tuple(fields)])
            }
            ExprKind::Starred(_) => {
                self.at(span);
                Err(self.error("syntax", "`*` cannot be used here", "use it in a call, a tuple or a list"))
            }
            ExprKind::Unsupported(what, hint) => {
                self.at(span);
                Err(self.error("unsupported", format!("a kernel cannot use {what}"), *hint))
            }
        }
    }

    /// If it spreads something whose length only running tells, that holds for its own length too.
    fn tuple_display(&mut self, exprs: &[Expr], span: Span) -> Flow<Value> {
        let written_out = |this: &mut Self| this.expressions(exprs, Self::kept_expression).map(Value::tuple);
        if !exprs.iter().any(|expr| matches!(expr.kind, ExprKind::Starred(_))) || self.in_library() {
            return written_out(self);
        }
        self.attempt(written_out).unwrap_or_else(|_| {
            let list = self.list_display(exprs, span)?;
            self.call_hook("variable_tuple", vec![list])
        })
    }

    fn list_display(&mut self, exprs: &[Expr], span: Span) -> Flow<Value> {
        let plain = exprs.iter().take_while(|expr| !matches!(expr.kind, ExprKind::Starred(_))).count();
        let items = Value::tuple(self.expressions(&exprs[..plain], Self::kept_expression)?);
        self.at(span);
        let list = self.call_named("builtins.list", vec![items])?;
        for expr in &exprs[plain..] {
            let (method, operand) =
                if let ExprKind::Starred(inner) = &expr.kind { ("extend", &**inner) } else { ("append", expr) };
            let operand = self.expression(operand)?;
            self.at(expr.span);
            self.call_special(&list, method, vec![operand])?;
        }
        Ok(list)
    }

    /// The values of a list of expressions, with starred ones spread out.
    pub(super) fn expressions(
        &mut self,
        exprs: &[Expr],
        evaluate: fn(&mut Self, &Expr) -> Flow<Value>,
    ) -> Flow<Vec<Value>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            if let ExprKind::Starred(inner) = &expr.kind {
                let iterable = self.expression(inner)?;
                self.at(expr.span);
                let is_in_memory = ["builtins.list", VARIABLE_TUPLE].iter().any(|class| iterable.is_instance_of(class));
                let iterable = if is_in_memory { self.call_hook("written_out", vec![iterable])? } else { iterable };
                values.extend(self.collect(&iterable)?);
            } else {
                values.push(evaluate(self, expr)?);
            }
        }
        Ok(values)
    }

    pub(super) fn subscript_parts(&mut self, [container, index]: &[Expr; 2]) -> Flow<(Value, Value)> {
        Ok((self.expression(container)?, self.expression(index)?))
    }

    /// The truth of an expression. Its parts need no common type, unlike those of its value.
    pub(super) fn condition(&mut self, expr: &Expr) -> Flow<ir::Value> {
        self.step(|this| match &expr.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => {
                let holds = this.condition(operand)?;
                Ok(this.values.not(holds))
            }
            ExprKind::Logical(is_and, operands) => {
                let mut holds = this.condition(&operands[0])?;
                for operand in &operands[1..] {
                    holds = this.further_condition(*is_and, holds, operand)?;
                }
                Ok(holds)
            }
            _ => {
                let value = this.expression(expr)?;
                this.at(expr.span);
                this.truth(&value)
            }
        })
    }

    /// `first and second`, or `first or second`.
    fn further_condition(&mut self, is_and: bool, first: ir::Value, second: &Expr) -> Flow<ir::Value> {
        let (mark, mut parts) = (self.values.mark(), vec![first]);
        let whole = self.conditional(first, |this, side| {
            if side == is_and {
                parts.push(this.condition(second)?);
            }
            Ok(Value::bool(if side == is_and { parts[1] } else { this.values.bool(side) }))
        })?;
        // A branch's result would hide what the parts tell of unions.
        parts.retain(|&part| self.is_about_unions(part) && !self.values.depends_on_anchor_since(part, mark));
        let op = if is_and { ir::Op::And } else { ir::Op::Or };
        Ok(parts.into_iter().fold(whole.words[0], |whole, part| self.values.binary(op, part, whole)))
    }

    fn logical(&mut self, is_and: bool, operands: &[Expr]) -> Flow<Value> {
        let mut value = self.expression(&operands[0])?;
        for operand in &operands[1..] {
            let holds = self.truth(&value)?;
            value = self.conditional(holds, |this, side| match () {
                () if side == is_and => this.expression(operand),
                () if value.as_scalar() == Some(Scalar::BOOL) => Ok(this.bool(side)),
                // What is true is not None.
                () if side => this.present(&value),
                () if value.is_union() => this.narrowed(value.clone()),
                () => Ok(value.clone()),
            })?;
        }
        Ok(value)
    }

    fn comparisons(&mut self, whole: &Expr, left: &Value, rest: &[(CompareOp, Expr)]) -> Flow<Value> {
        let ((op, right), later) = (&rest[0], &rest[1..]);
        let right = self.expression(right)?;
        self.at(whole.span);
        let result = self.compare(*op, left, &right)?;
        if later.is_empty() {
            return Ok(result);
        }
        let holds = self.truth(&result)?;
        self.conditional(holds, |this, side| {
            if side { this.step(|this| this.comparisons(whole, &right, later)) } else { Ok(result.clone()) }
        })
    }
}
