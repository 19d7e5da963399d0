//! Moves the keys that do not exceed a pivot to the front, and counts them.

use fearless_simd::prelude::*;

use super::Key;
use crate::workers::{SLICE, steps};
use crate::{Stopped, Vectors, Workers};

/// The vectors that are read from one end at a time.
const RUN: usize = 4;

/// The order on each side depends on the width.
///
/// A run from each end is set aside. Each vector is then arranged with its lesser keys first, and stored whole at both
/// edges of the gaps, which reading from the end with the smaller gap keeps open.
#[inline(never)]
pub fn in_place<V: Vectors, K: Key>(
    vectors: V,
    workers: &mut dyn Workers,
    keys: &mut [K],
    pivot: K,
) -> Result<usize, Stopped> {
    if const { !V::SHUFFLES } || keys.len() < 2 * RUN * K::Vector::<V>::LEN {
        let mut count = 0;
        for slice in steps(keys.len(), SLICE) {
            workers.spend(4 * slice.len())?;
            for index in slice {
                keys.swap(count, index);
                count += usize::from(keys[count] <= pivot);
            }
        }
        return Ok(count);
    }
    vectors.enter(
        #[inline(always)]
        move || {
            let (simd, lanes) = (vectors.simd(), K::Vector::<V>::LEN);
            let (run, pivots) = (RUN * lanes, K::Vector::<V>::splat(simd, pivot));
            let (mut left, mut right) = (0, keys.len());
            let (mut start, mut end, odd) = (run + keys.len() % run, keys.len() - run, keys.len() % lanes);
            let (first, mut aside) = (K::Vector::<V>::from_slice(simd, &keys[..lanes]), [pivots; 3 * RUN]);
            let (last_run, first_runs) = aside.split_at_mut(RUN);
            load::<V, K>(simd, last_run, &keys[end..][..run]);
            load::<V, K>(simd, first_runs, &keys[odd..][..2 * run]);
            let aside = &aside[..RUN + start / lanes];
            macro_rules! place {
                ($vector:expr) => {
                    let (arranged, greater) = arrange::<V, K>(simd, $vector, pivots);
                    arranged.store_slice(&mut keys[left..left + lanes]);
                    arranged.store_slice(&mut keys[right - lanes..right]);
                    (left, right) = (left + lanes - greater, right - greater);
                };
            }
            for slice in steps(end - start, SLICE) {
                workers.spend(2 * slice.len())?;
                for _ in 0..slice.len() / run {
                    let is_from_start = start - left <= right - end;
                    let first = std::hint::select_unpredictable(is_from_start, start, end - run);
                    let taken = run * usize::from(is_from_start);
                    (start, end) = (start + taken, end + taken - run);
                    let mut loaded = [pivots; RUN];
                    load::<V, K>(simd, &mut loaded, &keys[first..first + run]);
                    for vector in loaded {
                        place!(vector);
                    }
                }
            }
            // Once the one gap is a whole number of vectors, its two stores are either apart or the same.
            for &key in &first.as_slice()[..odd] {
                (keys[left], keys[right - 1]) = (key, key);
                (left, right) = (left + usize::from(key <= pivot), right - usize::from(key > pivot));
            }
            for &vector in aside {
                place!(vector);
            }
            Ok(left)
        },
    )
}

/// Fills as many vectors as there are whole ones among the keys.
#[inline(always)]
pub fn load<V: Vectors, K: Key>(simd: V::Simd, vectors: &mut [K::Vector<V>], keys: &[K]) {
    for (vector, keys) in vectors.iter_mut().zip(keys.chunks_exact(K::Vector::<V>::LEN)) {
        *vector = K::Vector::<V>::from_slice(simd, keys);
    }
}

