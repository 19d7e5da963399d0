//! Finds the code behind a function value.

use crate::library::{self, File, Item};
use crate::lower::scopes::FrameId;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop};
use crate::source::SourceText;
use crate::syntax::{self, SyntaxError};
use crate::types::{Constant, Name, ObjectId, Type};
use crate::{Diagnostic, FunctionKind, Options, Signature};
use std::rc::Rc;
use std::sync::Arc;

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
    /// Whether its caller can take a wide int as the result.
    pub returns_wide: bool,
    /// For a generator, the frame that keeps it in a variable.
    pub holder: Option<FrameId>,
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
            returns_wide: false,
            holder: None,
            item: None,
        }
    }

    pub fn has_decorator(&self, name: &str) -> bool {
        self.item.is_some_and(|item| item.has_decorator(name))
    }
}

impl Lowering<'_> {
    pub(in crate::lower) fn callee(&mut self, function: &Value) -> Flow<Callee> {
        match function.as_constant() {
            Some(Constant::Function(id)) => self.host_function(*id),
            Some(Constant::Closure(number)) if let Some(closure) = self.calls.closures.get(number) => {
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
        self.require_room(syntax::stack_bytes_for(&described.text))?;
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
    pub(in crate::lower) fn closure(&mut self, function: &Arc<syntax::Function>) -> Flow<Value> {
        let defaults = (function.parameters.iter())
            .map(|parameter| parameter.default.as_ref().map(|default| self.expression(default)).transpose())
            .collect::<Flow<_>>()?;
        self.at(function.span);
        // A type that mentions the closure is then the same in each retry.
        let number = self.place().0;
        let frame = self.frame();
        let callee = Callee {
            parent: Some(self.scopes.current()),
            options: Some(Rc::new(Options { locals: Vec::new(), ..(*frame.options).clone() })),
            ..Callee::new(Constant::Closure(number), function.clone(), frame.callee.source.clone(), frame.callee.owner)
        };
        self.calls.closures.insert(number, Closure { callee, defaults });
        Ok(Constant::Closure(number).into())
    }
}
