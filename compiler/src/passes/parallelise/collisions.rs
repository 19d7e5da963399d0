//! Proves, or builds a guard that proves, that no iteration of a loop touches what another one writes.

use rustc_hash::FxHashMap;

use super::touches::{Origin, Touch};
use super::{Context, Obstacle};
use crate::analysis::affine::{Affine, fingerprint};
use crate::analysis::invariance::Invariance;
use crate::ir::{Instruction, Kind, Op, Substitution, Threads, Value, Values, walk};
use crate::source::Sites;

/// Pairs of accesses to one array that get a test of their own.
const PAIR_LIMIT: usize = 200;
/// More bytes than any buffer has.
const VAST: i64 = 1 << 60;

/// The bytes that one access touches: `base + step * counter`, plus each term, for `size` bytes.
#[derive(Clone, PartialEq)]
struct Footprint {
    base: Value,
    step: Value,
    /// The coefficient of each other thing that varies, and the least and greatest of their product.
    terms: Vec<[Value; 3]>,
    size: usize,
    /// What must hold for this to be so: a negative index would count from the end.
    premise: Value,
}

struct Analysis<'a> {
    values: &'a mut Values,
    invariance: Invariance,
    counter: Value,
    /// The least and greatest value of each counter and checked position, where known.
    ranges: FxHashMap<Value, [Value; 2]>,
    /// Replaces the positions that move with the counter by their indices.
    indices: Substitution,
    premises: Vec<(Value, Value)>,
}

pub fn guard(
    values: &mut Values,
    context: &Context,
    construct: &Instruction,
    touches: &[Touch],
    threads: Threads,
) -> Result<Value, Obstacle> {
    let sites = context.sites;
    if threads == Threads::Promised {
        return match shared_total(values, construct, touches) {
            Some(total) => Err(format!("every iteration updates the same elements, in {}", quoted(sites, total))),
            None => Ok(values.bool(true)),
        };
    }
    let mut analysis = Analysis::new(values, construct);
    let mut distinct: Vec<(&Touch, Option<Footprint>)> = Vec::new();
    for touch in touches {
        let footprint = touch.place.and_then(|(offset, size)| analysis.footprint(offset, size));
        if !distinct
            .iter()
            .any(|(known, other)| (known.origin, known.is_write, other) == (touch.origin, touch.is_write, &footprint))
        {
            distinct.push((touch, footprint));
        }
    }
    let (mut conditions, mut pairs) = (Vec::new(), 0);
    for (position, (first, a)) in distinct.iter().enumerate() {
        for (second, b) in distinct[position..].iter().filter(|(second, _)| first.is_write || second.is_write) {
            let mut is_safe = match (first.origin, second.origin) {
                (Origin::Outside(x), Origin::Outside(y)) => analysis.values.binary(Op::NotEqual, x.min(y), x.max(y)),
                (Origin::Outside(buffer), _) | (_, Origin::Outside(buffer)) => {
                    analysis.values.bool(context.unlisted.contains(&buffer))
                }
                _ => analysis.values.bool(false),
            };
            if let (Some(a), Some(b)) = (a, b)
                && analysis.values.as_bool(is_safe) != Some(true)
                && pairs < PAIR_LIMIT
            {
                pairs += 1;
                let are_apart = analysis.are_apart(a, b);
                is_safe = analysis.values.or(is_safe, are_apart);
            }
            if analysis.values.as_bool(is_safe) == Some(false) {
                let [first, second] = [first, second].map(|touch| quoted(sites, touch));
                return Err(format!("{first} in one iteration may be the same element as {second} in another"));
            }
            conditions.extend((!conditions.contains(&is_safe)).then_some(is_safe));
        }
    }
    Ok(analysis.values.all(conditions))
}

fn quoted(sites: &Sites, touch: &Touch) -> String {
    sites.user_text(touch.site).map_or("an element".into(), |text| format!("`{text}`"))
}

