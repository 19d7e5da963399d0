//! The operations from which pure values are made.

use super::Level;

/// An operation that is defined for all inputs. Signedness comes from the operands' type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Subtract,
    Multiply,
    /// For integers it rounds toward zero and wraps, and a divisor of 0 counts as 1.
    Divide,
    /// Integers only: what `Divide` leaves over.
    Remainder,
    Negate,
    Absolute,
    And,
    Or,
    Xor,
    Not,
    /// The count is a scalar `I32`, and only counts below the type's width have a defined result.
    ShiftLeft,
    ShiftRight,
    /// Integers only; a float minimum is a `Select`, which says what happens to NaN.
    Minimum,
    Maximum,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Rint,
    CopySign,
    Fma,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    /// Whether the operation on two scalar `I64` would wrap. A guard before a loop can rule these out, and
    /// `expand-overflow` spells the rest with other operations.
    AddOverflows,
    SubtractOverflows,
    MultiplyOverflows,
    /// A `Bool` chooses between whole values, and a mask of the same width between lanes.
    Select,
    /// Integers wrap, floats saturate to integers, and anything but 0 is true.
    Convert,
    Bitcast,
    /// An element of the table at this byte offset of the constants.
    Lookup(u32),
    /// Its first operand, which is usually equal to the constant that is its second.
    Expect,
    /// Its operand, which is almost never true.
    Rarely,
    /// Only as the offset of a load or store: `start` bytes past its operand, from which `reach` bytes are in the buffer.
    Within {
        start: u16,
        reach: u16,
    },
    Splat,

    /// Its first operand. The derivative of this level adds that of the second, times the third.
    Slope(Level),
    /// Its operand, which the derivative of this level takes as a constant.
    Hold(Level),
    /// Its operand, for whose further use no derivative has a rule.
    Opaque,
    /// The product, but zero wherever the first operand is. Like the three above, it is gone after `differentiate`.
    Scale,

    /// A vector of one scalar operand for each lane.
    Pack,
    Extract(u8),
    /// The lower (0) or upper (1) half of a vector of several registers.
    Half(u8),
    /// The lanes from last to first.
    Reverse,
    /// Whether some lane of a mask is set.
    Any,
}

impl Op {
    /// For a test for overflow, the operation that it is about.
    pub fn overflowing(self) -> Option<Self> {
        match self {
            Self::AddOverflows => Some(Self::Add),
            Self::SubtractOverflows => Some(Self::Subtract),
            Self::MultiplyOverflows => Some(Self::Multiply),
            _ => None,
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual | Self::Less | Self::LessEqual)
    }
}
