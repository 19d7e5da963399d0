//! Conversions between numeric types, with and without NumPy's checks.

use num_traits::ToPrimitive;

use crate::ir::{self, INTEGER_BIAS, Op, Primitive, Range};
use crate::lower::value::{Value, primitive_of};
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, Kind, Number, Scalar};

impl Lowering<'_> {
    pub(in crate::lower) fn require_number(&self, value: &Value) -> Flow<Scalar> {
        match value.as_scalar() {
            Some(scalar) => Ok(scalar),
            None if value.is_number() => Err(self.too_large()),
            None => {
                let hint = if value.is_array() {
                    "pick one element, or use a function that takes arrays"
                } else {
                    "pass a number"
                };
                Err(self.error("number-expected", format!("expected a number, not {}", self.describe(&value.ty)), hint))
            }
        }
    }

    /// Converts as `astype` does: integers wrap, and an imaginary part is dropped.
    pub(in crate::lower) fn cast(&mut self, value: &Value, to: Scalar) -> Flow<Value> {
        if let Some(Constant::BigInt(big)) = value.as_constant()
            && to.kind() != Kind::Integer
        {
            let float = big.to_f64().filter(|float| float.is_finite()).ok_or_else(|| self.too_large())?;
            let float = self.float(float);
            return self.cast(&float, to);
        }
        let from = self.require_number(value)?;
        if from.number == to.number {
            return Ok(Value::scalar(to, &value.words));
        }
        if self.is_checked_cast(from, to) {
            return self.float_checked("cast", std::slice::from_ref(value), false, |this| this.cast(value, to));
        }
        let target = primitive_of(to.number);
        // The float32 mirror of an int is rounded twice, as only `adapt` does.
        if let Some(mirror) =
            self.mirrored(value, to).filter(|_| from.kind() > Kind::Integer || target != Primitive::F32)
        {
            return Ok(mirror);
        }
        let real = match to.kind() {
            Kind::Bool => self.truth(value)?,
            Kind::Integer if from.kind() >= Kind::Float => self.truncate(value.words[0], target),
            _ if to.number == Number::Float16 => self.round_to_half(value.words[0]),
            _ => self.values.convert(value.words[0], target),
        };
        if to.kind() != Kind::Complex {
            return Ok(Value::scalar(to, &[real]));
        }
        let imaginary = value.words.get(1).copied().unwrap_or_else(|| self.values.zero(target));
        Ok(Value::scalar(to, &[real, self.values.convert(imaginary, target)]))
    }

    /// A float as an integer. Like C on common machines, it passes through a wider signed type, so -1.0 wraps.
    fn truncate(&mut self, float: ir::Value, target: Primitive) -> ir::Value {
        let through = if target.size() < 4 || target == Primitive::I32 { Primitive::I32 } else { Primitive::I64 };
        let signed = self.values.convert(float, through);
        let wrapped = self.values.convert(signed, target);
        if target != Primitive::U64 {
            return wrapped;
        }
        let (zero, unsigned) = (self.values.zero(self.values.ty(float)), self.values.convert(float, target));
        let is_negative = self.values.less(float, zero);
        self.values.select(is_negative, wrapped, unsigned)
    }

    /// Converts an operand to the type of an operation. A Python int must fit (NEP 50).
    pub(in crate::lower) fn adapt(&mut self, value: &Value, to: Scalar) -> Flow<Value> {
        if value.as_scalar().is_some_and(|from| from.python && from.number.size() > to.number.size()) {
            let is_users = !self.in_library() || !self.is_known(value);
            self.findings.assumptions.has_no_number_subclass |= is_users && !self.is_numba_dialect();
        }
        let is_python_int = value.as_scalar().is_none_or(|from| from.python && from.kind() == Kind::Integer);
        if is_python_int && to.kind() == Kind::Integer && !self.is_numba_dialect() {
            return self.checked_integer(value, to);
        }
        // NumPy makes a float64 of a Python int first.
        let through_float = is_python_int && to.kind() >= Kind::Float;
        if let Some(mirror) = self.mirrored(value, to).filter(|_| through_float) {
            return Ok(mirror);
        }
        let value = if through_float { self.cast(value, Scalar::FLOAT)? } else { value.clone() };
        self.cast(&value, to)
    }

    /// An integer as another integer type, raising OverflowError if it does not fit.
    pub(in crate::lower) fn checked_integer(&mut self, value: &Value, to: Scalar) -> Flow<Value> {
        let fits = match value.words.first() {
            _ if !value.is_number() => return self.cast(value, to),
            Some(&word) => self.is_in_range(word, Range::of(primitive_of(to.number))),
            None => self.values.bool(false),
        };
        if self.values.as_bool(fits) != Some(true) {
            self.check(
                fits,
                "OverflowError",
                &format!("Python integer {{}} out of bounds for {}", to.number),
                std::slice::from_ref(value),
            )?;
        }
        self.cast(value, to)
    }

    pub(super) fn is_in_range(&mut self, word: ir::Value, wanted: Range) -> ir::Value {
        let (ty, known) = (self.values.ty(word), self.values.range(word));
        let mut conditions = Vec::new();
        if known.low < wanted.low {
            let low = self.values.constant(ty, wanted.low as u64);
            conditions.push(self.values.less_equal(low, word));
        }
        if known.high > wanted.high {
            conditions.push(self.values.with_constant(Op::LessEqual, word, wanted.high as i64));
        }
        self.values.all(conditions)
    }

    /// `int(value)`, and then that as an integer type, with the exceptions of both steps.
    pub(in crate::lower) fn through_python_int(&mut self, value: &Value, to: Scalar) -> Flow<Value> {
        if value.as_scalar().is_none_or(|from| from.kind() <= Kind::Integer) {
            return self.checked_integer(value, to);
        }
        let (float, Range { low, high }) = (value.words[0], Range::of(primitive_of(to.number)));
        let wide = self.values.convert(float, Primitive::F64);
        // One less than the least int64 rounds to it, so the test takes the next float down.
        let below = if low == i128::from(i64::MIN) { (low as f64).next_down() } else { (low - 1) as f64 };
        let [below, above] = [below, (high + 1) as f64].map(|bound| self.values.float(Primitive::F64, bound));
        let bounds = [self.values.less(below, wide), self.values.less(wide, above)];
        let (is_number, fits) = (self.values.equal(float, float), self.values.all(bounds));
        // One comparison settles nearly every value, and an addition then converts it, without a branch and in vectors too.
        let (magnitude, limit) =
            (self.values.unary(Op::Absolute, wide), self.values.float(Primitive::F64, high.min(1 << 50) as f64));
        let is_small = self.values.less(magnitude, limit);
        let is_usual = if low < 0 { is_small } else { self.values.and(is_small, bounds[0]) };
        let is_unusual = self.values.not(is_usual);
        let is_unusual = self.values.unary(Op::Rarely, is_unusual);
        self.conditional(is_unusual, |this, is_unusual| {
            if !is_unusual {
                let (whole, bias) =
                    (this.values.unary(Op::Trunc, wide), this.values.float(Primitive::F64, INTEGER_BIAS));
                let biased = this.values.add(whole, bias);
                let bits = this.values.bitcast(biased, Primitive::I64);
                // The mask gives it an interval, which rules out overflow in what follows.
                let fraction = this.values.with_constant(Op::And, bits, (1 << 52) - 1);
                let integer = this.values.with_constant(Op::Subtract, fraction, 1 << 51);
                return this.cast(&Value::int(integer), to);
            }
            this.check(is_number, "ValueError", "cannot convert float NaN to integer", &[])?;
            if to == Scalar::INT {
                // Python has an int for every finite float.
                let infinity = this.values.float(Primitive::F64, f64::INFINITY);
                let (is_finite, overflows) = (this.values.less(magnitude, infinity), this.values.not(fits));
                this.check(is_finite, "OverflowError", "cannot convert float infinity to integer", &[])?;
                this.overflow_if(overflows)?;
                return this.cast(value, to);
            }
            let message = format!("cannot convert float {{}} to {}", to.number);
            this.check(fits, "OverflowError", &message, std::slice::from_ref(value))?;
            this.cast(value, to)
        })
    }

    /// Converts as `np.int8(value)` does, or as storing to an array's element does, which checks a little more.
    pub(in crate::lower) fn construct(&mut self, value: &Value, number: Number, is_store: bool) -> Flow<Value> {
        let (from, to) = (value.as_scalar().unwrap_or(Scalar::INT), Scalar::numpy(number));
        if from == Scalar::COMPLEX && matches!(to.kind(), Kind::Integer | Kind::Float) {
            return Err(self.error(
                "complex-to-real",
                format!("cannot convert complex to {number}"),
                "use `z.real` or `abs(z)`",
            ));
        }
        match to.kind() {
            Kind::Integer if self.is_numba_dialect() => self.cast(value, to),
            Kind::Integer if from.python || (is_store && !number.is_unsigned()) => self.through_python_int(value, to),
            _ => self.adapt(value, to),
        }
    }

    /// An integer that is used as an index, a length or a count, as an int64.
    pub(in crate::lower) fn index_word(&mut self, value: &Value, role: &str) -> Flow<ir::Value> {
        let value = self.element_if_no_axes(value)?;
        if value.is_union() {
            return Ok(self
                .each_member(&value, &mut |this, member| this.index_word(&member, role).map(Value::int))?
                .words[0]);
        }
        match value.as_scalar() {
            Some(scalar) if scalar.number == Number::UInt64 => {
                let limit = self.values.constant(Primitive::U64, i64::MAX as u64);
                let clamped = self.values.binary(Op::Minimum, value.words[0], limit);
                Ok(self.values.convert(clamped, Primitive::I64))
            }
            Some(scalar) if scalar.kind() == Kind::Integer || scalar == Scalar::BOOL => {
                Ok(self.values.convert(value.words[0], Primitive::I64))
            }
            None if value.is_number() => Err(self.too_large()),
            other => {
                let hint = match other.map(Scalar::kind) {
                    Some(Kind::Float) => "if `/` made it a float, divide with `//`; or convert it with `int(x)`",
                    None if value.items().is_some() => "pass one item of the tuple, as in `a.shape[0]`",
                    None if value.is_array_like() => "index with `np.asarray(...)` of it",
                    _ => "pass an integer",
                };
                Err(self.error(
                    "index-type",
                    format!("{role} must be an integer, not {}", self.describe(&value.ty)),
                    hint,
                ))
            }
        }
    }
}
