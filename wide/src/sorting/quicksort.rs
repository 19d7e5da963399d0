//! Quicksort and quickselect of integer keys.
//!
//! Each piece knows bounds of its keys. So equal keys end the work at once, and after too many poor pivots the middle
//! of the bounds takes their place, which ends any input within as many more rounds as a key has bits.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use fearless_simd::prelude::*;

use super::network::{self, MOST_VECTORS};
use super::{Key, partition};
use crate::workers::{for_each, part_count};
use crate::{Stopped, Vectors, Workers};

/// Selection sorts a piece of up to this many keys, at any width.
const FEW: usize = 64;

pub struct Piece<'a, K> {
    keys: &'a mut [K],
    low: K,
    high: K,
    /// The rounds in which a pivot is still taken from the keys.
    patience: u32,
}

impl<'a, K: Key> Piece<'a, K> {
    /// All keys lie within the bounds.
    pub fn new(keys: &'a mut [K], low: K, high: K) -> Self {
        Self { patience: 2 * (keys.len() + 1).ilog2(), keys, low, high }
    }

    fn is_done(&self) -> bool {
        self.keys.len() < 2 || self.low >= self.high
    }

    /// It is less than `high`, so that the bounds of both sides are narrower. A long piece gets one at about so many 64ths of its keys.
    fn pivot(&self, share: usize) -> K {
        let (keys, [low, high]) = (&*self.keys, [self.low, self.high].map(Into::<i64>::into));
        let median = |a: K, b: K, c: K| a.min(b).max(a.max(b).min(c));
        let pivot = if self.patience == 0 || keys.len() < 9 {
            low.midpoint(high)
        } else if keys.len() < 4096 {
            let three = |first: usize| {
                let at = |ninth: usize| keys[keys.len() / 9 * ninth + keys.len() / 18];
                median(at(first), at(first + 3), at(first + 6))
            };
            median(three(0), three(1), three(2)).into()
        } else {
            // Uneven steps, so that data with a period does not fool the sample.
            let step = keys.len() / 63;
            let mut sample: [K; 63] = std::array::from_fn(|index| keys[index * step + index * 37 % 64]);
            (*sample.select_nth_unstable(share - 1).1).into()
        };
        K::narrow(pivot.min(high - 1))
    }

    fn split(self, pivot: K, count: usize) -> [Self; 2] {
        let ((lesser, greater), patience) = (self.keys.split_at_mut(count), self.patience.saturating_sub(1));
        [
            Self { keys: lesser, low: self.low, high: pivot, patience },
            Self { keys: greater, low: K::narrow(pivot.into() + 1), high: self.high, patience },
        ]
    }

    fn halve<V: Vectors>(self, vectors: V, workers: &mut dyn Workers) -> Result<[Self; 2], Stopped> {
        let pivot = self.pivot(32);
        let count = partition::in_place(vectors, workers, self.keys, pivot)?;
        Ok(self.split(pivot, count))
    }

