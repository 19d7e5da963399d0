//! Copies values and instructions with some values replaced.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Body, Instruction, Kind, Label, Loop, Map, Mark, Operands, Value, Values};

#[derive(Clone, Default)]
pub struct Substitution {
    values: FxHashMap<Value, Value>,
    labels: FxHashMap<Label, Label>,
    /// Nothing older than this is replaced.
    start: Option<Mark>,
}

impl Substitution {
    /// One that will bind only values anchored since the mark, and so need not look beneath the others.
    pub fn since(mark: Mark) -> Self {
        Self { start: Some(mark), ..Self::default() }
    }

    pub fn of(from: &[Value], to: &[Value]) -> Self {
        let mut substitution = Self::default();
        substitution.bind_all(from, to);
        substitution
    }

    /// Replaces a value from now on. Values that were already translated keep their translation.
    pub fn bind(&mut self, from: Value, to: Value) {
        self.values.insert(from, to);
    }

    pub fn bind_all(&mut self, from: &[Value], to: &[Value]) {
        self.values.extend(from.iter().copied().zip(to.iter().copied()));
    }

    pub fn bind_label(&mut self, from: Label, to: Label) {
        self.labels.insert(from, to);
    }

    pub fn label(&self, label: Label) -> Label {
        self.labels.get(&label).copied().unwrap_or(label)
    }

    pub fn value(&mut self, values: &mut Values, value: Value) -> Value {
        if let Some(&known) = self.values.get(&value) {
            return known;
        }
        let is_affected = self.start.is_none_or(|start| values.depends_on_anchor_since(value, start));
        let Some((op, operands)) = values.operation(value).filter(|_| is_affected) else { return value };
        let operands: SmallVec<[Value; 3]> = operands.into();
        for deep in values.deep_beneath(value, |it| self.values.contains_key(&it)) {
            self.value(values, deep);
        }
        let replaced = self.list(values, &operands);
        let mut result = value;
        if replaced[..] != operands[..] {
            let origin = values.site_of(value);
            let site = std::mem::replace(&mut values.site, origin);
            result = values.pure(op, values.ty(value), &replaced);
            values.inherit_name(result, value);
            values.site = site;
        }
        self.values.insert(value, result);
        result
    }

    pub fn list(&mut self, values: &mut Values, list: &[Value]) -> Operands {
        list.iter().map(|&value| self.value(values, value)).collect()
    }

    /// Replaces each of these anchored values with a new one.
    pub fn renew(&mut self, values: &mut Values, list: &[Value]) -> Operands {
        let renewed: Operands = list.iter().map(|&value| values.anchored_like(value)).collect();
        self.bind_all(list, &renewed);
        renewed
    }

    pub fn renew_label(&mut self, values: &mut Values, label: Label) -> Label {
        let renewed = values.new_label();
        self.bind_label(label, renewed);
        renewed
    }

    /// A copy with new labels and anchored values.
    pub fn body(&mut self, values: &mut Values, body: &[Instruction]) -> Body {
        body.iter().map(|instruction| self.instruction(values, instruction)).collect()
    }

    pub fn instruction(&mut self, values: &mut Values, instruction: &Instruction) -> Instruction {
        self.instruction_with(values, instruction, &mut Self::body)
    }

    /// Copies one instruction, leaving its bodies to `copy_body`.
    pub fn instruction_with(
        &mut self,
        values: &mut Values,
        instruction: &Instruction,
        copy_body: &mut dyn FnMut(&mut Self, &mut Values, &[Instruction]) -> Body,
    ) -> Instruction {
        let arguments = self.list(values, &instruction.arguments);
        let kind = match &instruction.kind {
            Kind::Block(label, body) => Kind::Block(self.renew_label(values, *label), copy_body(self, values, body)),
            Kind::If(label, arms) => {
                Kind::If(self.renew_label(values, *label), arms.each_ref().map(|arm| copy_body(self, values, arm)))
            }
            Kind::Loop(inner) => Kind::Loop(Box::new(Loop {
                label: self.renew_label(values, inner.label),
                counter: inner.counter.map(|counter| self.renew(values, &[counter])[0]),
                parameters: self.renew(values, &inner.parameters),
                body: copy_body(self, values, &inner.body),
                ..**inner
            })),
            Kind::Map(map) => Kind::Map(Box::new(Map {
                label: self.renew_label(values, map.label),
                indices: self.renew(values, &map.indices),
                body: copy_body(self, values, &map.body),
                ..**map
            })),
            Kind::Jump(label) => Kind::Jump(self.label(*label)),
            simple => simple.clone(),
        };
        Instruction { kind, arguments, results: self.renew(values, &instruction.results), site: instruction.site }
    }

    /// Replaces the arguments of instructions in place, which keep their labels and results.
    pub fn apply(&mut self, values: &mut Values, body: &mut [Instruction]) {
        for instruction in body {
            instruction.arguments = self.list(values, &instruction.arguments);
            for inner in instruction.bodies_mut() {
                self.apply(values, inner);
            }
        }
    }
}
