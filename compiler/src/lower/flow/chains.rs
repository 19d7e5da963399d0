//! Exceptions as values, and the chains that `from` and handlers make of them.

use crate::library::names::exception_lineage;
use crate::lower::rounds::Lesson;
use crate::lower::scopes::Place;
use crate::lower::value::{Value, Words};
use crate::lower::{Flow, Lowering};
use crate::source::{Site, Sites, Span};
use crate::syntax::{Expr, ExprKind};
use crate::types::{Class, Constant, HostClassKind, Name, Type};
use crate::{Cause, ErrorSite, MemoryModel};

/// A handler that more places than this lead to is not copied just to give an exception its context.
const COPIED_HANDLER_LIMIT: usize = 32;
/// The links of its chain that an exception keeps when it leaves a function that is not inlined.
const KEPT_LINKS: usize = 2;
const LOST_LINKS: &str = "the earlier exceptions of this chain were raised in a recursion or a shared generator, from \
    which a kernel keeps only the latest three";

#[derive(Clone)]
pub struct Exception {
    pub class: Constant,
    /// A `str.format` template for the details; without it they are the exception's arguments.
    pub template: Option<String>,
    pub details: Vec<Value>,
    pub cause: Cause<Self>,
    pub context: Option<Box<Self>>,
    /// Where it was first raised.
    pub site: Option<Site>,
    /// The variable that its handler gave it. It tells apart two that have the same class and details.
    pub name: Option<Name>,
    /// Whether it was raised in a function that has returned it.
    pub is_returned: bool,
}

pub(super) fn name_of(expr: &Expr) -> Option<Name> {
    if let ExprKind::Name(name) = &expr.kind { Some(name.clone()) } else { None }
}

/// What a running handler or `finally` clause is about.
#[derive(Clone)]
pub enum Handling {
    Known(Exception),
    /// The handler with this key serves all of so many places that raise.
    Shared {
        key: Place,
        raises: usize,
    },
}

impl Exception {
    pub fn new(class: Constant, template: Option<String>, details: Vec<Value>) -> Self {
        Self {
            class,
            template,
            details,
            cause: Cause::Unstated,
            context: None,
            site: None,
            name: None,
            is_returned: false,
        }
    }

    /// One of Python's own, such as `ValueError`.
    pub fn builtin(class: &str, template: &str, details: &[Value]) -> Self {
        Self::new(Constant::Library(format!("builtins.{class}").into()), Some(template.into()), details.into())
    }

    /// Whether it comes from a callback, so that only running tells its class.
    pub fn is_foreign(&self) -> bool {
        matches!(&self.class, Constant::Library(name) if **name == *crate::abi::RAISED_IN_PYTHON)
    }

    /// What a generator gets at its `yield` when it is closed.
    pub fn closing() -> Self {
        Self::builtin("GeneratorExit", "", &[])
    }

    pub fn is_closing(&self) -> bool {
        self.template.as_deref() == Some("") && self.class == Self::closing().class
    }

    /// The object that a function returns for its caller to raise.
    pub fn into_outcome(self) -> Value {
        self.with_links(KEPT_LINKS)
    }

    /// Recursion may make a chain of any length, so beyond so many links there is one that says so.
    fn with_links(mut self, count: usize) -> Value {
        let link = |link: Box<Self>| match count.checked_sub(1) {
            Some(fewer) => link.with_links(fewer),
            None => Self::builtin("NotImplementedError", LOST_LINKS, &[]).into_value(),
        };
        let mut more = Vec::from_iter(self.context.take().map(|context| (".context", link(context))));
        more.extend(self.site.map(|_| (".raised", Value::none())));
        more.extend(match std::mem::replace(&mut self.cause, Cause::Unstated) {
            Cause::Unstated | Cause::Caller => None,
            Cause::Hidden => Some((".link", Value::text("hidden"))),
            Cause::Context => Some((".link", Value::text("context"))),
            Cause::Outer(distance) => Some((".link", Value::text(&distance.to_string()))),
            Cause::Other(cause) => Some((".cause", link(cause))),
        });
        let plain = self.into_value();
        let Some(object) = plain.as_object() else { return plain };
        let own = object.fields.iter().map(|(name, _)| name.clone()).zip(plain.parts());
        Value::object(object.class.clone(), own.chain(more.into_iter().map(|(name, value)| (name.into(), value))))
    }

    /// Puts what a caller is handling at the end of a chain that has come from a function.
    fn end_with(&mut self, handled: &Self) {
        if let Cause::Other(cause) = &mut self.cause
            && cause.is_returned
        {
            cause.end_with(handled);
        }
        match &mut self.context {
            Some(context) => context.end_with(handled),
            None if self.template.as_deref() == Some(LOST_LINKS) => {}
            None => self.context = Some(handled.clone().into()),
        }
    }

