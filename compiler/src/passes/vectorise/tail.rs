//! For a loop whose iterations must store in order, such as a histogram's: the part that only reads
//! and computes is done in vectors, and the rest of the body then runs once for each lane.

use rustc_hash::FxHashSet;

use super::lanes::Lanes;
use super::{Obstacle, Vectoriser};
use crate::analysis::affine::Affine;
use crate::analysis::invariance::Invariance;
use crate::analysis::memory::Writes;
use crate::ir::{
    Body, Builder, Function, Instruction, Kind, Loop, Op, Operands, Primitive, Substitution, Value, Values, size, walk,
};
use crate::passes::Writer;

pub const LANES: u8 = 4;
/// Instructions in the part that is copied for each lane.
const TAIL_LIMIT: usize = 32;

pub struct Split {
    head: Body,
    tail: Body,
    /// The values of the tail that the head can compute for all lanes at once.
    pub inputs: Vec<Value>,
    /// The condition that the tail writes to none of the buffers that the head reads.
    pub guard: Value,
}

impl Split {
    pub fn of(values: &mut Values, functions: &[Function], construct: &Instruction) -> Option<Self> {
        let (inner, (counter, ..)) = (construct.as_loop()?, construct.bounds()?);
        let (writes, mut invariance) = (Writes::of(&inner.body, functions), Invariance::of(values, construct));
        (!writes.is_unknown && invariance.holds_for_all(values, &writes.buffers)).then_some(())?;
        let mut streams = Vec::new();
        walk(&inner.body, &mut |each| {
            let is_stream = matches!(each.kind, Kind::Load { .. })
                && invariance.holds(values, each.arguments[0])
                && values.primitive(each.results[0]) != Primitive::Buffer
                && Affine::of(values, &mut invariance, each.arguments[1])
                    .terms
                    .iter()
                    .all(|&(variable, _)| variable == counter);
            streams.extend(is_stream.then(|| (each.results[0], writes.buffers.contains(&each.arguments[0]))));
        });
        // A recurrence through memory sets the pace, and is faster in the plain loop. A list's header is no such thing.
        let has_containers = construct.any(&mut |each| matches!(each.kind, Kind::Runtime(_)));
        (has_containers || streams.iter().all(|&(_, is_written)| !is_written)).then_some(())?;
        let (mut head, mut tail, mut conditions) = (Body::new(), Body::new(), Vec::new());
        let (mut in_order, mut may_have_left) = (inner.parameters.to_vec(), false);
        for instruction in &inner.body {
            let (mut is_free, mut loaded) = (Invariance::apart_from(values, in_order.iter().copied()), Vec::new());
            let mut must_wait = |each: &Instruction| match each.kind {
                _ if !is_free.holds_for_all(values, &each.arguments) => true,
                // Any other load costs the same in either part.
                Kind::Load { .. } => {
                    loaded.push(each.arguments[0]);
                    !streams.contains(&(each.results[0], false))
                }
                Kind::Call(_) | Kind::Check(_) | Kind::Fence | Kind::Raise(_) => false,
                Kind::If(..) | Kind::Block(..) | Kind::Jump(_) => false,
                _ => true,
            };
            let is_early = !may_have_left
                && instruction.falls_through()
                && instruction.exits().is_empty()
                && !instruction.any(&mut must_wait);
            if is_early {
                for (&source, &target) in
                    loaded.iter().flat_map(|source| writes.buffers.iter().map(move |target| (source, target)))
                {
                    conditions.push(values.binary(Op::NotEqual, source, target));
                }
                head.push(instruction.clone());
            } else {
                walk(std::slice::from_ref(instruction), &mut |each| {
                    in_order.extend(each.bound_values().chain(each.results.iter().copied()))
                });
                may_have_left |= !instruction.exits().is_empty()
                    || instruction.any(&mut |each| matches!(each.kind, Kind::Check(_) | Kind::Raise(_)));
                tail.push(instruction.clone());
            }
        }
        (!head.is_empty() && size(&tail) <= TAIL_LIMIT).then_some(())?;
        let inputs = inputs(values, &tail, Invariance::apart_from(values, in_order), invariance);
        Some(Self { head, tail, inputs, guard: values.all(conditions) })
    }
}

/// The largest expressions in the tail that vary and do not depend on it.
fn inputs(values: &Values, tail: &[Instruction], mut is_free: Invariance, mut invariance: Invariance) -> Vec<Value> {
    let (mut pending, mut seen, mut inputs) = (Vec::new(), FxHashSet::default(), Vec::new());
    walk(tail, &mut |each| pending.extend(each.arguments.iter().copied()));
    while let Some(value) = pending.pop() {
        if !seen.insert(value) || invariance.holds(values, value) {
            continue;
        }
        // A comparison is cheaper to make in each lane than to take out of a mask.
        match values.operation(value) {
            Some((_, operands)) if values.primitive(value) == Primitive::Bool || !is_free.holds(values, value) => {
                pending.extend(operands)
            }
            _ => inputs.extend(is_free.holds(values, value).then_some(value)),
        }
    }
    inputs
}

impl Vectoriser<'_> {
    /// Translates the head and copies the tail, and returns the arguments for the next group.
    pub(super) fn split_iteration(
        &mut self,
        original: &Loop,
        split: &Split,
        parameters: &[Value],
    ) -> Result<Operands, Obstacle> {
        self.instructions(&split.head)?;
        if self.known(self.active) != Some(true) {
            return Err("it never reaches a second iteration".into());
        }
        let inputs: Vec<Lanes> = self.translate_all(&split.inputs);
        let types: Vec<_> = parameters.iter().map(|&parameter| self.values.ty(parameter)).collect();
        let mut carried = Operands::from(parameters);
        for lane in 0..self.lanes {
            let mut scalars = Substitution::of(&original.parameters, &carried);
            for (&value, &lanes) in split.inputs.iter().zip(&inputs) {
                scalars.bind(value, self.lane(lanes, lane, self.values.primitive(value)));
            }
            let mut writer = Writer::new(self.values);
            carried = writer.splice(&split.tail, original.label, &types, scalars);
            let mut code = writer.finish();
            self.body().append(&mut code);
        }
        Ok(carried)
    }
}
