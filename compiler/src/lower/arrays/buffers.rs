//! The library's objects that NumPy takes for arrays.

use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::Type;

const ARRAY_LIKE: [&str; 5] = ["array.array", "builtins.memoryview", "ctypes.Array", "mmap.mmap", Type::STRINGS];

impl Value {
    pub fn is_array_like(&self) -> bool {
        ARRAY_LIKE.iter().any(|class| self.is_instance_of(class))
    }
}

impl Lowering<'_> {
    /// Replaces each of them with its array.
    pub(in crate::lower) fn view_as_arrays(&mut self, values: &mut [Value]) -> Flow<()> {
        for value in values.iter_mut().filter(|value| value.is_array_like()) {
            *value = self.call_special(value, "__array__", Vec::new())?.unwrap_or_else(|| value.clone());
        }
        Ok(())
    }
}
