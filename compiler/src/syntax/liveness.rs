//! Finds which of the variables that a loop assigns outlive an iteration. The others need no common
//! type between iterations, and no place among the loop's parameters.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;

use super::{BinaryOp, Expr, ExprKind, Function, Loop, LoopVariables, Stmt, StmtKind};
use crate::types::Name;

/// Each branch and loop copies one, which in bits is cheap even for thousands of variables.
type Variables = FixedBitSet;

/// The variables that are live where each kind of jump lands.
#[derive(Default)]
struct Exits {
    on_break: Variables,
    on_continue: Variables,
    /// Live everywhere: read by an inner function, or by whatever follows an exception.
    always: Variables,
}

struct Liveness<'a> {
    function: &'a Function,
}

pub fn annotate_loops(function: &Function, captured: &[Name]) {
    let always = captured.iter().filter_map(|name| function.locals.get(name).copied()).collect();
    Liveness { function }.block(&function.body, &mut Variables::new(), &Exits { always, ..Exits::default() }, true);
}

impl Liveness<'_> {
    fn local(&self, expr: &Expr) -> Option<usize> {
        match &expr.kind {
            ExprKind::Name(name) => self.function.locals.get(name).copied(),
            _ => None,
        }
    }

    fn read(&self, expr: &Expr, live: &mut Variables) {
        live.extend(self.local(expr));
        match &expr.kind {
            ExprKind::Named(pair) => self.read(&pair[1], live),
            _ => expr.each_child(&mut |child| self.read(child, live)),
        }
    }

    fn write(&self, target: &Expr, live: &mut Variables) {
        match &target.kind {
            ExprKind::Name(_) if let Some(local) = self.local(target).filter(|&local| live[local]) => {
                live.remove(local)
            }
            ExprKind::Name(_) => {}
            ExprKind::Tuple(items) => items.iter().rev().for_each(|item| self.write(item, live)),
            ExprKind::Starred(inner) => self.write(inner, live),
            _ => self.read(target, live),
        }
    }

    /// Turns the variables live after the block into those live before it.
    fn block(&self, block: &[Stmt], live: &mut Variables, exits: &Exits, annotate: bool) {
        for statement in block.iter().rev() {
            match &statement.kind {
                StmtKind::Expr(value) => self.read(value, live),
                StmtKind::Assign { targets, value } => {
                    targets.iter().rev().for_each(|target| self.write(target, live));
                    self.read(value, live);
                }
                StmtKind::Update { target, value, .. } => {
                    [target, value].into_iter().for_each(|part| self.read(part, live))
                }
                StmtKind::Delete(targets) => targets.iter().for_each(|target| self.read(target, live)),
                StmtKind::If { test, then, otherwise } => {
                    let mut other = live.clone();
                    self.block(then, live, exits, annotate);
                    self.block(otherwise, &mut other, exits, annotate);
                    live.union_with(&other);
                    self.read(test, live);
                }
                StmtKind::Loop(inner) => self.loop_statement(inner, live, exits, annotate),
                StmtKind::Break => live.clone_from(&exits.on_break),
                StmtKind::Continue => live.clone_from(&exits.on_continue),
                StmtKind::Return(value) => {
                    live.clear();
                    value.iter().for_each(|value| self.read(value, live));
                }
                StmtKind::Raise { exception, cause } => {
                    live.clear();
                    exception.iter().chain(cause).for_each(|value| self.read(value, live));
                }
                StmtKind::With { context, body } => {
                    self.block(body, live, exits, annotate);
                    self.read(context, live);
                }
                StmtKind::Try(inner) => {
                    // Control may pass from any point of one part to the start of a later one.
                    let mut always = &(&exits.always | live) | &(&exits.on_break | &exits.on_continue);
                    let handlers = inner.handlers.iter().map(|handler| &handler.body);
                    for part in [&inner.finally, &inner.otherwise].into_iter().chain(handlers).chain([&inner.body]) {
                        let exits = Exits { always: always.clone(), ..Exits::default() };
                        self.block(part, live, &exits, annotate);
                        always.union_with(live);
                    }
                    *live = always;
                    inner.handlers.iter().flat_map(|handler| &handler.class).for_each(|class| self.read(class, live));
                }
            }
        }
    }

    fn loop_statement(&self, inner: &Loop, live: &mut Variables, exits: &Exits, annotate: bool) {
        let mut within = Exits { on_break: live.clone(), on_continue: Variables::new(), always: exits.always.clone() };
        self.block(&inner.otherwise, live, exits, annotate);
        // What an iteration reads before writing does not depend on what the next one needs, so one
        // pass finds all that is live at the head.
        let mut exposed = Variables::new();
        self.block(&inner.body, &mut exposed, &within, false);
        match &inner.target {
            Some(target) => self.write(target, &mut exposed),
            None => self.read(&inner.subject, &mut exposed),
        }
        live.union_with(&exposed);
        if annotate {
            within.on_continue = live.clone();
            self.block(&inner.body, &mut live.clone(), &within, true);
            let mut found =
                Assignments { liveness: self, assigned: BTreeSet::new(), variables: LoopVariables::default() };
            found.in_loop(inner);
            let is_live = |&local: &usize| live[local] || exits.always[local];
            found.variables.assigned = found.assigned.iter().copied().collect();
            (found.variables.carried, found.variables.temporary) = found.assigned.into_iter().partition(is_live);
            inner.variables.get_or_init(|| found.variables);
        }
        self.read(&inner.subject, live);
    }
}

