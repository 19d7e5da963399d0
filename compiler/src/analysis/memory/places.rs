//! Which buffers each handle in a stretch of code may name, and until when they are written.
//!
//! A *place* stands for all the buffers that one instruction makes, or for one that comes from outside. Two that come from
//! outside may still be one buffer, which only running tells.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::field_offset;
use crate::Effect;
use crate::abi::Import;
use crate::analysis::survey::{Step, Survey};
use crate::ir::{Instruction, Kind, Marker, Operands, Primitive, Value, Values};

pub type PlaceId = usize;
type Set = BTreeSet<PlaceId>;

/// All that containers from outside hold.
const NESTED: PlaceId = 0;
/// All that [`Import::Shadow`] gives.
const SHADOWS: PlaceId = 1;
const NOWHERE: &Set = &Set::new();

#[derive(Default)]
pub struct Place<'a> {
    /// The value that names it first.
    pub name: Option<Value>,
    /// The hidden input that it is, which any function can get.
    pub global: Option<u32>,
    pub maker: Option<&'a Instruction>,
    pub is_outer: bool,
    pub is_accessed: bool,
    pub is_record: bool,
    /// Whether elements of arrays of floats are stored in it, and whether anything else is.
    pub takes_floats: bool,
    pub takes_others: bool,
    /// Where it is first written; 0 if a function does so.
    pub first_write: Option<usize>,
    contents: Set,
    /// Where it first gets a second name.
    escape: Option<usize>,
    /// Until where it is written before that, and after.
    filled_until: usize,
    changed_until: usize,
}

impl Place<'_> {
    pub fn is_written(&self) -> bool {
        self.takes_floats || self.takes_others
    }
}

pub struct Places<'a> {
    pub all: Vec<Place<'a>>,
    named: FxHashMap<Value, Set>,
}

pub fn buffers_among(values: &Values, list: &[Value]) -> Operands {
    let is_buffer = |&value: &Value| values.primitive(value) == Primitive::Buffer && values.bits(value).is_none();
    list.iter().copied().filter(is_buffer).collect()
}

/// The buffers that an instruction may write. A routine that fills arrays leaves those from outside alone.
pub fn written_by(values: &Values, instruction: &Instruction) -> Operands {
    use crate::RoutineId::{FindExtremes, Multiply, Transform};
    let buffers = || buffers_among(values, &instruction.arguments);
    match instruction.kind {
        Kind::Store | Kind::Runtime(Import::Resize) => buffers_among(values, &instruction.arguments[..1]),
        Kind::Routine(_, Multiply | Transform | FindExtremes) => buffers().last().copied().into_iter().collect(),
        Kind::Routine(_, crate::RoutineId::Decompose) => buffers().into_iter().skip(1).collect(),
        Kind::Routine(_, id) if id.runs_users_python() => buffers(),
        Kind::Routine(_, id) if !matches!(id.effect, Effect::Nothing | Effect::Outside) => buffers(),
        _ => Operands::new(),
    }
}

impl<'a> Places<'a> {
    /// `globals` has the number of each value from outside that is a hidden input.
    pub fn of(values: &Values, survey: &Survey<'a>, globals: &FxHashMap<Value, u32>) -> Self {
        let nested = Place { is_outer: true, contents: [NESTED].into(), ..Place::default() };
        let mut places = Self { all: vec![nested, Place::default()], named: FxHashMap::default() };
        survey.steps.iter().for_each(|step| places.introduce(values, survey, step.instruction, globals));
        places.follow(values, survey);
        places.note_accesses(values, survey);
        // What a container from outside holds may be any other buffer from outside.
        let nested = &places.all[NESTED];
        let may_collide = |place: &Place| {
            place.is_outer && place.is_accessed && nested.is_accessed && (place.is_written() || nested.is_written())
        };
        let colliding: Set = (0..places.all.len()).filter(|&id| may_collide(&places.all[id])).collect();
        if colliding.iter().any(|&id| id != NESTED) {
            places.named.values_mut().filter(|set| set.contains(&NESTED)).for_each(|set| set.extend(&colliding));
            places.note_accesses(values, survey);
        }
        places
    }

