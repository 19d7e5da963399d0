//! `np.errstate`, which is known while compiling. Under "raise", each of NumPy's operations is followed by the
//! library's `core/float_errors.py`, which tells from the operands and the result what went wrong.

use crate::FloatErrors;
use crate::lower::flow::Context;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::syntax::{Expr, Stmt};
use crate::types::{Kind, Scalar};

impl Lowering<'_> {
    /// The modes that apply to an operation here.
    pub(in crate::lower) fn checked_float_errors(&self) -> FloatErrors {
        if self.frame().ignores_float_errors { FloatErrors::default() } else { self.control.context.float_errors }
    }

    pub(in crate::lower) fn checks_floats(&self) -> bool {
        self.checked_float_errors() != FloatErrors::default()
    }

    pub(in crate::lower) fn with_float_errors<T>(&mut self, modes: FloatErrors, run: impl FnOnce(&mut Self) -> T) -> T {
        self.in_context(Context { float_errors: modes, ..self.control.context }, run)
    }

    /// Calls a hook of `core/float_errors.py`, which gets the modes first and is not checked itself.
    pub(in crate::lower) fn call_float_hook(&mut self, hook: &str, mut arguments: Vec<Value>) -> Flow<Value> {
        arguments.insert(0, self.int(self.checked_float_errors().bits().into()));
        self.with_float_errors(FloatErrors::default(), |this| this.call_hook(hook, arguments))
    }

    /// Runs an operation on numbers, and raises as the ufunc of this name would. Only NumPy's scalar operators, and
    /// not its ufuncs, mind an integer that wraps.
    pub(in crate::lower) fn float_checked(
        &mut self,
        name: &str,
        operands: &[Value],
        minds_wrapping: bool,
        run: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        if !self.checks_floats() {
            return run(self);
        }
        let result = self.with_float_errors(FloatErrors::default(), run)?;
        let (operands, minds_wrapping) = (Value::tuple(operands.to_vec()), self.bool(minds_wrapping));
        self.call_float_hook("check_operation", vec![Value::text(name), operands, result.clone(), minds_wrapping])?;
        Ok(result)
    }

    /// Whether a cast can overflow, underflow or be invalid.
    pub(in crate::lower) fn is_checked_cast(&self, from: Scalar, to: Scalar) -> bool {
        let is_lossy = match to.kind() {
            Kind::Bool => false,
            Kind::Integer => from.kind() >= Kind::Float,
            Kind::Float | Kind::Complex if from.kind() >= Kind::Float => {
                to.number.real().size() < from.number.real().size()
            }
            Kind::Float | Kind::Complex => to.number.real().size() == 2 && from.number.size() > 1,
        };
        is_lossy && !to.python && self.checks_floats()
    }

    pub(in crate::lower) fn with_statement(&mut self, context: &Expr, body: &[Stmt]) -> Flow<()> {
        let state = self.expression(context)?;
        self.at(context.span);
        if !state.is_instance_of("numpy.errstate") {
            let hint = "open the context outside the kernel";
            return Err(self.error("unsupported", "`with` works only for `np.errstate`", hint));
        }
        let mut modes = self.control.context.float_errors;
        for (kind, name) in FloatErrors::KINDS.into_iter().enumerate() {
            let Some(mode) = state.field(name).filter(|mode| !mode.is_none()) else { continue };
            if mode.as_text().and_then(|mode| modes.set(kind, mode)).is_none() {
                let message = format!("the mode of `{name}` must be a constant that `np.errstate` knows");
                return Err(self.error("constant-expected", message, "write \"raise\", \"warn\" or \"ignore\""));
            }
        }
        self.with_float_errors(modes, |this| this.block(body))
    }
}
