//! Raising and catching. The class of every exception is known while compiling, so a `raise` inside
//! `try` is a plain jump to its handler, and any other ends the call.

use std::sync::Arc;

use crate::FloatErrors;
use crate::ir::{self, Builder, ErrorId, Kind};
use crate::library::names::exception_lineage;
use crate::lower::frame::{FrameId, Slot};
use crate::lower::value::{Value, Words};
use crate::lower::{Failure, Flow, Lowering, Stop, reached};
use crate::syntax::{Expr, ExprKind, Handler, Stmt, Try};
use crate::types::{Class, Constant, HostClassKind};

#[derive(Clone)]
pub struct Exception {
    pub class: Constant,
    /// A `str.format` template for the details; without it they are the exception's arguments.
    pub template: Option<String>,
    pub details: Vec<Value>,
}

/// A part of a `try` statement that is in force.
#[derive(Clone)]
pub struct Protection {
    frame: FrameId,
    /// How many loops of that frame were open around the statement.
    open_loops: usize,
    /// How many calls were being inlined around it.
    open_calls: usize,

    float_errors: FloatErrors,
    statement: Arc<Try>,
    /// `None` for the `finally` clause.
    handler: Option<HandlerEntry>,
}

#[derive(Clone)]
struct HandlerEntry {
    position: usize,

    /// The start of the handler; or, if it uses the exception and so is copied to each `raise`, its end.
    target: usize,
}

impl Exception {
    /// One of Python's own, such as `ValueError`.
    pub fn builtin(class: &str, template: &str, details: &[Value]) -> Self {
        Self {
            class: Constant::Library(format!("builtins.{class}").into()),
            template: Some(template.into()),
            details: details.into(),
        }
    }

    pub fn is_class(constant: &Constant) -> bool {
        match constant {
            Constant::Library(name) => exception_lineage(name).next().is_some(),
            Constant::Class(class) => class.kind == HostClassKind::Exception,
            _ => false,
        }
    }

    pub fn into_value(self) -> Value {
        let class = match self.class {
            Constant::Class(class) => Class::Host(class),
            Constant::Library(name) => Class::Library(name),
            _ => unreachable!("an exception is made only from an exception class"),
        };
        let template = self.template.map_or(Value::none(), |template| Value::text(&template));
        Value::object(class, [(".details".into(), Value::tuple(self.details)), (".template".into(), template)])
    }

    pub fn from_value(value: &Value) -> Option<Self> {
        if let Some(class) = value.as_constant().filter(|constant| Self::is_class(constant)) {
            return Some(Self { class: class.clone(), template: None, details: Vec::new() });
        }
        let class = match &value.as_object()?.class {
            Class::Host(class) => Constant::Class(class.clone()),
            Class::Library(name) => Constant::Library(name.clone()),
        };
        Some(Self {
            class,
            template: value.field(".template")?.as_text().map(str::to_owned),
            details: value.field(".details")?.parts(),
        })
    }
}

