//! Loops at the full width of the processor's vectors, which WebAssembly's 128 bits do not reach.
//!
//! Each is written once, over [`Vectors`], and [`at_width`] picks its version while running. No result may depend on
//! the width. This crate knows slices and numbers: limits, threads and NumPy's conventions belong to the runtime.

#![forbid(unsafe_code)]

mod vectors;
pub mod width;

pub use fearless_simd;
pub use vectors::{Bits128, Bits256, Bits512, Vectors};
