//! How integers, and so the bytes that an access touches, move with the counters of a loop nest.

use rustc_hash::FxHashMap;

use crate::analysis::affine::Affine;
use crate::analysis::invariance::Invariance;
use crate::ir::{Instruction, Kind, Op, Substitution, Value, Values, walk};

/// The bytes that one access touches: `base + step * counter`, plus each term, for `size` bytes.
#[derive(Clone, PartialEq)]
pub(super) struct Footprint {
    pub base: Value,
    pub step: Value,
    /// The coefficient of each other thing that varies, and the least and greatest of their product.
    pub terms: Vec<[Value; 3]>,
    pub size: usize,
    /// What must hold for this to be so: a negative index would count from the end.
    pub premise: Value,
}

pub struct Nest<'a> {
    pub values: &'a mut Values,
    pub invariance: Invariance,
    /// The start and end of each counter.
    pub counters: FxHashMap<Value, [Value; 2]>,
    /// That of the outermost loop.
    counter: Option<Value>,
    /// The least and greatest value of each counter and checked position, where known.
    ranges: FxHashMap<Value, [Value; 2]>,
    /// Replaces the positions that move with the counter by their indices.
    indices: Substitution,
    premises: Vec<(Value, Value)>,
}

impl<'a> Nest<'a> {
    pub fn of(values: &'a mut Values, construct: &Instruction) -> Self {
        let (invariance, mut counters) = (Invariance::of(values, construct), FxHashMap::default());
        walk(std::slice::from_ref(construct), &mut |inner| {
            counters.extend(inner.bounds().map(|(counter, start, end)| (counter, [start, end])));
        });
        let (counter, (ranges, indices, premises)) = (construct.bounds().map(|bounds| bounds.0), Default::default());
        Self { values, invariance, counters, counter, ranges, indices, premises }
    }

    /// Finds the ranges that footprints need. Without `is_thorough` those are only of counters with invariant bounds.
    pub(super) fn with_ranges(mut self, construct: &Instruction, is_thorough: bool) -> Self {
        walk(std::slice::from_ref(construct), &mut |inner| {
            if let Some((counter, start, end)) = inner.bounds()
                && (is_thorough || self.are_invariant(&[start, end]))
                && let (Some([low, _]), Some([_, end])) = (self.extremes(start), self.extremes(end))
            {
                self.ranges.insert(counter, [low, self.values.with_constant(Op::Add, end, -1)]);
            } else if is_thorough && let Kind::Index(_) = inner.kind {
                self.note_position(inner.results[0], inner.arguments[0], inner.arguments[1]);
            }
        });
        self
    }

    pub fn are_invariant(&mut self, list: &[Value]) -> bool {
        self.invariance.holds_for_all(self.values, list)
    }

    pub fn affine(&mut self, value: Value) -> Affine {
        let value = self.indices.value(self.values, value);
        Affine::of(self.values, &mut self.invariance, value)
    }

    /// The position that an index stands for, if it is in range.
    pub fn position(&mut self, index: Value, length: Value) -> Value {
        let (is_negative, from_end) = (self.values.with_constant(Op::Less, index, 0), self.values.add(index, length));
        self.values.select(is_negative, from_end, index)
    }

    /// The first and last value of the outermost counter.
    pub(super) fn range(&self) -> Option<[Value; 2]> {
        self.ranges.get(&self.counter?).copied()
    }

    fn extremes(&mut self, value: Value) -> Option<[Value; 2]> {
        self.affine(value).extremes(self.values, |_, variable| self.ranges.get(&variable).copied())
    }

    fn note_position(&mut self, position: Value, index: Value, length: Value) {
        let zero = self.values.int(0);
        if self.are_invariant(&[index, length]) {
            let known = self.position(index, length);
            self.indices.bind(position, known);
        } else if self.affine(index).terms.iter().any(|&(variable, _)| Some(variable) == self.counter)
            && let Some([low, _]) = self.extremes(index)
        {
            let index = self.indices.value(self.values, index);
            self.indices.bind(position, index);
            self.premises.push((position, self.values.less_equal(zero, low)));
        } else if self.are_invariant(&[length]) {
            self.ranges.insert(position, [zero, self.values.with_constant(Op::Add, length, -1)]);
        }
    }

    pub(super) fn footprint(&mut self, offset: Value, size: usize) -> Option<Footprint> {
        let (affine, counter, mut terms) = (self.affine(offset), self.counter?, Vec::new());
        for &(variable, coefficient) in affine.terms.iter().filter(|(variable, _)| *variable != counter) {
            let [low, high] = Affine::scaled(self.values, *self.ranges.get(&variable)?, coefficient);
            terms.push([coefficient, low, high]);
        }
        let is_used = |&&(position, _): &&(Value, Value)| {
            !Invariance::apart_from(self.values, [position]).holds(self.values, offset)
        };
        let premises: Vec<_> = self.premises.iter().filter(is_used).map(|&(_, premise)| premise).collect();
        let (step, premise) = (affine.coefficient(self.values, counter), self.values.all(premises));
        Some(Footprint { base: affine.base, step, terms, size, premise })
    }

    /// The first byte and the one after the last, in the iteration whose counter is 0.
    pub(super) fn bytes(&mut self, footprint: &Footprint) -> [Value; 2] {
        let [low, last] = footprint.terms.iter().fold([footprint.base; 2], |[low, high], &[_, least, greatest]| {
            [self.values.add(low, least), self.values.add(high, greatest)]
        });
        [low, self.values.with_constant(Op::Add, last, footprint.size as i64)]
    }

    /// A condition under which at least `margin` lies between two spans. It tests differences, which often fold.
    pub(super) fn are_disjoint(&mut self, a: [Value; 2], b: [Value; 2], margin: Value) -> Value {
        let [is_after, is_before] = [(a, b), (b, a)].map(|(later, earlier)| {
            let gap = self.values.subtract(later[0], earlier[1]);
            self.values.less_equal(margin, gap)
        });
        self.values.or(is_after, is_before)
    }

    /// A condition under which two accesses touch different bytes in all of a range of iterations.
    pub(super) fn never_meet(&mut self, footprints: [&Footprint; 2], range: [Value; 2]) -> Value {
        let [a, b] = footprints.map(|footprint| {
            let ([low, high], [least, greatest]) =
                (self.bytes(footprint), Affine::scaled(self.values, range, footprint.step));
            [self.values.add(low, least), self.values.add(high, greatest)]
        });
        let zero = self.values.int(0);
        self.are_disjoint(a, b, zero)
    }
}
