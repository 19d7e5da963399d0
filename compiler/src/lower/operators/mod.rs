//! Operators: which code a pair of operands goes to.

mod arithmetic;
mod casts;
mod comparisons;
mod float_errors;
mod half;
mod objects;
mod python_ints;

use super::value::Value;
use super::wide_ints::is_wide;
use super::{FOLDED_TEXT_LIMIT, Flow, Lowering, Stop};
use crate::FloatErrors;
use crate::ir::{self, Op};
use crate::syntax::{BinaryOp, UnaryOp};
use crate::types::{Constant, HostClassKind, Kind, Scalar, Type};

/// Items in a tuple that `*` makes.
const REPEATED_ITEMS_LIMIT: i128 = 10_000;

impl Value {
    pub fn has_no_axes(&self) -> bool {
        matches!(&self.ty, Type::Array(array) if array.rank == 0)
    }

    /// Whether it is `str` or `bytes`, or an array of them.
    fn has_text(&self) -> bool {
        let is_of_text = matches!(&self.ty, Type::Array(array) if matches!(array.dtype.code(), 'S' | 'U'));
        is_of_text
            || self.is_literal_text()
            || self.is_instance_of("builtins.str")
            || self.is_instance_of("builtins.bytes")
    }

    /// Whether NumPy would make an array of it.
    pub fn is_sequence(&self) -> bool {
        let classes = ["builtins.list", "builtins.range", "collections.deque", crate::library::VARIABLE_TUPLE];
        self.items().is_some() || classes.into_iter().any(|class| self.is_instance_of(class))
    }
}

