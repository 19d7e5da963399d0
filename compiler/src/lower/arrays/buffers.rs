//! What NumPy makes of the library's objects: buffers are arrays, and Python's times are elements of the dtype `object`.

use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::Type;

const ARRAY_LIKE: [&str; 6] =
    ["array.array", "builtins.memoryview", "ctypes.Array", "kernbox.foreign buffer", "mmap.mmap", Type::STRINGS];

const PYTHON_TIMES: [&str; 3] = ["datetime.date", "datetime.datetime", "datetime.timedelta"];

impl Value {
    pub fn is_array_like(&self) -> bool {
        ARRAY_LIKE.iter().any(|class| self.is_instance_of(class))
    }
}

impl Lowering<'_> {
    /// For an operation that is not a comparison.
    pub(in crate::lower) fn require_no_objects(&self, operation: &str, operands: &[Value]) -> Flow<()> {
        let is_time = |operand: &Value| PYTHON_TIMES.iter().any(|class| operand.is_instance_of(class));
        if !operands.iter().any(Value::is_array) || !operands.iter().any(is_time) {
            return Ok(());
        }
        let message = format!("`{operation}` of an array and one of Python's times would make an array of objects");
        Err(self.error(
            "operand-types",
            message,
            "convert the time first, with `np.datetime64(...)` or `np.timedelta64(...)`",
        ))
    }

    /// Replaces each of them with its array.
    pub(in crate::lower) fn view_as_arrays(&mut self, values: &mut [Value]) -> Flow<()> {
        for value in values.iter_mut().filter(|value| value.is_array_like()) {
            *value = self.call_special(value, "__array__", Vec::new())?.unwrap_or_else(|| value.clone());
        }
        Ok(())
    }
}
