//! NumPy tells the dtype and the rank of a list from its items, so an empty one is a row of floats.

use super::Arguments;
use crate::library::{self, ItemKind};
use crate::lower::flow::GENERATOR;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};

/// NumPy's names for the parameters that take data, unlike those for a shape, an index or several arrays.
const DATA: [&str; 15] =
    ["a", "a1", "a2", "ar", "ar1", "ar2", "arr", "array", "b", "m", "object", "v", "values", "x", "y"];

/// The functions whose first argument holds several pieces, with how many arguments they take before a dtype or `out`.
const JOINING: [(&str, usize); 7] = [
    ("numpy.array", 1),
    ("numpy.asarray", 1),
    ("numpy.column_stack", 1),
    ("numpy.concatenate", 2),
    ("numpy.hstack", 1),
    ("numpy.stack", 2),
    ("numpy.vstack", 1),
];

fn is_open(value: &Value) -> bool {
    value.is_sequence() && value.items().is_none()
}

impl Lowering<'_> {
    /// Runs a rule on a sequence, and on `()` in a branch of its own if NumPy could find no dtype in it.
    fn minding_emptiness(
        &mut self,
        sequence: &Value,
        rule: &mut dyn FnMut(&mut Self, Value) -> Flow<Value>,
    ) -> Flow<Value> {
        if !is_open(sequence) {
            return rule(self, sequence.clone());
        }
        let is_empty = self.call_hook("is_untyped", vec![sequence.clone()])?.words[0];
        let side = |this: &mut Self, is_empty| rule(this, if is_empty { Value::tuple([]) } else { sequence.clone() });
        // A function that takes no floats, such as `np.bincount`, takes an empty list all the same.
        self.attempt(|this| this.conditional(is_empty, side)).unwrap_or_else(|_| rule(self, sequence.clone()))
    }

    fn call_minding_empty_pieces(&mut self, function: &Value, arguments: Arguments) -> Flow<Value> {
        let is_joining = |&(name, count): &(&str, usize)| {
            function.as_library_name() == Some(name) && arguments.positional.len() <= count
        };
        let is_typed = arguments.keywords.iter().any(|(name, _)| ["dtype", "out"].contains(&&**name));
        let pieces =
            arguments.positional.first().filter(|it| it.is_sequence() && !is_typed && JOINING.iter().any(is_joining));
        let (pieces, result) = (pieces.cloned(), self.call_numpy(function, arguments)?);
        match pieces {
            Some(pieces) => self.call_hook("beside_untyped", vec![result, pieces]),
            None => Ok(result),
        }
    }

    /// A user's call of NumPy, with a branch of its own for each argument from `first` on that may be an empty list.
    pub(super) fn call_minding_empty_lists(
        &mut self,
        function: &Value,
        arguments: Arguments,
        first: usize,
    ) -> Flow<Value> {
        let name = function.as_library_name().filter(|name| !name.starts_with("numpy.random."));
        if name.and_then(|name| library::index().named(name)).is_none_or(|item| item.kind != ItemKind::Function)
            || !arguments.positional.iter().skip(first).any(is_open)
            || arguments.positional.iter().any(|value| value.is_instance_of(GENERATOR))
        {
            return self.call_minding_empty_pieces(function, arguments);
        }
        let callee = self.callee(function)?;
        let go_on = |this: &mut Self, arguments| this.call_minding_empty_lists(function, arguments, first + 1);
        let is_data = callee.function.parameters.get(first).is_some_and(|it| DATA.contains(&&*it.name));
        if !is_data {
            return go_on(self, arguments);
        }
        self.minding_emptiness(&arguments.positional[first], &mut |this, sequence| {
            let mut arguments = arguments.clone();
            arguments.positional[first] = sequence;
            go_on(this, arguments)
        })
    }
}