    fn has_links_of(&self, other: &Self) -> bool {
        let are_same =
            |a: Option<&Self>, b: Option<&Self>| a.zip(b).map_or(a.is_some() == b.is_some(), |(a, b)| a.is(b));
        std::mem::discriminant(&self.cause) == std::mem::discriminant(&other.cause)
            && are_same(self.cause.other(), other.cause.other())
            && are_same(self.context.as_deref(), other.context.as_deref())
    }

    fn is(&self, other: &Self) -> bool {
        (self.site, &self.class, &self.details) == (other.site, &other.class, &other.details)
    }

    pub fn is_class(constant: &Constant) -> bool {
        match constant {
            Constant::Library(name) => exception_lineage(name).next().is_some(),
            Constant::Class(class) => class.kind == HostClassKind::Exception,
            _ => false,
        }
    }

    /// The object, which keeps a cause that was stated.
    pub fn into_value(self) -> Value {
        let class = match self.class {
            Constant::Class(class) => Class::Host(class),
            Constant::Library(name) => Class::Library(name),
            _ => unreachable!("an exception is made only from an exception class"),
        };
        let cause = match self.cause {
            Cause::Other(cause) => Some(cause),
            Cause::Context => self.context,
            _ => None,
        };
        let template = self.template.map_or(Value::none(), |template| Value::text(&template));
        let fields = [(".details".into(), Value::tuple(self.details)), (".template".into(), template)];
        Value::object(class, fields.into_iter().chain(cause.map(|cause| (".cause".into(), cause.into_value()))))
    }

    pub fn from_value(value: &Value) -> Option<Self> {
        if let Some(class) = value.as_constant().filter(|constant| Self::is_class(constant)) {
            return Some(Self::new(class.clone(), None, Vec::new()));
        }
        let class = match &value.as_object()?.class {
            Class::Host(class) => Constant::Class(class.clone()),
            Class::Library(name) => Constant::Library(name.clone()),
        };
        let template = value.field(".template")?;
        let mut exception = Self::new(class, template.as_text().map(str::to_owned), value.field(".details")?.parts());
        if let Some(cause) = value.field(".cause") {
            exception.cause = Cause::Other(Self::from_value(&cause)?.into());
        } else if let Some(link) = value.field(".link") {
            exception.cause = match link.as_text()? {
                "hidden" => Cause::Hidden,
                "context" => Cause::Context,
                distance => Cause::Outer(distance.parse().ok()?),
            };
        }
        exception.is_returned = value.field(".raised").is_some();
        exception.context = value.field(".context").and_then(|context| Self::from_value(&context)).map(Box::new);
        Some(exception)
    }

    /// Its details, then those of a cause of its own, and then those of its context.
    pub fn all_details(&self) -> Vec<Value> {
        let linked = self.cause.other().into_iter().chain(self.context.as_deref());
        self.details.iter().cloned().chain(linked.flat_map(Self::all_details)).collect()
    }

    pub fn describe(&self, sites: &Sites, resolve: &dyn Fn(&Type) -> Type) -> ErrorSite {
        ErrorSite {
            class: self.class.clone(),
            details: self.details.iter().map(|detail| resolve(&detail.ty)).collect(),
            template: self.template.clone(),
            trace: sites.trace(self.site.unwrap_or_default()),
            cause: self.cause.map(|cause| cause.describe(sites, resolve)),
            context: self.context.as_ref().map(|context| context.describe(sites, resolve).into()),
        }
    }
}

