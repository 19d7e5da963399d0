//! The position of the first least or greatest element, or of the first NaN.
//!
//! Vectors find the extreme of each block, and only the best block is searched for a position. Flipping bits turns the
//! least into the greatest and unsigned into signed, so one loop serves for each size.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, i8x64, i16x32, i32x16, i64x8, u8x64, u64x8};

use crate::workers::steps;
use crate::{Encoding, Stopped, Vectors, Workers, at_width};

const LINE: usize = 64;
const BLOCK: usize = 128 * LINE;

/// The bytes are whole elements of `size` bytes. `None` if they fill less than two lines of the cache, or there is no such type.
pub fn position(
    workers: &mut dyn Workers,
    bytes: &[u8],
    (encoding, size): (Encoding, usize),
    is_greatest: bool,
) -> Option<Result<usize, Stopped>> {
    let signs = match size {
        1 | 2 | 4 | 8 if bytes.len() >= 2 * LINE => (u64::MAX / (u64::MAX >> (64 - 8 * size))) << (8 * size - 1),
        _ => return None,
    };
    let flipped = match (encoding, is_greatest) {
        (Encoding::Signed | Encoding::Float, true) => 0,
        (Encoding::Signed, false) => u64::MAX,
        (Encoding::Unsigned, true) | (Encoding::Float, false) => signs,
        (Encoding::Unsigned, false) => !signs,
    };
    macro_rules! search {
        ($line:ident) => {
            Some(at_width!(vectors => search::<_, $line<_>>(workers, bytes, u64x8::splat(vectors.simd(), flipped).to_bytes())))
        };
    }
    match (encoding, size) {
        (Encoding::Float, 4) => search!(f32x16),
        (Encoding::Float, 8) => search!(f64x8),
        (Encoding::Float, _) => None,
        (_, 1) => search!(i8x64),
        (_, 2) => search!(i16x32),
        (_, 4) => search!(i32x16),
        _ => search!(i64x8),
    }
}

#[inline(always)]
fn load<S: Simd, L: SimdBase<S, ByteVector = u8x64<S>>>(bytes: &[u8], flipped: u8x64<S>) -> L {
    L::from_bytes(u8x64::from_slice(flipped.token(), &bytes[..LINE]) ^ flipped)
}

#[inline(always)]
fn search<S: Simd, L: SimdBase<S, ByteVector = u8x64<S>>>(
    workers: &mut dyn Workers,
    bytes: &[u8],
    flipped: u8x64<S>,
) -> Result<usize, Stopped> {
    let (mut best, mut best_block, mut has_nan) = (load::<S, L>(bytes, flipped)[0], 0..LINE, false);
    for block in steps(bytes.len(), BLOCK) {
        workers.spend(block.len() / 8)?;
        // To see an element twice does no harm.
        let block = block.start.min(block.end - 2 * LINE)..block.end;
        let start: L = load(&bytes[block.clone()], flipped);
        let (mut first, mut second, mut unordered) = (start, start, start.simd_ne(start));
        macro_rules! take {
            ($pair:expr) => {
                let (a, b): (L, L) = (load($pair, flipped), load(&$pair[LINE..], flipped));
                (first, second) = (first.max(a), second.max(b));
                unordered |= a.simd_ne(a) | b.simd_ne(b);
            };
        }
        for pair in bytes[block.clone()].chunks_exact(2 * LINE) {
            take!(pair);
        }
        take!(&bytes[block.end - 2 * LINE..]);
        let greatest = first.max(second).reduce_max();
        has_nan = unordered.any_true();
        if has_nan || greatest > best {
            (best, best_block) = (greatest, block);
        }
        if has_nan {
            break;
        }
    }
    let size = size_of::<L::Element>();
    for line in steps(best_block.len(), LINE) {
        let start = best_block.start + line.end - LINE;
        let line: L = load(&bytes[start..], flipped);
        let found = if has_nan { line.simd_ne(line) } else { line.simd_eq(best) };
        if found.any_true() {
            return Ok(start / size + found.to_bitmask().trailing_zeros() as usize);
        }
    }
    // Another thread has changed the elements.
    Ok(best_block.start / size)
}
