//! Raising and catching. The class of every exception is known while compiling, so a `raise` inside
//! `try` is a plain jump to its handler, and any other ends the call. Of one from a callback, each handler asks Python.

use std::sync::Arc;

use super::chains::name_of;
use super::chains::{Exception, Handling};
use super::iteration::Consumer;
use crate::ir::{self, Builder, Kind};
use crate::lower::classes::derives_from;
use crate::lower::rounds::Lesson;
use crate::lower::scopes::{Frame, FrameId, Slot, Way};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop, reached};
use crate::syntax::{Expr, ExprKind, Handler, Stmt, StmtKind, Try};
use crate::types::{Constant, Scalar, Type};

/// A part of a `try` statement that is in force.
#[derive(Clone)]
pub struct Protection {
    frame: FrameId,
    /// How many loops of that frame were open around the statement.
    open_loops: usize,
    /// How many calls were being inlined around it.
    open_calls: usize,

    /// How many exceptions were being handled around it.
    handled: usize,
    context: super::Context,
    statement: Arc<Try>,
    clause: Clause,
}

#[derive(Clone, Copy, PartialEq)]
enum Clause {
    /// `target` is the start of the handler; or, if it is copied to each `raise`, its end.
    Handler {
        position: usize,
        target: usize,
        is_copied: bool,
    },
    Finally,
    /// That of a suspended generator which a variable of this frame holds. Python closes it only once that is gone.
    HeldFinally(FrameId),
    /// A handler of a suspended generator that would get the GeneratorExit which closes it.
    Closing,
}

impl Protection {
    pub(super) fn is_handler(&self) -> bool {
        matches!(self.clause, Clause::Handler { .. })
    }
}

fn is_builtin(class: &Constant, name: &str) -> bool {
    derives_from(class, &Constant::Library(format!("builtins.{name}").into()))
}

fn any_exception() -> Constant {
    Constant::Library("builtins.BaseException".into())
}

