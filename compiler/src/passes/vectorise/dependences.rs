//! Proves, or builds a guard that proves, that the lanes of a group do not meet in memory.

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Access;
use super::{Obstacle, Vectoriser};
use crate::analysis::affine::{Affine, fingerprint};
use crate::analysis::invariance::Invariance;
use crate::ir::{Instruction, Op, Value, Values, walk};

/// Pairs of accesses to one array that get a test of their own.
const PAIR_LIMIT: usize = 64;

/// The bytes that one access touches.
struct Footprint {
    /// How far they move from one iteration to the next.
    step: Value,
    /// The first byte, and the one after the last, in the iteration whose counter is 0.
    low: Value,
    high: Value,
    /// The offset as a function of the inner loops' counters.
    inner: Affine,
    /// Whether every iteration is known to be in bounds, so that offsets cannot overflow.
    is_in_bounds: bool,
}

/// The conditions under which the vector loop does what the original would.
pub struct Guards {
    pub whole: Value,
    /// It implies `whole`, and is quicker to test: the arrays that may be one are not.
    pub quick: Value,
    pub group: Value,
}

struct Analysis<'a> {
    values: &'a mut Values,
    invariance: Invariance,
    counter: Value,
    /// The first and last value of each counter that has invariant bounds.
    ranges: FxHashMap<Value, [Value; 2]>,
    /// Whether every iteration runs.
    is_complete: bool,
    lanes: i64,
}

impl Vectoriser<'_> {
    /// `first` is the counter of a group's first lane.
    pub(super) fn independence(&mut self, construct: &Instruction, first: Value) -> Result<Guards, Obstacle> {
        let Some((counter, ..)) = construct.bounds() else { unreachable!("only counted loops are tried") };
        let mut analysis = Analysis {
            invariance: Invariance::of(self.values, construct),
            values: self.values,
            counter,
            ranges: FxHashMap::default(),
            is_complete: construct.exits().is_empty(),
            lanes: self.lanes.into(),
        };
        let mut in_inner_loops = FxHashSet::default();
        walk(std::slice::from_ref(construct), &mut |inner| {
            if let Some((counter, start, end)) = inner
                .bounds()
                .filter(|&(_, start, end)| analysis.invariance.holds_for_all(analysis.values, &[start, end]))
            {
                analysis.ranges.insert(counter, [start, analysis.values.with_constant(Op::Add, end, -1)]);
            }
            if inner.as_loop().is_some() && !std::ptr::eq(inner, construct) {
                walk(&inner.bodies()[0], &mut |each| _ = in_inner_loops.insert(each.site));
            }
        });
        let footprints: Vec<_> = self.accesses.iter().map(|access| analysis.footprint(access)).collect();
        let (mut conditions, mut quick_conditions, mut group_conditions) = (Vec::new(), Vec::new(), Vec::new());
        let mut pairs = 0;
        for (later_position, later) in self.accesses.iter().enumerate() {
            for (earlier_position, earlier) in self.accesses[..=later_position].iter().enumerate() {
                let is_repeated = in_inner_loops.contains(&earlier.site) || in_inner_loops.contains(&later.site);
                // One store's lanes are written in order.
                let is_harmless =
                    !(earlier.is_store || later.is_store) || (earlier_position == later_position && !is_repeated);
                if is_harmless || !analysis.values.may_alias(earlier.buffer, later.buffer) {
                    continue;
                }
                let (first_buffer, second_buffer) =
                    (earlier.buffer.min(later.buffer), earlier.buffer.max(later.buffer));
                let differ = analysis.values.binary(Op::NotEqual, first_buffer, second_buffer);
                let mut is_safe = differ;
                pairs += 1;
                if let (Some(a), Some(b)) = (&footprints[earlier_position], &footprints[later_position])
                    && pairs <= PAIR_LIMIT
                {
                    let pair = [(earlier, a), (later, b)];
                    let stays = [a, b].map(|footprint| analysis.values.bits(footprint.step) == Some(0));
                    // Only one group meets an element that stays in place, as `a[i, k]` in a loop along `a[i]`.
                    if earlier.buffer == later.buffer
                        && stays[0] != stays[1]
                        && a.is_in_bounds
                        && b.is_in_bounds
                        && !is_repeated
                    {
                        let last = analysis.values.with_constant(Op::Add, first, analysis.lanes - 1);
                        group_conditions.push(analysis.never_meet([a, b], [first, last]));
                        continue;
                    }
                    if !analysis.surely_meet(pair, is_repeated) {
                        let apart = analysis.are_apart(pair, is_repeated);
                        is_safe = analysis.values.or(is_safe, apart);
                    }
                }
                if analysis.values.as_bool(is_safe) == Some(false) {
                    let [earlier, later] = [earlier, later].map(|access| {
                        self.context
                            .sites
                            .user_text(access.site)
                            .map_or("an element".into(), |text| format!("`{text}`"))
                    });
                    return Err(format!("{earlier} in one iteration may be the same element as {later} in another"));
                }
                let quick = if first_buffer == second_buffer { is_safe } else { differ };
                for (list, condition) in [(&mut conditions, is_safe), (&mut quick_conditions, quick)] {
                    list.extend((!list.contains(&condition)).then_some(condition));
                }
            }
        }
        let [whole, quick, group] = [conditions, quick_conditions, group_conditions].map(|list| self.values.all(list));
        Ok(Guards { whole, quick, group })
    }
}

