//! Evaluates operations on constants, with exactly the result that the emitted code would give.

use super::{Op, Primitive, Range, Ty, Value, Values};

impl Values {
    /// The result, if every operand is a constant. Constant vectors are uniform, so they fold too.
    pub(super) fn fold(&mut self, op: Op, ty: Ty, operands: &[Value]) -> Option<Value> {
        if operands.iter().any(|&operand| self.bits(operand).is_none()) {
            return None;
        }
        let first = operands[0];
        let bits = match op {
            Op::Lookup(_) | Op::Pack | Op::Select => return None,
            Op::Expect
            | Op::Rarely
            | Op::Splat
            | Op::Extract(_)
            | Op::Half(_)
            | Op::Reverse
            | Op::Bitcast
            | Op::Any => self.bits(first)?,
            Op::Convert => return self.fold_conversion(first, ty),
            _ if op.is_comparison() => {
                let order = match self.as_float(first) {
                    Some(left) => left.partial_cmp(&self.as_float(operands[1])?),
                    None => self.as_integer(first).partial_cmp(&self.as_integer(operands[1])),
                };
                let holds = match op {
                    Op::Equal => order.is_some_and(|order| order.is_eq()),
                    Op::NotEqual => order.is_none_or(|order| order.is_ne()),
                    Op::Less => order.is_some_and(|order| order.is_lt()),
                    _ => order.is_some_and(|order| order.is_le()),
                };
                if holds { u64::MAX } else { 0 }
            }
            _ if ty.primitive.is_float() => {
                let result = self.fold_float(op, ty.primitive, operands)?;
                return Some(self.float(ty, result));
            }
            _ => self.fold_integer(op, ty.primitive, operands)? as u64,
        };
        Some(self.constant(ty, bits))
    }

    fn fold_conversion(&mut self, value: Value, ty: Ty) -> Option<Value> {
        let to = ty.primitive;
        Some(match (self.as_float(value), self.as_integer(value)) {
            (Some(x), _) if to.is_float() => self.float(ty, x),
            (Some(x), _) if to == Primitive::Bool => self.bool(x != 0.0),
            (Some(x), _) => self.constant(ty, (x as i128).clamp(Range::of(to).low, Range::of(to).high) as u64),
            // Going through a float64 would round twice.
            (_, Some(n)) if to == Primitive::F32 => self.float(ty, f64::from(n as f32)),
            (_, Some(n)) if to == Primitive::F64 => self.float(ty, n as f64),
            (_, Some(n)) if to == Primitive::Bool => self.bool(n != 0),
            (_, n) => self.constant(ty, n? as u64),
        })
    }

    /// A float64 is wide enough that rounding its result gives the float32 operation's, except for `Fma`.
    fn fold_float(&self, op: Op, primitive: Primitive, operands: &[Value]) -> Option<f64> {
        let (a, b) = (self.as_float(operands[0])?, self.as_float(*operands.last()?)?);
        Some(match op {
            Op::Add => a + b,
            Op::Subtract => a - b,
            Op::Multiply => a * b,
            Op::Divide => a / b,
            Op::Negate => -a,
            Op::Absolute => a.abs(),
            Op::Sqrt => a.sqrt(),
            Op::Floor => a.floor(),
            Op::Ceil => a.ceil(),
            Op::Trunc => a.trunc(),
            Op::Rint => a.round_ties_even(),
            Op::CopySign => a.copysign(b),
            Op::Fma if primitive == Primitive::F32 => {
                f64::from((a as f32).mul_add(self.as_float(operands[1])? as f32, b as f32))
            }
            Op::Fma => a.mul_add(self.as_float(operands[1])?, b),
            _ => return None,
        })
    }

    fn fold_integer(&self, op: Op, primitive: Primitive, operands: &[Value]) -> Option<i128> {
        let (a, b) = (self.as_integer(operands[0])?, self.as_integer(*operands.last()?)?);
        let width = 8 * primitive.size() as u32;
        let pattern = a as u64 & (u64::MAX >> (64 - width));
        Some(match op {
            Op::Add => a + b,
            Op::Subtract => a - b,
            Op::Multiply => a.wrapping_mul(b),
            Op::Divide => a.checked_div(b).unwrap_or(a),
            Op::Remainder => a.checked_rem(b).unwrap_or(0),
            Op::Negate => -a,
            Op::Absolute => a.abs(),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Not => !a,
            Op::ShiftLeft => a << (b as u32 % width),
            Op::ShiftRight => a >> (b as u32 % width),
            Op::Minimum => a.min(b),
            Op::Maximum => a.max(b),
            Op::CountOnes => pattern.count_ones().into(),
            Op::LeadingZeros => (pattern.leading_zeros() - (64 - width)).into(),
            Op::TrailingZeros => pattern.trailing_zeros().min(width).into(),
            _ => return None,
        })
    }
}
