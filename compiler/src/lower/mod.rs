//! Infers types and builds the IR in one walk, by running the program on symbolic values.
//!
//! Calls are inlined, and whatever is known while compiling is evaluated on the spot, so a branch
//! that types decide costs nothing and its other side is never compiled. That is what lets the
//! library be ordinary Python. Where paths meet, [`join`] finds a type for each variable, which may
//! be a union; a loop is lowered again until the types at its head settle, and the whole kernel
//! until its type variables do.

mod arrays;
mod attributes;
mod calls;
mod classes;
mod convert;
mod dtypes;
mod entry;
mod expressions;
mod extension;
mod findings;
mod flow;
mod formatting;
mod frames;
mod identity;
mod instances;
mod intrinsics;
mod join;
mod names;
mod operators;
mod rounds;
mod scopes;
mod statements;
mod type_variables;
mod unions;
mod value;
mod wide_ints;

pub use findings::Lowered;
pub use rounds::{infer, lower};

use self::arrays::Arrays;
use self::calls::Calls;
use self::findings::Findings;
use self::flow::Control;
use self::identity::Identities;
use self::instances::Instances;
use self::join::Fits;
use self::names::Globals;
use self::rounds::Persistent;
use self::scopes::Scopes;
use self::unions::Unions;
use crate::ir::{self, Body, Builder, Values};
use crate::source::{Site, Sites};
use crate::{Diagnostic, Request, Resolver};

/// Expressions evaluated in one compilation, counting every inlined call and every retry.
const STEP_LIMIT: usize = 4_000_000;
const VALUE_LIMIT: usize = 400_000;
/// The stack that one step may take before the next.
const STEP_STACK_BYTES: usize = 3 << 19;

/// Longer text is put together when the kernel runs, where it counts against the memory limit.
const FOLDED_TEXT_LIMIT: usize = 4096;

/// Why lowering cannot go on along the current path.
enum Stop {
    /// The path raised or jumped away. The body being written is complete.
    Diverged,
    Error(Box<Diagnostic>),
}

type Flow<T> = Result<T, Stop>;

/// Each part keeps its own state private to the module that defines it.
struct Lowering<'a> {
    resolver: &'a mut dyn Resolver,
    request: &'a Request,
    persistent: &'a mut Persistent,
    values: Values,
    sites: Sites,
    functions: Vec<ir::Function>,
    /// The code that is being written.
    body: Body,
    stack_start: usize,
    scopes: Scopes,
    control: Control,
    calls: Calls,
    globals: Globals,
    guesses: intrinsics::Guesses,
    arrays: Arrays,
    identities: Identities,
    instances: Instances,
    fits: Fits,
    unions: Unions,
    findings: Findings,
}

impl Builder for Lowering<'_> {
    fn values(&mut self) -> &mut Values {
        &mut self.values
    }

    fn body(&mut self) -> &mut Body {
        &mut self.body
    }
}

impl<'a> Lowering<'a> {
    fn new(resolver: &'a mut dyn Resolver, request: &'a Request, persistent: &'a mut Persistent) -> Self {
        let (values, sites, functions, body, findings) = Default::default();
        let (scopes, control, calls, globals, arrays, identities, fits, unions) = Default::default();
        Self {
            resolver,
            request,
            persistent,
            values,
            sites,
            functions,
            body,
            stack_start: stack_position(),
            scopes,
            control,
            calls,
            globals,
            guesses: Default::default(),
            arrays,
            identities,
            instances: Instances::default(),
            fits,
            unions,
            findings,
        }
    }

    fn diagnostic(&self, site: Site, code: &'static str, message: String, hint: String) -> Diagnostic {
        Diagnostic { code, message, hint, trace: self.sites.trace(site) }
    }

    fn error(&self, code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Stop {
        Stop::Error(Box::new(self.diagnostic(self.values.site, code, message.into(), hint.into())))
    }

    /// A mistake that no user's code should be able to cause.
    fn library_error(&self, message: impl Into<String>) -> Stop {
        let place = self.sites.library_location(self.values.site);
        let place = place.map(|place| format!(" ({}, line {})", place.filename, place.line)).unwrap_or_default();
        self.error("library", message.into() + &place, "these arguments are not supported here; check their types")
    }

    /// Refuses to go on beyond a budget, or without so much stack left.
    fn require_room(&self, stack_bytes: usize) -> Flow<()> {
        let is_too_deep = self.stack_start.abs_diff(stack_position()) + stack_bytes > crate::STACK_BYTES;
        if self.persistent.steps > STEP_LIMIT || self.values.len() > VALUE_LIMIT || is_too_deep {
            let hint = "split the kernel, or nest its loops and calls less deeply";
            return Err(self.error("limit", "this kernel exceeds the limit on the work of compiling it", hint));
        }
        Ok(())
    }

    /// Runs one step of the walk, within the budgets.
    fn step<T>(&mut self, run: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.persistent.steps += 1;
        self.require_room(STEP_STACK_BYTES)?;
        // A step may look at no value, and takes about as long as this many looks.
        self.values.watch.count(16);
        run(self)
    }
}

fn stack_position() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

/// Turns divergence into `None`, and passes errors on.
fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(error) => Err(error),
    }
}
