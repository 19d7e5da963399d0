//! The vector types of one width.

use bytemuck::Pod;
use fearless_simd::*;

/// Vectors of one width, and the proof that the processor has their instructions.
///
/// The two are apart so that a test can run the loops of any width with the instructions that it has.
pub trait Vectors: Copy + Send + Sync + 'static {
    type Simd: Simd;
    type Bytes: SimdInt<Self::Simd, Element = u8, ByteVector = Self::Bytes>;
    type I32: SimdInt<Self::Simd, Element = i32, ByteVector = Self::Bytes, Mask = Self::Mask32, Array: Pod>;
    type I64: SimdInt<Self::Simd, Element = i64, ByteVector = Self::Bytes, Mask = Self::Mask64, Array: Pod>;
    type F32: SimdFloat<Self::Simd, Element = f32, ByteVector = Self::Bytes, Mask = Self::Mask32>;
    type F64: SimdFloat<Self::Simd, Element = f64, ByteVector = Self::Bytes, Mask = Self::Mask64>;
    type Mask32: SimdMask<Self::Simd, Element = i32> + Select<Self::I32> + Select<Self::F32>;
    type Mask64: SimdMask<Self::Simd, Element = i64> + Select<Self::I64> + Select<Self::F64>;

    /// How many vectors fit in registers.
    const REGISTERS: usize;
    /// Whether one instruction can put the lanes in any order.
    const SHUFFLES: bool;

    fn simd(self) -> Self::Simd;

    /// Runs a closure in a function that may use these instructions. All that it calls must be `#[inline(always)]`,
    /// as must the closure, or else begin with `enter` itself.
    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        self.simd().vectorize(work)
    }
}

macro_rules! widths {
    ($($name:ident: $registers:expr, $shuffles:literal, $bytes:ident, $i32:ident, $i64:ident, $f32:ident, $f64:ident, $mask32:ident, $mask64:ident;)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name<S>(pub S);

        impl<S: Simd> Vectors for $name<S> {
            type Simd = S;
            type Bytes = $bytes<S>;
            type I32 = $i32<S>;
            type I64 = $i64<S>;
            type F32 = $f32<S>;
            type F64 = $f64<S>;
            type Mask32 = $mask32<S>;
            type Mask64 = $mask64<S>;

            const REGISTERS: usize = $registers;
            const SHUFFLES: bool = $shuffles;

            #[inline(always)]
            fn simd(self) -> S {
                self.0
            }
        }
    )*};
}

widths! {
    Baseline: 16, false, u8x16, i32x4, i64x2, f32x4, f64x2, mask32x4, mask64x2;
    Bits128: if cfg!(target_arch = "aarch64") { 32 } else { 16 }, true, u8x16, i32x4, i64x2, f32x4, f64x2, mask32x4, mask64x2;
    Bits256: 16, true, u8x32, i32x8, i64x4, f32x8, f64x4, mask32x8, mask64x4;
    Bits512: 32, true, u8x64, i32x16, i64x8, f32x16, f64x8, mask32x16, mask64x8;
}
