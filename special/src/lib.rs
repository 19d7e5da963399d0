//! The functions of `scipy.special`, by name and one element at a time. The `xsf` crate computes them.
//!
//! This crate knows nothing of arrays or WebAssembly. The kernel library chooses the types, as SciPy's loops do.

mod conventions;
mod signatures;
mod table;

pub use num_complex::Complex64;
pub use signatures::{Number, Results, TooLarge};
pub use table::evaluate;
