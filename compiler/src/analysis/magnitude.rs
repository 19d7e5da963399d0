//! Bounds on the size of the integers in a loop nest, as floats that can be computed before it.
//!
//! A bound on a number holds for its wrapped form too, which is never the larger.

use rustc_hash::FxHashMap;

use super::invariance::Invariance;
use crate::ir::{Instruction, Kind, Label, Op, Operands, Primitive, Value, Values, walk};

/// Values that are looked at for one nest.
const BUDGET: usize = 5_000;
/// An interval up to this size is taken as it is.
const SMALL: i128 = 1 << 16;
const USUAL_INVARIANT: f64 = (1u64 << 12) as f64;
/// A guard that usual numbers would bring this close to the limit would often fail.
const USUAL_LIMIT: f64 = (1u64 << 56) as f64;
/// Below 2**63 by more than the rounding of any bound.
const LIMIT: f64 = 9.2233e18;
/// A loop without a counter runs each of its iterations, and this many take years.
const ENDLESS_TRIPS: f64 = (1u64 << 60) as f64;

#[derive(Clone, Copy)]
struct Bound {
    at_most: Value,
    /// A guess at `at_most`, for choosing what to try.
    usual: f64,
    /// The magnitude of the parameter in question is still to be added.
    is_step: bool,
}

#[derive(Clone)]
enum Source {
    /// It is no larger than one of these.
    Largest(Operands),
    /// A loop's parameter or result, with what the loop's jumps pass for it and its bounds, if it has them.
    Carried { parameter: Value, initial: Value, next: Operands, bounds: Option<[Value; 2]> },
}

pub struct Magnitudes {
    sources: FxHashMap<Value, Source>,
    /// For a value, and the parameter that it is measured from. It has `None` while that is being worked out.
    known: FxHashMap<(Value, Option<Value>), Option<Bound>>,
}

impl Magnitudes {
    pub fn of(nest: &Instruction) -> Self {
        let (nest, mut jumps) = (std::slice::from_ref(nest), FxHashMap::<Label, Vec<&Operands>>::default());
        walk(nest, &mut |each| {
            if let Kind::Jump(label) = each.kind {
                jumps.entry(label).or_default().push(&each.arguments);
            }
        });
        let passed =
            |label, position: usize| jumps.get(label).into_iter().flatten().map(|jump| jump[position]).collect();
        let mut sources = FxHashMap::default();
        walk(nest, &mut |each| match &each.kind {
            Kind::Index(_) => drop(sources.insert(each.results[0], Source::Largest(each.arguments[1..].into()))),
            Kind::Block(label, _) | Kind::If(label, _) => {
                let results = each.results.iter().enumerate();
                sources.extend(results.map(|(position, &result)| (result, Source::Largest(passed(label, position)))));
            }
            Kind::Loop(inner) => {
                let bounds = each.bounds().map(|(_, start, end)| [start, end]);
                sources.extend(inner.counter.zip(bounds.map(|bounds| Source::Largest(bounds[..].into()))));
                for (position, (&parameter, &initial)) in inner.parameters.iter().zip(each.initial_values()).enumerate()
                {
                    let source = Source::Carried { parameter, initial, next: passed(&inner.label, position), bounds };
                    sources.extend(each.results.get(position).map(|&result| (result, source.clone())));
                    sources.insert(parameter, source);
                }
            }
            _ => {}
        });
        Self { sources, known: FxHashMap::default() }
    }

    /// An invariant condition under which a test for overflow never holds, if there is one that is usually true.
    pub fn guard(&mut self, values: &mut Values, invariance: &mut Invariance, test: Value) -> Option<Value> {
        let Some((op, &[a, b])) = values.operation(test) else { return None };
        let bound = Measurer { magnitudes: self, values, invariance }.operation(op.overflowing()?, &[a, b], None)?;
        let limit = values.float(Primitive::F64, LIMIT);
        (bound.usual <= USUAL_LIMIT).then(|| values.less(bound.at_most, limit))
    }
}

struct Measurer<'a> {
    magnitudes: &'a mut Magnitudes,
    values: &'a mut Values,
    invariance: &'a mut Invariance,
}

