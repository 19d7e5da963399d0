//! What code written for Numba adds to the language: overloads, and its dialect.

mod dialect;
mod overloads;

use super::calls::Arguments;
use super::value::Value;
use super::{Flow, Lowering};

impl Lowering<'_> {
    /// The result of a call, if something stands in for the function that it names.
    pub(super) fn call_extension(&mut self, function: &Value, arguments: &Arguments) -> Flow<Option<Value>> {
        let Some(constant) = function.as_constant() else { return Ok(None) };
        match self.call_overload(constant, arguments)? {
            None => self.call_numba_variant(constant, arguments),
            result => Ok(result),
        }
    }

    /// An instance's own attribute, or a method or attribute that the user's program has added to a type.
    pub(super) fn extension_attribute(&mut self, owner: &Value, name: &str) -> Flow<Option<Value>> {
        match self.own_attribute(owner, name)? {
            None => self.added_attribute(owner, name),
            field => Ok(field),
        }
    }
}