impl Analysis<'_> {
    fn footprint(&mut self, access: &Access) -> Option<Footprint> {
        let mut inner = Affine::of(self.values, &mut self.invariance, access.offset);
        let step = inner.coefficient(self.values, self.counter);
        inner.terms.retain(|(variable, _)| *variable != self.counter);
        let is_in_bounds = self.is_complete && !access.is_checked;
        let [low, last] = inner
            .extremes(self.values, |_, counter| self.ranges.get(&counter).copied())
            .filter(|_| is_in_bounds || inner.terms.is_empty())?;
        Some(Footprint {
            step,
            low,
            high: self.values.with_constant(Op::Add, last, access.size as i64),
            inner,
            is_in_bounds,
        })
    }

    fn any(&mut self, conditions: &[Value]) -> Value {
        let never = self.values.bool(false);
        conditions.iter().fold(never, |any, &condition| self.values.or(any, condition))
    }

    /// `low >= high + margin`, as a difference, which often folds to a constant.
    fn is_past(&mut self, low: Value, high: Value, margin: Value) -> Value {
        let gap = self.values.subtract(low, high);
        self.values.less_equal(margin, gap)
    }

    fn are_disjoint(&mut self, [a_low, a_high]: [Value; 2], [b_low, b_high]: [Value; 2], margin: Value) -> Value {
        let sides = [self.is_past(a_low, b_high, margin), self.is_past(b_low, a_high, margin)];
        self.any(&sides)
    }

    /// A condition under which two accesses to one buffer, in the order of the text, may run lane by lane.
    fn are_apart(&mut self, [(earlier, a), (later, b)]: [(&Access, &Footprint); 2], is_repeated: bool) -> Value {
        let (zero, is_one_array) = (self.values.int(0), earlier.buffer == later.buffer);
        let (steps_agree, stride) = (self.values.equal(a.step, b.step), self.values.unary(Op::Absolute, a.step));
        // A store that is put off is not there for a later load of its own iteration.
        let may_meet_in_one_lane = !earlier.is_delayed || later.is_store;
        let may_meet_in_one_lane = self.values.bool(may_meet_in_one_lane);

        // Each iteration keeps within a row of its own.
        let spans = [(a, a), (a, b), (b, a), (b, b)]
            .map(|(x, y)| self.values.subtract(x.high, y.low))
            .map(|span| self.values.less_equal(span, stride));
        let never_meet = self.are_disjoint([a.low, a.high], [b.low, b.high], zero);
        let is_in_order = self.values.or(may_meet_in_one_lane, never_meet);
        let mut ways = vec![self.values.all(spans.into_iter().chain([is_in_order]))];
        if is_one_array {
            let group = self.values.with_constant(Op::Multiply, stride, self.lanes - 1);
            ways.push(self.are_disjoint([a.low, a.high], [b.low, b.high], group));
        }
        // The load is of what only later iterations overwrite.
        if is_one_array && !earlier.is_store && !is_repeated {
            let ([up, down], back) = ([(a.low, b.low), (b.high, a.high)], self.values.unary(Op::Negate, a.step));
            for (step, (ahead, behind)) in [(a.step, up), (back, down)] {
                let sized = self.values.int(later.size as i64);
                let conditions = [self.values.less_equal(sized, step), self.is_past(ahead, behind, zero)];
                ways.push(self.values.all(conditions));
            }
        }
        // Each iteration keeps within a column of its own.
        if let ([(_, a_pitch)], [(_, b_pitch)]) = (&a.inner.terms[..], &b.inner.terms[..]) {
            let values = &mut *self.values;
            let (distance, pitch) = (values.subtract(a.inner.base, b.inner.base), values.unary(Op::Absolute, *a_pitch));
            let (skew, group) =
                (values.binary(Op::Remainder, distance, pitch), values.with_constant(Op::Multiply, stride, self.lanes));
            let size = values.int(earlier.size.max(later.size) as i64);
            let conditions = [
                values.equal(*a_pitch, *b_pitch),
                values.equal(skew, zero),
                values.less_equal(group, pitch),
                values.less_equal(size, stride),
            ];
            ways.push(values.all(conditions.into_iter().chain([may_meet_in_one_lane])));
        }
        let by_lanes = self.any(&ways);
        let by_lanes = self.values.and(steps_agree, by_lanes);
        let range = self
            .ranges
            .get(&self.counter)
            .filter(|_| is_one_array && a.is_in_bounds && b.is_in_bounds && a.step != b.step);
        let Some(&range) = range else { return by_lanes };
        let throughout = self.never_meet([a, b], range);
        self.values.or(by_lanes, throughout)
    }

    /// A condition under which two accesses touch different bytes in all the iterations from `first` to `last`.
    fn never_meet(&mut self, footprints: [&Footprint; 2], [first, last]: [Value; 2]) -> Value {
        let [a, b] = footprints.map(|footprint| {
            let [from, to] = [first, last].map(|index| self.values.multiply(index, footprint.step));
            let descends = self.values.with_constant(Op::Less, footprint.step, 0);
            let (least, greatest) = (self.values.select(descends, to, from), self.values.select(descends, from, to));
            [self.values.add(footprint.low, least), self.values.add(footprint.high, greatest)]
        });
        let zero = self.values.int(0);
        self.are_disjoint(a, b, zero)
    }

    /// Whether one access is a few rows from the other, whatever a row's length, so that a guard would always fail.
    fn surely_meet(&self, [(earlier, a), (later, b)]: [(&Access, &Footprint); 2], is_repeated: bool) -> bool {
        const NEAR: u64 = 1 << 12;
        let [step, other_step, a_base, b_base] =
            [a.step, b.step, a.inner.base, b.inner.base].map(|value| fingerprint(self.values, value));
        let is_along_rows = step == other_step && step.unsigned_abs() > NEAR && earlier.buffer == later.buffer;
        let may_read_ahead = !earlier.is_store && !is_repeated;
        let mut lags = (1 - self.lanes..if may_read_ahead { 0 } else { self.lanes }).filter(|&lag| lag != 0);
        let gap = |lag: i64| a_base.wrapping_sub(b_base).wrapping_sub(lag.wrapping_mul(step)).unsigned_abs();
        is_along_rows && lags.any(|lag| gap(lag) < if is_repeated { NEAR } else { 1 })
    }
}
