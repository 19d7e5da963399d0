//! Loops at the full width of the processor's vectors, which WebAssembly's 128 bits do not reach.
//!
//! Each is written once, over [`Vectors`], and [`at_width`] picks its version while running. No result may depend on
//! the width or on the number of threads. This crate knows slices and numbers: limits, threads and NumPy's conventions
//! belong to the runtime, which lends it [`Workers`].

mod complex;
mod copying;
pub mod counting;
mod elimination;
pub mod extremes;
pub mod fourier;
pub mod math;
#[allow(unsafe_code)]
mod matrix;
mod products;
mod scratch;
pub mod sorting;
#[cfg(test)]
mod tests;
mod vectors;
pub mod width;
mod workers;

pub use complex::Complex;
pub use copying::copy;
pub use elimination::Eliminate;
pub use fearless_simd;
pub use matrix::{Matrix, MatrixMut};
pub use products::{Number, dot_parts, single_dot_parts};
pub use vectors::{Baseline, Bits128, Bits256, Bits512, Vectors};
pub use workers::{Job, Stopped, Workers};

/// What the bits of a real number mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Signed,
    Unsigned,
    Float,
}
