//! The intermediate representation: structured control flow over floating, hash-consed values.
//!
//! Arithmetic is *pure*: it cannot fail, lives in [`Values`] rather than in a body, and is computed
//! wherever [`crate::analysis::schedule`] finds best. So equal expressions are the same value, unused
//! ones cost nothing, and invariant ones leave loops, all without a pass. Only what reads or writes
//! memory, can fail, or transfers control is an [`Instruction`]; its results are *anchored*.
//!
//! An anchored value is visible to the end of the body that defines it. Values leave a construct
//! only as the arguments of a jump to its label. Every body ends in an instruction that does not
//! fall through. Python's types do not appear here.

mod arithmetic;
mod builder;
mod fold;
mod graph;
mod instruction;
mod marker;
mod operation;
mod overlay;
mod primitive;
mod print;
mod range;
mod resumption;
mod rewrite;
mod simplify;
mod values;
mod verify;

pub use builder::Builder;
pub use instruction::{
    Body, ErrorId, FunctionId, Instruction, Kind, Label, Loop, LoopHints, Map, Operands, Threads, size, walk,
};
pub use marker::{Level, Marker};
pub use operation::Op;
pub use overlay::Overlay;
pub use primitive::{Primitive, Ty};
pub use range::Range;
pub use resumption::{RUNNING, into_machine};
pub use rewrite::Substitution;
pub use values::{Definition, Mark, Origin, SHALLOW, Value, Values};

use crate::abi::CONSTANTS_BUFFER;
use crate::source::Sites;
use crate::types::Name;

/// 2**52 + 2**51, whose low bits take an integer of up to 51 bits.
pub const INTEGER_BIAS: f64 = 6_755_399_441_055_744.0;

pub struct Module {
    pub values: Values,
    /// The entry point comes first.
    pub functions: Vec<Function>,
    /// The function that is exported as [`crate::abi::TASK`].
    pub task: Option<FunctionId>,
    /// The one that is exported as [`crate::abi::RESUME`].
    pub resume: Option<FunctionId>,
    pub sites: Sites,
    /// Whether Python may change containers and records wherever a loop polls.
    pub shares_objects: bool,
    /// Whether it must do without the runtime's wide loops.
    pub is_portable: bool,
}

#[derive(Clone)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Value>,
    pub results: Vec<Ty>,
    /// A jump to this label returns.
    pub label: Label,
    pub body: Body,
    /// It touches no memory and cannot fail, so a call may be moved, shared or dropped.
    pub pure: bool,
    /// Its source is the library's, and the user's frames of its sites are only those of its first call.
    pub is_library: bool,
    /// Its number in [`crate::math`], if the runtime has it too.
    pub math: Option<usize>,
}

impl Module {
    /// Whether the constants are handled as a buffer, rather than only through lookups.
    pub fn uses_constants_buffer(&self) -> bool {
        let is_constants = |&value: &Value| {
            self.values.primitive(value) == Primitive::Buffer && self.values.bits(value) == Some(CONSTANTS_BUFFER)
        };
        let mut instructions = self.functions.iter().flat_map(|function| &function.body);
        instructions.any(|instruction| instruction.any(&mut |inner| inner.arguments.iter().any(is_constants)))
    }
}
