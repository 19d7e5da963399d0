//! Rebuilds each function, tidying control flow on the way, and then drops dead code.
//!
//! It removes branches and checks whose outcome is known, blocks that nothing jumps out of early,
//! and parameters that never change. A variable that steps by a constant, or a flag that each
//! iteration sets, becomes a function of the loop's counter. A branch between cheap values becomes a select.

use rustc_hash::FxHashMap;

use super::dead_code;
use crate::analysis::cost;
use crate::analysis::invariance::Invariance;
use crate::ir::{
    Body, Builder, Instruction, Kind, Label, Loop, Mark, Module, Op, Operands, Primitive, Substitution, Value, Values,
};

/// Cycles of work that are better done needlessly than jumped over.
const SPECULATION_BUDGET: f64 = 3.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    /// Maps to the condition's constant value.
    Condition(Value),
    /// Maps an index and a length to the checked position.
    Position(Value, Value),
    /// Maps a loop's counter to its end.
    End(Value),
}

/// What every iteration does to a parameter of a loop.
#[derive(Clone, Copy)]
enum Progress {
    Adds(Value),
    Sets(Value),
}

struct Simplifier<'a> {
    values: &'a mut Values,
    body: Body,
    substitution: Substitution,
    facts: FxHashMap<Fact, Value>,
    /// The facts in the order they were learnt, so that those of a finished body can be forgotten.
    learnt: Vec<Fact>,
    /// The arguments of the jumps to each label so far.
    jumps: FxHashMap<Label, Vec<Operands>>,
    /// When each `if` was begun.
    marks: FxHashMap<Label, Mark>,
}

pub fn run(module: &mut Module) {
    (0..module.functions.len()).for_each(|index| function(module, index));
}

pub fn function(module: &mut Module, index: usize) {
    let function = &mut module.functions[index];
    let mut substitution = Substitution::default();
    function.parameters = substitution.renew(&mut module.values, &function.parameters).into_vec();
    let mut simplifier = Simplifier {
        values: &mut module.values,
        body: Body::new(),
        substitution,
        facts: FxHashMap::default(),
        learnt: Vec::new(),
        jumps: FxHashMap::default(),
        marks: FxHashMap::default(),
    };
    simplifier.instructions(&function.body);
    function.body = simplifier.body;
    dead_code::remove(module, index);
}

impl Builder for Simplifier<'_> {
    fn values(&mut self) -> &mut Values {
        self.values
    }

    fn body(&mut self) -> &mut Body {
        &mut self.body
    }
}

/// How much `end` is known to fall short of `length`, whenever a loop up to `end` from 0 or more runs at all.
fn slack(values: &mut Values, end: Value, length: Value) -> Option<i128> {
    let difference = values.subtract(length, end);
    if let Some(difference) = values.as_integer(difference).filter(|difference| (0..1 << 32).contains(difference)) {
        return Some(difference);
    }
    (values.depth(end) <= crate::ir::SHALLOW).then_some(())?;
    if let Some([a, b]) = values.matching(Op::Minimum, end) {
        return slack(values, a, length).max(slack(values, b, length));
    }
    let clamped =
        |values: &Values, value| values.matching(Op::Maximum, value).filter(|&[_, zero]| values.bits(zero) == Some(0));
    match (clamped(values, end), clamped(values, length)) {
        (_, Some([inner, _])) if inner == end => Some(0),
        (Some([inner, _]), _) => slack(values, inner, length),
        _ => None,
    }
}

