//! Comparisons, `is` and `in`.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

use crate::ir::{self, Op, Primitive, Range};
use crate::lower::value::{Value, primitive_of};
use crate::lower::{Flow, Lowering};
use crate::syntax::CompareOp;
use crate::types::{Constant, Kind, Scalar};

/// Every integer up to this size is a float64.
const EXACT_IN_FLOAT: i128 = 1 << 53;

impl Lowering<'_> {
    pub(in crate::lower) fn compare(&mut self, op: CompareOp, left: &Value, right: &Value) -> Flow<Value> {
        let is_membership = matches!(op, CompareOp::In | CompareOp::NotIn);
        if right.is_union() || (left.is_union() && !is_membership) {
            let pair = [left.clone(), right.clone()];
            return self.each_combination(&pair, &mut |this, pair| this.compare(op, &pair[0], &pair[1]));
        }
        let holds = match op {
            CompareOp::Is | CompareOp::IsNot => self.identical(left, right)?,
            CompareOp::In | CompareOp::NotIn => self.contains(right, left)?,
            _ => return self.compare_values(op, left, right),
        };
        Ok(Value::bool(if matches!(op, CompareOp::IsNot | CompareOp::NotIn) { self.values.not(holds) } else { holds }))
    }

    fn contains(&mut self, container: &Value, item: &Value) -> Flow<ir::Value> {
        let container = container.clone();
        if container.is_literal_text() && item.is_union() {
            let found = self.each_member(item, &mut |this, member| this.contains(&container, &member).map(Value::bool));
            return Ok(found?.words[0]);
        }
        if let (Some(text), Some(part)) = (container.as_text(), item.as_text()) {
            return Ok(self.values.bool(text.contains(part)));
        }
        let found = match self.call_special(&container, "__contains__", vec![item.clone()])? {
            Some(found) => found,
            None => self.call_hook("contains", vec![container, item.clone()])?,
        };
        self.truth(&found)
    }

    fn compare_values(&mut self, op: CompareOp, left: &Value, right: &Value) -> Flow<Value> {
        let is_equality = matches!(op, CompareOp::Equal | CompareOp::NotEqual);
        let [left, right] = self.operands(&[left.clone(), right.clone()])?.try_into().expect("there are two");
        if left.is_number() && right.is_number() {
            let result = self.compare_numbers(op, &left, &right)?;
            self.derived_number(&[&left, &right], &result);
            return Ok(result);
        }
        if is_equality && left.is_instance_of("builtins.memoryview") {
            return self.compare_objects(op, &left, &right);
        }
        if left.is_of_frames() || right.is_of_frames() {
            let (symbol, method) = op.spelling();
            return self.operate_on_frames(symbol, [method, op.reflected().spelling().1], [&left, &right]);
        }
        let right = self.as_numpy_sees(&left, right)?;
        let left = if left.host_class().is_none() { self.as_numpy_sees(&right, left)? } else { left };
        if left.is_union() || right.is_union() {
            return self.each_combination(&[left, right], &mut |this, sides| this.compare(op, &sides[0], &sides[1]));
        }
        if right.is_array()
            && left.is_users_object()
            && let Some(result) = self.special_comparison(op, &left, &right)?
        {
            return Ok(result);
        }
        for (array, object) in [(&left, &right), (&right, &left)] {
            if array.is_array() && !(object.is_users_object() && self.takes_whole_arrays(object)?) {
                return self.map_operands(&[left.clone(), right.clone()], &mut |this, elements| {
                    let result = this.compare_values(op, &elements[0], &elements[1])?;
                    this.cast(&result, Scalar::numpy(crate::types::Number::Bool))
                });
            }
        }
        let is_plain = |side: &Value| {
            !matches!(
                side.as_constant(),
                None | Some(Constant::Namespace(..) | Constant::Class(_) | Constant::DType(_))
            )
        };
        if is_equality && is_plain(&left) && is_plain(&right) {
            return Ok(self.bool((left == right) == (op == CompareOp::Equal)));
        }
        self.compare_objects(op, &left, &right)
    }

    fn compare_numbers(&mut self, op: CompareOp, left: &Value, right: &Value) -> Flow<Value> {
        let (primitive_op, left, right) = match op {
            CompareOp::Equal => (Op::Equal, left, right),
            CompareOp::NotEqual => (Op::NotEqual, left, right),
            CompareOp::Less => (Op::Less, left, right),
            CompareOp::Greater => (Op::Less, right, left),
            CompareOp::LessEqual => (Op::LessEqual, left, right),
            _ => (Op::LessEqual, right, left),
        };
        let [a, b] = [left, right].map(|operand| operand.as_scalar().unwrap_or(Scalar::INT));
        let common = a.promote(b);
        let result = Scalar { number: crate::types::Number::Bool, python: common.python };
        let are_integers = a.kind().max(b.kind()) <= Kind::Integer;
        if [a, b].contains(&Scalar::numpy(crate::types::Number::Bool)) {
            [left, right].into_iter().try_for_each(|side| self.require_int64(side))?;
        }
        let has_big_int = left.words.is_empty() || right.words.is_empty();
        // Any integer of 64 bits compares with a larger one as 0 does.
        let exact = |operand| self.exact_value(operand).or((are_integers && has_big_int).then(BigInt::default));
        if let (Some(x), Some(y)) = (exact(left), exact(right)) {
            return Ok(Value::scalar(result, &[self.compare_exactly(primitive_op, &x, &y)]));
        }
        if are_integers {
            let [x, y] = [left, right].map(|operand| self.exact_mirror(operand, common).unwrap_or(operand.words[0]));
            return Ok(Value::scalar(
                result,
                &[self.compare_integers(primitive_op, x, y, primitive_of(common.number))],
            ));
        }
        if common == Scalar::COMPLEX && !matches!(op, CompareOp::Equal | CompareOp::NotEqual) {
            return Err(self.bad_operands(op.spelling().0, &[left, right]));
        }
        let common = self.comparison_type([left, right], common);
        let (x, y) = (self.adapt(left, common)?, self.adapt(right, common)?);
        let mut holds = self.values.binary(primitive_op, x.words[0], y.words[0]);
        let are_level = self.values.equal(x.words[0], y.words[0]);
        if common.kind() == Kind::Complex {
            let by_imaginary = self.values.binary(primitive_op, x.words[1], y.words[1]);
            if matches!(primitive_op, Op::Less | Op::LessEqual) {
                let are_ordered = [x.words[1], y.words[1]].map(|part| self.values.equal(part, part));
                holds = self.values.all([holds].into_iter().chain(are_ordered));
            }
            holds = self.values.select(are_level, by_imaginary, holds);
        } else if common.python
            && let Some(exactly) = self.compare_int_with_equal_float(primitive_op, left, right)
        {
            holds = self.values.select(are_level, exactly, holds);
        }
        Ok(Value::scalar(result, &[holds]))
    }

    fn compare_exactly(&mut self, op: Op, left: &BigInt, right: &BigInt) -> ir::Value {
        let [order, zero] = [left.cmp(right) as i64, 0].map(|value| self.values.int(value));
        self.values.binary(op, order, zero)
    }

    /// Python compares an int with a float exactly, which matters only if the int rounds to that float.
    fn compare_int_with_equal_float(&mut self, op: Op, left: &Value, right: &Value) -> Option<ir::Value> {
        if let Some(Constant::BigInt(big)) = left.as_constant().or(right.as_constant()) {
            let rounded = BigInt::from_f64(big.to_f64()?)?;
            let [x, y] = if left.words.is_empty() { [big, &rounded] } else { [&rounded, &**big] };
            return Some(self.compare_exactly(op, x, y));
        }

        let mut words = [*left.words.first()?, *right.words.first()?];
        let side = words.iter().position(|&word| self.values.primitive(word).is_integer())?;
        let (integer, float) = (words[side], words[1 - side]);
        let is_small_float =
            self.values.as_float(float).is_some_and(|float| float.abs() < EXACT_IN_FLOAT as f64 || float.is_infinite());
        if self.values.range(integer).magnitude() <= EXACT_IN_FLOAT || is_small_float {
            return None;
        }
        let primitive = self.values.primitive(integer);
        words[1 - side] = self.values.convert(float, primitive);
        let exactly = self.values.binary(op, words[0], words[1]);
        // The one float that an int can round to but not reach.
        let beyond = self.values.float(Primitive::F64, (Range::of(primitive).high + 1) as f64);
        let is_beyond = self.values.equal(float, beyond);
        let [smaller, larger] = [0, 1].map(|value| self.values.int(value));
        let if_beyond =
            if side == 0 { self.values.binary(op, smaller, larger) } else { self.values.binary(op, larger, smaller) };
        Some(self.values.select(is_beyond, if_beyond, exactly))
    }

    /// Compares exactly, in the `preferred` type if that holds both.
    fn compare_integers(&mut self, op: Op, a: ir::Value, b: ir::Value, preferred: Primitive) -> ir::Value {
        let both = self.values.range(a).union(self.values.range(b));
        let preferred = if preferred == Primitive::Bool && matches!(op, Op::Less | Op::LessEqual) {
            Primitive::U8
        } else {
            preferred
        };
        let holds_both = |primitive: &Primitive| !primitive.is_float() && Range::of(*primitive).contains(both);
        let common = [preferred, Primitive::I64, Primitive::U64].into_iter().find(holds_both);
        let [x, y] = [a, b].map(|word| self.values.convert(word, common.unwrap_or(Primitive::U64)));
        let holds = self.values.binary(op, x, y);
        if common.is_some() {
            return holds;
        }
        // One is a uint64 and the other may be negative, in which case it is the smaller.
        let is_first_signed = self.values.range(a).low < 0;
        let is_negative = self.values.with_constant(Op::Less, if is_first_signed { a } else { b }, 0);
        let [x, y] = [!is_first_signed, is_first_signed].map(|is_larger| self.values.int(is_larger.into()));
        let if_negative = self.values.binary(op, x, y);
        self.values.select(is_negative, if_negative, holds)
    }
}
