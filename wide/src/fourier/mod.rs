//! Fourier transforms of any length, in double precision.
//!
//! Each lane of a vector holds a line of its own, so a line meets the same operations at any width. Many short lines
//! fill the lanes as they are ([`passes`]), and a long one is laid out as a grid of short ones ([`grid`]). Only the
//! forward transform exists: swapping the real and imaginary parts before and after makes it the inverse.

mod grid;
mod passes;
mod plans;
mod roots;
mod transfers;

use std::ops::{Add, Mul, Neg, Sub};

use bytemuck::Pod;

use self::grid::OneLine;
use self::passes::{Lanes, Passes};
use self::plans::{Plan, inner_length};
use self::roots::Roots;
use self::transfers::{load, load_real, store, store_real};
use crate::scratch::Scratch;
use crate::workers::{SLICE, for_each, part_count, steps};
use crate::{Complex, Matrix, MatrixMut, Stopped, Vectors, Workers, at_width};

/// The lanes of the widest vector.
const GROUP: usize = 8;

/// Each row is a line. A source is cut, or padded with zeros, to the points that the transform takes.
pub enum Lines<'a> {
    Forward(Matrix<'a, Complex<f64>>, MatrixMut<'a, Complex<f64>>),
    Inverse(Matrix<'a, Complex<f64>>, MatrixMut<'a, Complex<f64>>),
    /// Forward, to the first half of the spectrum.
    FromReal(Matrix<'a, f64>, MatrixMut<'a, Complex<f64>>),
    /// The inverse of that.
    ToReal(Matrix<'a, Complex<f64>>, MatrixMut<'a, f64>),
}

/// The transforms of one length.
#[derive(Clone, Copy)]
pub struct Transform {
    /// At least 1, and no more than fits in memory.
    pub length: usize,
    pub is_real: bool,
    /// What the result is multiplied by.
    pub scale: f64,
}

impl Transform {
    fn is_halved(self) -> bool {
        self.is_real && self.length.is_multiple_of(2)
    }

    fn points(self) -> usize {
        if self.is_halved() { self.length / 2 } else { self.length }
    }

    fn fills_lanes(self, lines: usize) -> bool {
        self.points() <= 128 || (lines >= 4 && self.points() <= 4096)
    }

    /// The memory that a transform of so many lines needs, besides up to 3 MiB for each thread.
    pub fn scratch_bytes(self, lines: usize) -> usize {
        let length = inner_length(self.points());
        let copies = if length == self.points() { 2 } else { 4 };
        if self.fills_lanes(lines) { 0 } else { copies * length * size_of::<Complex<f64>>() }
    }

    pub fn run(self, workers: &mut dyn Workers, lines: Lines) -> Result<(), Stopped> {
        let count = lines.count();
        if !self.fills_lanes(count) {
            let plan = Plan::find(workers, self.points(), self.is_halved(), OneLine::plan)?;
            let mut scratch = Scratch::new();
            // Both buffers start at a cache line.
            return self.run_with(OneLine, workers, &plan, lines, scratch.take(2 * plan.room().next_multiple_of(4)));
        }
        let plan = Plan::find(workers, self.points(), self.is_halved(), Passes::new)?;
        let parts = lines.in_parts(workers, work(plan.room()));
        for_each(workers, parts, |workers, part| at_width!(vectors => self.run_in_lanes(vectors, workers, &plan, part)))
    }

    #[inline(always)]
    fn run_in_lanes<V: Vectors>(
        self,
        vectors: V,
        workers: &mut dyn Workers,
        plan: &Plan<Passes>,
        lines: Lines,
    ) -> Result<(), Stopped> {
        let engine = Lanes(vectors);
        let mut space = vec![Complex::new(engine.zero(), engine.zero()); 2 * plan.room()];
        self.run_with(engine, workers, plan, lines, &mut space)
    }

