//! Finds how far a loop can go before it meets an edge, and what its indices and tests are until then.
//!
//! A value *rises* if it is the counter plus something fixed. It may also be a remainder of one that does, a choice
//! between two, as in `np.roll`, or an index that starts below 0. Where an index stands still, as `min(j + 1, n - 1)`
//! does in the end, each iteration is a stretch.

use rustc_hash::FxHashMap;

use super::SHORTEST;
use crate::analysis::affine::Affine;
use crate::analysis::invariance::Invariance;
use crate::ir::{Instruction, Kind, Op, Operands, Primitive, Substitution, Value, Values, walk};

/// Of the expression for an index or a test.
const DEPTH_LIMIT: usize = 12;

/// Some iterations of a loop, which get fewer with each index that must rise steadily in them.
pub struct Stretch<'a> {
    values: &'a mut Values,
    invariance: Invariance,
    counter: Value,
    start: Value,
    end: Value,
    /// The counter in the first iteration.
    pub first: Value,
    /// The number of the others, unsigned.
    pub further: Value,
    /// What must hold before the loop, so that stretches are long and divisors positive.
    pub conditions: Vec<Value>,
    /// For each value that has been looked at, one that equals it within the stretch.
    straight: FxHashMap<Value, Value>,
}

impl<'a> Stretch<'a> {
    pub fn of(values: &'a mut Values, construct: &Instruction) -> Option<Self> {
        let ((counter, start, end), invariance) = (construct.bounds()?, Invariance::of(values, construct));
        let (first, last) = (values.counter(start, end), values.with_constant(Op::Add, end, -1));
        let further = values.subtract(last, first);
        let further = values.convert(further, Primitive::U64);
        let (conditions, straight) = Default::default();
        Some(Self { values, invariance, counter, start, end, first, further, conditions, straight })
    }

    /// Rewrites the indices of a loop's body. `None` if there is nothing to gain.
    pub fn straighten_all(&mut self, construct: &mut Instruction, outer_counters: &[Value]) -> Option<()> {
        let (body, whole, mut has_neighbour) = (&mut construct.bodies_mut()[0], self.further, false);
        walk(body, &mut |each| {
            let index = each.arguments.first().filter(|_| matches!(each.kind, Kind::Index(_)));
            has_neighbour |= index.is_some_and(|&index| index != self.counter && self.rises(index));
        });
        let mut outer = Invariance::apart_from(self.values, outer_counters.iter().copied());
        walk(body, &mut |each| match each.kind {
            Kind::If(..) if has_neighbour => self.settle_edges(each.arguments[0], &mut outer, DEPTH_LIMIT),
            Kind::Index(_) => _ = self.straighten(each.arguments[0], DEPTH_LIMIT),
            Kind::Load { .. } | Kind::Store => _ = self.straighten(each.arguments[1], DEPTH_LIMIT),
            _ => {}
        });
        let (from, to): (Vec<_>, Vec<_>) = self.straight.iter().filter(|(from, to)| from != to).unzip();
        if !from.is_empty() {
            Substitution::of(&from, &to).apply(self.values, body);
        }
        // One under a condition is probably never negative.
        for each in body.iter_mut().filter(|each| matches!(each.kind, Kind::Index(_))) {
            each.arguments[0] =
                self.counted_from_start(each.arguments[0], each.arguments[1]).unwrap_or(each.arguments[0]);
        }
        (self.further != whole).then_some(())
    }

    fn rises(&mut self, value: Value) -> bool {
        self.values.primitive(value) == Primitive::I64 && {
            let Affine { terms, .. } = Affine::of(self.values, &mut self.invariance, value);
            matches!(terms[..], [(variable, slope)] if variable == self.counter && self.values.bits(slope) == Some(1))
        }
    }

    fn is_fixed(&mut self, value: Value) -> bool {
        self.invariance.holds(self.values, value)
    }

    fn at(&mut self, counter: Value, value: Value) -> Value {
        Substitution::of(&[self.counter], &[counter]).value(self.values, value)
    }

    /// Ends the stretch before a rising value passes `greatest`, which it has not done in the first iteration.
    fn stop_at(&mut self, rising: Value, greatest: Value) {
        let now = self.at(self.first, rising);
        let room = self.values.subtract(greatest, now);
        let room = self.values.convert(room, Primitive::U64);
        self.further = self.values.binary(Op::Minimum, self.further, room);
    }

