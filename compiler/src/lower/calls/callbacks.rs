//! Calls of Python through `kernbox.callback`.

use super::Arguments;
use crate::lower::flow::Exception;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, Scalar, Type};
use crate::{MemoryModel, abi};

impl Lowering<'_> {
    pub(super) fn call_callback(&mut self, callback: &Value, arguments: Arguments) -> Flow<Value> {
        if self.request.settings.memory_model == MemoryModel::Resident {
            let hint = "call that Python code before the kernel, and pass the result in";
            return Err(self.error(
                "unsupported",
                "a sandbox refuses `callback` and `objmode`, which call Python",
                hint,
            ));
        } else if self.control.context.float_errors != self.request.float_errors {
            let message = "Python code would not see the `np.errstate` that the kernel has opened";
            return Err(self.error(
                "unsupported",
                message,
                "call it outside the `with`, and open another in the callback",
            ));
        }
        let [handle, Value { ty: Type::Constant(Constant::Type(declared)), .. }] = &callback.parts()[..] else {
            return Err(self.library_error("a callback has a handle and a type"));
        };
        let names = Value::tuple(arguments.keywords.iter().map(|(name, _)| Value::text(name)));
        let given = arguments.positional.into_iter().chain(arguments.keywords.into_iter().map(|(_, value)| value));
        let given = Value::tuple([handle.clone(), Value::tuple(given), names]);
        let answer = Type::Tuple([Type::Scalar(Scalar::BOOL), Type::Buffer, (**declared).clone()].into());
        let [has_failed, raised, result] = &self.call_routine("python.call", answer, given)?.parts()[..] else {
            unreachable!("the answer has three parts")
        };
        let exception = Exception::new(Constant::Library(abi::RAISED_IN_PYTHON.into()), None, vec![raised.clone()]);
        self.conditional(has_failed.words[0], |this, has_failed| {
            if has_failed { Err(this.raise(exception.clone())) } else { Ok(Value::none()) }
        })?;
        Ok(result.parts().remove(0))
    }
}
