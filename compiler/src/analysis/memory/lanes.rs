//! Proves, or builds a guard that proves, that the iterations in one vector do not meet in memory.

use rustc_hash::FxHashSet;

use super::nest::Footprint;
use super::{Access, Nest, change_of_state, dependence};
use crate::analysis::affine::fingerprint;
use crate::ir::{Instruction, Op, Value, Values, walk};
use crate::source::Sites;

/// Pairs of accesses to one array that get a test of their own.
const PAIR_LIMIT: usize = 64;

/// An access of the original loop, as the vector loop makes it.
pub struct InLanes {
    pub access: Access,
    /// Its index is checked within the loop, so some iteration's offset may be out of bounds, and overflow.
    pub is_checked: bool,
    /// A store that is put off to the end of the iteration.
    pub is_delayed: bool,
}

/// The conditions under which the vector loop does what the original would.
pub struct Guards {
    pub whole: Value,
    /// It implies `whole`, and is quicker to test: the arrays that may be one are not.
    pub quick: Value,
    pub group: Value,
}

/// Two accesses in the order of the text.
struct Pair<'a> {
    earlier: &'a Access,
    later: &'a Access,
    footprints: [&'a Footprint; 2],
    is_delayed: bool,
    /// One of them is in an inner loop.
    is_repeated: bool,
    /// Every iteration of both is known to be in bounds, so that offsets cannot overflow.
    is_in_bounds: bool,
    lanes: i64,
}

/// `first` is the counter of a group's first lane. The error describes a dependence.
pub fn guards(
    values: &mut Values,
    sites: &Sites,
    construct: &Instruction,
    accesses: &[InLanes],
    (first, lanes): (Value, i64),
) -> Result<Guards, String> {
    let mut nest = Nest::of(values, construct).with_ranges(construct, false);
    let (is_complete, mut in_inner_loops) = (construct.exits().is_empty(), FxHashSet::default());
    walk(&construct.bodies()[0], &mut |inner| {
        inner
            .as_loop()
            .into_iter()
            .for_each(|inner| walk(&inner.body, &mut |each| _ = in_inner_loops.insert(each.site)));
    });
    let footprint = |InLanes { access, is_checked, .. }: &InLanes| {
        nest.footprint(access.offset, access.size).filter(|it| (is_complete && !is_checked) || it.terms.is_empty())
    };
    let footprints: Vec<_> = accesses.iter().map(footprint).collect();
    let (mut conditions, mut quick_conditions, mut group_conditions) = (Vec::new(), Vec::new(), Vec::new());
    let mut pairs = 0;
    for (later_position, InLanes { access: later, is_checked, .. }) in accesses.iter().enumerate() {
        for (position, made @ InLanes { access: earlier, .. }) in accesses[..=later_position].iter().enumerate() {
            let is_repeated = in_inner_loops.contains(&earlier.site) || in_inner_loops.contains(&later.site);
            // One store's lanes are written in order.
            let is_harmless = !(earlier.is_store || later.is_store) || (position == later_position && !is_repeated);
            if is_harmless || !nest.values.may_alias(earlier.buffer, later.buffer) {
                continue;
            }
            let is_one_array = earlier.buffer == later.buffer;
            let differ =
                nest.values.binary(Op::NotEqual, earlier.buffer.min(later.buffer), earlier.buffer.max(later.buffer));
            let mut is_safe = differ;
            pairs += 1;
            if let (Some(a), Some(b), ..=PAIR_LIMIT) = (&footprints[position], &footprints[later_position], pairs) {
                let (is_in_bounds, is_delayed) = (is_complete && !is_checked && !made.is_checked, made.is_delayed);
                let stays = [a, b].map(|footprint| nest.values.bits(footprint.step) == Some(0));
                // Only one group meets an element that stays in place, as `a[i, k]` in a loop along `a[i]`.
                if is_one_array && stays[0] != stays[1] && is_in_bounds && !is_repeated {
                    let last = nest.values.with_constant(Op::Add, first, lanes - 1);
                    group_conditions.push(nest.never_meet([a, b], [first, last]));
                    continue;
                }
                let pair = Pair { earlier, later, footprints: [a, b], is_delayed, is_repeated, is_in_bounds, lanes };
                if !pair.surely_meet(nest.values) {
                    let apart = pair.are_apart(&mut nest);
                    is_safe = nest.values.or(is_safe, apart);
                }
            }
            if nest.values.as_bool(is_safe) == Some(false) {
                let store = if later.is_store { later.site } else { earlier.site };
                return Err(
                    change_of_state(sites, store).unwrap_or_else(|| dependence(sites, earlier.site, later.site))
                );
            }
            let quick = if is_one_array { is_safe } else { differ };
            for (list, condition) in [(&mut conditions, is_safe), (&mut quick_conditions, quick)] {
                list.extend((!list.contains(&condition)).then_some(condition));
            }
        }
    }
    let [whole, quick, group] = [conditions, quick_conditions, group_conditions].map(|list| nest.values.all(list));
    Ok(Guards { whole, quick, group })
}

