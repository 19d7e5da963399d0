//! Calls that stay calls: recursion, the library's math functions, and what is too large to copy again.

use std::rc::Rc;

use super::Callee;
use super::environment::Environment;
use super::machines::Machine;
use crate::abi::RECURSION_LIMIT;
use crate::ir::{self, Body, Builder, FunctionId, Instruction, Kind, Primitive};
use crate::lower::flow::{Context, Exception, Exit};
use crate::lower::join::{Joining, Shape};
use crate::lower::rounds::Lesson;
use crate::lower::scopes::{Place, Way};
use crate::lower::value::{Value, Words, mentions, parts};
use crate::lower::{Flow, Lowering, Stop};
use crate::types::{Constant, Name, Type};

/// Steps of lowering after which further calls of a user's function share one copy.
const INLINING_BUDGET: usize = 50_000;

/// A machine of up to so many instructions is copied to each place that resumes it.
pub(super) const COPIED_SIZE: usize = 150;

/// All that the code of a function depends on.
#[derive(PartialEq, Eq, Hash)]
pub struct InstanceKey {
    pub(super) function: Constant,
    pub(super) arguments: Type,
    pub(super) declared_result: Option<Type>,
    /// With whether the caller ignores `np.errstate`. A pure function needs none of this.
    pub(super) setting: Option<(Rc<crate::Options>, Context, bool)>,
}

/// A function compiled for one key.
#[derive(Clone)]
pub struct Instance {
    pub(super) function: FunctionId,
    /// `None` while its body is being lowered; recursive calls then rely on the type variable.
    result: Option<Type>,
    pub(super) exit: Exit,
    pub(super) machine: Option<Machine>,
    /// A mistake in it, which every call repeats.
    pub(super) error: Option<Box<crate::Diagnostic>>,
}

/// Whether two resolved types differ only where the items of one are not known yet.
fn may_become_equal(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Constant(Constant::Type(a)), Type::Constant(Constant::Type(b))) => {
            **a == Type::Never || **b == Type::Never || may_become_equal(a, b)
        }
        (Type::Object(x), Type::Object(y)) if x.class != y.class => false,
        (Type::Object(_), Type::Object(_)) | (Type::Tuple(_), Type::Tuple(_)) | (Type::Union(_), Type::Union(_)) => {
            let (a, b) = (parts(a), parts(b));
            a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| may_become_equal(a.1, b.1))
        }
        _ => a == b,
    }
}

