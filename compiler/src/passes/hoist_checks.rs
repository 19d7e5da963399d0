//! Gives a loop nest a version without checks, and a guard before it that proves them needless.
//!
//! ```text
//! loop i in 0..n { a[i + 1] }   =>   if n < len(a) { loop i { unchecked a[i + 1] } } else { the original }
//! ```
//!
//! If the guard fails the original runs, so an exception comes at the same iteration as in Python.
//! The guard also bounds the Python ints, and assumes what the library expects, such as no broadcasting. A check
//! stays if the code around it seems to be there to protect it, as in `if i > 0: a[i - 1]`, since
//! the guard would then always fail. Under an invariant condition, the guard asks only if that holds.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Remarks, Writer};
use crate::analysis::affine::fingerprint;
use crate::analysis::magnitude::Magnitudes;
use crate::analysis::memory::{Access, Nest};
use crate::ir::{
    Body, Builder, Instruction, Kind, Label, Module, Op, Operands, Primitive, Substitution, Value, Values, size, walk,
};

/// A larger nest is not copied; its inner loops still may be.
const SIZE_LIMIT: usize = 1500;
/// With counters that span less than this, small multiples of them cannot overflow.
const SPAN_LIMIT: i64 = 1 << 44;
const SMALL_COEFFICIENT: i128 = 1 << 12;

/// How likely the branches around some code are to be there for the sake of its indices.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Protection {
    None,
    /// They set apart a first iteration, or compare two counters. That may protect `a[i - 1]`, but hardly `a[i]`.
    OfNeighbours,
    OfAll,
}

struct Plan<'a> {
    nest: Nest<'a>,
    /// Results of loads, of calls and of choices among them, on which a branch says nothing about indices.
    data: FxHashSet<Value>,
    conditions: Vec<Value>,
    /// An invariant condition without which the current code is not reached.
    reached: Value,
    /// The branches on such conditions that have lost a check.
    switches: FxHashSet<Label>,
    /// The results of the `Index` instructions to drop, with the position that is then known if it is not the index.
    positions: FxHashMap<Value, Option<Value>>,
    /// The conditions of the checks to drop, and the hinted values, with what they then are.
    assumptions: Vec<(Value, Value)>,
    /// Each remainder whose dividend stays within three periods, with the select that does the same.
    remainders: Vec<(Value, Value)>,
    kept: usize,
}

pub fn run(module: &mut Module, remarks: &mut Remarks) {
    for function in module.functions.iter_mut().filter(|function| !function.pure) {
        let mut writer = Writer::new(&mut module.values);
        rewrite(&mut writer, std::mem::take(&mut function.body), remarks);
        function.body = writer.finish();
    }
}

fn rewrite_within(writer: &mut Writer, instruction: &mut Instruction, remarks: &mut Remarks) {
    for inner in instruction.bodies_mut() {
        *inner = writer.nested(|writer| rewrite(writer, std::mem::take(inner), remarks)).0;
    }
}

fn rewrite(writer: &mut Writer, body: Body, remarks: &mut Remarks) {
    for mut instruction in body {
        let versioned = match instruction.as_loop() {
            Some(inner) if inner.hints.cold => None,
            Some(inner) if size(&inner.body) <= SIZE_LIMIT => unchecked_version(writer.values(), &instruction, remarks),
            _ => None,
        };
        if let Some((guard, mut fast)) = versioned {
            rewrite_within(writer, &mut fast, remarks);
            let fallback = Substitution::default().instruction(writer.values(), &instruction);
            writer.versions(guard, &instruction, vec![fast], vec![fallback]);
        } else {
            rewrite_within(writer, &mut instruction, remarks);
            writer.body().push(instruction);
        }
    }
}

