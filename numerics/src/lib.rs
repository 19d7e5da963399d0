//! The decompositions that are taken from faer.
//!
//! That crate is generic, and instantiating it takes minutes. This crate does it once, behind
//! functions that are not generic, so that a change to the runtime never repeats that work. Keep it
//! thin: NumPy's conventions, limits and checks all belong to the runtime's routines.

#![forbid(unsafe_code)]

mod decompositions;

pub use decompositions::Decompose;
pub use faer::{Mat, MatRef, c64};
