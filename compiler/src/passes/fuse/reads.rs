//! Finds the loads from a map, and puts its rule in their place.

use std::collections::BTreeSet;

use crate::analysis::affine::Affine;
use crate::analysis::invariance::Invariance;
use crate::ir::{Body, Builder, Instruction, Kind, Label, Map, Operands, Substitution, Value, Values};
use crate::passes::Writer;
use rustc_hash::FxHashMap;

/// One load from a map.
pub struct Read {
    /// The position, in the map's own body, of the instruction that has the load within it.
    pub consumer: usize,
    pub indices: Operands,
    part: usize,
    /// The body that has the load, by the label of its construct.
    pub place: Option<Label>,
    /// The constructs around the load, with which body of each it is in.
    pub arms: Vec<(Label, usize)>,
}

/// The loads from a map, by their results, in the instructions of `code` that are its `users`; `None` if the array is
/// used in a way that rules out fusion.
pub fn find_reads(
    values: &mut Values,
    producer: &Instruction,
    map: &Map,
    code: &[Instruction],
    users: &BTreeSet<usize>,
) -> Option<FxHashMap<Value, Read>> {
    let mut reads = FxHashMap::default();
    for &consumer in users {
        let mut search = Search {
            producer,
            map,
            consumer,
            reads: &mut reads,
            counters: Vec::new(),
            arms: Vec::new(),
            positions: Substitution::default(),
        };
        search.instruction(values, &code[consumer], None)?;
    }
    Some(reads)
}

/// Finds the loads from a map within one instruction.
struct Search<'a> {
    producer: &'a Instruction,
    map: &'a Map,
    consumer: usize,
    reads: &'a mut FxHashMap<Value, Read>,
    /// The counters of the loops around the current point, each with its start unless that is 0; `None` for a
    /// loop that has no counter.
    counters: Vec<Option<(Value, Option<Value>)>>,
    arms: Vec<(Label, usize)>,
    /// Sees through checked positions to their indices.
    positions: Substitution,
}

impl Search<'_> {
    /// `None` if the array is used in a way that rules out fusion.
    fn instruction(&mut self, values: &mut Values, instruction: &Instruction, place: Option<Label>) -> Option<()> {
        let buffer = self.producer.results[0];
        match instruction.kind {
            Kind::Load { .. } if instruction.arguments[0] == buffer => return self.load(values, instruction, place),
            _ if instruction.arguments.contains(&buffer) => return None,
            Kind::Index(_) => {
                let index = self.positions.value(values, instruction.arguments[0]);
                self.positions.bind(instruction.results[0], index);
            }
            _ => {}
        }
        let depth = self.counters.len();
        // A loop of one iteration repeats nothing, and its counter is a constant that no load mentions.
        let repeats = |first: i128, end: Value| values.range(end).high - first > 1;
        match (&instruction.kind, instruction.bounds()) {
            (_, Some((_, start, end))) if !repeats(values.range(start).low, end) => {}
            (Kind::Loop(_), bounds) => self.counters.push(bounds.map(|(counter, start, _)| (counter, Some(start)))),
            (Kind::Map(map), _) => {
                let axes = map.indices.iter().zip(map.shape(&instruction.arguments));
                let long = axes.filter(|&(_, &length)| repeats(0, length));
                self.counters.extend(long.map(|(&index, _)| Some((index, None))));
            }
            _ => {}
        }
        let place = if self.counters.len() > depth { instruction.label() } else { place };
        for (position, body) in instruction.bodies().iter().enumerate() {
            self.arms.extend(instruction.label().map(|label| (label, position)));
            body.iter().try_for_each(|inner| self.instruction(values, inner, place))?;
            self.arms.pop();
        }
        self.counters.truncate(depth);
        Some(())
    }

    fn load(&mut self, values: &mut Values, load: &Instruction, place: Option<Label>) -> Option<()> {
        let strides = &self.producer.results[1..];
        let offset =
            Affine::of(values, &mut Invariance::apart_from(values, strides.iter().copied()), load.arguments[1]);
        let (start, size) = (values.bits(offset.base)? as usize, self.map.element.size());
        let is_element =
            start % size == 0 && start < self.map.item_size() && values.ty(load.results[0]) == self.map.element.into();
        if !is_element || offset.terms.iter().any(|(variable, _)| !strides.contains(variable)) {
            return None;
        }
        // A loop that does not move the load would compute the same element again and again.
        let moved = self.positions.value(values, load.arguments[1]);
        let mut movers = vec![moved];
        for &level in self.counters.iter().rev() {
            let (counter, start) = level?;
            if Invariance::apart_from(values, [counter]).holds_for_all(values, &movers) {
                return None;
            }
            movers.extend(start);
        }
        let indices = strides.iter().map(|&stride| offset.coefficient(values, stride)).collect();
        self.reads.insert(
            load.results[0],
            Read { consumer: self.consumer, indices, part: start / size, place, arms: self.arms.clone() },
        );
        Some(())
    }
}

/// Replaces each of the loads in `reads` with a block that gives the map's element. The block has the load's result,
/// so nothing that uses it is rebuilt, and a long chain is fused in about linear time.
pub fn replace_loads(values: &mut Values, consumer: &mut Instruction, map: &Map, reads: &FxHashMap<Value, Read>) {
    if !matches!(consumer.kind, Kind::Load { .. }) {
        return consumer
            .bodies_mut()
            .iter_mut()
            .for_each(|body| *body = with_elements(values, std::mem::take(body), map, reads));
    }
    let mut code = with_elements(values, vec![consumer.clone()], map, reads);
    if let Some(Instruction { kind: Kind::Block(label, mut jump), .. }) = code.pop() {
        code.append(&mut jump);
        (consumer.kind, consumer.arguments) = (Kind::Block(label, code), Operands::new());
    }
}

fn with_elements(values: &mut Values, body: Body, map: &Map, reads: &FxHashMap<Value, Read>) -> Body {
    let (mut writer, mut computed) = (Writer::new(values), Vec::<(&Operands, Operands)>::new());
    for mut instruction in body {
        let (&Kind::Load { speculable }, Some(read)) =
            (&instruction.kind, instruction.results.first().and_then(|result| reads.get(result)))
        else {
            for inner in instruction.bodies_mut() {
                *inner = with_elements(writer.values(), std::mem::take(inner), map, reads);
            }
            writer.body().push(instruction);
            continue;
        };
        writer.values().site = instruction.site;
        let position = computed.iter().position(|(known, _)| **known == read.indices).unwrap_or_else(|| {
            let (mut code, parts) = writer.nested(|writer| writer.map_element(map, &read.indices));
            if !speculable {
                forbid_speculation(&mut code);
            }
            writer.body().append(&mut code);
            computed.push((&read.indices, parts));
            computed.len() - 1
        });
        let label = writer.values().new_label();
        let (jump, ()) = writer.nested(|writer| writer.jump(label, &[computed[position].1[read.part]]));
        writer.append(Kind::Block(label, jump), &[], &instruction.results);
    }
    writer.finish()
}

fn forbid_speculation(code: &mut [Instruction]) {
    for instruction in code {
        if let Kind::Load { speculable } = &mut instruction.kind {
            *speculable = false;
        }
        instruction.bodies_mut().iter_mut().for_each(|inner| forbid_speculation(inner));
    }
}
