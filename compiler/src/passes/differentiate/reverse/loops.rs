//! Reverses loops. The backward loop carries the adjoints of the parameters, and sums those of the values from outside.

use super::Reverser;
use super::scopes::{Reversed, Scope};
use super::tape::{self, Frame};
use crate::abi::Import;
use crate::ir::{Body, Builder, Instruction, Kind, Loop, LoopHints, Op, Operands, Origin, Substitution, Value};
use crate::passes::differentiate::slopes::{derivative_type, no_change};
use crate::passes::differentiate::study::{Effect, without_promises};

/// One iteration, in both directions.
pub struct Iteration {
    pub frame: Frame,
    pub forward: Body,
    backward: Body,
    /// What the backward code carries: as it gets it, as it passes it on, and before its first iteration.
    carried: Operands,
    next: Operands,
    pub initial: Operands,
}

impl Iteration {
    /// Appends the backward code, and returns what it passes on.
    pub fn go_back(&mut self, reverser: &mut Reverser, mut substitution: Substitution, carried: &[Value]) -> Operands {
        substitution.bind_all(&self.carried, carried);
        substitution.apply(reverser.values, &mut self.backward);
        reverser.body.append(&mut self.backward);
        substitution.list(reverser.values, &self.next)
    }
}

fn with_body(original: &Instruction, inner: &Loop, body: Body, hints: LoopHints) -> Instruction {
    let kind = Kind::Loop(Box::new(Loop { body, hints, parameters: inner.parameters.clone(), ..*inner }));
    Instruction { kind, arguments: original.arguments.clone(), results: original.results.clone(), ..*original }
}

impl<'a> Reverser<'a> {
    pub(super) fn repeat(&mut self, instruction: &'a Instruction, inner: &'a Loop) -> Body {
        let (active, mut target) = (self.study.active_among(&inner.parameters), vec![None; inner.parameters.len()]);
        let (mut carried, mut initial) = (Operands::new(), Operands::new());
        for &position in &active {
            let parameter = inner.parameters[position];
            carried.push(self.values.anchored(derivative_type(self.values, parameter)));
            initial.push(self.take_or_zero(instruction.results.get(position).copied().unwrap_or(parameter)));
            target[position] = carried.last().copied();
        }
        self.targets.insert(inner.label, target);
        let has_checks = instruction.any(&mut |it| matches!(it.kind, Kind::Check(_) | Kind::Fence | Kind::Raise(_)));
        let (frame, outer) = (Frame::new(self.values), (self.repeats, self.relies_on_checks));
        let parent = std::mem::replace(&mut self.frame, frame);
        (self.repeats, self.relies_on_checks) = (true, has_checks);
        let reversed = self.scope(&inner.body, self.study.survey.step(instruction).start, Scope::Iteration);
        (self.repeats, self.relies_on_checks) = outer;
        let frame = std::mem::replace(&mut self.frame, parent);
        self.targets.remove(&inner.label);
        self.values.site = instruction.site;
        if reversed.does_nothing() && active.is_empty() {
            return vec![with_body(instruction, inner, reversed.forward, inner.hints)];
        }

        let Reversed { forward, backward, mut shares } = reversed;
        let (mut receivers, mut next) = (Vec::new(), Operands::new());
        for &position in &active {
            let parameter = inner.parameters[position];
            receivers.push(instruction.initial_values()[position]);
            next.push(shares.remove(&parameter).unwrap_or_else(|| no_change(self.values, parameter)));
        }
        for (value, share) in shares {
            let total = self.values.anchored(derivative_type(self.values, value));
            receivers.push(value);
            carried.push(total);
            next.push(self.values.add(total, share));
            initial.push(no_change(self.values, value));
        }
        let mut iteration = Iteration { frame, forward, backward, carried, next, initial };
        let (forward, totals) = match instruction.bounds() {
            _ if let Some(state) = self.state_to_keep(instruction, &iteration) => {
                self.with_checkpoints(instruction, inner, &mut iteration, &state)
            }
            Some(bounds) if inner.step == 1 && !self.may_leave(instruction) => {
                self.with_columns(instruction, inner, &mut iteration, bounds, active.len())
            }
            _ => self.with_chain(instruction, inner, &mut iteration),
        };
        self.frame.grows |= iteration.frame.size() > 0;
        self.add_all(receivers.into_iter().zip(totals));
        forward
    }