impl Simplifier<'_> {
    fn learn(&mut self, fact: Fact, value: Value) {
        if let std::collections::hash_map::Entry::Vacant(entry) = self.facts.entry(fact) {
            entry.insert(value);
            self.learnt.push(fact);
        }
    }

    fn learn_condition(&mut self, condition: Value, holds: bool) {
        let (opposite, [yes, no]) = (self.values.not(condition), [holds, !holds].map(|known| self.values.bool(known)));
        self.learn(Fact::Condition(condition), yes);
        self.learn(Fact::Condition(opposite), no);
        match self.values.operation(condition) {
            Some((Op::Not, &[inner])) => self.learn_parts(inner, !holds),
            _ => self.learn_parts(condition, holds),
        }
    }

    fn learn_parts(&mut self, condition: Value, holds: bool) {
        let parts = self.values.matching::<2>(if holds { Op::And } else { Op::Or }, condition);
        for part in parts.into_iter().flatten() {
            if self.known(part).is_none() {
                self.learn_condition(part, holds);
            }
        }
    }

    fn known(&self, condition: Value) -> Option<bool> {
        self.values.as_bool(*self.facts.get(&Fact::Condition(condition)).unwrap_or(&condition))
    }

    fn scoped(&mut self, write: impl FnOnce(&mut Self)) -> Body {
        let depth = self.learnt.len();
        let (body, ()) = self.nested(write);
        for fact in self.learnt.drain(depth..) {
            self.facts.remove(&fact);
        }
        body
    }

    fn instructions(&mut self, body: &[Instruction]) {
        let _ = body.iter().all(|instruction| self.instruction(instruction));
    }

    /// Returns whether control goes on to the next instruction.
    fn instruction(&mut self, instruction: &Instruction) -> bool {
        self.values.site = instruction.site;
        let arguments = self.substitution.list(self.values, &instruction.arguments);
        match &instruction.kind {
            Kind::Check(error) => match self.known(arguments[0]) {
                Some(true) => return true,
                Some(false) => {
                    self.append(Kind::Raise(*error), &arguments[1..], &[]);
                    return false;
                }
                None => self.learn_condition(arguments[0], true),
            },
            Kind::Index(_) => {
                self.index(instruction, arguments[0], arguments[1]);
                return true;
            }
            Kind::Jump(label) => {
                self.jump_with_selects(self.substitution.label(*label), arguments);
                return false;
            }
            Kind::Block(label, body) => return self.block(instruction, *label, body),
            Kind::If(label, arms) => return self.conditional(instruction, *label, arms, arguments[0]),
            Kind::Loop(inner) => return self.repeat(instruction, inner, &arguments),
            Kind::Map(map) => {
                let (label, zero) = (self.substitution.renew_label(self.values, map.label), self.values.int(0));
                let indices: Operands =
                    map.shape(&arguments).iter().map(|&length| self.values.counter(zero, length)).collect();
                self.substitution.bind_all(&map.indices, &indices);
                let body = self.scoped(|this| {
                    indices.iter().zip(&arguments).for_each(|(&index, &length)| this.learn(Fact::End(index), length));
                    this.instructions(&map.body);
                });
                let results = self.substitution.renew(self.values, &instruction.results);
                self.append(
                    Kind::Map(Box::new(crate::ir::Map { label, indices, body, ..**map })),
                    &arguments,
                    &results,
                );
                return true;
            }
            _ => {}
        }
        let results = self.substitution.renew(self.values, &instruction.results);
        self.append(instruction.kind.clone(), &arguments, &results);
        !matches!(instruction.kind, Kind::Raise(_))
    }

    fn index(&mut self, instruction: &Instruction, index: Value, length: Value) {
        let (range, (counter, offset)) = (self.values.range(index), self.values.split_constant(index));
        let end = self
            .facts
            .get(&Fact::End(counter))
            .copied()
            .filter(|_| self.values.range(counter).low + i128::from(offset.min(0)) >= 0);
        let is_within = (range.low >= 0 && range.high < self.values.range(length).low)
            || end.and_then(|end| slack(self.values, end, length)).is_some_and(|slack| i128::from(offset) <= slack);
        let known = if is_within { Some(index) } else { self.facts.get(&Fact::Position(index, length)).copied() };
        if let Some(position) = known {
            return self.substitution.bind(instruction.results[0], position);
        }
        let position = self.substitution.renew(self.values, &instruction.results);
        self.append(instruction.kind.clone(), &[index, length], &position);
        self.learn(Fact::Position(index, length), position[0]);
    }

    fn can_select(&self, condition: Value, [a, b]: [&[Value]; 2], mark: Mark) -> bool {
        let differing: Vec<_> = a.iter().zip(b).filter(|(a, b)| a != b).flat_map(|(&a, &b)| [a, b]).collect();
        self.values.rare_arm(condition).is_none()
            && differing.len() <= 8
            && differing.iter().all(|&value| self.values.primitive(value) != Primitive::Buffer)
            && cost::is_within(self.values, &differing, mark, SPECULATION_BUDGET)
    }

    fn selects(&mut self, condition: Value, [a, b]: [&[Value]; 2]) -> Operands {
        a.iter().zip(b).map(|(&a, &b)| self.values.select(condition, a, b)).collect()
    }

    /// Appends a jump. An early jump to the same place just before it becomes a choice of arguments.
    fn jump_with_selects(&mut self, label: Label, mut arguments: Operands) {
        while let Some(Instruction { kind: Kind::If(own, arms), arguments: condition, results, .. }) = self.body.last()
            && let ([early], [skip], []) = (&arms[0][..], &arms[1][..], &results[..])
            && matches!((&early.kind, &skip.kind), (Kind::Jump(a), Kind::Jump(b)) if *a == label && b == own)
            && self.can_select(condition[0], [&early.arguments, &arguments], self.marks[own])
        {
            let (condition, early) = (condition[0], early.arguments.clone());
            arguments = self.selects(condition, [&early, &arguments]);
            self.body.pop();
            self.jumps.get_mut(&label).and_then(Vec::pop);
        }
        self.jump(label, &arguments);
        self.jumps.entry(label).or_default().push(arguments);
    }

    fn block(&mut self, instruction: &Instruction, label: Label, body: &[Instruction]) -> bool {
        let (label, mark) = (self.substitution.renew_label(self.values, label), self.values.mark());
        let mut body = self.scoped(|this| this.instructions(body));
        let jump_count = self.jumps.get(&label).map_or(0, Vec::len);
        let last = body.pop_if(|last| jump_count == 1 && matches!(last.kind, Kind::Jump(target) if target == label));
        if last.is_none() && jump_count > 0 {
            return self.finish(instruction, Kind::Block(label, body), &[], label, mark);
        }
        self.body.append(&mut body);
        last.inspect(|last| self.substitution.bind_all(&instruction.results, &last.arguments)).is_some()
    }

    fn conditional(&mut self, instruction: &Instruction, label: Label, arms: &[Body; 2], condition: Value) -> bool {
        if let Some(holds) = self.known(condition) {
            return self.block(instruction, label, &arms[usize::from(!holds)]);
        }
        let (label, mark) = (self.substitution.renew_label(self.values, label), self.values.mark());
        self.marks.insert(label, mark);
        let arms = [true, false].map(|holds| {
            self.scoped(|this| {
                this.learn_condition(condition, holds);
                this.instructions(&arms[usize::from(!holds)]);
            })
        });
        if let ([a], [b]) = (&arms[0][..], &arms[1][..])
            && matches!((&a.kind, &b.kind), (Kind::Jump(a), Kind::Jump(b)) if *a == label && *b == label)
            && self.can_select(condition, [&a.arguments, &b.arguments], mark)
        {
            let chosen = self.selects(condition, [&a.arguments, &b.arguments]);
            chosen
                .iter()
                .zip(&instruction.results)
                .for_each(|(&value, &result)| self.values.inherit_name(value, result));
            self.substitution.bind_all(&instruction.results, &chosen);
            return true;
        }
        self.finish(instruction, Kind::If(label, arms), &[condition], label, mark)
    }

    /// Appends a block or an `if`. A result that is the same on every jump is used directly.
    fn finish(&mut self, instruction: &Instruction, kind: Kind, arguments: &[Value], label: Label, mark: Mark) -> bool {
        let results = self.substitution.renew(self.values, &instruction.results);
        let jumps = self.jumps.remove(&label).unwrap_or_default();
        for (position, &value) in jumps.first().into_iter().flatten().enumerate() {
            if jumps.iter().all(|jump| jump[position] == value) && !self.values.depends_on_anchor_since(value, mark) {
                self.substitution.bind(instruction.results[position], value);
            }
        }
        self.values.site = instruction.site;
        self.append(kind, arguments, &results);
        !jumps.is_empty()
    }

    /// For each parameter of a loop, what every iteration does to it, if that is always the same.
    fn increments(&mut self, instruction: &Instruction, inner: &Loop) -> Vec<Option<Progress>> {
        let jumps = instruction.own_jumps();
        let mut invariance = None;
        let increment = |(position, (&parameter, &initial)): (usize, (&Value, &Value))| {
            if jumps.iter().all(|jump| jump[position] == parameter || jump[position] == initial) {
                return Some(Progress::Adds(self.values.int(0)));
            }
            let next = jumps[0][position];
            if inner.counter.is_none() || inner.step != 1 || jumps.iter().any(|jump| jump[position] != next) {
                return None;
            } else if self.values.range(parameter).is_like_a_tag() && self.values.as_integer(next).is_some() {
                return Some(Progress::Sets(next));
            } else if self.values.ty(parameter) != Primitive::I64.into() {
                return None;
            }
            let increment = self.values.subtract(next, parameter);
            invariance
                .get_or_insert_with(|| Invariance::of(self.values, instruction))
                .holds(self.values, increment)
                .then_some(Progress::Adds(increment))
        };
        inner.parameters.iter().zip(instruction.initial_values()).enumerate().map(increment).collect()
    }

    fn repeat(&mut self, instruction: &Instruction, inner: &Loop, arguments: &[Value]) -> bool {
        let (bounds, initial) = arguments.split_at(arguments.len() - inner.parameters.len());
        if let &[start, end] = bounds {
            let is_entered = self.values.less(start, end);
            if self.known(is_entered) == Some(false) {
                self.substitution.bind_all(&instruction.results, initial);
                return true;
            }
        }
        let increments: Vec<_> = self
            .increments(instruction, inner)
            .into_iter()
            .map(|each| match each? {
                Progress::Adds(increment) => Some(Progress::Adds(self.substitution.value(self.values, increment))),
                constant => Some(constant),
            })
            .collect();
        let label = self.substitution.renew_label(self.values, inner.label);
        let counter = inner.counter.map(|original| {
            let counter = self.values.counter(bounds[0], bounds[1]);
            self.values.inherit_name(counter, original);
            self.substitution.bind(original, counter);
            counter
        });
        let parameters = self.substitution.renew(self.values, &inner.parameters);
        let done = counter.map(|counter| self.values.subtract(counter, bounds[0]));
        self.bind_inductions(&inner.parameters, initial, &increments, done);
        let body = self.scoped(|this| {
            counter.into_iter().for_each(|counter| this.learn(Fact::End(counter), bounds[1]));
            this.instructions(&inner.body);
        });
        let results = self.substitution.renew(self.values, &instruction.results);
        self.append(Kind::Loop(Box::new(Loop { label, counter, parameters, body, ..*inner })), arguments, &results);
        if let &[start, end] = bounds {
            let last = self.values.binary(Op::Maximum, end, start);
            let count = self.values.subtract(last, start);
            self.bind_inductions(&instruction.results, initial, &increments, Some(count));
        }
        counter.is_some()
    }

    /// Replaces those of `targets` that have an increment with their values after `count` iterations.
    fn bind_inductions(
        &mut self,
        targets: &[Value],
        initial: &[Value],
        increments: &[Option<Progress>],
        count: Option<Value>,
    ) {
        for ((&target, &initial), increment) in targets.iter().zip(initial).zip(increments) {
            let value = match (*increment, count) {
                (Some(Progress::Adds(increment)), _) if self.values.bits(increment) == Some(0) => initial,
                (Some(Progress::Adds(increment)), Some(count)) => self.values.address(initial, &[count], &[increment]),
                (Some(Progress::Sets(constant)), Some(count)) => {
                    let is_first = self.values.with_constant(Op::Equal, count, 0);
                    self.values.select(is_first, initial, constant)
                }
                _ => continue,
            };
            self.substitution.bind(target, value);
        }
    }
}
