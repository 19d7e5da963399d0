//! The general product, by tiles of the result that stay in registers.
//!
//! A block of the right factor is copied into *panels*, each as wide as a tile, which stay in the second cache. A few
//! rows of the left factor stay in the first cache while they pass over all the panels.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{DEEP, FEW_ROWS, Product, Real, Store};
use crate::scratch::Scratch;
use crate::workers::steps;
use crate::{Matrix, MatrixMut, Stopped, Vectors, Workers};

/// The rows of a tile.
pub const HEIGHT: usize = 6;
/// The rows of the left factor that are copied at once, if it is not stored by rows.
const BAND: usize = 16 * HEIGHT;
/// A right factor of up to this many bytes stays in the first cache as it is.
const SMALL: usize = 16 << 10;

/// The vectors in a row of a tile. Its sums take three quarters of the registers.
const fn breadth<V: Vectors>() -> usize {
    V::REGISTERS / 8
}

const fn width<V: Vectors, T: Real>() -> usize {
    breadth::<V>() * T::Vector::<V>::LEN
}

#[inline(never)]
pub(super) fn run<V: Vectors, T: Real>(
    vectors: V,
    workers: &mut dyn Workers,
    part: Product<T>,
    depth: usize,
) -> Result<(), Stopped> {
    let Product { mut target, left, right, store, diagonal, .. } = part;
    let (lanes, width) = (T::Vector::<V>::LEN, width::<V, T>());
    let is_small = right.rows().saturating_mul(right.columns()) <= SMALL / size_of::<T>();
    let may_stay = right.has_rows() && (left.rows() <= FEW_ROWS || is_small);
    // Processors with 512 bits have a second cache of 1 MiB or more.
    let bytes = if depth < DEEP { 16 << 10 } else { 1024.max(32 * lanes * size_of::<T>()) };
    let (mut right_scratch, mut left_scratch) = (None, None);
    for columns in steps(right.columns(), bytes / size_of::<T>()) {
        let diagonal = diagonal.map(|column| column - columns.start as isize);
        let wanted = diagonal.map_or(left.rows(), |column| (columns.len() as isize - column).max(0) as usize);
        for terms in steps(if wanted == 0 { 0 } else { right.rows() }, depth) {
            let block = right.block(terms.clone(), columns.clone());
            let panels = if may_stay && columns.len() >= lanes {
                Panels { elements: block, depth: terms.len(), is_packed: false }
            } else {
                let scratch = right_scratch.get_or_insert_with(Scratch::new);
                let elements = vectors.enter(
                    #[inline(always)]
                    || pack(block, self::width::<V, T>(), scratch),
                );
                Panels { elements, depth: terms.len(), is_packed: true }
            };
            let store = store.at_term(terms.start);
            let mut multiply = |factor: Matrix<T>, rows: Range<usize>| {
                let diagonal = diagonal.map(|column| column + rows.start as isize);
                multiply_rows(vectors, target.block(rows, columns.clone()), store, factor, panels, diagonal);
            };
            for rows in steps(wanted.min(left.rows()), BAND) {
                workers.spend(rows.len() * terms.len() * columns.len().div_ceil(lanes))?;
                let band = left.block(rows.clone(), terms.clone());
                if band.has_rows() || columns.len() <= 2 * width || rows.len() < HEIGHT {
                    multiply(band, rows);
                    continue;
                }
                let packed = pack(band.transposed(), HEIGHT, left_scratch.get_or_insert_with(Scratch::new));
                for (within, stretch) in steps(rows.len(), HEIGHT).zip(steps(packed.rows(), terms.len())) {
                    let factor = packed.block(stretch, 0..within.len()).transposed();
                    multiply(factor, rows.start + within.start..rows.start + within.end);
                }
            }
        }
    }
    Ok(())
}

/// The columns in groups of `width`, one beneath the other. Zeros fill the last.
#[inline(always)]
fn pack<'a, T: Real>(block: Matrix<T>, width: usize, scratch: &'a mut Scratch) -> Matrix<'a, T> {
    let (depth, whole, count) = (block.rows(), block.columns() / width, block.columns().div_ceil(width));
    let packed = scratch.take::<T>(count * depth * width);
    let mut copied = 0;
    if block.has_rows() {
        // Several rows at a time, since one row's places in all the panels compete for one set of the cache.
        for terms in steps(depth, 8) {
            for panel in 0..whole {
                for term in terms.clone() {
                    let row = &block.row(term)[panel * width..][..width];
                    packed[(panel * depth + term) * width..][..width].copy_from_slice(row);
                }
            }
        }
        copied = whole;
    }
    for panel in copied..count {
        let (rows, first) = (&mut packed[panel * depth * width..][..depth * width], panel * width);
        let present = width.min(block.columns() - first);
        if present < width {
            rows.fill(T::default());
        }
        for columns in steps(present, 4) {
            let source = block.block(0..depth, first + columns.start..first + columns.end);
            for (term, row) in rows.chunks_exact_mut(width).enumerate() {
                for (column, element) in row[columns.clone()].iter_mut().take(4).enumerate() {
                    *element = source.at(term, column);
                }
            }
        }
    }
    Matrix::of(packed, count * depth, width)
}

/// A block of the right factor, as [`pack`] left it or in its own place.
#[derive(Clone, Copy)]
struct Panels<'a, T> {
    elements: Matrix<'a, T>,
    depth: usize,
    is_packed: bool,
}

