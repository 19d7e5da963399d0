//! Arithmetic on numbers. What takes more than a few instructions is a hook in the library.

use crate::Dialect;
use crate::ir::{self, Op, Primitive};
use crate::lower::value::{Value, Words};
use crate::lower::{Flow, Lowering};
use crate::syntax::{BinaryOp, UnaryOp};
use crate::types::{Kind, Number, Scalar};

impl Lowering<'_> {
    /// Whether an operation on these raises as Python does, rather than giving inf or nan.
    pub(in crate::lower) fn raises_errors(&self, operands: &[&Value]) -> bool {
        !self.has_numpy_errors()
            && operands.iter().all(|operand| operand.as_scalar().is_none_or(|scalar| scalar.python))
    }

    fn has_numpy_errors(&self) -> bool {
        let options = &self.frame().options;
        // Numba's parallel loops do not raise on division by zero.
        options.numpy_errors || (options.dialect == Dialect::Numba && self.control.context.is_in_prange)
    }

    /// Whether the code here follows Numba's rules. The library keeps NumPy's.
    pub(in crate::lower) fn is_numba_dialect(&self) -> bool {
        self.frame().options.dialect == Dialect::Numba && !self.in_library()
    }

    /// Whether the operators here are the user's, or stand for those.
    pub(in crate::lower) fn is_users_arithmetic(&self) -> bool {
        !self.in_library() || self.frame().callee.has_decorator("as_written")
    }

    pub(super) fn unary_number(&mut self, op: UnaryOp, operand: &Value) -> Flow<Value> {
        let Some(scalar) = operand.as_scalar().filter(|scalar| !scalar.python || scalar.kind() > Kind::Integer) else {
            let (op, left) = op.as_binary();
            let left = self.int(left);
            return self.binary_numbers(op, &left, operand);
        };
        let op = match (op, scalar.kind()) {
            (UnaryOp::Plus, Kind::Integer | Kind::Float | Kind::Complex) => return Ok(operand.clone()),
            (UnaryOp::Plus, Kind::Bool) if self.request.numpy_release >= 6 => return Ok(operand.clone()),
            (UnaryOp::Minus, Kind::Integer | Kind::Float | Kind::Complex) => Op::Negate,
            (UnaryOp::Invert, Kind::Bool | Kind::Integer) => Op::Not,
            (UnaryOp::Invert, _) => return Err(self.bad_operands("~", &[operand])),
            _ => return Err(self.bad_operands(if op == UnaryOp::Plus { "+" } else { "-" }, &[operand])),
        };
        Ok(Value::scalar(scalar, &operand.words.iter().map(|&word| self.values.unary(op, word)).collect::<Words>()))
    }

    pub(super) fn binary_numbers(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Flow<Value> {
        let [a, b] = [left, right].map(|operand| operand.as_scalar().unwrap_or(Scalar::INT));
        let is_bitwise = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
        let mut common = a.promote(b);
        if self.is_numba_dialect() && !common.python {
            common = Scalar::numpy(numba_promotion(op, a, b));
        }
        // A float64 is a Python float too, which Python's complex takes before NumPy is asked.
        if a == Scalar::COMPLEX && b.number == Number::Float64 {
            common = a;
        }
        let is_refused = match common.kind() {
            Kind::Bool => op == BinaryOp::Subtract && !common.python,
            Kind::Integer => false,
            Kind::Float => is_bitwise || is_shift,
            Kind::Complex => is_bitwise || is_shift || matches!(op, BinaryOp::FloorDivide | BinaryOp::Remainder),
        };
        if is_refused || op == BinaryOp::MatrixMultiply {
            return Err(self.bad_operands(op.spelling().0, &[left, right]));
        }
        if op == BinaryOp::Power && self.is_numba_dialect() && b.kind() == Kind::Integer && right.as_scalar().is_some()
        {
            self.call_hook("numba.require_invertible", vec![left.clone(), right.clone()])?;
        }
        let has_fractional_result = op == BinaryOp::Divide
            || (op == BinaryOp::Power
                && common.python
                && self.known_integer(right).is_some_and(|exponent| exponent < 0));
        if common.python
            && common.kind() <= Kind::Integer
            && !has_fractional_result
            && !(is_bitwise && common == Scalar::BOOL)
        {
            return self.binary_python_ints(op, left, right);
        }
        let is_wide =
            |operand: &Value| operand.words.first().is_some_and(|&word| self.values.range(word).magnitude() > 1 << 53);
        let are_words = left.as_scalar().is_some() && right.as_scalar().is_some();
        if op == BinaryOp::Divide
            && common.python
            && common.kind() <= Kind::Integer
            && are_words
            && (is_wide(left) || is_wide(right))
            && self.frame().options.dialect == Dialect::Python
            && self.is_users_arithmetic()
        {
            return self.call_hook("divide_ints", vec![left.clone(), right.clone()]);
        }
        common.number = match (op, common.kind()) {
            (_, Kind::Bool | Kind::Integer) if has_fractional_result => Number::Float64,
            (BinaryOp::Add | BinaryOp::Multiply, _) => common.number,
            (_, Kind::Bool) if !is_bitwise => Number::Int8,
            _ => common.number,
        };
        if common == Scalar::COMPLEX
            && let Some(hook) = self.annex_g_hook(op, a.kind() != b.kind())
        {
            let own = |scalar: Scalar| if scalar.kind() == Kind::Complex { common } else { Scalar::FLOAT };
            let operands = vec![self.adapt(left, own(a))?, self.adapt(right, own(b))?];
            let result = self.call_hook(hook, operands)?;
            return self.cast(&result, common);
        }
        let (left, right) = (self.adapt(left, common)?, self.adapt(right, common)?);
        self.compute(op, &left, &right, common)
    }

    /// The hook for an operator on Python's complex numbers, if Python 3.14 has changed it and the kernel follows that.
    fn annex_g_hook(&self, op: BinaryOp, has_real_operand: bool) -> Option<&'static str> {
        let follows_python = self.frame().options.dialect == Dialect::Python && self.is_users_arithmetic();
        (self.request.python_release >= 14 && follows_python).then_some(())?;
        match op {
            BinaryOp::Multiply => Some("annex_g_multiply"),
            BinaryOp::Add if has_real_operand => Some("annex_g_add"),
            BinaryOp::Subtract if has_real_operand => Some("annex_g_subtract"),
            BinaryOp::Divide if has_real_operand && !self.has_numpy_errors() => Some("annex_g_divide"),
            _ => None,
        }
    }

    /// Applies an operator to two values of the type `scalar`.
    pub(super) fn compute(&mut self, op: BinaryOp, left: &Value, right: &Value, scalar: Scalar) -> Flow<Value> {
        let (a, b) = (left.words[0], right.words[0]);
        if matches!(op, BinaryOp::Divide | BinaryOp::FloorDivide | BinaryOp::Remainder) {
            let is_checked_here =
                op == BinaryOp::Divide && scalar.kind() == Kind::Float && self.raises_errors(&[left, right]);
            if is_checked_here || (self.is_numba_dialect() && !self.has_numpy_errors()) {
                let is_nonzero = self.truth(right)?;
                self.check(is_nonzero, "ZeroDivisionError", "division by zero", &[])?;
            }
        }
        let simple = match (op, scalar.kind()) {
            (BinaryOp::Add, Kind::Bool) | (BinaryOp::Or, _) => Op::Or,
            (BinaryOp::Multiply, Kind::Bool) | (BinaryOp::And, _) => Op::And,
            (BinaryOp::Xor, _) => Op::Xor,
            (BinaryOp::Add, _) => Op::Add,
            (BinaryOp::Subtract, _) => Op::Subtract,
            (BinaryOp::Multiply, Kind::Complex) => {
                let [rr, ii, ri, ir] =
                    [(0, 0), (1, 1), (0, 1), (1, 0)].map(|(x, y)| self.values.multiply(left.words[x], right.words[y]));
                return Ok(Value::scalar(scalar, &[self.values.subtract(rr, ii), self.values.add(ri, ir)]));
            }
            (BinaryOp::Multiply, _) => Op::Multiply,
            (BinaryOp::Divide, Kind::Float) => Op::Divide,
            (BinaryOp::ShiftLeft | BinaryOp::ShiftRight, _) => {
                return Ok(Value::scalar(scalar, &[self.shift(op, a, b)]));
            }
            _ => {
                let hook = match op {
                    BinaryOp::Divide => "complex_divide",
                    BinaryOp::FloorDivide => "floor_divide",
                    BinaryOp::Remainder => "remainder",
                    _ => "power",
                };
                let result = self.call_hook(hook, vec![left.clone(), right.clone()])?;
                return self.cast(&result, scalar);
            }
        };
        let mut words: Words =
            left.words.iter().zip(&right.words).map(|(&a, &b)| self.values.binary(simple, a, b)).collect();
        if scalar.number == Number::Float16 {
            words[0] = self.round_to_half(words[0]);
        }
        Ok(Value::scalar(scalar, &words))
    }

    /// A shift by a count of any size; one that is negative counts as too large.
    pub(super) fn shift(&mut self, op: BinaryOp, word: ir::Value, count: ir::Value) -> ir::Value {
        let primitive = self.values.primitive(word);
        let (op, beyond) = match op {
            BinaryOp::ShiftLeft => (Op::ShiftLeft, self.values.zero(primitive)),
            _ => (Op::ShiftRight, self.sign_fill(word)),
        };
        let (wide_count, width) =
            (self.values.convert(count, Primitive::I64), self.values.int(8 * primitive.size() as i64));
        let (is_within, count) = (self.values.is_within(wide_count, width), self.values.convert(count, Primitive::I32));
        let shifted = self.values.binary(op, word, count);
        self.values.select(is_within, shifted, beyond)
    }
}

/// Numba gives literals their full width and computes with integers of 64 bits.
fn numba_promotion(op: BinaryOp, a: Scalar, b: Scalar) -> Number {
    let is_bitwise = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
    let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
    match a.kind().max(b.kind()) {
        Kind::Float if op == BinaryOp::Power && b.kind() <= Kind::Integer => a.number,
        Kind::Bool if is_bitwise => Number::Bool,
        Kind::Bool | Kind::Integer if a.number.is_unsigned() && (is_shift || b.number.is_unsigned()) => Number::UInt64,
        Kind::Bool | Kind::Integer => Number::Int64,
        Kind::Float | Kind::Complex => a.number.promote(b.number),
    }
}
