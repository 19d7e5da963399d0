//! The sums that the dot product of two complex vectors is made of, whichever of them is conjugated.

use fearless_simd::prelude::*;

use super::Real;
use super::dots::DEPTH;
use crate::copying::copy_block;
use crate::scratch::Scratch;
use crate::workers::steps;
use crate::{Complex, Matrix, MatrixMut, Stopped, Workers};

/// The sums of `a.re * b.re`, `a.im * b.im`, `a.re * b.im` and `a.im * b.re`, in lanes of 512 bits whatever the width.
#[inline(always)]
pub(super) fn run<S: Simd, T: Real + Into<f64>>(
    simd: S,
    workers: &mut dyn Workers,
    [left, right]: [Matrix<Complex<T>>; 2],
) -> Result<[f64; 4], Stopped> {
    let (lanes, mut totals) = (T::Line::<S>::LEN, [0.0; 4]);
    let (mut for_left, mut for_right) = (Scratch::new(), Scratch::new());
    for terms in steps(left.columns(), DEPTH) {
        workers.spend(terms.len())?;
        let a = as_slice(left.block(0..1, terms.clone()), &mut for_left);
        let b = as_slice(right.block(0..1, terms), &mut for_right);
        let (whole, mut sums) = (a.len() / lanes * lanes, [T::Line::<S>::splat(simd, T::default()); 4]);
        for (a, b) in a[..whole].chunks_exact(lanes).zip(b[..whole].chunks_exact(lanes)) {
            let ((a_re, a_im), (b_re, b_im)) = (parts(simd, a), parts(simd, b));
            sums = [
                a_re.mul_add(b_re, sums[0]),
                a_im.mul_add(b_im, sums[1]),
                a_re.mul_add(b_im, sums[2]),
                a_im.mul_add(b_re, sums[3]),
            ];
        }
        for (total, sum) in totals.iter_mut().zip(sums) {
            *total += sum.reduce_sum().into();
        }
        for (a, b) in a[whole..].iter().zip(&b[whole..]) {
            for (total, term) in totals.iter_mut().zip([a.re * b.re, a.im * b.im, a.re * b.im, a.im * b.re]) {
                *total += term.into();
            }
        }
    }
    Ok(totals)
}

fn as_slice<'a, T: bytemuck::Pod>(row: Matrix<'a, T>, scratch: &'a mut Scratch) -> &'a [T] {
    if row.has_rows() {
        return row.row(0);
    }
    let copy = scratch.take(row.columns());
    copy_block(row, MatrixMut::of(copy, 1, row.columns()));
    copy
}

#[inline(always)]
fn parts<S: Simd, T: Real>(simd: S, numbers: &[Complex<T>]) -> (T::Line<S>, T::Line<S>) {
    let (first, second) = bytemuck::cast_slice::<_, T>(numbers).split_at(numbers.len());
    T::Line::<S>::from_slice(simd, first).deinterleave(T::Line::<S>::from_slice(simd, second))
}
