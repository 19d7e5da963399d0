//! `super`, and the methods of `object`.

use crate::Binding;
use crate::lower::calls::Arguments;
use crate::lower::intrinsics::PRIMITIVES;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::Constant;

pub const SUPER: &str = "builtins.super";

fn primitive(name: &str, arguments: Vec<Value>) -> Value {
    Value::partial(Value::library(&format!("{PRIMITIVES}{name}")), arguments.into())
}

impl Lowering<'_> {
    pub(in crate::lower) fn call_super(&mut self, arguments: &[Value]) -> Flow<Value> {
        let first = self.frame().callee.function.parameters.first().map(|parameter| parameter.name.clone());
        let (class, owner) = match (arguments, first) {
            ([class, owner], _) => (class.clone(), owner.clone()),
            ([], Some(first)) => (self.name(&"__class__".into())?, self.name(&first)?),
            _ => (Value::none(), Value::none()),
        };
        if !class.is_class() {
            return Err(self.error("call-arguments", "super() needs a class and an instance", "call it in a method"));
        }
        self.each_member(&owner, &mut |_, owner| {
            Ok(Value::library_object(SUPER, [(".class", class.clone()), (".owner", owner)]))
        })
    }

    pub(in crate::lower) fn inherited_attribute(&mut self, proxy: &Value, name: &str) -> Flow<Option<Value>> {
        let [after, owner] = &proxy.parts()[..] else { return Ok(None) };
        let class = match owner.as_constant().filter(|_| owner.is_class()) {
            Some(class) => class.clone(),
            None => self.class_of(&owner.ty)?,
        };
        let Constant::Class(own) = &class else { return Ok(None) };
        let order = [&class].into_iter().chain(&own.ancestors);
        for base in order.skip_while(|base| Some(*base) != after.as_constant()).skip(1) {
            let Constant::Class(defining) = base else {
                let is_object = *base == Constant::Library("builtins.object".into());
                let method = Self::method_of_object(name).filter(|_| is_object);
                return Ok(method.map(|method| Value::partial(method, vec![owner.clone()].into())));
            };
            if defining.defined.iter().all(|defined| **defined != *name) {
                continue;
            } else if name == "__init__" {
                return Ok(Some(primitive("initialise_as", vec![base.clone().into(), owner.clone()])));
            }
            let mut found = self.resolver.member(defining.id, name).map_err(|refusal| self.refused(refusal))?;
            // A class method gets the class of the instance, and not the one that has it.
            if let Some(Binding::Partial { arguments, .. }) = &mut found
                && let [Binding::Constant(bound)] = &mut arguments[..]
                && bound == base
            {
                *bound = class.clone();
            }
            return found.map(|binding| self.bind(binding, Some(owner))).transpose();
        }
        Ok(None)
    }

    pub(in crate::lower) fn method_of_object(name: &str) -> Option<Value> {
        match name {
            "__init__" => Some(primitive("initialise_as", vec![Value::none()])),
            "__setattr__" => Some(primitive("store_attribute", Vec::new())),
            _ => None,
        }
    }

    /// Calls the `__init__` of a class, or that of `object` for None, with the arguments after it.
    pub(in crate::lower) fn initialise_as(&mut self, mut arguments: Arguments) -> Flow<Value> {
        let given: Vec<_> = arguments.positional.drain(..arguments.positional.len().min(2)).collect();
        match (given.first().and_then(Value::as_constant), given.get(1)) {
            (Some(Constant::Class(class)), Some(owner)) => self.initialise(owner, class, arguments)?,
            _ => _ = self.match_arguments("object.__init__", &[], arguments, |_, _| Ok(None))?,
        }
        Ok(Value::none())
    }
}