impl Lowering<'_> {
    pub(in crate::lower) fn raise_statement(&mut self, exception: Option<&Expr>) -> Flow<()> {
        let span = self.span;
        let exception = match exception {
            Some(expr) => {
                let value = self.expression(expr)?;
                Exception::from_value(&value).ok_or_else(|| {
                    self.error(
                        "raise-type",
                        format!("cannot raise {}", self.describe(&value.ty)),
                        "raise an exception, such as `ValueError(...)`",
                    )
                })?
            }
            None if let Some(current) = self.frame().handling.last() => current.clone(),
            None if self.open_frames().filter(|frame| !frame.callee.source.is_library).count() > 2 => {
                let hint = "pass the exception to this function, or raise it again in the `except` clause";
                return Err(self.error("unsupported", "a bare `raise` cannot reach its caller's exception", hint));
            }
            None => Exception::builtin("RuntimeError", "No active exception to reraise", &[]),
        };
        self.at(span);
        Err(self.raise(exception))
    }

    /// Registers a way to fail, and returns it with the words of its details.
    pub(in crate::lower) fn failure(&mut self, exception: Exception) -> Flow<(ErrorId, Words)> {
        let details = Value::tuple(exception.details.iter().cloned());
        self.require_exportable(&details.ty, "an exception")?;
        let Exception { class, template, details: list } = exception;
        let site = self.values.site;
        self.findings.failures.push(Failure {
            class,
            template,
            details: list.into_iter().map(|detail| detail.ty).collect(),
            site,
        });
        Ok((ErrorId(self.findings.failures.len() as u32 - 1), self.encode(&details.words)))
    }

    pub(in crate::lower) fn raise(&mut self, exception: Exception) -> Stop {
        self.raise_count += 1;
        let protections = self.function.protections.clone();
        let outcome = self.unwind(exception);
        self.function.protections = protections;
        outcome.err().unwrap_or(Stop::Diverged)
    }

    fn unwind(&mut self, mut exception: Exception) -> Flow<()> {
        let is_stop = self.is_subclass(&exception.class, &Value::library("builtins.StopIteration"));
        let mut generator_start = self
            .open_frames()
            .find(|frame| frame.is_users_generator())
            .filter(|_| is_stop)
            .map(|frame| frame.outer_protections);
        loop {
            if generator_start.take_if(|start| self.function.protections.len() <= *start).is_some() {
                exception = Exception::builtin("RuntimeError", "generator raised StopIteration", &[]);
            }
            let Some(protection) = self.function.protections.pop() else { break };
            let Some(entry) = &protection.handler else {
                let finally = &protection.statement.finally;
                self.run_protected_clause(&protection, |this| this.while_handling(exception.clone(), finally))?;
                continue;
            };
            let handler = &protection.statement.handlers[entry.position];
            if !self.within(protection.frame, |this| this.catches(handler, &exception))? {
                continue;
            }
            if handler.uses_exception {
                let is_sibling = |other: &Protection| {
                    other.handler.is_some() && Arc::ptr_eq(&other.statement, &protection.statement)
                };
                while self
                    .function
                    .protections
                    .pop_if(|other| other.frame == protection.frame && is_sibling(other))
                    .is_some()
                {}
                self.run_protected_clause(&protection, |this| this.handle(handler, exception))?;
            }
            return Err(self.leave(entry.target, Value::none()));
        }
        Err(self.give_up(exception))
    }

    /// Ends the call with an exception that no handler sees. For an error that Python would not have raised, a
    /// handler's result would be a silently different answer.
    pub(in crate::lower) fn give_up(&mut self, exception: Exception) -> Stop {
        self.raise_count += 1;
        match self.failure(exception) {
            Ok((error, details)) => {
                self.append(Kind::Raise(error), &details, &[]);
                Stop::Diverged
            }
            Err(stop) => stop,
        }
    }

    fn catches(&mut self, handler: &Handler, exception: &Exception) -> Flow<bool> {
        let Some(class) = &handler.class else { return Ok(true) };
        let classes = self.expression(class)?;
        let is_class = |each: &Value| each.as_constant().is_some_and(Exception::is_class);
        if !classes.items().map_or(is_class(&classes), |items| items.iter().all(is_class)) {
            let message = format!("`except` needs a class of exception, not {}", self.describe(&classes.ty));
            return Err(self.error("raise-type", message, "name one such as `ValueError`, or a tuple of them"));
        }
        Ok(self.is_subclass(&exception.class, &classes))
    }

    /// Runs a copy of a clause of a `try` statement from some point within its body.
    fn run_protected_clause(&mut self, protection: &Protection, run: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        self.copy_within(protection.frame, |this| {
            let inner_loops = this.frame_mut().loops.split_off(protection.open_loops);
            let inner_calls = this.function.active_calls.split_off(protection.open_calls);
            let outcome = this.with_float_errors(protection.float_errors, run);
            this.function.active_calls.extend(inner_calls);
            this.frame_mut().loops.extend(inner_loops);
            outcome
        })
    }

    fn handle(&mut self, handler: &Handler, exception: Exception) -> Flow<()> {
        handler.target.iter().try_for_each(|target| self.assign(target, exception.clone().into_value()))?;
        self.while_handling(exception, &handler.body)?;
        match &handler.target {
            Some(Expr { kind: ExprKind::Name(name), .. }) => self.set_slot(name, Slot::Unbound),
            _ => Ok(()),
        }
    }

    fn while_handling(&mut self, exception: Exception, body: &[Stmt]) -> Flow<()> {
        self.frame_mut().handling.push(exception);
        let outcome = self.block(body);
        self.frame_mut().handling.pop();
        outcome
    }

    /// Runs code with only the `finally` clauses in force among the protections from `first` on.
    pub(super) fn without_handlers<T>(&mut self, first: usize, run: impl FnOnce(&mut Self) -> T) -> T {
        let suspended = self.function.protections.split_off(first);
        self.function.protections.extend(suspended.iter().filter(|each| each.handler.is_none()).cloned());
        let outcome = run(self);
        self.function.protections.splice(first.., suspended);
        outcome
    }

    /// Runs the `finally` clauses that a jump leaves, down to `remaining` protections.
    pub(in crate::lower) fn run_finalizers(&mut self, remaining: usize) -> Flow<()> {
        let protections = self.function.protections.clone();
        let outcome = (remaining..protections.len())
            .rev()
            .filter(|&index| protections[index].handler.is_none())
            .try_for_each(|index| {
                self.function.protections.truncate(index);
                self.run_protected_clause(&protections[index], |this| this.block(&protections[index].statement.finally))
            });
        self.function.protections = protections;
        outcome
    }

    /// Raises one of Python's exceptions unless the condition holds.
    pub(in crate::lower) fn check(
        &mut self,
        condition: ir::Value,
        class: &str,
        template: &str,
        details: &[Value],
    ) -> Flow<()> {
        if self.values.as_bool(condition) == Some(true) {
            return Ok(());
        }
        let fail = |this: &mut Self| this.raise(Exception::builtin(class, template, details));
        self.conditional(condition, |this, holds| if holds { Ok(Value::none()) } else { Err(fail(this)) }).map(drop)
    }

    pub(in crate::lower) fn try_statement(&mut self, statement: &Arc<Try>) -> Flow<()> {
        let outer = self.function.protections.len();
        if !statement.finally.is_empty() {
            self.protect(statement, None);
        }
        let outcome = self.with_exit(self.function.variables.len(), "this value", |this, done| {
            this.try_clauses(statement, statement.handlers.len(), done).map(|()| Value::none())
        });
        self.function.protections.truncate(outer);
        outcome?;
        self.block(&statement.finally)
    }

    fn protect(&mut self, statement: &Arc<Try>, handler: Option<HandlerEntry>) {
        let (frame, open_loops, open_calls) = (self.frame, self.frame().loops.len(), self.function.active_calls.len());
        self.function.protections.push(Protection {
            frame,
            open_loops,
            open_calls,
            float_errors: self.float_errors,
            statement: statement.clone(),
            handler,
        });
    }

    /// Lowers the first `count` handlers around the body, the last one outermost.
    fn try_clauses(&mut self, statement: &Arc<Try>, count: usize, done: usize) -> Flow<()> {
        let outside = self.function.protections.len() + count - statement.handlers.len();
        let Some(position) = count.checked_sub(1) else {
            self.block(&statement.body)?;
            return self
                .unprotected(outside, |this| this.block(&statement.otherwise))
                .and_then(|()| Err(self.leave(done, Value::none())));
        };
        let handler = &statement.handlers[position];

        let caught = self.with_exit(self.function.variables.len(), "this value", |this, start| {
            let target = if handler.uses_exception { done } else { start };
            this.protect(statement, Some(HandlerEntry { position, target }));
            let outcome = this.try_clauses(statement, position, done);
            this.function.protections.pop();
            outcome.map(|()| Value::none())
        });
        reached(caught)?.ok_or(Stop::Diverged)?;
        self.unprotected(outside, |this| this.block(&handler.body))?;
        Err(self.leave(done, Value::none()))
    }

    fn unprotected(&mut self, remaining: usize, run: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let suspended = self.function.protections.split_off(remaining);
        let outcome = run(self);
        self.function.protections.extend(suspended);
        outcome
    }
}
