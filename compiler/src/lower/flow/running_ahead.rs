//! Lets `zip` step through several generators, although only one can be inlined around a loop's body.
//!
//! The library resumes a generator that has no state but its place in an iterable. Any other it runs ahead of the
//! loop, which is right only if the generator has no effects and the loop changes nothing that it reads.

use super::GENERATOR;
use crate::Effect;
use crate::abi::Import;
use crate::ir::{self, Body, Builder, Instruction, Kind, Mark, Primitive};
use crate::lower::calls::Arguments;
use crate::lower::scopes::Slot;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop, reached};
use crate::syntax::StmtKind;

/// What the generators that run ahead of one loop read.
pub struct Watch {
    mark: Mark,
    /// Where the loop starts in the body that is being written.
    start: usize,
    buffers: Vec<ir::Value>,
    /// They also read buffers that have no name outside them, such as those of a list's items.
    reads_others: bool,
    variables: Vec<(usize, Slot)>,
}

fn has_loop(body: &[crate::syntax::Stmt]) -> bool {
    body.iter().any(|statement| match &statement.kind {
        StmtKind::Loop(_) => true,
        StmtKind::If { then, .. } => has_loop(then),
        _ => false,
    })
}

impl Lowering<'_> {
    /// Whether it is a generator expression with one `for`.
    pub(in crate::lower) fn is_resumable(&mut self, generator: &Value) -> Flow<bool> {
        let function = self.callee(&generator.parts()[0])?.function;
        Ok(&*function.name == "<genexpr>"
            && matches!(function.body.first().map(|first| &first.kind), Some(StmtKind::Loop(only)) if !has_loop(&only.body)))
    }

    /// The value with an unused copy of each generator in it. With `uses_up`, the originals cannot be used again.
    pub(in crate::lower) fn restarted(&mut self, value: &Value, uses_up: bool) -> Flow<Value> {
        let is_generator = value.is_instance_of(GENERATOR);
        if !is_generator && !matches!(value.ty, crate::types::Type::Tuple(_)) {
            return Ok(value.clone());
        }
        let parts = value.parts();
        if is_generator {
            if uses_up {
                self.use_up(value)?;
            }
            let arguments = self.restarted(&parts[1], uses_up)?.parts();
            return Ok(self.generator(parts[0].clone(), arguments));
        }
        Ok(Value::tuple(parts.iter().map(|part| self.restarted(part, uses_up)).collect::<Flow<Vec<_>>>()?))
    }

    fn cannot_run_ahead(&self, reason: &str) -> Stop {
        let message = format!("a kernel would have to run one of these generators ahead of the loop, but {reason}");
        self.error("unsupported", message, "make a list of it first, or keep its state in variables of the loop")
    }

    fn is_allocated_since(&self, buffer: ir::Value, mark: Mark) -> bool {
        self.values.origin(buffer) == ir::Origin::Allocated && self.values.depends_on_anchor_since(buffer, mark)
    }

    fn buffer_arguments(&self, instruction: &Instruction) -> Vec<ir::Value> {
        instruction.arguments.iter().copied().filter(|&word| self.values.primitive(word) == Primitive::Buffer).collect()
    }

    /// The buffers that an instruction may itself store to; `None` if it may store anywhere.
    fn written_by(&self, instruction: &Instruction) -> Option<Vec<ir::Value>> {
        match instruction.kind {
            Kind::Store | Kind::Runtime(Import::Resize) => Some(vec![instruction.arguments[0]]),
            Kind::Routine(_, id) if !matches!(id.effect, Effect::Nothing | Effect::Outside) => {
                Some(self.buffer_arguments(instruction))
            }
            Kind::Call(callee) if !self.functions[callee.0].pure => None,
            _ => Some(Vec::new()),
        }
    }

    /// The primitive `begin_watch`: lowers a call of `run` only to see what it does.
    pub(in crate::lower) fn begin_watch(&mut self, run: &Value) -> Flow<Value> {
        let (mark, before) = (self.values.mark(), self.scopes.variables.clone());
        let has_assigned = |this: &mut Self| {
            let outcome = this.call(run, Arguments::default());
            (outcome.map(|_| !this.scopes.variables.iter().eq(before.iter())), this.control.deferred_error.take())
        };
        let (code, (mut positions, (has_assigned, refusal))) = self.trial(|this| this.noting_reads(has_assigned));
        // The library refuses some generators only in this call.
        self.control.deferred_error = refusal;
        if reached(has_assigned)? == Some(true) {
            return Err(self.cannot_run_ahead("it assigns to a variable outside it"));
        }
        positions.retain(|&position| position < before.len());
        let variables = positions.into_iter().map(|position| (position, before[position].clone())).collect();
        let start = self.body.len();
        let mut watch = Watch { mark, start, buffers: Vec::new(), reads_others: false, variables };
        let (mut has_effects, mut uses_own_memory) = (false, false);
        ir::walk(&code, &mut |instruction| {
            let written = self.written_by(instruction);
            uses_own_memory |= written.as_ref().is_some_and(|written| !written.is_empty());
            has_effects |= matches!(instruction.kind, Kind::Routine(_, id) if matches!(id.effect, Effect::Draws | Effect::Outside))
                || written.is_none_or(|written| written.iter().any(|&buffer| !self.is_allocated_since(buffer, mark)));
            if !matches!(instruction.kind, Kind::Load { .. } | Kind::Routine(..)) {
                return;
            }
            for buffer in self.buffer_arguments(instruction) {
                if self.values.depends_on_anchor_since(buffer, mark) {
                    uses_own_memory = true;
                    watch.reads_others |= !self.is_allocated_since(buffer, mark);
                } else if self.values.bits(buffer).is_none() && !watch.buffers.contains(&buffer) {
                    watch.buffers.push(buffer);
                }
            }
        });
        if has_effects {
            return Err(self.cannot_run_ahead("it may have effects"));
        }
        self.control.watches.push(watch);
        Ok(Value::tuple([self.int(self.control.watches.len() as i64 - 1), self.bool(uses_own_memory)]))
    }

    /// The primitive `end_watch`.
    pub(in crate::lower) fn end_watch(&mut self, number: &Value) -> Flow<()> {
        let number = self.known_integer(number).unwrap_or_default() as usize;
        let watch = &self.control.watches[number];
        if watch.variables.iter().any(|(position, slot)| self.scopes.variables[*position] != *slot) {
            return Err(self.cannot_run_ahead("the loop assigns to a variable that it reads"));
        }
        if watch.buffers.is_empty() && !watch.reads_others {
            return Ok(());
        }
        let start = watch.start;
        let mut code = self.body.split_off(start);
        let outcome = self.guard_stores(&mut code, number);
        self.body.append(&mut code);
        outcome
    }

    /// Puts a test before each store that might change what the generators read.
    fn guard_stores(&mut self, code: &mut Body, number: usize) -> Flow<()> {
        let watch = &self.control.watches[number];
        let (mark, read, reads_others) = (watch.mark, watch.buffers.clone(), watch.reads_others);
        for mut instruction in std::mem::take(code) {
            for inner in instruction.bodies_mut() {
                self.guard_stores(inner, number)?;
            }
            let mut written = self.written_by(&instruction);
            written.iter_mut().for_each(|written| written.retain(|&buffer| !self.is_allocated_since(buffer, mark)));
            let Some(written) = written.filter(|written| written.is_empty() || !reads_others) else {
                return Err(self.cannot_run_ahead("the loop may change data that it reads"));
            };
            for target in written {
                for &source in &read {
                    if self.values.may_alias(target, source) {
                        let buffers = vec![Value::buffer(target), Value::buffer(source)];
                        let (guard, outcome) = self.nested(|this| this.call_hook("require_unread", buffers));
                        if reached(outcome)?.is_none() {
                            return Err(self.cannot_run_ahead("the loop changes data that it reads"));
                        }
                        code.extend(guard);
                    }
                }
            }
            code.push(instruction);
        }
        Ok(())
    }
}
