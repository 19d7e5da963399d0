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
            HostClassKind::NamedTuple { fields } | HostClassKind::Dataclass { fields } => {
                let hidden = fields.iter().filter(|field| !class.parameters.contains(field));
                let names: Vec<_> = class.parameters.iter().chain(hidden).collect();
                let kind = |position| {
                    if position < class.parameters.len() { ParameterKind::Ordinary } else { ParameterKind::KeywordOnly }
                };
                let parameters: Vec<_> =
                    names.iter().enumerate().map(|(position, name)| (&***name, kind(position))).collect();
                let values = self.match_arguments(&class.name, &parameters, arguments, |this, position| {
                    this.host_default(class.id, names[position])
                })?;
                let mut given: Vec<_> = names.into_iter().cloned().zip(values).collect();
                given.sort_by_key(|(name, _)| fields.iter().position(|field| field == name));
                let instance = Value::object(Class::Host(class.clone()), given);
                if matches!(class.kind, HostClassKind::Dataclass { .. }) {
                    self.call_special(&instance, "__post_init__", Vec::new())?;
                }
                Ok(instance)
            }
            HostClassKind::Enum { .. } => {
                arguments.positional.splice(..0, [Value::text(&class.name), self.enum_members(class)?]);
                self.call_hook_with("enum_member", arguments)
            }
            HostClassKind::Mutable { .. } => self.construct_mutable(class, arguments),
            HostClassKind::Exception | HostClassKind::Plain => Err(self.error(
                "unsupported",
                format!("a kernel cannot make an instance of `{}`", class.name),
                "use a named tuple, a dataclass or a `jitclass`, or make it outside the kernel",
            )),
        }
    }

    pub(in crate::lower) fn enum_members(&mut self, class: &Arc<HostClass>) -> Flow<Value> {
        let HostClassKind::Enum { members, .. } = &class.kind else { return Ok(Value::tuple([])) };
        let owner = Value::from(Constant::Class(class.clone()));
        Ok(Value::tuple(members.iter().map(|member| self.attribute(&owner, member)).collect::<Flow<Vec<_>>>()?))
    }
}
