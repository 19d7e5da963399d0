//! Objects that Python and a kernel both have.
//!
//! A plain container or instance stays where it is, and the call has a copy that is [linked](links) to it. What the
//! kernel has stored is written back, and what Python has changed is read again, wherever Python runs meanwhile. A typed
//! container or an instance of a `jitclass` is [kept](kept) in a table of buffers that outlasts every call. Calls that
//! use that table, or may change a plain object, [take turns](turns).

mod arrays;
mod changes;
mod kept;
mod links;
mod session;
mod store;
mod turns;

pub use arrays::{known_array, remember_array, remember_view};
pub use changes::Change;
pub use kept::Kept;
pub use links::{Form, Links};
pub use session::{Aside, Session};
pub use store::{free_cycles, in_turn, kept_part, prepare_for_forks, wrapper};
pub use turns::{NUMBA, Turn};
