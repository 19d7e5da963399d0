//! Control flow: branches, loops, iteration and exceptions.

mod branches;
mod carried;
mod exceptions;
mod iteration;
mod loops;
mod running_ahead;

pub(super) use branches::Target;
pub(super) use exceptions::{Exception, Protection};
pub(super) use iteration::{COUNTED, Consumer, GENERATOR, GeneratorState};
pub(super) use loops::LoopExits;
pub(super) use running_ahead::Watch;