    fn add(&mut self, buffer: Value, place: Place<'a>) {
        let known = place.global.and_then(|_| self.all.iter().position(|other| other.global == place.global));
        self.named.entry(buffer).or_default().insert(known.unwrap_or(self.all.len()));
        let contents = place.is_outer.then_some(NESTED).into_iter().collect();
        self.all.extend(known.is_none().then_some(Place { contents, ..place }));
    }

    fn introduce(
        &mut self,
        values: &Values,
        survey: &Survey,
        instruction: &'a Instruction,
        globals: &FxHashMap<Value, u32>,
    ) {
        for buffer in buffers_among(values, &instruction.arguments) {
            if survey.definition(buffer) == 0 && !self.named.contains_key(&buffer) {
                let global = globals.get(&buffer).copied();
                let name = global.is_none().then_some(buffer);
                self.add(buffer, Place { name, global, is_outer: true, ..Place::default() });
            }
        }
        for buffer in buffers_among(values, &instruction.results) {
            let made = Place { name: Some(buffer), maker: Some(instruction), ..Place::default() };
            match instruction.kind {
                Kind::Runtime(Import::Shadow) => _ = self.named.insert(buffer, [SHADOWS].into()),
                Kind::Runtime(Import::Perpetuate) => {}
                Kind::Runtime(_) | Kind::Map(_) | Kind::Marker(_, Marker::Seeds | Marker::Taps) => {
                    self.add(buffer, made);
                }
                Kind::Routine(_, id) => {
                    let own = self.all.len();
                    self.add(buffer, made);
                    self.named.entry(buffer).or_default().extend(id.runs_users_python().then_some(NESTED));
                    self.all[own].contents = self.named[&buffer].clone();
                }
                Kind::GetGlobal(number) => {
                    self.add(buffer, Place { global: Some(number), is_outer: true, ..Place::default() });
                }
                _ => {}
            }
        }
    }

