//! Calls: finding the callee, binding its arguments, and inlining or outlining it.

mod arguments;
mod callbacks;
mod callee;
mod classes;
mod declared;
mod empty_lists;
mod environment;
mod exported_generator;
mod expression;
mod growth;
mod inline;
mod keywords;
mod machines;
mod outline;
mod unsigned;

pub(super) use arguments::Arguments;
pub(super) use callee::{Callee, Owner};
pub(super) use outline::InstanceKey;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::callee::Closure;
use self::outline::Instance;

use super::flow::Exception;
use super::value::Value;
use super::{Flow, Lowering, Stop, intrinsics};
use crate::FunctionKind;
use crate::library::{self, ItemKind, names};
use crate::types::{Class, Constant, Type};

pub const PARTIAL: &str = "functools.partial";

/// A function, and the types of its arguments.
pub type Call = (Constant, Vec<Type>);

#[derive(Default)]
pub struct Calls {
    /// Those being inlined into the current IR function, outermost first.
    active: Vec<Rc<Call>>,
    open: growth::OpenCalls,
    /// How many calls that were not inlined are beneath that function; `None` in the entry point.
    depth: Option<crate::ir::Value>,
    closures: FxHashMap<u32, Closure>,
    instances: FxHashMap<super::scopes::Place, Instance>,
    /// Functions that are to start the machine of a key whose code is still being lowered.
    deferred_starters: Vec<(super::scopes::Place, crate::ir::FunctionId)>,
    /// The steps that have gone into inlining each of the user's functions.
    inlined_steps: FxHashMap<Constant, usize>,
}

impl Calls {
    pub fn active(&self) -> &[Rc<Call>] {
        &self.active
    }

    /// It is another value in each IR function.
    pub fn depth(&self) -> Option<crate::ir::Value> {
        self.depth
    }

    pub fn is_in_entry_point(&self) -> bool {
        self.depth.is_none()
    }

    pub fn closure(&self, number: u32) -> Option<&Closure> {
        self.closures.get(&number)
    }
}

impl Value {
    /// A function with some of its arguments, such as a bound method.
    pub fn partial(function: Self, arguments: Arguments) -> Self {
        let fixed = [(".function".into(), function), (".arguments".into(), Self::tuple(arguments.positional))];
        Self::object(Class::Library(PARTIAL.into()), fixed.into_iter().chain(arguments.keywords))
    }
}

