//! Everything that crosses the compiler's boundary: what an embedder asks for, what it must
//! answer, and what it gets back.

pub mod abi;
mod diagnostic;
mod float_errors;
pub mod layout;
mod lineage;
pub mod math;
mod output;
mod request;
mod resolver;
mod routines;
mod short_lengths;
mod stop;

pub use diagnostic::{Diagnostic, Location};
pub use float_errors::FloatErrors;
pub use lineage::{Descent, Lineages, Step};
pub use output::{
    Assumptions, Cause, Compiled, ErrorSite, Generator, GraphBlock, Inference, Memory, RecordLayout, Remark, Routine,
    Sharing, Stage, TypedExpression, TypedSpan,
};
pub use request::{Dialect, Entry, MemoryModel, Options, Overflow, Request, Settings, Signature};
pub use resolver::{Argument, Attributes, Binding, FunctionKind, FunctionSource, InputId, Refusal, Resolver};
pub use routines::{Declaration, Effect, Parameter, Provider, RoutineId};
pub(crate) use short_lengths::Trips;
pub use short_lengths::{KnownLength, SHORT, ShortLengths};
pub use stop::Watch;
pub(crate) use stop::until_stopped;
