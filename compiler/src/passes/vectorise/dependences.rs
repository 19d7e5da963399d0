//! Proves, or builds a guard that proves, that the lanes of a group do not meet in memory.

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Access;
use super::{Obstacle, Vectoriser};
use crate::analysis::affine::Affine;
use crate::analysis::invariance::Invariance;
use crate::ir::{Instruction, Kind, Op, Value, Values, walk};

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
}

struct Analysis<'a> {
    values: &'a mut Values,
    invariance: Invariance,
    counter: Value,
    /// The first and last value of each counter that has invariant bounds.
    ranges: FxHashMap<Value, [Value; 2]>,
    /// Whether every iteration is known to be in bounds, so that offsets cannot overflow.
    is_in_bounds: bool,
    lanes: i64,
}

impl Vectoriser<'_> {
    /// The condition under which the vector loop does what the original would.
    pub(super) fn independence(&mut self, construct: &Instruction) -> Result<Value, Obstacle> {
        let Some((counter, ..)) = construct.bounds() else { unreachable!("only counted loops are tried") };
        let mut analysis = Analysis {
            invariance: Invariance::of(self.values, construct),
            values: self.values,
            counter,
            ranges: FxHashMap::default(),
            is_in_bounds: !construct.any(&mut |inner| matches!(inner.kind, Kind::Index(_)))
                && construct.exits().is_empty(),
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
        let (mut conditions, mut pairs) = (Vec::new(), 0);
        for (later_position, later) in self.accesses.iter().enumerate() {
            for (earlier_position, earlier) in self.accesses[..=later_position].iter().enumerate() {
                let is_repeated = in_inner_loops.contains(&earlier.site) || in_inner_loops.contains(&later.site);
                // One store's lanes are written in order.
                let is_harmless =
                    !(earlier.is_store || later.is_store) || (earlier_position == later_position && !is_repeated);
                if is_harmless || !analysis.values.may_alias(earlier.buffer, later.buffer) {
                    continue;
                }
                let mut is_safe = analysis.values.binary(Op::NotEqual, earlier.buffer, later.buffer);
                pairs += 1;
                if let (Some(a), Some(b)) = (&footprints[earlier_position], &footprints[later_position])
                    && pairs <= PAIR_LIMIT
                {
                    let apart = analysis.are_apart([(earlier, a), (later, b)], is_repeated);
                    is_safe = analysis.values.or(is_safe, apart);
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
                if !conditions.contains(&is_safe) {
                    conditions.push(is_safe);
                }
            }
        }
        Ok(self.values.all(conditions))
    }
}

impl Analysis<'_> {
    fn footprint(&mut self, access: &Access) -> Option<Footprint> {
        let mut inner = Affine::of(self.values, &mut self.invariance, access.offset);
        let step = inner.coefficient(self.values, self.counter);
        inner.terms.retain(|(variable, _)| *variable != self.counter);
        let [low, last] = inner
            .extremes(self.values, |_, counter| self.ranges.get(&counter).copied())
            .filter(|_| self.is_in_bounds || inner.terms.is_empty())?;
        Some(Footprint { step, low, high: self.values.with_constant(Op::Add, last, access.size as i64), inner })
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
            let sized = self.values.int(later.size as i64);
            ways.push({
                let conditions = [self.values.less_equal(sized, a.step), self.is_past(a.low, b.low, zero)];
                self.values.all(conditions)
            });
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
        let Some(&[first, last]) =
            self.ranges.get(&self.counter).filter(|_| is_one_array && self.is_in_bounds && a.step != b.step)
        else {
            return by_lanes;
        };
        // They never touch the same bytes in the whole loop.
        let [a_extent, b_extent] = [a, b].map(|footprint| {
            let [from, to] = [first, last].map(|index| self.values.multiply(index, footprint.step));
            let (least, greatest) =
                (self.values.binary(Op::Minimum, from, to), self.values.binary(Op::Maximum, from, to));
            [self.values.add(footprint.low, least), self.values.add(footprint.high, greatest)]
        });
        let throughout = self.are_disjoint(a_extent, b_extent, zero);
        self.values.or(by_lanes, throughout)
    }
}
