//! What is worked out once for a length: its passes, and the tables for real lines and for large prime factors.

use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;

use super::grid::OneLine;
use super::passes::factors;
use super::roots::Roots;
use super::{Buffers, Engine};
use crate::workers::{SLICE, steps};
use crate::{Complex, Stopped, Workers};

/// A thread keeps this many plans, of at most this many points of convolutions in all.
const KEPT_PLANS: usize = 16;
const KEPT_POINTS: usize = 1 << 20;

pub struct Plan<P> {
    /// The points of the complex transform, which for a real line of even length are half of its own.
    pub points: usize,
    /// The roots that join those halves.
    pub halves: Option<Roots>,
    chirp: Option<Chirp>,
    inner: P,
}

/// Bluestein's transform: a convolution with `exp(i pi k^2 / n)`, made by transforms of a length with small factors.
struct Chirp {
    conjugate: Vec<Complex<f64>>,
    spectrum: Vec<Complex<f64>>,
}

/// The length of the transforms that make up one of so many points.
pub fn inner_length(points: usize) -> usize {
    if factors(points).is_some() {
        return points;
    }
    let least = 2 * points - 1;
    let lengths = [1, 3, 5, 9, 15, 25, 27, 45].map(|odd| odd * least.div_ceil(odd).next_power_of_two());
    lengths.into_iter().fold(usize::MAX, usize::min)
}

struct Kept {
    key: (usize, bool),
    points: usize,
    plan: Arc<dyn Any + Send + Sync>,
}

thread_local! {
    /// The last one used comes first.
    static KEPT: RefCell<Vec<Kept>> = const { RefCell::new(Vec::new()) };
}

impl<P: Send + Sync + 'static> Plan<P> {
    pub fn find(
        workers: &mut dyn Workers,
        points: usize,
        is_halved: bool,
        plan: fn(usize) -> P,
    ) -> Result<Arc<Self>, Stopped> {
        let key = (points, is_halved);
        let found = KEPT.with_borrow_mut(|kept| {
            let index = kept.iter().position(|each| each.key == key && each.plan.is::<Self>())?;
            kept[..=index].rotate_right(1);
            kept[0].plan.clone().downcast().ok()
        });
        if let Some(found) = found {
            return Ok(found);
        }
        let length = inner_length(points);
        let chirp = (length != points).then(|| Chirp::new(workers, points, length)).transpose()?;
        let halves = is_halved.then(|| Roots::new(2 * points));
        let made = Arc::new(Self { points, halves, chirp, inner: plan(length) });
        KEPT.with_borrow_mut(|kept| {
            kept.insert(0, Kept { key, points: if length == points { 0 } else { length }, plan: made.clone() });
            let mut total = 0;
            kept.truncate(KEPT_PLANS);
            kept.retain(|each| {
                total += each.points;
                each.points == 0 || total <= KEPT_POINTS
            });
        });
        Ok(made)
    }

    /// The points that each of the two buffers needs.
    pub fn room(&self) -> usize {
        self.chirp.as_ref().map_or(self.points + 1, |chirp| chirp.spectrum.len())
    }

    #[inline(always)]
    pub fn forward<E: Engine<Plan = P>>(
        &self,
        engine: E,
        workers: &mut dyn Workers,
        buffers: &mut Buffers<E::Part>,
    ) -> Result<(), Stopped> {
        let Some(Chirp { conjugate, spectrum }) = &self.chirp else {
            return engine.forward(workers, &self.inner, buffers);
        };
        for slice in steps(spectrum.len(), SLICE) {
            workers.spend(4 * slice.len())?;
            for index in slice {
                buffers.points[index] = match conjugate.get(index) {
                    Some(&factor) => buffers.points[index] * factor,
                    None => Complex::new(engine.zero(), engine.zero()),
                };
            }
        }
        // With the parts swapped before and after it, the second transform is an inverse one.
        for (factors, is_last) in [(spectrum, false), (conjugate, true)] {
            engine.forward(workers, &self.inner, buffers)?;
            for (points, factors) in buffers.points.chunks_mut(SLICE).zip(factors.chunks(SLICE)) {
                workers.spend(4 * factors.len())?;
                for (point, &factor) in points.iter_mut().zip(factors) {
                    *point = if is_last { point.swapped() * factor } else { (*point * factor).swapped() };
                }
            }
        }
        Ok(())
    }
}

impl Chirp {
    fn new(workers: &mut dyn Workers, points: usize, length: usize) -> Result<Self, Stopped> {
        let (roots, mut conjugate, mut square) = (Roots::new(2 * points), Vec::with_capacity(points), 0);
        let mut space = vec![0.0; 4 * length];
        let mut buffers = Buffers::new(bytemuck::cast_slice_mut(&mut space));
        for slice in steps(points, SLICE) {
            workers.spend(16 * slice.len())?;
            for index in slice {
                let root = roots.at(square);
                conjugate.push(root);
                buffers.points[index] = Complex::new(root.re, -root.im).scaled(1.0 / length as f64);
                buffers.points[(length - index) % length] = buffers.points[index];
                square = (square + 2 * index + 1) % (2 * points);
            }
        }
        OneLine.forward(workers, &OneLine::plan(length), &mut buffers)?;
        Ok(Self { conjugate, spectrum: buffers.points.to_vec() })
    }
}
