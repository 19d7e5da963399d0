//! Reverse mode: the region runs once as it is, and then backwards, handing each value's *adjoint* to its operands.
//!
//! The backward code is first written in terms of the forward code's own values. As each scope is finished, [`recall`]
//! replaces those that it defines: with the same computation where that can be repeated, and else with a load from the
//! [`tape`].

mod adjoints;
mod calls;
mod checkpoints;
mod loops;
mod recall;
mod scopes;
mod tape;

use rustc_hash::FxHashMap;

use self::adjoints::Adjoints;
use self::tape::Frame;
use super::activity::rule_operands;
use super::erase::{Eraser, giving};
use super::slopes::derivative_type;
use super::study::{Effect, Study, new_holder, size_of};
use crate::abi::{Import, NULL_BUFFER};
use crate::ir::{
    Body, Builder, Function, Instruction, Kind, Label, LoopHints, Mark, Marker, Operands, Origin, Primitive,
    Substitution, Value, Values,
};

struct Reverser<'a> {
    values: &'a mut Values,
    /// The backward code.
    body: Body,
    study: &'a Study<'a>,
    first_added: usize,
    /// A value that needs nothing anchored since is one of the forward code.
    fresh: Mark,
    eraser: Eraser,
    homes: FxHashMap<Value, usize>,
    adjoints: Adjoints,
    /// The adjoints of what the jumps to each open label define.
    targets: FxHashMap<Label, Vec<Option<Value>>>,
    shadows: FxHashMap<Value, Value>,
    /// The definitions of shadows that have no place yet, by the position at which their buffers are defined.
    unplaced: std::collections::BTreeMap<(usize, Value), Instruction>,
    frame: Frame,
    tape: Value,
    /// The buffers that hold those on the tape, and the shadows that are looked up.
    keeper: Value,
    owner: Value,
    /// The counter of the sweeps, if there may be several. The tape must then stay as it is.
    turn: Option<Value>,
    /// Whether this is within a loop or a call.
    repeats: bool,
    /// Whether a check in the innermost loop may be what makes a load valid. The backward code lacks it.
    relies_on_checks: bool,
}

impl Builder for Reverser<'_> {
    fn values(&mut self) -> &mut Values {
        self.values
    }

    fn body(&mut self) -> &mut Body {
        &mut self.body
    }
}

/// The region's code with its derivative, and the functions that this calls, which are numbered from `first_added`.
pub fn region<'a>(
    values: &'a mut Values,
    study: &'a Study<'a>,
    code: &'a [Instruction],
    sweeps: Value,
    first_added: usize,
) -> (Body, Vec<Function>) {
    let (fresh, zero, site) = (values.mark(), values.int(0), values.site);
    let [tape, keeper, owner] = [(); 3].map(|()| values.new_buffer(Origin::Allocated));
    let turn = (values.bits(sweeps) != Some(1)).then(|| values.counter(zero, sweeps));
    let mut reverser = Reverser {
        frame: Frame::new(values),
        values,
        body: Body::new(),
        study,
        first_added,
        fresh,
        eraser: Eraser::new(study.level),
        homes: FxHashMap::default(),
        adjoints: Adjoints::default(),
        targets: FxHashMap::default(),
        shadows: FxHashMap::default(),
        unplaced: Default::default(),
        tape,
        keeper,
        owner,
        turn,
        repeats: false,
        relies_on_checks: false,
    };
    let (mut forward, mut backward) = reverser.outermost(code);
    reverser.values.site = site;
    let start = reverser.values.int(tape::HEADER);
    let mut layout = reverser.frame.in_record(reverser.values, tape, start);
    layout.apply(reverser.values, &mut forward);
    layout.apply(reverser.values, &mut backward);
    let size = reverser.frame.size();
    tape::start(&mut reverser, tape, size);
    new_holder(&mut reverser, keeper);
    reverser.body.append(&mut forward);
    let mut sweep = |this: &mut Reverser| {
        new_holder(this, owner);
        this.body.append(&mut backward);
    };
    match turn {
        None => sweep(&mut reverser),
        Some(turn) => {
            reverser.counted_loop((zero, sweeps, 1), &[], LoopHints::default(), |this, counter, _| {
                sweep(this);
                Substitution::of(&[turn], &[counter]).apply(this.values, &mut this.body);
                Operands::new()
            });
            // Nothing else would keep it alive for the last sweep.
            if reverser.frame.grows {
                size_of(&mut reverser, keeper);
            }
        }
    }
    let functions = study.derived.iter().flat_map(|&id| reverser.functions_for(id)).collect();
    (reverser.body, functions)
}

