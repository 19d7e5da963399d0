//! Control flow across the lanes.
//!
//! Code runs for the active lanes. A jump moves them, with its arguments, to the [`Exit`] of its
//! label, and the construct that owns the label takes them up again. A branch on which all lanes
//! agree stays a real branch.

use std::collections::BTreeMap;

use super::lanes::Lanes;
use super::{Obstacle, Vectoriser};
use crate::Effect;
use crate::analysis::memory::DRAWS;
use crate::ir::{Body, Builder, FunctionId, Instruction, Kind, Label, Op, Operands, Primitive, Ty, Value};

#[derive(Clone)]
pub struct Exit {
    pub mask: Lanes,
    /// With the type that each has in the original.
    pub values: Vec<(Lanes, Primitive)>,
}

pub type Exits = BTreeMap<Label, Exit>;
pub type Outcome = Result<(), Obstacle>;

pub fn flatten(exits: &Exits) -> Vec<Lanes> {
    exits.values().flat_map(|exit| [exit.mask].into_iter().chain(exit.values.iter().map(|&(lanes, _)| lanes))).collect()
}

pub fn refill(exits: &mut Exits, flat: &[Lanes]) {
    let slots = exits
        .values_mut()
        .flat_map(|exit| [&mut exit.mask].into_iter().chain(exit.values.iter_mut().map(|(lanes, _)| lanes)));
    slots.zip(flat).for_each(|(slot, &lanes)| *slot = lanes);
}

pub fn stores(body: &[Instruction]) -> bool {
    body.iter().any(|instruction| instruction.any(&mut |inner| matches!(inner.kind, Kind::Store)))
}

