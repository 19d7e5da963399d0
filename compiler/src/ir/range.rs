//! Intervals of integer values, computed once as each value is made.

use super::{Op, Primitive, Value, Values};

/// Inclusive bounds. For a vector they hold in every lane, and for a float they mean nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    /// The length of an axis.
    pub const LENGTH: Self = Self { low: 0, high: i64::MAX as i128 };

    pub fn of(primitive: Primitive) -> Self {
        let bits = 8 * primitive.size();
        match primitive {
            Primitive::Bool => Self { low: 0, high: 1 },
            _ if primitive.is_signed() => Self { low: -(1 << (bits - 1)), high: (1 << (bits - 1)) - 1 },
            _ => Self { low: 0, high: (1 << bits) - 1 },
        }
    }

    pub(super) fn of_constant(primitive: Primitive, bits: u64) -> Self {
        let value = if primitive.is_signed() { i128::from(bits as i64) } else { i128::from(bits) };
        Self { low: value, high: value }
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Whether it is that of a bool, or of the tag of a union.
    pub fn is_like_a_tag(self) -> bool {
        self.low == 0 && self.high < 64
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> i128 {
        self.high.max(-self.low)
    }
}

impl Values {
    /// Bounds of an operation's result.
    pub(super) fn result_range(&self, op: Op, primitive: Primitive, operands: &[Value]) -> Range {
        let full = Range::of(primitive);
        if !primitive.is_integer() {
            return full;
        }
        // A result that may not fit may have wrapped to anything.
        self.exact_range(op, operands).filter(|&range| full.contains(range)).unwrap_or(full)
    }

    /// Bounds of an integer operation's result before it wraps.
    pub fn exact_range(&self, op: Op, operands: &[Value]) -> Option<Range> {
        let (a, b) = (self.range(operands[0]), self.range(*operands.last()?));
        let (low, high) = match op {
            Op::Add => (a.low + b.low, a.high + b.high),
            Op::Subtract => (a.low - b.high, a.high - b.low),
            Op::Negate => (-a.high, -a.low),
            Op::Absolute => (0, a.magnitude()),
            Op::Multiply => {
                let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
                let products = corners.map(|(x, y)| x.saturating_mul(y));
                (*products.iter().min()?, *products.iter().max()?)
            }
            Op::Divide if b.low > 0 => ((a.low / b.low).min(0), (a.high / b.low).max(0)),
            Op::Divide if a.low >= 0 && b.low >= 0 => (0, a.high),
            Op::Remainder => {
                let bound = (b.magnitude() - 1).max(0);
                (a.low.clamp(-bound, 0), a.high.clamp(0, bound))
            }
            Op::And if a.low >= 0 && b.low >= 0 => (0, a.high.min(b.high)),
            Op::And if a.low >= 0 => (0, a.high),
            Op::And if b.low >= 0 => (0, b.high),
            Op::Or | Op::Xor if a.low >= 0 && b.low >= 0 => (0, (1 << (128 - (a.high | b.high).leading_zeros())) - 1),
            Op::ShiftLeft | Op::ShiftRight => {
                let width = 8 * self.primitive(operands[0]).size() as i128;
                let count = self.as_integer(operands[1]).filter(|count| (0..width).contains(count))?;
                if op == Op::ShiftLeft { (a.low << count, a.high << count) } else { (a.low >> count, a.high >> count) }
            }
            Op::Minimum => (a.low.min(b.low), a.high.min(b.high)),
            Op::Maximum => (a.low.max(b.low), a.high.max(b.high)),
            Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros => (0, 64),
            Op::Select => return Some(self.range(operands[1]).union(b)),
            Op::Convert if !self.primitive(operands[0]).is_float() => return Some(a),
            Op::Expect => return Some(a),
            _ => return None,
        };
        Some(Range { low, high })
    }
}
