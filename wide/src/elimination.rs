//! Gaussian elimination and Cholesky's method. They halve the matrix, so that nearly all the work is in products.
//!
//! Every matrix that is written has rows.

use std::ops::{Mul, Range, Sub};

use crate::copying::copy_block;
use crate::products::{Number, Product, Store};
use crate::scratch::Scratch;
use crate::workers::steps;
use crate::{Complex, Matrix, MatrixMut, Stopped, Workers, at_width};

/// So many rows or columns are not halved again.
const NARROW: usize = 8;

/// An element of a system of equations. Its functions are not generic, so that they are compiled in this crate.
pub trait Eliminate: Number {
    /// Leaves the factors `L` and `U` in the square. Gives the row with which each row was exchanged, in order, or
    /// `None` at a pivot of zero.
    fn factor(workers: &mut dyn Workers, square: MatrixMut<Self>) -> Result<Option<Vec<usize>>, Stopped>;

    /// Turns right-hand sides into solutions, given what [`Self::factor`] made.
    fn solve(
        workers: &mut dyn Workers,
        factors: Matrix<Self>,
        exchanges: &[usize],
        sides: MatrixMut<Self>,
    ) -> Result<(), Stopped>;

    /// Turns the upper triangle of a Hermitian matrix into the `U` of `adjoint(U) * U`, and spoils the rest. Tells whether
    /// the matrix is positive definite. A NaN is passed on.
    fn cholesky(workers: &mut dyn Workers, square: MatrixMut<Self>) -> Result<bool, Stopped>;
}

macro_rules! implement {
    ($($number:ty),*) => {$(
        impl Eliminate for $number {
            #[inline(never)]
            fn factor(workers: &mut dyn Workers, mut square: MatrixMut<Self>) -> Result<Option<Vec<usize>>, Stopped> {
                let (order, mut exchanges) = (square.rows(), Vec::with_capacity(square.rows()));
                Ok(factor(workers, &mut square, 0..order, &mut exchanges)?.then_some(exchanges))
            }

            #[inline(never)]
            fn solve(
                workers: &mut dyn Workers,
                factors: Matrix<Self>,
                exchanges: &[usize],
                mut sides: MatrixMut<Self>,
            ) -> Result<(), Stopped> {
                for (row, &other) in exchanges.iter().enumerate() {
                    workers.spend(sides.columns())?;
                    exchange(&mut sides, row, other);
                }
                substitute(workers, Triangle::UnitLower, factors, sides.reborrow())?;
                substitute(workers, Triangle::Upper, factors, sides)
            }

            #[inline(never)]
            fn cholesky(workers: &mut dyn Workers, square: MatrixMut<Self>) -> Result<bool, Stopped> {
                cholesky(workers, square)
            }
        }
    )*};
}

implement!(f64, Complex<f64>);

trait Field: Number + Sub<Output = Self> + Mul<Output = Self> {
    fn from_real(real: f64) -> Self;
    fn real(self) -> f64;
    /// What LAPACK chooses a pivot by.
    fn size(self) -> f64;
    fn conjugate(self) -> Self;
    fn over(self, divisor: Self) -> Self;
}

impl Field for f64 {
    fn from_real(real: f64) -> Self {
        real
    }

    fn real(self) -> f64 {
        self
    }

    #[inline(always)]
    fn size(self) -> f64 {
        self.abs()
    }

    #[inline(always)]
    fn conjugate(self) -> Self {
        self
    }

    #[inline(always)]
    fn over(self, divisor: Self) -> Self {
        self / divisor
    }
}

impl Field for Complex<f64> {
    fn from_real(real: f64) -> Self {
        Self::new(real, 0.0)
    }

    fn real(self) -> f64 {
        self.re
    }

    #[inline(always)]
    fn size(self) -> f64 {
        self.re.abs() + self.im.abs()
    }

    #[inline(always)]
    fn conjugate(self) -> Self {
        Self::new(self.re, -self.im)
    }

