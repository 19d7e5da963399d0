//! Finds the carried values that only gather the iterations' results, such as sums and maxima.

use rustc_hash::FxHashMap;

use crate::ir::{Instruction, Kind, Label, Loop, Op, Primitive, Ty, Value, Values};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Combination {
    Operation(Op),
    /// `x if x < best else best` of floats, or with `>` if it is the greater that is kept.
    Extreme {
        keeps_greater: bool,
    },
}

/// How a value depends on the parameter in question.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Unrelated,
    /// The parameter, combined with unrelated values.
    Partial,
    /// Whether combining it has overflowed, or something unrelated has.
    Overflow,
    /// The greatest value that a flag or a tag can have. To set it is to take the maximum with it.
    Top,
    Other,
}

impl Role {
    fn as_operand(self) -> Self {
        if self == Self::Top { Self::Unrelated } else { self }
    }
}

struct ReductionSearch<'a> {
    values: &'a Values,
    roles: FxHashMap<Value, Role>,
    combination: Option<Combination>,
    parameter: Value,
    /// The role that each argument of a jump to a label must have, once that is known.
    targets: FxHashMap<Label, Option<Vec<Role>>>,
}

/// How a loop combines one of its parameters with each iteration's value, if that is all it does with it.
pub fn combination(values: &Values, inner: &Loop, position: usize) -> Option<Combination> {
    search(values, inner, position, None)
}

/// The same for a total of Python ints, with the position of the parameter that tells whether it has overflowed.
pub fn checked_combination(values: &Values, inner: &Loop, position: usize) -> Option<(Op, usize)> {
    let flags = (0..inner.parameters.len()).filter(|&flag| values.primitive(inner.parameters[flag]) == Primitive::Bool);
    flags.into_iter().find_map(|flag| match search(values, inner, position, Some(flag))? {
        Combination::Operation(op @ (Op::Add | Op::Multiply)) => Some((op, flag)),
        _ => None,
    })
}

fn search(values: &Values, inner: &Loop, position: usize, flag: Option<usize>) -> Option<Combination> {
    let role = |each| match () {
        () if each == position => Role::Partial,
        () if Some(each) == flag => Role::Overflow,
        () => Role::Unrelated,
    };
    let required: Vec<_> = (0..inner.parameters.len()).map(role).collect();
    let roles = inner.parameters.iter().copied().zip(required.iter().copied()).collect();
    let mut search = ReductionSearch {
        values,
        roles,
        combination: None,
        parameter: inner.parameters[position],
        targets: [(inner.label, Some(required))].into_iter().collect(),
    };
    search.body(&inner.body)?;
    search.combination
}

impl ReductionSearch<'_> {
    fn body(&mut self, body: &[Instruction]) -> Option<()> {
        for instruction in body {
            let roles: Vec<_> = instruction.arguments.iter().map(|&argument| self.role(argument)).collect();
            let mut passed = 0;
            match &instruction.kind {
                // Code that leaves the loop runs only in the scalar replay.
                Kind::Raise(_) => continue,
                Kind::Jump(label) => {
                    let Some(required) = self.targets.get(label).cloned() else { continue };
                    let pairs = roles.iter().zip(required.as_ref().unwrap_or(&roles));
                    let met = pairs.map(|(&a, &b)| self.meet(a, b)).collect::<Option<_>>()?;
                    self.targets.insert(*label, Some(met));
                    continue;
                }
                Kind::Loop(inner) => {
                    passed = inner.parameters.len();
                    let initial: Vec<_> = roles[roles.len() - passed..].iter().map(|role| role.as_operand()).collect();
                    self.roles.extend(inner.parameters.iter().copied().zip(initial.iter().copied()));
                    self.targets.insert(inner.label, Some(initial));
                }
                _ => self.targets.extend(instruction.label().map(|label| (label, None))),
            }
            roles[..roles.len() - passed].iter().all(|role| role.as_operand() == Role::Unrelated).then_some(())?;
            instruction.bodies().iter().try_for_each(|inner| self.body(inner))?;
            let yielded = instruction.label().and_then(|label| self.targets.remove(&label)).flatten();
            self.roles.extend(instruction.results.iter().copied().zip(yielded.into_iter().flatten()));
        }
        Some(())
    }

    /// The role of a value that has one or the other, as something unrelated decides.
    fn meet(&mut self, a: Role, b: Role) -> Option<Role> {
        match (a, b) {
            _ if a == b => Some(a),
            (Role::Top, Role::Partial) | (Role::Partial, Role::Top) => {
                let op = if self.values.primitive(self.parameter) == Primitive::Bool { Op::Or } else { Op::Maximum };
                let found = Combination::Operation(op);
                (*self.combination.get_or_insert(found) == found).then_some(Role::Partial)
            }
            _ => (a.as_operand() == b.as_operand()).then_some(Role::Unrelated),
        }
    }

    fn role(&mut self, value: Value) -> Role {
        let range = self.values.range(self.parameter);
        if range.is_like_a_tag()
            && self.values.ty(value) == self.values.ty(self.parameter)
            && self.values.as_integer(value) == Some(range.high)
        {
            return Role::Top;
        }
        if let Some(&known) = self.roles.get(&value) {
            return known;
        }
        let Some((op, operands)) = self.values.operation(value) else { return Role::Unrelated };
        self.values.deep_beneath(value, |it| self.roles.contains_key(&it)).into_iter().for_each(|it| _ = self.role(it));
        let roles: Vec<_> = operands.iter().map(|&operand| self.role(operand)).collect();
        use Role::{Other, Overflow, Partial, Top, Unrelated};
        let is_set = op == Op::Select && matches!(roles[..], [Unrelated, Top, Partial] | [Unrelated, Partial, Top]);
        let roles: Vec<_> = roles.into_iter().map(Role::as_operand).collect();
        let found = match (op, &roles[..]) {
            _ if is_set => Err(self.meet(Top, Partial).unwrap_or(Other)),
            _ if roles.iter().all(|&role| role == Unrelated) => Err(Unrelated),
            (Op::Select, [Unrelated, Partial, Partial]) => Err(Partial),
            (_, [Partial, Unrelated] | [Unrelated, Partial]) if op.overflowing().is_some() => Err(Overflow),
            (Op::And | Op::Or | Op::Select, _) if roles.iter().all(|role| matches!(role, Unrelated | Overflow)) => {
                Err(Overflow)
            }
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
    /// What a share of the iterations starts from, so that combining the shares with `initial` gives the whole.
    pub fn neutral(self, values: &mut Values, ty: Ty, initial: Value) -> Value {
        match (self, ty.primitive.is_float()) {
            (Self::Operation(Op::Add), true) => values.float(ty, -0.0),
            (Self::Operation(Op::Multiply), true) => values.float(ty, 1.0),
            (Self::Operation(Op::Multiply), false) => values.constant(ty, 1),
            (Self::Operation(Op::And), _) => values.constant(ty, u64::MAX),
            (Self::Operation(Op::Add | Op::Or | Op::Xor), _) => values.zero(ty),
            _ if ty.is_vector() => values.splat(initial, ty.lanes),
            _ => initial,
        }
    }

    pub fn apply(self, values: &mut Values, best: Value, other: Value) -> Value {
        match self {
            Self::Operation(op) => values.binary(op, best, other),
            Self::Extreme { keeps_greater } => {
                let is_better = if keeps_greater { values.less(best, other) } else { values.less(other, best) };
                values.select(is_better, other, best)
            }
        }
    }
}