impl<'a, T: Real> Panels<'a, T> {
    /// Columns of one panel.
    #[inline(always)]
    fn columns<V: Vectors>(self, first: usize, count: usize) -> Matrix<'a, T> {
        let width = width::<V, T>();
        let (row, column) = if self.is_packed { (first / width * self.depth, first % width) } else { (0, first) };
        self.elements.block(row..row + self.depth, column..column + count)
    }
}

fn multiply_rows<V: Vectors, T: Real>(
    vectors: V,
    mut target: MatrixMut<T>,
    store: Store,
    left: Matrix<T>,
    panels: Panels<T>,
    diagonal: Option<isize>,
) {
    let mut row = 0;
    while row < left.rows() {
        let (height, strip): (_, Strip<V, T>) = match left.rows() - row {
            1 => (1, strip::<V, T, 1>),
            2 | 3 => (2, strip::<V, T, 2>),
            4 | 5 | 8 => (4, strip::<V, T, 4>),
            _ => (HEIGHT, strip::<V, T, HEIGHT>),
        };
        let skipped = diagonal.map_or(0, |column| (column + row as isize).max(0) as usize);
        let (rows, first) = (row..row + height, skipped - skipped % width::<V, T>());
        let target = &mut target.block(rows.clone(), 0..target.columns());
        strip(vectors, target, store, &left.block(rows, 0..left.columns()), &panels, first);
        row += height;
    }
}

type Strip<V, T> = fn(V, &mut MatrixMut<T>, Store, &Matrix<T>, &Panels<T>, usize);

/// The tiles of a few rows, from a column at which a panel starts.
#[inline(never)]
fn strip<V: Vectors, T: Real, const ROWS: usize>(
    vectors: V,
    target: &mut MatrixMut<T>,
    store: Store,
    left: &Matrix<T>,
    panels: &Panels<T>,
    first: usize,
) {
    vectors.enter(
        #[inline(always)]
        move || {
            let (simd, lanes) = (vectors.simd(), T::Vector::<V>::LEN);
            let (end, panels, mut column) = (target.columns(), *panels, first);
            let (mut target, left) = (target.block(0..ROWS, 0..end), left.block(0..ROWS, 0..panels.depth));
            assert!(target.view().has_rows() && panels.elements.has_rows());
            macro_rules! whole_tiles {
                ($breadth:expr) => {
                    while column + $breadth * lanes <= end {
                        let sums =
                            tile::<V, T, ROWS>(simd, left, panels.columns::<V>(column, $breadth * lanes), $breadth);
                        let mut target = target.block(0..ROWS, column..column + $breadth * lanes);
                        for (row, sums) in sums.iter().enumerate() {
                            for (index, &sum) in sums[..$breadth].iter().enumerate() {
                                store_vector::<V, T>(simd, &mut target.row(row)[index * lanes..][..lanes], store, sum);
                            }
                        }
                        column += $breadth * lanes;
                    }
                };
            }
            // So few rows leave registers for more sums, which a panel would be too narrow for.
            if const { ROWS <= 2 } && !panels.is_packed {
                whole_tiles!(8 / ROWS);
            }
            whole_tiles!(breadth::<V>());
            while column < end {
                // The last vector of a block that was not packed overlaps the one before it.
                let start = if panels.is_packed { column } else { column.min(end - lanes) };
                let sums = tile::<V, T, ROWS>(simd, left, panels.columns::<V>(start, lanes), 1);
                for (row, sums) in sums.iter().enumerate() {
                    let places = &mut target.row(row)[column..];
                    if places.len() >= lanes {
                        store_vector::<V, T>(simd, &mut places[..lanes], store, sums[0]);
                        continue;
                    }
                    let sums = sums[0].to_array();
                    for (lane, place) in places.iter_mut().take(lanes - 1).enumerate() {
                        *place = store.apply(*place, sums.as_ref()[(column - start + lane) % lanes]);
                    }
                }
                column += lanes;
            }
        },
    );
}

#[inline(always)]
fn store_vector<V: Vectors, T: Real>(simd: V::Simd, place: &mut [T], store: Store, sum: T::Vector<V>) {
    let new = if store == Store::Replace { sum } else { store.apply(T::Vector::<V>::from_slice(simd, place), sum) };
    new.store_slice(place);
}

/// Only the first `breadth` sums of each row count.
#[inline(always)]
fn tile<V: Vectors, T: Real, const ROWS: usize>(
    simd: V::Simd,
    left: Matrix<T>,
    right: Matrix<T>,
    breadth: usize,
) -> [[T::Vector<V>; 8]; ROWS] {
    let (lanes, zero) = (T::Vector::<V>::LEN, T::Vector::<V>::splat(simd, T::default()));
    let mut sums = [[zero; 8]; ROWS];
    for term in 0..left.columns() {
        let mut factors = [zero; 8];
        for (index, factor) in factors[..breadth].iter_mut().enumerate() {
            *factor = T::Vector::<V>::from_slice(simd, &right.row(term)[index * lanes..][..lanes]);
        }
        for (row, sums) in sums.iter_mut().enumerate() {
            let element = T::Vector::<V>::splat(simd, left.at(row, term));
            for index in 0..breadth {
                sums[index] = element.mul_add(factors[index], sums[index]);
            }
        }
    }
    sums
}
