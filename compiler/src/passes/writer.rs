//! The plain [`Builder`] that most passes write with.

use crate::ir::{Body, Builder, Instruction, Kind, Label, Map, Operands, Substitution, Ty, Value, Values, walk};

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

    /// Appends a copy of an instruction, and returns its results.
    pub fn copy(&mut self, instruction: &Instruction, substitution: &mut Substitution) -> Operands {
        let copy = substitution.instruction(self.values, instruction);
        let results = copy.results.clone();
        self.body.push(copy);
        results
    }
}
