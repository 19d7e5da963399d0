//! Matrix products, decompositions and Fourier transforms, taken from faer and RustFFT.
//!
//! Those crates are generic, and instantiating them takes minutes. This crate does it once, behind
//! functions that are not generic, so that a change to the runtime never repeats that work. Keep it
//! thin: NumPy's conventions, limits and checks all belong to the runtime's routines.

#![forbid(unsafe_code)]

mod decompositions;
mod fourier;
mod products;

pub use decompositions::{Decompose, Factored};
pub use faer::{Mat, MatMut, MatRef, c32, c64};
pub use fourier::Planner;
pub use products::Multiply;
pub use realfft::{ComplexToReal, RealToComplex};
pub use rustfft::{Fft, FftDirection};
