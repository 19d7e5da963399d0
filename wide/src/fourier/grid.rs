//! The transform of one long line, which is laid out as a grid so that its columns and then its rows fill the lanes.

use fearless_simd::prelude::*;

use super::passes::{Lanes, Passes};
use super::roots::{Roots, root};
use super::transfers::{load, store};
use super::{Buffers, Engine, GROUP, in_parts, work};
use crate::workers::{for_each, steps};
use crate::{Complex, Matrix, MatrixMut, Stopped, Vectors, Workers, at_width};

pub struct Grid {
    down: Passes,
    across: Passes,
    roots: Roots,
    /// For each row, the twiddles of the first [`GROUP`] columns. Those of later groups are multiples of them.
    twiddles: Vec<Complex<[f64; GROUP]>>,
}

#[derive(Clone, Copy)]
pub struct OneLine;

impl Engine for OneLine {
    type Part = f64;
    type Plan = Grid;
    const LINES: usize = 1;

    fn plan(length: usize) -> Grid {
        let rows = (1..=length.isqrt()).rfind(|&rows| length.is_multiple_of(rows)).unwrap_or(1);
        let twiddles = (0..rows).map(|row| {
            let roots: [_; GROUP] = std::array::from_fn(|column| root(row * column, length));
            Complex::new(roots.map(|root| root.re), roots.map(|root| root.im))
        });
        let (down, across) = (Passes::new(rows), Passes::new(length / rows));
        Grid { down, across, roots: Roots::new(length), twiddles: twiddles.collect() }
    }

    fn zero(self) -> f64 {
        0.0
    }

    #[inline(always)]
    fn lanes(part: &mut f64) -> &mut [f64] {
        std::slice::from_mut(part)
    }

    #[inline(always)]
    fn gather(self, numbers: &[Complex<f64>]) -> Complex<f64> {
        numbers[0]
    }

    #[inline(always)]
    fn scatter(point: Complex<f64>, numbers: &mut [Complex<f64>]) {
        numbers[0] = point;
    }

    fn forward(self, workers: &mut dyn Workers, grid: &Grid, buffers: &mut Buffers<f64>) -> Result<(), Stopped> {
        let (rows, columns) = (grid.down.length, grid.across.length);
        let source = Matrix::of(buffers.points, rows, columns).transposed();
        let mut target = MatrixMut::of(buffers.spare, columns, rows);
        let parts = in_parts(workers, target.reborrow(), work(rows));
        for_each(workers, parts, |workers, (first, part)| {
            let source = source.block(first..first + part.rows(), 0..rows);
            at_width!(vectors => transform_lines(vectors, workers, &grid.down, Some((grid, first, source)), part))
        })?;
        let parts = in_parts(workers, target.transposed(), work(columns));
        for_each(
            workers,
            parts,
            |workers, (_, part)| at_width!(vectors => transform_lines(vectors, workers, &grid.across, None, part)),
        )?;
        buffers.swap();
        Ok(())
    }
}

/// In place, or else from the grid's columns that start at some number, with their twiddles.
#[inline(never)]
fn transform_lines<V: Vectors>(
    vectors: V,
    workers: &mut dyn Workers,
    passes: &Passes,
    columns: Option<(&Grid, usize, Matrix<Complex<f64>>)>,
    mut target: MatrixMut<Complex<f64>>,
) -> Result<(), Stopped> {
    vectors.enter(
        #[inline(always)]
        || {
            let (engine, length, lanes) = (Lanes(vectors), passes.length, V::F64::LEN);
            let mut space = vec![Complex::new(engine.zero(), engine.zero()); 2 * length];
            let mut buffers = Buffers::new(&mut space);
            for lines in steps(target.rows(), lanes) {
                let source = columns.map_or(target.view(), |(_, _, source)| source);
                load(engine, source.block(lines.clone(), 0..length), buffers.points);
                engine.forward(workers, passes, &mut buffers)?;
                if let Some((grid, first, _)) = columns {
                    let within = (first + lines.start) % GROUP;
                    let group = first + lines.start - within;
                    for (row, (point, twiddles)) in buffers.points.iter_mut().zip(&grid.twiddles).enumerate().skip(1) {
                        let re = V::F64::from_slice(vectors.simd(), &twiddles.re[within..][..lanes]);
                        let im = V::F64::from_slice(vectors.simd(), &twiddles.im[within..][..lanes]);
                        *point = *point * (Complex::new(re, im) * grid.roots.at(group * row));
                    }
                }
                store::<Lanes<V>>(buffers.points, target.block(lines, 0..length));
            }
            Ok(())
        },
    )
}
