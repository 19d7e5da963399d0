//! A few rows times a matrix that is stored by columns, as dot products.
//!
//! Each sum is kept in the lanes of 512 bits whatever the width, so that its terms are always grouped alike.

use fearless_simd::prelude::*;

use super::{Product, Real};
use crate::copying::copy_block;
use crate::scratch::Scratch;
use crate::workers::steps;
use crate::{Matrix, MatrixMut, Stopped, Workers};

/// The terms that are added up before their sum joins the result.
pub const DEPTH: usize = 4096;
/// Columns that share each load from the row.
const TOGETHER: usize = 4;
/// The elements that all rows take in turn, while they stay in the cache.
const BLOCK: usize = 1 << 14;

#[inline(always)]
pub(super) fn run<S: Simd, T: Real>(simd: S, workers: &mut dyn Workers, part: Product<T>) -> Result<(), Stopped> {
    let Product { mut target, left, right, store, .. } = part;
    let (rows, mut scratch) = (left.rows(), None);
    for terms in steps(left.columns(), DEPTH) {
        let (store, mut few) = (store.at_term(terms.start), left.block(0..rows, terms.clone()));
        if !few.has_rows() {
            let copy = scratch.get_or_insert_with(Scratch::new).take(rows * terms.len());
            copy_block(few, MatrixMut::of(copy, rows, terms.len()));
            few = Matrix::of(copy, rows, terms.len());
        }
        for columns in steps(right.columns(), (BLOCK / terms.len()).next_multiple_of(TOGETHER)) {
            workers.spend(rows * terms.len() * columns.len())?;
            let many = right.block(terms.clone(), columns.clone()).transposed();
            for row in 0..rows {
                let (groups, rest) = target.row(row)[columns.clone()].as_chunks_mut::<TOGETHER>();
                for (group, results) in groups.iter_mut().enumerate() {
                    let sums = dots::<S, T, TOGETHER>(simd, few.row(row), many, group * TOGETHER);
                    for (result, sum) in results.iter_mut().zip(sums) {
                        *result = store.apply(*result, sum);
                    }
                }
                for (result, column) in rest.iter_mut().zip(groups.len() * TOGETHER..) {
                    *result = store.apply(*result, dots::<S, T, 1>(simd, few.row(row), many, column)[0]);
                }
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn dots<S: Simd, T: Real, const COUNT: usize>(simd: S, vector: &[T], many: Matrix<T>, first: usize) -> [T; COUNT] {
    let lanes = T::Line::<S>::LEN;
    let (mut rows, mut totals) = ([vector; COUNT], [T::default(); COUNT]);
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &many.row(first + index)[..vector.len()];
    }
    let whole = vector.len() / lanes * lanes;
    if whole > 0 {
        let mut sums = [T::Line::<S>::splat(simd, T::default()); COUNT];
        for line in 0..vector.len() / lanes {
            let factor = T::Line::<S>::from_slice(simd, &vector[line * lanes..][..lanes]);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = T::Line::<S>::from_slice(simd, &row[line * lanes..][..lanes]).mul_add(factor, *sum);
            }
        }
        for (total, sum) in totals.iter_mut().zip(sums) {
            *total = sum.reduce_sum();
        }
    }
    for term in whole..vector.len() {
        for (total, row) in totals.iter_mut().zip(rows) {
            *total += row[term] * vector[term];
        }
    }
    totals
}
