//! Makes instances.
//!
//! While `__init__` runs, the attributes are variables, which branches and loops treat as any others. `self` then has a
//! type of its own that names this construction. If it gets away in that form, all attributes of its class become live.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::ir::{self, Builder, Kind, Primitive};
use crate::lower::calls::Arguments;
use crate::lower::scopes::Slot;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop};
use crate::syntax::ParameterKind;
use crate::types::{Class, HostClass, HostClassKind, IDENTITY, Name, RECORD, Type};

/// Any further attribute is live.
const VARIABLE_COUNT: usize = 48;
const UNFINISHED: &str = ".construction ";

pub(super) struct Construction {
    ty: Type,
    /// The IR function whose variables these are, and the position of the first.
    function: Option<ir::Value>,
    first: usize,
    names: Vec<Name>,
}

fn is_unfinished(ty: &Type) -> bool {
    matches!(ty, Type::Object(object) if object.fields.first().is_some_and(|(name, _)| name.starts_with(UNFINISHED)))
}

pub(super) fn instance(class: &Arc<HostClass>, mut fields: Vec<(Name, Value)>) -> Value {
    fields.sort_by(|a, b| a.0.cmp(&b.0));
    Value::object(Class::Host(class.clone()), fields)
}

impl Lowering<'_> {
    pub(in crate::lower) fn construct_instance(&mut self, class: &Arc<HostClass>, arguments: Arguments) -> Flow<Value> {
        self.new_instance(class, |this, made| this.initialise(made, class, arguments))
    }

    /// The names of a plain instance's attributes or of a named tuple's fields; none for any other value.
    pub(in crate::lower) fn attribute_names(&self, value: &Value) -> Vec<Name> {
        let (Some(object), Some(class)) = (value.as_object(), value.host_class()) else { return Vec::new() };
        let mut names: Vec<Name> = object.attribute_names().into_iter().map(Name::from).collect();
        names.extend_from_slice(self.persistent.instances.live(class));
        match &class.kind {
            HostClassKind::NamedTuple { .. } => return object.fields.iter().map(|(name, _)| name.clone()).collect(),
            HostClassKind::Dataclass { fields } => {
                names.sort_by_key(|name| fields.iter().take_while(|it| *it != name).count())
            }
            HostClassKind::Plain => {}
            _ => names.clear(),
        }
        names
    }

    /// Another of the same class, with these values for its [`Self::attribute_names`]. No code of the class runs.
    pub(in crate::lower) fn remade(&mut self, value: &Value, parts: Vec<Value>) -> Flow<Value> {
        let mut attributes = self.attribute_names(value).into_iter().zip(parts);
        match value.host_class() {
            Some(class) if class.has_plain_instances() => self.new_instance(class, |this, made| {
                attributes.try_for_each(|(name, part)| this.store_attribute(made, &name, &part))
            }),
            Some(class) => Ok(Value::object(Class::Host(class.clone()), attributes)),
            None => Err(self.library_error("only an instance or a named tuple can be remade")),
        }
    }

    fn new_instance(
        &mut self,
        class: &Arc<HostClass>,
        fill: impl FnOnce(&mut Self, &Value) -> Flow<()>,
    ) -> Flow<Value> {
        if !class.has_plain_instances() {
            self.note_outliving();
            let made = instance(class, vec![(RECORD.into(), self.new_record(class)?)]);
            return fill(self, &made).map(|()| made);
        }
        self.instances.made.insert(class.id, class.clone());
        let mut fields = vec![(IDENTITY.into(), Value::int(self.produce(Kind::Serial, &[], Primitive::I64)))];
        // Each level of a constructor that calls itself would have another type.
        if self.instances.under_construction.iter().any(|outer| outer.ty.instance_class() == Some(class)) {
            return Err(self.got_away(class));
        }
        if self.persistent.instances.has_record(class) {
            fields.push((RECORD.into(), self.new_record(class)?));
        }
        if self.persistent.instances.is_all_live(class) {
            self.order_of(class).start_with(FxHashSet::default());
            let made = instance(class, fields);
            return fill(self, &made).map(|()| made);
        }

        let mark = (format!("{UNFINISHED}{}", self.place().0).into(), Value::none());
        let unfinished = instance(class, fields.iter().cloned().chain([mark]).collect());
        let (ty, function, first) = (unfinished.ty.clone(), self.calls.depth(), self.scopes.variables.len());
        self.scopes.variables.resize(first + VARIABLE_COUNT);
        self.instances.under_construction.push(Construction { ty, function, first, names: Vec::new() });
        let outcome = fill(self, &unfinished);
        let names = self.instances.under_construction.pop().map(|it| it.names).unwrap_or_default();
        let mut sure = FxHashSet::default();
        for (position, name) in (first..).zip(names).filter(|_| outcome.is_ok()) {
            sure.extend(self.is_surely_bound(position).then(|| name.clone()));
            if !self.persistent.instances.is_live(class, &name) {
                fields.extend(self.settled_attribute(class, &name, position).map(|value| (name, value)));
            }
        }
        self.scopes.variables.resize(first);
        outcome?;
        self.order_of(class).start_with(sure);
        for (name, value) in &fields {
            let held = self.persistent.type_variables.resolve(&value.ty);
            if held.any(&mut |part| *part == unfinished.ty) {
                return Err(self.got_away(class));
            } else if held.any(&mut |part| part.instance_class() == Some(class)) {
                self.persistent.instances.make_live(class, name);
            }
        }
        Ok(instance(class, fields))
    }

    fn is_surely_bound(&self, position: usize) -> bool {
        matches!(self.scopes.variables[position], Slot::Bound(_, is_bound) if self.values.as_bool(is_bound) == Some(true))
    }

    /// The value of an attribute's variable. One that only some paths have assigned is live from the next round on.
    fn settled_attribute(&mut self, class: &HostClass, name: &str, position: usize) -> Option<Value> {
        let (value, is_bound) = match &self.scopes.variables[position] {
            Slot::Unbound => return None,
            Slot::Bound(value, is_bound) => (Some(Value::clone(value)), self.values.as_bool(*is_bound)),
            Slot::Conflict(_) | Slot::Cell(_) => (None, None),
        };
        if is_bound != Some(true) {
            self.persistent.instances.make_live(class, name);
        }
        value
    }

    fn got_away(&mut self, class: &HostClass) -> Stop {
        self.persistent.instances.make_all_live(class);
        let message = format!("a kernel cannot follow this `{}` before its `__init__` has ended", class.name);
        self.error("unsupported", message, "hand it on after it has been made")
    }

    /// Refuses, for this round, to let an instance that is still being made go where its variables cannot follow.
    pub(in crate::lower) fn require_finished(&mut self, ty: &Type) -> Flow<()> {
        let mut class = None;
        ty.any(&mut |part| is_unfinished(part).then(|| class = part.instance_class().cloned()).is_some());
        class.map_or(Ok(()), |class| Err(self.got_away(&class)))
    }

    fn construction_here(&self, owner: &Value) -> Option<usize> {
        self.instances.under_construction.iter().position(|it| it.ty == owner.ty && it.function == self.calls.depth())
    }

    /// The position among those under construction, if the instance is unfinished.
    fn construction_of(&mut self, owner: &Value) -> Flow<Option<usize>> {
        match self.construction_here(owner) {
            None if is_unfinished(&owner.ty) => self.require_finished(&owner.ty).map(|()| None),
            found => Ok(found),
        }
    }

    pub(super) fn attribute_so_far(&mut self, owner: &Value, name: &str) -> Flow<Option<Value>> {
        let (Some(index), Some(class)) = (self.construction_of(owner)?, owner.host_class()) else { return Ok(None) };
        let Construction { first, names, .. } = &self.instances.under_construction[index];
        let position = names.iter().position(|known| **known == *name).map(|number| first + number);
        Ok(position.and_then(|position| self.settled_attribute(class, name, position)))
    }

    /// Notes an assignment. Returns whether that is all, because the instance is unfinished and the attribute a variable.
    ///
    /// A live attribute has a variable too, which only tells whether it has been assigned.
    pub(super) fn initialise_attribute(
        &mut self,
        owner: &Value,
        class: &HostClass,
        name: &str,
        value: &Value,
    ) -> Flow<bool> {
        let is_live = self.persistent.instances.is_live(class, name);
        let index = if is_live { self.construction_here(owner) } else { self.construction_of(owner)? };
        let number = |names: &[Name]| names.iter().position(|known| **known == *name).unwrap_or(names.len());
        let construction = index.map(|index| &mut self.instances.under_construction[index]);
        let Some(Construction { first, names, .. }) = construction.filter(|it| number(&it.names) < VARIABLE_COUNT)
        else {
            self.order_of(class).assign(name, None);
            return Ok(false);
        };
        let position = *first + number(names);
        names.extend((number(names) == names.len()).then(|| name.into()));
        let bound = (*first..).zip(&*names).filter(|&(position, _)| self.scopes.variables[position] != Slot::Unbound);
        let earlier = bound.map(|(_, name)| name.clone()).collect();
        if !self.is_surely_bound(position) {
            self.order_of(class).assign(name, Some(earlier));
        }
        self.scopes.variables[position] = self.bound(if is_live { Value::none() } else { value.clone() });
        Ok(!is_live)
    }

    /// Runs the `__init__` that `class` has or inherits.
    pub(super) fn initialise(&mut self, owner: &Value, class: &Arc<HostClass>, arguments: Arguments) -> Flow<()> {
        if !class.has_plain_instances() || class.special_methods.iter().any(|name| **name == *"__init__") {
            let found = self.resolver.member(class.id, "__init__").map_err(|refusal| self.refused(refusal))?;
            let method = self.bind(found.ok_or_else(|| self.library_error("there is no `__init__`"))?, Some(owner))?;
            return self.call(&method, arguments).map(drop);
        }
        let parameters: Vec<_> = class.parameters.iter().map(|name| (&**name, ParameterKind::Ordinary)).collect();
        let default = |this: &mut Self, position: usize| this.host_default(class.id, &class.parameters[position]);
        let values = self.match_arguments(&class.name, &parameters, arguments, default)?;
        let HostClassKind::Dataclass { fields } = &class.kind else { return Ok(()) };
        let is_frozen = class.is_frozen || class.refused.iter().any(|name| **name == *"__setattr__");
        for name in fields {
            let given = class.parameters.iter().position(|parameter| parameter == name);
            let value = given.map_or_else(|| self.host_default(class.id, name), |at| Ok(Some(values[at].clone())))?;
            match value {
                Some(value) if is_frozen => self.store_attribute(owner, name, &value)?,
                Some(value) => self.set_attribute(owner, name, value)?,
                None => {}
            }
        }
        if class.attributes.iter().any(|name| **name == *"__post_init__") {
            let passed_on = class.parameters.iter().zip(values).filter(|(name, _)| !fields.contains(name));
            self.call_special(owner, "__post_init__", passed_on.map(|(_, value)| value).collect())?;
        }
        Ok(())
    }

    /// `dataclasses.replace`.
    pub(in crate::lower) fn replace_in_dataclass(&mut self, mut arguments: Arguments) -> Flow<Value> {
        let original = arguments.positional.pop().filter(|_| arguments.positional.is_empty()).unwrap_or(Value::none());
        let Some((class, HostClassKind::Dataclass { fields })) = original.host_class().map(|it| (it, &it.kind)) else {
            let hint = "write `dataclasses.replace(instance, field=value)`";
            return Err(self.error("call-arguments", "replace() needs one instance of a dataclass", hint));
        };
        for name in fields.iter().filter(|name| class.parameters.contains(name)) {
            if arguments.keywords.iter().all(|(keyword, _)| keyword != name) {
                arguments.keywords.push((name.clone(), self.attribute(&original, name)?));
            }
        }
        self.call(&crate::types::Constant::Class(class.clone()).into(), arguments)
    }
}
