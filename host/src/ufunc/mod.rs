//! Kernels as the loops of real `numpy.ufunc` objects.
//!
//! A ufunc starts with no loops. NumPy's questions about dtypes, identities and core dimensions are
//! passed to its `kernbox._ufuncs.loops.Loops`, which adds loops as they are needed.

mod call;
mod direct;
mod operand;
mod operation;
mod parallel;

pub use call::{call, call_directly, is_plain};
pub use direct::DirectCalls;
pub use operation::Operation;
pub use parallel::thread_obstacle;

pub use crate::ffi::ufunc::numpy_version;
