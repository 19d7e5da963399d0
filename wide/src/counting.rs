//! Counts the bytes that are not zero.

use fearless_simd::prelude::*;

use crate::{Stopped, Vectors, Workers, at_width};

/// So few vectors cannot overflow the byte that counts for each lane.
const BLOCK: usize = 128;

pub fn count_nonzero(workers: &mut dyn Workers, bytes: &[u8]) -> Result<usize, Stopped> {
    at_width!(vectors => count(vectors, workers, bytes))
}

#[inline(always)]
fn count<V: Vectors>(vectors: V, workers: &mut dyn Workers, bytes: &[u8]) -> Result<usize, Stopped> {
    let (simd, lanes, mut total) = (vectors.simd(), V::Bytes::LEN, 0);
    for block in bytes.chunks(BLOCK * lanes) {
        workers.spend(4 * BLOCK)?;
        let (mut counts, whole) = (V::Bytes::splat(simd, 0), block.chunks_exact(lanes));
        total += whole.remainder().iter().filter(|&&byte| byte != 0).count();
        for vector in whole {
            counts += V::Bytes::from_slice(simd, vector).min(1);
        }
        total += usize::from(counts.as_slice().iter().map(|&count| u16::from(count)).sum::<u16>());
    }
    Ok(total)
}
