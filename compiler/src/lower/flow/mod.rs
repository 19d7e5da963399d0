//! Control flow: branches, loops, iteration and exceptions.

mod branches;
mod carried;
mod chains;
mod exceptions;
mod generators;
mod iteration;
mod loops;
mod trials;

pub(super) use branches::Meeting;
pub(super) use chains::Exception;
pub(super) use generators::{GENERATOR, place_in, place_value};
pub(super) use iteration::{COUNTED, Consumer};
pub(super) use loops::LoopExits;

use self::branches::Target;
use self::chains::Handling;
use self::exceptions::Protection;
use self::generators::Generators;
use super::intrinsics::Derivatives;
use super::{Flow, Lowering, Stop, reached};
use crate::ir::{Body, Instruction, Kind, Label, Mark};
use crate::types::Constant;
use crate::{Diagnostic, FloatErrors};

/// The passes and the emitter recurse into each construct.
const NESTING_LIMIT: usize = 2_200;

/// Where the current point of one IR function lies, and where it may jump.
#[derive(Default)]
pub struct Control {
    pub context: Context,
    pub raises: Raises,
    /// `None` in the entry point, and in the rule of a map.
    pub exit: Option<Exit>,
    /// The frame from which this IR function was first called.
    outside: Option<crate::lower::scopes::FrameId>,
    targets: Vec<Target>,
    /// The code of each `Kind::Pending`.
    patches: Vec<Body>,
    consumers: Vec<Consumer>,
    generators: Generators,
    protections: Vec<Protection>,
    handling: Vec<Handling>,
    /// How many run-time branches and loops enclose the current point.
    branch_depth: usize,
    /// When each of those loops began.
    loops: Vec<Mark>,
    /// Whether the innermost of them has come to the body of a user's loop statement.
    repeats_users_code: bool,
    /// A mistake found in a branch while types were provisional. It stands unless they change.
    deferred_error: Option<Box<Diagnostic>>,
}

/// How a function other than the entry point returns.
#[derive(Clone)]
pub struct Exit {
    pub label: Label,
    /// The type variable of its results.
    pub variable: u32,
    /// It returns exceptions of these classes, since some caller waits for them.
    pub caught: std::rc::Rc<[Constant]>,
}

/// What changes the meaning of the code that a point calls, inlined or not.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Context {
    /// The modes of `np.errstate`.
    pub float_errors: FloatErrors,
    /// Whether it is in a `prange` whose iterations are taken to be independent.
    pub is_in_prange: bool,
    pub derivatives: Derivatives,
}

/// How many ways to raise have been lowered, caught or not.
#[derive(Clone, Copy, Default)]
pub struct Raises {
    pub all: usize,
    pub attribute_errors: usize,
}

impl Control {
    pub fn protection_count(&self) -> usize {
        self.protections.len()
    }

    /// Whether a `try` statement is in force.
    pub fn is_protected(&self) -> bool {
        !self.protections.is_empty() || self.exit.as_ref().is_some_and(|exit| !exit.caught.is_empty())
    }

    pub fn has_handlers(&self) -> bool {
        self.protections.iter().any(Protection::is_handler)
    }

    pub fn is_handling(&self) -> bool {
        !self.handling.is_empty()
    }

    pub fn is_conditional(&self) -> bool {
        self.branch_depth > 0
    }

    pub fn branch_depth(&self) -> usize {
        self.branch_depth
    }

    /// When each loop around the current point began, outermost first.
    pub fn loops(&self) -> &[Mark] {
        &self.loops
    }

    /// Replaces each pending jump with its code, and gives the depth of the body.
    pub fn apply_patches(&mut self, body: &mut Body) -> usize {
        while let Some(&Instruction { kind: Kind::Pending(patch), .. }) = body.last() {
            body.pop();
            body.append(&mut self.patches[patch]);
        }
        body.iter_mut().flat_map(Instruction::bodies_mut).map(|inner| 1 + self.apply_patches(inner)).max().unwrap_or(0)
    }
}

impl Lowering<'_> {
    pub(super) fn in_context<T>(&mut self, context: Context, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.control.context, context);
        let result = run(self);
        self.control.context = outer;
        result
    }

    /// The finished body of the current function, with the outcome of lowering it; or its first mistake.
    pub(super) fn finish_body<T>(&mut self, outcome: Flow<T>) -> Flow<(Body, Option<T>)> {
        if let Some(error) = self.control.deferred_error.take() {
            return Err(Stop::Error(error));
        }
        let (outcome, mut body) = (reached(outcome)?, std::mem::take(&mut self.body));
        if self.control.apply_patches(&mut body) > NESTING_LIMIT {
            let message = format!("with its calls inlined, this exceeds the limit of {NESTING_LIMIT} nested branches");
            return Err(self.error("limit", message, "use a table instead of a long chain of `elif`"));
        }
        Ok((body, outcome))
    }

    /// Lowers the body of another function, which sees none of this one's variables and targets.
    pub(super) fn in_own_function<T>(
        &mut self,
        exit: Exit,
        run: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(Body, Option<T>)> {
        let Control { context, raises, .. } = self.control;
        let outer = std::mem::replace(
            &mut self.control,
            Control { context, raises, exit: Some(exit), outside: Some(self.scopes.current()), ..Control::default() },
        );
        let outer_code = (std::mem::take(&mut self.body), self.scopes.exchange(Default::default()));
        let outcome = run(self);
        let finished = self.finish_body(outcome);
        self.control = Control { raises: self.control.raises, ..outer };
        self.body = outer_code.0;
        self.scopes.exchange(outer_code.1);
        finished
    }
}
