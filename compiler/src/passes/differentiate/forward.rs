//! Forward mode: each active value gets a *tangent* beside it, which takes the same jumps and calls.

use rustc_hash::FxHashMap;

use super::activity::rule_operands;
use super::slopes::{self, derivative_type};
use super::study::{Effect, Study, new_holder, size_of, without_promises};
use crate::abi::{Import, NULL_BUFFER};
use crate::ir::{
    Body, Builder, Function, FunctionId, Instruction, Kind, Label, Loop, Operands, Origin, Primitive, Substitution,
    Value, Values,
};

struct Pusher<'a> {
    values: &'a mut Values,
    body: Body,
    study: &'a Study<'a>,
    first_added: usize,
    owner: Value,
    tangents: FxHashMap<Value, Value>,
    shadows: FxHashMap<Value, Value>,
    /// The positions of the arguments of each label's jumps that have tangents.
    targets: FxHashMap<Label, Vec<usize>>,
}

impl Builder for Pusher<'_> {
    fn values(&mut self) -> &mut Values {
        self.values
    }

    fn body(&mut self) -> &mut Body {
        &mut self.body
    }
}

/// The region's code with its derivative, and the functions that this calls, which are numbered from `first_added`.
pub fn region(values: &mut Values, study: &Study, code: &[Instruction], first_added: usize) -> (Body, Vec<Function>) {
    let (owner, (body, tangents, shadows, targets)) = (values.new_buffer(Origin::Allocated), Default::default());
    let mut pusher = Pusher { values, body, study, first_added, owner, tangents, shadows, targets };
    new_holder(&mut pusher, owner);
    let outer: Vec<_> = study.shadowed.iter().copied().filter(|&it| study.survey.definition(it) == 0).collect();
    pusher.code(&outer, code);
    let functions = study.derived.iter().map(|&id| pusher.function(id)).collect();
    (pusher.body, functions)
}

