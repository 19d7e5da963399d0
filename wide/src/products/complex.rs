//! A complex product as a real one with twice the rows, which reads the right factor where it lies.
//!
//! If that is stored by rows, the real and the imaginary parts of a left row each multiply it, and the results are
//! `p` and `q` of `p + i q`. If it is stored by columns, a left row `a` becomes the rows `conj(a)` and `i conj(a)`, whose
//! dot products with the parts of a column are the result's two parts.

use super::{DEEP, Method, Plan, Product, Real, Store, dots};
use crate::copying::copy_block;
use crate::scratch::Scratch;
use crate::workers::steps;
use crate::{Complex, Matrix, MatrixMut, Stopped, Workers};

const BAND: usize = 96;
/// The elements of the result that are under way at one time.
const BLOCK: usize = BAND * 256;

pub(super) fn run<T: Real>(workers: &mut dyn Workers, part: Product<Complex<T>>, plan: Plan) -> Result<(), Stopped> {
    let Product { mut target, left, right, store, conjugates_left, diagonal } = part;
    let depth = if plan.method == Method::Dots { dots::DEPTH / 2 } else { DEEP };
    let is_in_place = plan.is_by_columns || right.has_rows();
    let breadth = if is_in_place { BLOCK / left.rows().min(BAND) } else { BLOCK / BAND };
    let mut scratch = [Scratch::new(), Scratch::new(), Scratch::new()];
    let [for_sums, for_left, for_right] = &mut scratch;
    for rows in steps(left.rows(), BAND) {
        let first = diagonal.map_or(0, |column| (column + rows.start as isize).max(0) as usize);
        for columns in steps(right.columns().saturating_sub(first), breadth) {
            let columns = first + columns.start..first + columns.end;
            let (height, length) = (2 * rows.len(), if plan.is_by_columns { columns.len() } else { 2 * columns.len() });
            let sums = for_sums.take::<T>(height * length);
            for terms in steps(right.rows(), depth) {
                let mut block = right.block(terms.clone(), columns.clone());
                if !is_in_place {
                    let copy = for_right.take(terms.len() * columns.len());
                    copy_block(block, MatrixMut::of(copy, terms.len(), columns.len()));
                    block = Matrix::of(copy, terms.len(), columns.len());
                }
                let block = if plan.is_by_columns { block.transposed().parts().transposed() } else { block.parts() };
                let doubled = for_left.take(height * block.rows());
                double_rows(left.block(rows.clone(), terms.clone()), conjugates_left, plan.is_by_columns, doubled);
                let (sums, doubled) = (MatrixMut::of(sums, height, length), Matrix::of(doubled, height, block.rows()));
                T::run_part(workers, Product::new(sums, Store::Replace.at_term(terms.start), doubled, block), plan)?;
            }
            for (row, pair) in rows.clone().zip(sums.chunks_exact(2 * length)) {
                let ((p, q), results) = (pair.split_at(length), &mut target.row(row)[columns.clone()]);
                if plan.is_by_columns {
                    for (result, (&re, &im)) in results.iter_mut().zip(p.iter().zip(q)) {
                        *result = store.apply(*result, Complex::new(re, im));
                    }
                } else {
                    let [p, q] = [p, q].map(bytemuck::cast_slice::<T, Complex<T>>);
                    for (result, (p, &q)) in results.iter_mut().zip(p.iter().zip(q)) {
                        *result = store.apply(*result, p.with_turned(q).1);
                    }
                }
            }
        }
    }
    Ok(())
}

fn double_rows<T: Real>(left: Matrix<Complex<T>>, conjugates: bool, is_by_columns: bool, doubled: &mut [T]) {
    let length = if is_by_columns { 2 * left.columns() } else { left.columns() };
    for (row, pair) in doubled.chunks_exact_mut(2 * length).enumerate() {
        let (first, second) = pair.split_at_mut(length);
        let element = |term| {
            let Complex { re, im } = left.at(row, term);
            (re, if conjugates { -im } else { im })
        };
        if is_by_columns {
            let pairs = first.as_chunks_mut().0.iter_mut().zip(second.as_chunks_mut().0);
            for ((first, second), (re, im)) in pairs.zip((0..left.columns()).map(element)) {
                (*first, *second) = ([re, -im], [im, re]);
            }
        } else {
            for ((first, second), parts) in first.iter_mut().zip(second).zip((0..left.columns()).map(element)) {
                (*first, *second) = parts;
            }
        }
    }
}
