//! Each loop against a plain one, and against itself at every width and with its work in parts.
//!
//! Only here do the loops for 512 bits run on a processor without AVX-512. The tests in Python go through the library.

use std::sync::{Mutex, PoisonError};

use crate::fourier::{Lines, Transform};
use crate::sorting::{Sort, order_64};
use crate::{
    Complex, Eliminate, Encoding, Job, Matrix, MatrixMut, Number, Stopped, Workers, counting, extremes, width,
};

/// Runs the parts for so many threads, backwards.
struct Pretended(usize);

impl Workers for Pretended {
    fn spend(&mut self, _: usize) -> Result<(), Stopped> {
        Ok(())
    }

    fn threads(&self) -> usize {
        self.0
    }

    fn share(&mut self, count: usize, job: Job) -> Result<(), Stopped> {
        (0..count).rev().try_for_each(|index| job(&mut Self(1), index))
    }
}

/// The result, which must have the same bits in every way. Without a fused multiply-add it may differ if it `fuses`.
fn in_every_way<T: bytemuck::Pod>(fuses: bool, run: impl Fn(&mut dyn Workers) -> Vec<T>) -> [Vec<T>; 2] {
    static WIDTH: Mutex<()> = Mutex::new(());
    let _alone = WIDTH.lock().unwrap_or_else(PoisonError::into_inner);
    let ways = [(0, 2), (128, 1), (256, 3), (512, 1), (512, 16)];
    let [plain, first, others @ ..] = ways.map(|(bits, threads)| {
        width::limit(bits);
        run(&mut Pretended(threads))
    });
    for other in others.iter().chain((!fuses).then_some(&plain)) {
        assert!(bytemuck::cast_slice::<T, u8>(other) == bytemuck::cast_slice::<T, u8>(&first));
    }
    [first, plain]
}

fn words(count: usize) -> impl Iterator<Item = i64> {
    (0..count as u64).map(move |index| {
        let mixed = (index + count as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed ^ (mixed >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9) as i64
    })
}

fn fractions(count: usize) -> Vec<f64> {
    words(count).map(|word| word as f64 / i64::MAX as f64).collect()
}

fn assert_near(results: [Vec<f64>; 2], expected: &[f64], tolerance: f64) {
    for result in results {
        assert_eq!(result.len(), expected.len());
        assert!(result.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance));
    }
}

fn in_order<T: bytemuck::Pod>(elements: &[T], rows: usize, columns: usize, is_by_rows: bool) -> Matrix<'_, T> {
    if is_by_rows { Matrix::of(elements, rows, columns) } else { Matrix::of(elements, columns, rows).transposed() }
}

fn product<T: Number>(workers: &mut dyn Workers, left: Matrix<T>, right: Matrix<T>) -> Vec<T> {
    let mut product = vec![T::zeroed(); left.rows() * right.columns()];
    T::multiply(workers, &mut product, &|_| [left, right]).unwrap();
    product
}

#[test]
fn parts_of_complex_dot_products() {
    for length in [1, 7, 8, 9000] {
        let numbers = fractions(4 * length);
        let (a, b) = bytemuck::cast_slice::<f64, Complex<f64>>(&numbers).split_at(length);
        let sum = |term: fn(&Complex<f64>, &Complex<f64>) -> f64| a.iter().zip(b).map(|(a, b)| term(a, b)).sum();
        let expected =
            [sum(|a, b| a.re * b.re), sum(|a, b| a.im * b.im), sum(|a, b| a.re * b.im), sum(|a, b| a.im * b.re)];
        let rows = [a, b].map(|row| Matrix::of(row, 1, length));
        assert_near(in_every_way(true, |workers| crate::dot_parts(workers, rows).unwrap().into()), &expected, 1e-10);
    }
}