/// A store to a buffer that is also read, both at places that are the same in every iteration, as in `total += rows[i]`.
/// No promise makes that independent, and to Numba it is a reduction.
fn shared_total<'a>(values: &Values, construct: &Instruction, touches: &'a [Touch]) -> Option<&'a Touch> {
    let mut repeated = Invariance::of(values, construct);
    walk(&construct.bodies()[0], &mut |inner| match (inner.bounds(), &inner.kind) {
        (Some((counter, start, end)), _) if repeated.holds_for_all(values, &[start, end]) => {
            repeated.include(&[counter]);
        }
        (_, Kind::Index(_)) if repeated.holds_for_all(values, &inner.arguments) => repeated.include(&inner.results),
        _ => {}
    });
    let is_fixed = |touch: &&Touch| touch.place.is_some_and(|(offset, _)| repeated.holds(values, offset));
    let (stores, loads): (Vec<_>, Vec<_>) = touches.iter().filter(is_fixed).partition(|touch| touch.is_write);
    stores.into_iter().find(|store| loads.iter().any(|load| load.origin == store.origin))
}

impl<'a> Analysis<'a> {
    fn new(values: &'a mut Values, construct: &Instruction) -> Self {
        let Some((counter, ..)) = construct.bounds() else { unreachable!("only counted loops are shared") };
        let invariance = Invariance::of(values, construct);
        let (ranges, indices, premises) = Default::default();
        let mut this = Self { values, invariance, counter, ranges, indices, premises };
        walk(std::slice::from_ref(construct), &mut |inner| {
            if let Some((counter, start, end)) = inner.bounds()
                && let (Some([low, _]), Some([_, end])) = (this.extremes(start), this.extremes(end))
            {
                this.ranges.insert(counter, [low, this.values.with_constant(Op::Add, end, -1)]);
            } else if let Kind::Index(_) = inner.kind {
                this.position(inner.results[0], inner.arguments[0], inner.arguments[1]);
            }
        });
        this
    }

    fn affine(&mut self, value: Value) -> Affine {
        let value = self.indices.value(self.values, value);
        Affine::of(self.values, &mut self.invariance, value)
    }

    fn extremes(&mut self, value: Value) -> Option<[Value; 2]> {
        self.affine(value).extremes(self.values, |_, variable| self.ranges.get(&variable).copied())
    }

    fn position(&mut self, position: Value, index: Value, length: Value) {
        let zero = self.values.int(0);
        if self.invariance.holds_for_all(self.values, &[index, length]) {
            let (is_negative, from_end) = (self.values.less(index, zero), self.values.add(index, length));
            let known = self.values.select(is_negative, from_end, index);
            self.indices.bind(position, known);
        } else if self.affine(index).terms.iter().any(|&(variable, _)| variable == self.counter)
            && let Some([low, _]) = self.extremes(index)
        {
            let index = self.indices.value(self.values, index);
            self.indices.bind(position, index);
            self.premises.push((position, self.values.less_equal(zero, low)));
        } else if self.invariance.holds(self.values, length) {
            self.ranges.insert(position, [zero, self.values.with_constant(Op::Add, length, -1)]);
        }
    }

    fn footprint(&mut self, offset: Value, size: usize) -> Option<Footprint> {
        let (affine, zero) = (self.affine(offset), self.values.int(0));
        let mut terms = Vec::new();
        for &(variable, coefficient) in affine.terms.iter().filter(|(variable, _)| *variable != self.counter) {
            let term = Affine { base: zero, terms: [(variable, coefficient)].into_iter().collect() };
            let [low, high] = term.extremes(self.values, |_, variable| self.ranges.get(&variable).copied())?;
            terms.push([coefficient, low, high]);
        }
        let is_used = |&&(position, _): &&(Value, Value)| {
            !Invariance::apart_from(self.values, [position]).holds(self.values, offset)
        };
        let premises: Vec<_> = self.premises.iter().filter(is_used).map(|&(_, premise)| premise).collect();
        let (step, premise) = (affine.coefficient(self.values, self.counter), self.values.all(premises));
        Some(Footprint { base: affine.base, step, terms, size, premise })
    }

