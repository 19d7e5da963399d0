//! Operations on scalars. An integer narrower than 32 bits is kept extended by its signedness.

use wasm_encoder::{InstructionSink, ValType};

use super::function::Emitter;
use super::value_type;
use crate::ir::{Op, Primitive, Range, Value};

/// Picks the instruction for a Wasm type, from those for `i32`, `i64` and, if given, `f32` and `f64`.
macro_rules! by_type {
    ($code:ident, $ty:expr, $i32:ident, $i64:ident $(, $f32:ident, $f64:ident)?) => {
        match $ty {
            $(ValType::F32 => $code.$f32(), ValType::F64 => $code.$f64(),)?
            ValType::I64 => $code.$i64(),
            _ => $code.$i32(),
        }
    };
}

macro_rules! by_float {
    ($code:ident, $ty:expr, $f32:ident, $f64:ident) => {
        if $ty == ValType::F32 { $code.$f32() } else { $code.$f64() }
    };
}

/// Writes an operation that is one instruction, on operands of this type.
fn instruction(mut code: InstructionSink, op: Op, primitive: Primitive) {
    let (ty, is_signed) = (value_type(primitive.into()), primitive.is_signed());
    match op {
        Op::Add => by_type!(code, ty, i32_add, i64_add, f32_add, f64_add),
        Op::Subtract => by_type!(code, ty, i32_sub, i64_sub, f32_sub, f64_sub),
        Op::Multiply => by_type!(code, ty, i32_mul, i64_mul, f32_mul, f64_mul),
        Op::Divide if is_signed => by_type!(code, ty, i32_div_s, i64_div_s),
        Op::Divide => by_type!(code, ty, i32_div_u, i64_div_u, f32_div, f64_div),
        Op::Remainder if is_signed => by_type!(code, ty, i32_rem_s, i64_rem_s),
        Op::Remainder => by_type!(code, ty, i32_rem_u, i64_rem_u),
        Op::And => by_type!(code, ty, i32_and, i64_and),
        Op::Or => by_type!(code, ty, i32_or, i64_or),
        Op::Xor => by_type!(code, ty, i32_xor, i64_xor),
        Op::ShiftLeft => by_type!(code, ty, i32_shl, i64_shl),
        Op::ShiftRight if is_signed => by_type!(code, ty, i32_shr_s, i64_shr_s),
        Op::ShiftRight => by_type!(code, ty, i32_shr_u, i64_shr_u),
        Op::CountOnes => by_type!(code, ty, i32_popcnt, i64_popcnt),
        Op::LeadingZeros => by_type!(code, ty, i32_clz, i64_clz),
        Op::TrailingZeros => by_type!(code, ty, i32_ctz, i64_ctz),
        Op::Equal => by_type!(code, ty, i32_eq, i64_eq, f32_eq, f64_eq),
        Op::NotEqual => by_type!(code, ty, i32_ne, i64_ne, f32_ne, f64_ne),
        Op::Less if is_signed => by_type!(code, ty, i32_lt_s, i64_lt_s),
        Op::Less => by_type!(code, ty, i32_lt_u, i64_lt_u, f32_lt, f64_lt),
        Op::LessEqual if is_signed => by_type!(code, ty, i32_le_s, i64_le_s),
        Op::LessEqual => by_type!(code, ty, i32_le_u, i64_le_u, f32_le, f64_le),
        Op::Negate => by_float!(code, ty, f32_neg, f64_neg),
        Op::Absolute => by_float!(code, ty, f32_abs, f64_abs),
        Op::Sqrt => by_float!(code, ty, f32_sqrt, f64_sqrt),
        Op::Floor => by_float!(code, ty, f32_floor, f64_floor),
        Op::Ceil => by_float!(code, ty, f32_ceil, f64_ceil),
        Op::Trunc => by_float!(code, ty, f32_trunc, f64_trunc),
        Op::Rint => by_float!(code, ty, f32_nearest, f64_nearest),
        Op::CopySign => by_float!(code, ty, f32_copysign, f64_copysign),
        _ => unreachable!("{op} is not one scalar instruction"),
    };
}