    /// By Smith's method, which squares nothing and so does not overflow.
    #[inline(always)]
    fn over(self, Self { re, im }: Self) -> Self {
        let turn = if re.abs() >= im.abs() { Self::new(1.0, -im / re) } else { Self::new(re / im, -1.0) };
        let (turned, length) = (self * turn, re * turn.re - im * turn.im);
        Self::new(turned.re / length, turned.im / length)
    }
}

fn half(length: usize) -> usize {
    (length / 2).next_multiple_of(NARROW)
}

/// `other` is not before `row`.
fn exchange<T: Field>(matrix: &mut MatrixMut<T>, row: usize, other: usize) {
    if other != row {
        let (mut upper, mut lower) = matrix.reborrow().split_rows(other);
        upper.row(row).swap_with_slice(lower.row(0));
    }
}

#[inline(always)]
fn subtract_multiple<T: Field>(target: &mut [T], factor: T, source: &[T]) {
    for (element, &other) in target.iter_mut().zip(source) {
        *element = *element - factor * other;
    }
}

#[inline(always)]
fn divide<T: Field>(elements: &mut [T], divisor: T) {
    for element in elements {
        *element = element.over(divisor);
    }
}

/// Eliminates in some columns, to which all earlier ones have been applied. Tells whether no pivot is zero.
fn factor<T: Field>(
    workers: &mut dyn Workers,
    square: &mut MatrixMut<T>,
    columns: Range<usize>,
    exchanges: &mut Vec<usize>,
) -> Result<bool, Stopped> {
    let (rows, at) = (columns.start..square.rows(), half(columns.len()));
    if columns.len() <= NARROW {
        workers.spend(NARROW * NARROW * square.rows())?;
        let mut scratch = Scratch::new();
        let panel = scratch.take(columns.len() * rows.len());
        let block = square.view().block(rows.clone(), columns.clone());
        copy_block(block.transposed(), MatrixMut::of(panel, columns.len(), rows.len()));
        if !at_width!(_ => factor_panel(panel, rows.clone(), exchanges)) {
            return Ok(false);
        }
        columns.clone().for_each(|row| exchange(square, row, exchanges[row]));
        copy_block(Matrix::of(panel, columns.len(), rows.len()), square.block(rows, columns).transposed());
        return Ok(true);
    }
    if !factor(workers, square, columns.start..columns.start + at, exchanges)? {
        return Ok(false);
    }
    let (done, rest) = square.block(rows, columns.clone()).split_columns(at);
    let ((triangle, beneath), (mut beside, corner)) = (done.split_rows(at), rest.split_rows(at));
    substitute(workers, Triangle::UnitLower, triangle.view(), beside.reborrow())?;
    Product::new(corner, Store::Subtract, beneath.view(), beside.view()).run(workers)?;
    factor(workers, square, columns.start + at..columns.end, exchanges)
}

