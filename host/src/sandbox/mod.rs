//! The native half of `kernbox.sandbox`: kernels that see only copies, and whose every answer is checked.
//!
//! Such a kernel is an ordinary [`crate::dispatch::Dispatcher`] that is marked as sandboxed. It differs in
//! who answers the compiler, in the engine that runs it, and in [`call_in_sandbox`].

mod call;
mod classes;
mod compile;
mod constants;
mod outline;
mod reading;

pub use call::{call_in_sandbox, prepare_in_sandbox};
pub use classes::{ClassDescription, description_of};
pub use compile::{Rules, WASM_BYTES, clif_of_resident};
pub use outline::Outline;
pub use reading::{read_signature, split_cell};