impl Lowering<'_> {
    /// The exception that is being handled here. A shared handler does not know it, and is copied in the next round.
    fn handled_exception(&mut self, is_needed: bool) -> Option<Exception> {
        match *self.control.handling.last()? {
            Handling::Known(ref exception) => Some(exception.clone()),
            Handling::Shared { key, raises } => {
                if is_needed || raises <= COPIED_HANDLER_LIMIT {
                    self.persistent.learn(Lesson::CopiedHandler(key));
                }
                None
            }
        }
    }

    /// The exception as it is raised from here for the first time.
    pub(super) fn chained(&mut self, mut exception: Exception) -> Exception {
        if exception.site.is_none() {
            exception.site = Some(self.values.site);
            if exception.context.is_none() || exception.is_returned {
                self.handled_exception(false).inspect(|handled| exception.end_with(handled));
            }
        }
        exception
    }

    /// Refuses to catch an exception whose chain has changed within one of the first so many handlers, which have it too.
    /// Whether they would see the old chain or the new one would depend on the path.
    pub(super) fn require_same_chains(&self, caught: &Exception, handlers: usize) -> Flow<()> {
        for link in std::iter::successors(Some(caught), |link| link.context.as_deref()) {
            let newest = self.control.handling.iter().take(handlers).rev().find_map(|handling| match handling {
                Handling::Known(known) if known.is(link) => Some(known),
                _ => None,
            });
            if newest.is_some_and(|known| !known.has_links_of(link)) {
                let message = "a kernel cannot give an exception another cause or context and then catch it within its \
                    own handler";
                return Err(self.error("unsupported", message, "raise a new exception there"));
            }
        }
        Ok(())
    }

    /// The exception that an expression gives, with its chain if it is one that is being handled.
    fn raised_value(&mut self, value: &Value, expr: &Expr) -> Flow<Exception> {
        let open = self.control.handling.iter().filter_map(|handling| match handling {
            Handling::Known(known) => Some(known),
            Handling::Shared { .. } => None,
        });
        let alike = open.clone().filter(|&known| known.clone().into_value() == *value);
        // A new exception may look just like one that is being handled.
        let (is_new, name) = (matches!(expr.kind, ExprKind::Call { .. }), name_of(expr));
        let handled = alike.max_by_key(|known| name.is_some() && known.name == name);
        // If it has been raised again since, its innermost handler has its newest chain.
        let handled = handled.and_then(|handled| open.rev().find(|known| known.is(handled))).cloned();
        let new = || Exception::from_value(value);
        if is_new { new().or(handled) } else { handled.or_else(new) }.ok_or_else(|| {
            let message = format!("cannot raise {}", self.describe(&value.ty));
            self.error("raise-type", message, "raise an exception, such as `ValueError(...)`")
        })
    }

    pub(in crate::lower) fn raise_statement(&mut self, exception: Option<&Expr>, cause: Option<&Expr>) -> Flow<()> {
        let span = self.scopes.span();
        let Some(expr) = exception else { return self.raise_again() };
        let value = self.expression(expr)?;
        let given = cause.map(|cause| self.expression(cause)).transpose()?;
        let both: Vec<_> = [value].into_iter().chain(given).collect();
        let raise =
            &mut |this: &mut Self, both: Vec<Value>| this.raise_value((&both[0], expr), both.get(1).zip(cause), span);
        self.each_combination(&both, raise).map(drop)
    }

    fn raise_value(
        &mut self,
        (value, expr): (&Value, &Expr),
        cause: Option<(&Value, &Expr)>,
        span: Span,
    ) -> Flow<Value> {
        let exception = self.raised_value(value, expr)?;
        self.at(span);
        let mut exception = self.chained(exception);
        // One that is raised again gets the handled one as its context, and is cut out of that one's chain.
        if let Some(mut handled) = self.handled_exception(false).filter(|handled| !handled.is(&exception)) {
            let mut link = &mut handled;
            for distance in 1.. {
                if link.context.take_if(|next| next.is(&exception)).is_some() && matches!(link.cause, Cause::Context) {
                    link.cause = Cause::Outer(distance);
                }
                let Some(next) = &mut link.context else { break };
                link = next;
            }
            exception.context = Some(handled.into());
        }
        let Some((cause, expr)) = cause else { return Err(self.raise(exception)) };
        let cause = (!cause.is_none()).then(|| self.raised_value(cause, expr)).transpose()?;
        exception.cause = match (cause, &exception.context) {
            (None, _) => Cause::Hidden,
            (Some(cause), Some(context)) if cause.is(context) && cause.name == context.name => Cause::Context,
            (Some(cause), _) => Cause::Other(cause.into()),
        };
        Err(self.raise(exception))
    }

    /// A bare `raise`.
    fn raise_again(&mut self) -> Flow<()> {
        if let Some(exception) = self.handled_exception(true) {
            return Err(self.raise(exception));
        }
        let mut exception = Exception::builtin("RuntimeError", "No active exception to reraise", &[]);
        let is_borrowed = self.request.settings.memory_model == MemoryModel::Borrowed;
        if !self.calls.is_in_entry_point() || (is_borrowed && self.control.is_protected()) {
            let hint = "pass the exception to this function, or raise it again in the `except` clause";
            return Err(self.error("unsupported", "this bare `raise` cannot reach its caller's exception", hint));
        } else if is_borrowed {
            exception.cause = Cause::Caller;
        }
        Err(self.raise(exception))
    }

    /// Registers a way to fail, and returns it with the words of its details.
    pub(in crate::lower) fn failure(&mut self, mut exception: Exception) -> Flow<(crate::ir::ErrorId, Words)> {
        let details = Value::tuple(exception.all_details());
        self.require_exportable(&details.ty, "an exception")?;
        exception.site.get_or_insert(self.values.site);
        self.findings.failures.push(exception);
        Ok((crate::ir::ErrorId(self.findings.failures.len() as u32 - 1), self.encode(&details.words)))
    }
}
