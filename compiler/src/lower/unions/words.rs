//! The words of a union: putting a member in, and taking it out.
//!
//! A Python number also fills the words of the other numbers in its union with its *mirrors*: itself, converted as
//! arithmetic with those would convert it. So after `total = 0`, `total += a[i]` adds to the same word in the first
//! iteration as in the others, and nothing in the loop depends on the tag.

use super::Rule;
use crate::ir::{self, Primitive};
use crate::lower::value::{Value, Words, parts, primitive_of, word_types};
use crate::lower::{Flow, Lowering};
use crate::types::{Kind, Number, Scalar, Type};

/// A zero that stands in for a word of a member which the value does not have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Vacancy {
    /// Any other word will do as well.
    Number,
    /// It may give way only together with all the member's words. Loads may run early, so an array must stay sound.
    Other,
}

impl Lowering<'_> {
    fn vacancy(&mut self, vacancy: Vacancy, primitive: Primitive) -> ir::Value {
        let zero = self.values.zero(primitive);
        *self.unions.vacancies.entry((vacancy, primitive)).or_insert_with(|| self.values.separate_constant(zero))
    }

    pub(in crate::lower) fn is_vacant(&self, word: ir::Value, vacancy: Vacancy) -> bool {
        self.unions.vacancies.get(&(vacancy, self.values.primitive(word))) == Some(&word)
    }

    /// The numbers in a union that mirror this member, with the positions of their words.
    fn mirroring(union: &Type, member: &Type) -> Vec<(usize, Number)> {
        let &Type::Scalar(from @ Scalar { python: true, .. }) = member else { return Vec::new() };
        let mirroring = |(offset, ty): (usize, &Type)| match *ty {
            Type::Scalar(to) if to.kind() >= from.kind() && ![from.number, Number::Float16].contains(&to.number) => {
                Some((offset, to.number))
            }
            _ => None,
        };
        parts(union).into_iter().filter_map(mirroring).collect()
    }

    fn mirror(&mut self, number: &Value, to: Number) -> Words {
        let primitive = primitive_of(to);
        // NumPy makes a float64 of a Python int first.
        let through = if primitive.is_float() { Primitive::F64 } else { primitive };
        let part = |position| {
            let word = number.words.get(position).copied().unwrap_or_else(|| self.values.zero(through));
            let word = self.values.convert(word, through);
            self.values.convert(word, primitive)
        };
        (0..1 + usize::from(to.kind() == Kind::Complex)).map(part).collect()
    }

    /// A value of one of a union's members, as a value of the union.
    pub(in crate::lower) fn as_union(&mut self, member: &Value, ty: &Type, position: usize) -> Value {
        let (all, types) = (parts(ty), word_types(ty));
        let mut words: Words = types.iter().map(|&(primitive, _)| self.vacancy(Vacancy::Other, primitive)).collect();
        for &(offset, number) in all.iter().filter(|(_, ty)| matches!(ty, Type::Scalar(_))) {
            for place in offset..offset + number.word_count() {
                words[place] = self.vacancy(Vacancy::Number, types[place].0);
            }
        }
        let mut put = |offset: usize, own: &[ir::Value]| words[offset..offset + own.len()].copy_from_slice(own);
        for (offset, number) in Self::mirroring(ty, &member.ty) {
            put(offset, &self.mirror(member, number));
        }
        put(all[position].0, &member.words);
        put(0, &[self.values.constant(types[0].0, position as u64)]);
        Value { ty: ty.clone(), words }
    }

    /// Fills in the mirrors within a value that comes from outside.
    pub(in crate::lower) fn restore_mirrors(&mut self, ty: &Type, words: &mut [ir::Value]) {
        for (position, (start, part)) in parts(ty).into_iter().enumerate() {
            self.restore_mirrors(part, &mut words[start..]);
            for (offset, number) in Self::mirroring(ty, part).into_iter().filter(|_| matches!(ty, Type::Union(_))) {
                let union = Value { ty: ty.clone(), words: words[..ty.word_count()].into() };
                let (is_chosen, mirror) =
                    (self.has_member(&union, position), self.mirror(&union.parts()[position], number));
                for (word, mirror) in words[offset..].iter_mut().zip(mirror) {
                    *word = self.values.select(is_chosen, mirror, *word);
                }
            }
        }
    }

    /// A number as another type, if it has just been taken from a union that has it in that form.
    pub(in crate::lower) fn mirrored(&self, number: &Value, to: Scalar) -> Option<Value> {
        let word = *number.words.first().filter(|_| number.as_scalar().is_some_and(|from| from.python))?;
        let (.., words) = self.unions.mirrors.iter().rev().find(|mirror| (mirror.0, mirror.1) == (word, to.number))?;
        Some(Value::scalar(to, words))
    }

    /// `if_true if condition else if_false` for the words of one type, unless that takes a branch.
    pub(in crate::lower) fn select_words(
        &mut self,
        condition: ir::Value,
        if_true: &[ir::Value],
        if_false: &[ir::Value],
    ) -> Option<Words> {
        let select = |(&a, &b): (&ir::Value, &ir::Value)| {
            let is_vacant = |word| self.is_vacant(word, Vacancy::Number) || self.is_vacant(word, Vacancy::Other);
            match () {
                () if is_vacant(a) => Some(b),
                () if a == b || is_vacant(b) => Some(a),
                () if self.identities.is_named(a) || self.identities.is_named(b) => None,
                () if self.values.are_same(a, b) => Some(a),
                () if self.values.primitive(a) == Primitive::Buffer => None,
                () => Some(self.values.select(condition, a, b)),
            }
        };
        if_true.iter().zip(if_false).map(select).collect()
    }
}

impl<'a> Lowering<'a> {
    /// Applies a rule to the member that a union is known to have.
    pub(super) fn with_member(&mut self, union: &Value, position: usize, rule: Rule<'_, 'a, Value>) -> Flow<Value> {
        let (mut member, outer) = (union.parts().remove(position), self.unions.mirrors.len());
        let mirroring = Self::mirroring(&union.ty, &member.ty);
        // Other uses of the same literal are better off as constants.
        if !mirroring.is_empty() && self.known_integer(&member).is_some() {
            member.words[0] = self.values.separate_constant(member.words[0]);
        }
        // The first word alone does not tell one complex number from another.
        for (offset, number) in mirroring.into_iter().filter(|_| member.words.len() == 1) {
            let count = Type::Scalar(Scalar::numpy(number)).word_count();
            self.unions.mirrors.push((member.words[0], number, union.words[offset..offset + count].into()));
        }
        let outcome = rule(self, member);
        self.unions.mirrors.truncate(outer);
        outcome
    }
}
