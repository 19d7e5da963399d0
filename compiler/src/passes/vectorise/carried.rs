//! Values that pass from one iteration to the next.

use super::lanes::Lanes;
use super::{Obstacle, Vectoriser};
use crate::analysis::reductions::{self, Combination};
use crate::emit::has_vector_form;
use crate::ir::{Instruction, Loop, Op, Operands, Primitive, Value, Values};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Carried {
    /// Each lane keeps a result of its own, and they are combined after the loop.
    Reduction(Combination),
    /// It stays a scalar, and takes in the lanes in order. `would_regroup` says that only rounding forbids a reduction.
    Serial { would_regroup: bool },
}

fn name(values: &Values, parameter: Value) -> String {
    values.name(parameter).map_or("a value".into(), |name| format!("`{name}`"))
}

pub fn classify(values: &Values, construct: &Instruction) -> Vec<Carried> {
    let Some(inner) = construct.as_loop() else { return Vec::new() };
    let classify = |position| match reductions::combination(values, inner, position) {
        Some(combination) if inner.hints.regroup || !values.primitive(inner.parameters[position]).is_float() => {
            Carried::Reduction(combination)
        }
        found => Carried::Serial { would_regroup: found.is_some() },
    };
    (0..inner.parameters.len()).map(classify).collect()
}

/// The lanes of a condition that is carried. Most conditions come from comparing 64-bit values.
const MASK: Primitive = Primitive::I64;

impl Carried {
    pub fn is_serial(&self) -> bool {
        matches!(self, Self::Serial { .. })
    }

    pub fn explain(self, values: &Values, parameter: Value) -> Obstacle {
        match self {
            Self::Serial { would_regroup: true } => {
                format!(
                    "{} must take in the elements in order, to round as Python does; `fastmath=True` would allow another order",
                    name(values, parameter)
                )
            }
            _ => format!("each iteration needs {} from the one before", name(values, parameter)),
        }
    }

    pub fn parameter(self, values: &mut Values, original: Value, lanes: u8) -> Value {
        let primitive = values.primitive(original);
        let ty = if self.is_serial() {
            primitive.into()
        } else {
            (if primitive == Primitive::Bool { MASK } else { primitive }).vector(lanes)
        };
        let parameter = values.anchored(ty);
        values.inherit_name(parameter, original);
        parameter
    }

    /// The value with which the vector loop starts.
    pub fn start(self, values: &mut Values, initial: Value, lanes: u8) -> Value {
        let Self::Reduction(combination) = self else { return initial };
        let primitive = values.primitive(initial);
        let ty = (if primitive == Primitive::Bool { MASK } else { primitive }).vector(lanes);
        combination.neutral(values, ty, initial)
    }

    /// The scalar that follows from the vector loop's result.
    pub fn finish(self, values: &mut Values, mut result: Value, initial: Value) -> Value {
        let Self::Reduction(combination) = self else { return result };
        let primitive = values.primitive(result);
        let has_vector_form = !matches!(combination, Combination::Operation(op) if !has_vector_form(op, primitive));
        while has_vector_form && values.ty(result).registers() > 1 {
            let half = primitive.vector(values.ty(result).lanes / 2);
            let [lower, upper] = [0, 1].map(|which| values.pure(Op::Half(which), half, &[result]));
            result = combination.apply(values, lower, upper);
        }
        let mut partials: Vec<_> = (0..values.ty(result).lanes).map(|lane| values.extract(result, lane)).collect();
        while partials.len() > 1 {
            let upper = partials.split_off(partials.len() / 2);
            partials
                .iter_mut()
                .zip(upper)
                .for_each(|(partial, other)| *partial = combination.apply(values, *partial, other));
        }
        let total = values.convert(partials[0], values.primitive(initial));
        combination.apply(values, initial, total)
    }
}

impl Vectoriser<'_> {
    /// Translates the loop's body, and returns the arguments for the next group.
    pub(super) fn iteration(
        &mut self,
        original: &Loop,
        carried: &[Carried],
        parameters: &[Value],
    ) -> Result<Operands, Obstacle> {
        let reductions =
            original.parameters.iter().zip(parameters).zip(carried).filter(|(_, carried)| !carried.is_serial());
        self.translations.extend(reductions.map(|((&original, &parameter), _)| (original, Lanes::Varying(parameter))));
        let outcome = self.instructions(&original.body);
        original.parameters.iter().for_each(|&parameter| _ = self.translate_value(parameter));
        if let Some(position) = self.recurrences.obstacle {
            return Err(carried[position].explain(self.values, original.parameters[position]));
        }
        outcome?;
        let exit = self.exits.remove(&original.label).ok_or("it never reaches a second iteration")?;
        let next = |((&(lanes, primitive), &parameter), carried): ((&(Lanes, Primitive), &Value), &Carried)| {
            if carried.is_serial() {
                self.lane(lanes, self.lanes - 1, primitive)
            } else {
                self.carry(lanes, self.values.ty(parameter))
            }
        };
        Ok(exit.values.iter().zip(parameters).zip(carried).map(next).collect())
    }
}