    /// Whether the iterations can be taken in their first order, which memory and vectors prefer. Sums may be regrouped.
    fn is_in_any_order(&self, instruction: &Instruction, iteration: &Iteration, parameters: usize) -> bool {
        let is_elementwise = self.study.assigns_once(instruction) && !self.study.may_read_others(instruction);
        let only_adds =
            self.study.survey.within(instruction).all(|step| match self.study.effect(self.values, step.instruction) {
                Some(Effect::Stores) => is_elementwise || self.study.is_tap(step.instruction.arguments[0]),
                Some(effect) => matches!(effect, Effect::Loads),
                None => !matches!(step.instruction.kind, Kind::Call(id) if self.study.derived.contains(&id)),
            });
        only_adds && iteration.carried[..parameters] == iteration.next[..parameters]
    }

    fn with_columns(
        &mut self,
        instruction: &Instruction,
        inner: &Loop,
        iteration: &mut Iteration,
        (counter, start, end): (Value, Value, Value),
        parameters: usize,
    ) -> (Body, Operands) {
        let (last, size) = (self.values.binary(Op::Maximum, end, start), iteration.frame.size());
        let count = self.values.subtract(last, start);
        let bytes = self.values.byte_size(&[count], size as usize);
        let zero = self.values.int(0);
        // A loop that runs once has a buffer to itself, which nothing needs to grow or to tell from the tape.
        let has_own = !self.repeats && self.targets.is_empty();
        let (mut forward, (buffer, base, slot)) = self.nested(|this| match size {
            0 => (this.tape, zero, None),
            _ if has_own => {
                let buffer = this.values.new_buffer(Origin::Allocated);
                this.append(Kind::Runtime(Import::Allocate), &[bytes, zero], &[buffer]);
                (buffer, zero, None)
            }
            _ => {
                let base = tape::reserve(this, this.tape, bytes);
                (this.tape, base, Some(this.save(base)))
            }
        });
        let (row, hints) = (self.values.subtract(counter, start), without_promises(inner.hints));
        let mut body = std::mem::take(&mut iteration.forward);
        iteration.frame.in_columns(self.values, buffer, base, [row, count]).apply(self.values, &mut body);
        forward.push(with_body(instruction, inner, body, hints));

        let base = slot.map_or(base, |slot| self.restore(slot));
        let is_in_any_order = self.is_in_any_order(instruction, iteration, parameters);
        let (initial, hints) =
            (iteration.initial.clone(), LoopHints { regroup: true, assigns_once: false, is_backward: true, ..hints });
        let totals = self.counted_loop((start, end, 1), &initial, hints, |this, index, carried| {
            let (done, last) = (this.values.subtract(index, start), this.values.with_constant(Op::Subtract, end, 1));
            let index = if is_in_any_order { index } else { this.values.subtract(last, done) };
            let row = this.values.subtract(index, start);
            let mut substitution = iteration.frame.in_columns(this.values, buffer, base, [row, count]);
            substitution.bind(counter, index);
            iteration.go_back(this, substitution, carried)
        });
        (forward, totals)
    }

    fn with_chain(&mut self, instruction: &Instruction, inner: &Loop, iteration: &mut Iteration) -> (Body, Operands) {
        let (zero, tape) = (self.values.int(0), self.tape);
        let (mut forward, latest) = self.nested(|this| this.save(zero));
        let counter = inner.counter.map(|counter| (counter, iteration.frame.slot(self.values, counter)));
        let (mut body, record) = self.nested(|this| {
            let record = tape::link(this, tape, &iteration.frame, [this.frame.buffer, latest.offset]);
            counter.inspect(|(counter, slot)| this.append(Kind::Store, &[tape, slot.offset, *counter], &[]));
            this.body.append(&mut iteration.forward);
            record
        });
        iteration.frame.in_link(self.values, tape, record).apply(self.values, &mut body);
        forward.push(with_body(instruction, inner, body, without_promises(inner.hints)));
        self.frame.grows = true;
        let latest = self.restore(latest);
        (forward, self.unwind_iterations(iteration, [tape, latest], counter, &iteration.initial.clone()))
    }

    /// Appends the backward loop over a chain of iterations.
    pub(super) fn unwind_iterations(
        &mut self,
        iteration: &mut Iteration,
        [tape, latest]: [Value; 2],
        counter: Option<(Value, tape::Slot)>,
        initial: &[Value],
    ) -> Operands {
        tape::unwind(self, [tape, latest], initial, |this, record, carried| {
            let mut substitution = iteration.frame.in_link(this.values, tape, record);
            if let Some((counter, slot)) = counter {
                let (offset, index) =
                    (substitution.value(this.values, slot.offset), this.values.anchored_like(counter));
                this.append(Kind::Load { speculable: false }, &[tape, offset], &[index]);
                substitution.bind(counter, index);
            }
            iteration.go_back(this, substitution, carried)
        })
    }
}
