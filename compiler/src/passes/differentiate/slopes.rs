//! The derivative of each operation, for both modes.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Level, Op, Primitive, Value, Values};

/// What a derivative is multiplied by on its way through an operation.
#[derive(Clone, Copy)]
pub enum Factor {
    One,
    MinusOne,
    Times(Value),
    /// Here it is the factor that keeps the product zero.
    Scaling(Value),
    /// One if the condition has this value, and otherwise zero.
    When(Value, bool),
}

/// Whether a value of this type in memory has a derivative. Containers hold and move their floats as words.
pub fn has_derivative(primitive: Primitive) -> bool {
    primitive.is_float() || matches!(primitive, Primitive::I64 | Primitive::U64)
}

pub fn derivative_type(values: &Values, value: Value) -> Primitive {
    if values.primitive(value) == Primitive::F32 { Primitive::F32 } else { Primitive::F64 }
}

/// The zero that adding leaves everything as it is.
pub fn no_change(values: &mut Values, value: Value) -> Value {
    values.float(derivative_type(values, value), -0.0)
}

/// The operands of a pure value whose derivatives reach it.
pub fn carrying(values: &Values, value: Value, level: Level) -> &[Value] {
    let Some((op, operands)) = values.operation(value) else { return &[] };
    // The word of a float32 goes by way of `U32`.
    let is_word = |value| matches!(values.primitive(value), Primitive::I64 | Primitive::U64 | Primitive::U32);
    let is_float = |value| values.primitive(value).is_float();
    match op {
        Op::Bitcast => operands,
        Op::Select => &operands[1..],
        Op::Convert if [is_float(value), is_float(operands[0])] == [true; 2] => operands,
        Op::Convert if is_word(value) && is_word(operands[0]) => operands,
        _ if !is_float(value) => &[],
        Op::Hold(own) if own == level => &[],
        Op::Slope(own) if own == level => &operands[..2],
        Op::Hold(_) | Op::Slope(_) | Op::CopySign => &operands[..1],
        Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Fma | Op::Scale => operands,
        Op::Negate | Op::Absolute | Op::Sqrt => operands,
        _ => &[],
    }
}

/// Each operand that [`carrying`] gives, with its factor.
pub fn partials(values: &mut Values, value: Value, level: Level) -> SmallVec<[(Value, Factor); 3]> {
    let carriers = SmallVec::<[Value; 3]>::from(carrying(values, value, level));
    let Some((op, operands)) = values.operation(value).filter(|_| !carriers.is_empty()) else { return smallvec![] };
    let (ty, operands) = (values.ty(value), SmallVec::<[Value; 3]>::from(operands));
    let site = values.site_of(value);
    let site = std::mem::replace(&mut values.site, site);
    let factors: SmallVec<[Factor; 3]> = match (op, &operands[..]) {
        (Op::Select, &[condition, ..]) => smallvec![Factor::When(condition, true), Factor::When(condition, false)],
        (Op::Subtract, _) => smallvec![Factor::One, Factor::MinusOne],
        (Op::Negate, _) => smallvec![Factor::MinusOne],
        (Op::Multiply | Op::Fma, &[a, b, ..]) => smallvec![Factor::Times(b), Factor::Times(a), Factor::One],
        (Op::Scale, &[a, b]) => smallvec![Factor::Times(b), Factor::Scaling(a)],
        (Op::Slope(_), &[_, _, slope]) => smallvec![Factor::One, Factor::Times(slope)],
        (Op::Divide, &[a, b]) => {
            let one = values.float(ty, 1.0);
            let inverse = values.binary(Op::Divide, one, b);
            let (ratio, negated) = (values.multiply(a, inverse), values.unary(Op::Negate, inverse));
            smallvec![Factor::Times(inverse), Factor::Times(values.multiply(ratio, negated))]
        }
        (Op::Sqrt, _) => {
            let half = values.float(ty, 0.5);
            smallvec![Factor::Times(values.binary(Op::Divide, half, value))]
        }
        // At zero it is the slope from the right, which agrees with a test of `x < 0` beside it.
        (Op::Absolute | Op::CopySign, &[x, ref sign @ ..]) => {
            let (zero, one) = (values.zero(ty), values.float(ty, 1.0));
            let rising = sign.first().map_or(one, |&sign| values.binary(Op::CopySign, one, sign));
            let (is_negative, falling) = (values.less(x, zero), values.unary(Op::Negate, rising));
            smallvec![Factor::Times(values.select(is_negative, falling, rising))]
        }
        _ => smallvec![Factor::One; 2],
    };
    values.site = site;
    carriers.into_iter().zip(factors).collect()
}

/// A derivative times a factor, in the type of the derivative of `target`.
pub fn apply(values: &mut Values, factor: Factor, derivative: Value, target: Value) -> Value {
    let product = match factor {
        Factor::One => derivative,
        Factor::MinusOne => values.unary(Op::Negate, derivative),
        Factor::Times(slope) => scale(values, derivative, slope),
        Factor::Scaling(slope) => scale(values, slope, derivative),
        Factor::When(condition, side) => {
            let zero = values.zero(values.ty(derivative));
            if side { values.select(condition, derivative, zero) } else { values.select(condition, zero, derivative) }
        }
    };
    values.convert(product, derivative_type(values, target))
}

/// [`Op::Scale`], unless a constant shows that a product does the same.
fn scale(values: &mut Values, amount: Value, slope: Value) -> Value {
    let is_finite = |value| values.as_float(value).is_some_and(f64::is_finite);
    let is_tame =
        is_finite(slope) || values.matching(Op::Select, slope).is_some_and(|[_, a, b]| is_finite(a) && is_finite(b));
    match values.as_float(amount) {
        Some(0.0) => amount,
        known => values.binary(if known.is_some() || is_tame { Op::Multiply } else { Op::Scale }, amount, slope),
    }
}
