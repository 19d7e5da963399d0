//! Functions, methods and attributes whose implementation the embedder chooses from the arguments' types.

use crate::Argument;
use crate::lower::calls::Arguments;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, Type};

impl Lowering<'_> {
    pub(in crate::lower) fn is_overloaded(&mut self, function: &Constant) -> bool {
        match function {
            // The library relies on its own entries.
            Constant::Library(_) if self.in_library() => false,
            _ => self.resolver.is_overloaded(function),
        }
    }

    pub(super) fn call_overload(&mut self, function: &Constant, arguments: &Arguments) -> Flow<Option<Value>> {
        if !self.is_overloaded(function) {
            return Ok(None);
        }
        let positional = arguments.positional.iter().map(|value| (None, value));
        let named = arguments.keywords.iter().map(|(name, value)| (Some(name.clone()), value));
        let described: Vec<_> = (positional.chain(named))
            .map(|(keyword, value)| Argument {
                keyword,
                ty: self.type_so_far(&value.ty),
                integer: self.known_integer(value),
            })
            .collect();
        let answer = self.resolver.implementation(function, &described);
        let Some(binding) = answer.map_err(|refusal| self.refused(refusal))? else { return Ok(None) };
        let implementation = self.bind(binding, None)?;
        // An overload of a library function may be written in terms of that function.
        let is_running = implementation.as_constant() == Some(&self.frame().callee.identity);
        if is_running && matches!(function, Constant::Library(_)) {
            return Ok(None);
        }
        self.step(|this| this.call(&implementation, arguments.clone())).map(Some)
    }

    pub(super) fn added_attribute(&mut self, owner: &Value, name: &str) -> Flow<Option<Value>> {
        if (self.in_library() && owner.host_class().is_none()) || !self.resolver.adds_attribute(name) {
            return Ok(None);
        }
        let ty = self.type_so_far(&owner.ty);
        let answer = self.resolver.added_attribute(&ty, name);
        answer.map_err(|refusal| self.refused(refusal))?.map(|binding| self.bind(binding, Some(owner))).transpose()
    }

    /// The type without variables. If one of them widens later, lowering starts again.
    fn type_so_far(&mut self, ty: &Type) -> Type {
        let variables = &mut self.persistent.type_variables;
        let read = ty.map_constants(&mut |constant| match constant {
            Constant::TypeVariable(variable) => Constant::Type(variables.read(*variable).into()),
            other => other.clone(),
        });
        variables.resolve(&read)
    }
}