    #[inline(never)]
    pub fn sort<V: Vectors>(self, vectors: V, workers: &mut dyn Workers) -> Result<(), Stopped> {
        let parts = part_count(workers, 8 * self.keys.len());
        if parts == 1 {
            return self.sort_alone(vectors, workers);
        }
        let mut pieces = vec![self];
        for _ in 0..parts.ilog2() {
            let halves = Mutex::new(Vec::new());
            for_each(workers, pieces, |workers, piece| {
                let new = if piece.is_done() { None } else { Some(piece.halve(vectors, workers)?) };
                halves.lock().unwrap_or_else(PoisonError::into_inner).extend(new.into_iter().flatten());
                Ok(())
            })?;
            pieces = halves.into_inner().unwrap_or_else(PoisonError::into_inner);
        }
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.keys.len()));
        for_each(workers, pieces, |workers, piece| piece.sort_alone(vectors, workers))
    }

    fn sort_alone<V: Vectors>(mut self, vectors: V, workers: &mut dyn Workers) -> Result<(), Stopped> {
        while !self.is_done() {
            if const { !V::SHUFFLES } {
                if self.keys.len() <= 4096 {
                    self.keys.sort_unstable();
                    break;
                }
            } else if self.keys.len() <= MOST_VECTORS * K::Vector::<V>::LEN {
                if self.high.into().abs_diff(self.low.into()) <= K::WIDEST_SPAN {
                    self.sort_few(vectors);
                    break;
                }
                self.patience = 0;
            }
            let [first, second] = self.halve(vectors, workers)?;
            let (shorter, longer) =
                if first.keys.len() < second.keys.len() { (first, second) } else { (second, first) };
            shorter.sort_alone(vectors, workers)?;
            self = longer;
        }
        Ok(())
    }

    fn sort_few<V: Vectors>(self, vectors: V) {
        match self.keys.len().div_ceil(K::Vector::<V>::LEN) {
            ..=4 => sort_vectors::<V, K, 4>(vectors, self.keys, self.low, self.high),
            5..=8 => sort_vectors::<V, K, 8>(vectors, self.keys, self.low, self.high),
            _ => sort_vectors::<V, K, MOST_VECTORS>(vectors, self.keys, self.low, self.high),
        }
    }

    /// Gives the wanted places the keys that sorting would, and partitions the rest around them.
    #[inline(never)]
    pub fn select<V: Vectors>(
        self,
        vectors: V,
        workers: &mut dyn Workers,
        wanted: Range<usize>,
        spare: &mut [K],
    ) -> Result<(), Stopped> {
        if wanted.is_empty() || self.is_done() {
            return Ok(());
        } else if wanted.len() == self.keys.len() || self.keys.len() <= FEW {
            return self.sort(vectors, workers);
        }
        // A pivot just beyond the wanted places leaves them in the shorter side.
        let [first, last] = [wanted.start, wanted.end].map(|place| 64 * place / self.keys.len());
        let pivot = self.pivot(32.clamp(first.saturating_sub(4), last + 5));
        let count = partition::repeatably(vectors, workers, self.keys, pivot, spare)?;
        let [lesser, greater] = self.split(pivot, count);
        lesser.select(vectors, workers, wanted.start..wanted.end.min(count), spare)?;
        greater.select(vectors, workers, wanted.start.saturating_sub(count)..wanted.end.saturating_sub(count), spare)
    }
}

#[inline(never)]
fn sort_vectors<V: Vectors, K: Key, const COUNT: usize>(vectors: V, keys: &mut [K], low: K, high: K) {
    vectors.enter(
        #[inline(always)]
        move || {
            let (simd, lanes) = (vectors.simd(), K::Vector::<V>::LEN);
            let (shift, padding) = (K::shift_from(low), K::Vector::<V>::splat(simd, high));
            let mut all = [padding; COUNT];
            partition::load::<V, K>(simd, &mut all, keys);
            // The last keys come with some that are already there, which padding replaces.
            let (whole, odd) = (keys.len() / lanes, keys.len() % lanes);
            if odd > 0 && whole > 0 {
                let is_new = <K::Vector<V> as SimdBase<V::Simd>>::Mask::from_bitmask(simd, u64::MAX << (lanes - odd));
                all[whole] = is_new.select(K::Vector::<V>::from_slice(simd, &keys[keys.len() - lanes..]), padding);
            } else if odd > 0 {
                all[0].as_mut_slice()[..odd].copy_from_slice(keys);
            }
            let mut compared = [padding.bitcast::<K::Compared<V>>(); COUNT];
            for (compared, &vector) in compared.iter_mut().zip(&all) {
                *compared = (vector + shift).bitcast();
            }
            network::sort(simd, &mut compared);
            let mut sorted = [padding.to_array(); COUNT];
            for (place, vector) in sorted.iter_mut().zip(&compared) {
                *place = (vector.bitcast::<K::Vector<V>>() - shift).to_array();
            }
            keys.copy_from_slice(&bytemuck::cast_slice(&sorted)[..keys.len()]);
        },
    );
}
