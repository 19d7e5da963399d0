//! The entry point of a module.

use super::calls::PARTIAL;
use super::flow::GENERATOR;
use super::rounds::Lesson;
use super::value::{Value, mentions, parts};
use super::{Flow, Lowering, reached};
use crate::ir::{self, Body, Builder};
use crate::source::Span;
use crate::types::{Class, Constant, Type};
use crate::{Entry, MemoryModel, Request};

/// Wasm allows a function this many parameters, and as many results.
const WORD_LIMIT: usize = 1000;

/// Whether a value of a type may have an object of this class within it.
fn holds(ty: &Type, class: &str) -> bool {
    match ty {
        Type::Object(object) if matches!(&object.class, Class::Library(name) if **name == *class) => true,
        Type::Constant(Constant::Type(item)) => holds(item, class),
        _ => parts(ty).into_iter().any(|(_, part)| holds(part, class)),
    }
}

impl Lowering<'_> {
    /// Returns the arguments and the type of the result.
    pub(super) fn entry_point(&mut self, request: &Request) -> Flow<(Vec<Value>, Type)> {
        self.control.context.float_errors = request.float_errors;
        let kernel = Value::from(Constant::Function(request.function));
        let mut callee = self.callee(&kernel)?;
        let label = self.values.new_label();
        self.functions.push(ir::Function {
            name: callee.name.clone(),
            parameters: Vec::new(),
            results: Vec::new(),
            label,
            body: Body::new(),
            pure: false,
            is_library: false,
            math: None,
        });
        let mut arguments = Vec::new();
        let heading = Span { end: callee.function.span.start + 3, ..callee.function.span };
        let outcome = self.evaluate_outside(&callee.clone(), |this| {
            // What wraps the kernel is blamed on its `def`, but is no frame of a traceback.
            this.at(heading);
            this.sites.mark_as_wrapper(this.frame().scope);
            arguments = request.arguments.iter().map(|ty| this.entry_parameter(ty)).collect::<Flow<_>>()?;
            this.arrays.watch_stores(&arguments);
            let result = match &request.entry {
                Entry::Call { signature } => {
                    let arguments = match signature {
                        Some(signature) => this.apply_signature(&mut callee, signature, arguments.clone())?,
                        None => arguments.clone(),
                    };
                    let can_resume = request.settings.memory_model == MemoryModel::Borrowed;
                    if can_resume && (callee.function.is_generator || this.persistent.knows(Lesson::ReturnsGenerator)) {
                        this.generator_for_embedder(&callee, arguments)?
                    } else {
                        let result = this.invoke(callee, arguments)?;
                        let is_generator =
                            |ty: &Type| matches!(ty, Type::Object(it) if it.class == Class::Library(GENERATOR.into()));
                        if can_resume && result.ty.members().iter().all(is_generator) {
                            this.persistent.learn(Lesson::ReturnsGenerator);
                        }
                        this.boxed_result(result)?
                    }
                }
                Entry::Elementwise { outputs: 0 } => {
                    let first = this.int(0);
                    this.call_hook("elementwise_result", vec![kernel, Value::tuple(arguments.clone()), first])?
                }
                Entry::Elementwise { outputs } => {
                    let (inputs, outputs) = arguments.split_at(arguments.len() - outputs);
                    this.call_hook(
                        "elementwise_loop",
                        vec![kernel, Value::tuple(inputs.to_vec()), Value::tuple(outputs.to_vec())],
                    )?
                }
                Entry::Generalized => {
                    this.call_hook("generalized_loop", vec![kernel, Value::tuple(arguments.clone())])?
                }
            };
            if this.findings.generator.is_none() {
                this.require_exportable(&result.ty, "a kernel's result")?;
            }
            let words = match request.settings.memory_model {
                MemoryModel::Borrowed => this.encode_result(&result),
                // In Pyodide a result may share the memory of an argument.
                MemoryModel::Resident if request.settings.portable => this.encode_with_badges(&result),
                MemoryModel::Resident => this.encode(&result.words),
            };
            this.require_few_words(words.len().max(this.functions[0].parameters.len() + this.object_words().len()))?;
            this.functions[0].results = words.iter().map(|&word| this.values.ty(word)).collect();
            this.jump(label, &words);
            Ok(result.ty)
        });
        Ok((arguments, reached(outcome)?.unwrap_or(Type::Never)))
    }

    pub(super) fn require_few_words(&self, count: usize) -> Flow<()> {
        if count <= WORD_LIMIT {
            return Ok(());
        }
        let message = format!("the arguments or the result exceed the limit of {WORD_LIMIT} separate numbers");
        Err(self.error("limit", message, "use an array instead of a long tuple, or instances of a class for a tree"))
    }

    /// Adds parameters to the entry point for a value of this type.
    pub(super) fn entry_parameter(&mut self, ty: &Type) -> Flow<Value> {
        let is_object = &mut |ty: &Type| ty.is_container() || ty.instance_class().is_some();
        match ty {
            _ if is_object(ty) => return self.object_parameter(ty, self.frame().options.dialect),
            Type::Tuple(items) if ty.any(is_object) => {
                return Ok(Value::tuple(
                    items.iter().map(|item| self.entry_parameter(item)).collect::<Flow<Vec<_>>>()?,
                ));
            }
            Type::Object(object) if ty.any(is_object) => {
                let fields = object.fields.iter().map(|(name, ty)| Ok((name.clone(), self.entry_parameter(ty)?)));
                return Ok(Value::object(object.class.clone(), fields.collect::<Flow<Vec<_>>>()?));
            }
            _ => {}
        }
        let (encoded, mut value) = self.fresh_encoded(ty, ir::Origin::Given);
        self.functions[0].parameters.extend(encoded);
        self.mark_lent(&mut value);
        self.note_given_layout(&value);
        Ok(value)
    }

    /// Refuses a value that has no meaning outside the module.
    pub(super) fn require_exportable(&mut self, ty: &Type, role: &str) -> Flow<()> {
        if holds(&self.persistent.type_variables.resolve(ty), GENERATOR) {
            return Err(self.error("unsupported", format!("{role} cannot hold a generator"), "make a list of it"));
        }
        self.require_storable(ty, role)
    }

    /// Refuses a value that has no meaning outside the code that made it.
    pub(super) fn require_storable(&mut self, ty: &Type, role: &str) -> Flow<()> {
        self.require_finished(ty)?;
        if !self.persistent.type_variables.is_finite(ty) {
            return Err(self.too_deeply_nested(role));
        }
        if self.share_generators(ty)
            || holds(ty, PARTIAL)
            || holds(ty, super::instances::SUPER)
            || mentions(ty, &mut |constant| matches!(constant, Constant::Closure(_)))
        {
            let hint = "call it where it is defined, or define it outside the kernel; make a list of an iterator";
            return Err(self.error("unsupported", format!("{role} cannot hold an inner function or a method"), hint));
        }
        Ok(())
    }
}