    /// Follows handles through jumps, calls and containers, until nothing is new.
    fn follow(&mut self, values: &Values, survey: &Survey) {
        let is_buffer = |value: Value| values.primitive(value) == Primitive::Buffer;
        let mut flows: Vec<_> = survey.flows.iter().copied().filter(|&(from, _)| is_buffer(from)).collect();
        let (mut loads, mut stores, mut moves, mut words) = (Vec::new(), Vec::new(), Vec::new(), FxHashMap::default());
        for Instruction { kind, arguments, results, .. } in survey.steps.iter().map(|step| step.instruction) {
            match kind {
                Kind::Runtime(Import::Perpetuate) => flows.push((arguments[0], results[0])),
                Kind::Load { .. } if is_buffer(results[0]) => loads.push((arguments[0], results[0])),
                Kind::Store if is_buffer(arguments[2]) => stores.push((arguments[2], arguments[0])),
                // Containers move their items as plain words.
                Kind::Load { .. } if values.primitive(results[0]) == Primitive::I64 => {
                    words.insert(results[0], arguments[0]);
                }
                Kind::Store => moves.extend(words.get(&arguments[2]).map(|&source| (source, arguments[0]))),
                _ => {}
            }
        }
        flows.sort_by_key(|&(_, to)| survey.definition(to));
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            let mut grow = |set: &mut Set, more: &Set| more.iter().for_each(|&id| has_grown |= set.insert(id));
            for (position, &(from, to)) in flows.iter().chain(&loads).enumerate() {
                let more = if position < flows.len() { self.named_by(from).clone() } else { self.held_by(from) };
                values.watch.count(more.len() as u32 + 1);
                grow(self.named.entry(to).or_default(), &more);
            }
            for (position, &(from, to)) in stores.iter().chain(&moves).enumerate() {
                let more = if position < stores.len() { self.named_by(from).clone() } else { self.held_by(from) };
                self.named_by(to).clone().into_iter().for_each(|id| grow(&mut self.all[id].contents, &more));
            }
        }
    }

    fn note_accesses(&mut self, values: &Values, survey: &Survey) {
        for step in &survey.steps {
            let Instruction { kind, arguments, .. } = step.instruction;
            let renamed = match kind {
                Kind::Store => &arguments[2..],
                Kind::Jump(_) | Kind::Loop(_) | Kind::Call(_) | Kind::Runtime(Import::Perpetuate) => arguments,
                _ => &[],
            };
            for buffer in buffers_among(values, renamed) {
                self.sole(buffer).inspect(|&id| _ = self.all[id].escape.get_or_insert(step.start));
            }
            let accessed = match kind {
                Kind::Load { .. } | Kind::Store => &arguments[..1],
                Kind::Routine(..) => arguments,
                _ => &[],
            };
            let is_record =
                accessed.len() == 1 && arguments.get(1).is_some_and(|&it| field_offset(values, it).is_some());
            for id in self.named_by_any(&buffers_among(values, accessed)) {
                self.all[id].is_accessed = true;
                self.all[id].is_record |= is_record;
            }
        }
        survey.steps.iter().for_each(|step| self.note_writes(values, survey, step));
    }

    fn note_writes(&mut self, values: &Values, survey: &Survey, step: &Step) {
        let kind = &step.instruction.kind;
        let until = || if step.function.is_some() { usize::MAX } else { survey.last_chance(step, 0) };
        let is_python = matches!(kind, Kind::Routine(_, id) if id.runs_users_python());
        let is_filling = matches!(kind, Kind::Routine(_, id) if id.effect == Effect::FillsArrays);
        let is_float = step.instruction.accessed_value().is_some_and(|value| values.primitive(value).is_float());
        for buffer in written_by(values, step.instruction) {
            let is_own = self.sole(buffer).is_some_and(|id| !self.all[id].is_outer);
            let own_until = is_own.then(|| survey.last_chance(step, survey.definition(buffer)));
            let written = if is_python { self.reached_from(&[buffer]) } else { self.named_by(buffer).clone() };
            for id in written {
                let place = &mut self.all[id];
                if is_filling && place.is_outer {
                    continue;
                }
                place.first_write = step.function.map_or(place.first_write.or(Some(step.start)), |_| Some(0));
                place.takes_floats |= is_float || is_filling || is_python;
                place.takes_others |= !is_float && !is_filling;
                match own_until.filter(|&end| place.name == Some(buffer) && place.escape.is_none_or(|at| end <= at)) {
                    Some(end) => place.filled_until = place.filled_until.max(end),
                    None => place.changed_until = place.changed_until.max(until()),
                }
            }
        }
        for place in self.all.iter_mut().filter(|place| is_python && place.is_outer) {
            place.changed_until = place.changed_until.max(until());
        }
    }

    pub fn named_by(&self, buffer: Value) -> &Set {
        self.named.get(&buffer).unwrap_or(NOWHERE)
    }

    fn named_by_any(&self, buffers: &[Value]) -> Set {
        buffers.iter().flat_map(|&buffer| self.named_by(buffer)).copied().collect()
    }

    fn held_by(&self, buffer: Value) -> Set {
        self.named_by(buffer).iter().flat_map(|&id| &self.all[id].contents).copied().collect()
    }

    /// The places of these buffers, and of all that they hold.
    pub fn reached_from(&self, buffers: &[Value]) -> Set {
        let mut reached = self.named_by_any(buffers);
        let mut pending: Vec<_> = reached.iter().copied().collect();
        while let Some(id) = pending.pop() {
            pending.extend(self.all[id].contents.iter().filter(|&&inner| reached.insert(inner)));
        }
        reached
    }

    /// The place of which this is the first name.
    pub fn sole(&self, buffer: Value) -> Option<PlaceId> {
        let named = self.named_by(buffer);
        named.first().copied().filter(|&id| named.len() == 1 && self.all[id].name == Some(buffer))
    }

    /// Whether what a buffer holds when a step begins may have changed by the end of the stretch.
    pub fn is_overwritten(&self, buffer: Value, step: &Step) -> bool {
        let since = if step.function.is_some() { 0 } else { step.start };
        self.named_by(buffer).iter().any(|&id| self.all[id].changed_until > since)
            || self.sole(buffer).is_some_and(|id| self.all[id].filled_until > step.start)
    }

    /// What may be written of a buffer from outside, or of what it holds.
    pub fn written_within(&self, buffer: Value) -> impl Iterator<Item = &Place<'a>> {
        let reached = self.reached_from(&[buffer]).into_iter().map(|id| &self.all[id]);
        reached.filter(|place| place.is_outer && place.is_written())
    }
}
