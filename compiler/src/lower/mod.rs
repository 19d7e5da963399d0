//! Infers types and builds the IR in one walk, by running the program on symbolic values.
//!
//! Calls are inlined, and whatever is known while compiling is evaluated on the spot, so a branch
//! that types decide costs nothing and its other side is never compiled. That is what lets the
//! library be ordinary Python. Where paths meet, [`join`] finds one type for each variable; a loop
//! is lowered again until the types at its head settle, and the whole kernel until its type
//! variables do.

mod arrays;
mod attributes;
mod calls;
mod classes;
mod dtypes;
mod entry;
mod expressions;
mod extension;
mod finish;
mod flow;
mod formatting;
mod frame;
mod identity;
mod intrinsics;
mod join;
mod names;
mod operators;
mod statements;
mod type_variables;
mod value;
mod wide_ints;

use rustc_hash::{FxHashMap, FxHashSet};

pub use entry::{infer, lower};
pub use finish::Lowered;

use self::arrays::Origin;
use self::calls::{Callee, Closure, Instance};
use self::flow::{Consumer, Exception, GeneratorState, Handling, Protection, Target, Watch};
use self::frame::{Frame, FrameId, Slot};
use self::identity::Identity;
use self::join::Fit;
use self::type_variables::TypeVariables;
use self::value::Value;
use crate::ir::{self, Body, Builder, Values};
use crate::source::{Site, Sites, Span};
use crate::types::{Constant, DType, Name, ObjectId, Scalar, Type};
use crate::{Assumptions, Diagnostic, FloatErrors, InputId, Request, Resolver};

/// Expressions evaluated in one compilation, counting every inlined call and every retry.
const STEP_LIMIT: usize = 4_000_000;
const VALUE_LIMIT: usize = 400_000;
/// Expressions, statements and calls that are open at once.
const NESTING_LIMIT: usize = 6_000;

/// Longer text is put together when the kernel runs, where it counts against the memory limit.
const FOLDED_TEXT_LIMIT: usize = 4096;

/// Why lowering cannot go on along the current path.
enum Stop {
    /// The path raised or jumped away. The body being written is complete.
    Diverged,
    Error(Box<Diagnostic>),
}

type Flow<T> = Result<T, Stop>;

#[derive(Clone)]
enum Stored {
    Number(Scalar),
    Other(DType),
}

/// A use of a host routine, before types have settled.
struct RoutineUse {
    name: Name,
    arguments: Vec<Type>,
    result: Type,
    site: Site,
}

/// What survives from one round of lowering to the next.
#[derive(Default)]
struct Persistent {
    type_variables: TypeVariables,
    host_functions: FxHashMap<ObjectId, Callee>,
    /// Numbered by where they are made, so that a type which mentions one is the same in each retry.
    closure_numbers: FxHashMap<u64, u32>,
    steps: usize,
    /// The handlers that have turned out to need their exception.
    copied_handlers: FxHashSet<u64>,
    /// Whether the kernel applies `is` to arrays, and the rank and item size of each view that it cannot follow.
    compares_arrays: bool,
    lost_views: FxHashSet<(usize, usize)>,
    /// One of the last three has changed since this round relied on it.
    is_stale: bool,
}

/// What lowering adds to the module besides code. A retry discards the tail of the last two.
#[derive(Default)]
struct Findings {
    failures: Vec<Exception>,
    /// How many ways to raise AttributeError have been lowered, caught or not.
    attribute_errors: usize,
    assumptions: Assumptions,
    routines: Vec<RoutineUse>,
    constants: Vec<u8>,
    constant_offsets: FxHashMap<Vec<u8>, u32>,
    /// Each with its type as the embedder gave it.
    inputs: Vec<(InputId, Type, Value)>,
    /// For the buffer of each array argument, the common type of what is stored in it.
    stored: FxHashMap<ir::Value, Option<Stored>>,
    /// How many arrays are among the arguments and the hidden inputs so far, outside containers.
    lent_arrays: usize,
    is_recursive: bool,
    /// The embedder's numbers for the item types of empty containers, with their type variables.
    given_variables: Vec<(u32, u32)>,
    /// The longest text dtype that was loaded within the map being built.
    longest_text: Option<DType>,
    warnings: Vec<Diagnostic>,
    /// The user's variables where they are assigned and, if they are to be shown, the expressions, which have no name.
    typed_places: Vec<(Site, Option<Name>, Type)>,
    /// Where each of the user's variables was last given each type, also in attempts that were abandoned.
    assignments: FxHashMap<(Name, Type), Site>,
}

