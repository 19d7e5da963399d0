//! Finds out, before a loop that draws random numbers starts, whether each iteration has generators of its own.
//!
//! One that the iteration makes is its own. One that it picks, as in `rngs[i]`, may be another's too, and only running
//! tells. So the picking alone is run twice beforehand: to write each iteration's number in the states that it gets, and
//! then to see that none was overwritten.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Obstacle};
use crate::analysis::invariance::Invariance;
use crate::analysis::memory::touches::{Source, Touches};
use crate::ir::{
    Builder, Instruction, Kind, Label, LoopHints, Op, Operands, Primitive, Substitution, Value, Values, walk,
};
use crate::layout::RANDOM_CLAIMANT;
use crate::passes::Writer;

const SHARED: &str = "its iterations draw random numbers from one generator, which must come in order; give each its \
                      own, as in `rngs[i]` after `rngs = rng.spawn(n)`";
const UNCLEAR: &str = "it draws random numbers, and which generator an iteration uses does not follow from its index";

/// The generators of a loop that draws.
pub struct Draws<'a> {
    construct: &'a Instruction,
    /// The states that an iteration picks.
    states: Vec<Value>,
    /// The part of the body that picks them.
    picking: Vec<&'a Instruction>,
    /// That the loop does not store to what that part reads.
    pub guard: Value,
}

/// Works out which instructions a value comes from.
struct Slicer<'a, 'b> {
    values: &'b Values,
    context: &'b Context<'b>,
    invariance: Invariance,
    counter: Value,
    definitions: FxHashMap<Value, &'a Instruction>,
}

impl Slicer<'_, '_> {
    /// The anchored values of the body that this one needs, if all of them can be had early and without effects.
    fn slice(&mut self, value: Value) -> Option<FxHashSet<Value>> {
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(value) = pending.pop() {
            if value == self.counter || self.invariance.holds(self.values, value) || !seen.insert(value) {
                continue;
            } else if let Some((_, operands)) = self.values.operation(value) {
                pending.extend(operands);
                continue;
            }
            let instruction = *self.definitions.get(&value)?;
            pending.extend(&instruction.arguments);
            match &instruction.kind {
                Kind::Index(_) => {}
                Kind::Load { speculable } => {
                    let is_in_bounds = *speculable || self.context.sites.is_within_container(instruction.site);
                    (is_in_bounds && self.invariance.holds(self.values, instruction.arguments[0])).then_some(())?;
                }
                // An item of a tuple.
                Kind::If(label, arms) => {
                    for arm in arms {
                        let [Instruction { kind: Kind::Jump(target), arguments, .. }] = &arm[..] else { return None };
                        pending.extend((target == label).then_some(arguments)?);
                    }
                }
                _ => return None,
            }
        }
        Some(seen)
    }
}

impl<'a> Draws<'a> {
    /// `None` if the loop does not draw.
    pub fn of(values: &mut Values, context: &Context, construct: &'a Instruction) -> Result<Option<Self>, Obstacle> {
        let touches = Touches::new(values, context, construct);
        let (mut pending, body) = (touches.generator_states(), &construct.bodies()[0]);
        let Some((counter, ..)) = construct.bounds().filter(|_| !pending.is_empty()) else { return Ok(None) };
        let mut definitions = FxHashMap::default();
        walk(body, &mut |inner| definitions.extend(inner.results.iter().map(|&result| (result, inner))));
        let mut slicer =
            Slicer { values, context, invariance: Invariance::of(values, construct), counter, definitions };

        let (mut states, mut needed, mut seen) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        while let Some(state) = pending.pop() {
            if touches.is_own(state) || !seen.insert(state) {
                continue;
            } else if touches.is_from_outside(state) {
                return Err(SHARED.into());
            }
            // In a function that stays a call, the state is a parameter.
            if let Some(slice) = slicer.definitions.contains_key(&state).then(|| slicer.slice(state)).flatten() {
                needed.extend(slice);
                states.push(state);
            } else {
                pending.extend(touches.passed_as(state).ok_or(UNCLEAR)?);
            }
        }
        let mut picking = Vec::new();
        walk(body, &mut |inner| picking.extend(inner.results.iter().any(|it| needed.contains(it)).then_some(inner)));

        let written = touches.all()?.into_iter().filter_map(|touch| match touch.source {
            Source::Outside(buffer) if touch.is_write => Some(buffer),
            _ => None,
        });
        let mut guard = values.bool(true);
        for written in written {
            for load in picking.iter().filter(|inner| matches!(inner.kind, Kind::Load { .. })) {
                let differs =
                    values.binary(Op::NotEqual, written.min(load.arguments[0]), written.max(load.arguments[0]));
                guard = values.and(guard, differs);
            }
        }
        Ok(Some(Self { construct, states, picking, guard }))
    }

    pub fn picks_generators(&self) -> bool {
        !self.states.is_empty()
    }

    /// Appends the code that tells whether no two iterations pick one generator, unless `condition` is false already.
    pub fn are_apart(&self, writer: &mut Writer, condition: Value) -> Value {
        if !self.picks_generators() {
            return condition;
        }
        let (exit, offset) = (writer.values().new_label(), writer.values().int(8 * RANDOM_CLAIMANT as i64));
        let (body, ()) = writer.nested(|writer| {
            require(writer, exit, condition);
            self.for_each_state(writer, exit, |writer, state, iteration| {
                writer.append(Kind::Store, &[state, offset, iteration], &[]);
            });
            self.for_each_state(writer, exit, |writer, state, iteration| {
                let claimant = writer.produce(Kind::Load { speculable: false }, &[state, offset], Primitive::I64);
                let is_own = writer.values().equal(claimant, iteration);
                require(writer, exit, is_own);
            });
            let yes = writer.values().bool(true);
            writer.jump(exit, &[yes]);
        });
        writer.produce(Kind::Block(exit, body), &[], Primitive::Bool)
    }

    fn for_each_state(&self, writer: &mut Writer, exit: Label, action: impl Fn(&mut Writer, Value, Value)) {
        let (counter, start, end) = self.construct.bounds().expect("a loop that is shared has a counter");
        let hints = LoopHints { cold: true, ..LoopHints::default() };
        writer.counted_loop((start, end, 1), &[], hints, |writer, iteration, _| {
            let mut substitution = Substitution::of(&[counter], &[iteration]);
            for &instruction in &self.picking {
                let copy = substitution.instruction(writer.values(), instruction);
                // It is for the loop itself to raise, after the earlier iterations.
                if let (Kind::Index(_), &[index, length]) = (&copy.kind, &copy.arguments[..]) {
                    let values = writer.values();
                    let (index, least) = (values.convert(index, Primitive::I64), values.unary(Op::Negate, length));
                    let conditions = [values.less_equal(least, index), values.less(index, length)];
                    let is_in_range = values.all(conditions);
                    require(writer, exit, is_in_range);
                }
                writer.body().push(copy);
            }
            for state in substitution.list(writer.values(), &self.states) {
                // A variable that has no generator yet, or None.
                let null = writer.values().zero(Primitive::Buffer);
                let exists = writer.values().binary(Op::NotEqual, state, null);
                require(writer, exit, exists);
                action(writer, state, iteration);
            }
            Operands::new()
        });
    }
}

/// Leaves with the answer "no" unless the condition holds.
fn require(writer: &mut Writer, exit: Label, condition: Value) {
    let (fails, no) = (writer.values().not(condition), writer.values().bool(false));
    writer.when(fails, |writer, _| writer.jump(exit, &[no]));
}
