//! Reading and assigning the attributes of an instance.

use std::sync::Arc;

use crate::ir;
use crate::lower::flow::Exception;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop};
use crate::types::{Constant, HostClass, HostClassKind, IDENTITY, ObjectId, withheld};
use crate::{Binding, Diagnostic};

impl Lowering<'_> {
    /// An attribute that an instance has itself, or may have. If it turns out not to, its class is asked.
    pub(in crate::lower) fn own_attribute(&mut self, owner: &Value, name: &str) -> Flow<Option<Value>> {
        let Some(class) = owner.ty.instance_class().filter(|_| !name.starts_with('.')) else { return Ok(None) };
        self.require_passed(owner, class, name)?;
        let Some(field) = self.live_field(owner, name)? else {
            let Some(value) = self.attribute_so_far(owner, name)?.or_else(|| owner.field(name)) else {
                return Ok(None);
            };
            self.note_awaited_attribute(owner, class, name, &value);
            return Ok(Some(value));
        };
        let is_assigned = self.is_assigned(&field)?;
        let read = |this: &mut Self, is_assigned| match () {
            () if is_assigned => this.read_field(&field),
            () if let Some(shared) = this.class_attribute(owner, class, name)? => Ok(shared),
            () if let Some(computed) = this.call_special(owner, "__getattr__", vec![Value::text(name)])? => {
                Ok(computed)
            }
            () if class.has_plain_instances() => Err(this.lacks_attribute(class, name)),
            () => {
                let message = format!("the field '{name}' has not been assigned");
                Err(this.raise(Exception::builtin("AttributeError", &message, &[])))
            }
        };
        self.conditional(is_assigned, read).map(Some)
    }

    pub(in crate::lower) fn is_live_attribute(&self, owner: &Value, name: &str) -> bool {
        owner.ty.instance_class().is_some_and(|class| self.persistent.instances.is_live(class, name))
    }

    /// Whether an instance has an attribute, if only running will tell.
    pub(in crate::lower) fn has_live_attribute(&mut self, owner: &Value, name: &str) -> Flow<Option<ir::Value>> {
        let Some(class) = owner.ty.instance_class() else { return Ok(None) };
        let is_elsewhere = |it: &Arc<str>| **it == *name || **it == *"__getattr__";
        if class.slots.is_none() && class.has_plain_instances() && class.attributes.iter().any(is_elsewhere) {
            return Ok(None);
        }
        self.require_passed(owner, class, name)?;
        self.live_field(owner, name)?.map(|field| self.is_assigned(&field)).transpose()
    }

    fn class_attribute(&mut self, owner: &Value, class: &HostClass, name: &str) -> Flow<Option<Value>> {
        if !class.has_plain_instances() {
            return Ok(None);
        }
        let found = self.resolver.member(class.id, name).map_err(|refusal| self.refused(refusal))?;
        found.map(|binding| self.bind(binding, Some(owner))).transpose()
    }

    fn lacks_attribute(&mut self, class: &HostClass, name: &str) -> Stop {
        let message = format!("'{}' object has no attribute '{name}'", class.name);
        self.raise(Exception::builtin("AttributeError", &message, &[]))
    }

    fn require_passed(&mut self, owner: &Value, class: &HostClass, name: &str) -> Flow<()> {
        let lessons = &self.persistent.instances;
        let is_withheld = match lessons.classes.get(&class.id).filter(|it| it.withheld.contains(name)) {
            Some(_) => lessons.is_live(class, name) || owner.field(&withheld(name)).is_some(),
            None => false,
        };
        if !is_withheld {
            return Ok(());
        }
        let message = format!("a kernel cannot use what the attribute `{name}` of this `{}` holds", class.name);
        Err(self.ask_embedder_for(name, message))
    }

    /// Ends this compilation, so that the embedder can pass what it has withheld under the name and start again.
    pub(in crate::lower) fn ask_embedder_for(&mut self, name: &str, message: String) -> Stop {
        let refusal = Box::new(self.diagnostic(self.values.site, Diagnostic::WITHHELD, message, name.into()));
        self.instances.withheld.get_or_insert(refusal.clone());
        Stop::Error(refusal)
    }

    pub(in crate::lower) fn note_awaited_attribute(
        &mut self,
        owner: &Value,
        class: &Arc<HostClass>,
        name: &str,
        value: &Value,
    ) {
        let Some(is_flag) = self.awaits(&value.ty).filter(|_| !class.is_frozen) else { return };
        match owner.field(IDENTITY).and_then(|identity| self.known_integer(&identity)) {
            // The numbers of a global instance may be needed while compiling.
            Some(identity) if !is_flag => self.resolver.watch(ObjectId(identity as u64), name, true),
            _ => self.instances.awaited_attributes.push((class.clone(), name.into(), is_flag)),
        }
    }

    /// Notes that the code has read a global, or an attribute of a module, a class or a global instance.
    pub(in crate::lower) fn note_awaited_global(&mut self, owner: &Constant, name: &str, value: &Value) {
        let Some(is_flag) = self.awaits(&value.ty) else { return };
        match owner {
            Constant::Function(id) => self.resolver.watch(*id, name, false),
            Constant::Class(class) => self.resolver.watch(class.id, name, true),
            Constant::Namespace(id, class) => {
                self.resolver.watch(*id, name, true);
                if is_flag && self.resolver.can_take_apart(*id) {
                    self.persistent.instances.take_apart(class);
                }
            }
            _ => {}
        }
    }

    /// `owner.name = value`. Returns false if the owner is no instance.
    pub(in crate::lower) fn assign_attribute(&mut self, owner: &Value, name: &str, value: &Value) -> Flow<bool> {
        if let Some(Constant::Namespace(id, class)) = owner.as_constant() {
            return Ok(self.resolver.can_take_apart(*id) && self.persistent.instances.take_apart(class));
        }
        let Some(class) = owner.ty.instance_class() else { return Ok(false) };
        self.require_followed(owner, "__setattr__")?;
        if class.is_frozen {
            let (error, message) = ("dataclasses.FrozenInstanceError", format!("cannot assign to field '{name}'"));
            return Err(self.raise(Exception::new(Constant::Library(error.into()), None, vec![Value::text(&message)])));
        } else if class.has_plain_instances() && class.special_methods.iter().any(|it| **it == *"__setattr__") {
            self.call_special(owner, "__setattr__", vec![Value::text(name), value.clone()])?;
        } else {
            self.store_attribute(owner, name, value)?;
        }
        Ok(true)
    }

    /// `object.__setattr__(owner, name, value)`.
    pub(in crate::lower) fn store_attribute(&mut self, owner: &Value, name: &str, value: &Value) -> Flow<()> {
        let Some(class) = owner.ty.instance_class().filter(|_| !name.contains('.')) else {
            return self.set_attribute(owner, name, value.clone());
        };
        if !class.has_plain_instances()
            && let Some(field) = self.live_field(owner, name)?
        {
            let declared = self.denoted_type(&field.ty)?;
            let value = self.cast_to_declared(value, &declared, &format!("the field `{name}`"))?;
            return self.write_field(class, field, value);
        }
        if class.attributes.iter().any(|it| **it == *name) || name.starts_with("__") {
            if let Some(setter) = self.find_attribute(owner, &format!("{name}.setter"))? {
                return self.call(&setter, vec![value.clone()].into()).map(drop);
            }
            let found = self.resolver.member(class.id, name).map_err(|refusal| self.refused(refusal))?;
            if let Some(Binding::Property(_)) = found {
                let message = format!("property '{name}' of '{}' object has no setter", class.name);
                return Err(self.raise(Exception::builtin("AttributeError", &message, &[])));
            }
        }
        if self.request.settings.memory_model == crate::MemoryModel::Resident {
            crate::outline::check_attribute_name(name).map_err(|it| self.error("attribute", it.message, it.hint))?;
        } else if ["__class__", "__dict__", "__weakref__"].contains(&name) {
            return Err(self.error(
                "unsupported",
                format!("a kernel cannot assign to `{name}`"),
                "make a new instance",
            ));
        }
        if let HostClassKind::Mutable { fields } = &class.kind {
            let message = format!("`{}` has no field `{name}`, and no property that sets it", class.name);
            return Err(self.error(
                "attribute",
                message,
                format!("declare it; the fields are ({})", fields.join(", ")),
            ));
        } else if class.slots.as_ref().is_some_and(|slots| slots.iter().all(|slot| **slot != *name)) {
            return Err(self.lacks_attribute(class, name));
        }
        if self.initialise_attribute(owner, class, name, value)? {
            return Ok(());
        }
        self.persistent.instances.make_live(class, name);
        // Without a record, this round is only looking for more lessons.
        self.live_field(owner, name)?.map_or(Ok(()), |field| self.write_field(class, field, value.clone()))
    }

    /// The primitive `fields`. Of an instance it gives what decides its hash.
    pub(in crate::lower) fn key_parts(&mut self, value: &Value) -> Flow<Vec<Value>> {
        let (Some(object), Some(class)) = (value.as_object(), value.ty.instance_class()) else {
            return Ok(value.parts());
        };
        let part = |name| {
            self.require_passed(value, class, name)?;
            value.field(name).filter(|_| class.has_plain_instances()).ok_or_else(|| {
                let message = format!("a `{}` cannot be a key in this kernel, since its fields may change", class.name);
                self.error("unsupported", message, "use a tuple of its fields, or a number, as the key")
            })
        };
        object.key_fields().iter().map(|name| &**name).map(part).collect()
    }
}
