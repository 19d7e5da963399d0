//! Decompositions in double precision. No matrix may be empty.

use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef, Side, c64};

/// The outcome of Gaussian elimination with row exchanges.
pub struct Factored<T> {
    /// The diagonal of the upper factor. Those after the first zero mean nothing.
    pub pivots: Vec<T>,
    /// The row of the matrix that became each row of the factors.
    pub rows: Vec<usize>,
    pub solution: Option<Mat<T>>,
}

/// `None` means that the matrix has no such decomposition, or that the iteration did not converge.
pub trait Decompose: bytemuck::Pod + Send {
    fn eliminate(matrix: MatRef<Self>, right_sides: Option<MatRef<Self>>) -> Factored<Self>;

    /// The lower factor, from the lower triangle.
    fn cholesky(matrix: MatRef<Self>) -> Option<Mat<Self>>;

    /// `Q` if it is `wanted`, and `R`.
    fn qr(matrix: MatRef<Self>, wanted: bool, complete: bool) -> (Option<Mat<Self>>, Mat<Self>);

    /// Ascending, from the lower triangle.
    fn hermitian_values(matrix: MatRef<Self>) -> Option<Vec<f64>>;
    fn hermitian_vectors(matrix: MatRef<Self>) -> Option<(Vec<f64>, Mat<Self>)>;

    fn eigenvalues(matrix: MatRef<Self>) -> Option<Vec<c64>>;
    fn eigenvectors(matrix: MatRef<Self>) -> Option<(Vec<c64>, Mat<c64>)>;

    /// Descending.
    fn singular_values(matrix: MatRef<Self>) -> Option<Vec<f64>>;
    /// `U`, the values and `V`.
    fn singular_vectors(matrix: MatRef<Self>, complete: bool) -> Option<(Mat<Self>, Vec<f64>, Mat<Self>)>;
}

macro_rules! implement {
    ($($number:ty),*) => {$(
        impl Decompose for $number {
            fn eliminate(matrix: MatRef<Self>, right_sides: Option<MatRef<Self>>) -> Factored<Self> {
                let factors = matrix.partial_piv_lu();
                Factored {
                    pivots: factors.U().diagonal().column_vector().iter().copied().collect(),
                    rows: factors.P().arrays().0.to_vec(),
                    solution: right_sides.map(|sides| factors.solve(sides)),
                }
            }

            fn cholesky(matrix: MatRef<Self>) -> Option<Mat<Self>> {
                Some(matrix.llt(Side::Lower).ok()?.L().to_owned())
            }

            fn qr(matrix: MatRef<Self>, wanted: bool, complete: bool) -> (Option<Mat<Self>>, Mat<Self>) {
                let factors = matrix.qr();
                let q = wanted.then(|| if complete { factors.compute_Q() } else { factors.compute_thin_Q() });
                (q, factors.thin_R().to_owned())
            }

            fn hermitian_values(matrix: MatRef<Self>) -> Option<Vec<f64>> {
                matrix.self_adjoint_eigenvalues(Side::Lower).ok()
            }

            fn hermitian_vectors(matrix: MatRef<Self>) -> Option<(Vec<f64>, Mat<Self>)> {
                let found = matrix.self_adjoint_eigen(Side::Lower).ok()?;
                Some((found.S().column_vector().iter().map(|&value| c64::from(value).re).collect(), found.U().to_owned()))
            }

            fn eigenvalues(matrix: MatRef<Self>) -> Option<Vec<c64>> {
                matrix.eigenvalues().ok()
            }

            fn eigenvectors(matrix: MatRef<Self>) -> Option<(Vec<c64>, Mat<c64>)> {
                let found = matrix.eigen().ok()?;
                Some((found.S().column_vector().iter().copied().collect(), found.U().to_owned()))
            }

            fn singular_values(matrix: MatRef<Self>) -> Option<Vec<f64>> {
                matrix.singular_values().ok()
            }

            fn singular_vectors(matrix: MatRef<Self>, complete: bool) -> Option<(Mat<Self>, Vec<f64>, Mat<Self>)> {
                let found = if complete { matrix.svd() } else { matrix.thin_svd() }.ok()?;
                let values = found.S().column_vector().iter().map(|&value| c64::from(value).re).collect();
                Some((found.U().to_owned(), values, found.V().to_owned()))
            }
        }
    )*};
}

implement!(f64, c64);
