//! Pure operations across the lanes. One that Wasm lacks is spelled with others, or done lane by lane.

use super::Vectoriser;
use super::lanes::Lanes;
use crate::emit::has_vector_form;
use crate::ir::{INTEGER_BIAS, Op, Operands, Primitive, Range, Value};

impl Vectoriser<'_> {
    pub(super) fn operation(&mut self, op: Op, original: Value, originals: &[Value], operands: &[Lanes]) -> Lanes {
        let (ty, first) = (self.values.ty(original), self.values.primitive(originals[0]));
        if operands.iter().all(|operand| matches!(operand, Lanes::Uniform(_))) {
            let scalars: Operands = operands.iter().map(|&operand| self.lane(operand, 0, first)).collect();
            return Lanes::Uniform(self.values.pure(op, ty, &scalars));
        }
        let is_packed = |lanes: &Lanes| matches!(lanes, Lanes::Varying(vector) if matches!(self.values.operation(*vector), Some((Op::Pack, _))));
        // What is computed lane by lane is usually an address, which is also used lane by lane.
        let stays_apart = ty.primitive == Primitive::I64
            && matches!(op, Op::Add | Op::Subtract | Op::Multiply | Op::Convert)
            && operands.iter().all(|operand| is_packed(operand) || !matches!(operand, Lanes::Varying(_)));
        let together = match (op, operands) {
            (Op::Expect | Op::Rarely, _) => Some(operands[0]),
            _ if let Some(linear) = self.linear(op, operands) => Some(linear),
            _ if stays_apart => None,
            _ if let Some(vector) = self.narrow_operation(op, original, originals, operands) => {
                Some(Lanes::Varying(vector))
            }
            (Op::Select, &[condition, a, b]) => Some(self.select(condition, a, b, ty.primitive)),
            (Op::Convert, &[value]) => self.convert(value, originals[0], ty.primitive).map(Lanes::Varying),
            _ if first == Primitive::Bool => self.logic(op, operands),
            (Op::Bitcast, &[value]) => {
                let vector = self.vector(value);
                Some(Lanes::Varying(self.values.bitcast(vector, ty.primitive)))
            }
            _ => self.arithmetic(op, originals, operands).map(Lanes::Varying),
        };
        together.unwrap_or_else(|| {
            let had_separate_lanes = self.has_separate_lanes;
            let lanes = self.gather(|this, lane| {
                let scalars: Operands = operands
                    .iter()
                    .zip(originals)
                    .map(|(&operand, &original)| this.lane(operand, lane, this.values.primitive(original)))
                    .collect();
                this.values.pure(op, ty, &scalars)
            });
            self.has_separate_lanes = had_separate_lanes;
            lanes
        })
    }

    fn linear(&mut self, op: Op, operands: &[Lanes]) -> Option<Lanes> {
        let zero = self.values.int(0);
        let parts = |lanes: Lanes| match lanes {
            Lanes::Uniform(first) => Some((first, zero)),
            Lanes::Linear { first, step } => Some((first, step)),
            Lanes::Varying(_) => None,
        };
        let ((a, a_step), (b, b_step)) = (parts(operands[0])?, parts(*operands.last()?)?);
        let (first, step) = match op {
            Op::Add | Op::Subtract => (self.values.binary(op, a, b), self.values.binary(op, a_step, b_step)),
            Op::Negate => (self.values.unary(op, a), self.values.unary(op, a_step)),
            Op::Multiply | Op::ShiftLeft if b_step == zero => {
                (self.values.binary(op, a, b), self.values.binary(op, a_step, b))
            }
            Op::Multiply if a_step == zero => (self.values.multiply(a, b), self.values.multiply(b_step, a)),
            _ => return None,
        };
        Some(if step == zero { Lanes::Uniform(first) } else { Lanes::Linear { first, step } })
    }

    /// An operation on conditions.
    pub(super) fn logic(&mut self, op: Op, operands: &[Lanes]) -> Option<Lanes> {
        let Some(width) = self.width_of(operands) else {
            let scalars: Operands = operands.iter().map(|&operand| self.any(operand)).collect();
            return Some(Lanes::Uniform(self.values.pure(op, Primitive::Bool.into(), &scalars)));
        };
        let masks: Operands = operands.iter().map(|&operand| self.mask(operand, width)).collect();
        let is_lane_wise = matches!(op, Op::And | Op::Or | Op::Xor | Op::Not | Op::Equal | Op::NotEqual);
        is_lane_wise.then(|| Lanes::Varying(self.values.pure(op, self.values.ty(masks[0]), &masks)))
    }

    pub(super) fn combine(&mut self, op: Op, operands: &[Lanes]) -> Lanes {
        self.logic(op, operands).expect("masks have the bitwise operations")
    }

    pub(super) fn select(&mut self, condition: Lanes, a: Lanes, b: Lanes, primitive: Primitive) -> Lanes {
        match (self.known(condition), condition, a, b) {
            (Some(holds), ..) => return if holds { a } else { b },
            _ if a == b => return a,
            (_, Lanes::Uniform(condition), Lanes::Uniform(a), Lanes::Uniform(b)) => {
                return Lanes::Uniform(self.values.select(condition, a, b));
            }
            _ => {}
        }
        let width = if primitive == Primitive::Bool {
            self.width_of(&[a, b, condition]).unwrap_or(1)
        } else {
            primitive.size()
        };
        let [a, b] =
            [a, b].map(|side| if primitive == Primitive::Bool { self.mask(side, width) } else { self.vector(side) });
        let condition = if let Lanes::Uniform(scalar) = condition { scalar } else { self.mask(condition, width) };
        Lanes::Varying(self.values.select(condition, a, b))
    }

    fn convert(&mut self, value: Lanes, original: Value, to: Primitive) -> Option<Value> {
        use Primitive::{Bool, F32, F64, I32, I64, U32};
        let (from, range) = (self.values.primitive(original), self.values.range(original));
        if let (Bool, Some(width)) = (from, self.width_of(&[value]))
            && to.is_integer()
            && width < to.size()
        {
            let ones = self.convert(value, original, Primitive::integer(width, true))?;
            return Some(self.resize(ones, to));
        }
        if from == Bool {
            let (mask, one) = (
                self.mask(value, to.size()),
                if to.is_float() { self.values.float(to, 1.0) } else { self.values.constant(to, 1) },
            );
            let one = self.values.bitcast(one, self.values.primitive(mask));
            let ones = self.values.splat(one, self.lanes);
            let bits = self.values.and(mask, ones);
            return Some(self.values.bitcast(bits, to));
        }
        let vector = self.vector(value);
        // A rare branch that is left to the scalar loop no longer widens the interval.
        let range = Some(self.values.range(vector)).filter(|&own| range.contains(own)).unwrap_or(range);
        let vector =
            if from.is_integer() && !(from.size() == 4 && to.is_float()) { self.unwidened(vector) } else { vector };
        Some(match (from, to) {
            _ if from.is_integer() && to.is_integer() => self.resize(vector, to),
            (F32 | F64, F32 | F64 | I32 | U32) | (I32 | U32, _) => self.values.convert(vector, to),
            (_, F32 | F64) if Range::of(I32).contains(range) => {
                let narrow = self.resize(vector, I32);
                self.values.convert(narrow, to)
            }
            (_, F64) if range.magnitude() <= 1 << 51 => {
                let bias = self.values.float(F64.vector(self.lanes), INTEGER_BIAS);
                let (bias_bits, wide) = (self.values.bitcast(bias, I64), self.resize(vector, I64));
                let sum = self.values.add(wide, bias_bits);
                let biased = self.values.bitcast(sum, F64);
                self.values.subtract(biased, bias)
            }
            _ => return None,
        })
    }

    fn arithmetic(&mut self, op: Op, originals: &[Value], operands: &[Lanes]) -> Option<Value> {
        let primitive = self.values.primitive(originals[0]);
        let a = self.vector(operands[0]);
        if let (Op::ShiftLeft | Op::ShiftRight, &[_, count]) = (op, operands) {
            let Lanes::Uniform(count) = count else { return None };
            // Only the unsigned shift of 64-bit lanes is one instruction.
            let shifted = if self.values.range(originals[0]).low >= 0 {
                Primitive::integer(primitive.size(), false)
            } else {
                primitive
            };
            let operand = self.values.convert(a, shifted);
            let result = self.values.binary(op, operand, count);
            return Some(self.values.convert(result, primitive));
        }
        let vectors: Operands = operands.iter().map(|&operand| self.vector(operand)).collect();
        let (ty, b) = (self.values.ty(a), vectors[vectors.len() - 1]);
        match (op, primitive) {
            (Op::Multiply, Primitive::I64 | Primitive::U64) => self.multiply_wide(a, b),
            _ if has_vector_form(op, primitive) => {
                Some(self.values.pure(op, if op.is_comparison() { ty.mask() } else { ty }, &vectors))
            }
            (Op::Less | Op::LessEqual, _) => Some(self.compare_wide(op, a, b)),
            (Op::Minimum | Op::Maximum, _) => {
                let is_less = self.compare_wide(Op::Less, a, b);
                Some(if op == Op::Minimum {
                    self.values.select(is_less, a, b)
                } else {
                    self.values.select(is_less, b, a)
                })
            }
            (Op::Multiply, _) => {
                let [a, b] = [a, b].map(|narrow| self.resize(narrow, Primitive::U16));
                let product = self.values.multiply(a, b);
                Some(self.resize(product, primitive))
            }
            (Op::CopySign, _) => {
                let integer = ty.mask();
                let [a, b] = [a, b].map(|float| self.values.bitcast(float, integer.primitive));
                let sign = self.values.constant(integer, 1 << (8 * primitive.size() - 1));
                let magnitude = self.values.not(sign);
                let (magnitude, sign) = (self.values.and(a, magnitude), self.values.and(b, sign));
                let bits = self.values.or(magnitude, sign);
                Some(self.values.bitcast(bits, primitive))
            }
            _ => None,
        }
    }

    /// Multiplies 64-bit lanes by a constant such as 3; the processor has nothing better than scalars for the rest.
    fn multiply_wide(&mut self, vector: Value, factor: Value) -> Option<Value> {
        let factor = self.values.bits(factor).filter(|factor| factor.count_ones() == 2 || *factor == 2)?;
        let zero = self.values.zero(self.values.ty(vector));
        Some((0..64).filter(|bit| factor >> bit & 1 == 1).fold(zero, |sum, bit| {
            let shifted = self.values.with_constant(Op::ShiftLeft, vector, bit);
            self.values.add(sum, shifted)
        }))
    }

    /// Compares 64-bit lanes, for which Wasm has only the signed order.
    fn compare_wide(&mut self, op: Op, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|vector| {
            let flipped = if self.values.primitive(vector).is_signed() {
                vector
            } else {
                self.values.with_constant(Op::Xor, vector, i64::MIN)
            };
            self.values.convert(flipped, Primitive::I64)
        });
        self.values.binary(op, a, b)
    }
}