/// The guard and the fast version, if any check can be dropped.
fn unchecked_version(
    values: &mut Values,
    construct: &Instruction,
    remarks: &mut Remarks,
) -> Option<(Value, Instruction)> {
    values.site = construct.site;
    let mut plan = Plan {
        reached: values.bool(true),
        switches: FxHashSet::default(),
        nest: Nest::of(values, construct),
        data: FxHashSet::default(),
        conditions: Vec::new(),
        positions: FxHashMap::default(),
        assumptions: Vec::new(),
        remainders: Vec::new(),
        kept: 0,
    };
    plan.instruction(construct, Protection::None);
    plan.expect(construct);
    plan.rule_out_overflow(construct);
    let Plan { conditions, switches, positions, assumptions, remainders, kept, .. } = plan;
    if positions.is_empty() && assumptions.is_empty() && remainders.is_empty() {
        return None;
    }
    let is_aside = construct.as_loop().is_some_and(|inner| inner.hints.is_aside || inner.hints.is_over_strips);
    if !positions.is_empty() && !is_aside {
        remarks.note(
            construct.site,
            if kept == 0 {
                "indices checked once, before the loop"
            } else {
                "some indices checked once, before the loop"
            },
        );
    }
    let (assumed, known): (Vec<_>, Vec<_>) = assumptions.into_iter().unzip();
    let (remainders, selects): (Vec<_>, Vec<_>) = remainders.into_iter().unzip();
    let mut original = [construct.clone()];
    keep_loads_within(&mut original, &switches, false);
    Substitution::of(&remainders, &selects).apply(values, &mut original);
    let fast = copy_unchecked(&mut Substitution::of(&assumed, &known), values, &original, &positions).remove(0);
    let mut seen = FxHashSet::default();
    Some((values.all(conditions.into_iter().filter(|&condition| seen.insert(condition))), fast))
}

/// The guard says nothing of an arm that is not taken, so its loads must not run early.
fn keep_loads_within(code: &mut [Instruction], switches: &FxHashSet<Label>, is_within: bool) {
    for instruction in code {
        if let Kind::Load { speculable } = &mut instruction.kind {
            *speculable &= !is_within;
        }
        let is_within = is_within || instruction.label().is_some_and(|label| switches.contains(&label));
        instruction.bodies_mut().iter_mut().for_each(|inner| keep_loads_within(inner, switches, is_within));
    }
}

/// A copy without the indices that have `positions`, and without the checks that the substitution makes true.
fn copy_unchecked(
    substitution: &mut Substitution,
    values: &mut Values,
    body: &[Instruction],
    positions: &FxHashMap<Value, Option<Value>>,
) -> Body {
    let mut copied = Body::new();
    for instruction in body {
        if let Some(known) = instruction.results.first().and_then(|result| positions.get(result)) {
            let position = substitution.value(values, known.unwrap_or(instruction.arguments[0]));
            substitution.bind(instruction.results[0], position);
            continue;
        }
        let inner = substitution.instruction_with(values, instruction, &mut |substitution, values, inner| {
            copy_unchecked(substitution, values, inner, positions)
        });
        if !matches!(inner.kind, Kind::Check(_)) || values.as_bool(inner.arguments[0]) != Some(true) {
            copied.push(inner);
        }
    }
    copied
}

