"""Norms of vectors and matrices, and condition numbers."""

import numpy as np

from ..arrays.axes import as_integers, move_to_end, normalize_axes
from ..containers.arguments import lone
from ..core.arrays import each_index
from ..core.float_errors import quietly
from ..derivatives.rules import at_origin, flat_at_zero, unknown
from ..primitives import Array, Value, implements, is_in_loop, is_number, kind, numpy_release, static_range
from ..reductions.lanes import in_flat_order, is_run
from .matrices import as_matrices, as_square, in_double, real_dtype, result_dtype, squared_magnitudes
from .singular_values import svdvals


def is_name(ord: Value) -> bool:
    return ord is not None and not is_number(lone(ord))


def greatest(sizes: Array, axis: Value) -> Value:
    return np.max(sizes, axis, initial=None if numpy_release() < 3 else 0)


def of_vectors(x: Array, ord: Value, axis: Value) -> Value:
    if is_name(ord):
        raise ValueError("Invalid norm order for vectors")
    lost = lambda: np.sum(unknown(x), axis)
    if ord is None and axis is None and is_run(x) and x.dtype in (np.float32, np.float64) and not is_in_loop():
        return at_origin(np.sqrt(flat_at_zero(in_flat_order(x) @ in_flat_order(x))), lost)
    if ord is None or ord == 2:
        return at_origin(np.sqrt(flat_at_zero(np.sum(squared_magnitudes(x), axis))), lost)
    if ord == 1:
        return np.sum(np.abs(x), axis)
    if ord == np.inf:
        return greatest(np.abs(x), axis)
    if ord == -np.inf:
        return np.min(np.abs(x), axis)
    real = real_dtype(x.dtype)
    if ord == 0:
        return np.sum(x != 0, axis, real)
    power = real.type(ord)
    return at_origin(flat_at_zero(np.sum(np.abs(x) ** power, axis)) ** (1 / power), lost)


def of_matrices(x: Array, ord: Value) -> Value:
    """Of the last two axes."""
    if ord is None or (is_name(ord) and ord in ("fro", "f")):
        return of_vectors(x, None, (-2, -1))
    if is_name(ord):
        if ord != "nuc":
            raise ValueError("Invalid norm order for matrices.")
        return np.sum(svdvals(x), -1)
    if abs(ord) == 2:
        sizes = svdvals(x)
    elif abs(ord) == 1:
        sizes = np.sum(np.abs(x), -2)
    elif abs(ord) == np.inf:
        sizes = np.sum(np.abs(x), -1)
    else:
        raise ValueError("Invalid norm order for matrices.")
    return greatest(sizes, -1) if ord > 0 else np.min(sizes, -1)


def as_inexact(x: Value) -> Array:
    array = np.asarray(x)
    return array if kind(array) in "fc" else array * 1.0


def with_axes(norms: Value, x: Array, axis: Value, keepdims: bool) -> Value:
    return np.expand_dims(norms, normalize_axes(axis, x.ndim)) if keepdims else norms


@implements("numpy.linalg.norm")
def norm(x: Value, ord: Value = None, axis: Value = None, keepdims: bool = False) -> Value:
    """The norm of the vectors along one axis, or of the matrices along two."""
    array = as_inexact(x)
    axes = static_range(array.ndim) if axis is None else as_integers(axis)
    if numpy_release() < 3 and axis is None and ord is None:
        # NumPy finds this one with `np.dot`.
        norms = quietly(of_vectors, array, None, None)
    elif (axis is None and ord is None) or len(axes) == 1:
        norms = of_vectors(array, ord, axis)
    elif len(axes) == 2:
        norms = of_matrices(move_to_end(array, axes), ord)
    else:
        raise ValueError("Improper number of dimensions to norm.")
    return with_axes(norms, array, axes, keepdims)


@implements("numpy.linalg.vector_norm")
def vector_norm(x: Value, /, *, axis: Value = None, keepdims: bool = False, ord: Value = 2) -> Value:
    """The norm of the elements along any axes, taken as one vector."""
    array = as_inexact(x)
    return with_axes(of_vectors(array, ord, axis), array, axis, keepdims)


@implements("numpy.linalg.matrix_norm")
def matrix_norm(x: Value, /, *, keepdims: bool = False, ord: Value = "fro") -> Value:
    """The norm of each matrix."""
    return norm(x, ord, (-2, -1), keepdims)


def inverses_or_nan(matrices: Array) -> Array:
    inverses = np.empty(matrices.shape, matrices.dtype)
    for index in each_index(matrices.shape[:-2]):
        try:
            inverses[index] = np.linalg.inv(matrices[index])
        except np.linalg.LinAlgError:
            inverses[index] = np.nan
    return inverses


@implements("numpy.linalg.cond")
def cond(x: Value, p: Value = None) -> Value:
    """The condition number of each matrix."""
    matrices = as_matrices(x)
    if matrices.shape[-2] * matrices.shape[-1] == 0:
        raise np.linalg.LinAlgError("cond is not defined on empty arrays")
    with np.errstate(all="ignore"):
        if p is None or (not is_name(p) and abs(p) == 2):
            values = svdvals(matrices)
            first, last = values[..., 0], values[..., -1]
            ratios = last / first if p is not None and p < 0 else first / last
        else:
            double = in_double(as_square(matrices))
            ratios = of_matrices(double, p) * of_matrices(inverses_or_nan(double), p)
            ratios = ratios.astype(
                result_dtype(matrices) if numpy_release() < 3 else real_dtype(result_dtype(matrices))
            )
    is_singular = np.isnan(ratios) & ~np.any(np.isnan(matrices), (-2, -1))
    return np.where(is_singular, np.inf, ratios)[()]
