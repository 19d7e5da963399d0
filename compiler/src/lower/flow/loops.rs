//! Loop statements, with `break`, `continue` and `else`.

use std::sync::Arc;

use super::Consumer;
use super::carried::Seed;
use crate::ir::LoopHints;
use crate::lower::instances::Awaited;
use crate::lower::scopes::Slot;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop};
use crate::syntax::{self, LoopVariables};

/// Where `break` and `continue` go.
#[derive(Clone)]
pub struct LoopExits {
    after: usize,
    next: usize,
    /// How many protections are in force at each. In between are the `finally` clauses of the loop's generator.
    protections_after: usize,
    protections_next: usize,
    statement: Arc<syntax::Loop>,
}

fn variables_of(statement: &syntax::Loop) -> &LoopVariables {
    statement.variables.get().expect("every loop is annotated when its function is read")
}

impl Lowering<'_> {
    pub(in crate::lower) fn loop_statement(&mut self, statement: &Arc<syntax::Loop>) -> Flow<()> {
        let iterable = statement.target.as_ref().map(|_| self.expression(&statement.subject)).transpose()?;
        self.at(statement.subject.span);
        self.drop_temporaries(statement);
        let seeds = self.seeds(statement);
        let variable_count = self.scopes.variables.len();
        self.with_exit(variable_count, "this value", |this, after| {
            match iterable {
                Some(iterable) => this.iterate(&iterable, Consumer::for_loop(this, statement, after, seeds))?,
                None => this.while_loop(statement, after, &seeds)?,
            }
            this.block(&statement.otherwise)?;
            Ok(Value::none())
        })?;
        Ok(())
    }

    fn while_loop(&mut self, statement: &Arc<syntax::Loop>, after: usize, seeds: &[Seed]) -> Flow<()> {
        let hints = LoopHints { regroup: self.frame().options.fastmath, ..LoopHints::default() };
        self.with_exit(self.scopes.variables.len(), "this value", |this, exhausted| {
            this.lower_loop(None, hints, seeds, &mut |this, _| {
                let goes_on = this.awaiting(Awaited::Anything, |this| this.condition(&statement.subject))?;
                this.conditional(goes_on, |this, side| {
                    if side { Ok(Value::none()) } else { Err(this.leave(exhausted, Value::none())) }
                })?;
                this.iteration(statement, after, this.control.protections.len())
            })?;
            Err(Stop::Diverged)
        })?;
        Ok(())
    }

    fn seeds(&mut self, statement: &syntax::Loop) -> Vec<Seed> {
        let variables = variables_of(statement);
        let mut seeds = Vec::new();
        for &local in &variables.carried {
            let update =
                variables.accumulators.iter().find(|(accumulator, _)| *accumulator == local && !self.in_library());
            let accumulation = update.map(|&(_, span)| self.sites.site(self.frame().scope, span));
            seeds.push(Seed { position: self.position(local), accumulation });
        }
        // A loop in a generator is also a loop around the body that consumes it.
        if let Some(consumer) = self.frame().consumer.filter(|_| variables.yields) {
            seeds.extend_from_slice(self.control.consumers[consumer].seeds());
        }
        seeds
    }

    fn drop_temporaries(&mut self, statement: &syntax::Loop) {
        for &local in &variables_of(statement).temporary {
            let position = self.position(local);
            if !self.keeps_byte_view(position) {
                self.scopes.variables[position] = Slot::Unbound;
            }
        }
    }

    /// One pass through the body of a loop statement.
    pub(super) fn iteration(
        &mut self,
        statement: &Arc<syntax::Loop>,
        after: usize,
        protections_after: usize,
    ) -> Flow<()> {
        self.control.repeats_users_code |= !self.in_library();
        self.with_exit(self.scopes.variables.len(), "this value", |this, next| {
            let protections_next = this.control.protections.len();
            let exits = LoopExits { after, next, protections_after, protections_next, statement: statement.clone() };
            this.frame_mut().loops.push(exits);
            let awaited = if statement.target.is_none() { Awaited::Flags } else { Awaited::Nothing };
            let outcome = this.awaiting(awaited, |this| this.block(&statement.body));
            this.frame_mut().loops.pop();
            this.drop_temporaries(statement);
            outcome.map(|()| Value::none())
        })?;
        Ok(())
    }

    pub(in crate::lower) fn break_or_continue(&mut self, is_break: bool) -> Flow<()> {
        let Some(exits) = self.frame().loops.last().cloned() else {
            return Err(self.error(
                "unsupported",
                "this statement cannot leave an exception handler",
                "set a flag instead",
            ));
        };
        self.run_finalizers(if is_break { exits.protections_after } else { exits.protections_next }, false)?;
        if !is_break {
            self.drop_temporaries(&exits.statement);
        }
        Err(self.leave(if is_break { exits.after } else { exits.next }, Value::none()))
    }
}
