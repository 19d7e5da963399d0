//! Calls that stay calls: recursion, the library's math functions, and what is too large to copy again.

use super::Callee;
use crate::abi::RECURSION_LIMIT;
use crate::ir::{self, Builder, FunctionId, Instruction, Kind, Primitive};
use crate::lower::flow::{Context, Exception};
use crate::lower::join::{Joining, Shape};
use crate::lower::scopes::{Place, Way};
use crate::lower::value::{Value, Words, mentions, parts, word_types};
use crate::lower::{Flow, Lowering, Stop};
use crate::types::{Constant, Type};

/// Steps of lowering after which further calls of a user's function share one copy.
const INLINING_BUDGET: usize = 50_000;

/// All that the code of a function depends on.
#[derive(PartialEq, Eq, Hash)]
pub struct InstanceKey {
    function: Constant,
    arguments: Type,
    declared_result: Option<Type>,
    /// With whether the caller ignores `np.errstate`. A pure function needs none of this.
    setting: Option<(std::rc::Rc<crate::Options>, Context, bool)>,
}

/// A function compiled for one key.
#[derive(Clone)]
pub struct Instance {
    function: FunctionId,
    /// `None` while its body is being lowered; recursive calls then rely on the type variable.
    result: Option<Type>,
    result_variable: u32,
    /// A mistake in it, which every call repeats.
    error: Option<Box<crate::Diagnostic>>,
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
            if may_become_equal(&passed, &given)
                && self.join(&Shape::of_type(ty.clone()), &self.shape(argument), Joining::Exact).is_some()
            {
                argument.ty = ty;
            }
        }
    }

    pub(super) fn should_outline(&mut self, callee: &Callee, arguments: &[Value]) -> Flow<bool> {
        let is_closure = |constant: &Constant| matches!(constant, Constant::Closure(_));
        let needs_frames = is_closure(&callee.identity)
            || arguments.iter().any(|argument| mentions(&argument.ty, &mut { is_closure }));
        let is_protected = self.control.is_protected();
        if callee.has_decorator("kernel_math") {
            return Ok(!arguments.iter().all(|argument| self.is_known(argument)));
        }
        let is_recursive = (!callee.source.is_library || callee.has_decorator("outlined"))
            && self.calls.active.iter().map(|call| &**call).any(|(identity, types)| {
                *identity == callee.identity && types.iter().eq(arguments.iter().map(|argument| &argument.ty))
            });
        if is_recursive && (needs_frames || is_protected) {
            let (problem, hint) = match needs_frames {
                true => ("be an inner function or take one", "define the functions at the top of the module"),
                false => ("be called inside `try`", "catch the exception outside the kernel, or return a status"),
            };
            return Err(self.error(
                "unsupported",
                format!("the recursive function `{}` cannot {problem}", callee.name),
                hint,
            ));
        }
        self.findings.is_recursive |= is_recursive;
        let needs_context = self.control.is_handling() && !callee.source.is_library;
        Ok(is_recursive || (self.is_large(callee) && !needs_frames && !is_protected && !needs_context))
    }

    pub(super) fn is_large(&self, callee: &Callee) -> bool {
        callee.has_decorator("outlined")
            || self.calls.inlined_steps.get(&callee.identity).is_some_and(|&steps| steps > INLINING_BUDGET)
    }

    pub(super) fn call_outlined(&mut self, callee: Callee, arguments: Vec<Value>) -> Flow<Value> {
        let is_pure = callee.has_decorator("kernel_math");
        let arguments = Value::tuple(arguments);
        if !is_pure {
            self.note_shared(&arguments);
            self.lose_origins(&arguments);
        }
        let options = callee.options.clone().unwrap_or_else(|| self.frame().options.clone());
        let key = self.persistent.places.of(Way::Instance(InstanceKey {
            function: callee.identity.clone(),
            arguments: arguments.ty.clone(),
            declared_result: callee.result.clone(),
            setting: (!is_pure).then_some((options, self.control.context, self.frame().ignores_float_errors)),
        }));
        if !self.calls.instances.contains_key(&key) {
            self.compile_instance(key, callee, &arguments.ty, is_pure)?;
        }
        let instance = self.calls.instances[&key].clone();
        if let Some(error) = instance.error {
            return Err(Stop::Error(error));
        }
        let ty = instance.result.unwrap_or_else(|| self.persistent.type_variables.read(instance.result_variable));
        let mut words = arguments.words;
        if !is_pure {
            let depth = self.calls.depth.unwrap_or_else(|| self.values.int(0));
            let limit = self.values.int(RECURSION_LIMIT as i64);
            let has_room = self.values.less(depth, limit);
            self.check(has_room, "RecursionError", "maximum recursion depth exceeded", &[])?;
            words.push(self.values.with_constant(ir::Op::Add, depth, 1));
        }
        let results = self.fresh_words(&ty);
        self.append(Kind::Call(instance.function), &words, &results);
        if ty == Type::Never {
            return Err(self.raise(Exception::builtin(
                "RuntimeError",
                "a function that cannot return has returned",
                &[],
            )));
        }
        Ok(self.assemble(&ty, &results))
    }

    fn compile_instance(&mut self, key: Place, callee: Callee, argument_types: &Type, is_pure: bool) -> Flow<()> {
        let (function, label) = (FunctionId(self.functions.len()), self.values.new_label());
        let result_variable = self.persistent.type_variables.at(key);
        self.calls.instances.insert(key, Instance { function, result: None, result_variable, error: None });
        let words = self.fresh_words(argument_types);
        let call_depth = self.values.anchored(Primitive::I64);
        let parameters = words.iter().copied().chain((!is_pure).then_some(call_depth)).collect();
        self.functions.push(ir::Function {
            name: callee.name.clone(),
            parameters,
            results: Vec::new(),
            label,
            body: Vec::new(),
            pure: is_pure,
        });
        let arguments = self.assemble(argument_types, &words).parts();

        let outer_calls = (std::mem::take(&mut self.calls.active), self.calls.depth.replace(call_depth));
        let place = self.scopes.move_to(self.scopes.current(), key);
        let outcome = self.in_own_function(|this| {
            let value = this.inline(callee, arguments, None)?;
            this.return_from_instance(&value, result_variable, label)
        });
        self.scopes.move_to(self.scopes.current(), place);
        (self.calls.active, self.calls.depth) = outer_calls;
        let ((body, result), error) = match outcome {
            Err(Stop::Error(error)) => (Default::default(), Some(error)),
            other => (other?, None),
        };
        let result = result.unwrap_or_else(|| self.persistent.type_variables.read(result_variable));
        if is_pure && body.iter().any(|instruction| instruction.any(&mut |inner| self.has_effect(inner))) {
            return Err(self.library_error(format!(
                "`{}` is marked as pure, but can raise or uses memory",
                self.functions[function.0].name
            )));
        }
        self.functions[function.0].results =
            word_types(&result).into_iter().map(|(primitive, _)| primitive.into()).collect();
        self.functions[function.0].body = body;
        self.calls.instances.insert(key, Instance { function, result: Some(result), result_variable, error });
        Ok(())
    }

    fn return_from_instance(&mut self, value: &Value, result_variable: u32, label: ir::Label) -> Flow<Type> {
        self.require_exportable(&value.ty, "the result of a recursive function")?;
        self.lose_origins(value);
        let shape: Shape = self.shape(value);
        let is_held = self.widen_variable(result_variable, &shape).is_some();
        let ty = self.persistent.type_variables.read(result_variable);
        if !is_held {
            return Err(self.mismatch("the result", &[ty, shape.ty]));
        }
        let words: Words = self.convert(value, &ty)?.words;
        self.jump(label, &words);
        Ok(ty)
    }

    fn has_effect(&self, instruction: &Instruction) -> bool {
        match instruction.kind {
            Kind::Call(callee) => !self.functions[callee.0].pure,
            Kind::Jump(_) | Kind::Block(..) | Kind::If(..) | Kind::Loop(_) => false,
            _ => true,
        }
    }
}
