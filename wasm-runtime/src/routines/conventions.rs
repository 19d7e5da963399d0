//! Turns the decompositions of one matrix into the results that NumPy would give.

use std::ops::{Mul, MulAssign};

use kernbox_numerics::{Decompose, Mat, MatRef, c64};

/// A result's elements, row by row.
pub enum Output {
    Real(Vec<f64>),
    Complex(Vec<c64>),
}

pub trait Element: Decompose + From<f64> + Into<c64> + Mul<Output = Self> + MulAssign<f64> + PartialEq {
    fn output(elements: Vec<Self>) -> Output;
    /// For a real type, the real part.
    fn narrow(value: c64) -> Self;

    fn conjugate(self) -> Self {
        Self::narrow(self.into().conj())
    }
}

impl Element for f64 {
    fn output(elements: Vec<Self>) -> Output {
        Output::Real(elements)
    }

    fn narrow(value: c64) -> Self {
        value.re
    }
}

impl Element for c64 {
    fn output(elements: Vec<Self>) -> Output {
        Output::Complex(elements)
    }

    fn narrow(value: c64) -> Self {
        value
    }
}

/// A matrix that is stored row by row.
pub struct Owned<T> {
    pub rows: usize,
    pub columns: usize,
    pub elements: Vec<T>,
}

impl<T: Element> Owned<T> {
    fn view(&self) -> MatRef<'_, T> {
        MatRef::from_row_major_slice(&self.elements, self.rows, self.columns)
    }

    fn parts(&self) -> &[f64] {
        bytemuck::cast_slice(&self.elements)
    }

    /// Forgets what a Hermitian matrix's lower triangle implies.
    fn keep_lower_triangle(&mut self) {
        for (index, row) in self.elements.chunks_mut(self.columns).enumerate() {
            row[index] = T::from(row[index].into().re);
            row[index + 1..].fill(T::zeroed());
        }
    }

    /// Divides by a power of two near the largest element, and returns it. The iterations square elements and
    /// compare them with fixed tolerances. A matrix that is not finite might keep them from ending: it
    /// becomes zero, and the factor is NaN.
    fn normalize(&mut self) -> f64 {
        if !self.parts().iter().all(|part| part.is_finite()) {
            self.elements.fill(T::zeroed());
            return f64::NAN;
        }
        let largest = self.parts().iter().fold(f64::MIN_POSITIVE, |largest, part| largest.max(part.abs()));
        let scale = f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits());
        self.elements.iter_mut().for_each(|element| *element *= scale.recip());
        scale
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// The `R` of `QR`.
    Triangle,
    Qr,
    HermitianValues,
    HermitianVectors,
    Eigenvalues,
    Eigenvectors,
    SingularValues,
    SingularVectors,
}

impl Method {
    /// `None` where NumPy raises `LinAlgError`.
    pub fn apply<T: Element>(self, mut matrix: Owned<T>, complete: bool) -> Option<Vec<Output>> {
        use Method::*;
        if matches!(self, HermitianValues | HermitianVectors) {
            matrix.keep_lower_triangle();
        }
        if matches!(self, SingularValues | SingularVectors) && matrix.parts().iter().any(|part| part.is_nan()) {
            return None;
        }
        let scale = matrix.normalize();
        // Vectors do not scale, but the NaN of a matrix that is not finite must reach them.
        let unit = if scale.is_nan() { scale } else { 1.0 };
        let view = matrix.view();
        Some(match self {
            Triangle | Qr => {
                let (q, r) = qr(view, self == Qr, complete);
                q.map(|q| scaled(q, unit)).into_iter().chain([scaled(r, scale)]).collect()
            }
            HermitianValues => vec![scaled(T::hermitian_values(view)?, scale)],
            HermitianVectors => {
                let (values, vectors) = T::hermitian_vectors(view)?;
                vec![scaled(values, scale), scaled(by_rows(&vectors), unit)]
            }
            Eigenvalues => vec![scaled(T::eigenvalues(view)?, scale)],
            Eigenvectors => {
                let (values, vectors) = T::eigenvectors(view)?;
                let vectors = unit_columns(&values, &vectors)?;
                vec![scaled(values, scale), scaled(vectors, unit)]
            }
            SingularValues => vec![scaled(T::singular_values(view)?, scale)],
            SingularVectors => {
                let (u, values, v) = T::singular_vectors(view, complete)?;
                let adjoint = tabulate(v.ncols(), v.nrows(), |row, column| v[(column, row)].conjugate());
                vec![scaled(by_rows(&u), unit), scaled(values, scale), scaled(adjoint, unit)]
            }
        })
    }
}

fn tabulate<T>(rows: usize, columns: usize, element: impl Fn(usize, usize) -> T) -> Vec<T> {
    let mut elements = Vec::with_capacity(rows * columns);
    for row in 0..rows {
        elements.extend((0..columns).map(|column| element(row, column)));
    }
    elements
}

fn by_rows<T: Element>(matrix: &Mat<T>) -> Vec<T> {
    tabulate(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)])
}

fn scaled<T: Element>(mut elements: Vec<T>, scale: f64) -> Output {
    if scale != 1.0 {
        elements.iter_mut().for_each(|element| *element *= scale);
    }
    T::output(elements)
}

/// The factors, with a real diagonal in `R`.
fn qr<T: Element>(matrix: MatRef<T>, with_q: bool, complete: bool) -> (Option<Vec<T>>, Vec<T>) {
    let (q, r) = T::qr(matrix, with_q, complete);
    let phases = tabulate(r.nrows(), 1, |index, _| match r[(index, index)].into() {
        diagonal if diagonal.im == 0.0 => T::from(1.0),
        diagonal => T::narrow(diagonal / diagonal.norm().copysign(diagonal.re)),
    });
    let q = q.map(|q| {
        tabulate(q.nrows(), q.ncols(), |row, column| {
            q[(row, column)] * phases.get(column).copied().unwrap_or(1.0.into())
        })
    });
    let r = tabulate(if complete { matrix.nrows() } else { r.nrows() }, r.ncols(), |row, column| {
        if row > column {
            return T::zeroed();
        }
        let element = r[(row, column)] * phases[row].conjugate();
        if row == column { T::from(element.into().re) } else { element }
    });
    (q, r)
}

/// Gives each eigenvector a length of one, and turns a complex one so that its largest element is real.
fn unit_columns(values: &[c64], vectors: &Mat<c64>) -> Option<Vec<c64>> {
    const SAME_VALUE: f64 = 1e-14;
    let factors = tabulate(values.len(), 1, |column, _| {
        let column = vectors.col_as_slice(column);
        let largest = column.iter().copied().max_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap_or(c64::ONE);
        let size = largest.norm();
        let length = size * column.iter().map(|element| (element / size).norm_sqr()).sum::<f64>().sqrt();
        (if largest.im == 0.0 { c64::ONE } else { largest.conj() / size }) / length
    });
    // The later vectors of an eigenvalue that is repeated many times, and has fewer vectors than that,
    // overflow. They tend to an earlier one, which stands in for them.
    let is_sound = |column: usize| factors[column].norm().is_normal();
    let source = |column: usize| match is_sound(column) {
        true => Some(column),
        false => (0..column).rfind(|&other| is_sound(other) && (values[other] - values[column]).norm() < SAME_VALUE),
    };
    let sources = (0..values.len()).map(source).collect::<Option<Vec<_>>>()?;
    Some(tabulate(values.len(), values.len(), |row, column| vectors[(row, sources[column])] * factors[sources[column]]))
}
