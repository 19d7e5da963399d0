//! Roots of unity.

use std::f64::consts::FRAC_PI_4;

use crate::Complex;

/// `exp(-2 pi i step / count)`. Only an angle of the first octant is rounded, so symmetries are exact.
pub fn root(step: usize, count: usize) -> Complex<f64> {
    let eighths = 8 * (step % count);
    let (octant, within) = (eighths / count, eighths % count);
    let near = if octant % 2 == 0 { within } else { count - within };
    let (sine, cosine) = if near == count {
        (0.5f64.sqrt(), 0.5f64.sqrt())
    } else {
        (FRAC_PI_4 * (near as f64 / count as f64)).sin_cos()
    };
    let (re, im) = if matches!(octant, 1 | 2 | 5 | 6) { (sine, cosine) } else { (cosine, sine) };
    Complex::new(if (2..6).contains(&octant) { -re } else { re }, if octant < 4 { -im } else { im })
}

/// All the roots of one count, each as the product of entries of two short tables.
pub struct Roots {
    fine: Vec<Complex<f64>>,
    coarse: Vec<Complex<f64>>,
    bits: u32,
}

impl Roots {
    pub fn new(count: usize) -> Self {
        let bits = (count.ilog2() / 2 + 1).max(8);
        let fine = (0..count.min(1 << bits)).map(|step| root(step, count)).collect();
        Self { fine, coarse: (0..count).step_by(1 << bits).map(|step| root(step, count)).collect(), bits }
    }

    /// `step` is less than the count.
    #[inline(always)]
    pub fn at(&self, step: usize) -> Complex<f64> {
        self.coarse[step >> self.bits] * self.fine[step & ((1 << self.bits) - 1)]
    }
}
