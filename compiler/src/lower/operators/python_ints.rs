//! Python's `int`: exact while compiling, and 64 bits at run time.
//!
//! Masking to 64 bits, as hashes do, gives a number that may be above 2**63. Such an int is read as
//! unsigned, and so is what is made from it for as long as the result cannot be negative.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::ir::{self, Op, Primitive, Range};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop};
use crate::syntax::BinaryOp;
use crate::types::{Constant, Scalar};

/// Bits in an integer that is computed while compiling.
const CONSTANT_BITS: u64 = 4096;

/// The result, unless it raises or is too large.
fn evaluate(op: BinaryOp, a: &BigInt, b: &BigInt) -> Option<BigInt> {
    let count = || b.to_u32().filter(|&count| u64::from(count) <= CONSTANT_BITS);
    let remainder = || (!b.is_zero()).then(|| ((a % b) + b) % b);
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::FloorDivide => (a - remainder()?) / b,
        BinaryOp::Remainder => remainder()?,
        BinaryOp::Power => a.pow(count().filter(|&count| u64::from(count) * a.bits() <= 2 * CONSTANT_BITS)?),
        BinaryOp::ShiftLeft => a << count()?,
        BinaryOp::ShiftRight => a >> count()?,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Divide | BinaryOp::MatrixMultiply => return None,
    };
    (result.bits() <= CONSTANT_BITS).then_some(result)
}

impl Lowering<'_> {
    pub(super) fn exact_value(&self, value: &Value) -> Option<BigInt> {
        match value.as_constant() {
            Some(Constant::BigInt(big)) => Some((**big).clone()),
            _ => self.known_integer(value).map(BigInt::from),
        }
    }

    pub(in crate::lower) fn too_large(&self) -> Stop {
        let hint = "a Python int has 64 bits in a kernel; use a float, or mask it with `& 0xFFFFFFFFFFFFFFFF`";
        self.error("integer-size", "this integer does not fit in 64 bits", hint)
    }

    pub(super) fn binary_python_ints(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Flow<Value> {
        let exact = [left, right].map(|operand| self.exact_value(operand));
        if let [Some(a), Some(b)] = &exact
            && let Some(result) = evaluate(op, a, b)
        {
            return Ok(self.exact_int(&result));
        }
        if op == BinaryOp::Remainder && exact[1] == Some(BigInt::from(1) << 64) {
            return self.cast(left, Scalar::UNSIGNED_INT);
        }
        let (left, right) = (self.low_bits(op, left)?, self.low_bits(op, right)?);
        let [a_unsigned, b_unsigned] = [&left, &right].map(|operand| operand.as_scalar() == Some(Scalar::UNSIGNED_INT));
        let [a_natural, b_natural] = [&left, &right].map(|operand| self.values.range(operand.words[0]).low >= 0);
        let is_unsigned = (a_unsigned || b_unsigned)
            && match op {
                BinaryOp::Subtract => false,
                BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => true,
                BinaryOp::ShiftLeft | BinaryOp::ShiftRight | BinaryOp::Power => a_unsigned,
                _ => a_natural && b_natural,
            };
        if matches!(op, BinaryOp::FloorDivide | BinaryOp::Remainder) && (a_unsigned || b_unsigned) && !is_unsigned {
            return self.divide_mixed_ints(op, &left, &right);
        }
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) {
            let is_valid = self.is_natural(right.words[0]);
            self.check(is_valid, "ValueError", "negative shift count", &[])?;
        }
        let scalar = if is_unsigned { Scalar::UNSIGNED_INT } else { Scalar::INT };
        let (a, b) = (self.cast(&left, scalar)?, self.cast(&right, scalar)?);
        let result = self.compute(op, &a, &b, scalar)?;
        if self.frame().options.raise_on_overflow && !self.in_library() {
            self.check_overflow(op, &left, &right, &result)?;
        }
        let fits_signed = Range::of(Primitive::I64).contains(self.values.range(result.words[0]));
        if fits_signed { self.cast(&result, Scalar::INT) } else { Ok(result) }
    }

    fn is_natural(&mut self, word: ir::Value) -> ir::Value {
        let zero = self.values.zero(self.values.ty(word));
        self.values.less_equal(zero, word)
    }

    /// An operand beyond 64 bits as its low bits, where those decide the low bits of the result.
    fn low_bits(&mut self, op: BinaryOp, operand: &Value) -> Flow<Value> {
        let Some(Constant::BigInt(big)) = operand.as_constant() else { return Ok(operand.clone()) };
        let wraps = matches!(
            op,
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor
        );
        if !wraps || self.frame().options.raise_on_overflow {
            return Err(self.too_large());
        }
        let low = self.exact_int(&(&**big & BigInt::from(u64::MAX)));
        if big.is_negative() { self.cast(&low, Scalar::INT) } else { Ok(low) }
    }

    /// `//` or `%` of an unsigned int and one that may be negative.
    fn divide_mixed_ints(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Flow<Value> {
        let [a_natural, b_natural] = [left, right].map(|operand| self.is_natural(operand.words[0]));
        let are_natural = self.values.and(a_natural, b_natural);
        self.conditional(are_natural, |this, are_natural| {
            let scalar = if are_natural { Scalar::UNSIGNED_INT } else { Scalar::INT };
            let (a, b) = (this.checked_integer(left, scalar)?, this.checked_integer(right, scalar)?);
            let result = this.compute(op, &a, &b, scalar)?;
            this.cast(&result, Scalar::INT)
        })
    }

    /// Repeats the operation in floating point: a result that wrapped is off by a multiple of 2**64.
    fn check_overflow(&mut self, op: BinaryOp, left: &Value, right: &Value, result: &Value) -> Flow<()> {
        let float = Scalar::numpy(crate::types::Number::Float64);
        let (a, b, actual) = (self.cast(left, float)?, self.cast(right, float)?, self.cast(result, float)?);
        let estimate = match op {
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Power | BinaryOp::FloorDivide => {
                self.compute(op, &a, &b, float)?.words[0]
            }
            BinaryOp::ShiftLeft => {
                let (count, limit) = (self.values.convert(right.words[0], Primitive::I64), self.values.int(100));
                let count = self.values.binary(Op::Minimum, count, limit);
                let biased = self.values.with_constant(Op::Add, count, 1023);
                let bits = self.values.with_constant(Op::ShiftLeft, biased, 52);
                let scale = self.values.bitcast(bits, Primitive::F64);
                self.values.multiply(a.words[0], scale)
            }
            _ => return Ok(()),
        };
        let difference = self.values.subtract(estimate, actual.words[0]);
        let (error, tolerance) =
            (self.values.unary(Op::Absolute, difference), self.values.float(Primitive::F64, 2f64.powi(62)));
        let is_close = self.values.less(error, tolerance);
        self.check(is_close, "OverflowError", "integer overflow: the result does not fit in 64 bits", &[])
    }
}