    /// Ends the stretch before `Less` or `LessEqual` stops holding of a rising value and a fixed one. If it does not hold
    /// in the first iteration, that is before the value overflows.
    fn stop_before(&mut self, rising: Value, fixed: Value, op: Op) {
        let now = self.at(self.first, rising);
        let (holds, greatest) = (self.values.binary(op, now, fixed), self.values.int(i64::MAX));
        let last = self.values.with_constant(Op::Add, fixed, -i64::from(op == Op::Less));
        let greatest = self.values.select(holds, last, greatest);
        self.stop_at(rising, greatest);
    }

    /// The line that has this value in the first iteration.
    fn line_through(&mut self, value: Value) -> Value {
        let now = self.at(self.first, value);
        let shift = self.values.subtract(now, self.first);
        self.values.add(self.counter, shift)
    }

    fn straighten(&mut self, value: Value, depth: usize) -> Value {
        if let Some(&known) = self.straight.get(&value) {
            return known;
        }
        let operation = self.values.operation(value).map(|(op, operands)| (op, Operands::from(operands)));
        let Some((op, operands)) = operation.filter(|_| depth > 0 && !self.is_fixed(value)) else { return value };
        let straight = self.as_wrapping(value, depth).unwrap_or_else(|| {
            let new: Operands = operands.iter().map(|&operand| self.straighten(operand, depth - 1)).collect();
            let rebuilt = if new == operands { value } else { self.values.pure(op, self.values.ty(value), &new) };
            if self.settle_choice(op, &operands, &new).is_some() { self.line_through(rebuilt) } else { rebuilt }
        });
        self.straight.insert(value, straight);
        straight
    }

    /// The line for Python's remainder of a rising value by a fixed one.
    fn as_wrapping(&mut self, value: Value, depth: usize) -> Option<Value> {
        let [dividend, period] = floored_remainder(self.values, value)?;
        let is_long = self.values.range(period).high >= SHORTEST.into();
        let dividend = (is_long && self.is_fixed(period)).then(|| self.straighten(dividend, depth - 1))?;
        self.rises(dividend).then_some(())?;
        let (line, greatest) = (self.line_through(value), self.values.int(i64::MAX));
        let last = self.values.with_constant(Op::Add, period, -1);
        self.stop_at(dividend, greatest);
        self.stop_at(line, last);
        let shortest = self.values.int(SHORTEST);
        self.conditions.push(self.values.less_equal(shortest, period));
        Some(line)
    }

    /// Makes the stretch one in which a choice rises, if it can. `straight` are what its operands have become.
    fn settle_choice(&mut self, op: Op, operands: &[Value], straight: &[Value]) -> Option<()> {
        let is_swapped = op != Op::Select && straight.first().is_some_and(|&first| self.is_fixed(first));
        let [condition, if_true, if_false] = as_choice(self.values, op, straight, is_swapped)?;
        let original = as_choice(self.values, op, operands, is_swapped)?[0];
        (!self.is_fixed(original)).then_some(())?;
        let flat_side = match (self.rises(if_true), self.rises(if_false)) {
            (true, true) => return self.settle(condition).then_some(()),
            (true, false) => self.is_fixed(if_false).then_some(false)?,
            (false, true) => self.is_fixed(if_true).then_some(true)?,
            (false, false) => return None,
        };
        let at_start = self.at(self.start, original);
        (self.is_fixed(at_start) && self.settle(condition)).then_some(())?;
        let [rises, rose] = [condition, original].map(|it| if flat_side { self.values.not(it) } else { it });
        let (rises, none) = (self.at(self.first, rises), self.values.zero(Primitive::U64));
        self.further = self.values.select(rises, self.further, none);

        let count = self.values.subtract(self.end, self.start);
        let margin = self.values.with_constant(Op::Divide, count, SHORTEST);
        let last = self.values.with_constant(Op::Add, self.end, -1);
        for counter in [self.values.add(self.start, margin), self.values.subtract(last, margin)] {
            let rises_there = self.at(counter, rose);
            self.conditions.push(rises_there);
        }
        Some(())
    }

    /// Ends the stretch before a comparison of a rising value with a fixed one changes. Returns whether it is one.
    fn settle(&mut self, condition: Value) -> bool {
        if self.is_fixed(condition) {
            return true;
        }
        let (op, left, right) = match self.values.operation(condition) {
            Some((Op::Not, &[opposite])) => return self.settle(opposite),
            Some((op, &[left, right])) if op.is_comparison() => (op, left, right),
            _ => return false,
        };
        let is_mirrored = self.is_fixed(left);
        let (mut rising, mut fixed) = if is_mirrored { (right, left) } else { (left, right) };
        // That is how `0 <= j < n` is spelled.
        let is_unsigned = self.values.primitive(rising) == Primitive::U64;
        if is_unsigned {
            [rising, fixed] = [rising, fixed].map(|side| self.values.convert(side, Primitive::I64));
        }
        if !self.is_fixed(fixed) || !self.rises(rising) {
            return false;
        }
        let is_equality = matches!(op, Op::Equal | Op::NotEqual);
        if is_equality || (op == Op::Less) != is_mirrored {
            self.stop_before(rising, fixed, Op::Less);
        }
        if is_equality || (op == Op::Less) == is_mirrored {
            self.stop_before(rising, fixed, Op::LessEqual);
        }
        if is_unsigned {
            let zero = self.values.int(0);
            self.stop_before(rising, zero, Op::Less);
        }
        true
    }