    /// The first byte and the one after the last, counted from the base and without the counter's part. Terms
    /// with a coefficient above `limit` are left out.
    fn span(&mut self, footprint: &Footprint, limit: Option<Value>) -> [Value; 2] {
        let values = &mut *self.values;
        let zero = values.int(0);
        footprint.terms.iter().fold([zero, values.int(footprint.size as i64)], |span, &[coefficient, low, high]| {
            let magnitude = values.unary(Op::Absolute, coefficient);
            let counts = limit.map_or(values.bool(true), |limit| values.less_equal(magnitude, limit));
            [(span[0], low), (span[1], high)].map(|(sum, part)| {
                let part = values.select(counts, part, zero);
                values.add(sum, part)
            })
        })
    }

    fn are_apart(&mut self, a: &Footprint, b: &Footprint) -> Value {
        let Some(&range) = self.ranges.get(&self.counter) else { return self.values.bool(false) };
        let ways = [self.keep_to_own_rows(a, b, range), self.never_meet(a, b, range)];
        let apart = self.values.or(ways[0], ways[1]);
        self.values.all([a.premise, b.premise, apart])
    }

    /// Each iteration has `step` bytes of its own, and the same again at every multiple of a larger stride.
    fn keep_to_own_rows(&mut self, a: &Footprint, b: &Footprint, [first, last]: [Value; 2]) -> Value {
        if self.values.bits(a.step) == Some(0) || self.values.bits(b.step) == Some(0) || self.is_a_few_steps_away(a, b)
        {
            return self.values.bool(false);
        }
        let stride = self.values.unary(Op::Absolute, a.step);
        let ([a_low, a_high], b_span) = (self.span(a, Some(stride)), self.span(b, Some(stride)));
        let values = &mut *self.values;
        let (vast, mut distance) = (values.int(VAST), values.subtract(b.base, a.base));
        let mut conditions = vec![values.equal(a.step, b.step)];
        let outer_stride = |&[coefficient, ..]: &[Value; 3]| {
            let magnitude = values.unary(Op::Absolute, coefficient);
            let is_outer = values.less(stride, magnitude);
            values.select(is_outer, magnitude, vast)
        };
        let outer_strides: Vec<_> = a.terms.iter().chain(&b.terms).map(outer_stride).collect();
        if let Some(period) =
            outer_strides.iter().copied().reduce(|least, each| values.binary(Op::Minimum, least, each))
        {
            for each in outer_strides {
                let left_over = values.binary(Op::Remainder, each, period);
                let (is_multiple, is_inner) = (values.with_constant(Op::Equal, left_over, 0), values.equal(each, vast));
                conditions.push(values.or(is_multiple, is_inner));
            }
            let count = values.subtract(last, first);
            let all_rows = values.address(stride, &[count], &[stride]);
            conditions.push(values.less_equal(all_rows, period));
            distance = values.binary(Op::Remainder, distance, period);
        }
        let [b_low, b_high] = b_span.map(|bound| values.add(distance, bound));
        let (low, high) = (values.binary(Op::Minimum, a_low, b_low), values.binary(Op::Maximum, a_high, b_high));
        let width = values.subtract(high, low);
        conditions.push(values.less_equal(width, stride));
        values.all(conditions)
    }

    /// Whether one is in another iteration's row, as `a[i - 1]` is to `a[i]`, so that a guard would always fail.
    fn is_a_few_steps_away(&self, a: &Footprint, b: &Footprint) -> bool {
        let [step, other_step, a_base, b_base] =
            [a.step, b.step, a.base, b.base].map(|value| fingerprint(self.values, value));
        step == other_step
            && (1..=8).any(|lag| step.wrapping_mul(lag).unsigned_abs() == a_base.wrapping_sub(b_base).unsigned_abs())
    }

    fn never_meet(&mut self, a: &Footprint, b: &Footprint, range: [Value; 2]) -> Value {
        if a == b || self.is_a_few_steps_away(a, b) {
            return self.values.bool(false);
        }
        let [[a_low, a_high], [b_low, b_high]] = [a, b].map(|footprint| {
            let [low, high] = self.span(footprint, None);
            let rows = Affine { base: footprint.base, terms: [(self.counter, footprint.step)].into_iter().collect() };
            let [first, last] = rows.extremes(self.values, |_, _| Some(range)).unwrap_or(range);
            [self.values.add(first, low), self.values.add(last, high)]
        });
        let sides = [self.values.less_equal(a_high, b_low), self.values.less_equal(b_high, a_low)];
        self.values.or(sides[0], sides[1])
    }
}
