//! Matrix products.
//!
//! The order in which an element's terms are added follows from the shapes and strides of the whole product, by way of
//! its [`Method`]. How the result is cut into vectors, tiles and parts for threads changes no bit. Multiplications are
//! fused with their additions, unless the processor cannot do that.

mod complex;
mod complex_dots;
mod dots;
mod panels;

use bytemuck::Pod;
use fearless_simd::{Simd, SimdFloat, SimdFloatElement, f32x16, f64x8};

use crate::copying::copy_block;
use crate::workers::{for_each, part_count, steps};
use crate::{Complex, Matrix, MatrixMut, Stopped, Vectors, Workers, at_width};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Store {
    Replace,
    Add,
    Subtract,
}

impl Store {
    /// For the terms from this one on.
    fn at_term(self, term: usize) -> Self {
        if self == Self::Replace && term > 0 { Self::Add } else { self }
    }

    #[inline(always)]
    fn apply<T: std::ops::Add<Output = T> + std::ops::Sub<Output = T>>(self, old: T, sum: T) -> T {
        match self {
            Self::Replace => sum,
            Self::Add => old + sum,
            Self::Subtract => old - sum,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    /// Vectors run along the summed axis. It is for a few rows, times a matrix that is stored by columns.
    Dots,
    /// Vectors run along the result's rows. So many terms are added in order, and then their sum to the result.
    Panels { depth: usize },
}

/// Up to so many rows use each element of the right factor too seldom to repay a copy of it.
const FEW_ROWS: usize = 12;
const DEEP: usize = 256;
/// As many rows as the processor can follow through memory side by side.
const SHALLOW: usize = 8;

impl Method {
    fn choose<T: Pod>(rows: usize, right: Matrix<T>) -> Self {
        if is_by_columns(right) && (rows == 1 || (rows <= 4 && right.rows() >= 32)) {
            return Self::Dots;
        }
        let is_streamed = rows <= FEW_ROWS && right.has_rows() && right.columns() > 128;
        Self::Panels { depth: if is_streamed { SHALLOW * rows.min(2) } else { DEEP } }
    }
}

fn is_by_columns<T: Pod>(matrix: Matrix<T>) -> bool {
    matrix.transposed().has_rows() && matrix.rows() > 1 && (!matrix.has_rows() || matrix.columns() == 1)
}

/// A product, or a part of one. The target has rows.
pub struct Product<'a, T> {
    pub(crate) target: MatrixMut<'a, T>,
    pub(crate) left: Matrix<'a, T>,
    pub(crate) right: Matrix<'a, T>,
    pub(crate) store: Store,
    pub(crate) conjugates_left: bool,
    /// If only an upper triangle is wanted, the column at which it starts in the first row. The rest may be spoilt.
    pub(crate) diagonal: Option<isize>,
}

impl<'a, T: Number> Product<'a, T> {
    pub(crate) fn new(target: MatrixMut<'a, T>, store: Store, left: Matrix<'a, T>, right: Matrix<'a, T>) -> Self {
        assert_eq!((target.rows(), left.columns(), target.columns()), (left.rows(), right.rows(), right.columns()));
        Self { target, left, right, store, conjugates_left: false, diagonal: None }
    }

    pub(crate) fn run(mut self, workers: &mut dyn Workers) -> Result<(), Stopped> {
        if self.target.columns() == 1 && self.target.view().transposed().has_rows() && !self.conjugates_left {
            let (left, right) = (self.right.transposed(), self.left.transposed());
            self = Self::new(self.target.transposed(), self.store, left, right);
        }
        let rows = T::PARTS * self.left.rows();
        let plan = Plan { method: Method::choose(rows, self.right), is_by_columns: is_by_columns(self.right) };
        match part_count(workers, work::<T>(self.left.rows(), self.right.rows(), self.right.columns())) {
            1 => T::run_part(workers, self, plan),
            count => {
                let mut parts = Vec::with_capacity(count);
                self.cut(count, &mut parts);
                for_each(workers, parts, |workers, part| T::run_part(workers, part, plan))
            }
        }
    }

    /// Halves the longer side, so that parts repeat few of each other's copies.
    fn cut(self, count: usize, parts: &mut Vec<Self>) {
        let (rows, depth, columns) = (self.left.rows(), self.right.rows(), self.right.columns());
        if count < 2 || rows.max(columns) < 64 {
            return parts.push(self);
        }
        let Self { target, left, right, diagonal, .. } = self;
        let halves = if rows > columns {
            let at = (rows / 2).next_multiple_of(panels::HEIGHT);
            let (upper, lower) = target.split_rows(at);
            [
                (upper, left.block(0..at, 0..depth), right, 0),
                (lower, left.block(at..rows, 0..depth), right, at as isize),
            ]
        } else {
            let at = (columns / 2 + 16) / 32 * 32;
            let (first, second) = target.split_columns(at);
            let shift = -(at as isize);
            [(first, left, right.block(0..depth, 0..at), 0), (second, left, right.block(0..depth, at..columns), shift)]
        };
        for (target, left, right, shift) in halves {
            let diagonal = diagonal.map(|column| column + shift);
            Self { target, left, right, diagonal, ..self }.cut(count / 2, parts);
        }
    }
}

/// About the instructions of a product. One of few rows or columns waits for memory.
fn work<T: Number>(rows: usize, depth: usize, columns: usize) -> usize {
    let terms = (rows.saturating_mul(columns).max(4 * rows.max(columns))).saturating_mul(depth);
    terms.saturating_mul(T::PARTS * size_of::<T>()) / 32
}

/// What the whole product decides for its parts.
#[derive(Clone, Copy)]
pub struct Plan {
    method: Method,
    is_by_columns: bool,
}

/// An element of a product. Its functions are not generic, so that they are compiled in this crate.
pub trait Number: Pod + Send + Sync {
    #[doc(hidden)]
    const PARTS: usize;