impl Pair<'_> {
    /// A condition under which the two may run lane by lane, if they are to one buffer.
    fn are_apart(&self, nest: &mut Nest) -> Value {
        let Self { earlier, later, footprints: [a, b], lanes, .. } = *self;
        let ([a_bytes, b_bytes], is_one_array) = ([a, b].map(|it| nest.bytes(it)), earlier.buffer == later.buffer);
        let (zero, stride) = (nest.values.int(0), nest.values.unary(Op::Absolute, a.step));
        // A store that is put off is not there for a later load of its own iteration.
        let may_meet_in_one_lane = nest.values.bool(!self.is_delayed || later.is_store);

        // Each iteration keeps within a row of its own.
        let spans = [(a_bytes, a_bytes), (a_bytes, b_bytes), (b_bytes, a_bytes), (b_bytes, b_bytes)]
            .map(|(x, y)| nest.values.subtract(x[1], y[0]))
            .map(|span| nest.values.less_equal(span, stride));
        let never_meet = nest.are_disjoint(a_bytes, b_bytes, zero);
        let is_in_order = nest.values.or(may_meet_in_one_lane, never_meet);
        let mut ways = vec![nest.values.all(spans.into_iter().chain([is_in_order]))];
        if is_one_array {
            let group = nest.values.with_constant(Op::Multiply, stride, lanes - 1);
            ways.push(nest.are_disjoint(a_bytes, b_bytes, group));
        }
        let values = &mut *nest.values;
        // The load is of what only later iterations overwrite.
        if is_one_array && !earlier.is_store && !self.is_repeated {
            let (sized, back) = (values.int(later.size as i64), values.unary(Op::Negate, a.step));
            for (step, ahead, behind) in [(a.step, a_bytes[0], b_bytes[0]), (back, b_bytes[1], a_bytes[1])] {
                let lead = values.subtract(ahead, behind);
                let conditions = [values.less_equal(sized, step), values.less_equal(zero, lead)];
                ways.push(values.all(conditions));
            }
        }
        // Each iteration keeps within a column of its own.
        if let (&[[a_pitch, ..]], &[[b_pitch, ..]]) = (&a.terms[..], &b.terms[..]) {
            let (distance, pitch) = (values.subtract(a.base, b.base), values.unary(Op::Absolute, a_pitch));
            let (skew, group) =
                (values.binary(Op::Remainder, distance, pitch), values.with_constant(Op::Multiply, stride, lanes));
            let size = values.int(earlier.size.max(later.size) as i64);
            let conditions = [
                values.equal(a_pitch, b_pitch),
                values.equal(skew, zero),
                values.less_equal(group, pitch),
                values.less_equal(size, stride),
            ];
            ways.push(values.all(conditions.into_iter().chain([may_meet_in_one_lane])));
        }
        let by_lanes = ways.into_iter().fold(values.bool(false), |any, way| values.or(any, way));
        let steps_agree = values.equal(a.step, b.step);
        let by_lanes = values.and(steps_agree, by_lanes);
        let Some(range) = nest.range().filter(|_| is_one_array && self.is_in_bounds && a.step != b.step) else {
            return by_lanes;
        };
        let throughout = nest.never_meet([a, b], range);
        nest.values.or(by_lanes, throughout)
    }

    /// Whether one access is a few rows from the other, whatever a row's length, so that a guard would always fail.
    fn surely_meet(&self, values: &Values) -> bool {
        const NEAR: u64 = 1 << 12;
        let Self { earlier, later, footprints: [a, b], is_repeated, lanes, .. } = *self;
        let [step, other_step, a_base, b_base] =
            [a.step, b.step, a.base, b.base].map(|value| fingerprint(values, value));
        let is_along_rows = step == other_step && step.unsigned_abs() > NEAR && earlier.buffer == later.buffer;
        let may_read_ahead = !earlier.is_store && !is_repeated;
        let mut lags = (1 - lanes..if may_read_ahead { 0 } else { lanes }).filter(|&lag| lag != 0);
        let gap = |lag: i64| a_base.wrapping_sub(b_base).wrapping_sub(lag.wrapping_mul(step)).unsigned_abs();
        is_along_rows && lags.any(|lag| gap(lag) < if is_repeated { NEAR } else { 1 })
    }
}
