//! Lowers a function's body in place of a call.

use std::rc::Rc;

use super::{Call, Callee};
use crate::lower::scopes::{Frame, FrameId, Place, Storage, Way};
use crate::lower::value::Value;
use crate::lower::wide_ints::settled_type;
use crate::lower::{Flow, Lowering};
use crate::{Dialect, Options, syntax};

/// Inlined calls that are open at once, the library's included.
const DEPTH_LIMIT: usize = 400;

/// The parts of the library that stand for code which is not NumPy's, or which never looks at `np.errstate`.
const WITHOUT_FLOAT_ERRORS: &[&str] = &["containers/", "arithmetic.py", "elementary/", "math/", "random/", "text/"];

/// The parts of the library that hand on the user's values, each of which must keep its type.
const WITH_EXACT_TYPES: &[&str] = &[
    "containers/",
    "core/functional.py",
    "core/iteration.py",
    "core/numbers.py",
    "core/products.py",
    "core/sums.py",
    "core/tuples.py",
    "derivatives/transforms.py",
    "derivatives/trees.py",
    "extension/instances.py",
    "frames/",
    "iterators/",
];

fn promotes(callee: &Callee, options: &Options) -> bool {
    let is_numerical = callee.source.is_library
        && !callee.has_decorator("as_written")
        && !WITH_EXACT_TYPES.iter().any(|part| callee.source.filename.contains(part));
    is_numerical || options.dialect == Dialect::Numba
}

fn ignores_float_errors(callee: &Callee) -> bool {
    callee.source.is_library
        && (callee.has_decorator("kernel_math")
            || WITHOUT_FLOAT_ERRORS.iter().any(|folder| callee.source.filename.contains(folder)))
}

impl Lowering<'_> {
    fn new_frame(&mut self, callee: Callee, place: Place, consumer: Option<usize>) -> FrameId {
        let caller = self.scopes.current_frame();
        let inherited = caller.map(|caller| caller.options.clone());
        let library_caller = caller.filter(|caller| caller.callee.source.is_library);
        let options = callee.options.clone().or(inherited).unwrap_or_default();
        let frame = Frame {
            raises_before: library_caller.map_or(self.control.raises.all, |caller| caller.raises_before),
            ignores_float_errors: ignores_float_errors(&callee)
                || (callee.source.is_library && library_caller.is_some_and(|caller| caller.ignores_float_errors)),
            caller: caller.map(|_| self.scopes.current()),

            promotes: promotes(&callee, &options),
            options,
            scope: self.sites.enter(callee.source.clone(), callee.name.clone(), self.values.site),
            storage: Storage::Open(self.scopes.variables.len()),
            place,
            origin: place,
            exit: 0,
            outer_protections: self.control.protection_count(),
            loops: Vec::new(),
            consumer,
            callee,
        };
        self.scopes.open(frame)
    }

    /// Runs code that sees a function's globals but none of its variables, such as a default value.
    pub(in crate::lower) fn evaluate_outside<T>(&mut self, callee: &Callee, run: impl FnOnce(&mut Self) -> T) -> T {
        let function = syntax::Function::empty(callee.name.clone()).into();
        let place = self.place();
        let frame = self.new_frame(Callee { function, ..callee.clone() }, place, None);
        self.within(frame, run)
    }

    pub(in crate::lower) fn inline(
        &mut self,
        callee: Callee,
        arguments: Vec<Value>,
        consumer: Option<usize>,
    ) -> Flow<Value> {
        if self.calls.active.len() > DEPTH_LIMIT {
            let message = format!("calls nest beyond the limit of {DEPTH_LIMIT} at `{}`", callee.name);
            return Err(self.error("limit", message, "keep the types of a recursive function's arguments the same"));
        }
        let types = arguments.iter().map(|it| settled_type(&it.ty).clone()).collect();
        let call: Rc<Call> = Rc::new((callee.identity.clone(), types));
        let open_count = self.calls.open.len();
        self.open_call(&callee, &call)?;
        let (function, keeps_variables, steps) =
            (callee.function.clone(), callee.keeps_variables, self.persistent.steps);
        let place = self.persistent.places.of(Way::Call(self.frame().place, self.scopes.span(), call.clone()));
        let base = self.scopes.variables.len();
        let frame = self.new_frame(callee, place, consumer);
        self.calls.active.push(call);
        let surviving = if keeps_variables { self.scopes.variables.len() } else { base };
        let outcome = self.within(frame, |this| {
            this.make_cells()?;
            this.with_exit(surviving, "the result", |this, exit| {
                this.frame_mut().exit = exit;
                let mut arguments = arguments.into_iter();
                for (parameter, argument) in function.parameters.iter().zip(&mut arguments) {
                    this.at(parameter.span);
                    this.write_variable(&parameter.name, argument)?;
                }
                this.collect_keywords(&function, arguments.next())?;
                this.block(&function.body)?;
                this.declared_result(Value::none())
            })
        });
        self.scopes.close(frame);
        self.calls.open.truncate(open_count);
        if let Some((identity @ crate::types::Constant::Function(_), _)) = self.calls.active.pop().as_deref() {
            *self.calls.inlined_steps.entry(identity.clone()).or_default() += self.persistent.steps - steps;
        }
        outcome
    }
}
