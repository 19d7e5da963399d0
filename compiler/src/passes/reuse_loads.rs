//! Replaces a load with the value that was last loaded from or stored to the same place, and a pure
//! call with the results of an earlier one.

use crate::analysis::memory::{Access, Writes, is_shared, may_wait};
use crate::ir::{Body, Function, FunctionId, Instruction, Kind, Module, Operands, Substitution, Value, Values};

/// How many places and calls are remembered, which keeps the pass linear.
const MEMORY: usize = 64;

struct Known {
    /// `None` for a place in memory, whose arguments are a buffer and an offset.
    callee: Option<FunctionId>,
    arguments: Operands,
    results: Operands,
    depth: usize,
}

struct Reuser<'a> {
    values: &'a mut Values,
    functions: &'a [Function],
    shares_objects: bool,
    known: Vec<Known>,
    substitution: Substitution,
}

pub fn run(module: &mut Module) {
    for index in 0..module.functions.len() {
        let mut body = std::mem::take(&mut module.functions[index].body);
        Reuser {
            values: &mut module.values,
            functions: &module.functions,
            shares_objects: module.shares_objects,
            known: Vec::new(),
            substitution: Substitution::default(),
        }
        .body(&mut body, 0);
        module.functions[index].body = body;
    }
}

impl Reuser<'_> {
    fn body(&mut self, body: &mut Body, depth: usize) {
        body.retain_mut(|instruction| self.instruction(instruction, depth));
        self.known.retain(|known| known.depth < depth);
    }

    fn remember(&mut self, callee: Option<FunctionId>, arguments: &[Value], results: &[Value], depth: usize) {
        if self.known.len() == MEMORY {
            self.known.remove(0);
        }
        self.known.push(Known { callee, arguments: arguments.into(), results: results.into(), depth });
    }

    /// Returns whether the instruction is still needed.
    fn instruction(&mut self, instruction: &mut Instruction, depth: usize) -> bool {
        instruction.arguments = self.substitution.list(self.values, &instruction.arguments);
        let (arguments, results) = (&instruction.arguments, &instruction.results);
        let callee = match instruction.kind {
            Kind::Load { .. } => None,
            Kind::Call(callee) if self.functions[callee.0].pure => Some(callee),
            Kind::Store => {
                let (values, store) = (&*self.values, Access::of(self.values, instruction).expect("it is a store"));
                self.known.retain(|Known { callee, arguments, results, .. }| {
                    let size = || values.ty(results[0]).size();
                    callee.is_some()
                        || store.is_apart_from(
                            values,
                            &Access { buffer: arguments[0], offset: arguments[1], size: size(), ..store },
                        )
                });
                self.remember(None, &arguments[..2], &arguments[2..], depth);
                return true;
            }
            // A derivative follows the loads on each side of it.
            Kind::Marker(..) => {
                self.known.clear();
                return true;
            }
            _ => {
                // What a loop writes late in one iteration, it has written before the start of the next.
                if !matches!(instruction.kind, Kind::If(..) | Kind::Block(..)) {
                    let writes = Writes::of(std::slice::from_ref(instruction), self.functions);
                    let may_wait = instruction.as_loop().is_some()
                        && (may_wait(instruction) || instruction.any(&mut |each| matches!(each.kind, Kind::Check(_))));
                    let may_pause = self.shares_objects && instruction.as_loop().is_some();
                    let may_change = |buffer| {
                        may_pause
                            || writes.may_change(self.values, buffer)
                            || (may_wait && is_shared(self.values, buffer))
                    };
                    self.known.retain(|known| known.callee.is_some() || !may_change(known.arguments[0]));
                }
                instruction.bodies_mut().iter_mut().for_each(|inner| self.body(inner, depth + 1));
                return true;
            }
        };
        let is_same = |known: &&Known| {
            known.callee == callee
                && known.arguments == *arguments
                && (callee.is_some() || self.values.ty(known.results[0]) == self.values.ty(results[0]))
        };
        let Some(known) = self.known.iter().find(is_same) else {
            self.remember(callee, arguments, results, depth);
            return true;
        };
        self.substitution.bind_all(results, &known.results);
        false
    }
}