    #[doc(hidden)]
    fn run_part(workers: &mut dyn Workers, part: Product<Self>, plan: Plan) -> Result<(), Stopped>;

    /// Fills `products` with the product of each pair of `factors`, row by row. All pairs have the same shapes.
    fn multiply<'a>(
        workers: &mut dyn Workers,
        products: &mut [Self],
        factors: &(dyn Fn(usize) -> [Matrix<'a, Self>; 2] + Sync),
    ) -> Result<(), Stopped>;
}

trait Real: Number + SimdFloatElement {
    type Vector<V: Vectors>: SimdFloat<V::Simd, Element = Self>;
    /// 512 bits, in however many registers that takes.
    type Line<S: Simd>: SimdFloat<S, Element = Self>;
}

macro_rules! numbers {
    ($($real:ty: $vector:ident, $line:ident;)*) => {$(
        impl Real for $real {
            type Vector<V: Vectors> = V::$vector;
            type Line<S: Simd> = $line<S>;
        }

        numbers!(@number $real, 1, run_real);
        numbers!(@number Complex<$real>, 2, complex::run);
    )*};
    (@number $number:ty, $parts:literal, $run:path) => {
        impl Number for $number {
            const PARTS: usize = $parts;

            #[inline(never)]
            fn run_part(workers: &mut dyn Workers, part: Product<Self>, plan: Plan) -> Result<(), Stopped> {
                $run(workers, part, plan)
            }

            #[inline(never)]
            fn multiply<'a>(
                workers: &mut dyn Workers,
                products: &mut [Self],
                factors: &(dyn Fn(usize) -> [Matrix<'a, Self>; 2] + Sync),
            ) -> Result<(), Stopped> {
                multiply_stack(workers, products, factors)
            }
        }
    };
}

numbers! {
    f32: F32, f32x16;
    f64: F64, f64x8;
}

/// The four sums of the products of the parts of two rows of complex128, in the order re re, im im, re im, im re.
pub fn dot_parts(workers: &mut dyn Workers, pair: [Matrix<Complex<f64>>; 2]) -> Result<[f64; 4], Stopped> {
    at_width!(vectors => complex_dots::run(vectors.simd(), workers, pair))
}

/// The same for complex64.
pub fn single_dot_parts(workers: &mut dyn Workers, pair: [Matrix<Complex<f32>>; 2]) -> Result<[f64; 4], Stopped> {
    at_width!(vectors => complex_dots::run(vectors.simd(), workers, pair))
}

fn run_real<T: Real>(workers: &mut dyn Workers, part: Product<T>, plan: Plan) -> Result<(), Stopped> {
    match plan.method {
        Method::Dots => at_width!(vectors => dots::run(vectors.simd(), workers, part)),
        Method::Panels { depth } => at_width!(vectors => panels::run(vectors, workers, part, depth)),
    }
}

fn multiply_stack<'a, T: Number>(
    workers: &mut dyn Workers,
    products: &mut [T],
    factors: &(dyn Fn(usize) -> [Matrix<'a, T>; 2] + Sync),
) -> Result<(), Stopped> {
    let [left, right] = factors(0);
    let (rows, columns) = (left.rows(), right.columns());
    let (size, each) = (rows * columns, work::<T>(rows, right.rows(), columns));
    let count = products.len() / size;
    let parts = part_count(workers, each.saturating_mul(count));
    // With fewer products than parts, each one is shared out instead.
    let together = if count < parts { count } else { count.div_ceil(parts) };
    for_each(workers, products.chunks_mut(together * size).enumerate(), |workers, (part, products)| {
        for (index, product) in products.chunks_mut(size).enumerate() {
            let [left, right] = factors(part * together + index);
            let mut target = MatrixMut::of(product, rows, columns);
            let is_symmetric = T::PARTS == 1 && rows > 2 * FEW_ROWS && left.is(right.transposed());
            let product = Product::new(target.reborrow(), Store::Replace, left, right);
            Product { diagonal: is_symmetric.then_some(0), ..product }.run(workers)?;
            if is_symmetric {
                mirror(workers, target)?;
            }
        }
        Ok(())
    })
}

/// Copies the upper triangle to the lower one.
fn mirror<T: Pod>(workers: &mut dyn Workers, mut square: MatrixMut<T>) -> Result<(), Stopped> {
    for band in steps(square.rows(), 8) {
        workers.spend(band.len() * band.end)?;
        for row in band.clone() {
            (band.start..row).for_each(|column| square.set(row, column, square.view().at(column, row)));
        }
        if band.start > 0 {
            let (above, mut below) = square.reborrow().split_rows(band.start);
            let source = above.view().block(0..band.start, band.clone());
            copy_block(source.transposed(), below.block(0..band.len(), 0..band.start));
        }
    }
    Ok(())
}