impl Plan<'_> {
    /// Returns the protection of what follows.
    fn instruction(&mut self, instruction: &Instruction, protection: Protection) -> Protection {
        let arguments = &instruction.arguments;
        match instruction.kind {
            Kind::Load { .. } | Kind::Call(_) => self.data.extend(&instruction.results),
            Kind::Index(_) => {
                let is_exposed = protection == Protection::None
                    || (protection == Protection::OfNeighbours && !self.is_neighbour(arguments[0]));
                let known = is_exposed.then(|| self.attempt(|this| this.index(arguments[0], arguments[1]))).flatten();
                let is_dropped = known.is_some();
                self.positions.extend(known.map(|position| (instruction.results[0], position)));
                self.kept += usize::from(!is_dropped);
                if !is_dropped && self.nest.values.as_bool(self.reached) == Some(true) {
                    self.wrap_around(arguments[0], 6);
                }
            }
            Kind::Check(_)
                if protection == Protection::None
                    && self.nest.values.as_bool(self.reached) == Some(true)
                    && self.nest.are_invariant(&[arguments[0]])
                    && self.nest.values.bits(arguments[0]).is_none() =>
            {
                self.conditions.push(arguments[0]);
                self.assumptions.push((arguments[0], self.nest.values.bool(true)));
            }
            _ => {}
        }
        let condition = matches!(instruction.kind, Kind::If(..)).then(|| arguments[0]);
        let is_switch = condition.is_some_and(|condition| self.nest.are_invariant(&[condition]));
        let own = condition.filter(|_| !is_switch).map_or(Protection::None, |condition| self.protection_by(condition));
        let is_cold = instruction.as_loop().is_some_and(|inner| inner.hints.cold);
        let (mut within, reached, dropped) = (own, self.reached, self.positions.len());
        for (arm, body) in instruction.bodies().iter().enumerate().filter(|_| !is_cold) {
            if is_switch {
                let is_taken = if arm == 0 { arguments[0] } else { self.nest.values.not(arguments[0]) };
                self.reached = self.nest.values.and(reached, is_taken);
            }
            within = within.max(body.iter().fold(protection.max(own), |so_far, inner| self.instruction(inner, so_far)));
        }
        self.reached = reached;
        self.switches.extend(instruction.label().filter(|_| is_switch && self.positions.len() > dropped));
        let chooses = condition.is_some() && !instruction.results.is_empty();
        if chooses && within == Protection::None && !is_switch && self.yields_data(instruction) {
            self.data.extend(&instruction.results);
        }
        match () {
            () if instruction.exits().is_empty() => protection,
            () if is_switch && self.nest.values.rare_arm(arguments[0]).is_none() => Protection::OfAll,
            () => protection.max(within),
        }
    }

    fn protection_by(&mut self, condition: Value) -> Protection {
        if self.nest.values.rare_arm(condition).is_some() || self.is_about_data(condition) {
            return Protection::None;
        }
        let is_small = self.nest.values.depth(condition) < 16;
        let operation = self.nest.values.operation(condition).map(|(op, operands)| (op, Operands::from(operands)));
        match operation.as_ref().map(|(op, operands)| (*op, &operands[..])).filter(|_| is_small) {
            Some((Op::Not, &[inner])) => self.protection_by(inner),
            Some((Op::And | Op::Or, &[a, b])) => self.protection_by(a).max(self.protection_by(b)),
            Some((Op::Equal | Op::NotEqual, &[_, zero])) if self.nest.values.bits(zero) == Some(0) => {
                Protection::OfNeighbours
            }
            Some((op, &[a, b]))
                if op.is_comparison() && !self.nest.are_invariant(&[a]) && !self.nest.are_invariant(&[b]) =>
            {
                Protection::OfNeighbours
            }
            _ => Protection::OfAll,
        }
    }

    fn is_neighbour(&self, index: Value) -> bool {
        let index = self.before_unsigned(index).unwrap_or(index);
        self.nest.values.split_constant(index).1 != 0 || self.nest.values.matching::<2>(Op::Subtract, index).is_some()
    }

    /// Whether a branch gives only data and invariants, as the one in `valid[i] and valid[j]` does.
    fn yields_data(&mut self, branch: &Instruction) -> bool {
        let mut yielded = branch.own_jumps().into_iter().flatten();
        yielded.all(|&value| self.nest.are_invariant(&[value]) || self.is_about_data(value))
    }

    /// Whether a condition varies, and only with floats and with values from memory.
    fn is_about_data(&mut self, condition: Value) -> bool {
        let (mut pending, mut seen) = (vec![condition], FxHashSet::default());
        while let Some(value) = pending.pop() {
            if seen.insert(value)
                && !self.data.contains(&value)
                && !self.nest.values.primitive(value).is_float()
                && !self.nest.are_invariant(&[value])
            {
                let Some((_, operands)) = self.nest.values.operation(value) else { return false };
                pending.extend(operands);
            }
        }
        !self.nest.are_invariant(&[condition])
    }

    /// Keeps the conditions that `try_to` adds only if it succeeds and they can hold.
    fn attempt<T>(&mut self, try_to: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let count = self.conditions.len();
        let outcome = try_to(self).filter(|_| {
            self.conditions[count..].iter().all(|&condition| self.nest.values.as_bool(condition) != Some(false))
        });
        let added = self.conditions.split_off(count);
        if outcome.is_some() {
            let is_skipped = self.nest.values.not(self.reached);
            self.conditions.extend(added.into_iter().map(|condition| self.nest.values.or(is_skipped, condition)));
        }
        outcome
    }

    /// The signed integer within an index such as `np.uint64(i + k)`, which equals it if either is in range.
    fn before_unsigned(&self, index: Value) -> Option<Value> {
        let [clamped] = self.nest.values.matching(Op::Convert, index)?;
        let [unsigned, limit] = self.nest.values.matching(Op::Minimum, clamped)?;
        let [signed] = self.nest.values.matching(Op::Convert, unsigned)?;
        (self.nest.values.bits(limit) == Some(i64::MAX as u64) && self.nest.values.primitive(signed) == Primitive::I64)
            .then_some(signed)
    }

    /// The position, if that is not the index itself.
    fn index(&mut self, index: Value, length: Value) -> Option<Option<Value>> {
        if !self.nest.are_invariant(&[length]) {
            return None;
        }
        if self.nest.are_invariant(&[index]) {
            let position = self.nest.position(index, length);
            self.conditions.push(self.nest.values.is_within(position, length));
            return Some(Some(position));
        }
        let signed = self.before_unsigned(index);
        let [low, high] = self.extremes(signed.unwrap_or(index))?;
        if self.nest.values.range(low).high < 0 {
            return None;
        }
        let bounds = [low, high].map(|bound| self.nest.values.is_within(bound, length));
        self.conditions.extend(bounds);
        Some(signed)
    }

    /// Looks in an index for a periodic neighbour, `(i + 1) % n` for `i` up to `n`, which needs no division.
    fn wrap_around(&mut self, index: Value, depth: usize) {
        let Some((op, operands)) = self.nest.values.operation(index).filter(|_| depth > 0) else { return };
        let operands = Operands::from(operands);
        if op != Op::Remainder {
            return operands.into_iter().for_each(|operand| self.wrap_around(operand, depth - 1));
        }
        let (dividend, divisor) = (operands[0], operands[1]);
        let select = self.attempt(|this| {
            (this.nest.values.primitive(index) == Primitive::I64 && this.nest.are_invariant(&[divisor]))
                .then_some(())?;
            let [low, high] = this.extremes(dividend)?;
            let values = &mut *this.nest.values;
            let period = fingerprint(values, divisor);
            let is_near = |bound, periods: i64| {
                fingerprint(values, bound).wrapping_sub(period.wrapping_mul(periods)).unsigned_abs() < 16
            };
            (period.unsigned_abs() > 1 << 32 && (0..2).any(|lap| is_near(low, lap) && is_near(high, lap + 1)))
                .then_some(())?;
            let (least, limit) = (values.unary(Op::Negate, divisor), values.int(SPAN_LIMIT));
            let [twice, thrice] = [2, 3].map(|periods| values.with_constant(Op::Multiply, divisor, periods));
            this.conditions.extend([
                values.is_within(divisor, limit),
                values.less(least, low),
                values.less_equal(low, high),
                values.less(high, thrice),
            ]);
            Some([twice, divisor].into_iter().fold(dividend, |rest, periods| {
                let (fits, reduced) = (values.less(rest, periods), values.subtract(rest, periods));
                values.select(fits, rest, reduced)
            }))
        });
        self.remainders.extend(select.map(|select| (index, select)));
    }

    /// Invariant bounds of a value throughout the nest. The conditions that it adds keep their distance below 2**62.
    fn extremes(&mut self, value: Value) -> Option<[Value; 2]> {
        let affine = self.nest.affine(value);
        let mut of_counters = FxHashMap::default();
        for &(counter, coefficient) in &affine.terms {
            let bounds = *self.nest.counters.get(&counter)?;
            // The bounds of `j - i` for `j` in `range(i, n)` would be far too wide; the inner loop can do better.
            if affine.terms.len() > 16 || (affine.terms.len() > 1 && !self.nest.are_invariant(&bounds)) {
                return None;
            }
            let (starts, ends) = (self.extremes(bounds[0])?, self.extremes(bounds[1])?);
            let (first, last) = (starts[0], self.nest.values.with_constant(Op::Add, ends[1], -1));
            let (span, limit) = (self.nest.values.subtract(last, first), self.nest.values.int(SPAN_LIMIT));
            let values = &mut *self.nest.values;
            self.conditions.extend([
                values.less_equal(starts[0], starts[1]),
                values.less_equal(ends[0], ends[1]),
                values.is_within(span, limit),
            ]);
            if values.range(coefficient).magnitude() > SMALL_COEFFICIENT {
                let [span, coefficient] = [span, coefficient].map(|word| values.convert(word, Primitive::F64));
                let reach = values.multiply(span, coefficient);
                let (reach, limit) =
                    (values.unary(Op::Absolute, reach), values.float(Primitive::F64, SPAN_LIMIT as f64));
                self.conditions.push(values.less(reach, limit));
            }
            of_counters.insert(counter, [first, last]);
        }
        affine.extremes(self.nest.values, |_, counter| of_counters.get(&counter).copied())
    }

    fn rule_out_overflow(&mut self, construct: &Instruction) {
        let (mut roots, values) = (Vec::new(), &*self.nest.values);
        walk(&construct.bodies()[0], &mut |inner| roots.extend(&inner.arguments));
        let is_searched =
            |value| values.primitive(value) == Primitive::Bool || !self.nest.invariance.holds(values, value);
        let tests = values.find_within(&roots, is_searched, |op| op.overflowing().is_some());
        self.assume_usual(&roots);
        let mut magnitudes = None;
        for test in tests {
            let magnitudes = magnitudes.get_or_insert_with(|| Magnitudes::of(construct));
            let guard = magnitudes.guard(self.nest.values, &mut self.nest.invariance, test);
            if let Some(guard) = guard.filter(|&guard| self.nest.values.as_bool(guard) != Some(false)) {
                self.conditions.push(guard);
                self.assumptions.push((test, self.nest.values.bool(false)));
            }
        }
    }

    /// Assumes that an invariant part of a flag is false if it is known to be rare, as a negative mask is.
    fn assume_usual(&mut self, roots: &[Value]) {
        let Nest { values, invariance, .. } = &mut self.nest;
        let is_varying = |value| values.primitive(value) == Primitive::Bool && !invariance.holds(values, value);
        for both in values.find_within(roots, is_varying, |op| op == Op::And) {
            let Some([_, flag]) = values.matching(Op::And, both) else { continue };
            let last = values.matching(Op::Or, flag).map_or(flag, |[_, last]| last);
            if values.rare_arm(last) == Some(0) && invariance.holds(values, flag) {
                self.conditions.push(values.not(flag));
                self.assumptions.push((flag, values.bool(false)));
            }
        }
    }

    fn expect(&mut self, construct: &Instruction) {
        let accesses = Access::all_in(self.nest.values, std::slice::from_ref(construct));
        let offsets: Vec<_> = accesses.iter().map(|access| access.offset).collect();
        for (hinted, usual) in self.nest.values.expectations(&offsets) {
            if self.nest.are_invariant(&[hinted]) {
                self.conditions.push(self.nest.values.equal(hinted, usual));
                self.assumptions.push((hinted, usual));
            }
        }
    }
}