    #[inline(always)]
    fn run_with<E: Engine>(
        self,
        engine: E,
        workers: &mut dyn Workers,
        plan: &Plan<E::Plan>,
        mut lines: Lines,
        space: &mut [Complex<E::Part>],
    ) -> Result<(), Stopped> {
        let (mut buffers, zero, Self { length, scale, .. }) = (Buffers::new(space), engine.zero(), self);
        let (points, half) = (plan.points, length / 2 + 1);
        let is_inverse = matches!(lines, Lines::Inverse(..) | Lines::ToReal(..));
        let taken = if matches!(lines, Lines::ToReal(..)) { half } else { points };
        let given = if matches!(lines, Lines::FromReal(..)) { half } else { points };
        for group in steps(lines.count(), E::LINES) {
            for slice in steps(taken, SLICE) {
                workers.spend(4 * slice.len())?;
                let part = &mut buffers.points[slice.clone()];
                let loaded = match &lines {
                    Lines::FromReal(source, _) => {
                        let source = source.block(group.clone(), 0..source.columns());
                        load_real::<E>(source, self.is_halved(), slice.start, part)
                    }
                    Lines::Forward(source, _) | Lines::Inverse(source, _) | Lines::ToReal(source, _) => {
                        let present = slice.start..slice.end.min(source.columns());
                        if !present.is_empty() {
                            load(engine, source.block(group.clone(), present.clone()), part);
                        }
                        present.len()
                    }
                };
                part[loaded..].fill(Complex::new(zero, zero));
            }
            match (&lines, &plan.halves) {
                (Lines::ToReal(..), Some(roots)) => {
                    let (first, last) = (buffers.points[0].re, buffers.points[points].re);
                    buffers.points[0] = Complex::new(first + last, first - last);
                    join_halves(workers, roots, &mut buffers.points[..points], true)?;
                }
                (Lines::ToReal(..), None) => {
                    buffers.points[0].im = zero;
                    for index in 1..half {
                        let Complex { re, im } = buffers.points[index];
                        buffers.points[length - index] = Complex::new(re, -im);
                    }
                }
                _ => {}
            }
            for part in buffers.points[..if is_inverse { points } else { 0 }].chunks_mut(SLICE) {
                workers.spend(part.len())?;
                for point in part {
                    *point = point.swapped();
                }
            }

            plan.forward(engine, workers, &mut buffers)?;

            if let Lines::FromReal(..) = lines {
                let Complex { re, im } = buffers.points[0];
                buffers.points[0].im = zero;
                if let Some(roots) = &plan.halves {
                    (buffers.points[0].re, buffers.points[points]) = (re + im, Complex::new(re - im, zero));
                    join_halves(workers, roots, &mut buffers.points[..points], false)?;
                }
            }
            for slice in steps(given, SLICE) {
                workers.spend(4 * slice.len())?;
                let part = &mut buffers.points[slice.clone()];
                if is_inverse || scale != 1.0 {
                    for point in part.iter_mut() {
                        *point = if is_inverse { point.swapped() } else { *point }.scaled(scale);
                    }
                }
                match &mut lines {
                    Lines::ToReal(_, target) => {
                        let each = length / points;
                        store_real::<E>(part, target.block(group.clone(), each * slice.start..each * slice.end));
                    }
                    Lines::Forward(_, target) | Lines::Inverse(_, target) | Lines::FromReal(_, target) => {
                        store::<E>(part, target.block(group.clone(), slice));
                    }
                }
            }
        }
        Ok(())
    }
}

impl<'a> Lines<'a> {
    fn count(&self) -> usize {
        match self {
            Self::Forward(source, _) | Self::Inverse(source, _) | Self::ToReal(source, _) => source.rows(),
            Self::FromReal(source, _) => source.rows(),
        }
    }