impl Emitter<'_> {
    pub fn scalar_operation(&mut self, op: Op, result: Primitive, operands: &[Value]) {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let primitive = self.values.primitive(first);
        match op {
            Op::Expect | Op::Rarely | Op::Within { .. } => return self.push(first),
            Op::Convert => return self.convert(first, result),
            Op::Bitcast => return self.bitcast(first, result),
            Op::Select if result.is_float() && self.extreme(operands).is_none() => return self.blend(result, operands),
            Op::Select => {
                self.push_all(&[operands[1], last, first]);
                self.code().select();
                return;
            }
            Op::Lookup(offset) => {
                self.push(first);
                self.code().i64_const(result.size() as i64).i64_mul().i64_const(offset.into()).i64_add();
                let place = self.place(self.linkage.slots.constants(), 0..result.size(), result.size() as u16);
                return self.load_scalar(result, place);
            }
            Op::Not if primitive == Primitive::Bool => {
                self.push(first);
                self.code().i32_eqz();
            }
            _ if primitive.is_integer() => self.integer_operation(op, primitive, operands),
            _ => {
                self.push_all(operands);
                instruction(self.code(), op, primitive);
            }
        }
        let may_overflow = matches!(
            op,
            Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Negate | Op::Absolute | Op::Not | Op::ShiftLeft
        );
        if may_overflow
            && result.is_integer()
            && !self.values.exact_range(op, operands).is_some_and(|range| Range::of(result).contains(range))
        {
            self.wrap(result);
        }
    }

    /// For a select between `a` and `b` by `a < b`, which is one instruction: whether it takes the lesser, and the two.
    pub fn extreme(&self, operands: &[Value]) -> Option<(bool, [Value; 2])> {
        let [a, b] = self.values.matching(Op::Less, operands[0])?;
        (operands[1..] == [a, b] || operands[1..] == [b, a]).then_some((operands[1] == a, [a, b]))
    }

    /// Extends the low bits of the `i32` on the stack, for a narrow type.
    fn wrap(&mut self, primitive: Primitive) {
        match primitive {
            Primitive::I8 => _ = self.code().i32_extend8_s(),
            Primitive::I16 => _ = self.code().i32_extend16_s(),
            Primitive::U8 | Primitive::U16 => _ = self.code().i32_const(Range::of(primitive).high as i32).i32_and(),
            _ => {}
        }
    }

    fn apply_with(&mut self, op: Op, primitive: Primitive, constant: i64) {
        self.push_constant(primitive, constant as u64);
        instruction(self.code(), op, primitive);
    }

    fn negated(&mut self, value: Value, primitive: Primitive) {
        self.push_constant(primitive, 0);
        self.push(value);
        instruction(self.code(), Op::Subtract, primitive);
    }

    fn integer_operation(&mut self, op: Op, primitive: Primitive, operands: &[Value]) {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let width = 8 * primitive.size() as i64;
        match op {
            Op::Negate => self.negated(first, primitive),
            Op::Not => {
                self.push(first);
                self.apply_with(Op::Xor, primitive, -1);
            }
            Op::Absolute => {
                self.keep(first);
                self.negated(first, primitive);
                self.push_all(&[first, first]);
                self.apply_with(Op::Less, primitive, 0);
                self.code().select();
            }
            Op::Minimum | Op::Maximum => {
                operands.iter().for_each(|&operand| self.keep(operand));
                self.push_all(&if op == Op::Minimum { [first, last, first, last] } else { [last, first, first, last] });
                instruction(self.code(), Op::Less, primitive);
                self.code().select();
            }
            // Cranelift makes one `lea` of this form, which takes a third of the time.
            Op::Multiply if let Some(factor @ (3 | 5 | 9)) = self.values.bits(last) => {
                self.keep(first);
                self.push_all(&[first, first]);
                self.apply_with(Op::ShiftLeft, primitive, factor.ilog2().into());
                instruction(self.code(), Op::Add, primitive);
            }
            Op::Divide | Op::Remainder => self.divide(op, primitive, first, last),
            Op::ShiftLeft | Op::ShiftRight => {
                self.push_all(operands);
                if width == 64 {
                    self.code().i64_extend_i32_u();
                }
                instruction(self.code(), op, primitive);
            }
            Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros if width < 32 => {
                self.push(first);
                if op == Op::TrailingZeros {
                    self.apply_with(Op::Or, primitive, 1 << width)
                } else {
                    self.apply_with(Op::And, primitive, (1 << width) - 1)
                }
                instruction(self.code(), op, primitive);
                if op == Op::LeadingZeros {
                    self.apply_with(Op::Subtract, primitive, 32 - width);
                }
            }
            _ => {
                self.push_all(operands);
                instruction(self.code(), op, primitive);
            }
        }
    }

    /// Wasm traps on a divisor of 0, and on the one quotient that overflows; the IR's division does neither.
    fn divide(&mut self, op: Op, primitive: Primitive, dividend: Value, divisor: Value) {
        let (top, bottom) = (self.values.range(dividend), self.values.range(divisor));
        let may_be_zero = bottom.low <= 0 && 0 <= bottom.high;
        let may_overflow =
            op == Op::Divide && bottom.low <= -1 && -1 <= bottom.high && top.low == Range::of(primitive).low;
        // Without signs to mind, division by a constant is fewer instructions.
        let unsigned =
            if top.low >= 0 && bottom.low >= 0 { Primitive::integer(primitive.size(), false) } else { primitive };
        if !may_be_zero && !may_overflow {
            self.push_all(&[dividend, divisor]);
            return instruction(self.code(), op, unsigned);
        }
        [dividend, divisor].into_iter().for_each(|operand| self.keep(operand));
        self.push(dividend);
        self.push_constant(primitive, 1);
        self.push_all(&[divisor, divisor]);
        self.apply_with(Op::Equal, primitive, 0);
        if may_overflow {
            self.push(divisor);
            self.apply_with(Op::Equal, primitive, -1);
            self.push(dividend);
            self.apply_with(Op::Equal, primitive, Range::of(primitive).low as i64);
            self.code().i32_and().i32_or();
        }
        self.code().select();
        instruction(self.code(), op, unsigned);
    }

    fn bitcast(&mut self, value: Value, to: Primitive) {
        self.push(value);
        let mut code = self.code();
        match value_type(to.into()) {
            ValType::F32 => code.f32_reinterpret_i32(),
            ValType::F64 => code.f64_reinterpret_i64(),
            ValType::I64 => code.i64_reinterpret_f64(),
            _ => code.i32_reinterpret_f32(),
        };
    }

    fn convert(&mut self, value: Value, to: Primitive) {
        use ValType::{F32, F64, I32, I64};
        let (from, range) = (self.values.primitive(value), self.values.range(value));
        let (source, target) = (value_type(from.into()), value_type(to.into()));
        // The processor converts only signed integers to floats.
        let is_signed = from.is_signed()
            || (to.is_float() && Range::of(Primitive::integer(from.size().max(4), true)).contains(range));
        self.push(value);
        let mut code = self.code();
        match (source, target, if from.is_float() { to.is_signed() } else { is_signed }) {
            (I32, I64, true) => code.i64_extend_i32_s(),
            (I32, I64, false) => code.i64_extend_i32_u(),
            (I64, I32, _) => code.i32_wrap_i64(),
            (F32, F64, _) => code.f64_promote_f32(),
            (F64, F32, _) => code.f32_demote_f64(),
            (I32, F32 | F64, true) => by_float!(code, target, f32_convert_i32_s, f64_convert_i32_s),
            (I32, F32 | F64, false) => by_float!(code, target, f32_convert_i32_u, f64_convert_i32_u),
            (I64, F32 | F64, true) => by_float!(code, target, f32_convert_i64_s, f64_convert_i64_s),
            (I64, F32 | F64, false) => by_float!(code, target, f32_convert_i64_u, f64_convert_i64_u),
            (F32 | F64, I32, true) => by_float!(code, source, i32_trunc_sat_f32_s, i32_trunc_sat_f64_s),
            (F32 | F64, I32, false) => by_float!(code, source, i32_trunc_sat_f32_u, i32_trunc_sat_f64_u),
            (F32 | F64, I64, true) => by_float!(code, source, i64_trunc_sat_f32_s, i64_trunc_sat_f64_s),
            (F32 | F64, I64, false) => by_float!(code, source, i64_trunc_sat_f32_u, i64_trunc_sat_f64_u),
            _ => &mut code,
        };
        if to.is_integer() && !Range::of(to).contains(range) {
            self.wrap(to);
        }
    }
}