impl Lowering<'_> {
    pub(in crate::lower) fn raise(&mut self, exception: Exception) -> Stop {
        self.control.raises.attribute_errors +=
            usize::from(is_builtin(&exception.class, "AttributeError") || exception.is_foreign());
        let exception = self.chained(exception);
        self.control.raises.all += 1;
        let protections = self.control.protections.clone();
        let outcome = self.unwind(exception);
        self.control.protections = protections;
        outcome.err().unwrap_or(Stop::Diverged)
    }

    fn unwind(&mut self, mut exception: Exception) -> Flow<()> {
        let is_stop = is_builtin(&exception.class, "StopIteration") || exception.is_foreign();
        let mut generator = self.stoppable_generator().filter(|_| is_stop);
        loop {
            let left = generator.take_if(|it| self.control.protections.len() <= self.scopes[*it].outer_protections);
            if let Some(frame) = left.filter(|&frame| !self.scopes[frame].is_users_generator()) {
                if !exception.is_foreign() {
                    return Err(self.stop_iterator(frame));
                }
                let stop = Value::library("builtins.StopIteration");
                self.if_instance(&exception, stop, |this| Err(this.stop_iterator(frame)))?;
            } else if left.is_some() {
                let replacement = Exception::builtin("RuntimeError", "generator raised StopIteration", &[]);
                let (cause, site) = (crate::Cause::Context, exception.site);
                let replacement = Exception { cause, site, context: Some(exception.clone().into()), ..replacement };
                if exception.is_foreign() {
                    let stop = Value::library("builtins.StopIteration");
                    self.if_instance(&exception, stop, |this| this.unwind(replacement.clone()))?;
                } else {
                    exception = replacement;
                }
            }
            let Some(protection) = self.control.protections.pop() else { break };
            let Clause::Handler { position, .. } = protection.clause else {
                let may_go_on = self.control.protections.iter().any(Protection::is_handler);
                if protection.clause == Clause::Closing || (protection.clause != Clause::Finally && may_go_on) {
                    return Err(self.cannot_close());
                }
                let finally = &protection.statement.finally;
                self.run_protected_clause(&protection, |this| this.while_handling(exception.clone(), finally))?;
                continue;
            };
            let handler = &protection.statement.handlers[position];
            if self.within(protection.frame, |this| this.catches(handler, &exception))? {
                return self.enter_handler(&protection, exception);
            } else if let Some(class) = handler.class.as_ref().filter(|_| exception.is_foreign()) {
                let classes = self.within(protection.frame, |this| this.expression(class))?;
                self.if_instance(&exception, classes, |this| this.enter_handler(&protection, exception.clone()))?;
            }
        }
        Err(match &self.control.exit {
            Some(_) if exception.is_closing() => self.leave_instance(&Value::none()),
            Some(exit)
                if exit.caught.iter().any(|class| exception.is_foreign() || derives_from(&exception.class, class)) =>
            {
                self.leave_instance(&exception.into_outcome())
            }
            _ => self.give_up(exception),
        })
    }

    /// The innermost generator of this IR function to which a StopIteration means something.
    pub(in crate::lower) fn stoppable_generator(&self) -> Option<FrameId> {
        let frames = std::iter::successors(Some(self.scopes.current()), |&frame| self.scopes[frame].caller);
        let ends_at_stop = |frame: &Frame| frame.consumer.is_some() && frame.callee.has_decorator("ends_at_stop");
        frames
            .take_while(|&frame| Some(frame) != self.control.outside)
            .find(|&frame| self.scopes[frame].is_users_generator() || ends_at_stop(&self.scopes[frame]))
    }

    /// Ends an iterator such as `map`. Python's would go on if it were asked again, which only a machine can be.
    fn stop_iterator(&mut self, frame: FrameId) -> Stop {
        let mut consumer = self.scopes[frame].consumer;
        while let Some(Consumer::Loop { frame, .. }) = consumer.map(|index| &self.control.consumers[index]) {
            consumer = self.scopes[*frame].consumer.filter(|_| self.scopes[*frame].callee.source.is_library);
        }
        if !consumer.is_some_and(|index| matches!(self.control.consumers[index], Consumer::Machine(_))) {
            return self.leave(self.scopes[frame].exit, Value::none());
        }
        let message = "a function raised StopIteration within an iterator that more than one loop may use";
        self.give_up(Exception::builtin("NotImplementedError", message, &[]))
    }

    /// The classes of the exceptions that matter here if a call raises them.
    pub(in crate::lower) fn awaited_exceptions(&mut self, is_resuming: bool) -> Flow<Vec<Constant>> {
        let mut classes = self.control.exit.as_ref().map_or(Vec::new(), |exit| exit.caught.to_vec());
        // One that is raised in a handler gets a context.
        classes.extend((self.control.is_handling() && (is_resuming || !self.in_library())).then(any_exception));
        for protection in self.control.protections.clone() {
            match protection.clause {
                Clause::Handler { position, .. } => {
                    classes.extend(self.within(protection.frame, |this| {
                        this.handled_classes(&protection.statement.handlers[position])
                    })?)
                }
                _ => classes.push(any_exception()),
            }
        }
        Ok(classes)
    }

    /// Whether closing a generator that is suspended here would run any of its code.
    pub(in crate::lower) fn minds_closing(&mut self) -> Flow<bool> {
        let (exit, handling) = (self.control.exit.take(), std::mem::take(&mut self.control.handling));
        let classes = self.awaited_exceptions(false);
        (self.control.exit, self.control.handling) = (exit, handling);
        Ok(classes?.iter().any(|class| derives_from(&Exception::closing().class, class)))
    }

    /// Never falls through.
    fn enter_handler(&mut self, protection: &Protection, exception: Exception) -> Flow<()> {
        let Clause::Handler { position, target, is_copied } = protection.clause else {
            unreachable!("it is a handler")
        };
        // One that raises at once keeps the newest chain in sight.
        let first = protection.statement.handlers[position].body.first();
        if !first.is_some_and(|first| matches!(first.kind, StmtKind::Raise { .. })) {
            self.require_same_chains(&exception, protection.handled)?;
        }
        if is_copied {
            let is_sibling = |other: &mut Protection| {
                other.frame == protection.frame
                    && other.is_handler()
                    && Arc::ptr_eq(&other.statement, &protection.statement)
            };
            while self.control.protections.pop_if(is_sibling).is_some() {}
            let handler = &protection.statement.handlers[position];
            let exception = Exception { name: handler.target.as_ref().and_then(name_of), ..exception };
            self.run_protected_clause(protection, |this| this.handle(handler, exception))?;
        }
        Err(self.leave(target, Value::none()))
    }

    /// Unwinds another way if an exception from a callback turns out to be of one of these classes.
    fn if_instance(
        &mut self,
        exception: &Exception,
        classes: Value,
        unwind: impl Fn(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let arguments = Value::tuple([exception.clone().into_value(), classes]);
        let holds = self.call_routine("python.is_instance", Type::Scalar(Scalar::BOOL), arguments)?;
        let protections = self.control.protections.clone();
        let outcome = self.conditional(holds.words[0], |this, holds| {
            if holds { unwind(this) } else { Ok(()) }.map(|()| Value::none())
        });
        self.control.protections = protections;
        outcome.map(drop)
    }

    /// Ends the call with an exception that no handler sees. For an error that Python would not have raised, a
    /// handler's result would be a silently different answer.
    pub(in crate::lower) fn give_up(&mut self, exception: Exception) -> Stop {
        self.control.raises.all += 1;
        match self.failure(exception) {
            Ok((error, details)) => {
                self.append(Kind::Raise(error), &details, &[]);
                Stop::Diverged
            }
            Err(stop) => stop,
        }
    }

    fn cannot_close(&mut self) -> Stop {
        let message = "a kernel cannot leave a generator unfinished that catches BaseException around its `yield`, or \
            that has a `finally` there and is kept in a variable";
        self.give_up(Exception::builtin("NotImplementedError", message, &[]))
    }

    fn catches(&mut self, handler: &Handler, exception: &Exception) -> Flow<bool> {
        Ok(self.handled_classes(handler)?.iter().any(|class| derives_from(&exception.class, class)))
    }

    fn handled_classes(&mut self, handler: &Handler) -> Flow<Vec<Constant>> {
        let Some(class) = &handler.class else { return Ok(vec![any_exception()]) };
        let classes = self.expression(class)?;
        let is_class = |each: &Value| each.as_constant().is_some_and(Exception::is_class);
        if !classes.items().map_or(is_class(&classes), |items| items.iter().all(is_class)) {
            let message = format!("`except` needs a class of exception, not {}", self.describe(&classes.ty));
            return Err(self.error("raise-type", message, "name one such as `ValueError`, or a tuple of them"));
        }
        let classes = classes.items().unwrap_or_else(|| vec![classes]);
        Ok(classes.iter().filter_map(Value::as_constant).cloned().collect())
    }

    /// Runs a copy of a clause of a `try` statement from some point within its body.
    fn run_protected_clause(&mut self, protection: &Protection, run: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        self.copy_within(protection.frame, |this| {
            let inner_loops = this.frame_mut().loops.split_off(protection.open_loops);
            let inner_handling = this.control.handling.split_off(protection.handled.min(this.control.handling.len()));
            let outcome = this.among_calls(protection.open_calls, |this| this.in_context(protection.context, run));
            this.control.handling.extend(inner_handling);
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
        self.handling_block(Handling::Known(exception), body)
    }

    fn handling_block(&mut self, handling: Handling, body: &[Stmt]) -> Flow<()> {
        self.control.handling.push(handling);
        let outcome = self.block(body);
        self.control.handling.pop();
        outcome
    }

    /// Runs the code that consumes a generator's item. The protections from `first` on are the generator's, and matter
    /// only when that code is left, which closes it.
    pub(super) fn while_suspended(&mut self, first: usize, run: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let (mut closing, exit) = (Vec::new(), Exception::closing());
        for protection in self.control.protections.clone().into_iter().skip(first) {
            let mut frames = std::iter::successors(Some(protection.frame), |&frame| self.scopes[frame].caller);
            let clause = match (protection.clause, frames.find_map(|frame| self.scopes[frame].callee.holder)) {
                (Clause::Finally, Some(holder)) => Clause::HeldFinally(holder),
                (Clause::Handler { position, .. }, _) => {
                    let handler = &protection.statement.handlers[position];
                    if !self.within(protection.frame, |this| this.catches(handler, &exit))? {
                        continue;
                    }
                    Clause::Closing
                }
                (other, _) => other,
            };
            closing.push(Protection { clause, ..protection });
        }
        let suspended: Vec<_> = self.control.protections.splice(first.., closing).collect();
        let outcome = run(self);
        self.control.protections.splice(first.., suspended);
        outcome
    }

    /// Runs the `finally` clauses that a jump leaves, down to `remaining` protections.
    pub(in crate::lower) fn run_finalizers(&mut self, remaining: usize, is_return: bool) -> Flow<()> {
        let protections = self.control.protections.clone();
        let outcome = (remaining..protections.len()).rev().try_for_each(|index| {
            let protection = &protections[index];
            self.control.protections.truncate(index);
            match protection.clause {
                Clause::Handler { .. } => Ok(()),
                Clause::Closing => Err(self.cannot_close()),
                Clause::HeldFinally(holder) if !is_return || holder != self.scopes.current() => {
                    Err(self.cannot_close())
                }
                _ => self.run_protected_clause(protection, |this| this.block(&protection.statement.finally)),
            }
        });
        self.control.protections = protections;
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
        let outer = self.control.protections.len();
        if !statement.finally.is_empty() {
            self.protect(statement, Clause::Finally);
        }
        let outcome = self.with_exit(self.scopes.variables.len(), "this value", |this, done| {
            this.try_clauses(statement, statement.handlers.len(), done).map(|()| Value::none())
        });
        self.control.protections.truncate(outer);
        outcome?;
        self.block(&statement.finally)
    }

    fn protect(&mut self, statement: &Arc<Try>, clause: Clause) {
        let (frame, open_loops, open_calls) =
            (self.scopes.current(), self.frame().loops.len(), self.calls.active().len());
        self.control.protections.push(Protection {
            frame,
            open_loops,
            open_calls,
            context: self.control.context,
            handled: self.control.handling.len(),
            statement: statement.clone(),
            clause,
        });
    }

    /// Lowers the first `count` handlers around the body, the last one outermost.
    fn try_clauses(&mut self, statement: &Arc<Try>, count: usize, done: usize) -> Flow<()> {
        let outside = self.control.protections.len() + count - statement.handlers.len();
        let Some(position) = count.checked_sub(1) else {
            self.block(&statement.body)?;
            return self
                .unprotected(outside, |this| this.block(&statement.otherwise))
                .and_then(|()| Err(self.leave(done, Value::none())));
        };
        let handler = &statement.handlers[position];

        // A handler is shared, unless it has to know which exception it got.
        let way = Way::Numbered(self.place(), position);
        let (key, mut raises) = (self.persistent.places.of(way), 0);
        let is_copied = handler.target.is_some() || self.persistent.knows(Lesson::CopiedHandler(key));
        let caught = self.with_exit(self.scopes.variables.len(), "this value", |this, start| {
            this.protect(
                statement,
                Clause::Handler { position, target: if is_copied { done } else { start }, is_copied },
            );
            let outcome = this.step(|this| this.try_clauses(statement, position, done));
            this.control.protections.pop();
            raises = this.control.targets[start].edges.len();
            outcome.map(|()| Value::none())
        });
        reached(caught)?.ok_or(Stop::Diverged)?;
        self.unprotected(outside, |this| this.handling_block(Handling::Shared { key, raises }, &handler.body))?;
        Err(self.leave(done, Value::none()))
    }

    fn unprotected(&mut self, remaining: usize, run: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let suspended = self.control.protections.split_off(remaining);
        let outcome = run(self);
        self.control.protections.extend(suspended);
        outcome
    }
}
