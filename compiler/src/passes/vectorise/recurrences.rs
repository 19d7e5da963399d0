//! Carried values that each iteration needs from the one before.
//!
//! Only the chain of operations from such a value to its next is done lane by lane. What feeds the
//! chain and what uses it are vectors, so `log(variance)` is, although `variance` is a recurrence.

use rustc_hash::FxHashSet;

use super::Vectoriser;
use super::carried::Carried;
use super::lanes::Lanes;
use crate::analysis::invariance::Invariance;
use crate::ir::{Loop, Operands, Primitive, Substitution, Value, Values};

/// Values in the part of an iteration that is done lane by lane.
const CHAIN_LIMIT: usize = 40;

#[derive(Clone, Copy)]
struct Recurrence {
    position: usize,
    original: Value,
    /// What the original's last instruction passes to the next iteration.
    update: Value,
    /// The vector loop's parameter, which has the value for the first lane.
    parameter: Value,
}

pub struct Recurrences {
    list: Vec<Recurrence>,
    invariance: Invariance,
    /// The position of a parameter that was needed before all that its update needs.
    pub obstacle: Option<usize>,
}

impl Recurrences {
    pub fn new(invariance: Invariance, inner: &Loop, carried: &[Carried], parameters: &[Value]) -> Self {
        let recurrence = |position: usize| Recurrence {
            position,
            original: inner.parameters[position],
            update: inner.body[inner.body.len() - 1].arguments[position],
            parameter: parameters[position],
        };
        let list = (0..carried.len()).filter(|&position| carried[position].is_serial()).map(recurrence).collect();
        Self { list, invariance, obstacle: None }
    }

    /// The anchored values that an update is computed from, through other recurrences too.
    fn sources(&self, values: &Values, update: Value) -> FxHashSet<Value> {
        let (mut pending, mut seen) = (vec![update], FxHashSet::default());
        while let Some(value) = pending.pop() {
            if seen.insert(value) {
                match values.operation(value) {
                    Some((_, operands)) => pending.extend(operands),
                    None => pending.extend(self.list.iter().find(|each| each.original == value).map(|it| it.update)),
                }
            }
        }
        seen.retain(|&value| values.operation(value).is_none());
        seen
    }
}

impl Vectoriser<'_> {
    /// The lanes of a recurrence; `None` for any other value.
    pub(super) fn recurrence(&mut self, value: Value) -> Option<Lanes> {
        let recurrences = &mut self.recurrences;
        let wanted = *recurrences.list.iter().find(|each| each.original == value)?;
        if recurrences.obstacle.is_some() {
            return Some(Lanes::Uniform(wanted.parameter));
        }
        let sources = recurrences.sources(self.values, wanted.update);
        let is_ready = sources.iter().all(|&source| {
            self.translations.contains_key(&source)
                || recurrences.list.iter().any(|each| each.original == source)
                || recurrences.invariance.holds(self.values, source)
        });
        // Those that need each other advance together.
        let is_mutual = |each: &Recurrence| {
            each.original == value
                || (sources.contains(&each.original) && recurrences.sources(self.values, each.update).contains(&value))
        };
        let group: Vec<_> = recurrences.list.iter().copied().filter(is_mutual).collect();
        if !is_ready || self.advance(&group).is_none() {
            self.recurrences.obstacle.get_or_insert(wanted.position);
            return Some(Lanes::Uniform(wanted.parameter));
        }
        self.translations.get(&value).copied()
    }

    fn advance(&mut self, group: &[Recurrence]) -> Option<()> {
        let originals: Operands = group.iter().map(|each| each.original).collect();
        let updates: Operands = group.iter().map(|each| each.update).collect();
        let mut off_chain = Invariance::apart_from(self.values, originals.iter().copied());
        let (mut pending, mut seen, mut inputs) = (updates.to_vec(), FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            (seen.len() <= CHAIN_LIMIT && self.values.primitive(value) != Primitive::Buffer).then_some(())?;
            if !seen.insert(value) {
                continue;
            }
            if off_chain.holds(self.values, value) {
                inputs.push((value, self.translate_value(value)));
            } else {
                pending.extend(self.values.operation(value).map_or(&[][..], |(_, operands)| operands));
            }
        }
        let mut states: Vec<Operands> = vec![group.iter().map(|each| each.parameter).collect()];
        for lane in 0..self.lanes {
            let mut scalars = Substitution::of(&originals, &states[usize::from(lane)]);
            for &(value, lanes) in &inputs {
                scalars.bind(value, self.lane(lanes, lane, self.values.primitive(value)));
            }
            states.push(scalars.list(self.values, &updates));
        }
        let had_separate_lanes = self.has_separate_lanes;
        for (member, each) in group.iter().enumerate() {
            let [before, after] = [0, 1].map(|lag| self.gather(|_, lane| states[usize::from(lane) + lag][member]));
            self.translations.insert(each.original, before);
            if !off_chain.holds(self.values, each.update) {
                self.translations.entry(each.update).or_insert(after);
            }
        }
        self.has_separate_lanes = had_separate_lanes;
        Some(())
    }
}
