//! Frees each buffer right after its last use, by inserting `retain` and `release`.
//!
//! A buffer value owns one reference, unless it is a constant, a parameter or a hidden input. A jump
//! hands its arguments' references to the target, so swapping two arrays costs nothing. A raise
//! releases nothing, because the runtime frees whatever is left when the call ends. It must follow
//! every pass that copies or drops code, since those do not keep these counts right.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::Import;
use crate::ir::{Body, Instruction, Kind, Label, Module, Operands, Primitive, Value, Values, walk};
use crate::source::Site;

/// Positions in [`Counter::owners`]. Each instruction copies a few of these, which in bits is cheap even for thousands.
type Live = FixedBitSet;

struct Counter<'a> {
    values: &'a Values,
    /// The buffer values that own a reference, in order.
    owners: Vec<Value>,
    /// What is live where each label's jumps land, apart from what they define.
    landings: FxHashMap<Label, Live>,
}

pub fn run(module: &mut Module) {
    let is_buffer = |value: &Value| module.values.primitive(*value) == Primitive::Buffer;
    let makes_buffer = &mut |instruction: &Instruction| {
        matches!(instruction.kind, Kind::Runtime(_) | Kind::Routine(..) | Kind::Load { .. })
            && instruction.results.iter().any(is_buffer)
    };
    if !module.functions.iter().flat_map(|function| &function.body).any(|instruction| instruction.any(makes_buffer)) {
        return;
    }
    for function in &mut module.functions {
        let mut owners = Vec::new();
        walk(&function.body, &mut |instruction| {
            let results = instruction.results.iter().filter(|_| !matches!(instruction.kind, Kind::GetGlobal(_)));
            owners.extend(instruction.bound_values().chain(results.copied()).filter(is_buffer));
        });
        owners.sort_unstable();
        let landings = [(function.label, Live::new())].into_iter().collect();
        Counter { values: &module.values, owners, landings }.body(&mut function.body);
        cancel_pairs(&mut function.body);
    }
}

/// Drops a `retain` and its `release` if nothing can be freed between them, as for `rows[i][j]`.
fn cancel_pairs(body: &mut Body) {
    let (mut open, mut cancelled) = (Vec::<(Value, usize)>::new(), FxHashSet::default());
    for (position, instruction) in body.iter_mut().enumerate() {
        instruction.bodies_mut().iter_mut().for_each(cancel_pairs);
        let may_free = &mut |inner: &Instruction| {
            matches!(inner.kind, Kind::Runtime(Import::Release | Import::Disown) | Kind::Call(_) | Kind::Routine(..))
        };
        match instruction.kind {
            Kind::Runtime(Import::Retain) => open.push((instruction.arguments[0], position)),
            Kind::Runtime(Import::Release)
                if let Some(index) = open.iter().position(|&(buffer, _)| buffer == instruction.arguments[0]) =>
            {
                cancelled.extend([open.remove(index).1, position]);
            }
            _ if !open.is_empty() && (instruction.any(may_free) || !instruction.exits().is_empty()) => open.clear(),
            _ => {}
        }
    }
    let mut positions = 0..;
    body.retain(|_| positions.next().is_some_and(|position| !cancelled.contains(&position)));
}

fn count(import: Import, buffer: Value, site: Site) -> Instruction {
    Instruction {
        kind: Kind::Runtime(import),
        arguments: [buffer].into_iter().collect(),
        results: Operands::new(),
        site,
    }
}

fn without(all: &Live, others: &Live) -> Live {
    let mut rest = all.clone();
    rest.difference_with(others);
    rest
}

