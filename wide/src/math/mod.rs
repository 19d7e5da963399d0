//! Applies a math function to a strip of values.

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8, f64x8, i64x8};

/// Defines `numbered`, for the functions that are listed with the numbers by which a module calls them.
macro_rules! numbered {
    ($($number:literal => $function:ident,)*) => {
        pub fn numbered<S: Simd>(simd: S, number: u64, strip: Strip) -> Option<bool> {
            match number {
                $($number => strip.apply(simd, #[inline(always)] |x| $function(simd, x)),)*
                _ => None,
            }
        }
    };
}

#[rustfmt::skip]
#[allow(clippy::all, reason = "it is generated")]
mod generated;

/// A column for the results, and then one for each operand.
pub struct Strip<'a> {
    pub columns: &'a mut [u8],
    /// The bytes of one, which must hold whole vectors.
    pub column: usize,
    pub count: usize,
}

/// Fills in the results, with NaN where the function's main path does not apply. Tells whether it has left any such
/// out, or gives `None` if there is no such function or the strip does not fit.
pub fn apply(number: u64, strip: Strip) -> Option<bool> {
    let level = Level::new();
    #[cfg(target_arch = "x86_64")]
    match (level.as_avx512(), level.as_avx2()) {
        (Some(simd), _) if crate::width::allows(512) => generated::numbered(simd, number, strip),
        (_, Some(simd)) if crate::width::allows(256) => generated::numbered(simd, number, strip),
        // The module's own code is as wide, and all ones are NaN in either precision.
        _ => strip.columns.get_mut(..strip.column).map(|results| results.fill(u8::MAX)).map(|()| true),
    }
    #[cfg(not(target_arch = "x86_64"))]
    fearless_simd::dispatch!(level, simd => generated::numbered(simd, number, strip))
}

impl Strip<'_> {
    #[inline(never)]
    fn apply<S: Simd, V, const ARITY: usize>(
        self,
        simd: S,
        function: impl Fn([V; ARITY]) -> (V, V::Mask),
    ) -> Option<bool>
    where
        V: SimdFloat<S, Element: Pod + From<f32>>,
    {
        let length = self.count.checked_next_multiple_of(V::LEN)?;
        let (results, operands) = self.columns.split_at_mut_checked(self.column)?;
        let results = bytemuck::try_cast_slice_mut(results).ok()?.get_mut(..length)?;
        let operand = |position: usize| {
            bytemuck::try_cast_slice(operands.get(position * self.column..)?.get(..self.column)?).ok()?.get(..length)
        };
        let (first, last) = (operand(0)?, operand(ARITY - 1)?);
        let chunks = results.chunks_exact_mut(V::LEN).zip(first.chunks_exact(V::LEN).zip(last.chunks_exact(V::LEN)));
        let (earlier, latest) = simd.vectorize(
            #[inline(always)]
            || {
                let (mut earlier, mut latest) = (V::Mask::splat(simd, false), V::Mask::splat(simd, false));
                for (result, (first, last)) in chunks {
                    let mut operands = [V::from_slice(simd, first); ARITY];
                    operands[ARITY - 1] = V::from_slice(simd, last);
                    let (value, is_rare) = function(operands);
                    is_rare.select(V::splat(simd, f32::NAN.into()), value).store_slice(result);
                    (earlier, latest) = (earlier | latest, is_rare);
                }
                (earlier.to_bitmask(), latest.to_bitmask())
            },
        );
        // The last vector's spare lanes hold whatever was there.
        Some(earlier != 0 || latest.trailing_zeros() as usize + (length - self.count) < V::LEN)
    }
}

#[inline(always)]
fn widened<S: Simd>(singles: f32x8<S>) -> f64x8<S> {
    let (low, high) = singles.widen();
    low.combine(high)
}

#[inline(always)]
fn narrowed<S: Simd>(doubles: f64x8<S>) -> f32x8<S> {
    let (low, high) = doubles.split();
    low.narrow(high)
}

#[inline(always)]
fn looked_up<S: Simd, const LENGTH: usize>(simd: S, table: &[f64; LENGTH], indices: i64x8<S>) -> f64x8<S> {
    let mut entries = [0.0; 8];
    for (entry, index) in entries.iter_mut().zip(indices.to_array()) {
        *entry = table[index as usize % LENGTH];
    }
    f64x8::load_array(simd, entries)
}
