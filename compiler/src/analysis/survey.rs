//! A stretch of code with all the functions that it calls, numbered in the order of the text.

use rustc_hash::FxHashMap;

use crate::ir::{Function, FunctionId, Instruction, Kind, Label, Marker, Operands, Value, Values};

pub struct Step<'a> {
    pub instruction: &'a Instruction,
    /// A loop's counter is defined here, and its parameters just after.
    pub start: usize,
    /// Its results are defined here.
    pub end: usize,
    /// `None` in the stretch itself.
    pub function: Option<FunctionId>,
    /// The index of the innermost loop around it.
    around: Option<usize>,
}

#[derive(Default)]
pub struct Survey<'a> {
    /// What is in the sweep of a [`Marker::Rule`] is left out.
    pub steps: Vec<Step<'a>>,
    /// Each argument of a jump or a call, with a value that it may become.
    pub flows: Vec<(Value, Value)>,
    /// The functions that are not pure, with where their parameters are defined and values that stand for their results.
    pub callees: FxHashMap<FunctionId, (usize, Operands)>,
    indices: FxHashMap<*const Instruction, usize>,
    definitions: FxHashMap<Value, usize>,
    rules: FxHashMap<Value, &'a Instruction>,
    targets: FxHashMap<Label, Operands>,
    clock: usize,
}

impl<'a> Survey<'a> {
    pub fn of(values: &mut Values, functions: &'a [Function], code: &'a [Instruction]) -> Self {
        let mut survey = Self::default();
        survey.visit(code, None, None);
        let mut next = 0;
        while let Some(&Step { instruction, .. }) = survey.steps.get(next) {
            next += 1;
            let Kind::Call(id) = instruction.kind else { continue };
            let callee = &functions[id.0];
            if callee.pure {
                continue;
            } else if !survey.callees.contains_key(&id) {
                let outcomes: Operands = callee.results.iter().map(|&ty| values.anchored(ty)).collect();
                let start = survey.define(&callee.parameters);
                survey.define(&outcomes);
                survey.targets.insert(callee.label, outcomes.clone());
                survey.callees.insert(id, (start, outcomes));
                survey.visit(&callee.body, Some(id), None);
            }
            survey.flow(&instruction.arguments, &callee.parameters);
            survey.flow(&survey.callees[&id].1.clone(), &instruction.results);
        }
        survey
    }

    fn define(&mut self, values: &[Value]) -> usize {
        self.clock += 1;
        self.definitions.extend(values.iter().map(|&value| (value, self.clock)));
        self.clock
    }

    fn flow(&mut self, from: &[Value], to: &[Value]) {
        self.flows.extend(from.iter().copied().zip(to.iter().copied()));
    }

    fn visit(&mut self, body: &'a [Instruction], function: Option<FunctionId>, around: Option<usize>) {
        for instruction in body {
            let (index, inner) = (self.steps.len(), instruction.as_loop());
            let start = self.define(inner.and_then(|inner| inner.counter).as_slice());
            self.steps.push(Step { instruction, start, end: start, function, around });
            self.indices.insert(instruction, index);
            match &instruction.kind {
                Kind::Block(label, _) | Kind::If(label, _) => {
                    self.targets.insert(*label, instruction.results.clone());
                }
                Kind::Loop(inner) => {
                    self.define(&inner.parameters);
                    self.targets.insert(inner.label, inner.parameters.clone());
                    self.flow(instruction.initial_values(), &inner.parameters);
                    self.flow(&inner.parameters, &instruction.results);
                }
                Kind::Jump(label) if let Some(to) = self.targets.get(label).cloned() => {
                    self.flow(&instruction.arguments, &to);
                }
                Kind::Marker(_, Marker::Rule { .. }) => _ = self.rules.insert(instruction.results[0], instruction),
                _ => {}
            }
            if self.rule_of(instruction).is_none() {
                let around = inner.map(|_| index).or(around);
                instruction.bodies().iter().for_each(|body| self.visit(body, function, around));
            }
            self.steps[index].end = self.define(&instruction.results);
        }
    }

    pub fn step(&self, instruction: &Instruction) -> &Step<'a> {
        &self.steps[self.indices[&std::ptr::from_ref(instruction)]]
    }

    /// The steps of a construct and of what is within it, without the functions that it calls.
    pub fn within(&self, construct: &Instruction) -> impl Iterator<Item = &Step<'a>> {
        let steps = &self.steps[self.indices[&std::ptr::from_ref(construct)]..];
        steps.iter().take_while(|step| step.start < steps[0].end)
    }

    /// The marker of the rule, if this is the `if` that has its sweep.
    pub fn rule_of(&self, instruction: &Instruction) -> Option<&'a Instruction> {
        matches!(instruction.kind, Kind::If(..)).then(|| self.rules.get(&instruction.arguments[0]).copied())?
    }

    /// Where an anchored value is defined; 0 if that is outside.
    pub fn definition(&self, value: Value) -> usize {
        self.definitions.get(&value).copied().unwrap_or(0)
    }

    /// Those that begin after `since`, from the innermost.
    pub fn loops_around(&self, step: &Step, since: usize) -> impl Iterator<Item = &Step<'a>> + use<'_, 'a> {
        let loops = std::iter::successors(step.around, |&index| self.steps[index].around);
        loops.map(|index| &self.steps[index]).take_while(move |each| each.start > since)
    }

    /// The position up to which a step may run again, by way of the loops that begin after `since`.
    pub fn last_chance(&self, step: &Step, since: usize) -> usize {
        self.loops_around(step, since).last().map_or(step.end, |outermost| outermost.end)
    }
}
