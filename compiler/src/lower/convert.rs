//! Converts a value to a type that [`super::join`] has found for it.

use super::join::{Joining, are_one_kind, is_literal_of, join_arrays};
use super::value::{Value, Words, parts};
use super::wide_ints::{is_int, is_wide, settled_type};
use super::{Flow, Lowering, Stop};
use crate::ir;
use crate::types::{Constant, Number, Scalar, Type};

impl Lowering<'_> {
    pub(super) fn convert(&mut self, value: &Value, ty: &Type) -> Flow<Value> {
        self.note_shared(value);
        let words = match (&value.ty, ty) {
            (from, to) if from == to => return Ok(value.clone()),
            (Type::Union(_), _) => return self.each_member(value, &mut |this, member| this.convert(&member, ty)),
            (from, Type::Union(union)) => {
                let position = self.member_for(from, union.members()).ok_or_else(|| self.misfit(value, ty))?;
                let member = self.convert(value, &union.members()[position])?;
                return Ok(self.as_union(&member, ty, position));
            }
            (_, to) if is_wide(to) => return self.convert_to_wide(value, to),
            (from, _) if is_wide(from) => {
                let settled = self.settle(value)?;
                return self.convert(&settled, ty);
            }
            (Type::Scalar(Scalar::INT), Type::Scalar(Scalar::UNSIGNED_INT))
                if self.frame().options.overflow != crate::Overflow::Wrap =>
            {
                let is_negative = self.values.with_constant(ir::Op::Less, value.words[0], 0);
                self.overflow_if(is_negative)?;
                return self.cast(value, Scalar::UNSIGNED_INT);
            }
            (Type::Scalar(Scalar::INT), &Type::Scalar(to)) if to == Scalar::numpy(Number::UInt64) => {
                return self.adapt(value, to);
            }
            (Type::Scalar(_) | Type::Constant(Constant::BigInt(_)), &Type::Scalar(to)) => return self.cast(value, to),
            (Type::Constant(Constant::Str(_) | Constant::Bytes(_)), Type::Object(_)) => {
                let dynamic = self.call_hook("text", vec![value.clone()])?;
                return self.convert(&dynamic, ty);
            }
            (Type::Array(_), Type::Array(_)) | (Type::Constant(_), Type::Constant(_)) => value.words.clone(),
            (Type::Tuple(_), Type::Tuple(_)) | (Type::Object(_), Type::Object(_))
                if parts(ty).len() == parts(&value.ty).len() =>
            {
                let mut words = Words::new();
                for (part, (_, part_type)) in value.parts().iter().zip(parts(ty)) {
                    words.extend(self.convert(part, part_type)?.words);
                }
                words
            }
            _ => return Err(self.misfit(value, ty)),
        };
        if words.len() != ty.word_count() {
            return Err(self.misfit(value, ty));
        }
        Ok(Value { ty: ty.clone(), words })
    }

    fn misfit(&self, value: &Value, ty: &Type) -> Stop {
        let message = format!("expected {}, not {}", self.describe(ty), self.describe(&value.ty));
        self.error("type-conflict", message, "convert the value, or declare another type")
    }

    /// The position of the member that takes the values of a type.
    fn member_for(&self, from: &Type, members: &[Type]) -> Option<usize> {
        let resolved = |ty: &Type| self.persistent.type_variables.resolve(ty);
        let has_same_items = |((_, x), (_, y)): (&(_, Type), &(_, Type))| {
            !matches!(y, Type::Constant(_))
                || self.persistent.type_variables.resolve(x) == self.persistent.type_variables.resolve(y)
        };
        let is_alike = |member: &Type| match (from, member) {
            (Type::Array(x), Type::Array(y)) => join_arrays(x, y).as_ref() == Some(y),
            (Type::Tuple(x), Type::Tuple(y)) => x.len() == y.len(),
            (x, y) if is_int(x) || is_int(y) => is_int(x) && settled_type(x) == settled_type(y),
            (Type::Object(x), Type::Object(y)) => {
                are_one_kind(x, y) && x.fields.iter().zip(&y.fields).all(has_same_items)
            }
            (Type::Constant(_), Type::Constant(_)) => resolved(from) == resolved(member),
            (x, y) => is_literal_of(x, y),
        };
        let is_promoted = |member: &Type| match (settled_type(from), member) {
            (Type::Scalar(x), Type::Scalar(y)) => x.kind() <= y.kind(),
            (x, y) => matches!((x, y), (Type::Constant(Constant::BigInt(_)), Type::Scalar(_))),
        };
        (members.iter().position(|member| member == from))
            .or_else(|| members.iter().position(|member| is_wide(member) && is_alike(member)))
            .or_else(|| members.iter().position(is_alike))
            .or_else(|| members.iter().position(|member| is_int(from) && is_int(member)))
            .or_else(|| members.iter().position(is_promoted))
    }

    /// The value with each union of numbers in it as one number, for a result that must have a dtype.
    pub(super) fn promoted(&mut self, value: &Value) -> Flow<Value> {
        match &value.ty {
            Type::Tuple(_) => {
                Ok(Value::tuple(value.parts().iter().map(|it| self.promoted(it)).collect::<Flow<Vec<_>>>()?))
            }
            Type::Union(_) => match self.join_all(&value.parts(), Joining::Promoting) {
                Ok(shape) => self.convert(value, &shape.ty),
                Err(_) => Ok(value.clone()),
            },
            _ => Ok(value.clone()),
        }
    }
}
