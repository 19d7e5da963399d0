"""The singular value decomposition, and what follows from it."""

import numpy as np

from ..core.float_errors import either, quietly
from ..derivatives.rules import changing_as, is_differentiated
from ..primitives import (
    Array,
    DType,
    Value,
    cast,
    elementwise,
    implements,
    instance,
    is_constant,
    new_array,
    numpy_release,
    one_level_down,
    refuse,
    select,
)
from .derivatives import pseudo_inverse_change
from .matrices import (
    NamedResult,
    adjoint,
    as_matrices,
    as_square,
    decompose,
    identities,
    in_double,
    narrowed,
    real_dtype,
    result_dtype,
    squared_magnitudes,
)


@implements("numpy.linalg._linalg.SVDResult")
class SVDResult(NamedResult):
    """`U`, `S` and `Vh`."""


def new_values(matrices: Array) -> Array:
    return new_array((*matrices.shape[:-2], min(matrices.shape[-2:])), np.float64)


@implements("numpy.linalg.svdvals")
def svdvals(x: Value, /) -> Array:
    """The singular values of each matrix, in descending order."""
    matrices = as_matrices(x)
    values = new_values(matrices)
    decompose("svdvals", "SVD did not converge", in_double(matrices), values)
    return narrowed(values, result_dtype(matrices))


@implements("numpy.linalg.svd")
def svd(a: Value, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Value:
    """Each matrix as the product of an orthonormal, a diagonal and another orthonormal matrix."""
    if not is_constant(compute_uv):
        refuse("compute_uv must be a constant, since it decides what np.linalg.svd returns", "write it as a literal")
    matrices = as_matrices(a)
    if hermitian:
        matrices = mirrored(matrices)
    if not compute_uv:
        return svdvals(matrices)
    double, dtype, values = in_double(matrices), result_dtype(matrices), new_values(matrices)
    stack, (rows, columns), inner = double.shape[:-2], double.shape[-2:], values.shape[-1]
    if full_matrices:
        u, vh = identities(stack, rows, double.dtype), identities(stack, columns, double.dtype)
    else:
        u, vh = new_array((*stack, rows, inner), double.dtype), new_array((*stack, inner, columns), double.dtype)
    decompose("svd", "SVD did not converge", double, u, values, vh)
    return instance(SVDResult, U=narrowed(u, dtype), S=narrowed(values, dtype), Vh=narrowed(vh, dtype))


def mirrored(matrices: Array) -> Array:
    """The Hermitian matrices that have these lower triangles."""
    places = np.arange(as_square(matrices).shape[-1])
    others = np.where(places[:, None] > places, matrices, adjoint(matrices))
    return np.where(places[:, None] == places, matrices.real, others)


def precision(dtype: DType) -> float:
    return 2.0**-23 if real_dtype(dtype) == np.float32 else 2.0**-52


def largest(values: Array) -> Array:
    return np.max(values, axis=-1, keepdims=True, initial=0)


def reciprocals_above(values: Array, cutoff: Value) -> Array:
    return elementwise(
        lambda value, least: either(value > least, lambda: 1 / value, lambda: cast(0, value.dtype)), values, cutoff
    )


@implements("numpy.linalg.pinv")
def pinv(a: Value, rcond: Value = None, hermitian: bool = False, *, rtol: Value = ...) -> Array:
    """The pseudo-inverse of each matrix."""
    if is_differentiated():
        inverse = one_level_down(lambda: pinv(a, rcond, hermitian, rtol=rtol))
        matrices = mirrored(as_matrices(a)) if hermitian else as_matrices(a)
        return changing_as(inverse, quietly(pseudo_inverse_change, matrices, inverse))
    u, values, vh = svd(a, False, True, hermitian)
    if rcond is not None and rtol is not ...:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    if rtol is None:
        rtol = max(u.shape[-2], vh.shape[-1]) * precision(values.dtype)
    ratio = rcond if rcond is not None else 1e-15 if rtol is ... else rtol
    inverted = reciprocals_above(values, np.asarray(ratio)[..., None] * largest(values))
    return adjoint(vh) @ (inverted[..., None] * adjoint(u))


@implements("numpy.linalg.matrix_rank")
def matrix_rank(A: Value, tol: Value = None, hermitian: bool = False, *, rtol: Value = None) -> Value:
    """How many singular values of each matrix exceed a tolerance."""
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    matrices = np.asarray(A)
    if matrices.ndim < 2:
        return int(np.any(matrices != 0))
    values = svd(matrices, False, False, hermitian)
    if numpy_release() < 4 and tol is None and values.shape[-1] == 0:
        raise ValueError("zero-size array to reduction operation maximum which has no identity")
    if tol is not None:
        cutoff = np.asarray(tol)[..., None]
    elif rtol is not None:
        cutoff = largest(values) * np.asarray(rtol)[..., None]
    else:
        cutoff = largest(values) * (max(matrices.shape[-2:]) * precision(values.dtype))
    return np.count_nonzero(values > cutoff, axis=-1)


@implements("numpy.linalg.lstsq")
def lstsq(a: Value, b: Value, rcond: Value = None) -> Value:
    """The shortest `x` that brings `a @ x` closest to `b`, the residuals, the rank and the singular values."""
    matrix, given = np.asarray(a), np.asarray(b)
    if matrix.ndim != 2 or given.ndim not in (1, 2):
        raise np.linalg.LinAlgError("Array must be two-dimensional")
    (rows, columns), dtype = matrix.shape, result_dtype(matrix, given)
    if rows != given.shape[0]:
        raise np.linalg.LinAlgError("Incompatible dimensions")
    double, sides = in_double(matrix), in_double(given[:, None] if given.ndim == 1 else given)
    solution, residuals, rank, values = quietly(least_squares, double, sides, rcond)
    x = solution.reshape((columns, *given.shape[1:]))
    return narrowed(x, dtype), narrowed(residuals, dtype), rank, narrowed(values, dtype)


def least_squares(double: Array, sides: Array, rcond: Value) -> tuple[Array, Array, Value, Array]:
    (rows, columns), (u, values, vh) = double.shape, svd(double, False)
    ratio = 2.0**-52 * max(rows, columns) if rcond is None else select((rcond <= 0) | (rcond >= 1), 2.0**-53, rcond)
    inverted = reciprocals_above(values, ratio * largest(values))
    rank = np.int32(np.count_nonzero(inverted))
    solution = adjoint(vh) @ (inverted[:, None] * (adjoint(u) @ sides))
    if is_differentiated():
        solution = changing_as(solution, pinv(double, ratio) @ sides)
    if (rank == columns) & (rows > columns):
        residuals = np.sum(squared_magnitudes(sides - double @ solution), axis=0)
    else:
        residuals = np.zeros(0)
    return solution, residuals, rank, values
