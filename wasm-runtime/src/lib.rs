//! Runs compiled kernels in Wasmtime on borrowed buffers.
//!
//! This crate knows nothing of CPython or of Python's syntax. It trusts no module: every handle,
//! slot and extent that a module names is checked, so a miscompiled kernel can give a wrong answer
//! but cannot touch memory that was not lent to it.
//!
//! An embedder makes a [`Program`] from what the compiler produced, writes the arguments into a
//! [`Frame`], and calls [`Program::run`].

#[allow(unsafe_code)]
pub mod c_functions;
mod cache;
mod effort;
#[allow(unsafe_code)]
mod engine;
mod failure;
mod frame;
mod imports;
mod inspect;
#[allow(unsafe_code)]
mod instance;
mod limits;
mod memory;
pub mod profiling;
mod program;
pub mod random;
mod resident;
mod routines;
mod scan;
#[allow(unsafe_code)]
mod system;
pub mod threads;

pub use cache::{Cache, Contents};
pub use effort::least_compile_time;
pub use failure::Failure;
pub use frame::{Arguments, Borrowing, Frame, Geometry, Target};
pub use kernbox_wide::width;
pub use limits::Limits;
pub use memory::{Block, Buffers, Keeper, LastingTable, Origin, Owner};
pub use program::{LastingCall, Outcome, Program};
pub use routines::{Embedder, RoutineCall, Table, TaskRoutines};
pub use system::{Descriptor, forks, signals, stack};
