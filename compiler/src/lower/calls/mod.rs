//! Calls: finding the callee, binding its arguments, and inlining or outlining it.

mod arguments;
mod choices;
mod classes;
mod declared;
mod inline;
mod outline;

use std::rc::Rc;
use std::sync::Arc;

pub(super) use arguments::Arguments;
pub(super) use choices::CHOICE;
pub(super) use outline::Instance;

use super::flow::Exception;
use super::frame::FrameId;
use super::value::Value;
use super::{Flow, Lowering, Stop, intrinsics};
use crate::library::{self, File, Item, ItemKind, names};
use crate::source::SourceText;
use crate::syntax::{self, SyntaxError};
use crate::types::{Class, Constant, Name, ObjectId, Type};
use crate::{Diagnostic, FunctionKind, Options, Signature};

const PARTIAL: &str = "functools.partial";

/// Where a function's global names are looked up.
#[derive(Clone, Copy)]
pub enum Owner {
    Host(ObjectId),
    Library(File),
}

#[derive(Clone)]
pub struct Callee {
    pub identity: Constant,
    pub name: Name,
    pub function: Arc<syntax::Function>,
    pub source: Arc<SourceText>,
    pub owner: Owner,
    /// The frame in which an inner function was defined.
    pub parent: Option<FrameId>,
    /// `None` to take the caller's.
    pub options: Option<Rc<Options>>,
    pub kind: FunctionKind,
    pub signatures: Rc<[Signature]>,
    /// The declared type of the result, once a signature has been chosen.
    pub result: Option<Type>,
    /// Whether the variables are read after the call has returned.
    pub keeps_variables: bool,
    pub item: Option<&'static Item>,
}

#[derive(Clone)]
pub struct Closure {
    pub callee: Callee,
    /// One for each parameter.
    pub defaults: Vec<Option<Value>>,
}

impl Callee {
    fn new(identity: Constant, function: Arc<syntax::Function>, source: Arc<SourceText>, owner: Owner) -> Self {
        Self {
            identity,
            name: function.name.clone(),
            keeps_variables: function.has_closures,
            function,
            source,
            owner,
            parent: None,
            options: None,
            kind: FunctionKind::Plain,
            signatures: Rc::new([]),
            result: None,
            item: None,
        }
    }

    fn has_decorator(&self, name: &str) -> bool {
        self.item.is_some_and(|item| item.has_decorator(name))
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
    pub(super) fn call(&mut self, function: &Value, mut arguments: Arguments) -> Flow<Value> {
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
                Ok(Exception { class: class.clone(), template: None, details: arguments.positional }.into_value())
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
            Type::Object(_) if function.is_instance_of(CHOICE) => self.call_choice(function, 0, &arguments),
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
        if callee.kind == FunctionKind::Elementwise {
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
        self.share_item_types(&callee, &mut arguments);
        if callee.function.is_generator {
            return Ok(self.generator(callee.identity.into(), arguments));
        }
        if self.should_outline(&callee, &arguments)? {
            return self.call_outlined(callee, arguments);
        }
        self.inline(callee, arguments, None)
    }

    fn call_ufunc(&mut self, function: &Value, callee: Callee, mut arguments: Arguments) -> Flow<Value> {
        for operand in &mut arguments.positional {
            *operand = self.operand(operand)?;
        }
        let inputs = &arguments.positional;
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
            let scalars = if callee.source.is_library { scalars } else { this.as_ufunc_elements(scalars)? };
            let result = this.invoke(callee.clone(), scalars)?;
            Ok(match result.as_scalar() {
                Some(scalar) if !callee.source.is_library => {
                    Value::scalar(crate::types::Scalar::numpy(scalar.number), &result.words)
                }
                _ => result,
            })
        })
    }

    pub(super) fn callee(&mut self, function: &Value) -> Flow<Callee> {
        match function.as_constant() {
            Some(Constant::Function(id)) => self.host_function(*id),
            Some(Constant::Closure(number)) if let Some(closure) = self.closures.get(number) => {
                Ok(closure.callee.clone())
            }
            Some(Constant::Library(name)) if let Some(item) = library::index().named(name) => {
                let (source, parsed) = item.parsed();
                let function = parsed.clone().map_err(|error| {
                    let place = source.locate(&item.name, error.span);
                    self.library_error(format!("{} ({}, line {})", error.message, place.filename, place.line))
                })?;
                let kind = if item.has_decorator("ufunc") { FunctionKind::Elementwise } else { FunctionKind::Plain };
                let name = item.name.rsplit('.').next().unwrap_or_default().into();
                let callee = Callee::new(
                    Constant::Library(item.name.clone()),
                    function,
                    source.clone(),
                    Owner::Library(item.file),
                );
                Ok(Callee { name, kind, item: Some(item), ..callee })
            }
            _ => Err(self.not_callable(function)),
        }
    }

    fn host_function(&mut self, id: ObjectId) -> Flow<Callee> {
        if let Some(known) = self.persistent.host_functions.get(&id) {
            return Ok(known.clone());
        }
        let answer = self.resolver.function(id);
        let described = answer.map_err(|refusal| self.refused(refusal))?;
        let source = Arc::new(SourceText::new(described.filename, described.first_line, described.text, false));
        let function = syntax::parse_function(&source.text).map_err(|SyntaxError { code, message, hint, span }| {
            let mut trace = self.sites.trace(self.values.site);
            trace.push(source.locate(&described.name, span));
            Stop::Error(Box::new(Diagnostic { code, message, hint, trace }))
        })?;
        let callee = Callee {
            name: described.name,
            options: described.options.map(Rc::new),
            kind: described.kind,
            signatures: described.signatures.into(),
            ..Callee::new(Constant::Function(id), function, source, Owner::Host(id))
        };
        self.persistent.host_functions.insert(id, callee.clone());
        Ok(callee)
    }

    /// The value of an inner `def` or a lambda.
    pub(super) fn closure(&mut self, function: &Arc<syntax::Function>) -> Flow<Value> {
        let defaults = (function.parameters.iter())
            .map(|parameter| parameter.default.as_ref().map(|default| self.expression(default)).transpose())
            .collect::<Flow<_>>()?;
        self.at(function.span);
        let (path, next) = (self.path(), self.persistent.closure_numbers.len() as u32);
        let number = *self.persistent.closure_numbers.entry(path).or_insert(next);
        let frame = self.frame();
        let callee = Callee {
            parent: Some(self.frame),
            options: Some(Rc::new(Options { locals: Vec::new(), ..(*frame.options).clone() })),
            ..Callee::new(Constant::Closure(number), function.clone(), frame.callee.source.clone(), frame.callee.owner)
        };
        self.closures.insert(number, Closure { callee, defaults });
        Ok(Constant::Closure(number).into())
    }
}