/// The keys that do not exceed the pivot, followed by the others backwards, and the number of those.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn arrange<V: Vectors, K: Key>(simd: V::Simd, keys: K::Vector<V>, pivots: K::Vector<V>) -> (K::Vector<V>, usize) {
    let is_greater = keys.simd_gt(pivots);
    let bits = is_greater.to_bitmask();
    #[cfg(target_arch = "x86_64")]
    if const { V::Bytes::LEN == 32 }
        && let Some(avx2) = simd.level().as_avx2()
    {
        let table: &[_] = if size_of::<K>() == 4 { &avx2::OF_EIGHT } else { &avx2::OF_FOUR };
        let words = fearless_simd::i32x8::from_slice(avx2, keys.bitcast::<V::I32>().as_slice());
        let arranged = avx2::permute(avx2, words, fearless_simd::i32x8::from_slice(avx2, &table[bits as usize]));
        return (V::I32::from_slice(simd, arranged.as_slice()).bitcast(), bits.count_ones() as usize);
    }
    (keys.compress_merge(!is_greater, keys.compress(is_greater).reverse()), bits.count_ones() as usize)
}

/// AVX2 cannot compress, but one permutation from a table does all the arranging.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use fearless_simd::i32x8;
    use fearless_simd::prelude::*;

    pub static OF_FOUR: [[i32; 8]; 16] = table();
    pub static OF_EIGHT: [[i32; 8]; 256] = table();

    const fn table<const MASKS: usize>() -> [[i32; 8]; MASKS] {
        let (mut table, mut mask, words_per_key) = ([[0; 8]; MASKS], 0, 8 / MASKS.ilog2() as usize);
        while mask < MASKS {
            let (mut lesser, mut greater, mut word) = (0, 8, 0);
            while word < 8 {
                let (within, is_greater) = (word % words_per_key, (mask >> (word / words_per_key)) & 1 == 1);
                if within == 0 && is_greater {
                    greater -= words_per_key;
                }
                table[mask][if is_greater { greater + within } else { lesser }] = word as i32;
                lesser += !is_greater as usize;
                word += 1;
            }
            mask += 1;
        }
        table
    }

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn permute(
            avx2: Avx2,
            words: i32x8<fearless_simd::Avx2>,
            order: i32x8<fearless_simd::Avx2>,
        ) -> i32x8<fearless_simd::Avx2> {
            std::arch::x86_64::_mm256_permutevar8x32_epi32(words.into(), order.into()).simd_into(avx2)
        }
    );
}

/// The lesser keys keep their order and the greater are reversed, at any width. `spare` is as long as the keys, or longer.
#[inline(never)]
pub fn repeatably<V: Vectors, K: Key>(
    vectors: V,
    workers: &mut dyn Workers,
    keys: &mut [K],
    pivot: K,
    spare: &mut [K],
) -> Result<usize, Stopped> {
    vectors.enter(
        #[inline(always)]
        move || {
            let (simd, lanes) = (vectors.simd(), K::Vector::<V>::LEN);
            let (pivots, spare) = (K::Vector::<V>::splat(simd, pivot), &mut spare[..keys.len()]);
            let (mut left, mut right) = (0, keys.len());
            for mut slice in steps(keys.len(), SLICE) {
                workers.spend(2 * slice.len())?;
                while const { V::SHUFFLES } && slice.start + lanes <= slice.end {
                    let vector = K::Vector::<V>::from_slice(simd, &keys[slice.start..slice.start + lanes]);
                    let (arranged, greater) = arrange::<V, K>(simd, vector, pivots);
                    arranged.store_slice(&mut keys[left..left + lanes]);
                    arranged.store_slice(&mut spare[right - lanes..right]);
                    (left, right, slice.start) = (left + lanes - greater, right - greater, slice.start + lanes);
                }
                for index in slice {
                    let key = keys[index];
                    (keys[left], spare[right - 1]) = (key, key);
                    (left, right) = (left + usize::from(key <= pivot), right - usize::from(key > pivot));
                }
            }
            for (keys, greater) in keys[left..].chunks_mut(SLICE).zip(spare[left..].chunks(SLICE)) {
                workers.spend(keys.len())?;
                keys.copy_from_slice(greater);
            }
            Ok(left)
        },
    )
}
