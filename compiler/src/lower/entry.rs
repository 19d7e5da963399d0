//! The entry point of a module, and the rounds in which it is lowered.

use rustc_hash::FxHashMap;

use super::arrays::{Array, Origin, arrays_in};
use super::calls::{CHOICE, PARTIAL};
use super::finish::Lowered;
use super::flow::GENERATOR;
use super::frame::{FrameId, hash_of};
use super::value::{Value, mentions, parts};
use super::{Findings, Flow, FunctionState, Lowering, Persistent, Stop, reached};
use crate::ir::{self, Body, Builder, Values};
use crate::source::{Sites, Span};
use crate::types::{Class, Constant, Type};
use crate::{Diagnostic, Entry, Inference, MemoryModel, Request, Resolver};

/// Each round widens some type variable, and real kernels need two or three.
const ROUND_LIMIT: usize = 50;
/// Wasm allows a function this many parameters, and as many results.
const WORD_LIMIT: usize = 1000;

pub fn lower(request: &Request, resolver: &mut dyn Resolver) -> Result<Lowered, Diagnostic> {
    let mut persistent = Persistent::default();
    for round in 1.. {
        let mut lowering = Lowering::new(resolver, request, &mut persistent);
        let outcome = lowering.entry_point(request);
        let is_stale =
            lowering.persistent.type_variables.finish_round() | std::mem::take(&mut lowering.persistent.is_stale);
        if is_stale && round < ROUND_LIMIT {
            continue;
        }
        return match (lowering.deferred_error.take(), outcome) {
            (Some(error), _) | (None, Err(Stop::Error(error))) => Err(*error),
            (None, Ok(signature)) if round < ROUND_LIMIT => Ok(lowering.finish(signature)),
            (None, _) => Err(Diagnostic {
                code: "limit",
                message: "the types of this kernel's containers or recursive calls do not settle".into(),
                hint: "keep each container and each function's result to one type".into(),
                trace: Vec::new(),
            }),
        };
    }
    unreachable!("the last round returns")
}

pub fn infer(request: &Request, resolver: &mut dyn Resolver) -> Result<Inference, Diagnostic> {
    let mut request = request.clone();
    // Without its outputs, the loop of a ufunc gives the result for one element.
    if let Entry::Elementwise { outputs } = &mut request.entry {
        request.arguments.truncate(request.arguments.len() - std::mem::take(outputs));
    }
    lower(&request, resolver).map(|lowered| Inference { result: lowered.compiled.result, stored: lowered.stored })
}

impl<'a> Lowering<'a> {
    fn new(resolver: &'a mut dyn Resolver, request: &'a Request, persistent: &'a mut Persistent) -> Self {
        Self {
            resolver,
            request,
            persistent,
            values: Values::default(),
            sites: Sites::default(),
            functions: Vec::new(),
            function: FunctionState::default(),
            findings: Findings::default(),
            frames: Vec::new(),
            frame: FrameId::default(),
            span: Span::default(),
            nesting: 0,
            float_errors: request.float_errors,
            patches: Vec::new(),
            closures: FxHashMap::default(),
            generators: Vec::new(),
            watches: Vec::new(),
            captures_read: None,
            identities: FxHashMap::default(),
            array_origins: FxHashMap::default(),
            made_count: 0,
            instances: FxHashMap::default(),
            inlined_steps: FxHashMap::default(),
            library_constants: FxHashMap::default(),
            fits: FxHashMap::default(),
            narrowings: 0,
            raise_count: 0,
            map_strides: FxHashMap::default(),
            deferred_error: None,
        }
    }

    /// Returns the arguments and the type of the result.
    fn entry_point(&mut self, request: &Request) -> Flow<(Vec<Value>, Type)> {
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
        });
        let arguments: Vec<_> = request.arguments.iter().map(|ty| self.entry_parameter(ty)).collect();
        self.findings.stored = arguments.iter().filter_map(Array::of).map(|array| (array.buffer, None)).collect();
        let heading = Span { end: callee.function.span.start + 3, ..callee.function.span };
        let outcome = self.evaluate_outside(&callee.clone(), |this| {
            // What wraps the kernel is blamed on its `def`, but is no frame of a traceback.
            this.at(heading);
            this.sites.mark_as_wrapper(this.frame().scope);
            let result = match &request.entry {
                Entry::Call { signature } => {
                    let arguments = match signature {
                        Some(signature) => this.apply_signature(&mut callee, signature, arguments.clone())?,
                        None => arguments.clone(),
                    };
                    let is_iterated =
                        callee.function.is_generator && request.settings.memory_model == MemoryModel::Borrowed;
                    let result = this.invoke(callee, arguments)?;
                    if is_iterated {
                        this.call_hook("hand_over_items", vec![result])?
                    } else {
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
            this.require_exportable(&result.ty, "a kernel's result")?;
            let mut words = this.encode(&result.words);
            if request.settings.memory_model == MemoryModel::Borrowed {
                this.encode_origins(&result, &mut words);
            }
            if words.len().max(this.functions[0].parameters.len()) > WORD_LIMIT {
                let message = format!("the arguments or the result exceed the limit of {WORD_LIMIT} separate numbers");
                return Err(this.error("limit", message, "use an array instead of a long tuple"));
            }
            this.functions[0].results = words.iter().map(|&word| this.values.ty(word)).collect();
            this.jump(label, &words);
            Ok(result.ty)
        });
        Ok((arguments, reached(outcome)?.unwrap_or(Type::Never)))
    }

    /// Adds parameters to the entry point for a value of this type.
    pub(super) fn entry_parameter(&mut self, ty: &Type) -> Value {
        let ty = &ty.map_constants(&mut |constant| {
            let Constant::TypeVariable(given) = *constant else { return constant.clone() };
            let variable = self.persistent.type_variables.at_path(hash_of(("given", given)));
            self.findings.given_variables.push((given, variable));
            Constant::TypeVariable(variable)
        });
        let (encoded, mut value) = self.fresh_encoded(ty, ir::Range::GIVEN);
        self.functions[0].parameters.extend(encoded);
        for (last, array) in arrays_in(ty) {
            let (writable, origin) = (self.values.bool(array.writable), Origin::Lent(self.findings.lent_arrays));
            value.words[last] = self.mark_array(writable, origin).unwrap_or(writable);
            self.findings.lent_arrays += 1;
        }
        value
    }

    /// Refuses a value that has no meaning outside the code that made it.
    pub(super) fn require_exportable(&self, ty: &Type, role: &str) -> Flow<()> {
        fn is_internal(ty: &Type) -> bool {
            let names = [GENERATOR, PARTIAL, CHOICE];
            matches!(ty, Type::Object(object) if matches!(&object.class, Class::Library(name) if names.contains(&&**name)))
                || parts(ty).into_iter().any(|(_, part)| is_internal(part))
        }
        if !self.persistent.type_variables.is_finite(ty) {
            return Err(self.too_deeply_nested(role));
        }
        if is_internal(ty) || mentions(ty, &mut |constant| matches!(constant, Constant::Closure(_))) {
            let hint = "call the function, or make a list of the generator, inside the kernel";
            return Err(self.error(
                "unsupported",
                format!("{role} cannot hold an inner function, a method or a generator"),
                hint,
            ));
        }
        Ok(())
    }
}
