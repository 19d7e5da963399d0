//! Proves, or builds a guard that proves, that no iteration of a loop touches what another one writes.

use super::nest::Footprint;
use super::touches::{Context, Source, Touch, Touches};
use super::{Nest, dependence, quoted};
use crate::analysis::affine::fingerprint;
use crate::analysis::invariance::Invariance;
use crate::ir::{Instruction, Kind, Op, Threads, Value, Values, walk};

/// Pairs of accesses to one array that get a test of their own.
const PAIR_LIMIT: usize = 200;
/// More bytes than any buffer has.
const VAST: i64 = 1 << 60;

/// The error says why the iterations may depend on each other.
pub fn guard(
    values: &mut Values,
    context: &Context,
    construct: &Instruction,
    threads: Threads,
) -> Result<Value, String> {
    let (sites, touches) = (context.sites, &Touches::of(values, context, construct)?);
    if threads == Threads::Promised {
        return match shared_total(values, construct, touches) {
            Some(total) => Err(format!("every iteration updates the same elements, in {}", quoted(sites, total.site))),
            None => Ok(values.bool(true)),
        };
    }
    let mut nest = Nest::of(values, construct).with_ranges(construct, true);
    let mut distinct: Vec<(&Touch, Option<Footprint>)> = Vec::new();
    for touch in touches {
        let footprint = touch.place.and_then(|(offset, size)| nest.footprint(offset, size));
        if !distinct
            .iter()
            .any(|(known, other)| (known.source, known.is_write, other) == (touch.source, touch.is_write, &footprint))
        {
            distinct.push((touch, footprint));
        }
    }
    let (mut conditions, mut pairs) = (Vec::new(), 0);
    for (position, (first, a)) in distinct.iter().enumerate() {
        for (second, b) in distinct[position..].iter().filter(|(second, _)| first.is_write || second.is_write) {
            let mut is_safe = match (first.source, second.source) {
                (Source::Outside(x), Source::Outside(y)) => nest.values.binary(Op::NotEqual, x.min(y), x.max(y)),
                (Source::Outside(buffer), _) | (_, Source::Outside(buffer)) => {
                    nest.values.bool(context.unlisted.contains(&buffer))
                }
                _ => nest.values.bool(false),
            };
            if let (Some(a), Some(b)) = (a, b)
                && nest.values.as_bool(is_safe) != Some(true)
                && pairs < PAIR_LIMIT
            {
                pairs += 1;
                let are_apart = nest.are_apart(a, b);
                is_safe = nest.values.or(is_safe, are_apart);
            }
            if nest.values.as_bool(is_safe) == Some(false) {
                return Err(dependence(sites, first.site, second.site));
            }
            conditions.extend((!conditions.contains(&is_safe)).then_some(is_safe));
        }
    }
    Ok(nest.values.all(conditions))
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
    stores.into_iter().find(|store| loads.iter().any(|load| load.source == store.source))
}

impl Nest<'_> {
    /// The first byte and the one after the last, counted from the base and without the counter's part. Terms
    /// with a coefficient above `limit` are left out.
    fn span(&mut self, footprint: &Footprint, limit: Value) -> [Value; 2] {
        let values = &mut *self.values;
        let zero = values.int(0);
        footprint.terms.iter().fold([zero, values.int(footprint.size as i64)], |span, &[coefficient, low, high]| {
            let magnitude = values.unary(Op::Absolute, coefficient);
            let counts = values.less_equal(magnitude, limit);
            [(span[0], low), (span[1], high)].map(|(sum, part)| {
                let part = values.select(counts, part, zero);
                values.add(sum, part)
            })
        })
    }

    fn are_apart(&mut self, a: &Footprint, b: &Footprint) -> Value {
        let Some(range) = self.range().filter(|_| !self.is_a_few_steps_away(a, b)) else {
            return self.values.bool(false);
        };
        let mut apart = self.keep_to_own_rows(a, b, range);
        if a != b {
            let never_meet = self.never_meet([a, b], range);
            apart = self.values.or(apart, never_meet);
        }
        self.values.all([a.premise, b.premise, apart])
    }

    /// Each iteration has `step` bytes of its own, and the same again at every multiple of a larger stride.
    fn keep_to_own_rows(&mut self, a: &Footprint, b: &Footprint, [first, last]: [Value; 2]) -> Value {
        if self.values.bits(a.step) == Some(0) || self.values.bits(b.step) == Some(0) {
            return self.values.bool(false);
        }
        let stride = self.values.unary(Op::Absolute, a.step);
        let ([a_low, a_high], b_span) = (self.span(a, stride), self.span(b, stride));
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
}
