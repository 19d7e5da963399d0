//! Code for a value whose type only running will tell.
//!
//! An operation is lowered once for each member, under a branch on the tag. Where those copies turn out alike, they
//! are laid over each other and the branch is gone. A member that the operation cannot take fails when the kernel runs,
//! as in Python, since the program may see to it that such a value never comes here.

mod narrowing;
mod splitting;
mod words;

use rustc_hash::FxHashMap;

use super::calls::Arguments;
use super::flow::Exception;
use super::value::{Value, Words};
use super::{Flow, Lowering, Stop};
use crate::Diagnostic;
use crate::ir::{self, Op, Primitive};
use crate::types::{Number, Type};

pub(super) use narrowing::Narrowings;
pub(super) use words::Vacancy;

#[derive(Default)]
pub struct Unions {
    /// The tags that have been seen, each with the number of its members.
    tags: FxHashMap<ir::Value, usize>,
    vacancies: FxHashMap<(Vacancy, Primitive), ir::Value>,
    /// The Python numbers that are being taken from unions, with their mirrors.
    mirrors: Vec<(ir::Value, Number, Words)>,
    /// Whether any has members that are worth a copy of a statement each.
    has_forms: bool,
    /// How many more such copies there are of the current statement.
    extra_copies: usize,
}

type Rule<'r, 'a, T> = &'r mut dyn FnMut(&mut Lowering<'a>, T) -> Flow<Value>;

impl Value {
    pub fn is_union(&self) -> bool {
        matches!(self.ty, Type::Union(_))
    }
}

impl Arguments {
    pub fn has_union(&self) -> bool {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value)).any(Value::is_union)
    }
}

impl<'a> Lowering<'a> {
    /// Whether a union has the member at this position.
    pub(super) fn has_member(&mut self, union: &Value, position: usize) -> ir::Value {
        match (self.values.primitive(union.words[0]), position) {
            (Primitive::Bool, 0) => self.values.not(union.words[0]),
            (Primitive::Bool, _) => union.words[0],
            _ => self.values.with_constant(Op::Equal, union.words[0], position as i64),
        }
    }

    /// Applies a rule to whichever member a value has.
    pub(super) fn each_member(&mut self, value: &Value, rule: Rule<'_, 'a, Value>) -> Flow<Value> {
        if !value.is_union() {
            return rule(self, value.clone());
        }
        let (positions, mut mistakes) = (self.possible_members(value), Vec::new());
        let outcome = self.among_members(value, &positions, &mut |this, member| {
            let is_none = member.is_none();
            this.attempt(|this| rule(this, member)).unwrap_or_else(|mistake| {
                let stop = this.fail_when_reached(&mistake, is_none);
                mistakes.push(mistake);
                Err(stop)
            })
        });
        // None comes first, and is the least likely to be what the user meant.
        match mistakes.len() == positions.len() {
            true => Err(mistakes.pop().map_or(Stop::Diverged, Stop::Error)),
            false => outcome,
        }
    }

    fn among_members(&mut self, union: &Value, positions: &[usize], rule: Rule<'_, 'a, Value>) -> Flow<Value> {
        let (first, rest) = positions.split_first().expect("a value has some type");
        let holds = if rest.is_empty() { self.values.bool(true) } else { self.has_member(union, *first) };
        self.step(|this| {
            this.fork(holds, |this, holds| match holds {
                true => this.with_member(union, *first, rule),
                false => this.among_members(union, rest, rule),
            })
        })
    }

    /// Applies a rule to whichever members several values have.
    pub(super) fn each_combination(&mut self, values: &[Value], rule: Rule<'_, 'a, Vec<Value>>) -> Flow<Value> {
        let Some(position) = values.iter().position(Value::is_union) else { return rule(self, values.to_vec()) };
        self.each_member(&values[position], &mut |this, member| {
            let mut values = values.to_vec();
            values[position] = member;
            this.each_combination(&values, rule)
        })
    }

    /// [`Self::each_combination`] for the arguments of a call.
    pub(super) fn each_call(&mut self, arguments: &Arguments, rule: Rule<'_, 'a, Arguments>) -> Flow<Value> {
        let (names, keywords): (Vec<_>, Vec<_>) = arguments.keywords.iter().cloned().unzip();
        self.each_combination(&[&arguments.positional[..], &keywords].concat(), &mut |this, mut positional| {
            let keywords = names.iter().cloned().zip(positional.split_off(arguments.positional.len())).collect();
            rule(this, Arguments { positional, keywords })
        })
    }

    /// Calls a function whose mistake may never be reached, and so is left until then.
    pub(super) fn call_if_reached(&mut self, function: &Value) -> Flow<Value> {
        let outcome = self.attempt(|this| this.call(function, Vec::new().into()));
        outcome.unwrap_or_else(|mistake| Err(self.fail_when_reached(&mistake, false)))
    }

    /// Python raises for what None cannot do. Of any other member, it may be only kernels that cannot.
    fn fail_when_reached(&mut self, mistake: &Diagnostic, is_none: bool) -> Stop {
        let class = if mistake.code == "attribute" { "AttributeError" } else { "TypeError" };
        let text =
            if is_none { mistake.message.clone() } else { format!("{}\nhint: {}", mistake.message, mistake.hint) };
        let exception = Exception::builtin(class, &text.replace('{', "{{").replace('}', "}}"), &[]);
        if is_none { self.raise(exception) } else { self.give_up(exception) }
    }

    /// The value, raising TypeError if it is a union that turns out to be None.
    pub(super) fn present(&mut self, value: &Value) -> Flow<Value> {
        if !value.is_union() || !value.ty.may_be_none() {
            return Ok(value.clone());
        }
        let expected = self.describe(&Type::union(value.ty.members()[1..].iter().cloned()));
        self.without_none(value, "TypeError", &format!("expected {expected}, not None"))
    }

    /// The rest of a union that may be None, for which it raises.
    pub(super) fn without_none(&mut self, union: &Value, class: &str, message: &str) -> Flow<Value> {
        self.each_member(union, &mut |this, member| match member.is_none() {
            true => Err(this.raise(Exception::builtin(class, message, &[]))),
            false => Ok(member),
        })
    }
}
