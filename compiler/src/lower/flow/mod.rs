//! Control flow: branches, loops, iteration and exceptions.

mod branches;
mod carried;
mod chains;
mod exceptions;
mod iteration;
mod loops;
mod running_ahead;

pub(super) use branches::Target;
pub(super) use chains::{Exception, Handling};
pub(super) use exceptions::Protection;
pub(super) use iteration::{COUNTED, Consumer, GENERATOR, GeneratorState};
pub(super) use loops::LoopExits;
pub(super) use running_ahead::Watch;