impl Lowering<'_> {
    /// A value as arithmetic sees it.
    pub(super) fn operand(&mut self, value: &Value) -> Flow<Value> {
        let value = self.present(value)?;
        if value.is_union() {
            return self.each_member(&value, &mut |this, member| this.operand(&member));
        }
        let is_value =
            value.host_class().is_some_and(|class| matches!(class.kind, HostClassKind::Enum { is_value: true, .. }));
        Ok(if is_value { value.parts().remove(0) } else { value })
    }

    /// An operand where a scalar is wanted, for which an array of rank 0 will do.
    pub(super) fn element_if_no_axes(&mut self, value: &Value) -> Flow<Value> {
        let value = self.operand(value)?;
        if value.has_no_axes() { self.get_item(&value, &Value::tuple([])) } else { Ok(value) }
    }

    pub(super) fn truth(&mut self, value: &Value) -> Flow<ir::Value> {
        let known = match &value.ty {
            Type::Scalar(_) => {
                let parts: Vec<_> =
                    value.words.iter().map(|&word| self.values.convert(word, ir::Primitive::Bool)).collect();
                return Ok(self.values.or(parts[0], parts[parts.len() - 1]));
            }
            Type::Union(_) => {
                return Ok(self.each_member(value, &mut |this, member| this.truth(&member).map(Value::bool))?.words[0]);
            }
            Type::Constant(Constant::None) => false,
            Type::Constant(Constant::Str(text)) => !text.is_empty(),
            Type::Constant(Constant::Bytes(bytes)) => !bytes.is_empty(),
            Type::Tuple(items) => !items.is_empty(),
            Type::Constant(Constant::Class(_)) => {
                self.require_followed(value, HostClassKind::METACLASS).map(|()| true)?
            }
            Type::Object(_) | Type::Array(_) | Type::Constant(Constant::Namespace(..)) => {
                let value = self.operand(value)?;
                if value.is_number() || value.is_literal_text() {
                    return self.truth(&value);
                }
                for method in ["__bool__", "__len__"] {
                    if let Some(result) = self.call_special(&value, method, Vec::new())? {
                        return self.truth(&result);
                    }
                }
                value.items().is_none_or(|items| !items.is_empty())
            }
            // Functions, modules, dtypes and ints beyond 64 bits.
            Type::Constant(_) | Type::Buffer | Type::Never => true,
        };
        Ok(self.values.bool(known))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Value) -> Flow<Value> {
        if operand.is_union() {
            return self.each_member(operand, &mut |this, member| this.unary(op, &member));
        } else if is_wide(&operand.ty) {
            let (op, left) = op.as_binary();
            let left = self.int(left);
            return self.binary(op, &left, operand);
        }
        let may_wrap = op == UnaryOp::Minus
            && operand.as_scalar().is_some_and(|scalar| !scalar.python)
            && self.is_users_arithmetic();
        if !may_wrap {
            return self.unchecked_unary(op, operand);
        }
        self.float_checked("negative", std::slice::from_ref(operand), true, |this| this.unchecked_unary(op, operand))
    }

    fn unchecked_unary(&mut self, op: UnaryOp, operand: &Value) -> Flow<Value> {
        let (symbol, method) = match op {
            UnaryOp::Plus => ("+", "__pos__"),
            UnaryOp::Minus => ("-", "__neg__"),
            UnaryOp::Invert | UnaryOp::Not => ("~", "__invert__"),
        };
        self.require_followed(operand, method)?;
        let operand = self.operand(operand)?;
        if self.is_numba_dialect() && (operand.as_scalar().is_some() || operand.is_array()) {
            return self.numba_unary(op, operand);
        }
        if operand.is_number() {
            let mark = self.values.mark();
            let result = self.unary_number(op, &operand)?;
            self.derived_number(&[&operand], &result);
            self.note_made(&result, mark);
            return Ok(result);
        }
        if operand.is_array() {
            return self.map_operands(&[operand], &mut |this, elements| this.unchecked_unary(op, &elements[0]));
        }
        self.call_special(&operand, method, Vec::new())?.ok_or_else(|| self.bad_operands(symbol, &[&operand]))
    }

    pub(super) fn bad_operands(&self, symbol: &str, operands: &[&Value]) -> Stop {
        let types: Vec<_> = operands.iter().map(|operand| self.describe(&operand.ty)).collect();
        let any = |classes: &[&str]| operands.iter().any(|it| classes.iter().any(|class| it.is_instance_of(class)));
        let hint = match () {
            () if operands.iter().any(|operand| operand.is_none()) => "test for None first, with `is None`",
            () if symbol == "+" && (any(&["builtins.str"]) || operands.iter().any(|it| it.as_text().is_some())) => {
                "make text of the other with `str(...)`, or a number of the text with `int` or `float`"
            }
            () if operands.iter().any(|operand| operand.is_sequence()) => {
                "compute with `np.array(...)` of a list or tuple; to join two, take `list(...)` of both"
            }
            () if any(&["datetime.date", "datetime.datetime", "datetime.timedelta"]) => {
                "give a number its unit, as in `datetime.timedelta(days=n)`; take `.date()` of a datetime beside a date"
            }
            () if !operands.iter().all(|operand| operand.is_number()) => {
                "check the operands' types with `inspect_types`"
            }
            () if ["&", "|", "^", "<<", ">>", "~"].contains(&symbol) => {
                "it needs bools, or integers of one signedness; convert with `int(x)`, or an array with `astype(np.int64)`"
            }
            () if types.iter().all(|ty| ty.starts_with("bool")) => {
                "use `^` or `~` for NumPy's bools, or convert with `astype(np.int64)`"
            }
            () => "use `abs(z)`, `z.real` or `z.imag` of a complex number",
        };
        self.error("operand-types", format!("`{symbol}` cannot be applied to {}", types.join(" and ")), hint)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Flow<Value> {
        let (left, right) = (self.present(left)?, self.present(right)?);
        if left.is_union() || right.is_union() {
            return self.each_combination(&[left, right], &mut |this, pair| this.binary(op, &pair[0], &pair[1]));
        }
        if (left.host_class().is_some() || right.host_class().is_some())
            && let Some(flag) = self.combine_flags(op, &left, &right)?
        {
            return Ok(flag);
        }
        let [left, right] = self.operands(&[left, right])?.try_into().expect("there are two");
        let gives_int = !matches!(op, BinaryOp::Divide | BinaryOp::MatrixMultiply)
            && (op != BinaryOp::Power || self.known_integer(&right).is_none_or(|exponent| exponent >= 0));
        if (is_wide(&left.ty) || is_wide(&right.ty))
            && gives_int
            && left.is_python_int()
            && right.is_python_int()
            && self.is_exact()
        {
            return self.binary_python_ints(op, &left, &right);
        }
        let (left, right, (symbol, stem)) = (self.settle(&left)?, self.settle(&right)?, op.spelling());
        if left.is_of_frames() || right.is_of_frames() {
            return self.operate_on_frames(symbol, [&format!("__{stem}__"), &format!("__r{stem}__")], [&left, &right]);
        }
        if op == BinaryOp::MatrixMultiply && (left.is_array() || right.is_array()) {
            return self.call_named("numpy.matmul", vec![left, right]);
        }
        if left.is_number() && right.is_number() {
            let mark = self.values.mark();
            let result = self.checked_binary(op, &left, &right, true)?;
            self.derived_number(&[&left, &right], &result);
            self.note_made(&result, mark);
            return Ok(result);
        }
        // A sequence that is multiplied is repeated, unless it has a way of its own.
        let is_repeated =
            op == BinaryOp::Multiply && (right.host_class().is_none() || !self.has_attribute(&right, "__rmul__")?);
        let right = if is_repeated { right } else { self.as_numpy_sees(&left, right)? };
        if right.is_union() {
            return self.each_member(&right, &mut |this, right| this.binary(op, &left, &right));
        }
        if left.is_array() && right.is_users_object() && !self.is_numba_dialect() && self.takes_whole_arrays(&right)? {
            let result = self.call_special(&right, &format!("__r{stem}__"), vec![left.clone()])?;
            return result.ok_or_else(|| self.bad_operands(symbol, &[&left, &right]));
        }
        if (left.host_class().is_some() || left.is_users_object())
            && right.is_array()
            && let Some(result) = self.call_special(&left, &format!("__{stem}__"), vec![right.clone()])?
        {
            return Ok(result);
        }
        if self.is_numba_dialect() && (left.is_array() || right.is_array()) {
            return self.numba_array_operator(op, left, right);
        }
        if (left.is_array() && right.is_users_object()) || (left.is_users_object() && right.is_array()) {
            let message = format!("`{symbol}` of an array and an object would make an array of objects");
            return Err(self.error("operand-types", message, "apply it to the object's fields"));
        }
        self.require_no_objects(symbol, &[left.clone(), right.clone()])?;
        if op == BinaryOp::Power && left.is_array() && (right.is_number() || right.has_no_axes()) {
            let right = self.element_if_no_axes(&right)?;
            return self.call_hook("array_power", vec![left, right]);
        }
        if (left.is_array() || right.is_array()) && (left.has_text() || right.has_text()) {
            return self.text_with_array(op, left, right);
        }
        if left.is_array() || right.is_array() {
            return self.map_operands(&[left, right], &mut |this, elements| match &elements[..] {
                [a, b] if a.is_number() && b.is_number() => this.checked_binary(op, a, b, false),
                _ => this.binary(op, &elements[0], &elements[1]),
            });
        }
        // A named tuple may have operators of its own.
        let are_plain = left.host_class().is_none() && right.host_class().is_none();
        if are_plain && let Some(result) = self.binary_constants(op, &left, &right) {
            return Ok(result);
        }
        (self.special_binary(op, &left, &right)?.or_else(|| self.binary_constants(op, &left, &right)))
            .ok_or_else(|| self.bad_operands(symbol, &[&left, &right]))
    }

    /// An array leads, unless it is to be formatted, and of the operators of text NumPy has only `+`.
    fn text_with_array(&mut self, op: BinaryOp, left: Value, right: Value) -> Flow<Value> {
        if op == BinaryOp::Add {
            let joined = self.map_operands(&[left, right], &mut |this, pair| this.binary(op, &pair[0], &pair[1]))?;
            let class = if joined.is_instance_of("builtins.bytes") { "numpy.bytes_" } else { "numpy.str_" };
            return if joined.is_array() { Ok(joined) } else { self.call_named(class, vec![joined]) };
        }
        let formats = op == BinaryOp::Remainder && !left.is_array();
        let formatted = if formats { self.special_binary(op, &left, &right)? } else { None };
        formatted.ok_or_else(|| {
            let types = [&left, &right].map(|side| self.describe(&side.ty)).join(" and ");
            let message = format!("`{}` cannot be applied to {types}", op.spelling().0);
            self.error("operand-types", message, "take one element of the array, as with `.item()`")
        })
    }

    /// An operator on numbers, which are scalars or else the elements of arrays.
    fn checked_binary(&mut self, op: BinaryOp, left: &Value, right: &Value, are_scalars: bool) -> Flow<Value> {
        if !self.checks_floats() || [left, right].iter().all(|side| side.as_scalar().is_none_or(|it| it.python)) {
            return self.binary_numbers(op, left, right);
        }
        // A Python float may overflow already as it takes the other's type.
        let common = left.as_scalar().unwrap_or(Scalar::INT).promote(right.as_scalar().unwrap_or(Scalar::INT));
        let mut operands = [left.clone(), right.clone()];
        for operand in operands.iter_mut().filter(|_| common.kind() >= Kind::Float) {
            *operand = self.adapt(operand, common)?;
        }
        let minds_wrapping = are_scalars && self.is_users_arithmetic();
        self.float_checked(op.ufunc(), &operands, minds_wrapping, |this| this.binary_numbers(op, left, right))
    }

    /// Joins and repeats tuples and literal text.
    fn binary_constants(&self, op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
        match op {
            BinaryOp::Add if let (Some(left), Some(right)) = (left.as_text(), right.as_text()) => {
                (left.len() + right.len() <= FOLDED_TEXT_LIMIT).then(|| Value::text(&[left, right].concat()))
            }
            BinaryOp::Add => Some(Value::tuple([left.items()?, right.items()?].concat())),
            // A union of classes is as good as a tuple of them.
            BinaryOp::Or => {
                let classes = |side: &Value| match side.as_constant() {
                    Some(Constant::None) => Some(vec![Value::library("builtins.NoneType")]),
                    Some(Constant::Library(_) | Constant::Class(_)) => Some(vec![side.clone()]),
                    _ => side.items().filter(|items| {
                        !items.is_empty()
                            && items.iter().all(|item| {
                                matches!(item.as_constant(), Some(Constant::Library(_) | Constant::Class(_)))
                            })
                    }),
                };
                Some(Value::tuple([classes(left)?, classes(right)?].concat()))
                    .filter(|_| !left.is_none() || !right.is_none())
            }
            BinaryOp::Multiply => {
                let (items, count) = left
                    .items()
                    .zip(self.known_integer(right))
                    .or_else(|| right.items().zip(self.known_integer(left)))?;
                let length = count.max(0) * items.len() as i128;
                (length <= REPEATED_ITEMS_LIMIT)
                    .then(|| Value::tuple(items.iter().cycle().take(length as usize).cloned()))
            }
            _ => None,
        }
    }

    pub(super) fn binary_in_place(&mut self, op: BinaryOp, target: &Value, operand: &Value) -> Flow<Value> {
        let target = self.present(target)?;
        // A sequence is extended or repeated only if the other operand has no arithmetic for it, as an array has.
        let is_sequence =
            target.host_class().is_none() && (target.is_sequence() || target.is_instance_of("builtins.bytearray"));
        let yields = is_sequence
            && self.is_users_arithmetic()
            && !self.is_numba_dialect()
            && operand.ty.members().iter().any(|it| matches!(it, Type::Array(_)));
        if target.is_union() || (operand.is_union() && (target.is_array() || yields)) {
            let update = &mut |this: &mut Self, pair: Vec<Value>| this.binary_in_place(op, &pair[0], &pair[1]);
            return self.each_combination(&[target, operand.clone()], update);
        } else if target.is_python_int() || yields {
            return self.binary(op, &target, operand);
        }
        let operand = &self.settle(operand)?;
        if target.as_object().is_some()
            && let Some(result) =
                self.call_special(&target, &format!("__i{}__", op.spelling().1), vec![operand.clone()])?
        {
            return Ok(result);
        }
        if !target.is_array() {
            return self.binary(op, &target, operand);
        }
        let symbol = Value::text(op.spelling().0);
        if self.checks_floats() && op != BinaryOp::MatrixMultiply {
            let result = self.with_float_errors(FloatErrors::default(), |this| this.binary(op, &target, operand))?;
            let arguments = vec![Value::text(op.ufunc()), target.clone(), self.operand(operand)?, result, symbol];
            self.call_float_hook("update_and_check", arguments)?;
        } else {
            let result = self.binary(op, &target, operand)?;
            self.call_hook("update_array", vec![target.clone(), result, symbol])?;
        }
        Ok(target)
    }

    /// `-1` for a negative integer and 0 otherwise.
    fn sign_fill(&mut self, word: ir::Value) -> ir::Value {
        let primitive = self.values.primitive(word);
        if primitive.is_signed() {
            self.values.with_constant(Op::ShiftRight, word, 8 * primitive.size() as i64 - 1)
        } else {
            self.values.zero(primitive)
        }
    }
}
