//! All that both modes need to know of a region.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::activity::{Activity, Node, rule_operands};
use super::erase::giving;
use super::slopes::has_derivative;
use crate::abi::{Import, NULL_BUFFER};
use crate::analysis::memory::places::{Place, PlaceId, Places};
use crate::analysis::survey::Survey;
use crate::ir::{
    Body, Builder, ErrorId, Function, FunctionId, Instruction, Kind, Level, LoopHints, Marker, Op, Origin, Primitive,
    Threads, Value, Values,
};
use crate::passes::Writer;

pub struct Study<'a> {
    pub functions: &'a [Function],
    pub level: Level,
    pub overlap: ErrorId,
    pub survey: Survey<'a>,
    pub places: Places<'a>,
    pub activity: Activity,
    /// The functions that need a derivative.
    pub derived: Vec<FunctionId>,
    /// The buffer values whose shadows are used.
    pub shadowed: BTreeSet<Value>,
    /// The places whose shadows must be found by handle, since they have several names or change their size.
    looked_up: FxHashSet<PlaceId>,
}

/// What an instruction does to derivatives in memory.
pub enum Effect<'a> {
    Loads,
    Stores,
    Resizes,
    /// It is the `if` with the sweep of this rule.
    Sweeps(&'a Instruction),
}

/// The promise of a `prange` says nothing of tapes and shadows, so the passes must see for themselves.
pub fn without_promises(hints: LoopHints) -> LoopHints {
    LoopHints { threads: if hints.threads == Threads::Never { Threads::Never } else { Threads::Allowed }, ..hints }
}

impl<'a> Study<'a> {
    pub fn of(
        values: &mut Values,
        functions: &'a [Function],
        code: &'a [Instruction],
        globals: &FxHashMap<Value, u32>,
        level: Level,
        overlap: ErrorId,
    ) -> Self {
        let survey = Survey::of(values, functions, code);
        let places = Places::of(values, &survey, globals);
        let activity = Activity::of(values, functions, &survey, &places, level);
        let (derived, shadowed, looked_up) = Default::default();
        let mut study = Self { functions, level, overlap, survey, places, activity, derived, shadowed, looked_up };
        study.find_shadows(values);
        study
    }

    fn find_shadows(&mut self, values: &Values) {
        let (mut derived, mut callers) = (Vec::new(), FxHashMap::<FunctionId, Vec<FunctionId>>::default());
        for step in &self.survey.steps {
            let (instruction, effect) = (step.instruction, self.effect(values, step.instruction));
            if let Kind::Call(callee) = instruction.kind {
                callers.entry(callee).or_default().extend(step.function);
                derived.extend(instruction.results.iter().any(|&result| self.is_active(result)).then_some(callee));
            }
            let buffers = match effect {
                None => continue,
                Some(Effect::Sweeps(rule)) => {
                    let (inputs, outputs) = rule_operands(rule);
                    inputs.iter().filter(|&&input| self.has_shadow(input)).chain(outputs).copied().collect()
                }
                Some(_) => vec![instruction.arguments[0]],
            };
            derived.extend(step.function);
            for buffer in buffers {
                self.shadowed.insert(buffer);
                if self.places.sole(buffer).is_none() || matches!(effect, Some(Effect::Resizes)) {
                    self.looked_up.extend(self.places.named_by(buffer));
                }
            }
        }
        while let Some(id) = derived.pop() {
            if self.survey.callees.contains_key(&id) && !self.derived.contains(&id) {
                self.derived.push(id);
                derived.extend(callers.get(&id).into_iter().flatten());
            }
        }
    }

    pub fn is_active(&self, value: Value) -> bool {
        self.activity.is_active(Node::Value(value))
    }

    /// The positions of those that are active.
    pub fn active_among(&self, list: &[Value]) -> Vec<usize> {
        (0..list.len()).filter(|&position| self.is_active(list[position])).collect()
    }

    pub fn has_shadow(&self, buffer: Value) -> bool {
        self.places.named_by(buffer).iter().any(|&id| self.activity.is_active(Node::Place(id)))
    }

    pub fn is_looked_up(&self, buffer: Value) -> bool {
        self.places.named_by(buffer).iter().any(|id| self.looked_up.contains(id))
    }