impl Lowering<'_> {
    /// Makes the containers that a function passes to itself have the types of those it was given, if they can. Each
    /// new list has an item type of its own, so the call would otherwise never look recursive.
    pub(super) fn share_item_types(&mut self, callee: &Callee, arguments: &mut [Value]) {
        let mut calls = self.calls.active.iter().rev().filter(|_| !callee.source.is_library);
        let Some(given) = calls.find(|call| call.0 == callee.identity).map(|call| call.1.clone()) else { return };
        for (argument, ty) in arguments.iter_mut().zip(given).filter(|(argument, ty)| argument.ty != *ty) {
            let [passed, given] = [&argument.ty, &ty].map(|ty| self.persistent.type_variables.resolve(ty));
            let is_finite = self.persistent.type_variables.is_finite(&argument.ty);
            if is_finite
                && may_become_equal(&passed, &given)
                && self.join(&Shape::of_type(ty.clone()), &self.shape(argument), Joining::Exact).is_some()
                && self.persistent.type_variables.resolve(&argument.ty) == self.persistent.type_variables.resolve(&ty)
            {
                argument.ty = ty;
            }
        }
    }

    /// Whether a call with these types is being inlined already.
    pub(in crate::lower) fn is_recursive(&self, callee: &Callee, arguments: &[Value]) -> bool {
        (!callee.source.is_library || callee.has_decorator("outlined"))
            && self.calls.active.iter().map(|call| &**call).any(|(identity, types)| {
                *identity == callee.identity && types.iter().eq(arguments.iter().map(|argument| &argument.ty))
            })
    }

    pub(super) fn should_outline(&mut self, callee: &Callee, arguments: &[Value]) -> bool {
        // A derivative follows one that has no slopes of its own into those that it calls.
        if callee.has_decorator("kernel_math") {
            return self.derivative_level() == 0 && !arguments.iter().all(|argument| self.is_known(argument));
        }
        // A copy of its own is better for a call that needs the variables or the handlers around it.
        let is_closure = |constant: &Constant| constant.as_closure().is_some();
        let needs_caller = is_closure(&callee.identity)
            || arguments.iter().any(|argument| mentions(&argument.ty, &mut { is_closure }))
            || self.control.is_protected()
            || (self.control.is_handling() && !callee.source.is_library);
        self.is_recursive(callee, arguments) || (self.is_large(callee) && !needs_caller)
    }

    pub(super) fn is_large(&self, callee: &Callee) -> bool {
        let is_spent = self.calls.inlined_steps.get(&callee.identity).is_some_and(|&steps| steps > INLINING_BUDGET);
        // A derivative cannot follow a call.
        callee.has_decorator("outlined") || (is_spent && self.derivative_level() == 0)
    }

    pub(super) fn call_outlined(&mut self, callee: Callee, arguments: Vec<Value>) -> Flow<Value> {
        let is_pure = callee.has_decorator("kernel_math");
        let arguments = Value::tuple(arguments);
        let environment = self
            .environment(&Type::Tuple([Type::Constant(callee.identity.clone()), arguments.ty.clone()].into()), false);
        let inputs = Value::tuple([arguments, environment.value.clone()]);
        if !is_pure {
            self.note_shared(&inputs);
        }
        if !callee.source.is_library {
            self.hide_variables();
        }
        let options = callee.options.clone().unwrap_or_else(|| self.frame().options.clone());
        let key = self.persistent.places.of(Way::Instance(InstanceKey {
            function: callee.identity.clone(),
            arguments: inputs.ty.clone(),
            declared_result: callee.result.clone(),
            setting: (!is_pure).then_some((options, self.control.context, self.frame().ignores_float_errors)),
        }));
        if !self.calls.instances.contains_key(&key) {
            self.compile_function(key, callee, &inputs.ty, &environment)?;
        }
        let words = self.packed(&inputs);
        let outcome = self.call_instance(key, words)?;
        Ok(if self.calls.instances[&key].exit.caught.is_empty() { outcome } else { outcome.parts().remove(0) })
    }

    /// Calls an instance, and raises here the exceptions that it returns.
    pub(super) fn call_instance(&mut self, key: Place, mut words: Words) -> Flow<Value> {
        let Instance { function, result, exit, error, machine } = self.calls.instances[&key].clone();
        let is_inlined =
            machine.is_some() && result.is_some() && ir::size(&self.functions[function.0].body) <= COPIED_SIZE;
        if let Some(error) = error {
            return Err(Stop::Error(error));
        }
        self.findings.is_recursive |= result.is_none();
        let ty = result.unwrap_or_else(|| self.persistent.type_variables.read(exit.variable));
        if !self.functions[function.0].pure {
            let may_stop = !self.functions[function.0].is_library && machine.is_none();
            let stop = self.stoppable_generator().filter(|_| may_stop);
            let stop = stop.map(|_| Constant::Library("builtins.StopIteration".into()));
            for class in self.awaited_exceptions(machine.is_some())?.into_iter().chain(stop) {
                self.persistent.learn(Lesson::Caught(key, class));
            }
            let depth = self.calls.depth.unwrap_or_else(|| self.values.int(0));
            let has_room = self.values.with_constant(ir::Op::Less, depth, RECURSION_LIMIT as i64);
            let is_too_deep = self.values.not(has_room);
            self.give_up_if(is_too_deep, "RecursionError", "maximum recursion depth exceeded")?;
            words.push(self.values.with_constant(ir::Op::Add, depth, 1));
        }
        self.require_few_words(words.len().max(ty.word_count()))?;
        let results = self.fresh_packed(&ty);
        match is_inlined {
            true => self.inline_call(&self.functions[function.0].clone(), &words, &results),
            false => self.append(Kind::Call(function), &words, &results),
        }
        if ty == Type::Never {
            return Err(self.give_up(Exception::builtin(
                "RuntimeError",
                "a function that cannot return has returned",
                &[],
            )));
        }
        let outcome = self.unpacked(&ty, &results);
        if exit.caught.is_empty() {
            return Ok(outcome);
        }
        self.each_member(&outcome, &mut |this, member| match member
            .as_object()
            .and_then(|_| Exception::from_value(&member))
        {
            Some(exception) => Err(this.raise(exception)),
            None => Ok(member),
        })
    }

    pub(super) fn new_function(&mut self, name: Name, parameters: Vec<ir::Value>, pure: bool) -> FunctionId {
        let label = self.values.new_label();
        self.functions.push(ir::Function {
            name,
            parameters,
            results: Vec::new(),
            label,
            body: Vec::new(),
            pure,
            is_library: false,
            math: None,
        });
        FunctionId(self.functions.len() - 1)
    }

    pub(super) fn declare_instance(&mut self, key: Place, function: FunctionId, machine: Option<Machine>) {
        let caught: Rc<[_]> = self.persistent.caught_from(key).into();
        // A result is in a tuple only if exceptions are returned too, so that needs a variable of its own.
        let form = self.persistent.places.of(Way::Numbered(key, caught.is_empty().into()));
        let exit =
            Exit { label: self.functions[function.0].label, variable: self.persistent.type_variables.at(form), caught };
        self.calls.instances.insert(key, Instance { function, result: None, exit, machine, error: None });
    }

    pub(super) fn set_result(&mut self, function: FunctionId, ty: &Type) {
        let words = self.fresh_packed(ty);
        self.functions[function.0].results = words.iter().map(|&word| self.values.ty(word)).collect();
    }

    /// Lowers the body of an instance, and gives it with the type of its results. A mistake is kept for the calls.
    pub(super) fn lower_instance(
        &mut self,
        key: Place,
        depth: ir::Value,
        run: impl FnOnce(&mut Self) -> Stop,
    ) -> (Body, Type) {
        let Instance { function, exit, .. } = self.calls.instances[&key].clone();
        let outer_calls = (std::mem::take(&mut self.calls.active), self.calls.depth.replace(depth));
        let (place, variable) = (self.scopes.move_to(self.scopes.current(), key), exit.variable);
        let outcome = self.in_own_function(exit, |this| Err::<(), _>(run(this)));
        self.scopes.move_to(self.scopes.current(), place);
        (self.calls.active, self.calls.depth) = outer_calls;
        let ty = self.persistent.type_variables.read(variable);
        self.set_result(function, &ty);
        let instance = self.calls.instances.get_mut(&key).expect("it has been declared");
        instance.result = Some(ty.clone());
        match outcome {
            Ok((body, _)) => return (body, ty),
            Err(Stop::Error(error)) => instance.error = Some(error),
            Err(Stop::Diverged) => {}
        }
        (Body::new(), ty)
    }

    fn compile_function(&mut self, key: Place, callee: Callee, inputs: &Type, environment: &Environment) -> Flow<()> {
        let (is_pure, words) = (callee.has_decorator("kernel_math"), self.fresh_packed(inputs));
        let depth = self.values.anchored(Primitive::I64);
        let parameters = words.iter().copied().chain((!is_pure).then_some(depth)).collect();
        let function = self.new_function(callee.name.clone(), parameters, is_pure);
        self.functions[function.0].is_library = callee.source.is_library;
        if is_pure && callee.source.filename.contains("elementary/") {
            let has_only = |float| words.iter().all(|&word| self.values.primitive(word) == float);
            let is_single = [Primitive::F64, Primitive::F32].into_iter().position(has_only).map(|which| which == 1);
            self.functions[function.0].math = is_single.and_then(|it| crate::math::number(&callee.name, it));
        }
        self.declare_instance(key, function, None);
        let returns_exceptions = !self.calls.instances[&key].exit.caught.is_empty();
        let [arguments, passed] = self.unpacked(inputs, &words).parts().try_into().expect("there are two");
        let (body, _) = self.lower_instance(key, depth, |this| {
            match this.in_environment(environment, &passed, |this| this.inline(callee, arguments.parts(), None)) {
                Ok(value) => this.leave_instance(&if returns_exceptions { Value::tuple([value]) } else { value }),
                Err(stop) => stop,
            }
        });
        if is_pure && body.iter().any(|instruction| instruction.any(&mut |inner| self.has_effect(inner))) {
            return Err(self.library_error(format!(
                "`{}` is marked as pure, but can raise or uses memory",
                self.functions[function.0].name
            )));
        }
        self.functions[function.0].body = body;
        Ok(())
    }

    /// The words with which the current instance gives a value to its caller.
    pub(super) fn outcome_words(&mut self, value: &Value) -> Flow<Words> {
        let variable = self.control.exit.as_ref().expect("this is in an instance").variable;
        self.require_storable(&value.ty, "what a recursive function or a shared generator gives")?;
        self.lose_numbers(value);
        let shape: Shape = self.shape(value);
        let is_held = self.widen_variable(variable, &shape).is_some();
        let ty = self.persistent.type_variables.read(variable);
        if !is_held {
            return Err(self.mismatch("the result", &[ty, shape.ty]));
        }
        let value = self.convert(value, &ty)?;
        Ok(self.packed(&value))
    }

    pub(in crate::lower) fn leave_instance(&mut self, value: &Value) -> Stop {
        let label = self.control.exit.as_ref().expect("this is in an instance").label;
        self.outcome_words(value).map(|words| self.jump(label, &words)).err().unwrap_or(Stop::Diverged)
    }

    fn has_effect(&self, instruction: &Instruction) -> bool {
        match instruction.kind {
            Kind::Call(callee) => !self.functions[callee.0].pure,
            Kind::Jump(_) | Kind::Block(..) | Kind::If(..) | Kind::Loop(_) => false,
            _ => true,
        }
    }
}
