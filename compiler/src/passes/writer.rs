//! The plain [`Builder`] that most passes write with.

use crate::ir::{Body, Builder, Instruction, Kind, Label, Map, Op, Operands, Substitution, Ty, Value, Values, walk};

pub struct Writer<'a> {
    values: &'a mut Values,
    body: Body,
}

impl Builder for Writer<'_> {
    fn values(&mut self) -> &mut Values {
        self.values
    }

    fn body(&mut self) -> &mut Body {
        &mut self.body
    }
}

impl<'a> Writer<'a> {
    pub fn new(values: &'a mut Values) -> Self {
        Self { values, body: Body::new() }
    }

    pub fn finish(self) -> Body {
        self.body
    }

    /// Appends a copy of a body in which a jump to `exit` goes on with what follows, and returns what it passes.
    pub fn splice(
        &mut self,
        body: &[Instruction],
        exit: Label,
        types: &[Ty],
        mut substitution: Substitution,
    ) -> Operands {
        let label = substitution.renew_label(self.values, exit);
        let mut copy = substitution.body(self.values, body);
        let leaves = |instruction: &Instruction| matches!(instruction.kind, Kind::Jump(target) if target == label);
        let mut exits = 0;
        walk(&copy, &mut |instruction| exits += usize::from(leaves(instruction)));
        if let Some(last) = copy.pop_if(|last| exits == 1 && leaves(last)) {
            self.body.append(&mut copy);
            return last.arguments;
        }
        let results: Operands = types.iter().map(|&ty| self.values.anchored(ty)).collect();
        self.append(Kind::Block(label, copy), &[], &results);
        results
    }

    /// Appends the code for one element of a map, and returns its parts.
    pub fn map_element(&mut self, map: &Map, indices: &[Value]) -> Operands {
        self.splice(&map.body, map.label, &vec![map.element.into(); map.parts], Substitution::of(&map.indices, indices))
    }

    /// Appends a choice between two versions of a construct, with the results of `original`. Each version is one
    /// or more instructions, of which the last stands for the construct. The fallback is marked as cold.
    pub fn versions(&mut self, guard: Value, original: &Instruction, fast: Body, mut fallback: Body) {
        self.values.site = original.site;
        mark_cold(&mut fallback);
        let label = self.values.new_label();
        let arms = [fallback, fast].map(|mut arm| {
            if let Some(last) = arm.last().filter(|last| last.falls_through()) {
                let jump = Instruction {
                    kind: Kind::Jump(label),
                    arguments: last.results.clone(),
                    results: Operands::new(),
                    site: last.site,
                };
                arm.push(jump);
            }
            arm
        });
        let fails = self.values.not(guard);
        let fails = self.values.unary(Op::Rarely, fails);
        self.append(Kind::If(label, arms), &[fails], &original.results);
    }
}

pub fn mark_cold(code: &mut [Instruction]) {
    for instruction in code {
        match &mut instruction.kind {
            Kind::Loop(inner) => inner.hints.cold = true,
            Kind::Map(map) => map.cold = true,
            _ => {}
        }
        instruction.bodies_mut().iter_mut().for_each(|inner| mark_cold(inner));
    }
}