impl Counter<'_> {
    fn is_counted(&self, value: Value) -> bool {
        self.values.primitive(value) == Primitive::Buffer && self.values.bits(value).is_none()
    }

    fn owned(&self, list: &[Value]) -> Live {
        list.iter()
            .filter(|&&value| self.is_counted(value))
            .filter_map(|it| self.owners.binary_search(it).ok())
            .collect()
    }

    fn count_each(&self, import: Import, buffers: &Live, site: Site) -> impl Iterator<Item = Instruction> {
        buffers.ones().map(move |position| count(import, self.owners[position], site))
    }

    /// The retains that let a jump give away one reference for each of its arguments.
    fn hand_over(&self, arguments: &[Value], landing: &Live, site: Site) -> Vec<Instruction> {
        let mut movable: FxHashSet<_> =
            without(&self.owned(arguments), landing).ones().map(|it| self.owners[it]).collect();
        let shared = arguments.iter().filter(|&&argument| self.is_counted(argument) && !movable.remove(&argument));
        shared.map(|&argument| count(Import::Retain, argument, site)).collect()
    }

    /// Releases, at the start of a body, what is held on entry but not needed in it.
    fn release_on_entry(&self, body: &mut Body, held: &Live, needed: &Live) {
        if !matches!(body[..], [Instruction { kind: Kind::Raise(_), .. }]) {
            let site = body[0].site;
            body.splice(..0, self.count_each(Import::Release, &without(held, needed), site));
        }
    }

    /// Rewrites a body, from its end, and returns what is live at its start.
    fn body(&mut self, body: &mut Body) -> Live {
        let (mut live, mut reversed) = (Live::new(), Body::new());
        for mut instruction in std::mem::take(body).into_iter().rev() {
            let (site, results) = (instruction.site, self.owned(&instruction.results));
            let (mut before, mut dying) = (Vec::new(), without(&results, &live));
            let after = without(&live, &results);
            live = match &mut instruction.kind {
                Kind::Jump(label) => {
                    before = self.hand_over(&instruction.arguments, &self.landings[label], site);
                    &self.landings[label] | &self.owned(&instruction.arguments)
                }
                Kind::Block(label, _) | Kind::If(label, _) => {
                    self.landings.insert(*label, after);
                    let needed: Vec<_> = instruction.bodies_mut().iter_mut().map(|arm| self.body(arm)).collect();
                    let held = needed.iter().fold(Live::new(), |held, needed| &held | needed);
                    instruction
                        .bodies_mut()
                        .iter_mut()
                        .zip(&needed)
                        .for_each(|(arm, needed)| self.release_on_entry(arm, &held, needed));
                    held
                }
                Kind::Loop(inner) => {
                    let head = &self.free_in(&inner.body, &inner.parameters) | &after;
                    self.landings.insert(inner.label, head.clone());
                    let needed = self.body(&mut inner.body);
                    self.release_on_entry(&mut inner.body, &(&head | &self.owned(&inner.parameters)), &needed);
                    dying.extend(without(&head, &after).ones().filter(|_| inner.counter.is_some()));
                    before = self.hand_over(instruction.initial_values(), &head, site);
                    &head | &self.owned(instruction.initial_values())
                }
                Kind::Raise(_) => self.owned(&instruction.arguments),
                _ => {
                    let arguments = self.owned(&instruction.arguments);
                    dying |= without(&arguments, &after);
                    &after | &arguments
                }
            };
            reversed.extend(self.count_each(Import::Release, &dying, site));
            // A handle that is read from a container is not yet ours.
            if matches!(instruction.kind, Kind::Load { .. }) {
                reversed.extend(self.count_each(Import::Retain, &results, site));
            }
            reversed.push(instruction);
            reversed.extend(before);
        }
        body.extend(reversed.into_iter().rev());
        live
    }

    /// The buffers from outside a loop that its body, or whatever it jumps out to, needs.
    fn free_in(&self, body: &Body, parameters: &[Value]) -> Live {
        let (mut used, mut defined) = (Live::new(), self.owned(parameters));
        walk(body, &mut |instruction| {
            used |= self.owned(&instruction.arguments);
            defined |= self.owned(&instruction.bound_values().collect::<Operands>());
            defined |= self.owned(&instruction.results);
            if let Kind::Jump(label) = instruction.kind
                && let Some(landing) = self.landings.get(&label)
            {
                used |= landing;
            }
        });
        without(&used, &defined)
    }
}
