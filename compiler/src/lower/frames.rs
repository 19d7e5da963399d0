//! The objects of pandas, Polars, Arrow and `scipy.sparse`, which the library's `frames` stands in for.
//!
//! NumPy would take one for a sequence or defer to it, and never for one element. So each decides for itself what an
//! operator or one of NumPy's functions does with it, and whatever it declines is refused.

use super::calls::Arguments;
use super::value::Value;
use super::{Flow, Lowering};
use crate::types::Class;

pub fn is_frame_class(name: &str) -> bool {
    ["pandas.", "polars.", "pyarrow.", "kernbox.Arrow ", "scipy.sparse."]
        .iter()
        .any(|package| name.starts_with(package))
}

impl Value {
    pub fn is_of_frames(&self) -> bool {
        self.as_object().is_some_and(|object| matches!(&object.class, Class::Library(name) if is_frame_class(name)))
    }

    fn holds_frames(&self) -> bool {
        self.is_of_frames() || self.items().is_some_and(|items| items.iter().any(Self::holds_frames))
    }
}

impl Arguments {
    pub(super) fn hold_frames(&self) -> bool {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value)).any(Value::holds_frames)
    }
}

impl Lowering<'_> {
    /// A call of a ufunc, or of a function of NumPy or SciPy.
    pub(super) fn call_on_frames(&mut self, function: &Value, mut arguments: Arguments) -> Flow<Value> {
        let is_ufunc = function.as_constant().is_some_and(|it| self.is_ufunc(it));
        let name = Value::text(function.as_library_name().unwrap_or("this ufunc"));
        let converts = self.call_hook("converts_frames", vec![name.clone()])?;
        if self.values.as_bool(converts.words[0]) == Some(true) {
            let values = arguments.positional.iter_mut().chain(arguments.keywords.iter_mut().map(|(_, value)| value));
            for value in values.filter(|value| value.holds_frames()) {
                *value = self.call_hook("frames_as_arrays", vec![name.clone(), value.clone()])?;
            }
            return self.call(function, arguments);
        }
        let (is_ufunc, has_keywords) = (self.bool(is_ufunc), self.bool(!arguments.keywords.is_empty()));
        let positional = Value::tuple(arguments.positional);
        self.call_hook("call_on_frames", vec![function.clone(), name, is_ufunc, positional, has_keywords])
    }

    /// `methods` are those of the left operand and of the right one.
    pub(super) fn operate_on_frames(&mut self, symbol: &str, methods: [&str; 2], sides: [&Value; 2]) -> Flow<Value> {
        for (method, [owner, other]) in methods.into_iter().zip([sides, [sides[1], sides[0]]]) {
            if owner.is_of_frames()
                && let Some(result) = self.call_special(owner, method, vec![other.clone()])?
            {
                return Ok(result);
            }
        }
        let [left, right] = sides.map(|side| self.describe(&side.ty));
        let message = format!("a kernel cannot apply `{symbol}` to {left} and {right}");
        let hint = "work with `.to_numpy()` of a column or a time, `.as_py()` of Arrow's scalar, or a sparse `.data`";
        Err(self.error("operand-types", message, hint))
    }
}