    fn in_parts(self, workers: &dyn Workers, work: usize) -> Vec<Self> {
        fn cut<'a, S: Pod, T: Pod>(
            source: Matrix<'a, S>,
            parts: Vec<(usize, MatrixMut<'a, T>)>,
            lines: fn(Matrix<'a, S>, MatrixMut<'a, T>) -> Lines<'a>,
        ) -> Vec<Lines<'a>> {
            let part = |(first, part): (usize, MatrixMut<'a, T>)| {
                lines(source.block(first..first + part.rows(), 0..source.columns()), part)
            };
            parts.into_iter().map(part).collect()
        }
        match self {
            Self::Forward(source, target) => cut(source, in_parts(workers, target, work), Self::Forward),
            Self::Inverse(source, target) => cut(source, in_parts(workers, target, work), Self::Inverse),
            Self::FromReal(source, target) => cut(source, in_parts(workers, target, work), Self::FromReal),
            Self::ToReal(source, target) => cut(source, in_parts(workers, target, work), Self::ToReal),
        }
    }
}

/// About the instructions for one line.
fn work(length: usize) -> usize {
    length * (length.ilog2() as usize + 4)
}

/// Whole groups of rows for each thread, with the number of the first.
fn in_parts<'a, T: Pod>(
    workers: &dyn Workers,
    mut rest: MatrixMut<'a, T>,
    work: usize,
) -> Vec<(usize, MatrixMut<'a, T>)> {
    let each = rest.rows().div_ceil(part_count(workers, work.saturating_mul(rest.rows()))).next_multiple_of(GROUP);
    let mut parts = Vec::new();
    while rest.rows() > each {
        let (part, later) = rest.split_rows(each);
        parts.push((parts.len() * each, part));
        rest = later;
    }
    parts.push((parts.len() * each, rest));
    parts
}

trait Part: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<f64, Output = Self> + Neg<Output = Self> {}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T> + Neg<Output = T>> Part for T {}

/// A way to transform lines whose length has only small factors.
trait Engine: Copy {
    /// The real or imaginary part of one point of each line.
    type Part: Part;
    type Plan: Send + Sync + 'static;
    const LINES: usize;

    fn plan(length: usize) -> Self::Plan;
    fn zero(self) -> Self::Part;
    fn lanes(part: &mut Self::Part) -> &mut [f64];
    /// From a number for each line.
    fn gather(self, numbers: &[Complex<f64>]) -> Complex<Self::Part>;
    fn scatter(point: Complex<Self::Part>, numbers: &mut [Complex<f64>]);
    fn forward(
        self,
        workers: &mut dyn Workers,
        plan: &Self::Plan,
        buffers: &mut Buffers<Self::Part>,
    ) -> Result<(), Stopped>;
}

struct Buffers<'a, T> {
    points: &'a mut [Complex<T>],
    spare: &'a mut [Complex<T>],
}

impl<'a, T> Buffers<'a, T> {
    fn new(space: &'a mut [Complex<T>]) -> Self {
        let (points, spare) = space.split_at_mut(space.len() / 2);
        Self { points, spare }
    }

    fn swap(&mut self) {
        std::mem::swap(&mut self.points, &mut self.spare);
    }
}

/// Goes between the spectrum of a real line and that of its even points plus `i` times its odd ones. It leaves the first
/// point alone.
#[inline(always)]
fn join_halves<T: Part>(
    workers: &mut dyn Workers,
    roots: &Roots,
    points: &mut [Complex<T>],
    is_inverse: bool,
) -> Result<(), Stopped> {
    let (count, factor) = (points.len(), if is_inverse { 1.0 } else { 0.5 });
    for slice in steps(count / 2, SLICE) {
        workers.spend(16 * slice.len())?;
        for index in slice.start + 1..slice.end + 1 {
            let (a, b, root) = (points[index], points[count - index], roots.at(index));
            let turn = Complex::new(root.im, if is_inverse { root.re } else { -root.re }).scaled(factor);
            let even = Complex::new(a.re + b.re, a.im - b.im).scaled(factor);
            let odd = Complex::new(a.re - b.re, a.im + b.im) * turn;
            points[index] = even + odd;
            points[count - index] = Complex::new(even.re - odd.re, odd.im - even.im);
        }
    }
    Ok(())
}