impl<'a> Reverser<'a> {
    /// Appends the backward code of an instruction, and returns what stands for it in the forward code.
    fn instruction(&mut self, instruction: &'a Instruction) -> Body {
        let study = self.study;
        self.values.site = instruction.site;
        let mut forward = match study.effect(self.values, instruction) {
            Some(effect) => self.update_shadows(instruction, effect),
            None => Body::new(),
        };
        match &instruction.kind {
            _ if study.is_dropped(instruction) => {}
            _ if study.survey.rule_of(instruction).is_some() => forward.push(instruction.clone()),
            Kind::Block(..) | Kind::If(..) => forward.push(self.branches(instruction)),
            Kind::Loop(inner) => return self.repeat(instruction, inner),
            Kind::Call(id) if study.derived.contains(id) => return self.call(instruction, *id),
            Kind::Jump(label) => {
                let adjoints = self.targets.get(label).cloned().unwrap_or_default();
                for (&argument, adjoint) in instruction.arguments.iter().zip(adjoints) {
                    adjoint.inspect(|&adjoint| self.add(argument, adjoint));
                }
                forward.push(instruction.clone());
            }
            _ => forward.push(study.answered(self.values, instruction).unwrap_or_else(|| instruction.clone())),
        }
        forward
    }

    fn shadow(&mut self, buffer: Value) -> Value {
        *self.shadows.entry(buffer).or_insert_with(|| {
            let (shadow, definition) = self.study.shadow(self.values, buffer, self.owner);
            self.unplaced.extend(definition.map(|it| ((self.study.survey.definition(buffer), shadow), it)));
            shadow
        })
    }

    /// Returns what must come before the instruction in the forward code.
    fn update_shadows(&mut self, instruction: &Instruction, effect: Effect) -> Body {
        let arguments = &instruction.arguments;
        match effect {
            Effect::Loads if let Some(adjoint) = self.take(instruction.results[0]) => {
                let place = [self.shadow(arguments[0]), arguments[1]];
                let earlier = self.produce_like(self.load_like(instruction), &place, &[adjoint])[0];
                let total = self.values.add(earlier, adjoint);
                self.append(Kind::Store, &[place[0], place[1], total], &[]);
            }
            Effect::Loads => {}
            Effect::Stores => {
                let (shadow, ty) = (self.shadow(arguments[0]), derivative_type(self.values, arguments[2]));
                let adjoint = self.produce(Kind::Load { speculable: false }, &[shadow, arguments[1]], ty);
                self.add(arguments[2], adjoint);
                if !self.study.is_tap(arguments[0]) && !self.study.is_first_store(instruction) {
                    let zero = self.values.zero(ty);
                    self.append(Kind::Store, &[shadow, arguments[1], zero], &[]);
                }
            }
            Effect::Resizes => {
                let (forward, slot) = self.nested(|this| {
                    let size = size_of(this, arguments[0]);
                    this.save(size)
                });
                let restored = [self.shadow(arguments[0]), self.restore(slot)];
                self.append(Kind::Runtime(Import::Resize), &restored, &[]);
                return forward;
            }
            Effect::Sweeps(rule) => self.sweep(instruction, rule),
        }
        Body::new()
    }

    fn load_like(&self, load: &Instruction) -> Kind {
        Kind::Load { speculable: matches!(load.kind, Kind::Load { speculable: true }) && !self.relies_on_checks }
    }

    fn sweep(&mut self, instruction: &Instruction, rule: &Instruction) {
        let ((inputs, outputs), null) = (rule_operands(rule), self.values.constant(Primitive::Buffer, NULL_BUFFER));
        let mut answers = vec![self.values.bool(true)];
        answers.extend(inputs.iter().map(|&it| if self.study.has_shadow(it) { self.shadow(it) } else { null }));
        answers.extend(outputs.iter().map(|&output| self.shadow(output)));
        let mut code = [giving(self.values, rule, &answers), instruction.clone()];
        let turn = self.turn.unwrap_or(self.values.int(0));
        for marker in code[1].bodies_mut()[0].iter_mut().filter(|it| matches!(it.kind, Kind::Marker(_, Marker::Turn))) {
            *marker = giving(self.values, marker, &[turn]);
        }
        let copy = Substitution::default().body(self.values, &code);
        self.body.extend(copy);
    }
}
