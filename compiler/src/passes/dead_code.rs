//! Removes what has no effect and is not needed: loads, allocations, results, parameters and whole constructs.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::RoutineId;
use crate::abi::Import;
use crate::analysis::memory::places::written_by;
use crate::ir::{Body, Function, Instruction, Kind, Label, Module, Operands, Value};

struct Liveness<'a> {
    module: &'a Module,
    /// What each anchored value needs, if it is needed itself.
    sources: FxHashMap<Value, Operands>,
    /// The values that the jumps to a label define.
    targets: FxHashMap<Label, Operands>,
    allocated: FxHashSet<Value>,
    pending: Vec<Value>,
}

pub fn remove(module: &mut Module, function: usize) {
    // Dropping an empty construct frees its condition, which may leave another one empty.
    loop {
        let mut liveness = Liveness {
            module,
            sources: FxHashMap::default(),
            targets: FxHashMap::default(),
            allocated: FxHashSet::default(),
            pending: Vec::new(),
        };
        liveness.gather(&module.functions[function].body);
        let live = liveness.propagate();
        let targets = liveness.targets;
        let mut body = std::mem::take(&mut module.functions[function].body);
        let dropped_construct = sweep(&mut body, &module.functions, &live, &targets);
        module.functions[function].body = body;
        if !dropped_construct {
            return;
        }
    }
}

/// Whether the instruction does nothing but compute its results.
pub fn is_removable(instruction: &Instruction, functions: &[Function]) -> bool {
    match &instruction.kind {
        Kind::Load { .. } | Kind::GetGlobal(_) | Kind::Serial => true,
        Kind::Runtime(Import::Allocate | Import::AllocateRecord) => true,
        Kind::Routine(_, RoutineId::Special) => true,
        Kind::Call(callee) => functions[callee.0].pure,
        _ => false,
    }
}

impl Liveness<'_> {
    fn gather(&mut self, body: &[Instruction]) {
        for instruction in body {
            let (arguments, results) = (&instruction.arguments, &instruction.results);
            match &instruction.kind {
                Kind::Jump(label) if let Some(targets) = self.targets.get(label) => {
                    targets
                        .iter()
                        .zip(arguments)
                        .for_each(|(&target, &argument)| self.sources.entry(target).or_default().push(argument));
                }
                Kind::Block(label, _) | Kind::If(label, _) => {
                    self.targets.insert(*label, results.clone());
                    self.pending.extend(arguments);
                }
                Kind::Loop(inner) => {
                    let initial = instruction.initial_values();
                    self.targets.insert(inner.label, inner.parameters.clone());
                    self.pending.extend(&arguments[..arguments.len() - initial.len()]);
                    let links = inner.parameters.iter().zip(initial).chain(results.iter().zip(&inner.parameters));
                    self.sources.extend(links.map(|(&value, &source)| (value, [source].into_iter().collect())));
                }
                // What is stored in a new array matters only if something else needs the array.
                Kind::Store if self.allocated.contains(&arguments[0]) => {
                    self.sources.entry(arguments[0]).or_default().extend_from_slice(&arguments[1..]);
                }
                Kind::Routine(_, RoutineId::Multiply)
                    if let Some(product) =
                        written_by(&self.module.values, instruction).pop().filter(|it| self.allocated.contains(it)) =>
                {
                    self.sources.entry(product).or_default().extend_from_slice(arguments);
                }
                _ if is_removable(instruction, &self.module.functions) => {
                    self.allocated.extend(results.iter().filter(|_| matches!(instruction.kind, Kind::Runtime(_))));
                    self.sources.extend(results.iter().map(|&result| (result, arguments.clone())))
                }
                _ => self.pending.extend(arguments),
            }
            instruction.bodies().iter().for_each(|inner| self.gather(inner));
        }
    }

    fn propagate(&mut self) -> FxHashSet<Value> {
        let mut live = FxHashSet::default();
        while let Some(value) = self.pending.pop() {
            if live.insert(value) {
                self.pending.extend(self.module.values.operation(value).map_or(&[][..], |(_, operands)| operands));
                self.pending.extend(self.sources.get(&value).into_iter().flatten());
            }
        }
        live
    }
}

/// Keeps the last of `list` whose counterparts in `models` are live.
fn keep_live(list: &mut Operands, models: &[Value], live: &FxHashSet<Value>) {
    let mut keeps = std::iter::repeat_n(true, list.len().saturating_sub(models.len()))
        .chain(models.iter().map(|model| live.contains(model)));
    list.retain(|_| keeps.next().unwrap_or(true));
}

/// Returns whether a construct was dropped.
fn sweep(
    body: &mut Body,
    functions: &[Function],
    live: &FxHashSet<Value>,
    targets: &FxHashMap<Label, Operands>,
) -> bool {
    let mut dropped_construct = false;
    body.retain_mut(|instruction| {
        for inner in instruction.bodies_mut() {
            dropped_construct |= sweep(inner, functions, live, targets);
        }
        if let Kind::Jump(label) = &instruction.kind
            && let Some(models) = targets.get(label)
        {
            keep_live(&mut instruction.arguments, models, live);
        }
        let Some((label, models)) = instruction.label().and_then(|label| Some((label, targets.get(&label)?))) else {
            return match instruction.kind {
                Kind::Store => live.contains(&instruction.arguments[0]),
                Kind::Routine(_, RoutineId::Multiply) => instruction.arguments.iter().all(|it| live.contains(it)),
                _ => {
                    !is_removable(instruction, functions)
                        || instruction.results.iter().any(|result| live.contains(result))
                }
            };
        };
        keep_live(&mut instruction.results, models, live);
        if let Kind::Loop(inner) = &mut instruction.kind {
            keep_live(&mut instruction.arguments, models, live);
            keep_live(&mut inner.parameters, models, live);
        }
        let is_idle =
            |inner: &Body| matches!(&inner[..], [Instruction { kind: Kind::Jump(target), .. }] if *target == label);
        let is_needed = !instruction.results.is_empty()
            || !instruction.bodies().iter().all(is_idle)
            || !instruction.falls_through();
        dropped_construct |= !is_needed;
        is_needed
    });
    dropped_construct
}