    pub fn effect(&self, values: &Values, instruction: &Instruction) -> Option<Effect<'a>> {
        let has_shadow = || self.has_shadow(instruction.arguments[0]);
        match instruction.kind {
            Kind::Load { .. } => {
                let result = instruction.results[0];
                (self.is_active(result) && has_derivative(values.primitive(result))).then_some(Effect::Loads)
            }
            Kind::Store if has_derivative(values.primitive(instruction.arguments[2])) && has_shadow() => {
                Some(Effect::Stores)
            }
            Kind::Runtime(Import::Resize) | Kind::Routine(_, crate::RoutineId::MakeRoom) if has_shadow() => {
                Some(Effect::Resizes)
            }
            _ => {
                let rule = self.survey.rule_of(instruction).filter(|rule| self.is_own(rule))?;
                let is_needed =
                    rule.results.len() == 1 || self.activity.is_active(Node::Step(self.survey.step(rule).start));
                is_needed.then_some(Effect::Sweeps(rule))
            }
        }
    }

    fn is_own(&self, marker: &Instruction) -> bool {
        matches!(marker.kind, Kind::Marker(level, _) if level == self.level)
    }

    fn maker(&self, buffer: Value) -> Option<&'a Instruction> {
        self.places.all[self.places.sole(buffer)?].maker
    }

    pub fn is_tap(&self, buffer: Value) -> bool {
        self.maker(buffer)
            .is_some_and(|maker| matches!(maker.kind, Kind::Marker(_, Marker::Taps)) && self.is_own(maker))
    }

    /// Whether a loop assigns an array, and stores nothing else.
    pub fn assigns_once(&self, construct: &Instruction) -> bool {
        let stores = self.survey.within(construct).filter(|step| matches!(step.instruction.kind, Kind::Store));
        let buffers: FxHashSet<_> = stores.map(|step| step.instruction.arguments[0]).collect();
        construct.as_loop().is_some_and(|inner| inner.hints.assigns_once) && buffers.len() <= 1
    }

    /// Whether an iteration may load an element that another one stores, as in `a[:-1] = a[1:]`.
    pub fn may_read_others(&self, construct: &Instruction) -> bool {
        let accesses = || self.survey.within(construct).map(|step| step.instruction);
        accesses().filter(|it| matches!(it.kind, Kind::Store)).any(|store| {
            let stored = self.places.named_by(store.arguments[0]);
            accesses().filter(|it| matches!(it.kind, Kind::Load { .. })).any(|load| {
                load.arguments[..] != store.arguments[..2]
                    && !self.places.named_by(load.arguments[0]).is_disjoint(stored)
            })
        })
    }

    /// Whether nothing was stored at its place before, so that no backward code reads the shadow there after its own.
    pub fn is_first_store(&self, store: &Instruction) -> bool {
        let (buffer, step) = (store.arguments[0], self.survey.step(store));
        let Some(place) = self.places.sole(buffer).map(|id| &self.places.all[id]) else { return false };
        let Some(maker) = place.maker.filter(|it| matches!(it.kind, Kind::Runtime(Import::Allocate))) else {
            return false;
        };
        let mut loops = self.survey.loops_around(step, self.survey.step(maker).start);
        step.function.is_none()
            && place.first_write == Some(step.start)
            && loops.all(|each| self.assigns_once(each.instruction))
    }

    /// Whether the derivative has no use for the instruction as it stands.
    pub fn is_dropped(&self, instruction: &Instruction) -> bool {
        match instruction.kind {
            Kind::Store => self.is_tap(instruction.arguments[0]),
            Kind::Marker(_, Marker::Rule { .. }) => self.is_own(instruction),
            _ => self.survey.rule_of(instruction).is_some_and(|rule| self.is_own(rule)),
        }
    }

    /// What takes the place of a marker that has an answer.
    pub fn answered(&self, values: &mut Values, instruction: &Instruction) -> Option<Instruction> {
        let buffer = *instruction.arguments.first().filter(|_| self.is_own(instruction))?;
        let answer = match instruction.kind {
            Kind::Marker(_, Marker::Seeds | Marker::Taps) => buffer,
            Kind::Marker(_, Marker::IsVaried) => {
                values.bool(self.places.named_by(buffer).iter().any(|&id| self.activity.is_varied(Node::Place(id))))
            }
            Kind::Marker(_, Marker::IsOverwritten) => {
                values.bool(self.places.is_overwritten(buffer, self.survey.step(instruction)))
            }
            _ => return None,
        };
        Some(giving(values, instruction, &[answer]))
    }

    /// A value for the shadow of a buffer, and the instruction that is to define it. `owner` has those that are looked up.
    pub fn shadow(&self, values: &mut Values, buffer: Value, owner: Value) -> (Value, Option<Instruction>) {
        let (is_looked_up, maker) = (self.is_looked_up(buffer), self.maker(buffer));
        let (import, arguments) = match maker.map(|maker| (&maker.kind, maker.arguments.first())) {
            Some((&Kind::Marker(level, _), Some(&given))) if level == self.level => return (given, None),
            Some((Kind::Runtime(Import::Allocate), Some(&size))) if !is_looked_up => {
                (Import::Allocate, vec![size, values.int(1)])
            }
            _ => (Import::Shadow, vec![owner, buffer, buffer]),
        };
        let shadow = values.new_buffer(if is_looked_up { Origin::Unknown } else { Origin::Allocated });
        values.inherit_name(shadow, buffer);
        let (kind, results) = (Kind::Runtime(import), [shadow].into_iter().collect());
        (shadow, Some(Instruction { kind, arguments: arguments.into(), results, site: values.site }))
    }

    /// The checks that no buffer from outside which the region writes is also another that it uses.
    pub fn guard(&self, values: &mut Values) -> Body {
        let mut writer = Writer::new(values);
        let mut outer: Vec<(&Place, Value)> = Vec::new();
        for place in self.places.all.iter().filter(|place| place.is_outer && place.is_accessed) {
            let global = place.global.map(|number| writer.produce(Kind::GetGlobal(number), &[], Primitive::Buffer));
            outer.extend(global.or(place.name).map(|buffer| (place, buffer)));
        }
        let (values, mut conditions) = (writer.values(), Vec::new());
        let null = values.constant(Primitive::Buffer, NULL_BUFFER);
        for (position, &(place, buffer)) in outer.iter().enumerate() {
            for &(_, other) in outer[..position].iter().filter(|(other, _)| place.is_written() || other.is_written()) {
                let (differ, is_absent) = (values.binary(Op::NotEqual, other, buffer), values.equal(buffer, null));
                conditions.push(values.or(differ, is_absent));
            }
        }
        let are_apart = values.all(conditions);
        writer.append(Kind::Check(self.overlap), &[are_apart], &[]);
        writer.finish()
    }
}

/// A new buffer that serves only to hold others.
pub fn new_holder(builder: &mut impl Builder, holder: Value) {
    let zero = builder.values().int(0);
    builder.append(Kind::Runtime(Import::Allocate), &[zero, zero], &[holder]);
}

pub fn size_of(builder: &mut impl Builder, buffer: Value) -> Value {
    builder.produce(Kind::Runtime(Import::Size), &[buffer], Primitive::I64)
}
