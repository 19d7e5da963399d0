//! Blocks that the runtime owns, the table of buffers, and the windows through which Wasm sees them.

#[allow(unsafe_code)]
mod block;
mod buffers;
mod ledger;
#[allow(unsafe_code)]
mod window;

pub use block::Block;
pub use buffers::{Buffers, Keeper, LastingTable, Origin, Owner};
pub(crate) use buffers::{MAX_SLOTS, Span};
pub(crate) use ledger::Ledger;
pub(crate) use window::{Margin, Window, WindowCreator, collecting_windows};