    /// Fixes the parts of a branch's condition that tell whether the counter is near an edge.
    fn settle_edges(&mut self, condition: Value, outer: &mut Invariance, depth: usize) {
        let operation = self.values.operation(condition).map(|(op, operands)| (op, Operands::from(operands)));
        match operation.filter(|_| depth > 0 && !self.is_fixed(condition) && !self.straight.contains_key(&condition)) {
            Some((Op::Not | Op::And | Op::Or, parts)) => {
                parts.into_iter().for_each(|part| self.settle_edges(part, outer, depth - 1));
            }
            // A test such as `j != i` is no obstacle to vectors, and stretches would be one to those of the outer loop.
            Some(_) if outer.holds(self.values, condition) && self.settle(condition) => {
                let now = self.at(self.first, condition);
                self.straight.insert(condition, now);
            }
            _ => {}
        }
    }

    /// For a rising index that starts below 0, one for the same elements that is negative only if it is out of range.
    fn counted_from_start(&mut self, index: Value, length: Value) -> Option<Value> {
        (self.is_fixed(length) && self.rises(index)).then_some(())?;
        let at_start = self.at(self.start, index);
        self.values.as_integer(at_start).filter(|&at_start| at_start < 0)?;
        let (is_negative, wrapped) = (self.values.with_constant(Op::Less, index, 0), self.values.add(index, length));
        let is_out = self.values.with_constant(Op::Less, wrapped, 0);
        let position = self.values.select(is_negative, wrapped, index);
        // If it is out of range the first iteration raises, with the index as it was written.
        let position = self.values.select(is_out, index, position);
        self.settle(is_negative).then(|| self.line_through(position))
    }
}

/// The condition and the two sides of an operation that picks one of two integers. Of equal ones it takes the first, or
/// if `is_swapped` the second.
fn as_choice(values: &mut Values, op: Op, operands: &[Value], is_swapped: bool) -> Option<[Value; 3]> {
    match (op, operands) {
        (Op::Minimum | Op::Maximum, &[a, b]) if is_swapped => as_choice(values, op, &[b, a], false),
        (_, &[.., last]) if values.primitive(last) != Primitive::I64 => None,
        (Op::Select, &[condition, if_true, if_false]) => Some([condition, if_true, if_false]),
        (Op::Minimum, &[a, b]) => Some([values.less_equal(a, b), a, b]),
        (Op::Maximum, &[a, b]) => Some([values.less_equal(b, a), a, b]),
        _ => None,
    }
}

/// The operands of Python's `%`, in each of the ways that `floor_remainder` in the library spells it.
fn floored_remainder(values: &mut Values, value: Value) -> Option<[Value; 2]> {
    (values.primitive(value) == Primitive::I64).then_some(())?;
    if let Some(operands @ [dividend, _]) = values.matching(Op::Remainder, value) {
        return (values.range(dividend).low >= 0).then_some(operands);
    } else if let Some([dividend, mask]) = values.matching(Op::And, value) {
        let period = (values.bits(mask)? as i64).checked_add(1).filter(|&period| period.count_ones() == 1)?;
        return (period > 0).then(|| [dividend, values.int(period)]);
    }
    values.matching::<2>(Op::Add, value)?.into_iter().find_map(|rest| {
        let operands @ [_, divisor] = values.matching(Op::Remainder, rest)?;
        let (signs, zero) = (values.binary(Op::Xor, rest, divisor), values.int(0));
        let conditions = [values.binary(Op::NotEqual, rest, zero), values.less(signs, zero)];
        let (is_wrong, top_bit) = (values.all(conditions), values.int(63));
        let top_bit = values.convert(top_bit, Primitive::I32);
        let sign = values.binary(Op::ShiftRight, rest, top_bit);
        let corrections = [values.select(is_wrong, divisor, zero), values.and(divisor, sign)];
        corrections.into_iter().any(|correction| values.add(rest, correction) == value).then_some(operands)
    })
}
