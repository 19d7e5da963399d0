//! Turns the branches that a recurrence passes through into selects, so that its next value is one
//! pure expression at the end of the body.

use rustc_hash::FxHashMap;

use super::Obstacle;
use super::carried::Carried;
use crate::analysis::invariance::Invariance;
use crate::ir::{Builder, Function, Instruction, Kind, Label, Operands, Primitive, Substitution, Value, Values};
use crate::passes::Writer;

struct Flattener<'a> {
    writer: Writer<'a>,
    functions: &'a [Function],
    substitution: Substitution,
    /// The labels whose constructs have been dissolved, each with when and with what it has been jumped to.
    arrivals: FxHashMap<Label, Option<(Value, Operands)>>,
    /// What does not depend on a recurrence, in the new code.
    unrelated: Invariance,
    /// The condition under which the current code runs.
    active: Value,
}

/// The loop with a body that jumps to the next iteration only at its end, if it has recurrences.
pub fn expose_recurrences(
    values: &mut Values,
    functions: &[Function],
    construct: &Instruction,
    carried: &[Carried],
) -> Result<Instruction, Obstacle> {
    let (mut result, Some(inner)) = (construct.clone(), construct.as_loop()) else {
        unreachable!("only loops are tried")
    };
    let mut serial = carried.iter().zip(&inner.parameters).filter(|(carried, _)| carried.is_serial());
    let unrelated = Invariance::apart_from(values, serial.clone().map(|(_, &parameter)| parameter));
    let Some((first, &parameter)) = serial.next() else { return Ok(result) };
    let obstacle = first.explain(values, parameter);
    let mut flattener = Flattener {
        active: values.bool(true),
        writer: Writer::new(values),
        functions,
        substitution: Substitution::default(),
        arrivals: FxHashMap::default(),
        unrelated,
    };
    let next = flattener.gathering_at(inner.label, |this| this.body(&inner.body)).flatten().ok_or(obstacle)?;
    flattener.writer.jump(inner.label, &next);
    result.bodies_mut()[0] = flattener.writer.finish();
    Ok(result)
}

impl Flattener<'_> {
    /// Runs the inside of a construct, and goes on under the condition that it jumped to its label.
    fn gathering_at(&mut self, label: Label, inside: impl FnOnce(&mut Self) -> Option<()>) -> Option<Option<Operands>> {
        self.arrivals.insert(label, None);
        inside(self)?;
        let (condition, arguments) = self.arrivals.remove(&label).flatten().unzip();
        self.active = condition.unwrap_or_else(|| self.writer.values().bool(false));
        Some(arguments)
    }

    fn body(&mut self, body: &[Instruction]) -> Option<()> {
        body.iter().try_for_each(|instruction| self.instruction(instruction))
    }

    fn must_dissolve(&mut self, construct: &Instruction) -> bool {
        let exits = construct.exits();
        // What this asks about may yet be replaced, so the answers must not be remembered.
        let mut substitution = self.substitution.clone();
        let mut passes_recurrence = |inner: &Instruction| {
            matches!(inner.kind, Kind::Jump(label) if !exits.contains(&label)) && {
                let arguments = substitution.list(self.writer.values(), &inner.arguments);
                !self.unrelated.holds_for_all(self.writer.values(), &arguments)
            }
        };
        construct.any(&mut passes_recurrence) || exits.iter().any(|label| self.arrivals.contains_key(label))
    }

    fn instruction(&mut self, instruction: &Instruction) -> Option<()> {
        let mut arguments = self.substitution.list(self.writer.values(), &instruction.arguments);
        let is_always = self.writer.values().as_bool(self.active) == Some(true);
        self.writer.values().site = instruction.site;
        match &instruction.kind {
            Kind::Jump(label) if self.arrivals.contains_key(label) => return self.arrive(*label, arguments),
            Kind::Block(label, _) | Kind::If(label, _) if !is_always || self.must_dissolve(instruction) => {
                return self.dissolve(instruction, *label, arguments.first().copied());
            }
            Kind::Loop(_) if !is_always || self.must_dissolve(instruction) => return None,
            Kind::Load { speculable: true } => {}
            Kind::Call(callee) if self.functions[callee.0].pure => {}
            Kind::Check(_) => {
                let is_skipped = self.writer.values().not(self.active);
                arguments[0] = self.writer.values().or(is_skipped, arguments[0]);
            }
            Kind::Store | Kind::Jump(_) | Kind::Raise(_) if !is_always => {
                self.writer.when(self.active, |writer, label| {
                    writer.append(instruction.kind.clone(), &arguments, &[]);
                    if instruction.falls_through() {
                        writer.jump(label, &[]);
                    }
                });
                return Some(());
            }
            _ if is_always => {}
            _ => return None,
        }
        let mut copy = Instruction { arguments, ..instruction.clone() };
        copy.bodies_mut().iter_mut().for_each(|inner| self.substitution.apply(self.writer.values(), inner));
        self.writer.body().push(copy);
        Some(())
    }

    fn arrive(&mut self, label: Label, mut arguments: Operands) -> Option<()> {
        let (values, mut condition) = (self.writer.values(), self.active);
        if let Some((earlier_condition, earlier)) = self.arrivals.remove(&label).flatten() {
            for (argument, other) in arguments.iter_mut().zip(earlier) {
                (values.primitive(other) != Primitive::Buffer || *argument == other).then_some(())?;
                *argument = values.select(earlier_condition, other, *argument);
            }
            condition = values.or(earlier_condition, condition);
        }
        self.arrivals.insert(label, Some((condition, arguments)));
        Some(())
    }

    fn dissolve(&mut self, construct: &Instruction, label: Label, condition: Option<Value>) -> Option<()> {
        let entering = self.active;
        let results = self.gathering_at(label, |this| {
            construct.bodies().iter().zip([true, false]).try_for_each(|(arm, side)| {
                let values = this.writer.values();
                let is_taken = condition.map(|condition| if side { condition } else { values.not(condition) });
                this.active = is_taken.map_or(entering, |is_taken| values.and(entering, is_taken));
                this.body(arm)
            })
        })?;
        // What leaves the whole loop does not count: the code that follows is then not running.
        if !construct.exits().iter().any(|exit| self.arrivals.contains_key(exit)) {
            self.active = entering;
        }
        self.substitution.bind_all(&construct.results, &results.unwrap_or_default());
        Some(())
    }
}
