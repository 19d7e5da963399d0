//! Control flow: branches, loops, iteration and exceptions.

mod branches;
mod carried;
mod exceptions;
mod iteration;
mod loops;

pub(super) use branches::Target;
pub(super) use exceptions::{Exception, Protection};
pub(super) use iteration::{COUNTED, Consumer, GENERATOR, GeneratorState};
pub(super) use loops::LoopExits;