impl Pusher<'_> {
    fn function(&mut self, id: FunctionId) -> Function {
        let (original, outcomes) = (&self.study.functions[id.0], &self.study.survey.callees[&id].1);
        self.owner = self.values.new_buffer(Origin::Unknown);
        let parameters = [&self.with_new_tangents(&original.parameters)[..], &[self.owner]].concat();
        let results = self.with_new_tangents(outcomes).iter().map(|&result| self.values.ty(result)).collect();
        self.targets.insert(original.label, self.study.active_among(outcomes));
        let (body, ()) = self.nested(|this| this.code(&original.parameters, &original.body));
        Function { name: original.name.clone(), parameters, results, body, ..*original }
    }

    fn tangent(&mut self, value: Value) -> Value {
        if let Some(&known) = self.tangents.get(&value) {
            return known;
        } else if !self.study.is_active(value) {
            return self.values.zero(derivative_type(self.values, value));
        }
        let is_met = |it| self.tangents.contains_key(&it) || !self.study.is_active(it);
        self.values.deep_beneath(value, is_met).into_iter().for_each(|deep| _ = self.tangent(deep));
        let mut total = slopes::no_change(self.values, value);
        for (operand, factor) in slopes::partials(self.values, value, self.study.level) {
            if self.study.is_active(operand) {
                let tangent = self.tangent(operand);
                let term = slopes::apply(self.values, factor, tangent, value);
                total = self.values.add(total, term);
            }
        }
        self.tangents.insert(value, total);
        total
    }

    /// The values, and then the tangents of those at these positions.
    fn with_tangents(&mut self, list: &[Value], positions: &[usize]) -> Operands {
        list.iter().copied().chain(positions.iter().map(|&position| self.tangent(list[position]))).collect()
    }

    fn new_tangent(&mut self, value: Value) -> Value {
        let tangent = self.values.anchored(derivative_type(self.values, value));
        self.tangents.insert(value, tangent);
        tangent
    }

    fn with_new_tangents(&mut self, list: &[Value]) -> Operands {
        self.with_new_tangents_at(list, &self.study.active_among(list))
    }

    fn with_new_tangents_at(&mut self, list: &[Value], positions: &[usize]) -> Operands {
        list.iter().copied().chain(positions.iter().map(|&position| self.new_tangent(list[position]))).collect()
    }

    fn define_shadows(&mut self, defined: &[Value]) {
        for &buffer in defined.iter().filter(|buffer| self.study.shadowed.contains(buffer)) {
            let (shadow, definition) = self.study.shadow(self.values, buffer, self.owner);
            self.shadows.insert(buffer, shadow);
            self.body.extend(definition);
        }
    }

    fn code(&mut self, bound: &[Value], code: &[Instruction]) {
        self.define_shadows(bound);
        for instruction in code {
            self.values.site = instruction.site;
            if !self.study.is_dropped(instruction) {
                let copy = self.instruction(instruction);
                self.body.push(copy);
            }
            self.update_shadows(instruction);
            self.define_shadows(&instruction.results);
        }
    }

    fn instruction(&mut self, instruction: &Instruction) -> Instruction {
        let (study, Instruction { arguments, results, site, .. }) = (self.study, instruction);
        let (kind, arguments, results) = match &instruction.kind {
            _ if study.survey.rule_of(instruction).is_some() => return instruction.clone(),
            &Kind::Jump(label) if let Some(positions) = self.targets.get(&label).cloned() => {
                (Kind::Jump(label), self.with_tangents(arguments, &positions), Operands::new())
            }
            Kind::Block(label, body) => {
                self.targets.insert(*label, study.active_among(results));
                let (body, ()) = self.nested(|this| this.code(&[], body));
                (Kind::Block(*label, body), Operands::new(), self.with_new_tangents(results))
            }
            Kind::If(label, arms) => {
                self.targets.insert(*label, study.active_among(results));
                let arms = arms.each_ref().map(|arm| self.nested(|this| this.code(&[], arm)).0);
                (Kind::If(*label, arms), arguments.clone(), self.with_new_tangents(results))
            }
            Kind::Loop(inner) => {
                let (positions, initial) = (study.active_among(&inner.parameters), instruction.initial_values());
                let bounds = &arguments[..arguments.len() - initial.len()];
                let arguments = [bounds, &self.with_tangents(initial, &positions)].concat();
                let parameters = self.with_new_tangents(&inner.parameters);
                let results = self.with_new_tangents_at(results, inner.counter.map_or(&[], |_| &positions));
                self.targets.insert(inner.label, positions);
                let (body, ()) = self.nested(|this| this.code(&inner.parameters, &inner.body));
                let derived = Loop { parameters, body, hints: without_promises(inner.hints), ..**inner };
                (Kind::Loop(Box::new(derived)), arguments.into(), results)
            }
            Kind::Call(id) if let Some(number) = study.derived.iter().position(|derived| derived == id) => {
                let mut arguments =
                    self.with_tangents(arguments, &study.active_among(&study.functions[id.0].parameters));
                arguments.push(self.owner);
                let results = self.with_new_tangents_at(results, &study.active_among(&study.survey.callees[id].1));
                (Kind::Call(FunctionId(self.first_added + number)), arguments, results)
            }
            _ => return study.answered(self.values, instruction).unwrap_or_else(|| instruction.clone()),
        };
        Instruction { kind, arguments, results, site: *site }
    }

    fn update_shadows(&mut self, instruction: &Instruction) {
        let Some(effect) = self.study.effect(self.values, instruction) else { return };
        let (arguments, null) = (&instruction.arguments, self.values.constant(Primitive::Buffer, NULL_BUFFER));
        let shadow = self.shadows.get(&arguments[0]).copied().unwrap_or(null);
        match effect {
            Effect::Loads => {
                let tangent = self.new_tangent(instruction.results[0]);
                self.append(instruction.kind.clone(), &[shadow, arguments[1]], &[tangent]);
            }
            Effect::Stores => {
                let tangent = self.tangent(arguments[2]);
                self.append(Kind::Store, &[shadow, arguments[1], tangent], &[]);
            }
            Effect::Resizes => {
                let size = size_of(self, arguments[0]);
                self.append(Kind::Runtime(Import::Resize), &[shadow, size], &[]);
            }
            Effect::Sweeps(rule) => {
                let (inputs, outputs) = rule_operands(rule);
                let shadows = inputs.iter().chain(outputs).map(|it| self.shadows.get(it).copied().unwrap_or(null));
                let answers: Vec<_> = [self.values.bool(true)].into_iter().chain(shadows).collect();
                let sweep = Substitution::of(&rule.results, &answers).instruction(self.values, instruction);
                self.body.push(sweep);
            }
        }
    }
}
