//! Lowers a function's body in place of a call.

use super::Callee;
use crate::lower::frame::{Frame, FrameId, Slot, Storage, hash_of};
use crate::lower::value::Value;
use crate::lower::wide_ints::settled_type;
use crate::lower::{Flow, Lowering};
use crate::syntax;

/// Inlined calls that are open at once, the library's included.
const DEPTH_LIMIT: usize = 400;

/// The parts of the library that stand for code which is not NumPy's, or which never looks at `np.errstate`.
const WITHOUT_FLOAT_ERRORS: &[&str] = &["containers/", "arithmetic.py", "elementary/", "math/", "random/", "text/"];

fn ignores_float_errors(callee: &Callee) -> bool {
    callee.source.is_library
        && (callee.has_decorator("kernel_math")
            || WITHOUT_FLOAT_ERRORS.iter().any(|folder| callee.source.filename.contains(folder)))
}

impl Lowering<'_> {
    /// Pushes a frame whose variables start at the end of the open ones.
    fn new_frame(&mut self, callee: Callee, path: u64, consumer: Option<usize>) -> FrameId {
        let caller = self.frames.get(self.frame.0);
        let inherited = caller.map(|caller| caller.options.clone());
        let library_caller = caller.filter(|caller| caller.callee.source.is_library);
        self.frames.push(Frame {
            raises_before: library_caller.map_or(self.raise_count, |caller| caller.raises_before),
            ignores_float_errors: ignores_float_errors(&callee)
                || (callee.source.is_library && library_caller.is_some_and(|caller| caller.ignores_float_errors)),
            caller: caller.map(|_| self.frame),

            options: callee.options.clone().or(inherited).unwrap_or_default(),
            scope: self.sites.enter(callee.source.clone(), callee.name.clone(), self.values.site),
            storage: Storage::Open(self.function.variables.len()),
            path,
            exit: 0,
            outer_protections: self.function.protections.len(),
            loops: Vec::new(),
            consumer,
            callee,
        });
        FrameId(self.frames.len() - 1)
    }

    /// Runs code that sees a function's globals but none of its variables, such as a default value.
    pub(in crate::lower) fn evaluate_outside<T>(&mut self, callee: &Callee, run: impl FnOnce(&mut Self) -> T) -> T {
        let function = syntax::Function::empty(callee.name.clone()).into();
        let path = self.frames.get(self.frame.0).map_or(0, |_| self.path());
        let frame = self.new_frame(Callee { function, ..callee.clone() }, path, None);
        self.within(frame, run)
    }

    pub(in crate::lower) fn inline(
        &mut self,
        callee: Callee,
        arguments: Vec<Value>,
        consumer: Option<usize>,
    ) -> Flow<Value> {
        if self.function.active_calls.len() > DEPTH_LIMIT {
            let message = format!("calls of `{}` nest beyond the limit, with other types each time", callee.name);
            return Err(self.error("limit", message, "keep the types of a recursive function's arguments the same"));
        }
        let call = (callee.identity.clone(), arguments.iter().map(|it| settled_type(&it.ty).clone()).collect());
        let (function, keeps_variables, steps) =
            (callee.function.clone(), callee.keeps_variables, self.persistent.steps);
        let frame = self.new_frame(callee, hash_of((self.path(), &call)), consumer);
        let base = self.function.variables.len();
        self.function.variables.resize(base + function.locals.len(), Slot::Unbound);
        self.function.active_calls.push(call);
        let surviving = if keeps_variables { self.function.variables.len() } else { base };
        let outcome = self.within(frame, |this| {
            this.with_exit(surviving, "the result", |this, exit| {
                this.frame_mut().exit = exit;
                for (parameter, argument) in function.parameters.iter().zip(arguments) {
                    this.at(parameter.span);
                    this.write_variable(&parameter.name, argument)?;
                }
                this.block(&function.body)?;
                this.declared_result(Value::none())
            })
        });
        let variables = self.function.variables.split_off(base);
        self.frames[frame.0].storage = Storage::Closed(if keeps_variables { variables } else { Vec::new() });
        if let Some((identity @ crate::types::Constant::Function(_), _)) = self.function.active_calls.pop() {
            *self.inlined_steps.entry(identity).or_default() += self.persistent.steps - steps;
        }
        outcome
    }
}
