//! Runs modules that nobody trusts, by means that do not rest on our compiler.
//!
//! Each call gets a new instance and an empty [`Heap`], into which the elements of its arguments are
//! copied. Guard regions keep it inside, and Wasmtime's epochs stop it.

mod engine;
mod heap;
mod ranges;
mod ticker;

pub(crate) use engine::{Depth, check_sections};
pub(crate) use heap::{Contents, Heap};
pub(crate) use ticker::Ticking;