impl Lowering<'_> {
    /// Runs code that only the first `count` of the active calls enclose.
    pub(super) fn among_calls<T>(&mut self, count: usize, run: impl FnOnce(&mut Self) -> T) -> T {
        let inner = self.calls.active.split_off(count);
        let result = run(self);
        self.calls.active.extend(inner);
        result
    }

    pub(super) fn call(&mut self, function: &Value, mut arguments: Arguments) -> Flow<Value> {
        let mark = self.values.mark();
        let name = function.as_library_name().unwrap_or_default();
        if name.starts_with("numpy.") && !self.in_library() {
            self.view_as_arrays(&mut arguments.positional)?;
        }
        let is_numpy = name.starts_with("numpy.") && !self.in_library() && !self.is_numba_dialect();
        if function.is_union() {
            return self.each_member(function, &mut |this, member| this.call(&member, arguments.clone()));
        }
        let depends_on_types = |it: &Constant| is_numpy || self.is_ufunc(it) || self.is_overloaded(it);
        if arguments.has_union() && function.as_constant().is_some_and(depends_on_types) {
            return self.each_call(&arguments, &mut |this, arguments| this.call(function, arguments));
        }
        let takes_arrays = ["numpy.", "scipy.linalg.", "scipy.special."].iter().any(|module| name.starts_with(module));
        if takes_arrays && !self.in_library() && arguments.hold_frames() {
            return self.call_on_frames(function, arguments);
        }
        let traced = self.traced_operation(function, &arguments);
        let result = if is_numpy {
            self.call_minding_empty_lists(function, arguments, 0)
        } else {
            self.call_any(function, arguments)
        }?;
        let result = match traced {
            Some((operation, operands)) => self.derived(operation, &operands, result),
            None => result,
        };
        // These may return their argument itself, which then keeps its word.
        let has_converted = matches!(name, "builtins.float" | "library.primitives.to_python")
            && result.words.iter().all(|word| word.mark() >= mark);
        if has_converted || super::identity::makes_numbers(name) {
            self.note_made(&result, mark);
        }
        Ok(result)
    }

    fn call_any(&mut self, function: &Value, mut arguments: Arguments) -> Flow<Value> {
        if let Some(result) = self.call_extension(function, &arguments)? {
            return Ok(result);
        }
        match &function.ty {
            Type::Constant(class) if Exception::is_class(class) && !arguments.keywords.is_empty() => Err(self.error(
                "call-arguments",
                "a kernel cannot pass keyword arguments to an exception",
                "pass them by position",
            )),
            Type::Constant(class) if Exception::is_class(class) => {
                Ok(Exception::new(class.clone(), None, arguments.positional).into_value())
            }
            Type::Constant(Constant::Library(name)) => match library::index().named(name) {
                Some(class) if class.kind == ItemKind::Class => {
                    self.construct_library_class(function, class, arguments)
                }
                Some(_) => self.call_function(function, arguments),
                None if name.starts_with(intrinsics::PRIMITIVES)
                    || names::is_built_in(name)
                    || names::scalar_type(name).is_some() =>
                {
                    self.call_intrinsic(name, arguments)
                }
                None => Err(match name.rsplit_once('.').map(|(module, member)| self.module_member(module, member)) {
                    Some(Err(unsupported)) => unsupported,
                    _ => self.not_callable(function),
                }),
            },
            Type::Constant(Constant::Function(_) | Constant::Closure(_)) => self.call_function(function, arguments),
            Type::Constant(Constant::Class(class)) => self.construct_host_class(class, arguments),
            Type::Object(_) if function.is_instance_of(Type::CALLBACK) => self.call_callback(function, arguments),
            Type::Object(object) if function.is_instance_of(PARTIAL) => {
                let parts = function.parts();
                arguments.positional.splice(..0, parts[1].parts());
                for ((name, _), value) in object.fields.iter().zip(&parts).skip(2) {
                    if !arguments.keywords.iter().any(|(given, _)| given == name) {
                        arguments.keywords.push((name.clone(), value.clone()));
                    }
                }
                self.call(&parts[0], arguments)
            }
            _ => match self.find_attribute(function, "__call__")? {
                Some(method) => self.step(|this| this.call(&method, arguments)),
                None => Err(self.not_callable(function)),
            },
        }
    }

    fn not_callable(&self, value: &Value) -> Stop {
        let hint = if value.is_array() {
            "index an array with square brackets"
        } else {
            "check that no variable hides the function"
        };
        self.error("not-callable", format!("{} cannot be called", self.describe(&value.ty)), hint)
    }

    /// Calls a public entry of the library.
    pub(super) fn call_named(&mut self, name: &str, arguments: Vec<Value>) -> Flow<Value> {
        self.call(&Value::library(name), arguments.into())
    }

    /// Calls one of the library's functions that implement syntax.
    pub(super) fn call_hook(&mut self, name: &str, arguments: Vec<Value>) -> Flow<Value> {
        self.call_hook_with(name, arguments.into())
    }

    pub(super) fn call_hook_with(&mut self, name: &str, arguments: Arguments) -> Flow<Value> {
        let hook = format!("hook.{name}");
        if library::index().named(&hook).is_none() {
            let types: Vec<_> = arguments.positional.iter().map(|argument| self.describe(&argument.ty)).collect();
            let message = format!("a kernel cannot do this with {}", types.join(" and "));
            return Err(self.error("unsupported", message, "do it outside the kernel and pass the result in"));
        }
        self.call(&Value::library(&hook), arguments)
    }

    pub(super) fn is_ufunc(&self, constant: &Constant) -> bool {
        match constant {
            Constant::Library(name) => library::index().named(name).is_some_and(|item| item.has_decorator("ufunc")),
            Constant::Function(id) => {
                self.persistent.host_functions.get(id).is_some_and(|callee| callee.kind == FunctionKind::Elementwise)
            }
            _ => false,
        }
    }

    fn call_function(&mut self, function: &Value, arguments: Arguments) -> Flow<Value> {
        let callee = self.callee(function)?;
        if callee.kind != FunctionKind::Plain && arguments.has_union() {
            return self.each_call(&arguments, &mut |this, arguments| this.call_function(function, arguments));
        } else if callee.kind != FunctionKind::Plain && arguments.hold_frames() {
            return self.call_on_frames(function, arguments);
        } else if callee.kind == FunctionKind::Elementwise {
            return self.call_ufunc(function, callee, arguments);
        }
        if let FunctionKind::Generalized { inputs, outputs } = &callee.kind {
            let cores = inputs
                .iter()
                .chain(outputs)
                .map(|core| Value::tuple(core.iter().map(|dimension| Value::text(dimension))));
            let mut arguments = arguments;
            arguments.positional = vec![
                function.clone(),
                Value::tuple(cores),
                self.int(inputs.len() as i64),
                Value::tuple(arguments.positional),
            ];
            return self.call_hook_with("call_generalized", arguments);
        }
        let arguments = self.bind_arguments(&callee, arguments)?;
        self.invoke(callee, arguments)
    }

    /// Runs a function's own body, whatever kind of kernel it is, with one argument for each parameter.
    pub(super) fn invoke(&mut self, mut callee: Callee, arguments: Vec<Value>) -> Flow<Value> {
        let mut arguments = self.apply_signatures(&mut callee, arguments)?;
        self.widen_growing_arguments(&callee, &mut arguments)?;
        self.share_item_types(&callee, &mut arguments);
        if callee.function.is_generator {
            return self.generator(callee.identity.into(), arguments);
        }
        // The library asks for the types of its arguments while compiling. Those in `*args` may stay open.
        if callee.source.is_library && arguments.iter().any(Value::is_union) {
            return self.each_combination(&arguments, &mut |this, arguments| this.invoke(callee.clone(), arguments));
        }
        if let Some(slopes) = self.slopes_of(&callee, &arguments) {
            return self.call_hook("with_slopes", vec![callee.identity.into(), slopes, Value::tuple(arguments)]);
        }
        if self.should_outline(&callee, &arguments) {
            return self.call_outlined(callee, arguments);
        }
        self.inline(callee, arguments, None)
    }

    fn call_ufunc(&mut self, function: &Value, callee: Callee, mut arguments: Arguments) -> Flow<Value> {
        // SciPy's ufuncs have an `errstate` of their own.
        if self.checks_floats() && function.as_library_name().is_some_and(|name| name.starts_with("scipy.")) {
            return self.with_float_errors(Default::default(), |this| this.call_ufunc(function, callee, arguments));
        }
        arguments.positional = self.operands(&arguments.positional)?;
        self.view_as_arrays(&mut arguments.positional)?;
        let compares =
            ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"].contains(&&*callee.name);
        if !compares {
            self.require_no_objects(&callee.name, &arguments.positional)?;
        }
        let inputs = &arguments.positional;
        if function.as_library_name() == Some("numpy.power")
            && inputs.get(1).is_some_and(|exponent| exponent.is_number() || exponent.has_no_axes())
            && !self.in_library()
        {
            return self.call_hook_with("by_one_number.power", arguments);
        }
        if !arguments.keywords.is_empty()
            || inputs.len() > callee.function.parameters.len()
            || inputs.iter().any(Value::is_sequence)
        {
            let count = self.int(callee.function.parameters.len() as i64);
            arguments.positional = vec![function.clone(), count, Value::tuple(arguments.positional)];
            return self.call_hook_with("call_ufunc", arguments);
        }
        let operands = self.bind_arguments(&callee, arguments)?;
        self.map_operands(&operands, &mut |this, scalars| {
            if callee.source.is_library {
                let run = |this: &mut Self| this.invoke(callee.clone(), scalars.clone());
                let result = this.float_checked(&callee.name, &scalars, false, run)?;
                return if compares { Ok(result) } else { this.require_signed(&operands, &result).map(|()| result) };
            }
            let scalars = this.as_ufunc_elements(scalars)?;
            let result = this.invoke(callee.clone(), scalars)?;
            let result = this.promoted(&result)?;
            Ok(match result.as_scalar() {
                Some(scalar) => Value::scalar(crate::types::Scalar::numpy(scalar.number), &result.words),
                None => result,
            })
        })
    }
}
