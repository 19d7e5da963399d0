//! Primitives for the helpers that `functools.lru_cache` has decorated.

use rustc_hash::FxHashSet;

use crate::Effect;
use crate::ir::{self, Instruction, Kind, Primitive};
use crate::lower::scopes::Way;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::{Class, Constant, Type};

fn can_change(ty: &Type) -> bool {
    match ty {
        Type::Array(_) => true,
        Type::Constant(Constant::Namespace(_, class)) => !class.ends_with("module"),
        Type::Constant(Constant::Type(inner) | Constant::Open(_, inner)) => can_change(inner),
        Type::Tuple(items) => items.iter().any(can_change),
        Type::Union(union) => union.members().iter().any(can_change),
        Type::Object(object) => match &object.class {
            Class::Host(_) if object.instance_class().is_some_and(|class| !class.is_frozen) => true,
            Class::Host(_) => object.fields.iter().any(|(_, field)| can_change(field)),
            // The types of their items are among their fields, beside the buffers that hold those.
            Class::Library(name) if ["builtins.frozenset", "builtins._variable.tuple"].contains(&&**name) => {
                object.fields.iter().any(|(_, field)| !field.is_container() && can_change(field))
            }
            Class::Library(name) => ty.is_container() || **name == *"builtins.generator",
        },
        _ => false,
    }
}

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
            ("call_without_effects", [function]) => self.call_without_effects(function)?.0,
            ("call_in_place_of_cache", [function, helper, key]) => {
                self.call_in_place_of_cache(function, helper, key)?
            }
            _ => return Ok(None),
        }))
    }

    /// Gives the result, and whether the call reads a global that can change.
    fn call_without_effects(&mut self, function: &Value) -> Flow<(Value, bool)> {
        let (start, reads) = (self.body.len(), self.globals.reads);
        let result = self.call(function, Vec::new().into())?;
        let (has_effects, reads_globals) = self.outside_dealings(&self.body[start..]);
        if has_effects {
            let message = "a kernel cannot reach the cache of this helper, so it would repeat its effects";
            return Err(self.error("unsupported", message, "keep its results in a dict that you pass to it"));
        }
        Ok((result, reads_globals || self.globals.reads > reads))
    }

    /// Python's cache outlasts the call, so it gives what the kernel computes only if nothing in it can change.
    fn call_in_place_of_cache(&mut self, function: &Value, helper: &Value, key: &Value) -> Flow<Value> {
        if let Some(&Constant::Function(helper)) = helper.as_constant() {
            self.resolver.note_cached(helper);
        }
        let (result, reads_globals) = self.call_without_effects(function)?;
        let can_change = |value: &Value| can_change(&self.persistent.type_variables.resolve(&value.ty));
        let cause = match () {
            () if reads_globals => "reads a global that can change",
            () if can_change(key) => "takes an object that can change",
            () if can_change(&result) => "gives an object that can change",
            () => return Ok(result),
        };
        let message =
            format!("this helper {cause}, and a kernel cannot reach what its cache has kept from earlier calls");
        let hint = "use only numbers, text and tuples, and pass what varies as an argument; or give it a cache inside \
            the kernel, as in `cached = functools.cache(helper.__wrapped__)`";
        Err(self.error("unsupported", message, hint))
    }

    /// Whether code prints, draws or stores to a global; and whether a function that it calls reads a global.
    fn outside_dealings(&self, code: &[Instruction]) -> (bool, bool) {
        let words = self.globals.words();
        let mut outside: FxHashSet<_> = words.iter().flatten().copied().collect();
        let (mut bodies, mut called, mut has_effects) = (vec![code], FxHashSet::default(), false);
        let mut reads_globals = false;
        while let Some(body) = bodies.pop() {
            ir::walk(body, &mut |instruction| {
                let is_outside = |position: usize| outside.contains(&instruction.arguments[position]);
                let gives_outside = match instruction.kind {
                    Kind::GetGlobal(number) => words[number as usize].is_some(),
                    Kind::Load { .. } => is_outside(0),
                    _ => false,
                };
                reads_globals |= gives_outside;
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
        (has_effects, reads_globals)
    }
}
