//! Plans for Fourier transforms of one length each.

use std::sync::Arc;

use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftDirection, FftPlanner};

/// Remembers every plan that it has made.
pub struct Planner {
    complex: FftPlanner<f64>,
    real: RealFftPlanner<f64>,
}

impl Default for Planner {
    #[inline(never)]
    fn default() -> Self {
        Self { complex: FftPlanner::new(), real: RealFftPlanner::new() }
    }
}

impl Planner {
    #[inline(never)]
    pub fn complex(&mut self, length: usize, direction: FftDirection) -> Arc<dyn Fft<f64>> {
        self.complex.plan_fft(length, direction)
    }

    #[inline(never)]
    pub fn real_forward(&mut self, length: usize) -> Arc<dyn RealToComplex<f64>> {
        self.real.plan_fft_forward(length)
    }

    #[inline(never)]
    pub fn real_inverse(&mut self, length: usize) -> Arc<dyn ComplexToReal<f64>> {
        self.real.plan_fft_inverse(length)
    }
}
