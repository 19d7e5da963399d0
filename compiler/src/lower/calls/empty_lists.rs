//! NumPy tells the dtype and the rank of a list from its items, so an empty one is a row of floats.

use super::Arguments;
use crate::library::{self, ItemKind};
use crate::lower::flow::GENERATOR;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};

/// NumPy's names for the parameters that take data, unlike those for a shape, an index or several arrays.
const DATA: [&str; 15] =
    ["a", "a1", "a2", "ar", "ar1", "ar2", "arr", "array", "b", "m", "object", "v", "values", "x", "y"];

impl Lowering<'_> {
    /// A user's call of NumPy, with a branch of its own for each argument from `first` on that may be an empty list.
    pub(super) fn call_minding_empty_lists(
        &mut self,
        function: &Value,
        arguments: Arguments,
        first: usize,
    ) -> Flow<Value> {
        let name = function.as_library_name().filter(|name| !name.starts_with("numpy.random."));
        let is_open = |value: &Value| value.is_sequence() && value.items().is_none();
        if name.and_then(|name| library::index().named(name)).is_none_or(|item| item.kind != ItemKind::Function)
            || !arguments.positional.iter().skip(first).any(is_open)
            || arguments.positional.iter().any(|value| value.is_instance_of(GENERATOR))
        {
            return self.call_numpy(function, arguments);
        }
        let callee = self.callee(function)?;
        let go_on = |this: &mut Self, arguments| this.call_minding_empty_lists(function, arguments, first + 1);
        let is_data = callee.function.parameters.get(first).is_some_and(|it| DATA.contains(&&*it.name));
        if !is_data || !is_open(&arguments.positional[first]) {
            return go_on(self, arguments);
        }
        let is_empty = self.call_hook("is_untyped", vec![arguments.positional[first].clone()])?.words[0];
        let mut emptied = arguments.clone();
        emptied.positional[first] = Value::tuple([]);
        if self.values.as_bool(is_empty) == Some(false) {
            return go_on(self, arguments);
        }
        let side = |this: &mut Self, is_empty| go_on(this, if is_empty { &emptied } else { &arguments }.clone());
        // A function that takes no floats, such as `np.bincount`, takes an empty list all the same.
        self.attempt(|this| this.conditional(is_empty, side)).unwrap_or_else(|_| go_on(self, arguments.clone()))
    }
}
