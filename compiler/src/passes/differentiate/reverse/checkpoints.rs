//! Keeps the tape of a long outermost loop short, by taping one *stage* of its iterations at a time.
//!
//! Each stage starts by copying the buffers that will change. Only the tape of the last stage is left for the backward code,
//! which runs each earlier one again on its copies. A short loop has one stage, and is not run again.

use rustc_hash::FxHashSet;

use super::Reverser;
use super::loops::Iteration;
use super::tape::{self, Frame, Slot};
use crate::Effect;
use crate::abi::Import;
use crate::analysis::memory::places::buffers_among;
use crate::ir::{
    Body, Builder, ErrorId, Instruction, Kind, Label, Loop, LoopHints, Op, Operands, Origin, Primitive, Substitution,
    Value,
};
use crate::passes::differentiate::study::{new_holder, size_of};

/// No stage ends before its tape has this many bytes.
const LEAST_STAGE: i64 = 16 << 20;
/// About the bytes of a stage's own record.
const STAGE_OVERHEAD: i64 = 256;

/// What a stage leaves on the outer tape.
struct Stage {
    frame: Frame,
    first: Slot,
    parameters: Vec<Slot>,
    copies: Vec<Slot>,
    keeper: Slot,
}

/// A loop, in the terms that both directions share.
struct Plan<'a> {
    inner: &'a Loop,
    /// The buffers that a stage copies: parameters of the loop, and values from outside it.
    state: &'a [Value],
    counter: Option<(Value, Slot)>,
}

/// Running a stage again takes the same path, and that left the loop nowhere.
fn close_exits(code: &mut [Instruction], exits: &[Label], error: ErrorId) {
    for instruction in code {
        if matches!(instruction.kind, Kind::Jump(label) if exits.contains(&label)) {
            (instruction.kind, instruction.arguments) = (Kind::Raise(error), Operands::new());
        }
        instruction.bodies_mut().iter_mut().for_each(|inner| close_exits(inner, exits, error));
    }
}

