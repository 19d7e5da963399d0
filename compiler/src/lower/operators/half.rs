//! float16, which is held as the float32 of the same value and rounded after each operation.

use crate::ir::{self, Op, Primitive};
use crate::lower::Lowering;

const LARGEST: f64 = 65504.0;
/// The factor between a float32 and a float16 that have the same exponent bits.
const EXPONENT_SHIFT: f64 = (1u128 << 112) as f64;

impl Lowering<'_> {
    /// The nearest float16 to a number, rounding once.
    pub(in crate::lower) fn round_to_half(&mut self, word: ir::Value) -> ir::Value {
        let values = &mut self.values;
        let wide = values.convert(word, Primitive::F64);
        let magnitude = values.unary(Op::Absolute, wide);
        let [smallest_normal, largest, infinity, unit] =
            [2f64.powi(-14), LARGEST, f64::INFINITY, 2f64.powi(42)].map(|x| values.float(Primitive::F64, x));
        let (is_subnormal, is_huge) = (values.less(magnitude, smallest_normal), values.less(largest, magnitude));
        let clamped = values.select(is_subnormal, smallest_normal, magnitude);
        let clamped = values.select(is_huge, largest, clamped);
        // Adding this power of two leaves just the eleven bits of a float16.
        let bits = values.bitcast(clamped, Primitive::I64);
        let exponent = values.with_constant(Op::And, bits, 0x7ff << 52);
        let power = values.bitcast(exponent, Primitive::F64);
        let magic = values.multiply(power, unit);
        let sum = values.add(magnitude, magic);
        let rounded = values.subtract(sum, magic);
        let overflows = values.less(largest, rounded);
        let limited = values.select(overflows, infinity, rounded);
        let signed = values.binary(Op::CopySign, limited, wide);
        values.convert(signed, Primitive::F32)
    }

    pub(in crate::lower) fn half_from_bits(&mut self, bits: ir::Value) -> ir::Value {
        let values = &mut self.values;
        let bits = values.convert(bits, Primitive::I32);
        let (sign, rest) = (values.with_constant(Op::And, bits, 0x8000), values.with_constant(Op::And, bits, 0x7fff));
        let (sign, moved) =
            (values.with_constant(Op::ShiftLeft, sign, 16), values.with_constant(Op::ShiftLeft, rest, 13));
        let (unscaled, factor) = (values.bitcast(moved, Primitive::F32), values.float(Primitive::F32, EXPONENT_SHIFT));
        let scaled = values.multiply(unscaled, factor);
        let (finite, special) =
            (values.bitcast(scaled, Primitive::I32), values.with_constant(Op::Or, moved, 0x7f80_0000));
        let is_finite = values.with_constant(Op::Less, rest, 0x7c00);
        let magnitude = values.select(is_finite, finite, special);
        let result = values.or(magnitude, sign);
        values.bitcast(result, Primitive::F32)
    }

    pub(in crate::lower) fn half_to_bits(&mut self, half: ir::Value) -> ir::Value {
        let factor = self.values.float(Primitive::F32, EXPONENT_SHIFT.recip());
        let scaled = self.values.multiply(half, factor);
        let (bits, values) = (self.bits_of(scaled, Primitive::U32), &mut self.values);
        let (sign, rest) =
            (values.with_constant(Op::ShiftRight, bits, 16), values.with_constant(Op::ShiftRight, bits, 13));
        let (sign, rest) = (values.with_constant(Op::And, sign, 0x8000), values.with_constant(Op::And, rest, 0x7fff));
        let result = values.or(sign, rest);
        values.convert(result, Primitive::U16)
    }
}
