//! Checks the rules of the IR:
//!
//! - an anchored value is defined once, and used only where it is visible;
//! - operands, loop parameters, jumps and calls have the right types;
//! - a jump goes to a label that encloses it;
//! - a body's last instruction, and no other, does not fall through.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Definition, Instruction, Kind, Label, Module, Op, Primitive, Ty, Value};

struct Verifier<'a> {
    module: &'a Module,
    defined: FxHashSet<Value>,
    /// Values that may be used here, and the order in which they became so.
    visible: FxHashSet<Value>,
    scope: Vec<Value>,
    targets: FxHashMap<Label, Vec<Ty>>,
}

type Verdict = Result<(), String>;

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(complaint()) }
}

impl Module {
    pub fn verify(&self) -> Verdict {
        self.functions.iter().try_for_each(|function| {
            let mut verifier = Verifier {
                module: self,
                defined: FxHashSet::default(),
                visible: FxHashSet::default(),
                scope: Vec::new(),
                targets: [(function.label, function.results.clone())].into_iter().collect(),
            };
            let verdict = verifier.body(&function.body, &function.parameters);
            verdict.map_err(|complaint| format!("in {}: {complaint}", function.name))
        })
    }
}

impl Verifier<'_> {
    fn types(&self, list: &[Value]) -> Vec<Ty> {
        list.iter().map(|&value| self.module.values.ty(value)).collect()
    }

    fn define(&mut self, value: Value) -> Verdict {
        let is_anchored = *self.module.values.definition(value) == Definition::Anchored;
        require(is_anchored && self.defined.insert(value), || format!("{value:?} is defined twice"))?;
        self.visible.insert(value);
        self.scope.push(value);
        Ok(())
    }

    fn usage(&mut self, value: Value) -> Verdict {
        if self.visible.contains(&value) {
            return Ok(());
        }
        match self.module.values.definition(value) {
            Definition::Constant(_) => return Ok(()),
            Definition::Anchored => return Err(format!("{value:?} is used where it is not visible")),
            Definition::Pure(op, operands) => {
                let deep = self.module.values.deep_beneath(value, |it| self.visible.contains(&it));
                deep.iter().chain(operands).try_for_each(|&operand| self.usage(operand))?;
                let (ty, types) = (self.module.values.ty(value), self.types(operands));
                require(is_well_typed(*op, ty, &types), || format!("{op:?} cannot make {ty:?} from {types:?}"))?;
            }
        }
        self.visible.insert(value);
        self.scope.push(value);
        Ok(())
    }

    fn body(&mut self, body: &[Instruction], bound: &[Value]) -> Verdict {
        let depth = self.scope.len();
        bound.iter().try_for_each(|&value| self.define(value))?;
        require(!body.is_empty(), || "a body is empty".into())?;
        for (position, instruction) in body.iter().enumerate() {
            let is_last = position + 1 == body.len();
            let is_terminator = matches!(instruction.kind, Kind::Jump(_) | Kind::Raise(_));
            let is_placed = if is_last { !instruction.falls_through() } else { !is_terminator };
            require(is_placed, || "a body does not end at its last instruction".into())?;
            self.instruction(instruction)?;
        }
        for value in self.scope.drain(depth..) {
            self.visible.remove(&value);
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Verdict {
        instruction.arguments.iter().try_for_each(|&argument| self.usage(argument))?;
        let (arguments, results) = (self.types(&instruction.arguments), self.types(&instruction.results));
        let [bool, int, buffer] = [Primitive::Bool, Primitive::I64, Primitive::Buffer].map(Ty::from);
        let mut jumped = results.clone();
        let is_well_typed = match &instruction.kind {
            Kind::Load { .. } => arguments == [buffer, int] && results.len() == 1,
            Kind::Store => arguments.len() == 3 && arguments[..2] == [buffer, int],
            Kind::Index(_) => arguments == [int, int] && results == [int],
            Kind::Check(_) => arguments.first() == Some(&bool),
            Kind::Fence => arguments.is_empty(),
            Kind::If(..) => arguments == [bool],
            Kind::Serial => (arguments.len(), results.len()) == (0, 1),
            Kind::Runtime(import) => import.arity() == (arguments.len(), results.len()),
            Kind::Call(callee) => {
                let callee = &self.module.functions[callee.0];
                arguments == self.types(&callee.parameters) && results == callee.results
            }
            Kind::Loop(inner) => {
                jumped = self.types(&inner.parameters);
                let has_results = inner.counter.is_none() || (results == jumped && arguments[..2] == [int, int]);
                has_results && self.types(instruction.initial_values()) == jumped
            }
            Kind::Map(map) => {
                jumped = vec![map.element.into(); map.parts];
                let rank = map.indices.len();
                [rank, 2 * rank].contains(&arguments.len()) && results.len() == 1 + rank
            }
            Kind::Jump(label) => self.targets.get(label) == Some(&arguments),
            Kind::Pending(_) | Kind::Suspend(_) => false,
            Kind::Marker(..) => true,
            Kind::Routine(..) | Kind::SetGlobal(_) | Kind::GetGlobal(_) | Kind::Block(..) | Kind::Raise(_) => true,
        };
        require(is_well_typed, || format!("{} cannot take {arguments:?} to {results:?}", instruction.mnemonic()))?;
        if let Some(label) = instruction.label() {
            require(self.targets.insert(label, jumped).is_none(), || format!("{label:?} is defined twice"))?;
            let bound: Vec<_> = instruction.bound_values().collect();
            instruction.bodies().iter().try_for_each(|body| self.body(body, &bound))?;
            self.targets.remove(&label);
        }
        instruction.results.iter().try_for_each(|&result| self.define(result))
    }
}

fn is_well_typed(op: Op, ty: Ty, operands: &[Ty]) -> bool {
    let scalar = Ty::from(ty.primitive);
    let is_mask_of_bools = ty.is_vector() && ty.primitive == Primitive::Bool;
    ty.primitive != Primitive::Buffer
        && !is_mask_of_bools
        && match (op, operands) {
            (Op::Select, &[condition, a, b]) => {
                a == ty && b == ty && (condition == ty.mask() || condition == Primitive::Bool.into())
            }
            (Op::ShiftLeft | Op::ShiftRight, &[value, count]) => value == ty && count == Primitive::I32.into(),
            (Op::Convert, &[from]) => from.lanes == ty.lanes,
            (Op::Bitcast, &[from]) => from.lanes == ty.lanes && from.size() == ty.size(),
            (Op::Lookup(_), &[index]) => index == Primitive::I64.into() && !ty.is_vector(),
            (Op::Splat, &[from]) => from == scalar,
            (Op::Pack, _) => operands.len() == usize::from(ty.lanes) && operands.iter().all(|&lane| lane == scalar),
            (Op::Extract(lane), &[from]) => from.primitive == ty.primitive && lane < from.lanes,
            (Op::Half(_), &[from]) => from == ty.primitive.vector(2 * ty.lanes) && ty.size() >= 16,
            (Op::Any, &[mask]) => mask.is_vector() && mask == mask.mask(),
            (_, &[a, b]) if op.overflowing().is_some() => a == Primitive::I64.into() && a == b && ty == a.mask(),
            (_, &[a, b]) if op.is_comparison() => a == b && ty == a.mask(),
            _ => operands.iter().all(|&operand| operand == ty),
        }
}
