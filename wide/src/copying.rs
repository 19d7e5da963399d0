//! Copies between matrices of one shape and any strides.

use bytemuck::Pod;

use crate::workers::{SLICE, steps};
use crate::{Matrix, MatrixMut, Stopped, Workers};

/// The lines of so many rows stay in the cache while a column after another is read.
const BAND: usize = 8;

pub fn copy<T: Pod>(workers: &mut dyn Workers, source: Matrix<T>, mut target: MatrixMut<T>) -> Result<(), Stopped> {
    for rows in steps(source.rows(), BAND) {
        for columns in steps(source.columns(), SLICE) {
            workers.spend(rows.len() * columns.len())?;
            copy_block(source.block(rows.clone(), columns.clone()), target.block(rows.clone(), columns));
        }
    }
    Ok(())
}

pub(crate) fn copy_block<T: Pod>(source: Matrix<T>, mut target: MatrixMut<T>) {
    assert_eq!((source.rows(), source.columns()), (target.rows(), target.columns()));
    if source.has_rows() && target.view().has_rows() {
        return (0..source.rows()).for_each(|row| target.row(row).copy_from_slice(source.row(row)));
    }
    for rows in steps(source.rows(), BAND) {
        if rows.len() == BAND {
            copy_band::<T, BAND>(source, &mut target, rows.start);
        } else {
            rows.for_each(|row| copy_band::<T, 1>(source, &mut target, row));
        }
    }
}

#[inline(always)]
fn copy_band<T: Pod, const ROWS: usize>(source: Matrix<T>, target: &mut MatrixMut<T>, first: usize) {
    let (rows, columns) = (first..first + ROWS, 0..source.columns());
    let (source, mut target) = (source.block(rows.clone(), columns.clone()), target.block(rows, columns.clone()));
    for column in columns {
        for row in 0..ROWS {
            target.set(row, column, source.at(row, column));
        }
    }
}
