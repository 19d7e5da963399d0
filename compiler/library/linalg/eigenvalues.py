"""Eigenvalues and eigenvectors."""

import numpy as np

from ..primitives import (
    Array,
    DType,
    Value,
    implements,
    instance,
    is_constant,
    kind,
    new_array,
    numpy_release,
    refuse,
)
from .matrices import NamedResult, adjoint, as_square, decompose, in_double, narrowed, result_dtype


@implements("numpy.linalg._linalg.EigResult")
class EigResult(NamedResult):
    """`eigenvalues` and `eigenvectors`."""


@implements("numpy.linalg._linalg.EighResult")
class EighResult(NamedResult):
    """`eigenvalues` and `eigenvectors`."""


def with_lower_triangle(matrices: Array, triangle: str) -> Array:
    if not is_constant(triangle):
        refuse("UPLO must be the literal 'L' or 'U'", "write one of those")
    if triangle not in ("L", "l", "U", "u"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    return in_double(matrices) if triangle in ("L", "l") else adjoint(in_double(matrices))


def require_convergence(matrices: Array, values: Array) -> None:
    """LAPACK iterates from three rows on, and a NaN never lets it finish."""
    if values.shape[-1] > 2 and np.any(np.isnan(values)) and np.any(np.isnan(np.tril(matrices))):
        raise np.linalg.LinAlgError("Eigenvalues did not converge")


@implements("numpy.linalg.eigvalsh")
def eigvalsh(a: Value, UPLO: str = "L") -> Array:
    """The eigenvalues of each Hermitian matrix, in ascending order."""
    matrices = as_square(a)
    double, values = with_lower_triangle(matrices, UPLO), new_array(matrices.shape[:-1], np.float64)
    decompose("eigvalsh", "Eigenvalues did not converge", double, values)
    require_convergence(double, values)
    return narrowed(values, result_dtype(matrices))


@implements("numpy.linalg.eigh")
def eigh(a: Value, UPLO: str = "L") -> Value:
    """The eigenvalues of each Hermitian matrix in ascending order, and its eigenvectors as columns."""
    matrices = as_square(a)
    double, dtype = with_lower_triangle(matrices, UPLO), result_dtype(matrices)
    values, vectors = new_array(double.shape[:-1], np.float64), new_array(double.shape, double.dtype)
    decompose("eigh", "Eigenvalues did not converge", double, values, vectors)
    require_convergence(double, values)
    return instance(EighResult, eigenvalues=narrowed(values, dtype), eigenvectors=narrowed(vectors, dtype))


def finite_in_double(matrices: Array) -> Array:
    if not np.all(np.isfinite(matrices)):
        raise np.linalg.LinAlgError("Array must not contain infs or NaNs")
    return in_double(matrices)


def in_domain(values: Array, result: Array, dtype: DType) -> Array:
    """Before 2.5, NumPy's results for real matrices are real if all the eigenvalues are."""
    if numpy_release() < 5 and kind(dtype) != "c" and np.all(values.imag == 0):
        return result.real.astype(dtype)
    return narrowed(result, np.promote_types(dtype, np.complex64))


@implements("numpy.linalg.eigvals")
def eigvals(a: Value) -> Array:
    """The eigenvalues of each matrix."""
    matrices = as_square(a)
    values = new_array(matrices.shape[:-1], np.complex128)
    decompose("eigvals", "Eigenvalues did not converge", finite_in_double(matrices), values)
    return in_domain(values, values, result_dtype(matrices))


@implements("numpy.linalg.eig")
def eig(a: Value) -> Value:
    """The eigenvalues of each matrix, and its eigenvectors as columns."""
    matrices = as_square(a)
    values, vectors = new_array(matrices.shape[:-1], np.complex128), new_array(matrices.shape, np.complex128)
    decompose("eig", "Eigenvalues did not converge", finite_in_double(matrices), values, vectors)
    dtype = result_dtype(matrices)
    return instance(
        EigResult, eigenvalues=in_domain(values, values, dtype), eigenvectors=in_domain(values, vectors, dtype)
    )
