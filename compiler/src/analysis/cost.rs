//! Rough costs, in cycles of a processor that runs about four simple instructions in each.

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Access;
use crate::ir::{Function, Instruction, Kind, Label, Mark, Op, Primitive, Value, Values};

const SIMPLE: f64 = 0.3;
const FLOAT: f64 = 0.45;
/// A load or store of one register, with Wasm's own bounds check.
const ACCESS: f64 = 1.0;
/// Each further register of a vector, or a neighbouring element, which needs no check of its own.
const FURTHER_ACCESS: f64 = 0.5;
const LOAD_LATENCY: f64 = 5.0;
const WAIT_LIMIT: usize = 32;
const CALL: f64 = 8.0;
const UNPREDICTABLE_BRANCH: f64 = 3.0;
const USUAL_TRIPS: f64 = 64.0;
/// A `while` loop on vectors goes on until its slowest lane is done.
const DIVERGENCE: f64 = 1.5;

/// The share of a cycle that computing one pure value takes when nothing waits for it.
pub fn of_value(values: &Values, value: Value) -> f64 {
    let Some((op, operands)) = values.operation(value) else { return 0.0 };
    let (ty, operand_ty) = (values.ty(value), values.ty(operands[0]));
    let has_constant_operand = operands.last().is_some_and(|&last| values.bits(last).is_some());
    let each = match (op, ty.primitive) {
        (Op::Expect | Op::Rarely | Op::Within { .. } | Op::Extract(0) | Op::Half(_), _) => return 0.0,
        (Op::Slope(_) | Op::Hold(_) | Op::Opaque, _) => return 0.0,
        (Op::Bitcast, _) if ty.is_vector() => return 0.0,
        (Op::Pack, _) => return 0.5 * f64::from(ty.lanes),
        (Op::Extract(_) | Op::Splat, _) => return 0.5,
        (Op::Divide, Primitive::F32) => 3.0,
        (Op::Divide | Op::Sqrt, Primitive::F64 | Primitive::F32) => 5.0,
        (Op::Divide | Op::Remainder, _) if has_constant_operand => 2.0,
        (Op::Divide | Op::Remainder, _) => 9.0,
        (Op::Multiply, Primitive::I64 | Primitive::U64) if ty.is_vector() => 3.0,
        (Op::ShiftRight, Primitive::I64) if ty.is_vector() => 1.2,
        (Op::Convert, _) if operand_ty.primitive.is_float() && !ty.primitive.is_float() => 2.0,
        (Op::Convert | Op::Lookup(_) | Op::Any, _) if ty.primitive.is_float() || ty.is_vector() => 1.0,
        (Op::Select, primitive) if ty.is_vector() || primitive.is_float() => 0.8,
        (_, primitive) if primitive.is_float() || operand_ty.is_vector() => FLOAT,
        _ => SIMPLE,
    };
    each * ty.registers().max(operand_ty.registers()) as f64
}

/// Whether the values that were made since `mark` and that these need cost no more than `budget`.
pub fn is_within(values: &Values, roots: &[Value], mark: Mark, mut budget: f64) -> bool {
    let (mut pending, mut seen) = (roots.to_vec(), FxHashSet::default());
    while let Some(value) = pending.pop().filter(|_| budget >= 0.0) {
        if value.mark() >= mark && seen.insert(value) {
            budget -= of_value(values, value);
            pending.extend(values.operation(value).map_or(&[][..], |(_, operands)| operands));
        }
    }
    budget >= 0.0
}

/// The cycles from a value's operands to the value.
fn latency(values: &Values, value: Value) -> f64 {
    match (values.operation(value), values.primitive(value).is_float()) {
        (Some((Op::Divide | Op::Remainder | Op::Sqrt, _)), _) => 14.0,
        (Some((Op::Select | Op::Negate | Op::Absolute, _)), _) => 1.0,
        (Some((Op::Multiply, _)), _) | (Some(_), true) => 3.0,
        _ => 1.0,
    }
}

/// Estimates the time that code takes. A pure value counts in the innermost loop in which it changes.
struct Estimator<'a> {
    values: &'a Values,
    functions: &'a [Function],
    /// The cost so far of one iteration of each open loop, after that of the code outside them.
    totals: Vec<f64>,
    levels: FxHashMap<Value, usize>,
    /// What a loop passes to its next iteration.
    continuations: FxHashMap<Label, &'a [Value]>,
    /// For a loaded value or a checked position, what it waits for and how many cycles more.
    waits: FxHashMap<Value, (Value, f64)>,
}

/// The cycles that a body takes, assuming ordinary lengths for loops whose bounds are not known.
pub fn of_body(values: &Values, functions: &[Function], body: &[Instruction], parameters: &[Value]) -> f64 {
    let levels = parameters.iter().map(|&parameter| (parameter, 0)).collect();
    let mut estimator = Estimator {
        values,
        functions,
        totals: vec![0.0],
        levels,
        continuations: FxHashMap::default(),
        waits: FxHashMap::default(),
    };
    estimator.body(body, 1.0);
    estimator.totals[0]
}

/// The cycles that one iteration of a loop takes.
pub fn of_iteration(values: &Values, functions: &[Function], construct: &Instruction) -> f64 {
    let (levels, continuations, waits) = Default::default();
    Estimator { values, functions, totals: vec![0.0], levels, continuations, waits }.iteration(construct)
}

