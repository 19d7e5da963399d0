//! Instances of a `jitclass`. The library's `extension/instances.py` reads and writes their state.

use std::sync::Arc;

use crate::lower::calls::Arguments;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::{Class, Constant, HostClass, HostClassKind, Name, Type};

/// The class and the names of the fields, if the value is such an instance.
fn mutable_class(value: &Value) -> Option<(&Arc<HostClass>, &[Name])> {
    let class = value.host_class()?;
    if let HostClassKind::Mutable { fields } = &class.kind { Some((class, fields)) } else { None }
}

impl Lowering<'_> {
    pub(in crate::lower) fn construct_mutable(&mut self, class: &Arc<HostClass>, arguments: Arguments) -> Flow<Value> {
        let state_type = self.class_member(class, "_state_type")?;
        let state = self.call_hook("new_state", vec![state_type])?;
        let instance = Value::object(Class::Host(class.clone()), [(HostClassKind::STATE.into(), state)]);
        let initialise = self.attribute(&instance, "__init__")?;
        self.call(&initialise, arguments)?;
        Ok(instance)
    }

    pub(super) fn read_field(&mut self, owner: &Value, name: &str) -> Flow<Option<Value>> {
        let Some((position, declared)) = self.declared_field(owner, name)? else { return Ok(None) };
        let may_be_none = self.bool(declared.may_be_none());
        self.call_hook("read_field", vec![owner.parts().remove(0), position, may_be_none, Value::text(name)]).map(Some)
    }

    /// Stores to a field or calls a property's setter, and tells whether the owner has either.
    pub(in crate::lower) fn write_field(&mut self, owner: &Value, name: &str, value: &Value) -> Flow<bool> {
        let Some((class, fields)) = mutable_class(owner) else { return Ok(false) };
        if let Some((position, declared)) = self.declared_field(owner, name)? {
            let value = self.cast_to_declared(value, &declared, &format!("the field `{name}`"))?;
            self.call_hook("write_field", vec![owner.parts().remove(0), position, value])?;
        } else if let Some(setter) = self.find_attribute(owner, &format!("{name}.setter"))? {
            self.call(&setter, vec![value.clone()].into())?;
        } else {
            let message = format!("`{}` has no field `{name}`, and no property that sets it", class.name);
            return Err(self.error(
                "attribute",
                message,
                format!("declare it; the fields are ({})", fields.join(", ")),
            ));
        }
        Ok(true)
    }

    /// A field's position and declared type.
    fn declared_field(&mut self, owner: &Value, name: &str) -> Flow<Option<(Value, Type)>> {
        let Some((class, fields)) = mutable_class(owner) else { return Ok(None) };
        let Some(position) = fields.iter().position(|field| **field == *name) else { return Ok(None) };
        let declared = self.class_member(class, "_field_types")?;
        match &self.denoted_type(&declared)? {
            Type::Tuple(types) if let Some(ty) = types.get(position) => {
                Ok(Some((self.int(position as i64), ty.clone())))
            }
            _ => Err(self.library_error(format!("the field `{name}` has no type"))),
        }
    }

    fn class_member(&mut self, class: &Arc<HostClass>, name: &str) -> Flow<Value> {
        self.attribute(&Constant::Class(class.clone()).into(), name)
    }
}
