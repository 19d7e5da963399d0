//! Decompositions in double precision. No matrix may be empty.

use faer::{Mat, MatRef, Side, c64};

/// `None` means that the matrix has no such decomposition, or that the iteration did not converge.
pub trait Decompose: bytemuck::Pod + Send {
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
