"""The methods of the routine `linalg.decompose`, for a module that has no host."""

import numpy as np

from ..arrays.opaque import opaque_copy
from ..core.arrays import each_index
from ..elementary.floats import INFINITY
from ..primitives import Array, Scalar, Value, bitcast, counted, fabs, get, new_array, outlined, put
from .bidiagonal import diagonalise_upper
from .elimination import cholesky_small, one_of, slogdet_small, solve_small
from .reflections import make_bidiagonal, make_triangular, make_tridiagonal
from .rotations import diagonalise_symmetric
from .schur import find_vectors, make_schur


def normalise(work: Array) -> tuple[Scalar, Scalar]:
    """Divides by a power of two near the largest element. Gives the factors for values and for vectors.

    A matrix that is not finite becomes zero, and both are NaN.
    """
    largest = np.float64(2.0**-1022)
    for index in each_index(work.shape):
        real, imaginary = fabs(get(work, index).real), fabs(get(work, index).imag)
        if not (real < INFINITY and imaginary < INFINITY):
            work.fill(0)
            return np.float64(np.nan), np.float64(np.nan)
        largest = max(largest, real, imaginary)
    scale = bitcast(bitcast(largest, np.int64) >> 52 << 52, np.float64)
    for index in each_index(work.shape):
        put(work, index, get(work, index) * (1 / scale))
    return scale, np.float64(1)


def identity(rows: int, columns: int, like: Array) -> Array:
    result = new_array((rows, columns), like.dtype, True)
    for place in counted(0, min(rows, columns)):
        put(result, (place, place), 1)
    return result


def copy_scaled(target: Array, source: Array, factor: Scalar) -> None:
    for index in each_index(target.shape):
        put(target, index, get(source, index) * factor)


def sort_with_rows(keys: Array, *bases: Array) -> None:
    for place in counted(0, len(keys)):
        least = place
        for other in counted(place + 1, len(keys)):
            least = other if get(keys, other) < get(keys, least) else least
        for each in (keys, *bases):
            if each is not None:
                for rest in each_index(each.shape[1:]):
                    kept = get(each, (place, *rest))
                    put(each, (place, *rest), get(each, (least, *rest)))
                    put(each, (least, *rest), kept)


@outlined
def qr(work: Array, q: Array, r: Array) -> bool:
    scale, unit = normalise(work)
    basis = None if q is None else identity(*q.shape, work)
    make_triangular(work, basis)
    for row, column in each_index(r.shape):
        put(r, (row, column), get(work, (row, column)) * scale if row <= column else 0)
    if q is not None:
        copy_scaled(q, basis, unit)
    return True


@outlined
def eigh(work: Array, values: Array, vectors: Array = None) -> bool:
    """From the lower triangle."""
    for row in counted(0, len(work)):
        put(work, (row, row), get(work, (row, row)).real)
        for column in counted(0, row):
            put(work, (column, row), np.conjugate(get(work, (row, column))))
    scale, unit = normalise(work)
    diagonal, beside = new_array(values.shape, np.float64), new_array(values.shape, np.float64, True)
    basis = None if vectors is None else identity(*work.shape, work)
    make_tridiagonal(work, diagonal, beside, basis)
    has_ended = diagonalise_symmetric(diagonal, beside, basis)
    sort_with_rows(diagonal, basis)
    copy_scaled(values, diagonal, scale)
    if vectors is not None:
        copy_scaled(vectors, basis.T, unit)
    return has_ended


@outlined
def eig(work: Array, values: Array, vectors: Array = None) -> bool:
    scale, _ = normalise(work)
    basis = None if vectors is None else identity(*work.shape, work)
    if not make_schur(work, values, basis):
        return False
    if vectors is not None:
        find_vectors(work, values, basis, vectors)
    copy_scaled(values, values, scale)
    return True


@outlined
def svd(matrix: Array, u: Array, values: Array, vh: Array) -> bool:
    if np.any(np.isnan(matrix)):
        return False
    is_wide = matrix.shape[0] < matrix.shape[1]
    work = matrix.T.copy() if is_wide else matrix
    scale, unit = normalise(work)
    diagonal, above = new_array(values.shape, np.float64), new_array(values.shape, np.float64, True)
    left = None if u is None else identity(len(vh) if is_wide else u.shape[1], len(work), work)
    right = None if u is None else identity(len(values), len(values), work)
    make_bidiagonal(work, diagonal, above, left, right)
    has_ended = diagonalise_upper(diagonal, above, left, right)
    for place in counted(0, len(values)):
        if u is not None and get(diagonal, place) < 0:
            copy_scaled(get(right, place), get(right, place), -1.0)
        put(diagonal, place, fabs(get(diagonal, place)))
    # LAPACK sorts them three times, which decides the order of the vectors of equal values.
    sort_with_rows(diagonal[::-1], *(None if each is None else each[: len(values)][::-1] for each in (left, right)))
    sort_with_rows(diagonal, left, right)
    copy_scaled(diagonal, diagonal, -1.0)
    sort_with_rows(diagonal, left, right)
    copy_scaled(values, diagonal, -scale)
    if u is not None:
        copy_scaled(u.T, right if is_wide else left, unit)
        copy_scaled(vh, left if is_wide else right, unit)
    return has_ended


def decompose_one(method: str, matrix: Array, *others: Array) -> Value:
    """The matrix may be overwritten."""
    if method == "solve":
        return solve_small(matrix, opaque_copy(others[0]), others[1])
    if method == "cholesky":
        return cholesky_small(matrix, *others)
    if method in ("r", "qr"):
        return qr(matrix, others[0] if method == "qr" else None, others[-1])
    if method in ("eigvalsh", "eigh"):
        return eigh(matrix, *others)
    if method in ("eigvals", "eig"):
        return eig(matrix, *others)
    return svd(matrix, *(others if method == "svd" else (None, others[0], None)))


def decompose_in_loops(method: str, matrices: Array, *others: Array) -> bool:
    """Whether it succeeded for each matrix of the stack."""
    for index in each_index(matrices.shape[:-2]):
        matrix = opaque_copy(one_of(matrices, index))
        if method == "slogdet":
            sign, logarithm = slogdet_small(matrix)
            put(others[0], index, sign)
            put(others[1], index, logarithm)
        elif not decompose_one(method, matrix, *(one_of(each, index) for each in others)):
            return False
    return True