struct Assignments<'a> {
    liveness: &'a Liveness<'a>,
    assigned: BTreeSet<usize>,
    variables: LoopVariables,
}

impl Assignments<'_> {
    fn in_loop(&mut self, inner: &Loop) {
        match &inner.target {
            Some(target) => self.in_target(target),
            None => self.in_expression(&inner.subject),
        }
        self.in_block(&inner.body);
    }

    fn in_target(&mut self, target: &Expr) {
        self.assigned.extend(self.liveness.local(target));
        if matches!(target.kind, ExprKind::Tuple(_) | ExprKind::Starred(_)) {
            target.each_child(&mut |item| self.in_target(item));
        }
    }

    fn in_expression(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Named(pair) => self.in_target(&pair[0]),
            ExprKind::Yield(_) => self.variables.yields = true,
            _ => {}
        }
        expr.each_child(&mut |child| self.in_expression(child));
    }

    fn note_update(&mut self, target: &Expr, op: BinaryOp, statement: &Stmt) {
        if matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply) {
            self.variables.accumulators.extend(self.liveness.local(target).map(|local| (local, statement.span)));
        }
    }

    fn in_block(&mut self, block: &[Stmt]) {
        for statement in block {
            match &statement.kind {
                StmtKind::Expr(value) => self.in_expression(value),
                StmtKind::Assign { targets, value } => {
                    targets.iter().for_each(|target| self.in_target(target));
                    self.in_expression(value);
                    if let ExprKind::Binary(op, operands) = &value.kind
                        && operands
                            .iter()
                            .any(|operand| self.liveness.local(operand) == self.liveness.local(&targets[0]))
                    {
                        self.note_update(&targets[0], *op, statement);
                    }
                }
                StmtKind::Update { target, op, value } => {
                    self.in_target(target);
                    self.in_expression(value);
                    self.note_update(target, *op, statement);
                }
                StmtKind::Delete(targets) => targets.iter().for_each(|target| self.in_target(target)),
                StmtKind::If { test, then, otherwise } => {
                    self.in_expression(test);
                    self.in_block(then);
                    self.in_block(otherwise);
                }
                StmtKind::Loop(inner) => {
                    self.in_loop(inner);
                    self.in_block(&inner.otherwise);
                }
                StmtKind::With { body, .. } => self.in_block(body),
                StmtKind::Try(inner) => {
                    let handlers = inner.handlers.iter().map(|handler| &handler.body);
                    handlers
                        .chain([&inner.body, &inner.otherwise, &inner.finally])
                        .for_each(|part| self.in_block(part));
                }
                StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) | StmtKind::Raise { .. } => {}
            }
        }
    }
}
