//! Finds the integers that a loop carries and that are constant after all, as the shape of an array often is.
//!
//! ```text
//! loop (n = 3) { if n == 3 { continue 3 } else { continue m } }      =>      loop { }
//! ```
//!
//! It supposes that each keeps its first value, follows only the paths that can then be taken, and starts again
//! without those that turn out to change.

use rustc_hash::{FxHashMap, FxHashSet};

use super::simplify;
use crate::ir::{Instruction, Kind, Label, Module, Operands, Primitive, Substitution, Value, Values};

/// Each sweep rules out at least one value. After so many the search is given up, which keeps the pass linear.
const SWEEP_LIMIT: usize = 8;

struct Sweep<'a> {
    values: &'a mut Values,
    /// The parameters that are known to change.
    varying: &'a mut FxHashSet<Value>,
    substitution: Substitution,
    constants: Vec<(Value, Value)>,
    /// The arguments of the jumps to each label that can be reached.
    jumps: FxHashMap<Label, Vec<Operands>>,
    /// Whether every supposition has held.
    is_sound: bool,
}

pub fn run(module: &mut Module) {
    (0..module.functions.len()).for_each(|function| propagate(module, function));
}

/// Only an array that a loop carries makes this worth its time.
pub fn propagate(module: &mut Module, function: usize) {
    let (values, body) = (&mut module.values, &mut module.functions[function].body);
    let carries_array = &mut |each: &Instruction| {
        each.as_loop().is_some_and(|inner| inner.parameters.iter().any(|&it| values.primitive(it) == Primitive::Buffer))
    };
    if !body.iter().any(|instruction| instruction.any(carries_array)) {
        return;
    }
    let mut varying = FxHashSet::default();
    for _ in 0..SWEEP_LIMIT {
        let (substitution, constants, jumps) = Default::default();
        let mut sweep = Sweep { values, varying: &mut varying, substitution, constants, jumps, is_sound: true };
        sweep.body(body);
        if sweep.constants.is_empty() {
            return;
        } else if sweep.is_sound {
            let (from, to): (Vec<_>, Vec<_>) = sweep.constants.into_iter().unzip();
            Substitution::of(&from, &to).apply(values, body);
            return simplify::function(module, function);
        }
    }
}

impl Sweep<'_> {
    fn suppose(&mut self, value: Value, constant: Value) {
        self.substitution.bind(value, constant);
        self.constants.push((value, constant));
    }

    fn is_word(&self, constant: Value) -> bool {
        self.values.as_integer(constant).is_some() && self.values.primitive(constant) != Primitive::Buffer
    }

    fn body(&mut self, body: &[Instruction]) {
        let _ = body.iter().all(|instruction| self.instruction(instruction));
    }

    /// Returns whether control can go on to the next instruction.
    fn instruction(&mut self, instruction: &Instruction) -> bool {
        if instruction.label().is_none() && !matches!(instruction.kind, Kind::Jump(_) | Kind::Check(_)) {
            return instruction.falls_through();
        }
        let arguments = self.substitution.list(self.values, &instruction.arguments);
        match &instruction.kind {
            Kind::Check(_) => self.values.as_bool(arguments[0]) != Some(false),
            Kind::Jump(label) => {
                self.jumps.entry(*label).or_default().push(arguments);
                false
            }
            Kind::Loop(inner) => {
                let initial = &arguments[arguments.len() - inner.parameters.len()..];
                let supposed: Vec<_> = (0..initial.len())
                    .filter(|&place| self.is_word(initial[place]) && !self.varying.contains(&inner.parameters[place]))
                    .collect();
                supposed.iter().for_each(|&place| self.suppose(inner.parameters[place], initial[place]));
                self.body(&inner.body);
                let jumps = self.jumps.remove(&inner.label).unwrap_or_default();
                for place in supposed {
                    if jumps.iter().any(|jump| jump[place] != initial[place]) {
                        self.varying.insert(inner.parameters[place]);
                        self.is_sound = false;
                    } else if let Some(&result) = instruction.results.get(place) {
                        self.suppose(result, initial[place]);
                    }
                }
                inner.counter.is_some()
            }
            Kind::Block(label, _) | Kind::If(label, _) => {
                let skipped = arguments.first().and_then(|&condition| self.values.as_bool(condition)).map(usize::from);
                let taken = instruction.bodies().iter().enumerate().filter(|(arm, _)| Some(*arm) != skipped);
                taken.for_each(|(_, body)| self.body(body));
                let Some(jumps) = self.jumps.remove(label) else { return false };
                for (place, (&result, &first)) in instruction.results.iter().zip(&jumps[0]).enumerate() {
                    if self.is_word(first) && jumps.iter().all(|jump| jump[place] == first) {
                        self.suppose(result, first);
                    }
                }
                true
            }
            _ => {
                instruction.bodies().iter().for_each(|body| self.body(body));
                true
            }
        }
    }
}