impl Measurer<'_> {
    fn constant(&mut self, bound: f64) -> Bound {
        Bound { at_most: self.values.float(Primitive::F64, bound), usual: bound, is_step: false }
    }

    fn sum(&mut self, a: Bound, b: Bound) -> Option<Bound> {
        let at_most = self.values.add(a.at_most, b.at_most);
        (!a.is_step || !b.is_step).then_some(Bound {
            at_most,
            usual: a.usual + b.usual,
            is_step: a.is_step || b.is_step,
        })
    }

    fn product(&mut self, a: Bound, b: Bound) -> Bound {
        Bound { at_most: self.values.multiply(a.at_most, b.at_most), usual: a.usual * b.usual, is_step: false }
    }

    fn largest(&mut self, list: &[Value], from: Option<Value>) -> Option<Bound> {
        let bounds = list.iter().map(|&value| self.measure(value, from)).collect::<Option<Vec<_>>>()?;
        bounds.into_iter().reduce(|a, b| {
            let is_less = self.values.less(a.at_most, b.at_most);
            let at_most = self.values.select(is_less, b.at_most, a.at_most);
            Bound { at_most, usual: a.usual.max(b.usual), is_step: a.is_step || b.is_step }
        })
    }

    /// A bound on the value, or on how far it exceeds the parameter `from`.
    fn measure(&mut self, value: Value, from: Option<Value>) -> Option<Bound> {
        let magnitude = self.values.range(value).magnitude();
        if Some(value) == from {
            return Some(Bound { is_step: true, ..self.constant(0.0) });
        } else if self.values.primitive(value).is_float() {
            return None;
        } else if magnitude <= SMALL || self.values.bits(value).is_some() {
            return Some(self.constant(magnitude as f64));
        } else if self.invariance.holds(self.values, value) {
            let float = self.values.convert(value, Primitive::F64);
            return Some(Bound {
                at_most: self.values.unary(Op::Absolute, float),
                usual: USUAL_INVARIANT,
                is_step: false,
            });
        } else if let Some(&known) = self.magnitudes.known.get(&(value, from)) {
            return known;
        }
        (self.magnitudes.known.len() < BUDGET).then_some(())?;
        self.magnitudes.known.insert((value, from), None);
        let found = match self.values.operation(value) {
            Some((op, operands)) => self.operation(op, &Operands::from(operands), from),
            None => self.anchored(value, from),
        };
        let by_interval = (magnitude < i64::MAX.into()).then(|| self.constant(magnitude as f64));
        // A negative number becomes a large one as it loses its sign.
        let keeps_sign = self.values.primitive(value).is_signed();
        let is_better = |found: &Bound| {
            keeps_sign
                && by_interval.is_none_or(|it| !found.is_step && found.usual < it.usual || it.usual > USUAL_LIMIT)
        };
        let bound = found.filter(is_better).or(by_interval);
        self.magnitudes.known.insert((value, from), bound);
        bound
    }

    fn operation(&mut self, op: Op, operands: &[Value], from: Option<Value>) -> Option<Bound> {
        match op {
            Op::Add | Op::Subtract => {
                let (a, b) = (self.measure(operands[0], from)?, self.measure(operands[1], from)?);
                self.sum(a, b)
            }
            Op::Multiply => {
                let (a, b) = (self.measure(operands[0], from)?, self.measure(operands[1], from)?);
                (!a.is_step && !b.is_step).then(|| self.product(a, b))
            }
            Op::ShiftLeft => {
                let (a, count) = (self.measure(operands[0], from)?, self.values.bits(operands[1])?);
                let factor = self.constant((count as f64).exp2());
                (!a.is_step).then(|| self.product(a, factor))
            }
            Op::Negate | Op::Absolute | Op::Divide | Op::ShiftRight | Op::Convert | Op::Expect => {
                self.measure(operands[0], from)
            }
            Op::Remainder => self.measure(operands[1], from),
            Op::Minimum | Op::Maximum => self.largest(operands, from),
            Op::Select => self.largest(&operands[1..], from),
            Op::And => {
                let mask = operands.iter().copied().rfind(|&operand| self.values.range(operand).low >= 0)?;
                self.measure(mask, from)
            }
            _ => None,
        }
    }

    fn anchored(&mut self, value: Value, from: Option<Value>) -> Option<Bound> {
        let (parameter, initial, next, bounds) = match self.magnitudes.sources.get(&value)?.clone() {
            Source::Largest(list) => return self.largest(&list, from),
            Source::Carried { parameter, initial, next, bounds } => (parameter, initial, next, bounds),
        };
        let (start, step) = (self.measure(initial, from)?, self.largest(&next, Some(parameter))?);
        let trips = match bounds {
            _ if !step.is_step => self.constant(1.0),
            Some(bounds) => self.operation(Op::Subtract, &bounds, None)?,
            None => Bound { usual: USUAL_LIMIT / 7.5, ..self.constant(ENDLESS_TRIPS) },
        };
        let growth = self.product(step, trips);
        self.sum(start, growth)
    }
}