#[test]
fn products() {
    let shapes = [(1, 5000, 1), (1, 70, 333), (301, 90, 1), (3, 40, 150), (8, 35, 1100), (500, 3, 3), (103, 270, 141)];
    for (rows, depth, columns) in shapes.into_iter().chain((1..20).map(|side| (side, 9, 4 * side - 3))) {
        for orders in 0..4 {
            let (a, b) = (fractions(2 * rows * depth), fractions(2 * depth * columns + 2));
            let (by_rows, then_by_rows) = (orders & 1 == 0, orders & 2 == 0);
            let each = || (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));

            let (left, right) = (in_order(&a, rows, depth, by_rows), in_order(&b, depth, columns, then_by_rows));
            let sum = |(row, column)| (0..depth).map(|term| left.at(row, term) * right.at(term, column)).sum();
            let expected: Vec<f64> = each().map(sum).collect();
            assert_near(in_every_way(true, |workers| product(workers, left, right)), &expected, 1e-11);

            let [c, d] = [&a, &b].map(|wide| Vec::from_iter(wide.iter().map(|&element| element as f32)));
            let (left, right) = (in_order(&c, rows, depth, by_rows), in_order(&d, depth, columns, then_by_rows));
            let widened =
                |workers: &mut dyn Workers| product(workers, left, right).into_iter().map(f64::from).collect();
            assert_near(in_every_way(true, widened), &expected, 1e-3);

            let left = in_order::<Complex<f64>>(bytemuck::cast_slice(&a), rows, depth, by_rows);
            let right = in_order::<Complex<f64>>(bytemuck::cast_slice(&b), depth, columns, then_by_rows);
            let sum = |(row, column)| {
                (0..depth).fold(Complex::default(), |sum, term| sum + left.at(row, term) * right.at(term, column))
            };
            let parts = |workers: &mut dyn Workers| bytemuck::cast_slice(&product(workers, left, right)).to_vec();
            assert_near(in_every_way(true, parts), bytemuck::cast_slice(&Vec::from_iter(each().map(sum))), 1e-11);
        }
    }
}

#[test]
fn systems() {
    for order in [1, 8, 9, 37, 260] {
        let (elements, expected) = (fractions(order * order), fractions(order * 3));
        let square = Matrix::of(&elements, order, order);
        let sides = product(&mut Pretended(1), square, Matrix::of(&expected, order, 3));
        let solutions = in_every_way(true, |workers| {
            let (mut factors, mut solution) = (elements.clone(), sides.clone());
            let exchanges = f64::factor(workers, MatrixMut::of(&mut factors, order, order)).unwrap().unwrap();
            let (factors, sides) = (Matrix::of(&factors, order, order), MatrixMut::of(&mut solution, order, 3));
            f64::solve(workers, factors, &exchanges, sides).unwrap();
            solution
        });
        assert_near(solutions, &expected, 1e-8);

        let definite = product(&mut Pretended(1), square.transposed(), square);
        let remade = in_every_way(true, |workers| {
            let mut upper = definite.clone();
            assert!(f64::cholesky(workers, MatrixMut::of(&mut upper, order, order)).unwrap());
            upper.chunks_mut(order).enumerate().for_each(|(row, elements)| elements[..row].fill(0.0));
            let upper = Matrix::of(&upper, order, order);
            product(workers, upper.transposed(), upper)
        });
        assert_near(remade, &definite, 1e-10);
    }
}

#[test]
fn transforms() {
    for (length, lines) in [(1, 1), (6, 3), (77, 9), (101, 2), (360, 1), (360, 100), (1009, 1), (1009, 5), (30030, 1)] {
        let elements = fractions(2 * length * lines);
        let source: Matrix<Complex<f64>> = Matrix::of(bytemuck::cast_slice(&elements), lines, length);
        let [spectra, _] = in_every_way(false, |workers| {
            let mut spectra = vec![Complex::default(); lines * length];
            let lines = Lines::Forward(source, MatrixMut::of(&mut spectra, lines, length));
            Transform { length, is_real: false, scale: 1.0 }.run(workers, lines).unwrap();
            spectra
        });
        for (index, found) in spectra.iter().enumerate().step_by(1 + spectra.len() / 50) {
            let error = (0..length).fold(*found, |rest, point| {
                let angle = -std::f64::consts::TAU * (point * index % length) as f64 / length as f64;
                rest - source.at(index / length, point) * Complex::new(angle.cos(), angle.sin())
            });
            assert!(error.re.hypot(error.im) < 1e-10);
        }

        let there_and_back = in_every_way(false, |workers| {
            let (half, transform) =
                (length / 2 + 1, Transform { length, is_real: true, scale: (length as f64).powf(-0.5) });
            let (mut spectra, mut back) = (vec![Complex::default(); lines * half], vec![0.0; lines * length]);
            let target = MatrixMut::of(&mut spectra, lines, half);
            transform.run(workers, Lines::FromReal(Matrix::of(&elements, lines, length), target)).unwrap();
            let target = MatrixMut::of(&mut back, lines, length);
            transform.run(workers, Lines::ToReal(Matrix::of(&spectra, lines, half), target)).unwrap();
            back
        });
        assert_near(there_and_back, &elements[..lines * length], 1e-13);
    }
}

