//! Operators on objects: whose special method is asked, and in which order.

use std::sync::Arc;

use crate::abi::Import;
use crate::ir::{self, Builder, Op};
use crate::lower::classes::derives_from;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::syntax::{BinaryOp, CompareOp};
use crate::types::{Constant, HostClass, HostClassKind, IDENTITY, ObjectType, Scalar, Type};

impl Value {
    fn is_numpy_scalar(&self) -> bool {
        self.as_scalar().is_some_and(|scalar| !scalar.python)
    }

    fn is_flag(&self) -> bool {
        self.as_object().is_some_and(ObjectType::is_flag)
    }
}

impl Lowering<'_> {
    /// Several values as arithmetic sees them. Beside NumPy's, only Python's very own numbers adapt to their type, and
    /// the member of an `IntEnum` is an int64. The methods of a user's class are given the member itself.
    pub(in crate::lower) fn operands(&mut self, given: &[Value]) -> Flow<Vec<Value>> {
        let has_own_methods = |value: &Value| {
            value.is_users_object()
                || (value.items().is_some() && value.host_class().is_some_and(|it| !it.special_methods.is_empty()))
        };
        if given.iter().any(has_own_methods) {
            return given.iter().map(|value| self.present(value)).collect();
        }
        let mut operands = given.iter().map(|value| self.operand(value)).collect::<Flow<Vec<_>>>()?;
        if operands.iter().any(|operand| operand.is_array() || operand.is_numpy_scalar()) {
            for (operand, _) in operands.iter_mut().zip(given).filter(|(_, given)| given.host_class().is_some()) {
                if let Some(scalar) = operand.as_scalar() {
                    operand.ty = Type::Scalar(Scalar::numpy(scalar.number));
                }
            }
        }
        Ok(operands)
    }

    /// A NumPy scalar makes an array of a sequence beside it.
    pub(super) fn as_numpy_sees(&mut self, scalar: &Value, other: Value) -> Flow<Value> {
        let is_converted = scalar.is_numpy_scalar()
            && (other.is_sequence() || other.is_array_like() || other.is_instance_of("builtins.bytearray"))
            && !self.is_numba_dialect();
        if is_converted { self.call_named("numpy.asarray", vec![other]) } else { Ok(other) }
    }

    /// `&`, `|` and `^` of an `IntFlag`, which give one of its class.
    pub(super) fn combine_flags(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Flow<Option<Value>> {
        if !matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) {
            return Ok(None);
        }
        let method = format!("__{}__", op.spelling().1);
        [left, right].into_iter().try_for_each(|side| self.require_followed(side, &method))?;
        let is_int = left.is_python_int() && left.as_scalar() != Some(Scalar::BOOL);
        let Some(flag) = [left].into_iter().chain(is_int.then_some(right)).find(|side| side.is_flag()) else {
            return Ok(None);
        };
        let (a, b) = (self.operand(left)?, self.operand(right)?);
        if !b.is_python_int() {
            return Ok(None);
        }
        let value = self.binary(op, &a, &b)?;
        let value = self.settle(&value)?;
        self.require_number(&value)?;
        let is_negative = self.values.with_constant(Op::Less, value.words[0], 0);
        self.give_up_if(is_negative, "ValueError", "a kernel cannot make an IntFlag of a negative number")?;
        Ok(flag.as_object().map(|flag| Value::object(flag.class.clone(), [("value".into(), value)])))
    }

    /// Whether NumPy leaves an operator of an array to this object. If not, it takes the object for one element.
    pub(super) fn takes_whole_arrays(&mut self, object: &Value) -> Flow<bool> {
        let mut has =
            |name| Flow::Ok(self.hasattr(object, name)?.words[0]).map(|has| self.values.as_bool(has) == Some(true));
        let (has_priority, has_own_ufuncs) = (has("__array_priority__")?, has("__array_ufunc__")?);
        let is_array_like =
            has("__array__")? || has("__array_interface__")? || (has("__len__")? && has("__getitem__")?);
        if (has_own_ufuncs && self.attribute(object, "__array_ufunc__")?.is_none()) || (has_priority && !has_own_ufuncs)
        {
            return Ok(true);
        } else if !has_own_ufuncs && !is_array_like {
            return Ok(false);
        }
        let message = format!("a kernel cannot follow what NumPy makes of {}", self.describe(&object.ty));
        Err(self.error("unsupported", message, "pass `np.asarray(...)` of it"))
    }

    /// Python asks the right operand first if its class derives from the left one's.
    fn is_more_derived(&mut self, right: &Value, left: &Value) -> Flow<bool> {
        let has_users_class = |side: &Value| side.is_users_object() || side.host_class().is_some();
        if !has_users_class(right) || !(has_users_class(left) || left.items().is_some()) {
            return Ok(false);
        }
        let (derived, base) = (self.class_of(&right.ty)?, self.class_of(&left.ty)?);
        Ok(derived != base && derives_from(&derived, &base))
    }

    /// The result of the first of the two operands' methods that does not decline.
    pub(super) fn special_binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Flow<Option<Value>> {
        let [plain, reflected] = ["", "r"].map(|side| format!("__{side}{}__", op.spelling().1));
        let mut turns = vec![(left, &plain, right), (right, &reflected, left)];
        if self.is_more_derived(right, left)? {
            let mut method =
                |side| Flow::Ok(self.find_attribute(side, &reflected)?.and_then(|it| it.field(".function")));
            if method(right)? != method(left)? {
                turns.reverse();
            }
        } else if left.host_class().is_some() && left.host_class() == right.host_class() {
            turns.pop();
        }
        for (owner, name, other) in turns {
            if let Some(result) = self.call_special(owner, name, vec![other.clone()])? {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    /// A comparison of values that are not both numbers, and of which none is an array that takes the lead.
    pub(super) fn compare_objects(&mut self, op: CompareOp, left: &Value, right: &Value) -> Flow<Value> {
        let mut turns = [(left, op, right), (right, op.reflected(), left)];
        if self.is_more_derived(right, left)? {
            turns.reverse();
        }
        for (owner, op, other) in turns.into_iter().filter(|(owner, ..)| !owner.is_array()) {
            // NumPy's scalar takes a named tuple for an array, and meets any other object as Python's number would.
            if owner.is_numpy_scalar() && (other.is_users_object() || other.host_class().is_some()) {
                return match other.items() {
                    Some(items) => self.compare(op, owner, &Value::tuple(items)),
                    None => {
                        let number = self.call_named("library.primitives.to_python", vec![owner.clone()])?;
                        self.compare_objects(op, &number, other)
                    }
                };
            } else if let Some(result) = self.special_comparison(op, owner, other)? {
                return Ok(result);
            }
        }
        if !matches!(op, CompareOp::Equal | CompareOp::NotEqual) {
            return Err(self.bad_operands(op.spelling().0, &[left, right]));
        }
        let has_declined = |name: &str| left.host_class().is_some_and(|it| it.special_methods.contains(&name.into()));
        let are_equal = if has_declined("__eq__") || has_declined(op.spelling().1) {
            self.identical(left, right)?
        } else {
            self.equal_by_default(left, right)?
        };
        Ok(Value::bool(if op == CompareOp::Equal { are_equal } else { self.values.not(are_equal) }))
    }

    /// Without a method of its own, `!=` is the opposite of `==`.
    pub(super) fn special_comparison(&mut self, op: CompareOp, owner: &Value, other: &Value) -> Flow<Option<Value>> {
        self.require_followed(owner, HostClassKind::METACLASS)?;
        if op != CompareOp::NotEqual || self.has_attribute(owner, "__ne__")? {
            return self.call_special(owner, op.spelling().1, vec![other.clone()]);
        }
        let Some(are_equal) = self.call_special(owner, "__eq__", vec![other.clone()])? else { return Ok(None) };
        let are_equal = self.truth(&are_equal)?;
        Ok(Some(Value::bool(self.values.not(are_equal))))
    }

    /// `==` once both special methods have declined. It is `is`, except for values that have theirs built in.
    fn equal_by_default(&mut self, left: &Value, right: &Value) -> Flow<ir::Value> {
        for (dtype, other) in [(left, right), (right, left)] {
            if let Some(Constant::DType(dtype)) = dtype.as_constant() {
                let is_equal = self.dtype_named_by(other)?.as_ref() == Some(dtype);
                return Ok(self.values.bool(is_equal));
            }
        }
        let has_fields = |it: &&Arc<HostClass>| it.equals_by_fields || matches!(it.kind, HostClassKind::Enum { .. });
        let is_by_value = left.is_instance_of("builtins.slice") || left.host_class().filter(has_fields).is_some();
        if is_by_value && left.as_object().map(|it| &it.class) == right.as_object().map(|it| &it.class) {
            let mut compared = |side: &Value| match side.host_class().map(|it| &it.kind) {
                Some(HostClassKind::Dataclass { fields }) => fields.iter().map(|it| self.attribute(side, it)).collect(),
                _ => Ok(side.parts()),
            };
            let (left, right) = (Value::tuple(compared(left)?), Value::tuple(compared(right)?));
            let are_equal = self.compare(CompareOp::Equal, &left, &right)?;
            return self.truth(&are_equal);
        }
        self.identical(left, right)
    }

    pub(super) fn identical(&mut self, left: &Value, right: &Value) -> Flow<ir::Value> {
        let is_enum =
            |value: &Value| value.host_class().is_some_and(|it| matches!(it.kind, HostClassKind::Enum { .. }));
        let is_same_kind = match (&left.ty, &right.ty) {
            (Type::Constant(a), Type::Constant(b)) => return Ok(self.values.bool(a == b)),
            (Type::Array(_), Type::Array(_)) => return self.identical_arrays(left, right),
            (Type::Constant(Constant::Namespace(..) | Constant::Class(_) | Constant::Type(_)), _)
            | (_, Type::Constant(Constant::Namespace(..) | Constant::Class(_) | Constant::Type(_))) => false,
            (Type::Scalar(a), Type::Scalar(b)) if self.is_numba_dialect() => a.number == b.number,
            _ => self.class_of(&left.ty)? == self.class_of(&right.ty)?,
        };
        let is_singleton = left.as_scalar().is_some_and(|it| it.kind() == crate::types::Kind::Bool) || is_enum(left);
        // A container is its buffer. Any other object that holds one may share it with another.
        let is_container = |value: &Value| match value.host_class() {
            Some(class) => matches!(class.kind, HostClassKind::Mutable { .. }),
            None => {
                value.as_object().is_some_and(|object| object.fields.iter().any(|(_, ty)| *ty == Type::Buffer))
                    || matches!(self.class_name(value), Some(name) if name.contains("random."))
            }
        };
        match () {
            () if !is_same_kind => Ok(self.values.bool(false)),
            () if let (Some(a), Some(b)) = (left.field(IDENTITY), right.field(IDENTITY)) => {
                Ok(self.values.equal(a.words[0], b.words[0]))
            }
            // Numba compares numbers and tuples by value.
            () if is_singleton || (self.is_numba_dialect() && (left.is_number() || left.items().is_some())) => {
                let [left, right] =
                    [left, right].map(|side| if is_enum(side) { side.parts().remove(0) } else { side.clone() });
                let equal = self.compare(CompareOp::Equal, &left, &right)?;
                self.truth(&equal)
            }
            () if is_container(left) || is_container(right) => Ok(self.same_words(&left.words, &right.words)),
            () => {
                let message =
                    format!("a kernel cannot tell whether two values of {} are one object", self.describe(&left.ty));
                Err(self.error("unsupported", message, "compare their contents with `==`"))
            }
        }
    }

    fn class_name<'v>(&self, value: &'v Value) -> Option<&'v str> {
        match &value.as_object()?.class {
            crate::types::Class::Library(name) => Some(name),
            crate::types::Class::Host(_) => None,
        }
    }

    pub(in crate::lower) fn same_words(&mut self, left: &[ir::Value], right: &[ir::Value]) -> ir::Value {
        if !left.iter().map(|&word| self.values.ty(word)).eq(right.iter().map(|&word| self.values.ty(word))) {
            return self.values.bool(false);
        }
        let equalities: Vec<_> = left.iter().zip(right).map(|(&a, &b)| self.values.equal(a, b)).collect();
        let are_same = self.values.all(equalities);
        // A buffer that is freed before the other is made may leave it its handle.
        for &word in left.iter().chain(right) {
            if self.values.primitive(word) == ir::Primitive::Buffer
                && !self.in_library()
                && self.values.bits(are_same).is_none()
            {
                [Import::Retain, Import::Release]
                    .into_iter()
                    .for_each(|it| self.append(ir::Kind::Runtime(it), &[word], &[]));
            }
        }
        are_same
    }
}
