//! Which width the loops use: the widest that the processor has, unless a test asks for another.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::Level;

static MOST_BITS: AtomicU32 = AtomicU32::new(u32::MAX);

/// The widths of this processor in bits, from the narrowest.
pub fn available() -> &'static [u32] {
    match Level::new() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => &[128, 256, 512],
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => &[128, 256],
        _ => &[128],
    }
}

/// Keeps the whole process to vectors of at most this many bits. A call that is under way may see either width.
///
/// Less than 128 gives the loops of an x86 processor without AVX2 and fused multiply-add.
pub fn limit(bits: u32) {
    MOST_BITS.store(bits, Relaxed);
}

#[doc(hidden)]
#[inline]
pub fn allows(bits: u32) -> bool {
    bits <= MOST_BITS.load(Relaxed)
}

/// `at_width!(vectors => work)` evaluates `work` within [`Vectors::enter`](crate::Vectors::enter) of the current width.
#[macro_export]
macro_rules! at_width {
    (@with $chosen:expr, $vectors:pat => $work:expr) => {{
        let chosen = $chosen;
        let $vectors = chosen;
        $crate::Vectors::enter(
            chosen,
            #[inline(always)]
            || $work,
        )
    }};
    ($vectors:pat => $work:expr) => {{
        let level = $crate::fearless_simd::Level::new();
        #[cfg(target_arch = "x86_64")]
        let result = match (level.as_avx512(), level.as_avx2()) {
            (Some(simd), _) if $crate::width::allows(512) => $crate::at_width!(@with $crate::Bits512(simd), $vectors => $work),
            // Only this crate's tests pay for running the widest loops on a processor without AVX-512.
            #[cfg(test)]
            (_, Some(simd)) if $crate::width::allows(512) => $crate::at_width!(@with $crate::Bits512(simd), $vectors => $work),
            (_, Some(simd)) if $crate::width::allows(256) => $crate::at_width!(@with $crate::Bits256(simd), $vectors => $work),
            // With the fused multiply-add, as on Arm.
            (_, Some(simd)) if $crate::width::allows(128) => $crate::at_width!(@with $crate::Bits128(simd), $vectors => $work),
            _ => $crate::at_width!(@with $crate::Baseline(level.as_sse2().expect("x86-64 has SSE2")), $vectors => $work),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = $crate::fearless_simd::dispatch!(level, simd => $crate::at_width!(@with $crate::Bits128(simd), $vectors => $work));
        result
    }};
}