#[test]
fn sorts() {
    // Any keys, few keys, and keys that tie in their leading bits.
    for (length, mask) in
        (1..300).chain([5000, 140_000]).flat_map(|length| [-1, 7 << 29, i64::MIN | 15].map(|mask| (length, mask)))
    {
        let keys: Vec<i64> = words(length).map(|word| word & mask).collect();
        let mut order: Vec<i64> = (0..length as i64).collect();
        order.sort_by_key(|&position| keys[position as usize]);
        let mut narrow: Vec<i32> = keys.iter().map(|&key| key as i32).collect();
        for wanted in [0..length, length / 3..length / 3 + 1] {
            let sort = Sort { encoding: Encoding::Signed, length, wanted: wanted.clone() };
            let [mut found, _] = in_every_way(false, |workers| {
                let mut found = keys.clone();
                sort.run_64(workers, &mut found).map(|()| found).unwrap()
            });
            found[..wanted.start].sort_unstable();
            found[wanted.end..].sort_unstable();
            assert!(found.into_iter().eq(order.iter().map(|&position| keys[position as usize])));

            let [found, _] = in_every_way(false, |workers| {
                let mut found = vec![0; length];
                order_64(workers, &keys, &mut found, wanted.clone()).map(|()| found).unwrap()
            });
            assert!(found[wanted.clone()] == order[wanted]);
        }
        let [found, _] = in_every_way(false, |workers| {
            let (sort, mut found) = (Sort { encoding: Encoding::Signed, length, wanted: 0..length }, narrow.clone());
            sort.run_32(workers, &mut found).map(|()| found).unwrap()
        });
        narrow.sort_unstable();
        assert!(found == narrow);
    }
}

#[test]
fn extremes_and_counts() {
    for length in [128, 129, 191, 8192, 8200, 20_001] {
        let bytes: Vec<u8> = words(length).map(|word| (word >> 40) as u8 & 0xF3).collect();
        let mut floats = fractions(length);
        floats[length - 2] = f64::NAN;
        let [found, _] = in_every_way(false, |workers| {
            let mut position = |bytes, number, is_greatest| extremes::position(workers, bytes, number, is_greatest);
            let found = [
                position(&bytes, (Encoding::Unsigned, 1), true),
                position(&bytes, (Encoding::Signed, 1), false),
                position(bytemuck::cast_slice(&floats), (Encoding::Float, 8), false),
                Some(counting::count_nonzero(workers, &bytes)),
            ];
            found.map(|each| each.unwrap().unwrap()).to_vec()
        });
        let least = |key: fn(u8) -> i32| (0..length).min_by_key(|&index| key(bytes[index])).unwrap();
        let count = bytes.iter().filter(|&&byte| byte != 0).count();
        assert_eq!(found, [least(|byte| -i32::from(byte)), least(|byte| i32::from(byte as i8)), length - 2, count]);
    }
}

#[test]
fn a_view_stays_within_its_bytes_and_a_written_one_does_not_overlap() {
    let mut elements = [0.0f64; 6];
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut elements);
    assert!(Matrix::<f64>::new(bytes, 40, [2, 3], [-24, -8]).is_some());
    for (offset, shape, strides) in
        [(8, [2, 3], [24, 8]), (32, [2, 3], [-24, -8]), (0, [0, 3], [24, 8]), (0, [5, 1], [1 << 62, 8])]
    {
        assert!(Matrix::<f64>::new(bytes, offset, shape, strides).is_none());
    }
    for (offset, strides) in [(0, [0, 8]), (0, [8, 8]), (0, [16, 0]), (1, [16, 8])] {
        assert!(Matrix::<f64>::new(bytes, offset, [2, 2], strides).is_some());
        assert!(MatrixMut::<f64>::new(bytes, offset, [2, 2], strides).is_none());
    }
}
