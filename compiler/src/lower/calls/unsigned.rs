//! NumPy gives a Python int the dtype int64 if that holds it, also one that a kernel keeps as unsigned.

use super::Arguments;
use crate::ir::{Op, Primitive};
use crate::lower::flow::GENERATOR;
use crate::lower::value::{Value, parts};
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, Kind, Scalar, Type};

fn has_unsigned(ty: &Type) -> bool {
    match ty {
        Type::Constant(Constant::Type(item)) => has_unsigned(item),
        _ => *ty == Type::Scalar(Scalar::UNSIGNED_INT) || parts(ty).into_iter().any(|(_, part)| has_unsigned(part)),
    }
}

impl Lowering<'_> {
    fn has_unsigned_int(&self, value: &Value) -> bool {
        (value.is_sequence() || (value.is_number() && !self.is_known(value)))
            && has_unsigned(&self.persistent.type_variables.resolve(&value.ty))
    }

    /// An integer loop of a ufunc takes several Python ints as int64s, whatever their size.
    pub(super) fn require_signed(&mut self, operands: &[Value], result: &Value) -> Flow<()> {
        let has_integer_loop = result.as_scalar().is_some_and(|it| it.kind() <= Kind::Integer);
        let are_all_ints = has_integer_loop && operands.len() > 1 && operands.iter().all(Value::is_python_int);
        operands.iter().filter(|_| are_all_ints).try_for_each(|operand| self.require_int64(operand))
    }

    /// Raises as NumPy does where it takes a Python int for an int64.
    pub(in crate::lower) fn require_int64(&mut self, value: &Value) -> Flow<()> {
        if value.as_scalar() != Some(Scalar::UNSIGNED_INT) || value.words.is_empty() || self.frame().promotes {
            return Ok(());
        }
        let signed = self.values.convert(value.words[0], Primitive::I64);
        let is_negative = self.values.with_constant(Op::Less, signed, 0);
        let fits = self.values.not(is_negative);
        self.check(fits, "OverflowError", "Python int too large to convert to C long", &[])
    }

    /// A user's call of NumPy. It gets such ints as signed ones, if that changes the type of its result.
    pub(super) fn call_numpy(&mut self, function: &Value, arguments: Arguments) -> Flow<Value> {
        let all = || arguments.positional.iter().chain(arguments.keywords.iter().map(|(_, value)| value));
        if !all().any(|it| self.has_unsigned_int(it)) || all().any(|it| it.is_instance_of(GENERATOR)) {
            return self.call_any(function, arguments);
        }
        let with_signed = |this: &mut Self| {
            let mut arguments = arguments.clone();
            for value in arguments.positional.iter_mut().chain(arguments.keywords.iter_mut().map(|(_, value)| value)) {
                if this.has_unsigned_int(value) {
                    *value = this.call_hook("signed", vec![value.clone()])?;
                }
            }
            this.call_any(function, arguments)
        };
        let results = [self.trial(with_signed).1, self.trial(|this| this.call_any(function, arguments.clone())).1];
        match results {
            [Ok(signed), Ok(unsigned)] if signed.ty != unsigned.ty => with_signed(self),
            _ => self.call_any(function, arguments),
        }
    }
}
