//! Operations on vectors, one 128-bit register at a time. A vector shorter than a register lies in
//! its low lanes, and the others hold anything.

use wasm_encoder::InstructionSink;

use super::function::Emitter;
use crate::ir::{Op, Primitive, Ty, Value};

/// Writes the instruction for a lane-wise operation, if Wasm has one.
fn lane_wise(mut code: InstructionSink, op: Op, lane: Primitive) -> Option<()> {
    use Primitive::{F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    macro_rules! by_lane {
        ($($lanes:pat => $instruction:ident),*) => {
            match lane {
                $($lanes => code.$instruction(),)*
                _ => return None,
            }
        };
    }
    match op {
        Op::And => code.v128_and(),
        Op::Or => code.v128_or(),
        Op::Xor => code.v128_xor(),
        Op::Not => code.v128_not(),
        Op::Add => {
            by_lane!(I8 | U8 => i8x16_add, I16 | U16 => i16x8_add, I32 | U32 => i32x4_add, I64 | U64 => i64x2_add, F32 => f32x4_add, F64 => f64x2_add)
        }
        Op::Subtract => {
            by_lane!(I8 | U8 => i8x16_sub, I16 | U16 => i16x8_sub, I32 | U32 => i32x4_sub, I64 | U64 => i64x2_sub, F32 => f32x4_sub, F64 => f64x2_sub)
        }
        Op::Negate => {
            by_lane!(I8 | U8 => i8x16_neg, I16 | U16 => i16x8_neg, I32 | U32 => i32x4_neg, I64 | U64 => i64x2_neg, F32 => f32x4_neg, F64 => f64x2_neg)
        }
        Op::Equal => {
            by_lane!(I8 | U8 => i8x16_eq, I16 | U16 => i16x8_eq, I32 | U32 => i32x4_eq, I64 | U64 => i64x2_eq, F32 => f32x4_eq, F64 => f64x2_eq)
        }
        Op::NotEqual => {
            by_lane!(I8 | U8 => i8x16_ne, I16 | U16 => i16x8_ne, I32 | U32 => i32x4_ne, I64 | U64 => i64x2_ne, F32 => f32x4_ne, F64 => f64x2_ne)
        }
        Op::Multiply => {
            by_lane!(I16 | U16 => i16x8_mul, I32 | U32 => i32x4_mul, I64 | U64 => i64x2_mul, F32 => f32x4_mul, F64 => f64x2_mul)
        }
        Op::Absolute => {
            by_lane!(I8 => i8x16_abs, I16 => i16x8_abs, I32 => i32x4_abs, I64 => i64x2_abs, F32 => f32x4_abs, F64 => f64x2_abs)
        }
        Op::Less => {
            by_lane!(I8 => i8x16_lt_s, U8 => i8x16_lt_u, I16 => i16x8_lt_s, U16 => i16x8_lt_u, I32 => i32x4_lt_s, U32 => i32x4_lt_u,
            I64 => i64x2_lt_s, F32 => f32x4_lt, F64 => f64x2_lt)
        }
        Op::LessEqual => {
            by_lane!(I8 => i8x16_le_s, U8 => i8x16_le_u, I16 => i16x8_le_s, U16 => i16x8_le_u, I32 => i32x4_le_s, U32 => i32x4_le_u,
            I64 => i64x2_le_s, F32 => f32x4_le, F64 => f64x2_le)
        }
        Op::Minimum => {
            by_lane!(I8 => i8x16_min_s, U8 => i8x16_min_u, I16 => i16x8_min_s, U16 => i16x8_min_u, I32 => i32x4_min_s, U32 => i32x4_min_u)
        }
        Op::Maximum => {
            by_lane!(I8 => i8x16_max_s, U8 => i8x16_max_u, I16 => i16x8_max_s, U16 => i16x8_max_u, I32 => i32x4_max_s, U32 => i32x4_max_u)
        }
        Op::ShiftLeft => {
            by_lane!(I8 | U8 => i8x16_shl, I16 | U16 => i16x8_shl, I32 | U32 => i32x4_shl, I64 | U64 => i64x2_shl)
        }
        Op::ShiftRight => {
            by_lane!(I8 => i8x16_shr_s, U8 => i8x16_shr_u, I16 => i16x8_shr_s, U16 => i16x8_shr_u, I32 => i32x4_shr_s,
            U32 => i32x4_shr_u, I64 => i64x2_shr_s, U64 => i64x2_shr_u)
        }
        Op::CountOnes => by_lane!(I8 | U8 => i8x16_popcnt),
        Op::Divide => by_lane!(F32 => f32x4_div, F64 => f64x2_div),
        Op::Sqrt => by_lane!(F32 => f32x4_sqrt, F64 => f64x2_sqrt),
        Op::Floor => by_lane!(F32 => f32x4_floor, F64 => f64x2_floor),
        Op::Ceil => by_lane!(F32 => f32x4_ceil, F64 => f64x2_ceil),
        Op::Trunc => by_lane!(F32 => f32x4_trunc, F64 => f64x2_trunc),
        Op::Rint => by_lane!(F32 => f32x4_nearest, F64 => f64x2_nearest),
        // The runtime makes relaxed instructions deterministic, which means that this one is fused.
        Op::Fma => by_lane!(F32 => f32x4_relaxed_madd, F64 => f64x2_relaxed_madd),
        _ => return None,
    };
    Some(())
}

/// Whether vectors with this lane type have the operation. Conversions are not covered: they exist
/// between integers of the same or twice the width, between floats, and between floats and 32-bit integers.
pub fn has_vector_form(op: Op, lane: Primitive) -> bool {
    lane_wise(InstructionSink::new(&mut Vec::new()), op, lane).is_some()
}

/// The shuffle that takes the low `kept` bytes of every `period` from two registers.
fn low_bytes(kept: usize, period: usize) -> [u8; 16] {
    std::array::from_fn(|byte| (byte / kept * period + byte % kept) as u8)
}

impl Emitter<'_> {
    pub fn vector_operation(&mut self, op: Op, ty: Ty, operands: &[Value], register: usize) {
        let (first, first_ty) = (operands[0], self.values.ty(operands[0]));
        let lanes_per_register = 16 / first_ty.primitive.size();
        match op {
            Op::Splat => {
                self.keep(first);
                self.push(first);
                self.splat(ty.primitive);
            }
            Op::Pack => {
                for (lane, &scalar) in
                    operands.iter().skip(register * lanes_per_register).take(lanes_per_register).enumerate()
                {
                    self.push(scalar);
                    if lane == 0 { self.splat(ty.primitive) } else { self.replace_lane(ty.primitive, lane as u8) }
                }
            }
            Op::Extract(lane) => {
                self.push_register(first, usize::from(lane) / lanes_per_register);
                self.extract_lane(ty.primitive, lane % lanes_per_register as u8);
            }
            Op::Half(half) => self.push_register(first, usize::from(half) * ty.registers() + register),
            // Cranelift would build these masks anew each time.
            Op::Absolute | Op::Negate if ty.primitive.is_float() => {
                let sign = 1 << (8 * ty.primitive.size() - 1);
                self.push_register(first, register);
                self.push_lanes(ty.primitive, if op == Op::Negate { sign } else { sign - 1 });
                lane_wise(self.code(), if op == Op::Negate { Op::Xor } else { Op::And }, ty.primitive);
            }
            // Cranelift folds its own negation into the instruction.
            Op::Fma if ty.is_vector() => {
                for &operand in operands {
                    let positive = self.values.matching(Op::Negate, operand).map(|[positive]| positive);
                    self.push_register(positive.unwrap_or(operand), register);
                    positive.and_then(|_| lane_wise(self.code(), Op::Negate, ty.primitive));
                }
                lane_wise(self.code(), op, ty.primitive);
            }
            Op::Reverse => {
                let (size, width) = (ty.primitive.size(), ty.size().min(16));
                (0..2).for_each(|_| self.push_register(first, ty.registers() - 1 - register));
                let source = |byte: usize| width - size - byte % width / size * size + byte % size;
                self.code().i8x16_shuffle(std::array::from_fn(|byte| source(byte) as u8));
            }
            Op::Any => self.any(first),
            Op::Bitcast => self.push_register(first, register),
            Op::Convert => self.convert_register(first, ty.primitive, register),
            Op::Select if !first_ty.is_vector() => {
                self.keep(first);
                operands[1..].iter().for_each(|&side| self.push_register(side, register));
                self.push(first);
                self.code().select();
            }
            Op::Select
                if ty.primitive.is_float()
                    && let Some((is_least, [a, b])) = self.extreme(operands) =>
            {
                (if is_least { [b, a] } else { [a, b] })
                    .into_iter()
                    .for_each(|side| self.push_register(side, register));
                match (ty.primitive, is_least) {
                    (Primitive::F32, true) => self.code().f32x4_pmin(),
                    (Primitive::F32, false) => self.code().f32x4_pmax(),
                    (_, true) => self.code().f64x2_pmin(),
                    (_, false) => self.code().f64x2_pmax(),
                };
            }
            Op::Select => {
                [operands[1], operands[2], first].into_iter().for_each(|operand| self.push_register(operand, register));
                self.code().v128_bitselect();
            }
            Op::ShiftLeft | Op::ShiftRight => {
                self.keep(operands[1]);
                self.push_register(first, register);
                self.push(operands[1]);
                lane_wise(self.code(), op, ty.primitive);
            }
            _ => {
                operands.iter().for_each(|&operand| self.push_register(operand, register));
                lane_wise(self.code(), op, first_ty.primitive)
                    .expect("the vectoriser uses only operations that have a vector form");
            }
        }
    }

    /// Selects between two floats in a vector register. Cranelift's own select of floats is a branch.
    pub fn blend(&mut self, lane: Primitive, operands: &[Value]) {
        let condition = operands[0];
        operands[1..].iter().for_each(|&side| self.push_register(side, 0));
        // Comparing again is quicker than bringing a shared condition back from a general register.
        let is_at_hand = |sides: &[Value]| self.is_deferred(condition) || !sides.iter().any(|&it| self.is_deferred(it));
        match self.values.operation(condition).filter(|(_, sides)| is_at_hand(sides)) {
            Some((op, &[a, b])) if op.is_comparison() && self.values.primitive(a) == lane => {
                [a, b].into_iter().for_each(|side| self.push_register(side, 0));
                lane_wise(self.code(), op, lane);
            }
            _ => {
                self.code().i32_const(0);
                self.push(condition);
                self.code().i32_sub().i32x4_splat();
            }
        }
        self.code().v128_bitselect();
        self.extract_lane(lane, 0);
    }

    fn any(&mut self, mask: Value) {
        let ty = self.values.ty(mask);
        for register in 0..ty.registers() {
            self.push_register(mask, register);
            if register > 0 {
                self.code().v128_or();
            }
        }
        let mut code = self.code();
        code.i8x16_bitmask();
        if ty.size() < 16 {
            code.i32_const((1 << ty.size()) - 1).i32_and();
        }
        code.i32_const(0).i32_ne();
    }

    fn convert_register(&mut self, value: Value, to: Primitive, register: usize) {
        use Primitive::{F32, F64, I8, I16, I32, U8, U16, U32};
        let ty = self.values.ty(value);
        let from = ty.primitive;
        if to.size() < from.size() {
            for source in [2 * register, (2 * register + 1).min(ty.registers() - 1)] {
                self.push_register(value, source);
                match (from, to) {
                    (F64, F32) => _ = self.code().f32x4_demote_f64x2_zero(),
                    (F64, I32) => _ = self.code().i32x4_trunc_sat_f64x2_s_zero(),
                    (F64, _) => _ = self.code().i32x4_trunc_sat_f64x2_u_zero(),
                    _ => {}
                }
            }
            self.code().i8x16_shuffle(if from == F64 { low_bytes(8, 16) } else { low_bytes(to.size(), from.size()) });
            return;
        }
        let (source, is_high) =
            if to.size() > from.size() { (register / 2, register % 2 == 1) } else { (register, false) };
        self.push_register(value, source);
        if is_high {
            self.push_register(value, source);
            self.code().i8x16_shuffle(std::array::from_fn(|byte| 8 + byte as u8 % 8));
        }
        let mut code = self.code();
        match (from, to) {
            (F32, F64) => code.f64x2_promote_low_f32x4(),
            (I32, F64) => code.f64x2_convert_low_i32x4_s(),
            (U32, F64) => code.f64x2_convert_low_i32x4_u(),
            (I32, F32) => code.f32x4_convert_i32x4_s(),
            (U32, F32) => code.f32x4_convert_i32x4_u(),
            (F32, I32) => code.i32x4_trunc_sat_f32x4_s(),
            (F32, _) => code.i32x4_trunc_sat_f32x4_u(),
            _ if from.size() == to.size() => &mut code,
            (I8, _) => code.i16x8_extend_low_i8x16_s(),
            (U8, _) => code.i16x8_extend_low_i8x16_u(),
            (I16, _) => code.i32x4_extend_low_i16x8_s(),
            (U16, _) => code.i32x4_extend_low_i16x8_u(),
            (I32, _) => code.i64x2_extend_low_i32x4_s(),
            _ => code.i64x2_extend_low_i32x4_u(),
        };
    }

    pub fn splat(&mut self, lane: Primitive) {
        let mut code = self.code();
        match (lane, lane.size()) {
            (Primitive::F32, _) => code.f32x4_splat(),
            (Primitive::F64, _) => code.f64x2_splat(),
            (_, 1) => code.i8x16_splat(),
            (_, 2) => code.i16x8_splat(),
            (_, 4) => code.i32x4_splat(),
            _ => code.i64x2_splat(),
        };
    }

    fn replace_lane(&mut self, lane: Primitive, index: u8) {
        let mut code = self.code();
        match (lane, lane.size()) {
            (Primitive::F32, _) => code.f32x4_replace_lane(index),
            (Primitive::F64, _) => code.f64x2_replace_lane(index),
            (_, 1) => code.i8x16_replace_lane(index),
            (_, 2) => code.i16x8_replace_lane(index),
            (_, 4) => code.i32x4_replace_lane(index),
            _ => code.i64x2_replace_lane(index),
        };
    }

    pub fn extract_lane(&mut self, lane: Primitive, index: u8) {
        let mut code = self.code();
        match lane {
            Primitive::F32 => code.f32x4_extract_lane(index),
            Primitive::F64 => code.f64x2_extract_lane(index),
            Primitive::I8 => code.i8x16_extract_lane_s(index),
            Primitive::U8 => code.i8x16_extract_lane_u(index),
            Primitive::I16 => code.i16x8_extract_lane_s(index),
            Primitive::U16 => code.i16x8_extract_lane_u(index),
            Primitive::I32 | Primitive::U32 => code.i32x4_extract_lane(index),
            _ => code.i64x2_extract_lane(index),
        };
    }
}