/// The panel holds these rows of a few columns, one column after another.
#[inline(always)]
fn factor_panel<T: Field>(panel: &mut [T], rows: Range<usize>, exchanges: &mut Vec<usize>) -> bool {
    let height = rows.len();
    for step in 0..panel.len() / height {
        let candidates = &panel[step * height..][step..height];
        let (mut chosen, mut greatest) = (step, candidates[0].size());
        for (row, candidate) in (step..).zip(candidates) {
            if candidate.size() > greatest {
                std::hint::cold_path();
                (chosen, greatest) = (row, candidate.size());
            }
        }
        if greatest == 0.0 {
            return false;
        }
        exchanges.push(rows.start + chosen);
        panel.chunks_exact_mut(height).for_each(|column| column.swap(step, chosen));
        let (column, later) = panel[step * height..].split_at_mut(height);
        let (pivot, factors) = (column[step], &mut column[step + 1..]);
        divide(factors, pivot);
        for column in later.chunks_exact_mut(height) {
            let multiple = column[step];
            subtract_multiple(&mut column[step + 1..], multiple, factors);
        }
    }
    true
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Triangle {
    /// With ones on the diagonal.
    UnitLower,
    ConjugateLower,
    Upper,
}

/// Solves with one triangle of a square, in the place of the right-hand sides.
fn substitute<T: Field>(
    workers: &mut dyn Workers,
    triangle: Triangle,
    square: Matrix<T>,
    mut sides: MatrixMut<T>,
) -> Result<(), Stopped> {
    let (order, at) = (square.rows(), half(square.rows()));
    if order <= NARROW {
        for columns in steps(sides.columns(), 256) {
            workers.spend(order * order * columns.len())?;
            let sides = sides.block(0..order, columns);
            at_width!(_ => substitute_narrow(triangle, square, sides));
        }
        return Ok(());
    }
    let (upper, lower) = sides.split_rows(at);
    let (upper, lower) = ((0..at, upper), (at..order, lower));
    let ((first, mut known), (second, mut rest)) =
        if triangle == Triangle::Upper { (lower, upper) } else { (upper, lower) };
    substitute(workers, triangle, square.block(first.clone(), first.clone()), known.reborrow())?;
    let product = Product::new(rest.reborrow(), Store::Subtract, square.block(second.clone(), first), known.view());
    Product { conjugates_left: triangle == Triangle::ConjugateLower, ..product }.run(workers)?;
    substitute(workers, triangle, square.block(second.clone(), second), rest)
}

#[inline(always)]
fn substitute_narrow<T: Field>(triangle: Triangle, square: Matrix<T>, mut sides: MatrixMut<T>) {
    let order = square.rows();
    for step in 0..order {
        let row = if triangle == Triangle::Upper { order - 1 - step } else { step };
        if step > 0 {
            let is_upper = triangle == Triangle::Upper;
            let (upper, lower) = sides.reborrow().split_rows(row + usize::from(is_upper));
            let (mut own, place, known, first) =
                if is_upper { (upper, row, lower, row + 1) } else { (lower, 0, upper, 0) };
            for other in 0..step {
                let factor = square.at(row, first + other);
                let factor = if triangle == Triangle::ConjugateLower { factor.conjugate() } else { factor };
                subtract_multiple(own.row(place), factor, known.view().row(other));
            }
        }
        // The diagonal of a conjugate triangle is real.
        if triangle != Triangle::UnitLower {
            divide(sides.row(row), square.at(row, row));
        }
    }
}

fn cholesky<T: Field>(workers: &mut dyn Workers, mut square: MatrixMut<T>) -> Result<bool, Stopped> {
    let (order, at) = (square.rows(), half(square.rows()));
    if order <= NARROW {
        for row in 0..order {
            let diagonal = square.view().at(row, row).real();
            if diagonal <= 0.0 {
                return Ok(false);
            }
            let root = T::from_real(diagonal.sqrt());
            square.set(row, row, root);
            divide(&mut square.row(row)[row + 1..], root);
            for later in row + 1..order {
                let (upper, mut lower) = square.reborrow().split_rows(later);
                let source = &upper.view().row(row)[later..];
                subtract_multiple(&mut lower.row(0)[later..], source[0].conjugate(), source);
            }
        }
        return Ok(true);
    }
    let (upper, lower) = square.split_rows(at);
    let ((mut triangle, mut beside), (_, mut corner)) = (upper.split_columns(at), lower.split_columns(at));
    if !cholesky(workers, triangle.reborrow())? {
        return Ok(false);
    }
    substitute(workers, Triangle::ConjugateLower, triangle.view().transposed(), beside.reborrow())?;
    let product = Product::new(corner.reborrow(), Store::Subtract, beside.view().transposed(), beside.view());
    Product { conjugates_left: true, diagonal: Some(0), ..product }.run(workers)?;
    cholesky(workers, corner)
}
