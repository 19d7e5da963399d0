//! Lays the two arms of a branch over each other, so that the branch is not needed.
//!
//! It succeeds if they have the same instructions, apart from checks that only one of them makes and operands that a
//! select can choose. The cases of a union of numbers mostly do, and a loop around them then keeps its vectors.

use super::{Body, Instruction, Kind, Mark, Operands, Primitive, Substitution, Value, Values};

pub struct Overlay<'a> {
    values: &'a mut Values,
    condition: Value,
    /// From the values and labels of the second arm to those of the first.
    renaming: Substitution,
    /// Whether two instructions raise the same, or call the same routine.
    is_same_use: &'a dyn Fn(&Kind, &Kind) -> bool,
}

impl<'a> Overlay<'a> {
    /// For arms that were begun at `mark`.
    pub fn new(
        values: &'a mut Values,
        condition: Value,
        mark: Mark,
        is_same_use: &'a dyn Fn(&Kind, &Kind) -> bool,
    ) -> Self {
        Self { values, condition, renaming: Substitution::since(mark), is_same_use }
    }

    /// What values of the second arm have become.
    pub fn renamed(&mut self, list: &[Value]) -> Operands {
        self.renaming.list(self.values, list)
    }

    /// Code that does what the first does if the condition holds, and otherwise what the second does.
    pub fn bodies(&mut self, mut first: &[Instruction], mut second: &[Instruction]) -> Option<Body> {
        let mut body = Body::new();
        loop {
            match (first, second) {
                ([], []) => return Some(body),
                ([a, first_rest @ ..], [b, second_rest @ ..]) if self.is_same_kind(&a.kind, &b.kind) => {
                    body.push(self.instructions(a, b)?);
                    (first, second) = (first_rest, second_rest);
                }
                ([check @ Instruction { kind: Kind::Check(_), .. }, rest @ ..], _) => {
                    let is_exempt = self.values.not(self.condition);
                    body.push(self.guarded(check.clone(), is_exempt));
                    first = rest;
                }
                (_, [check @ Instruction { kind: Kind::Check(_), .. }, rest @ ..]) => {
                    let check = Instruction { arguments: self.renamed(&check.arguments), ..check.clone() };
                    body.push(self.guarded(check, self.condition));
                    second = rest;
                }
                _ => return None,
            }
        }
    }

    fn guarded(&mut self, mut check: Instruction, is_exempt: Value) -> Instruction {
        check.arguments[0] = self.values.or(is_exempt, check.arguments[0]);
        check
    }

    fn is_same_kind(&self, a: &Kind, b: &Kind) -> bool {
        match (a, b) {
            (Kind::Load { speculable: a }, Kind::Load { speculable: b }) => a == b,
            (Kind::Runtime(a), Kind::Runtime(b)) => a == b,
            (Kind::Call(a), Kind::Call(b)) => a == b,
            (Kind::GetGlobal(a), Kind::GetGlobal(b)) => a == b,
            (Kind::Jump(a), Kind::Jump(b)) => *a == self.renaming.label(*b),
            (Kind::Loop(a), Kind::Loop(b)) => {
                (a.step, a.hints, a.counter.is_some()) == (b.step, b.hints, b.counter.is_some())
            }
            (Kind::Map(a), Kind::Map(b)) => (a.element, a.parts, a.fortran) == (b.element, b.parts, b.fortran),
            (Kind::Store, Kind::Store) | (Kind::Fence, Kind::Fence) => true,
            (Kind::Block(..), Kind::Block(..)) | (Kind::If(..), Kind::If(..)) => true,
            _ => (self.is_same_use)(a, b),
        }
    }

    fn instructions(&mut self, a: &Instruction, b: &Instruction) -> Option<Instruction> {
        (a.arguments.len() == b.arguments.len()).then_some(())?;
        // An address, a bound or a hinted condition that came from a select would hide its form from the passes.
        let first_chosen = match a.kind {
            Kind::Store => 2,
            Kind::Call(_) | Kind::Check(_) | Kind::Index(_) | Kind::Jump(_) | Kind::Raise(_) => 0,
            _ => usize::MAX,
        };
        let mut arguments = self.renamed(&b.arguments);
        for (position, (argument, &own)) in arguments.iter_mut().zip(&a.arguments).enumerate() {
            *argument = match self.values.are_same(own, *argument) {
                true => own,
                false if position < first_chosen || self.values.ty(own) != self.values.ty(*argument) => return None,
                false if self.values.primitive(own) == Primitive::Buffer => return None,
                false => self.values.select(self.condition, own, *argument),
            };
        }
        let [kept, dropped]: [Operands; 2] =
            [a, b].map(|it| it.bound_values().chain(it.results.iter().copied()).collect());
        let values = &*self.values;
        let covers = |(&a, &b): (&Value, &Value)| {
            (values.ty(a), values.origin(a)) == (values.ty(b), values.origin(b))
                && values.range(a).contains(values.range(b))
        };
        (kept.len() == dropped.len() && kept.iter().zip(&dropped).all(covers)).then_some(())?;
        self.renaming.bind_all(&dropped, &kept);
        if let (Some(kept), Some(dropped)) = (a.label(), b.label()) {
            self.renaming.bind_label(dropped, kept);
        }
        let mut merged = Instruction { arguments, ..a.clone() };
        for (body, other) in merged.bodies_mut().iter_mut().zip(b.bodies()) {
            *body = self.bodies(body, other)?;
        }
        Some(merged)
    }
}

impl Values {
    /// Whether they are one value, or copies of one constant.
    pub fn are_same(&self, a: Value, b: Value) -> bool {
        a == b || (self.ty(a) == self.ty(b) && self.bits(a).is_some() && self.bits(a) == self.bits(b))
    }
}