/// The state of the IR function that is being written.
#[derive(Default)]
struct FunctionState {
    body: Body,
    /// The variables of every open frame.
    variables: Vec<Slot>,
    targets: Vec<Target>,
    consumers: Vec<Consumer>,
    protections: Vec<Protection>,
    handling: Vec<Handling>,
    /// The calls being inlined, outermost first.
    active_calls: Vec<(Constant, Vec<Type>)>,
    /// How many calls that were not inlined are beneath this function; `None` in the entry point.
    call_depth: Option<ir::Value>,
    /// How many run-time branches and loops enclose the current point, and how many of them are loops.
    branch_depth: usize,
    loop_depth: usize,
    /// When the innermost of those loops began.
    loop_start: Option<ir::Mark>,
    /// Whether one of them is a `prange` whose iterations are taken to be independent.
    is_in_prange: bool,
}

struct Lowering<'a> {
    resolver: &'a mut dyn Resolver,
    request: &'a Request,
    persistent: &'a mut Persistent,
    values: Values,
    sites: Sites,
    functions: Vec<ir::Function>,
    function: FunctionState,
    findings: Findings,
    frames: Vec<Frame>,
    frame: FrameId,
    span: Span,
    nesting: usize,
    /// The modes of `np.errstate` at the current point.
    float_errors: FloatErrors,
    /// The code of each `Kind::Pending`.
    patches: Vec<Body>,
    closures: FxHashMap<u32, Closure>,
    generators: Vec<GeneratorState>,
    watches: Vec<Watch>,
    /// While a watch begins, the positions of the variables that inner functions have read.
    captures_read: Option<Vec<usize>>,
    identities: FxHashMap<ir::Value, Identity>,
    array_origins: FxHashMap<ir::Value, Origin>,
    /// How many new objects `identities` has been told of.
    made_count: i64,
    instances: FxHashMap<u64, Instance>,
    inlined_steps: FxHashMap<Constant, usize>,
    library_constants: FxHashMap<Name, Value>,
    /// For a Python number that is one of several literals, the NumPy types that hold them all.
    fits: FxHashMap<ir::Value, Fit>,
    /// How often such knowledge has decided a type.
    narrowings: usize,
    /// How many ways to raise have been lowered, caught or not.
    raise_count: usize,
    /// The real strides behind the placeholders that a map returns.
    map_strides: FxHashMap<ir::Value, ir::Value>,
    /// A mistake found in a branch while types were provisional. It stands unless they change.
    deferred_error: Option<Box<Diagnostic>>,
}

impl Builder for Lowering<'_> {
    fn values(&mut self) -> &mut Values {
        &mut self.values
    }

    fn body(&mut self) -> &mut Body {
        &mut self.function.body
    }
}

impl Lowering<'_> {
    /// Attributes what follows to a span of the current frame.
    fn at(&mut self, span: Span) {
        self.span = span;
        self.values.site = self.sites.site(self.frame().scope, span);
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

    /// Runs one step of the walk, within the budgets.
    fn step<T>(&mut self, run: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.persistent.steps += 1;
        if self.persistent.steps > STEP_LIMIT || self.values.len() > VALUE_LIMIT || self.nesting > NESTING_LIMIT {
            let hint = "split the kernel, or nest its loops and calls less deeply";
            return Err(self.error("limit", "this kernel exceeds the limit on the work of compiling it", hint));
        }
        if self.persistent.steps.is_multiple_of(64) && self.resolver.should_stop() {
            return Err(Stop::Error(Box::new(Diagnostic::stopped())));
        }
        self.nesting += 1;
        let result = run(self);
        self.nesting -= 1;
        result
    }
}

/// Turns divergence into `None`, and passes errors on.
fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(error) => Err(error),
    }
}
