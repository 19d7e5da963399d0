//! Shorthands for making pure values.

use super::{Op, Primitive, Value, Values};

impl Values {
    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.pure(op, self.ty(operand), &[operand])
    }

    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        self.pure(op, if op.is_comparison() { ty.mask() } else { ty }, &[left, right])
    }

    /// `binary` with an integer constant of the same type on the right.
    pub fn with_constant(&mut self, op: Op, left: Value, right: i64) -> Value {
        let is_shift = matches!(op, Op::ShiftLeft | Op::ShiftRight);
        let right = self.constant(if is_shift { Primitive::I32.into() } else { self.ty(left) }, right as u64);
        self.binary(op, left, right)
    }

    pub fn add(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Add, left, right)
    }

    pub fn subtract(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Subtract, left, right)
    }

    pub fn multiply(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Multiply, left, right)
    }

    pub fn and(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::And, left, right)
    }

    pub fn or(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Or, left, right)
    }

    pub fn not(&mut self, operand: Value) -> Value {
        self.unary(Op::Not, operand)
    }

    pub fn equal(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Equal, left, right)
    }

    pub fn less(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Less, left, right)
    }

    pub fn less_equal(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::LessEqual, left, right)
    }

    /// `0 <= index < length`, for a length that is not negative.
    pub fn is_within(&mut self, index: Value, length: Value) -> Value {
        let [index, length] = [index, length].map(|value| self.convert(value, Primitive::U64));
        self.less(index, length)
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        let start = self.bool(true);
        conditions.into_iter().fold(start, |all, condition| self.and(all, condition))
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.pure(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    pub fn convert(&mut self, value: Value, to: Primitive) -> Value {
        self.pure(Op::Convert, to.vector(self.ty(value).lanes), &[value])
    }

    pub fn bitcast(&mut self, value: Value, to: Primitive) -> Value {
        self.pure(Op::Bitcast, to.vector(self.ty(value).lanes), &[value])
    }

    pub fn splat(&mut self, value: Value, lanes: u8) -> Value {
        self.pure(Op::Splat, self.primitive(value).vector(lanes), &[value])
    }

    pub fn pack(&mut self, lanes: &[Value]) -> Value {
        self.pure(Op::Pack, self.primitive(lanes[0]).vector(lanes.len() as u8), lanes)
    }

    pub fn extract(&mut self, vector: Value, lane: u8) -> Value {
        self.pure(Op::Extract(lane), self.primitive(vector).into(), &[vector])
    }

    pub fn any(&mut self, mask: Value) -> Value {
        self.pure(Op::Any, Primitive::Bool.into(), &[mask])
    }

    /// Whether an operation on 64-bit integers of any signedness has wrapped. That moves its result by at least 2**64,
    /// which is far more than the error of the same operation on floats.
    pub fn has_wrapped(&mut self, op: Op, [a, b]: [Value; 2], result: Value) -> Value {
        let [a, b, result] = [a, b, result].map(|integer| self.convert(integer, Primitive::F64));
        let estimate = self.binary(op, a, b);
        let difference = self.subtract(estimate, result);
        let (error, tolerance) = (self.unary(Op::Absolute, difference), self.float(Primitive::F64, 2f64.powi(62)));
        self.less(tolerance, error)
    }

    /// The 64-bit form in which a word crosses the module's boundary or lies in a container.
    pub fn encode(&mut self, word: Value) -> Value {
        let bits = match self.primitive(word) {
            Primitive::Buffer => return word,
            Primitive::F32 => self.bitcast(word, Primitive::U32),
            Primitive::F64 => self.bitcast(word, Primitive::I64),
            _ => word,
        };
        self.convert(bits, Primitive::I64)
    }

    pub fn decode(&mut self, encoded: Value, primitive: Primitive) -> Value {
        let bits = if primitive == Primitive::F32 { self.convert(encoded, Primitive::U32) } else { encoded };
        if primitive.is_float() { self.bitcast(bits, primitive) } else { self.convert(bits, primitive) }
    }

    /// The bytes of an array of this shape, or a size that no allocation can have if that overflows.
    pub fn byte_size(&mut self, shape: &[Value], item_size: usize) -> Value {
        let mut exact = self.int(item_size as i64);
        let mut estimate = self.float(Primitive::F64, item_size as f64);
        let mut greatest = item_size as i128;
        for &length in shape {
            exact = self.multiply(exact, length);
            greatest = greatest.saturating_mul(self.range(length).high);
            let length = self.convert(length, Primitive::F64);
            estimate = self.multiply(estimate, length);
        }
        if greatest <= i128::from(i64::MAX) {
            return exact;
        }
        let limit = self.float(Primitive::F64, i64::MAX as f64);
        let (fits, impossible) = (self.less(estimate, limit), self.int(i64::MAX));
        self.select(fits, exact, impossible)
    }

    /// The strides of a contiguous array.
    pub fn contiguous_strides(&mut self, shape: &[Value], item_size: usize, fortran: bool) -> Vec<Value> {
        let mut strides = shape.to_vec();
        let mut stride = self.int(item_size as i64);
        for step in 0..shape.len() {
            let axis = if fortran { step } else { shape.len() - 1 - step };
            strides[axis] = stride;
            stride = self.multiply(stride, shape[axis]);
        }
        strides
    }

    /// `offset + indices[0] * strides[0] + ...`
    pub fn address(&mut self, offset: Value, indices: &[Value], strides: &[Value]) -> Value {
        indices.iter().zip(strides).fold(offset, |address, (&index, &stride)| {
            let step = self.multiply(index, stride);
            self.add(address, step)
        })
    }
}
