//! Moves the points of a few lines, which are the rows of a matrix, into lanes and back.

use super::Engine;
use crate::{Complex, Matrix, MatrixMut};

/// Lanes that have no line repeat the last one.
#[inline(always)]
pub(super) fn load<E: Engine>(engine: E, source: Matrix<Complex<f64>>, points: &mut [Complex<E::Part>]) {
    if source.rows() == E::LINES && source.transposed().has_rows() {
        for (column, point) in points[..source.columns()].iter_mut().enumerate() {
            *point = engine.gather(source.transposed().row(column));
        }
        return;
    }
    for (column, point) in points[..source.columns()].iter_mut().enumerate() {
        for lane in 0..E::LINES {
            let value = source.at(lane.min(source.rows() - 1), column);
            (E::lanes(&mut point.re)[lane], E::lanes(&mut point.im)[lane]) = (value.re, value.im);
        }
    }
}

#[inline(always)]
pub(super) fn store<E: Engine>(points: &mut [Complex<E::Part>], mut target: MatrixMut<Complex<f64>>) {
    if target.rows() == E::LINES && target.view().transposed().has_rows() {
        let mut columns = target.transposed();
        for (column, &point) in points[..columns.rows()].iter().enumerate() {
            E::scatter(point, columns.row(column));
        }
        return;
    }
    for (column, point) in points[..target.columns()].iter_mut().enumerate() {
        for lane in 0..E::LINES {
            if lane < target.rows() {
                target.set(lane, column, Complex::new(E::lanes(&mut point.re)[lane], E::lanes(&mut point.im)[lane]));
            }
        }
    }
}

/// Fills points from the `first` on, with two numbers each if the line is halved. Tells how many the source has.
#[inline(always)]
pub(super) fn load_real<E: Engine>(
    source: Matrix<f64>,
    is_halved: bool,
    first: usize,
    points: &mut [Complex<E::Part>],
) -> usize {
    let each = 1 + usize::from(is_halved);
    let count = source.columns().div_ceil(each).saturating_sub(first).min(points.len());
    let mut done = 0;
    if E::LINES == 1 && is_halved && source.has_rows() && count > 0 {
        let pairs = source.row(0)[2 * first..].as_chunks::<2>().0;
        for (point, &[re, im]) in points.iter_mut().zip(pairs) {
            (E::lanes(&mut point.re)[0], E::lanes(&mut point.im)[0]) = (re, im);
        }
        done = pairs.len();
    }
    for (index, point) in points[..count].iter_mut().enumerate().skip(done) {
        let column = each * (first + index);
        let has_second = is_halved && column + 1 < source.columns();
        for lane in 0..E::LINES {
            let row = lane.min(source.rows() - 1);
            E::lanes(&mut point.re)[lane] = source.at(row, column);
            E::lanes(&mut point.im)[lane] = if has_second { source.at(row, column + 1) } else { 0.0 };
        }
    }
    count
}

/// The target has one or two columns for each point.
#[inline(always)]
pub(super) fn store_real<E: Engine>(points: &mut [Complex<E::Part>], mut target: MatrixMut<f64>) {
    let each = target.columns() / points.len();
    for (index, point) in points.iter_mut().enumerate() {
        for lane in 0..target.rows().min(E::LINES) {
            target.set(lane, each * index, E::lanes(&mut point.re)[lane]);
            if each == 2 {
                target.set(lane, 2 * index + 1, E::lanes(&mut point.im)[lane]);
            }
        }
    }
}
