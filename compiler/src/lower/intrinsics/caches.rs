//! Primitives for the helpers that `functools.lru_cache` has decorated.

use rustc_hash::FxHashSet;

use crate::Effect;
use crate::ir::{self, Instruction, Kind, Primitive};
use crate::lower::scopes::Way;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::Constant;

impl Lowering<'_> {
    pub(super) fn cache_primitive(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        Ok(Some(match (name, arguments) {
            ("lasting_cell", [_]) if self.control.context.is_in_prange => {
                let message = "the threads of this `prange` cannot share a helper's cache";
                return Err(self.error("unsupported", message, "call the helper's `__wrapped__`, or use `range`"));
            }
            ("lasting_cell", [key]) => {
                let known = key.words.iter().map(|&word| self.values.bits(word)).collect();
                let place = self.persistent.places.of(Way::Lasting(key.ty.clone(), known));
                let contents = Constant::TypeVariable(self.persistent.type_variables.at(place));
                Value::tuple([self.lasting_cell(place)?, contents.into()])
            }
            ("call_if_reached", [function]) => self.call_if_reached(function)?,
            ("call_without_effects", [function]) => {
                let start = self.body.len();
                let result = self.call(function, Vec::new().into())?;
                if self.has_outside_effects(&self.body[start..]) {
                    let message = "a kernel cannot reach the cache of this helper, so it would repeat its effects";
                    return Err(self.error("unsupported", message, "keep its results in a dict that you pass to it"));
                }
                result
            }
            _ => return Ok(None),
        }))
    }

    /// Whether code prints, draws or stores to a global. Arguments that can be keys lead to nothing that can change.
    fn has_outside_effects(&self, code: &[Instruction]) -> bool {
        let words = self.globals.words();
        let mut outside: FxHashSet<_> = words.iter().flatten().copied().collect();
        let (mut bodies, mut called, mut has_effects) = (vec![code], FxHashSet::default(), false);
        while let Some(body) = bodies.pop() {
            ir::walk(body, &mut |instruction| {
                let is_outside = |position: usize| outside.contains(&instruction.arguments[position]);
                let gives_outside = match instruction.kind {
                    Kind::GetGlobal(number) => words[number as usize].is_some(),
                    Kind::Load { .. } => is_outside(0),
                    _ => false,
                };
                match instruction.kind {
                    Kind::Store => has_effects |= is_outside(0),
                    Kind::Routine(_, id) => has_effects |= matches!(id.effect, Effect::Draws | Effect::Outside),
                    Kind::Call(callee) if called.insert(callee.0) => bodies.push(&self.functions[callee.0].body),
                    _ => {}
                }
                let buffers = instruction.results.iter().filter(|&&it| self.values.primitive(it) == Primitive::Buffer);
                outside.extend(buffers.filter(|_| gives_outside));
            });
        }
        has_effects
    }
}
