//! Sorts a few vectors without a branch.
//!
//! The elements count down each lane and then on to the next lane, so that most comparisons are between whole vectors.
//! Batcher's network sorts each lane, bitonic merges join the lanes, and a transposition puts the result in order.

use fearless_simd::prelude::*;

/// The most vectors that are sorted at once.
pub const MOST_VECTORS: usize = 16;

#[inline(always)]
pub fn sort<S: Simd, L: SimdBase<S>, const COUNT: usize>(simd: S, vectors: &mut [L; COUNT]) {
    macro_rules! compare {
        ($($low:literal $high:literal),*) => {$(
            if const { $high < COUNT } {
                order(vectors, $low, $high);
            }
        )*};
    }
    compare!(0 1, 2 3, 0 2, 1 3, 1 2, 4 5, 6 7, 4 6, 5 7, 5 6, 0 4, 1 5, 2 6, 3 7, 2 4, 3 5, 1 2, 3 4, 5 6);
    compare!(8 9, 10 11, 8 10, 9 11, 9 10, 12 13, 14 15, 12 14, 13 15, 13 14);
    compare!(8 12, 9 13, 10 14, 11 15, 10 12, 11 13, 9 10, 11 12, 13 14);
    compare!(0 8, 4 12, 4 8, 2 10, 6 14, 6 10, 2 4, 6 8, 10 12, 1 9, 5 13, 5 9, 3 11, 7 15, 7 11, 3 5, 7 9, 11 13);
    compare!(1 2, 3 4, 5 6, 7 8, 9 10, 11 12, 13 14);

    macro_rules! merge {
        ($($lanes:literal: $($distance:literal)*;)*) => {$(
            if const { $lanes <= L::LEN } {
                mirror::<S, L, COUNT, { $lanes - 1 }>(simd, vectors);
                $(across::<S, L, COUNT, $distance>(simd, vectors);)*
                compare!(0 8, 1 9, 2 10, 3 11, 4 12, 5 13, 6 14, 7 15);
                compare!(0 4, 1 5, 2 6, 3 7, 0 2, 1 3, 4 6, 5 7, 0 1, 2 3, 4 5, 6 7);
                compare!(8 12, 9 13, 10 14, 11 15, 8 10, 9 11, 12 14, 13 15, 8 9, 10 11, 12 13, 14 15);
            }
        )*};
    }
    merge!(2: ; 4: 1; 8: 2 1; 16: 4 2 1;);

    // Each shuffle of a group moves one bit of an element's place from its vector to its lane.
    let group = COUNT.min(L::LEN);
    macro_rules! shuffle {
        ($($size:literal)*) => {$(
            if const { $size <= COUNT && $size <= L::LEN } {
                let old = *vectors;
                for pair in 0..COUNT / 2 {
                    let first = pair / (group / 2) * group + pair % (group / 2);
                    (vectors[2 * pair], vectors[2 * pair + 1]) = old[first].interleave(old[first + group / 2]);
                }
            }
        )*};
    }
    shuffle!(2 4 8 16);
    let old = *vectors;
    for index in 0..COUNT {
        vectors[index % group * (COUNT / group) + index / group] = old[index];
    }
}

#[inline(always)]
fn order<S: Simd, L: SimdBase<S>>(vectors: &mut [L], low: usize, high: usize) {
    (vectors[low], vectors[high]) = (vectors[low].min(vectors[high]), vectors[low].max(vectors[high]));
}

/// Compares each element of a run of `FLIP + 1` lanes with the one as far from the other end.
#[inline(always)]
fn mirror<S: Simd, L: SimdBase<S>, const COUNT: usize, const FLIP: usize>(simd: S, vectors: &mut [L; COUNT]) {
    let is_later = L::Mask::from_bitmask(simd, const { lanes_with(FLIP.div_ceil(2)) });
    for index in 0..COUNT / 2 {
        let (own, other) = (vectors[index], flipped::<S, L, FLIP>(simd, vectors[COUNT - 1 - index]));
        let (low, high) = (own.min(other), own.max(other));
        vectors[index] = is_later.select(high, low);
        vectors[COUNT - 1 - index] = flipped::<S, L, FLIP>(simd, is_later.select(low, high));
    }
}

/// Compares lanes that are `DISTANCE` apart.
#[inline(always)]
fn across<S: Simd, L: SimdBase<S>, const COUNT: usize, const DISTANCE: usize>(simd: S, vectors: &mut [L; COUNT]) {
    let is_later = L::Mask::from_bitmask(simd, const { lanes_with(DISTANCE) });
    for own in vectors {
        let other = flipped::<S, L, DISTANCE>(simd, *own);
        *own = is_later.select(own.max(other), own.min(other));
    }
}

/// The lanes whose number has this bit.
const fn lanes_with(bit: usize) -> u64 {
    (u64::MAX / ((1 << bit) + 1)) << bit
}

/// Each lane takes the one whose number differs in these bits.
#[inline(always)]
fn flipped<S: Simd, L: SimdBase<S>, const BITS: usize>(simd: S, vector: L) -> L {
    let bytes = &const {
        let (mut bytes, mut index) = ([0; 64], 0);
        while index < 64 {
            bytes[index] = (index ^ (BITS * size_of::<L::Element>())) as u8;
            index += 1;
        }
        bytes
    };
    vector.swizzle_dyn(L::ByteVector::from_slice(simd, &bytes[..L::ByteVector::LEN]))
}