impl<'a> Estimator<'a> {
    fn level(&mut self, value: Value, share: f64) -> usize {
        if let Some(&level) = self.levels.get(&value) {
            return level;
        }
        for deep in self.values.deep_beneath(value, |it| self.levels.contains_key(&it)) {
            self.level(deep, share);
        }
        let operands = self.values.operation(value).map_or(&[][..], |(_, operands)| operands);
        let level =
            operands.iter().map(|&operand| self.level(operand, share)).max().unwrap_or(0).min(self.totals.len() - 1);
        self.totals[level] += share * of_value(self.values, value);
        self.levels.insert(value, level);
        level
    }

    /// `share` is the fraction of the innermost loop's iterations that run this body.
    fn body(&mut self, body: &'a [Instruction], share: f64) {
        let mut checked = FxHashSet::default();
        for instruction in body {
            let counted = if matches!(instruction.kind, Kind::Check(_) | Kind::Raise(_)) {
                instruction.arguments.len().min(1)
            } else {
                usize::MAX
            };
            let varies = instruction.arguments.iter().take(counted).map(|&argument| self.level(argument, share)).max()
                == Some(self.totals.len() - 1);
            let own = match &instruction.kind {
                _ if let Some(access) = Access::of(self.values, instruction) => {
                    let place = (access.buffer, self.values.split_constant(access.offset).0, access.is_store);
                    let first = if checked.insert(place) { ACCESS } else { FURTHER_ACCESS };
                    first + FURTHER_ACCESS * (access.size.div_ceil(16) - 1) as f64
                }
                Kind::Index(_) | Kind::Check(_) => 0.5,
                Kind::Call(callee) if self.functions[callee.0].pure => {
                    let callee = &self.functions[callee.0];
                    CALL + of_body(self.values, self.functions, &callee.body, &callee.parameters)
                }
                Kind::Call(_) | Kind::Runtime(_) | Kind::Routine(..) => 100.0,
                Kind::If(_, arms) => {
                    let rare_arm = self.values.rare_arm(instruction.arguments[0]);
                    for (position, arm) in arms.iter().enumerate().filter(|(position, _)| Some(*position) != rare_arm) {
                        self.body(arm, share * if rare_arm.is_some() { 1.0 } else { [0.6, 0.4][position] });
                    }
                    if varies && rare_arm.is_none() { UNPREDICTABLE_BRANCH } else { 0.5 }
                }
                Kind::Block(_, inner) => {
                    self.body(inner, share);
                    0.0
                }
                Kind::Loop(_) | Kind::Map(_) => self.trips(instruction) * self.iteration(instruction) + 3.0,
                Kind::Jump(label) => {
                    self.continuations.insert(*label, &instruction.arguments);
                    0.0
                }
                _ => 0.0,
            };
            match instruction.kind {
                Kind::Load { .. } => {
                    _ = self.waits.insert(instruction.results[0], (instruction.arguments[1], LOAD_LATENCY))
                }
                Kind::Index(_) => _ = self.waits.insert(instruction.results[0], (instruction.arguments[0], 0.0)),
                _ => {}
            }
            let level = self.totals.len() - 1;
            self.totals[level] += share * own;
            self.levels.extend(instruction.results.iter().map(|&result| (result, level)));
        }
    }

    fn trips(&self, construct: &Instruction) -> f64 {
        let Some(inner) = construct.as_loop() else { return USUAL_TRIPS };
        let known = construct
            .bounds()
            .map(|(_, start, end)| (self.values.range(end).high - self.values.range(start).low).max(0) as f64);
        let trips = known.filter(|&trips| trips <= 4.0 * USUAL_TRIPS).unwrap_or(USUAL_TRIPS) / inner.step as f64;
        // The loop that resumes a vector loop usually runs once.
        if inner.hints.cold {
            return trips.min(1.0);
        }
        let diverges = inner.counter.is_none() && inner.parameters.iter().any(|&it| self.values.ty(it).is_vector());
        if diverges { DIVERGENCE * trips } else { trips }
    }

    fn iteration(&mut self, construct: &'a Instruction) -> f64 {
        self.totals.push(0.5);
        self.levels.extend(construct.bound_values().map(|value| (value, self.totals.len() - 1)));
        construct.bodies().iter().for_each(|body| self.body(body, 1.0));
        let busy = self.totals.pop().unwrap_or_default();
        let Some((inner, next)) =
            construct.as_loop().and_then(|inner| Some((inner, self.continuations.get(&inner.label)?)))
        else {
            return busy;
        };
        let mut delays: FxHashMap<_, _> = inner.parameters.iter().map(|&parameter| (parameter, Some(0.0))).collect();
        next.iter().filter_map(|&value| self.delay(value, inner.parameters[0].mark(), &mut delays)).fold(busy, f64::max)
    }

    /// The longest chain of operations from a loop's parameters to a value, if there is one.
    fn delay(&self, value: Value, mark: Mark, delays: &mut FxHashMap<Value, Option<f64>>) -> Option<f64> {
        if let Some(&known) = delays.get(&value) {
            return known;
        }
        // The limit keeps a long chain of loads from using up the stack.
        if let Some(&(source, cycles)) = self.waits.get(&value).filter(|_| self.waits.len() <= WAIT_LIMIT) {
            return Some(self.delay(source, mark, delays)? + cycles);
        }
        let (_, operands) =
            self.values.operation(value).filter(|_| self.values.depends_on_anchor_since(value, mark))?;
        let is_met = |it| delays.contains_key(&it) || !self.values.depends_on_anchor_since(it, mark);
        self.values.deep_beneath(value, is_met).into_iter().for_each(|deep| _ = self.delay(deep, mark, delays));
        let delay = operands.iter().filter_map(|&operand| self.delay(operand, mark, delays)).reduce(f64::max);
        let delay = delay.map(|delay| delay + latency(self.values, value));
        delays.insert(value, delay);
        delay
    }
}
