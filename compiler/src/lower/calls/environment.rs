//! What inner functions need of the frames around them, when they run in another IR function.
//!
//! It is passed like further arguments. A variable that may change meanwhile lives in a *cell*, which the next round
//! gives it once that is known.

use std::rc::Rc;

use crate::lower::Lowering;
use crate::lower::scopes::{FrameId, Slot, Storage};
use crate::lower::value::{Value, mentions};
use crate::types::{Constant, Type};

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Variable(FrameId, usize),
    /// Of a closure's parameter.
    Default(u32, usize),
}

pub struct Environment {
    sources: Vec<Source>,
    /// A tuple with an item for each source.
    pub value: Value,
}

impl Lowering<'_> {
    /// What the closures within a type can reach. If it `outlives` this point, later assignments must show in it.
    pub(super) fn environment(&mut self, ty: &Type, outlives: bool) -> Environment {
        let (mut closures, mut sources, mut items) = (Vec::new(), Vec::new(), Vec::new());
        let find_closures = |ty: &Type, closures: &mut Vec<u32>| {
            mentions(ty, &mut |constant| {
                closures.extend(Some(constant).and_then(Constant::as_closure).filter(|it| !closures.contains(it)));
                false
            });
        };
        find_closures(ty, &mut closures);
        for next in 0.. {
            let Some(&number) = closures.get(next) else { break };
            let Some(closure) = self.calls.closures.get(&number).cloned() else { continue };
            let defaults = closure.defaults.iter().enumerate().filter(|(_, default)| default.is_some());
            let variables = (closure.callee.function.free.iter())
                .filter_map(|name| self.find_variable_from(closure.callee.parent?, name))
                .map(|(frame, local)| Source::Variable(frame, local));
            let found: Vec<_> =
                defaults.map(|(position, _)| Source::Default(number, position)).chain(variables).collect();
            for source in found {
                if !sources.contains(&source) {
                    let item = self.source_value(source, outlives);
                    find_closures(&item.ty, &mut closures);
                    sources.push(source);
                    items.push(item);
                }
            }
        }
        Environment { sources, value: Value::tuple(items) }
    }

    /// A variable is a cell, `()`, `(value,)` or `(value, is_bound)`.
    fn source_value(&mut self, source: Source, outlives: bool) -> Value {
        let (frame, local) = match source {
            Source::Variable(frame, local) => (frame, local),
            Source::Default(number, position) => {
                return self.calls.closures[&number].defaults[position].clone().unwrap_or(Value::none());
            }
        };
        let (value, is_sure) = match self.scopes.slot(frame, local).clone() {
            Slot::Cell(cell) => return Rc::unwrap_or_clone(cell),
            Slot::Bound(value, is_bound) => {
                let is_sure = self.values.as_bool(is_bound) == Some(true);
                let flag = (!is_sure).then(|| Value::bool(is_bound));
                (Value::tuple([Rc::unwrap_or_clone(value)].into_iter().chain(flag)), is_sure)
            }
            Slot::Unbound => (Value::tuple([]), false),
            Slot::Conflict(_) => return Value::none(),
        };
        if outlives && (!is_sure || self.scopes[frame].callee.function.rebound.contains(&local)) {
            self.require_cell(frame, local);
        }
        value
    }

    /// Runs code of another IR function, to which the environment has come as `passed`.
    pub(super) fn in_environment<T>(
        &mut self,
        environment: &Environment,
        passed: &Value,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (mut frames, mut closures) = (Vec::new(), Vec::new());
        for (&source, item) in environment.sources.iter().zip(passed.parts()) {
            match source {
                Source::Default(number, position) => {
                    closures.push((number, self.calls.closures[&number].clone()));
                    self.calls.closures.entry(number).and_modify(|closure| closure.defaults[position] = Some(item));
                }
                Source::Variable(frame, local) => {
                    let slot = match (&item.ty, &item.parts()[..]) {
                        (Type::Object(_), _) => Slot::Cell(item.into()),
                        (Type::Tuple(_), [value]) => self.bound(value.clone()),
                        (Type::Tuple(_), [value, flag]) => Slot::Bound(value.clone().into(), flag.words[0]),
                        (Type::Tuple(_), _) => Slot::Unbound,
                        _ => Slot::Conflict([Type::Never, Type::NONE].into()),
                    };
                    if !frames.iter().any(|(known, _)| *known == frame) {
                        let empty = vec![Slot::Unbound; self.scopes[frame].callee.function.locals.len()];
                        frames.push((frame, std::mem::replace(self.scopes.storage(frame), Storage::Closed(empty))));
                    }
                    if let Storage::Closed(slots) = self.scopes.storage(frame) {
                        slots[local] = slot;
                    }
                }
            }
        }
        let outcome = run(self);
        frames.into_iter().for_each(|(frame, storage)| *self.scopes.storage(frame) = storage);
        self.calls.closures.extend(closures.into_iter().rev());
        outcome
    }
}
