//! Appends instructions to a body.

use super::{Body, Instruction, Kind, Label, Loop, LoopHints, Operands, Ty, Value, Values};

/// Implemented by whatever is writing a body, which then gets the constructors below.
pub trait Builder: Sized {
    fn values(&mut self) -> &mut Values;

    /// The body that is being written.
    fn body(&mut self) -> &mut Body;

    fn append(&mut self, kind: Kind, arguments: &[Value], results: &[Value]) {
        let site = self.values().site;
        self.body().push(Instruction { kind, arguments: arguments.into(), results: results.into(), site });
    }

    /// Appends an instruction with one new result.
    fn produce(&mut self, kind: Kind, arguments: &[Value], ty: impl Into<Ty>) -> Value {
        let result = self.values().anchored(ty);
        self.append(kind, arguments, &[result]);
        result
    }

    /// Appends an instruction with new results of the same types as `models`.
    fn produce_like(&mut self, kind: Kind, arguments: &[Value], models: &[Value]) -> Operands {
        let results = self.fresh_like(models);
        self.append(kind, arguments, &results);
        results
    }

    /// New anchored values with the types and names of `models`, but any value.
    fn fresh_like(&mut self, models: &[Value]) -> Operands {
        let values = self.values();
        let fresh = |&model| {
            let value = values.anchored(values.ty(model));
            values.inherit_name(value, model);
            value
        };
        models.iter().map(fresh).collect()
    }

    fn jump(&mut self, label: Label, arguments: &[Value]) {
        self.append(Kind::Jump(label), arguments, &[]);
    }

    /// Appends a copy of a function's code, in place of a call.
    fn inline_call(&mut self, function: &super::Function, arguments: &[Value], results: &[Value]) {
        let mut substitution = super::Substitution::of(&function.parameters, arguments);
        let label = substitution.renew_label(self.values(), function.label);
        let body = substitution.body(self.values(), &function.body);
        self.append(Kind::Block(label, body), &[], results);
    }

    /// Runs `write` on a new body and returns that.
    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Body, T) {
        let outer = std::mem::take(self.body());
        let site = self.values().site;
        let result = write(self);
        self.values().site = site;
        (std::mem::replace(self.body(), outer), result)
    }

    /// Appends an `if` with no results and nothing in its second arm. `write` gets the label, and must end the arm.
    fn when(&mut self, condition: Value, write: impl FnOnce(&mut Self, Label)) {
        let label = self.values().new_label();
        let (taken, ()) = self.nested(|this| write(this, label));
        let (skipped, ()) = self.nested(|this| this.jump(label, &[]));
        self.append(Kind::If(label, [taken, skipped]), &[condition], &[]);
    }

    /// Appends an `if` whose arms return the values that they yield.
    fn branch(&mut self, condition: Value, mut write: impl FnMut(&mut Self, bool) -> Operands) -> Operands {
        let label = self.values().new_label();
        let [(taken, yielded), (skipped, _)] = [true, false].map(|side| {
            self.nested(|this| {
                let yielded = write(this, side);
                this.jump(label, &yielded);
                yielded
            })
        });
        self.produce_like(Kind::If(label, [taken, skipped]), &[condition], &yielded)
    }

    /// Appends a counted loop. `write` gets the counter and the parameters and returns their next values.
    fn counted_loop(
        &mut self,
        (start, end, step): (Value, Value, i64),
        initial: &[Value],
        hints: LoopHints,
        write: impl FnOnce(&mut Self, Value, &[Value]) -> Operands,
    ) -> Operands {
        let label = self.values().new_label();
        let counter = self.values().counter(start, end);
        let parameters = self.fresh_like(initial);
        let (body, ()) = self.nested(|this| {
            let next = write(this, counter, &parameters);
            this.jump(label, &next);
        });
        let kind = Kind::Loop(Box::new(Loop { label, counter: Some(counter), step, parameters, body, hints }));
        self.produce_like(kind, &[&[start, end], initial].concat(), initial)
    }
}