impl Reverser<'_> {
    /// The buffers that a stage must copy, if the loop is worth stages and copies are all that it takes to run one again.
    pub(super) fn state_to_keep(&mut self, instruction: &Instruction, iteration: &Iteration) -> Option<Vec<Value>> {
        let (study, inner) = (self.study, instruction.as_loop()?);
        // The derivative of a derivative would have to follow the copies.
        (iteration.frame.grows && !self.repeats && self.turn.is_none() && study.level == 1 && inner.step == 1)
            .then_some(())?;
        let (places, step) = (&study.places, study.survey.step(instruction));
        let has_calls = instruction.any(&mut |it| matches!(it.kind, Kind::Call(id) if !study.functions[id.0].pure));
        let called = study.survey.steps.iter().filter(|step| has_calls && step.function.is_some());
        let is_repeatable = |Instruction { kind, results, .. }: &Instruction| match kind {
            Kind::Routine(_, id) => !matches!(id.effect, Effect::Draws | Effect::Outside),
            Kind::Runtime(Import::Adopt | Import::Disown | Import::Keep) => false,
            Kind::Load { .. } | Kind::GetGlobal(_) => results.iter().all(|&it| !places.is_overwritten(it, step)),
            _ => true,
        };
        study.survey.within(instruction).chain(called).all(|step| is_repeatable(step.instruction)).then_some(())?;
        let used = self.used_by(instruction, 0..step.start, &mut FxHashSet::default());
        let mut state = buffers_among(self.values, &inner.parameters).into_vec();
        // One that only starts a parameter is copied as that.
        let is_within =
            |buffer: &Value| inner.body.iter().any(|it| it.any(&mut |each| each.arguments.contains(buffer)));
        state.extend(buffers_among(self.values, &used).into_iter().filter(is_within));
        state.retain(|&buffer| places.is_overwritten(buffer, step));
        let is_record = |&buffer: &Value| places.named_by(buffer).iter().any(|&id| places.all[id].is_record);
        (!state.iter().any(is_record)).then_some(state)
    }

    pub(super) fn with_checkpoints(
        &mut self,
        instruction: &Instruction,
        inner: &Loop,
        iteration: &mut Iteration,
        state: &[Value],
    ) -> (Body, Operands) {
        let counter = inner.counter.map(|counter| (counter, iteration.frame.slot(self.values, counter)));
        let (plan, steps, zero) =
            (Plan { inner, state, counter }, self.values.new_buffer(Origin::Allocated), self.values.int(0));
        let (forward, (saved, mut stage)) = self.nested(|this| {
            tape::start(this, steps, 0);
            let saved = [this.save(steps), this.save(zero)];
            (saved, this.first_run(instruction, &plan, iteration, steps, [this.frame.buffer, saved[1].offset]))
        });
        let [steps, latest] = saved.map(|slot| self.restore(slot));

        // Besides the adjoints, each stage gets where the later one began: its count, if any, and its buffers.
        let buffers = buffers_among(self.values, &inner.parameters);
        let mut initial: Operands = [self.values.bool(false), zero].into_iter().collect();
        initial.extend(buffers.iter().map(|_| self.values.zero(Primitive::Buffer)));
        let own = initial.len();
        initial.extend(iteration.initial.iter().copied());
        let totals = tape::unwind(self, [self.tape, latest], &initial, |this, record, carried| {
            std::mem::swap(&mut this.frame, &mut stage.frame);
            let first = this.restore(stage.first);
            let [parameters, copies] = [&stage.parameters, &stage.copies]
                .map(|slots| Vec::from_iter(slots.iter().map(|&it| this.restore(it))));
            let keeper = this.branch(carried[0], |this, is_earlier| {
                let keeper = match is_earlier {
                    true => this.second_run(
                        instruction,
                        &plan,
                        iteration,
                        steps,
                        first,
                        [&parameters, &copies, &carried[1..own]],
                    ),
                    false => this.restore(stage.keeper),
                };
                [keeper].into_iter().collect()
            });
            std::mem::swap(&mut this.frame, &mut stage.frame);
            stage.frame.in_link(this.values, this.tape, record).apply(this.values, &mut this.body);
            let latest = tape::word(this, steps, tape::LATEST);
            let (mut backward, adjoints) =
                this.nested(|this| this.unwind_iterations(iteration, [steps, latest], counter, &carried[own..]));
            Substitution::of(&[this.tape, this.keeper], &[steps, keeper[0]]).apply(this.values, &mut backward);
            this.body.append(&mut backward);
            let buffers =
                parameters.into_iter().filter(|&it| this.values.primitive(it) == Primitive::Buffer).collect::<Vec<_>>();
            [this.values.bool(true), first].into_iter().chain(buffers).chain(adjoints).collect()
        });
        (forward, totals[own..].into())
    }

    /// Appends a copy of the forward code of one iteration, on the tape of a stage. Returns the next parameters.
    fn iterate(
        &mut self,
        plan: &Plan,
        iteration: &Iteration,
        [steps, keeper, count]: [Value; 3],
        renamed: [&[Value]; 2],
    ) -> Operands {
        let latest = [steps, self.values.int(tape::LATEST)];
        let record = tape::link(self, steps, &iteration.frame, latest);
        let mut substitution = iteration.frame.in_link(self.values, steps, record);
        substitution.bind_all(&[self.tape, self.keeper], &[steps, keeper]);
        substitution.bind_all(renamed[0], renamed[1]);
        if let Some((counter, slot)) = plan.counter {
            let offset = substitution.value(self.values, slot.offset);
            self.append(Kind::Store, &[steps, offset, count], &[]);
            substitution.bind(counter, count);
        }
        let label = substitution.renew_label(self.values, plan.inner.label);
        let body = substitution.body(self.values, &iteration.forward);
        self.produce_like(Kind::Block(label, body), &[], &plan.inner.parameters)
    }

    /// Copies of some buffers, which are one where those are.
    fn copies_of(&mut self, buffers: &[Value]) -> Operands {
        fn copy(this: &mut Reverser, buffer: Value, earlier: &[(Value, Value)]) -> Value {
            let Some((&(other, its_copy), rest)) = earlier.split_first() else {
                return this.produce(Kind::Runtime(Import::Duplicate), &[buffer], Primitive::Buffer);
            };
            let are_one = this.values.equal(other, buffer);
            this.branch(are_one, |this, are_one| {
                [if are_one { its_copy } else { copy(this, buffer, rest) }].into_iter().collect()
            })[0]
        }
        let mut pairs = Vec::new();
        buffers.iter().for_each(|&buffer| pairs.push((buffer, copy(self, buffer, &pairs))));
        pairs.into_iter().map(|(_, copy)| copy).collect()
    }

    /// With `n` iterations to come, of `t` bytes each, and `s` bytes for a stage's copies, the most that is held at one time
    /// is least if a stage tapes `sqrt(2 n s t)` bytes.
    fn is_stage_full(&mut self, steps: Value, [done, to_come, kept]: [Value; 3]) -> Value {
        let [length, held] = [tape::LENGTH, tape::HELD].map(|offset| tape::word(self, steps, offset));
        let values = &mut *self.values;
        let (taped, least, twice) = (values.add(length, held), values.int(LEAST_STAGE), values.add(kept, kept));
        let [spent, allowed] = [[taped, done], [to_come, twice]].map(|factors| {
            let [a, b] = factors.map(|factor| values.convert(factor, Primitive::F64));
            values.multiply(a, b)
        });
        let conditions = [values.less(least, taped), values.less(allowed, spent)];
        let is_full = values.all(conditions);
        values.unary(Op::Rarely, is_full)
    }

    fn endless_loop<T>(&mut self, initial: &[Value], write: impl FnOnce(&mut Self, Label, &[Value]) -> T) -> T {
        let (label, parameters) = (self.values.new_label(), self.fresh_like(initial));
        let (body, result) = self.nested(|this| write(this, label, &parameters));
        let repeat = Loop { label, counter: None, step: 1, parameters, body, hints: LoopHints::default() };
        self.append(Kind::Loop(Box::new(repeat)), initial, &[]);
        result
    }

    /// Appends the forward code of the whole loop. The chain of its stages is at `latest`.
    fn first_run(
        &mut self,
        instruction: &Instruction,
        plan: &Plan,
        iteration: &Iteration,
        steps: Value,
        latest: [Value; 2],
    ) -> Stage {
        let (bounds, exit) = (instruction.bounds(), self.values.new_label());
        let start = bounds.map_or(self.values.int(0), |(_, start, _)| start);
        let write_stage = |this: &mut Self, stages: Label, begun: &[Value]| {
            let frame = Frame::new(this.values);
            let parent = std::mem::replace(&mut this.frame, frame);
            let state = Substitution::of(&plan.inner.parameters, &begun[1..]).list(this.values, plan.state);
            let (copies, keeper) = (this.copies_of(&state), this.values.new_buffer(Origin::Allocated));
            let mut kept = this.values.int(STAGE_OVERHEAD);
            for buffer in copies.iter().copied().chain(buffers_among(this.values, begun)) {
                let size = size_of(this, buffer);
                kept = this.values.add(kept, size);
            }
            new_holder(this, keeper);
            let (mut stores, slots) = this.nested(|this| {
                let [parameters, copies] =
                    [&begun[1..], &copies].map(|list| list.iter().map(|&it| this.save(it)).collect());
                (this.save(begun[0]), parameters, copies, this.save(keeper))
            });
            let frame = std::mem::replace(&mut this.frame, parent);
            let record = tape::link(this, this.tape, &frame, latest);
            frame.in_link(this.values, this.tape, record).apply(this.values, &mut stores);
            this.body.append(&mut stores);
            // Stages get shorter as their copies pile up.
            tape::trim(this, steps);
            tape::rewind(this, steps, 0);
            this.endless_loop(begun, |this, label, now| {
                if let Some((_, _, end)) = bounds {
                    let is_done = this.values.less_equal(end, now[0]);
                    this.when(is_done, |this, _| this.jump(exit, &now[1..]));
                }
                // A loop with no bound is taken to be halfway.
                let to_come = bounds.map_or(now[0], |(_, _, end)| this.values.subtract(end, begun[0]));
                let done = this.values.subtract(now[0], begun[0]);
                let is_full = this.is_stage_full(steps, [done, to_come, kept]);
                this.when(is_full, |this, _| {
                    this.append(Kind::Runtime(Import::Disown), &[this.keeper, keeper], &[]);
                    this.jump(stages, now);
                });
                let next = this.iterate(plan, iteration, [steps, keeper, now[0]], [&plan.inner.parameters, &now[1..]]);
                let count = this.values.with_constant(Op::Add, now[0], 1);
                this.jump(label, &[&[count], &next[..]].concat());
            });
            Stage { frame, first: slots.0, parameters: slots.1, copies: slots.2, keeper: slots.3 }
        };
        let initial = [&[start], instruction.initial_values()].concat();
        let (block, stage) = self.nested(|this| this.endless_loop(&initial, write_stage));
        self.append(Kind::Block(exit, block), &[], &instruction.results);
        stage
    }

    /// Appends the code that tapes a stage again, from its parameters and copies up to where the later one began.
    /// Returns what holds the buffers on its tape.
    fn second_run(
        &mut self,
        instruction: &Instruction,
        plan: &Plan,
        iteration: &Iteration,
        steps: Value,
        first: Value,
        [parameters, copies, later]: [&[Value]; 3],
    ) -> Value {
        let (inner, keeper) = (plan.inner, self.values.new_buffer(Origin::Allocated));
        new_holder(self, keeper);
        tape::rewind(self, steps, 0);
        let originals = Substitution::of(&inner.parameters, parameters).list(self.values, plan.state);
        self.share_shadows(plan.state, copies, &originals);
        let copy_of =
            |(parameter, &saved)| plan.state.iter().position(|it| it == parameter).map_or(saved, |at| copies[at]);
        let initial: Operands = inner.parameters.iter().zip(parameters).map(copy_of).collect();
        let last = self.counted_loop((first, later[0], 1), &initial, LoopHints::default(), |this, count, now| {
            let renamed = [[plan.state, &inner.parameters].concat(), [copies, now].concat()];
            let next = this.iterate(plan, iteration, [steps, keeper, count], [&renamed[0], &renamed[1]]);
            close_exits(&mut this.body, &instruction.exits(), this.study.overlap);
            next
        });
        self.share_shadows(
            &buffers_among(self.values, &inner.parameters),
            &buffers_among(self.values, &last),
            &later[1..],
        );
        keeper
    }

    /// Gives each buffer of a second run the shadow of its counterpart in the first. `names` are those in the loop.
    fn share_shadows(&mut self, names: &[Value], buffers: &[Value], counterparts: &[Value]) {
        for ((&name, &buffer), &counterpart) in names.iter().zip(buffers).zip(counterparts) {
            if self.study.has_shadow(name) && self.study.is_looked_up(name) {
                self.produce(Kind::Runtime(Import::Shadow), &[self.owner, buffer, counterpart], Primitive::Buffer);
            }
        }
    }
}
