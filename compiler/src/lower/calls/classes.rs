//! Makes instances of classes.

use std::sync::Arc;

use super::Arguments;
use crate::library::{self, Item};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::syntax::ParameterKind;
use crate::types::{Class, Constant, HostClass, HostClassKind};

impl Lowering<'_> {
    pub(super) fn construct_library_class(
        &mut self,
        class: &Value,
        item: &Item,
        mut arguments: Arguments,
    ) -> Flow<Value> {
        let Some(constructor) = library::index().member(item, "__new__") else { return Err(self.not_callable(class)) };
        arguments.positional.insert(0, class.clone());
        let mut callee = self.callee(&Value::library(&constructor))?;
        callee.name = Class::Library(item.name.clone()).name().into();
        let arguments = self.bind_arguments(&callee, arguments)?;
        self.invoke(callee, arguments)
    }

    pub(super) fn construct_host_class(&mut self, class: &Arc<HostClass>, mut arguments: Arguments) -> Flow<Value> {
        self.require_followed(&Constant::Class(class.clone()).into(), "__new__")?;
        match &class.kind {
            HostClassKind::NamedTuple { fields } => {
                let parameters: Vec<_> = fields.iter().map(|name| (&**name, ParameterKind::Ordinary)).collect();
                let values = self.match_arguments(&class.name, &parameters, arguments, |this, position| {
                    this.host_default(class.id, &fields[position])
                })?;
                Ok(Value::object(Class::Host(class.clone()), fields.iter().cloned().zip(values)))
            }
            HostClassKind::Enum { .. } => {
                arguments.positional.splice(..0, [Value::text(&class.name), self.enum_members(class)?]);
                self.call_hook_with("enum_member", arguments)
            }
            HostClassKind::Plain | HostClassKind::Dataclass { .. } | HostClassKind::Mutable { .. } => {
                self.construct_instance(class, arguments)
            }
            HostClassKind::Exception => Err(self.library_error("an exception is not made as an instance")),
        }
    }

    pub(in crate::lower) fn enum_members(&mut self, class: &Arc<HostClass>) -> Flow<Value> {
        let HostClassKind::Enum { members, .. } = &class.kind else { return Ok(Value::tuple([])) };
        let owner = Value::from(Constant::Class(class.clone()));
        Ok(Value::tuple(members.iter().map(|member| self.attribute(&owner, member)).collect::<Flow<Vec<_>>>()?))
    }
}
