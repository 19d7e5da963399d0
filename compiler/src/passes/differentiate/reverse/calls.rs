//! Reverses the calls that were not inlined. A function becomes two: the first also returns where its frame is, and the
//! second takes that and the adjoints of the results.

use super::Reverser;
use super::scopes::Scope;
use super::tape::{self, Frame};
use crate::ir::{Body, Builder, Function, FunctionId, Instruction, Kind, Operands, Origin, Primitive};
use crate::passes::differentiate::slopes::{derivative_type, no_change};

impl Reverser<'_> {
    pub(super) fn call(&mut self, instruction: &Instruction, id: FunctionId) -> Body {
        let (study, Instruction { arguments, results, .. }) = (self.study, instruction);
        let first = self.first_added + 2 * study.derived.iter().take_while(|&&derived| derived != id).count();
        let (forward, slot) = self.nested(|this| {
            let record = this.values.anchored(Primitive::I64);
            let arguments = [&arguments[..], &[this.tape, this.keeper]].concat();
            this.append(Kind::Call(FunctionId(first)), &arguments, &[&results[..], &[record]].concat());
            this.save(record)
        });
        self.frame.grows = true;
        let mut passed = vec![self.tape, self.keeper, self.owner, self.restore(slot)];
        passed
            .extend(study.active_among(&study.survey.callees[&id].1).iter().map(|&at| self.take_or_zero(results[at])));
        let receivers: Vec<_> =
            study.active_among(&study.functions[id.0].parameters).iter().map(|&at| arguments[at]).collect();
        let shares: Operands =
            receivers.iter().map(|&it| self.values.anchored(derivative_type(self.values, it))).collect();
        self.append(Kind::Call(FunctionId(first + 1)), &passed, &shares);
        self.add_all(receivers.into_iter().zip(shares));
        forward
    }

    pub(super) fn functions_for(&mut self, id: FunctionId) -> [Function; 2] {
        let (study, original) = (self.study, &self.study.functions[id.0]);
        let (start, outcomes) = &study.survey.callees[&id];
        let [tape, keeper, owner] = [(); 3].map(|()| self.values.new_buffer(Origin::Unknown));
        (self.tape, self.keeper, self.owner, self.repeats) = (tape, keeper, owner, true);
        self.frame = Frame::new(self.values);
        let adjoint = |&it| study.is_active(it).then(|| self.values.anchored(derivative_type(self.values, it)));
        let adjoints: Vec<_> = outcomes.iter().map(adjoint).collect();
        self.targets.insert(original.label, adjoints.clone());
        let mut reversed = self.scope(&original.body, *start, Scope::Function);
        self.targets.remove(&original.label);

        let label = self.values.new_label();
        let (body, ()) = self.nested(|this| {
            let size = this.values.int(this.frame.size());
            let record = tape::reserve(this, tape, size);
            this.frame.in_record(this.values, tape, record).apply(this.values, &mut reversed.forward);
            let results = this.produce_like(Kind::Block(original.label, reversed.forward), &[], outcomes);
            this.jump(label, &[&results[..], &[record]].concat());
        });
        let parameters = [&original.parameters[..], &[tape, keeper]].concat();
        let results = original.results.iter().copied().chain([Primitive::I64.into()]).collect();
        let forward = Function { name: original.name.clone(), parameters, results, label, body, ..*original };

        let (label, record) = (self.values.new_label(), self.values.anchored(Primitive::I64));
        let active = original.parameters.iter().filter(|&&parameter| study.is_active(parameter));
        let share = |&it| reversed.shares.get(&it).copied().unwrap_or_else(|| no_change(self.values, it));
        let shares: Operands = active.map(share).collect();
        let mut body = [reversed.backward, self.nested(|this| this.jump(label, &shares)).0].concat();
        self.frame.in_record(self.values, tape, record).apply(self.values, &mut body);
        let parameters = [tape, keeper, owner, record].into_iter().chain(adjoints.into_iter().flatten()).collect();
        let results = shares.iter().map(|&share| self.values.ty(share)).collect();
        [forward, Function { name: original.name.clone(), parameters, results, label, body, ..*original }]
    }
}
