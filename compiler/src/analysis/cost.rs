//! Rough costs, in cycles of a processor that runs about four simple instructions in each.

use rustc_hash::FxHashSet;

use crate::ir::{Mark, Op, Primitive, Value, Values};

const SIMPLE: f64 = 0.3;
const FLOAT: f64 = 0.45;

/// The share of a cycle that computing one pure value takes when nothing waits for it.
pub fn of_value(values: &Values, value: Value) -> f64 {
    let Some((op, operands)) = values.operation(value) else { return 0.0 };
    let (ty, operand_ty) = (values.ty(value), values.ty(operands[0]));
    let has_constant_operand = operands.last().is_some_and(|&last| values.bits(last).is_some());
    let each = match (op, ty.primitive) {
        (Op::Expect | Op::Rarely | Op::Extract(0), _) => return 0.0,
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
