//! Stockham's transform of several lines at once, one in each lane. Each pass takes one factor of the length.

use fearless_simd::prelude::*;

use super::roots::root;
use super::{Buffers, Engine};
use crate::{Complex, Stopped, Vectors, Workers};

/// A pass costs as much for each point as its factor is large. Beyond this, a convolution is faster.
const LARGEST_FACTOR: usize = 97;

/// The factors that passes would take, if none is too large.
pub fn factors(mut length: usize) -> Option<Vec<usize>> {
    let mut factors = Vec::new();
    for factor in [4, 2].into_iter().chain((3..=LARGEST_FACTOR).step_by(2)) {
        while length.is_multiple_of(factor) {
            factors.push(factor);
            length /= factor;
        }
    }
    (length == 1).then_some(factors)
}

pub struct Passes {
    pub length: usize,
    passes: Vec<Pass>,
}

struct Pass {
    factor: usize,
    /// The products of the earlier and of the later factors.
    before: usize,
    after: usize,
    /// What all outputs but the first are multiplied by, for each of the `after` places.
    twiddles: Vec<Complex<f64>>,
    /// The factor's own roots.
    roots: Vec<Complex<f64>>,
}

impl Passes {
    /// The length must have [`factors`].
    pub fn new(length: usize) -> Self {
        let mut done = 1;
        let pass = |factor: usize| {
            let (before, after) = (done, length / done / factor);
            done *= factor;
            let twiddles =
                (0..after).flat_map(|place| (1..factor).map(move |output| root(place * output * before, length)));
            let roots = (0..factor).map(|step| root(step, factor)).collect();
            Pass { factor, before, after, twiddles: twiddles.collect(), roots }
        };
        Self { length, passes: factors(length).expect("the factors are small").into_iter().map(pass).collect() }
    }
}

#[derive(Clone, Copy)]
pub struct Lanes<V>(pub V);

impl<V: Vectors> Engine for Lanes<V> {
    type Part = V::F64;
    type Plan = Passes;
    const LINES: usize = V::F64::LEN;

    fn plan(length: usize) -> Passes {
        Passes::new(length)
    }

    #[inline(always)]
    fn zero(self) -> V::F64 {
        V::F64::splat(self.0.simd(), 0.0)
    }

    #[inline(always)]
    fn lanes(part: &mut V::F64) -> &mut [f64] {
        part.as_mut_slice()
    }

    #[inline(always)]
    fn gather(self, numbers: &[Complex<f64>]) -> Complex<V::F64> {
        let (first, second) = bytemuck::cast_slice(&numbers[..Self::LINES]).split_at(Self::LINES);
        let (re, im) = V::F64::from_slice(self.0.simd(), first).deinterleave(V::F64::from_slice(self.0.simd(), second));
        Complex::new(re, im)
    }

    #[inline(always)]
    fn scatter(point: Complex<V::F64>, numbers: &mut [Complex<f64>]) {
        let (first, second) = bytemuck::cast_slice_mut(&mut numbers[..Self::LINES]).split_at_mut(Self::LINES);
        let (low, high) = point.re.interleave(point.im);
        low.store_slice(first);
        high.store_slice(second);
    }

    #[inline(never)]
    fn forward(self, workers: &mut dyn Workers, plan: &Passes, buffers: &mut Buffers<V::F64>) -> Result<(), Stopped> {
        workers.spend(8 * plan.length * (plan.passes.len() + 1))?;
        for pass in &plan.passes {
            let (source, target) = (&buffers.points[..plan.length], &mut buffers.spare[..plan.length]);
            self.0.enter(
                #[inline(always)]
                || match pass.factor {
                    2 => even::<V, 2>(pass, source, target),
                    4 => even::<V, 4>(pass, source, target),
                    3 => odd::<V, 1>(pass, 3, source, target),
                    5 => odd::<V, 2>(pass, 5, source, target),
                    factor => odd::<V, { LARGEST_FACTOR / 2 }>(pass, factor, source, target),
                },
            );
            buffers.swap();
        }
        Ok(())
    }
}

#[inline(always)]
fn even<V: Vectors, const FACTOR: usize>(pass: &Pass, source: &[Complex<V::F64>], target: &mut [Complex<V::F64>]) {
    let &Pass { before, after, .. } = pass;
    for group in 0..before {
        for (place, twiddles) in pass.twiddles.chunks_exact(FACTOR - 1).enumerate() {
            let first = place + after * FACTOR * group;
            let (a, b) = (source[first], source[first + after]);
            let outputs = if FACTOR == 2 {
                [a + b, a - b, a, a]
            } else {
                let (c, d) = (source[first + 2 * after], source[first + 3 * after]);
                let (quarter, three_quarters) = (a - c).with_turned(b - d);
                [(a + c) + (b + d), quarter, (a + c) - (b + d), three_quarters]
            };
            for (index, &output) in outputs[..FACTOR].iter().enumerate() {
                let turned = if index == 0 || place == 0 { output } else { output * twiddles[index - 1] };
                target[place + after * (group + before * index)] = turned;
            }
        }
    }
}

/// Inputs and outputs come in pairs whose roots are conjugates. There are at most `PAIRS`.
#[inline(always)]
fn odd<V: Vectors, const PAIRS: usize>(
    pass: &Pass,
    factor: usize,
    source: &[Complex<V::F64>],
    target: &mut [Complex<V::F64>],
) {
    let (&Pass { before, after, .. }, roots) = (pass, &pass.roots[..factor]);
    let mut pairs = [(source[0], source[0]); PAIRS];
    let pairs = &mut pairs[..factor / 2];
    for group in 0..before {
        for (place, twiddles) in pass.twiddles.chunks_exact(factor - 1).enumerate() {
            let (first, result) = (place + after * factor * group, place + after * group);
            let (start, mut total) = (source[first], source[first]);
            for (index, pair) in pairs.iter_mut().enumerate() {
                let (a, b) = (source[first + after * (index + 1)], source[first + after * (factor - 1 - index)]);
                *pair = (a + b, a - b);
                total = total + pair.0;
            }
            target[result] = total;
            for output in 1..factor / 2 + 1 {
                let mut step = output;
                let (mut cosines, mut sines) =
                    (start + pairs[0].0.scaled(roots[step].re), pairs[0].1.scaled(roots[step].im));
                for (sum, difference) in &pairs[1..] {
                    step = if step + output >= factor { step + output - factor } else { step + output };
                    (cosines, sines) =
                        (cosines + sum.scaled(roots[step].re), sines + difference.scaled(roots[step].im));
                }
                let (mut high, mut low) = cosines.with_turned(sines);
                if place > 0 {
                    (low, high) = (low * twiddles[output - 1], high * twiddles[factor - output - 1]);
                }
                target[result + after * before * output] = low;
                target[result + after * before * (factor - output)] = high;
            }
        }
    }
}
