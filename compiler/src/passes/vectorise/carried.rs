//! Values that pass from one iteration to the next.

use rustc_hash::FxHashMap;

use super::lanes::Lanes;
use super::{Obstacle, Vectoriser};
use crate::emit::has_vector_form;
use crate::ir::{Instruction, Kind, Label, Loop, Op, Operands, Primitive, Value, Values};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Combination {
    Operation(Op),
    /// `x if x < best else best` of floats, or with `>` if it is the greater that is kept.
    Extreme {
        keeps_greater: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Carried {
    /// Each lane keeps a result of its own, and they are combined after the loop.
    Reduction(Combination),
    /// It stays a scalar, and takes in the lanes in order. `would_regroup` says that only rounding forbids a reduction.
    Serial { would_regroup: bool },
}

/// How a value depends on the parameter in question.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Unrelated,
    /// The parameter, combined with unrelated values.
    Partial,
    Other,
}

struct ReductionSearch<'a> {
    values: &'a Values,
    roles: FxHashMap<Value, Role>,
    combination: Option<Combination>,
    /// The role that each argument of a jump to a label must have, once that is known.
    targets: FxHashMap<Label, Option<Vec<Role>>>,
}

fn name(values: &Values, parameter: Value) -> String {
    values.name(parameter).map_or("a value".into(), |name| format!("`{name}`"))
}

pub fn classify(values: &Values, construct: &Instruction) -> Vec<Carried> {
    let Some(inner) = construct.as_loop() else { return Vec::new() };
    let classify = |position| match ReductionSearch::run(values, inner, position) {
        Some(combination) if inner.hints.regroup || !values.primitive(inner.parameters[position]).is_float() => {
            Carried::Reduction(combination)
        }
        found => Carried::Serial { would_regroup: found.is_some() },
    };
    (0..inner.parameters.len()).map(classify).collect()
}

impl ReductionSearch<'_> {
    fn run(values: &Values, inner: &Loop, position: usize) -> Option<Combination> {
        let roles = [(inner.parameters[position], Role::Partial)].into_iter().collect();
        let required = (0..inner.parameters.len())
            .map(|each| if each == position { Role::Partial } else { Role::Unrelated })
            .collect();
        let mut search = ReductionSearch {
            values,
            roles,
            combination: None,
            targets: [(inner.label, Some(required))].into_iter().collect(),
        };
        search.body(&inner.body)?;
        search.combination
    }

    fn body(&mut self, body: &[Instruction]) -> Option<()> {
        for instruction in body {
            let roles: Vec<_> = instruction.arguments.iter().map(|&argument| self.role(argument)).collect();
            let mut passed = 0;
            match &instruction.kind {
                // Code that leaves the loop runs only in the scalar replay.
                Kind::Raise(_) => continue,
                Kind::Jump(label) => {
                    let Some(required) = self.targets.get_mut(label) else { continue };
                    (*required.get_or_insert_with(|| roles.clone()) == roles).then_some(())?;
                    continue;
                }
                Kind::Loop(inner) => {
                    passed = inner.parameters.len();
                    let initial = roles[roles.len() - passed..].to_vec();
                    self.roles.extend(inner.parameters.iter().copied().zip(initial.iter().copied()));
                    self.targets.insert(inner.label, Some(initial));
                }
                _ => self.targets.extend(instruction.label().map(|label| (label, None))),
            }
            roles[..roles.len() - passed].iter().all(|&role| role == Role::Unrelated).then_some(())?;
            instruction.bodies().iter().try_for_each(|inner| self.body(inner))?;
            let yielded = instruction.label().and_then(|label| self.targets.remove(&label)).flatten();
            self.roles.extend(instruction.results.iter().copied().zip(yielded.into_iter().flatten()));
        }
        Some(())
    }

    fn role(&mut self, value: Value) -> Role {
        if let Some(&known) = self.roles.get(&value) {
            return known;
        }
        let Some((op, operands)) = self.values.operation(value) else { return Role::Unrelated };
        let roles: Vec<_> = operands.iter().map(|&operand| self.role(operand)).collect();
        use Role::{Other, Partial, Unrelated};
        let found = match (op, &roles[..]) {
            _ if roles.iter().all(|&role| role == Unrelated) => Err(Unrelated),
            (Op::Select, [Unrelated, Partial, Partial]) => Err(Partial),
            (Op::Select, [Other, Unrelated, Partial]) => match self.values.matching(Op::Less, operands[0]) {
                Some([a, b]) if [a, b] == operands[1..] => Ok(Combination::Extreme { keeps_greater: false }),
                Some([a, b]) if [b, a] == operands[1..] => Ok(Combination::Extreme { keeps_greater: true }),
                _ => Err(Other),
            },
            (Op::Subtract, [Partial, Unrelated]) => Ok(Combination::Operation(Op::Add)),
            (
                Op::Add | Op::Multiply | Op::And | Op::Or | Op::Xor | Op::Minimum | Op::Maximum,
                [Partial, Unrelated] | [Unrelated, Partial],
            ) => Ok(Combination::Operation(op)),
            _ => Err(Other),
        };
        let role = found.map_or_else(
            |role| role,
            |found| if *self.combination.get_or_insert(found) == found { Partial } else { Other },
        );
        self.roles.insert(value, role);
        role
    }
}

impl Combination {
    fn apply(self, values: &mut Values, best: Value, other: Value) -> Value {
        match self {
            Self::Operation(op) => values.binary(op, best, other),
            Self::Extreme { keeps_greater } => {
                let is_better = if keeps_greater { values.less(best, other) } else { values.less(other, best) };
                values.select(is_better, other, best)
            }
        }
    }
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
        match (combination, primitive.is_float()) {
            (Combination::Operation(Op::Add), true) => values.float(ty, -0.0),
            (Combination::Operation(Op::Multiply), true) => values.float(ty, 1.0),
            (Combination::Operation(Op::Multiply), false) => values.constant(ty, 1),
            (Combination::Operation(Op::And), _) => values.constant(ty, u64::MAX),
            (Combination::Operation(Op::Add | Op::Or | Op::Xor), _) => values.zero(ty),
            _ => values.splat(initial, lanes),
        }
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
        let reductions = original.parameters.iter().zip(parameters).zip(carried).filter(|(_, carried)| !carried.is_serial());
        self.translations.extend(reductions.map(|((&original, &parameter), _)| (original, Lanes::Varying(parameter))));
        let outcome = self.instructions(&original.body);
        original.parameters.iter().for_each(|&parameter| _ = self.translate_value(parameter));
        if let Some(position) = self.recurrences.obstacle {
            return Err(carried[position].explain(self.values, original.parameters[position]));
        }
        outcome?;
        let exit = self.exits.remove(&original.label).ok_or("it never reaches a second iteration")?;
        let next = |((&(lanes, primitive), &parameter), carried): ((&(Lanes, Primitive), &Value), &Carried)| {
            if carried.is_serial() { self.lane(lanes, self.lanes - 1, primitive) } else { self.carry(lanes, self.values.ty(parameter)) }
        };
        Ok(exit.values.iter().zip(parameters).zip(carried).map(next).collect())
    }
}
