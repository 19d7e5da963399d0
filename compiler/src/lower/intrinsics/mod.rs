//! Functions that are written in Rust: a few builtins, and the primitives of `library/primitives.pyi`.

mod arrays;
mod builtins;
mod caches;
mod derivatives;
mod guesses;
mod memory;
mod numbers;
mod questions;

pub(super) use derivatives::Derivatives;
pub(super) use guesses::Guesses;

use super::calls::Arguments;
use super::value::Value;
use super::{Flow, Lowering};
use crate::syntax::ParameterKind;

/// The prefix of the primitives' qualified names.
pub const PRIMITIVES: &str = "library.primitives.";

/// The primitives that take a union as it is. The others, and the builtins, get each member in turn.
const TAKING_UNIONS: &[&str] = &[
    "call_body",
    "convert",
    "describe",
    "host",
    "initialise_as",
    "instance",
    "is_constant",
    "members",
    "promoted",
    "replace_fields",
    "select",
    "type_of",
    "unwrap",
    "widen",
    "write",
];

impl Lowering<'_> {
    pub(super) fn call_intrinsic(&mut self, name: &str, arguments: Arguments) -> Flow<Value> {
        if arguments.has_union()
            && name != "builtins.slice"
            && name.strip_prefix(PRIMITIVES).is_none_or(|primitive| !TAKING_UNIONS.contains(&primitive))
        {
            return self.each_call(&arguments, &mut |this, arguments| this.call_intrinsic(name, arguments));
        }
        let Some(primitive) = name.strip_prefix(PRIMITIVES) else { return self.call_builtin(name, arguments) };
        let arguments = match primitive {
            "instance" => return self.instance(arguments),
            "initialise_as" => return self.initialise_as(arguments),
            "store_attribute" if let [owner, name, value] = &arguments.positional[..] => {
                return self.store_attribute(owner, self.require_text(name)?, value).map(|()| Value::none());
            }
            "replace_fields" => return self.replace_fields(arguments),
            "counted" => {
                self.with_keywords(primitive, ["start", "stop", "regroup", "independent"], 2, arguments)?.into()
            }
            "new_array" => self.with_keywords(primitive, ["shape", "dtype", "zeroed", "order"], 2, arguments)?.into(),
            "build" => self.with_keywords(primitive, ["shape", "element", "order"], 2, arguments)?.into(),
            "allocate" => self.with_keywords(primitive, ["size", "zeroed"], 2, arguments)?.into(),
            _ if arguments.keywords.is_empty() => arguments.positional,
            _ => return Err(self.library_error(format!("`{primitive}` takes no keywords"))),
        };
        for family in [
            Self::question,
            Self::number_primitive,
            Self::array_primitive,
            Self::memory_primitive,
            Self::cache_primitive,
            Self::derivative_primitive,
        ] {
            if let Some(result) = family(self, primitive, &arguments)? {
                return Ok(result);
            }
        }
        let types: Vec<_> = arguments.iter().map(|argument| self.describe(&argument.ty)).collect();
        Err(self.library_error(format!("there is no primitive `{primitive}({})`", types.join(", "))))
    }

    /// Binds arguments to named parameters. Those after the first `required` default to None.
    fn with_keywords<const N: usize>(
        &mut self,
        function: &str,
        names: [&str; N],
        required: usize,
        arguments: Arguments,
    ) -> Flow<[Value; N]> {
        let parameters = names.map(|name| (name, ParameterKind::Ordinary));
        let default = |_: &mut Self, position| Ok((position >= required).then_some(Value::none()));
        let mut bound = self.match_arguments(function, &parameters, arguments, default)?.into_iter();
        Ok(names.map(|_| bound.next().unwrap_or(Value::none())))
    }

    fn instance(&mut self, arguments: Arguments) -> Flow<Value> {
        match arguments.positional.first().and_then(Value::as_library_name) {
            Some(class) => Ok(Value::object(crate::types::Class::Library(class.into()), arguments.keywords)),
            None => Err(self.library_error("`instance` needs a class of the library")),
        }
    }

    /// A named tuple's `_replace`.
    fn replace_fields(&mut self, mut arguments: Arguments) -> Flow<Value> {
        let original = arguments.positional.remove(0);
        let (Some(object), items) = (original.as_object(), original.parts()) else { return Ok(original) };
        let parameters: Vec<_> = object.fields.iter().map(|(name, _)| (&**name, ParameterKind::KeywordOnly)).collect();
        let items =
            self.match_arguments("_replace", &parameters, arguments, |_, position| Ok(Some(items[position].clone())))?;
        Ok(Value::object(object.class.clone(), object.fields.iter().map(|(name, _)| name.clone()).zip(items)))
    }

    fn require_text<'v>(&self, value: &'v Value) -> Flow<&'v str> {
        value.as_text().ok_or_else(|| {
            self.error(
                "constant-expected",
                format!("expected a constant string, not {}", self.describe(&value.ty)),
                "write it as a literal",
            )
        })
    }
}
