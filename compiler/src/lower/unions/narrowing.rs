//! What the tests on the way to a point have shown of unions, as `isinstance(x, float)` or `x is not None` do.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::ir::{self, Primitive};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};

/// How far a condition is searched for tags, and how many of the latest facts are consulted.
const SEARCHED_DEPTH: usize = 8;
const SEARCHED_VALUES: usize = 48;
const CONSULTED_FACTS: usize = 64;

/// Newest first. Each path shares its list with the paths that it has parted from.
#[derive(Clone, Default)]
pub struct Narrowings(Option<Rc<Fact>>);

struct Fact {
    tag: ir::Value,
    /// A bit for each member that is still possible.
    members: u64,
    earlier: Narrowings,
}

impl Narrowings {
    fn members(&self, tag: ir::Value) -> u64 {
        let facts = std::iter::successors(self.0.as_deref(), |fact| fact.earlier.0.as_deref());
        facts.take(CONSULTED_FACTS).find(|fact| fact.tag == tag).map_or(u64::MAX, |fact| fact.members)
    }

    fn positions(&self, union: &Value) -> Vec<usize> {
        let members = self.members(union.words[0]);
        (0..union.ty.members().len()).filter(|position| members >> position & 1 == 1).collect()
    }

    /// The one member that a value is known to have, if it is a union.
    pub fn only_member(&self, value: &Value) -> Option<Value> {
        let [position] = value.is_union().then(|| self.positions(value))?[..] else { return None };
        Some(value.parts().remove(position))
    }
}

impl Drop for Fact {
    /// Without recursion, since the list may be long.
    fn drop(&mut self) {
        while let Some(mut fact) = self.earlier.0.take().and_then(Rc::into_inner) {
            self.earlier = std::mem::take(&mut fact.earlier);
        }
    }
}

impl Lowering<'_> {
    /// The positions of the members that a union may have here.
    pub(super) fn possible_members(&mut self, union: &Value) -> Vec<usize> {
        match self.values.bits(union.words[0]) {
            Some(position) => vec![position as usize],
            None => {
                self.unions.tags.insert(union.words[0], union.ty.members().len());
                self.scopes.variables.narrowings.positions(union)
            }
        }
    }

    /// The value, without the members that it cannot have here.
    pub(in crate::lower) fn narrowed(&mut self, value: Value) -> Flow<Value> {
        if !value.is_union() || self.values.bits(value.words[0]).is_some() {
            return Ok(value);
        }
        self.note_union(&value.ty);
        if self.possible_members(&value).len() == value.ty.members().len() {
            return Ok(value);
        }
        self.each_member(&value, &mut |_, member| Ok(member))
    }

    fn tags_in(&self, condition: ir::Value) -> SmallVec<[ir::Value; 2]> {
        let (mut found, mut reached) = (SmallVec::new(), vec![condition]);
        for next in 0..if self.unions.tags.is_empty() { 0 } else { SEARCHED_VALUES } {
            let Some(&value) = reached.get(next) else { break };
            if self.unions.tags.contains_key(&value) && !found.contains(&value) {
                found.push(value);
            }
            let operands = self.values.operation(value).map_or(&[][..], |(_, operands)| operands);
            reached.extend(operands.iter().filter(|&&operand| !self.values.primitive(operand).is_float()));
        }
        found
    }

    pub(in crate::lower) fn is_about_unions(&self, condition: ir::Value) -> bool {
        !self.tags_in(condition).is_empty()
    }

    /// What a value comes to if a tag is this constant, as far as a few steps show.
    fn given_tag(
        &mut self,
        value: ir::Value,
        [tag, constant]: [ir::Value; 2],
        budget: &mut usize,
        depth: usize,
    ) -> ir::Value {
        if value == tag {
            return constant;
        }
        let is_searched =
            depth < SEARCHED_DEPTH && *budget > 0 && value > tag && !self.values.primitive(value).is_float();
        let Some((op, operands)) = self.values.operation(value).filter(|_| is_searched) else { return value };
        *budget -= 1;
        let operands: ir::Operands = operands.into();
        let known: ir::Operands =
            operands.iter().map(|&it| self.given_tag(it, [tag, constant], budget, depth + 1)).collect();
        if known == operands { value } else { self.values.pure(op, self.values.ty(value), &known) }
    }

    /// Notes that from here on a condition is known.
    pub(in crate::lower) fn assume_condition(&mut self, condition: ir::Value, holds: bool) {
        for tag in self.tags_in(condition) {
            let all = u64::MAX >> (64 - self.unions.tags[&tag]);
            let before = self.scopes.variables.narrowings.members(tag) & all;
            let mut members = before;
            for position in (0..64).filter(|position| before >> position & 1 == 1) {
                let primitive: Primitive = self.values.primitive(tag);
                let constant = self.values.constant(primitive, position);
                let outcome = self.given_tag(condition, [tag, constant], &mut { SEARCHED_VALUES }, 0);
                members &= !(u64::from(self.values.as_bool(outcome) == Some(!holds)) << position);
            }
            // With none left the code is never reached, but it is lowered all the same.
            if members != before && members != 0 {
                let narrowings = &mut self.scopes.variables.narrowings;
                *narrowings = Narrowings(Some(Rc::new(Fact { tag, members, earlier: std::mem::take(narrowings) })));
            }
        }
    }

    /// Whether an earlier test has shown the outcome of this one.
    pub(in crate::lower) fn known_condition(&mut self, condition: ir::Value) -> Option<bool> {
        if let Some(known) = self.values.as_bool(condition) {
            return Some(known);
        }
        self.tags_in(condition).into_iter().find_map(|tag| {
            let members = self.scopes.variables.narrowings.members(tag);
            let position = Some(members.trailing_zeros()).filter(|_| members.count_ones() == 1)?;
            let constant = self.values.constant(self.values.primitive(tag), position.into());
            let outcome = self.given_tag(condition, [tag, constant], &mut { SEARCHED_VALUES }, 0);
            self.values.as_bool(outcome)
        })
    }
}
