//! Sorting and partitioning of numbers of 32 or 64 bits, as signed integers in the same order.
//!
//! That order is the one of the library's `sorting/keys.py`: NaN comes last, and -0.0 just before 0.0.

mod network;
mod order;
mod partition;
mod quicksort;

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::{SimdBase, SimdInt, SimdIntElement};

pub use self::order::{order_32, order_64};
use self::quicksort::Piece;
use crate::scratch::Scratch;
use crate::workers::{SLICE, for_each, part_count};
use crate::{Encoding, Stopped, Vectors, Workers, at_width};

trait Key: SimdIntElement + Pod + Into<i64> + Send + Sync {
    type Vector<V: Vectors>: SimdInt<V::Simd, Element = Self, ByteVector = V::Bytes, Array: Pod>;
    /// What a network takes the bits for, once [`Self::shift_from`] the least key has been added to them.
    type Compared<V: Vectors>: SimdBase<V::Simd, ByteVector = V::Bytes>;
    /// How far apart the keys of a network may be.
    const WIDEST_SPAN: u64;
    const LEAST: Self;
    const GREATEST: Self;
    const INFINITY: Self;

    fn narrow(wide: i64) -> Self;
    fn shift_from(low: Self) -> Self;
}

impl Key for i32 {
    type Vector<V: Vectors> = V::I32;
    type Compared<V: Vectors> = V::I32;
    const WIDEST_SPAN: u64 = u64::MAX;
    const LEAST: Self = Self::MIN;
    const GREATEST: Self = Self::MAX;
    const INFINITY: Self = f32::INFINITY.to_bits() as Self;

    #[inline(always)]
    fn narrow(wide: i64) -> Self {
        wide as Self
    }

    #[inline(always)]
    fn shift_from(_: Self) -> Self {
        0
    }
}

/// Few processors have a quick minimum of 64-bit integers. Positive normal floats are in the order of their bits.
impl Key for i64 {
    type Vector<V: Vectors> = V::I64;
    type Compared<V: Vectors> = V::F64;
    const WIDEST_SPAN: u64 = f64::MAX.to_bits() - f64::MIN_POSITIVE.to_bits();
    const LEAST: Self = Self::MIN;
    const GREATEST: Self = Self::MAX;
    const INFINITY: Self = f64::INFINITY.to_bits() as Self;

    #[inline(always)]
    fn narrow(wide: i64) -> Self {
        wide
    }

    #[inline(always)]
    fn shift_from(low: Self) -> Self {
        (f64::MIN_POSITIVE.to_bits() as Self).wrapping_sub(low)
    }
}

/// What is to be done to each row.
#[derive(Clone)]
pub struct Sort {
    pub encoding: Encoding,
    /// The elements in a row, at least one.
    pub length: usize,
    /// The places that get the elements that sorting would give them. The rest are partitioned around those. Unless they
    /// are the whole row, this takes another row of memory.
    pub wanted: Range<usize>,
}

impl Sort {
    /// If it is stopped, the rows hold nonsense.
    pub fn run_32(&self, workers: &mut dyn Workers, rows: &mut [i32]) -> Result<(), Stopped> {
        self.run(workers, rows)
    }

    pub fn run_64(&self, workers: &mut dyn Workers, rows: &mut [i64]) -> Result<(), Stopped> {
        self.run(workers, rows)
    }

    fn run<K: Key>(&self, workers: &mut dyn Workers, rows: &mut [K]) -> Result<(), Stopped> {
        let (count, parts) = (rows.len() / self.length, part_count(workers, 8 * rows.len()));
        // Long rows take turns, so that there is one spare row at a time.
        let together = if count < parts || self.length > SLICE { count } else { count.div_ceil(parts) };
        for_each(
            workers,
            rows.chunks_mut(together.max(1) * self.length),
            |workers, rows| at_width!(vectors => self.run_rows(vectors, workers, rows)),
        )
    }

    #[inline(always)]
    fn run_rows<V: Vectors, K: Key>(
        &self,
        vectors: V,
        workers: &mut dyn Workers,
        rows: &mut [K],
    ) -> Result<(), Stopped> {
        let mut scratch = Scratch::new();
        let spare = scratch.take(if self.wanted.len() == self.length { 0 } else { self.length });
        // Which bits to flip in any number, and which in a negative one. Flipping them again gives the number back.
        let (always, negative, limit) = match self.encoding {
            Encoding::Signed => (K::default(), K::default(), K::GREATEST),
            Encoding::Unsigned => (K::LEAST, K::default(), K::GREATEST),
            Encoding::Float => (K::default(), K::GREATEST, K::INFINITY),
        };
        let flipped = |bits: K| bits ^ always ^ if bits < K::default() { negative } else { K::default() };
        for row in rows.chunks_exact_mut(self.length) {
            let (mut low, mut high) = (K::GREATEST, K::LEAST);
            for slice in row.chunks_mut(SLICE) {
                workers.spend(8 * slice.len())?;
                for key in slice {
                    *key = if *key & K::GREATEST > limit { K::GREATEST } else { flipped(*key) };
                    (low, high) = (low.min(*key), high.max(*key));
                }
            }
            if !is_sorted(workers, row)? && !sort_by_counting(workers, row, low, high)? {
                Piece::new(row, low, high).select(vectors, workers, self.wanted.clone(), spare)?;
            }
            let has_flipped =
                self.encoding == Encoding::Unsigned || (self.encoding == Encoding::Float && low < K::default());
            for slice in row.chunks_mut(SLICE).filter(|_| has_flipped) {
                workers.spend(slice.len())?;
                for key in slice {
                    *key = flipped(*key);
                }
            }
        }
        Ok(())
    }
}

fn is_sorted<K: Key>(workers: &mut dyn Workers, keys: &[K]) -> Result<bool, Stopped> {
    for start in (0..keys.len()).step_by(SLICE) {
        if !keys[start..keys.len().min(start + SLICE + 1)].is_sorted() {
            return Ok(false);
        }
        workers.spend(SLICE.min(keys.len()))?;
    }
    Ok(true)
}

/// Only if there are far fewer values between the bounds than there are keys.
fn sort_by_counting<K: Key>(workers: &mut dyn Workers, keys: &mut [K], low: K, high: K) -> Result<bool, Stopped> {
    let span = high.into().abs_diff(low.into());
    if span >= (keys.len() / 8).min(1 << 16) as u64 {
        return Ok(false);
    }
    let mut counts = vec![0; span as usize + 1];
    for slice in keys.chunks(SLICE) {
        workers.spend(4 * slice.len())?;
        slice.iter().for_each(|&key| counts[(key.into() - low.into()) as usize] += 1);
    }
    let mut start = 0;
    for (offset, count) in (0..).zip(counts) {
        for slice in keys[start..start + count].chunks_mut(SLICE) {
            workers.spend(slice.len())?;
            slice.fill(K::narrow(low.into() + offset));
        }
        start += count;
    }
    Ok(true)
}
