//! Reverses bodies and branches. A body is cut after each instruction that may jump out of it, and what follows such a
//! cut is run backwards only if control got past it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Reverser;
use super::adjoints::Shares;
use crate::ir::{Body, Builder, Instruction, Kind, Label, Operands, Value};
use crate::passes::differentiate::slopes::{derivative_type, no_change};

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Arm,
    Iteration,
    Function,
}

#[derive(Default)]
pub struct Reversed {
    pub forward: Body,
    /// It does not end in a jump.
    pub backward: Body,
    pub shares: Shares,
}

impl Reversed {
    pub fn does_nothing(&self) -> bool {
        self.backward.is_empty() && self.shares.is_empty()
    }
}

impl<'a> Reverser<'a> {
    /// The forward and the backward code of the region's own body, whose values both can see.
    pub(super) fn outermost(&mut self, code: &'a [Instruction]) -> (Body, Body) {
        let (backward, pieces) = self.nested(|this| this.instructions(code, 0));
        let mut backward = self.with_shadows(backward, 0..usize::MAX);
        self.eraser.code(self.values, &mut backward);
        (pieces.into_iter().rev().flatten().collect(), backward)
    }

    /// Returns the forward code of each, from the last to the first.
    fn instructions(&mut self, code: &'a [Instruction], start: usize) -> Vec<Body> {
        let reverse = |instruction: &'a Instruction| {
            self.hand_on(self.study.survey.step(instruction).end);
            self.instruction(instruction)
        };
        let pieces = code.iter().rev().map(reverse).collect();
        self.hand_on(start);
        pieces
    }

    /// Whether it may jump to an open label. No backward code runs after a raise, or a jump out of the region.
    pub(super) fn may_leave(&self, instruction: &Instruction) -> bool {
        instruction.exits().iter().any(|label| self.targets.contains_key(label))
    }

    /// `start` is the position of what has this body. A loop's counter is left for the loop to give.
    pub(super) fn scope(&mut self, body: &'a [Instruction], start: usize, kind: Scope) -> Reversed {
        let cuts: Vec<_> = (0..body.len()).filter(|&index| self.may_leave(&body[index])).collect();
        let forward = body[cuts.last().map_or(0, |last| last + 1)..].to_vec();
        let mut rest = Reversed { forward, ..Reversed::default() };
        for (number, &last) in cuts.iter().enumerate().rev() {
            let first = number.checked_sub(1).map_or(0, |earlier| cuts[earlier] + 1);
            let start = if first == 0 { start } else { self.study.survey.step(&body[first - 1]).end };
            let outer = std::mem::take(&mut self.adjoints);
            let (backward, ([mut before, after], mut pieces)) = self.nested(|this| {
                let around = this.go_on_if_passed(&body[last], rest);
                (around, this.instructions(&body[first..=last], start))
            });
            let shares = std::mem::replace(&mut self.adjoints, outer).into_shares();
            let homes =
                start + usize::from(first == 0 && kind == Scope::Iteration)..self.study.survey.step(&body[last]).start;
            let recalled = self.recall(&body[first..last], homes, backward, shares, kind == Scope::Arm || first > 0);
            before.splice(..0, recalled.forward);
            pieces.insert(1, before);
            rest = Reversed { forward: pieces.into_iter().rev().flatten().chain(after).collect(), ..recalled };
        }
        rest
    }

    /// Appends the backward code of what follows an instruction. Returns the forward code for before it and after it.
    fn go_on_if_passed(&mut self, instruction: &Instruction, mut rest: Reversed) -> [Body; 2] {
        let mut around = [Body::new(), std::mem::take(&mut rest.forward)];
        if rest.does_nothing() {
            return around;
        }
        self.values.site = instruction.site;
        let (yes, start) = (self.values.bool(true), self.study.survey.step(instruction).start);
        let has_passed = self.outcome(instruction, yes, start, &mut FxHashMap::default()).unwrap_or_else(|| {
            let slot = self.frame.slot(self.values, yes);
            for (code, flag) in around.iter_mut().zip([false, true]) {
                let flag = self.values.bool(flag);
                code.splice(..0, self.nested(|this| this.save_in(slot, flag)).0);
            }
            self.restore(slot)
        });
        self.choose(has_passed, [rest, Reversed::default()]);
        around
    }

    /// `passing` if control gets past an instruction and else what `known` has for the label that it jumps to, or false.
    /// `None` unless the values that are defined before `start` tell.
    fn outcome(
        &mut self,
        instruction: &Instruction,
        passing: Value,
        start: usize,
        known: &mut FxHashMap<Label, Value>,
    ) -> Option<Value> {
        let no = self.values.bool(false);
        match instruction.kind {
            Kind::Jump(label) => return Some(known.get(&label).copied().unwrap_or(no)),
            _ if instruction.exits().is_empty() => return Some(passing),
            Kind::Loop(_) => return None,
            _ => known.extend(instruction.label().map(|label| (label, passing))),
        }
        let mut arms = Operands::new();
        for arm in instruction.bodies() {
            arms.push(arm.iter().try_rfold(no, |rest, inner| self.outcome(inner, rest, start, known))?);
        }
        match (&instruction.arguments[..], &arms[..]) {
            (&[condition], &[a, b]) if a != b => {
                (self.home(condition) < start).then(|| self.values.select(condition, a, b))
            }
            _ => Some(arms[0]),
        }
    }

    /// Appends a choice between two pieces of backward code.
    fn choose(&mut self, condition: Value, arms: [Reversed; 2]) {
        if arms.iter().all(Reversed::does_nothing) {
            return;
        }
        let receivers: BTreeSet<_> = arms.iter().flat_map(|arm| arm.shares.keys()).copied().collect();
        let label = self.values.new_label();
        let arms = arms.map(|Reversed { backward, shares, .. }| {
            let share = |&value: &Value| shares.get(&value).copied().unwrap_or_else(|| no_change(self.values, value));
            let yielded: Operands = receivers.iter().map(share).collect();
            [backward, self.nested(|this| this.jump(label, &yielded)).0].concat()
        });
        let results: Operands =
            receivers.iter().map(|&it| self.values.anchored(derivative_type(self.values, it))).collect();
        self.append(Kind::If(label, arms), &[condition], &results);
        self.add_all(receivers.into_iter().zip(results));
    }

    /// For a block or an `if`.
    pub(super) fn branches(&mut self, instruction: &'a Instruction) -> Instruction {
        let (Kind::Block(label, _) | Kind::If(label, _)) = instruction.kind else { unreachable!("it is one of those") };
        let (adjoints, start) =
            (instruction.results.iter().map(|&it| self.take(it)).collect(), self.study.survey.step(instruction).start);
        self.targets.insert(label, adjoints);
        let kind = match &instruction.kind {
            Kind::If(_, arms) => {
                let mut arms = arms.each_ref().map(|arm| self.scope(arm, start, Scope::Arm));
                let forward = arms.each_mut().map(|arm| std::mem::take(&mut arm.forward));
                self.values.site = instruction.site;
                self.choose(instruction.arguments[0], arms);
                Kind::If(label, forward)
            }
            _ => {
                let Reversed { forward, backward, shares } = self.scope(&instruction.bodies()[0], start, Scope::Arm);
                self.body.extend(backward);
                self.add_all(shares);
                Kind::Block(label, forward)
            }
        };
        self.targets.remove(&label);
        Instruction {
            kind,
            arguments: instruction.arguments.clone(),
            results: instruction.results.clone(),
            ..*instruction
        }
    }
}
