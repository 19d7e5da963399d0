//! Matrix products.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par, c32, c64};

pub trait Multiply: bytemuck::Pod {
    /// Stores `left * right` in `product`, or with `accumulate` adds it to what is there.
    fn multiply(product: MatMut<Self>, accumulate: bool, left: MatRef<Self>, right: MatRef<Self>);
}

macro_rules! implement {
    ($($number:ty),*) => {$(
        impl Multiply for $number {
            #[inline(never)]
            fn multiply(product: MatMut<Self>, accumulate: bool, left: MatRef<Self>, right: MatRef<Self>) {
                let mode = if accumulate { Accum::Add } else { Accum::Replace };
                matmul(product, mode, left, right, faer::traits::math_utils::one::<Self>(), Par::Seq);
            }
        }
    )*};
}

implement!(f32, f64, c32, c64);