impl Vectoriser<'_> {
    pub(super) fn constant_mask(&mut self, holds: bool) -> Lanes {
        Lanes::Uniform(self.values.bool(holds))
    }

    pub(super) fn instructions(&mut self, body: &[Instruction]) -> Outcome {
        for (position, instruction) in body.iter().enumerate() {
            match (self.known(self.active), self.active) {
                (Some(false), _) => break,
                (None, Lanes::Uniform(is_active)) if !matches!(instruction.kind, Kind::Jump(_)) => {
                    self.active = self.constant_mask(true);
                    return self.real_branch(is_active, [&body[position..], &[]]);
                }
                _ => self.instruction(instruction)?,
            }
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Outcome {
        let leaves = match instruction.kind {
            Kind::Raise(_) => true,
            Kind::Jump(label) => !self.labels.contains(&label),
            _ => false,
        };
        if leaves {
            let everywhere = self.constant_mask(true);
            self.retreat_if(everywhere, "it can end early after it has stored something")?;
            self.active = self.constant_mask(false);
            return Ok(());
        }
        let needed = if matches!(instruction.kind, Kind::Check(_)) {
            &instruction.arguments[..1]
        } else {
            &instruction.arguments
        };
        let arguments = self.translate_all(needed);
        self.values.site = instruction.site;
        match &instruction.kind {
            Kind::Load { speculable } => self.load(instruction, &arguments, *speculable),
            Kind::Store => self.store(instruction, &arguments),
            Kind::Index(_) => self.index(instruction, arguments[0], arguments[1]),
            Kind::Check(_) => {
                let fails = self.combine(Op::Not, &arguments);
                self.retreat_if(fails, "it can raise an exception after it has stored something")
            }
            Kind::Fence if self.known(self.active) == Some(true) => Ok(()),
            Kind::Fence => Err("it reshapes or broadcasts an array under a condition".into()),
            Kind::Call(callee) if self.context.functions[callee.0].pure => self.call(instruction, *callee, &arguments),
            Kind::Jump(label) => {
                let values = arguments
                    .into_iter()
                    .zip(needed)
                    .map(|(lanes, &original)| (lanes, self.values.primitive(original)))
                    .collect();
                self.arrive(*label, values)
            }
            Kind::Block(label, body) => self.construct(instruction, *label, |this| this.instructions(body)),
            Kind::If(label, arms) => self
                .construct(instruction, *label, |this| this.conditional(instruction.arguments[0], arguments[0], arms)),
            Kind::Loop(inner) => self.inner_loop(instruction, inner, &arguments),
            Kind::Runtime(_) => Err("it makes or resizes arrays or containers".into()),
            Kind::Routine(_, id) if id.effect == Effect::Draws => Err(DRAWS.into()),
            Kind::Routine(_, id) if id.name.starts_with("text.") => Err("it prints or converts text".into()),
            _ => Err("it calls a function that is not inlined".into()),
        }
    }

    /// Abandons the group if the condition holds in any active lane.
    pub(super) fn retreat_if(&mut self, condition: Lanes, obstacle: &str) -> Outcome {
        let condition = self.combine(Op::And, &[condition, self.active]);
        let condition = self.any(condition);
        if self.values.as_bool(condition) == Some(false) {
            return Ok(());
        }
        let (label, arguments) = self.retreat.clone().ok_or(obstacle)?;
        self.has_retreat = true;
        let condition = self.values.unary(Op::Rarely, condition);
        self.when(condition, |this, _| this.jump(label, &arguments));
        Ok(())
    }

    pub(super) fn union(&mut self, a: Lanes, b: Lanes) -> Lanes {
        self.unions.get(&(a, b)).copied().unwrap_or_else(|| self.combine(Op::Or, &[a, b]))
    }

    fn arrive(&mut self, label: Label, mut values: Vec<(Lanes, Primitive)>) -> Outcome {
        let mut mask = self.active;
        if let Some(earlier) = self.exits.remove(&label) {
            for ((lanes, primitive), (other, _)) in values.iter_mut().zip(earlier.values) {
                if *primitive == Primitive::Buffer && *lanes != other {
                    return Err("which array it uses changes between iterations".into());
                }
                *lanes = self.select(mask, *lanes, other, *primitive);
            }
            mask = self.union(earlier.mask, mask);
        }
        self.exits.insert(label, Exit { mask, values });
        self.active = self.constant_mask(false);
        Ok(())
    }

    /// Runs the inside of a construct, and goes on with the lanes that jumped to its label.
    fn gathering_at(
        &mut self,
        label: Label,
        loses_lanes: bool,
        inside: impl FnOnce(&mut Self) -> Outcome,
    ) -> Result<Option<Vec<Lanes>>, Obstacle> {
        let entering = self.active;
        self.labels.push(label);
        inside(self)?;
        self.labels.pop();
        let Some(exit) = self.exits.remove(&label) else {
            self.active = self.constant_mask(false);
            return Ok(None);
        };
        // Lanes that leave the whole loop do not count: if there are any, this code is not running.
        self.active = if loses_lanes { exit.mask } else { entering };
        Ok(Some(exit.values.into_iter().map(|(lanes, _)| lanes).collect()))
    }

    pub(super) fn inner_exits(&self, instruction: &Instruction) -> Vec<Label> {
        instruction.exits().into_iter().filter(|label| self.labels.contains(label)).collect()
    }

    fn construct(
        &mut self,
        instruction: &Instruction,
        label: Label,
        inside: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let results = self.gathering_at(label, !self.inner_exits(instruction).is_empty(), inside)?;
        self.translations.extend(instruction.results.iter().copied().zip(results.into_iter().flatten()));
        Ok(())
    }

    fn conditional(&mut self, original: Value, condition: Lanes, arms: &[Body; 2]) -> Outcome {
        let sides = [condition, self.combine(Op::Not, &[condition])];
        let rare_arm = self.values.rare_arm(original);
        if let Some(rare) = rare_arm.filter(|_| self.retreat.is_some()) {
            self.retreat_if(sides[rare], "")?;
            return self.instructions(&arms[1 - rare]);
        }
        if let Lanes::Uniform(condition) = condition {
            return self.real_branch(condition, [&arms[0], &arms[1]]);
        }
        let masks = sides.map(|side| self.combine(Op::And, &[side, self.active]));
        self.unions.insert((masks[0], masks[1]), self.active);
        for (position, (arm, mask)) in arms.iter().zip(masks).enumerate() {
            self.active = mask;
            let is_rare = rare_arm == Some(position);
            if is_rare || arm.iter().any(Instruction::has_loop) {
                let was_rare = std::mem::replace(&mut self.is_in_rare_code, is_rare);
                let is_needed = self.any(mask);
                let is_needed = if is_rare { self.values.unary(Op::Rarely, is_needed) } else { is_needed };
                self.real_branch(is_needed, [arm, &[]])?;
                self.is_in_rare_code = was_rare;
            } else {
                self.instructions(arm)?;
            }
        }
        Ok(())
    }

    /// Runs code whose stores cannot wait for the end of the iteration.
    pub(super) fn storing_at_once<T>(&mut self, has_stores: bool, run: impl FnOnce(&mut Self) -> T) -> T {
        if has_stores {
            self.flush_stores();
        }
        let pending = self.pending_stores.take();
        let result = run(self);
        self.pending_stores = pending;
        result
    }

    fn real_branch(&mut self, condition: Value, arms: [&[Instruction]; 2]) -> Outcome {
        let (entering, before) = (self.active, self.exits.clone());
        let [first, second] = self.storing_at_once(arms.iter().any(|arm| stores(arm)), |this| {
            arms.map(|arm| {
                (this.active, this.exits) = (entering, before.clone());
                let (code, outcome) = this.nested(|this| this.instructions(arm));
                outcome.map(|()| (code, std::mem::take(&mut this.exits)))
            })
        });
        let [(mut first_code, mut first), (mut second_code, mut second)] = [first?, second?];
        self.complete(&mut first, &second);
        self.complete(&mut second, &first);
        let (label, mut results, mut arguments) =
            (self.values.new_label(), Operands::new(), [Operands::new(), Operands::new()]);
        let mut merged = flatten(&first);
        for (slot, other) in merged
            .iter_mut()
            .zip(flatten(&second))
            .filter(|(slot, other)| **slot != *other || !flatten(&before).contains(other))
        {
            let ty = wider(self.carrier_type(*slot), self.carrier_type(other));
            if *slot == other && matches!(other, Lanes::Uniform(value) if self.values.bits(value).is_some()) {
                continue;
            }
            if ty.primitive == Primitive::Buffer {
                return Err("which array it uses changes between iterations".into());
            }
            arguments[0].push(self.carry(*slot, ty));
            arguments[1].push(self.carry(other, ty));
            results.push(self.values.anchored(ty));
            *slot = self.carried(results[results.len() - 1]);
        }
        for (code, arguments) in [&mut first_code, &mut second_code].into_iter().zip(&arguments) {
            code.extend(self.nested(|this| this.jump(label, arguments)).0);
        }
        self.append(Kind::If(label, [first_code, second_code]), &[condition], &results);
        refill(&mut first, &merged);
        (self.exits, self.active) = (first, self.constant_mask(false));
        Ok(())
    }

    pub(super) fn empty_exit(&mut self, primitives: impl Iterator<Item = Primitive>) -> Exit {
        Exit {
            values: primitives.map(|primitive| (Lanes::Uniform(self.values.zero(primitive)), primitive)).collect(),
            mask: self.constant_mask(false),
        }
    }

    /// Adds an empty exit for each label that only the other has.
    pub(super) fn complete(&mut self, exits: &mut Exits, other: &Exits) {
        for (label, exit) in other {
            exits.entry(*label).or_insert_with(|| self.empty_exit(exit.values.iter().map(|&(_, primitive)| primitive)));
        }
    }

    fn call(&mut self, instruction: &Instruction, id: FunctionId, arguments: &[Lanes]) -> Outcome {
        let callee = &self.context.functions[id.0];
        let is_uniform = arguments.iter().all(|argument| matches!(argument, Lanes::Uniform(_)));
        let results = if is_uniform || self.is_in_rare_code || callee.body.iter().any(Instruction::has_loop) {
            let count = if is_uniform { 1 } else { self.lanes };
            let call = |lane| {
                let scalar = |(&lanes, &original)| self.lane(lanes, lane, self.values.primitive(original));
                let scalars: Operands = arguments.iter().zip(&instruction.arguments).map(scalar).collect();
                self.produce_like(Kind::Call(id), &scalars, &instruction.results)
            };
            let calls: Vec<_> = (0..count).map(call).collect();
            let result = |position| {
                if is_uniform {
                    Lanes::Uniform(calls[0][position])
                } else {
                    self.gather(|_, lane| calls[usize::from(lane)][position])
                }
            };
            (0..instruction.results.len()).map(result).collect()
        } else {
            let caller = std::mem::replace(
                &mut self.translations,
                callee.parameters.iter().copied().zip(arguments.iter().copied()).collect(),
            );
            let results = self.gathering_at(callee.label, false, |this| this.instructions(&callee.body))?;
            self.translations = caller;
            results.unwrap_or_default()
        };
        self.translations.extend(instruction.results.iter().copied().zip(results));
        Ok(())
    }
}

/// The type that carries lanes of either type. Masks of two widths meet in the first.
pub fn wider(a: Ty, b: Ty) -> Ty {
    if a.is_vector() { a } else { b }
}
