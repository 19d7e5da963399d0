"""The other products of two arrays."""

import numpy as np

from ..arrays.axes import as_integers, move_from_end, move_to_end, move_to_front, product, restrided
from ..arrays.broadcasting import stretched
from ..core.arrays import each_index
from ..core.float_errors import quietly
from ..primitives import (
    Array,
    Value,
    broadcast_shape,
    build,
    cast,
    get,
    implements,
    is_array,
    is_constant,
    kind,
    new_array,
    numpy_release,
    put,
    refuse,
    select,
    static_range,
)
from ..reductions.lanes import deliver
from .matmul import dot_of_vectors, multiply, multiply_as_dot, product_dtype, require_aligned, sum_of_products


def unwrapped(array: Array) -> Value:
    """The array, or the element of one with no axes."""
    return get(array, ()) if array.ndim == 0 else array


def conjugated(array: Array) -> Array:
    return np.conjugate(array) if kind(array) == "c" else array


@implements("numpy.dot", "ndarray.dot")
def dot(a: Value, b: Value, out: Value = None) -> Value:
    """The sum of products over the last axis of `a` and the last but one of `b`."""
    left, right = np.asarray(a), np.asarray(b)
    if left.ndim == 0 or right.ndim == 0:
        result = unwrapped(left) * unwrapped(right)
    elif right.ndim <= 2 or left.ndim == 1:
        result = multiply_as_dot(left, right)
    else:
        result = tensordot(left, right, (-1, -2))
    return deliver_exactly(result, out)


def deliver_exactly(result: Value, out: Value) -> Value:
    if is_array(out) and (out.dtype != result.dtype or not out.flags.c_contiguous):
        raise ValueError("output array is not acceptable (must have the right datatype, and be a C-Array)")
    return deliver(result, out)


@implements("numpy.vdot")
def vdot(a: Value, b: Value, /) -> Value:
    """The sum of products of all elements, with those of `a` conjugated."""
    left, right = np.ravel(a), np.ravel(b)
    dtype = product_dtype(left, right)
    require_aligned(len(left), len(right))
    return quietly(dot_of_vectors, left, right, dtype, True)


@implements("numpy.inner")
def inner(a: Value, b: Value, /) -> Value:
    """The sum of products over the last axis of both."""
    left, right = np.asarray(a), np.asarray(b)
    return dot(left, right if right.ndim < 2 or left.ndim == 0 else right.mT)


@implements("numpy.outer")
def outer(a: Value, b: Value, out: Value = None) -> Array:
    """The product of each element of `a` with each element of `b`."""
    left, right = np.ravel(a), np.ravel(b)
    return deliver(
        build((len(left), len(right)), lambda index: get(left, index[0]) * get(right, index[1])), out, "same_kind"
    )


@implements("numpy.linalg.outer")
def outer_of_vectors(x1: Array, x2: Array, /) -> Array:
    """The outer product of two vectors."""
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError("Input arrays must be one-dimensional")
    return outer(x1, x2)


@implements("numpy.tensordot", "numpy.linalg.tensordot")
def tensordot(a: Value, b: Value, axes: Value = 2) -> Array:
    """The sum of products over pairs of axes, or over the last axes of `a` and the first of `b`."""
    left, right = np.asarray(a), np.asarray(b)
    if isinstance(axes, (tuple, list)):
        of_left, of_right = as_integers(axes[0]), as_integers(axes[1])
    elif is_constant(axes):
        of_left, of_right = static_range(-axes, 0), static_range(axes)
    else:
        refuse("the number of axes that np.tensordot sums over must be a constant", "write it as a literal")
    if len(of_left) != len(of_right):
        raise ValueError("shape-mismatch for sum")
    left, right = move_to_end(left, of_left), move_to_front(right, of_right)
    count, kept = len(of_left), left.ndim - len(of_left)
    for axis in static_range(count):
        require_aligned(left.shape[kept + axis], right.shape[axis])
    rows, depth, columns = left.shape[:kept], product(right.shape[:count]), right.shape[count:]
    flat = multiply_as_dot(left.reshape(product(rows), depth), right.reshape(depth, product(columns)))
    return restrided(flat, rows + columns, "C")


def paired_vectors(a: Array, b: Array) -> tuple[Array, Array]:
    """Both with all but their last axes broadcast together."""
    stack = broadcast_shape(*(restrided(each, each.shape[:-1], each.strides[:-1]) for each in (a, b)))
    return stretched(a, stack + a.shape[-1:]), stretched(b, stack + b.shape[-1:])


@implements("numpy.vecdot", "numpy.linalg.vecdot")
def vecdot(x1: Value, x2: Value, /, out: Value = None, *, axis: int = -1) -> Value:
    """The dot products of vectors along an axis, with those of `x1` conjugated."""
    a, b = move_to_end(conjugated(np.asarray(x1)), axis), move_to_end(np.asarray(x2), axis)
    if a.ndim == 1 and b.ndim == 1:
        return deliver(multiply(a, b), out, "same_kind")
    require_aligned(a.shape[-1], b.shape[-1])
    (left, right), dtype = paired_vectors(a, b), product_dtype(a, b)
    sums = new_array(left.shape[:-1], dtype)
    for index in each_index(sums.shape):
        put(sums, index, sum_of_products(get(left, index), get(right, index), dtype))
    return deliver(sums, out, "same_kind")


@implements("numpy.kron")
def kron(a: Value, b: Value) -> Value:
    """The block array in which each element of `a` scales a copy of `b`."""
    rank = max(np.asarray(a).ndim, np.asarray(b).ndim)
    left, right = np.array(a, copy=None, ndmin=rank), np.array(b, copy=None, ndmin=rank)
    if rank == 0:
        return get(left, ()) * get(right, ())
    lengths = tuple((left, right)[axis % 2].shape[axis // 2] for axis in static_range(2 * rank))
    blocks = build(lengths, lambda index: get(left, index[::2]) * get(right, index[1::2]))
    return restrided(blocks, tuple(left.shape[axis] * right.shape[axis] for axis in static_range(rank)), "C")


@implements("numpy.cross")
def cross(a: Value, b: Value, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: Value = None) -> Array:
    """The cross products of vectors. One of the two may have two elements, and the other must have three."""
    if axis is not None:
        axisa = axisb = axisc = axis
    left, right = move_to_end(np.asarray(a), axisa), move_to_end(np.asarray(b), axisb)
    if left.ndim > 1 or right.ndim > 1:
        left, right = paired_vectors(left, right)
    lengths, dtype = (left.shape[-1], right.shape[-1]), product_dtype(left, right)
    if (min(lengths) < (2 if numpy_release() < 5 else 3)) | (max(lengths) > 3):
        raise ValueError(f"cannot cross vectors of lengths {lengths}")
    result = new_array((*left.shape[:-1], 3), dtype)
    for index in each_index(left.shape[:-1]):
        u, v = components(left, index, dtype), components(right, index, dtype)
        for place in static_range(3):
            second, third = (place + 1) % 3, (place + 2) % 3
            put(result, (*index, place), u[second] * v[third] - u[third] * v[second])
    is_plane = numpy_release() < 5 and max(lengths) == 2
    if result.ndim == 1:
        return select(is_plane, result[2, ...], result)
    return result[..., 2].copy() if is_plane else move_from_end(result, axisc)


def components(vectors: Array, index: Value, dtype: Value) -> Value:
    last = cast(get(vectors, (*index, 2)), dtype) if vectors.shape[-1] == 3 else cast(0, dtype)
    return cast(get(vectors, (*index, 0)), dtype), cast(get(vectors, (*index, 1)), dtype), last


@implements("numpy.linalg.cross")
def cross_in_space(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The cross products of vectors of three elements."""
    if (move_to_end(x1, axis).shape[-1] != 3) | (move_to_end(x2, axis).shape[-1] != 3):
        raise ValueError("Both input arrays must be (arrays of) 3-dimensional vectors")
    return cross(x1, x2, axis=axis)


@implements("numpy.matvec")
def matvec(x1: Value, x2: Value, /, out: Value = None) -> Array:
    """The products of matrices and vectors, broadcast over the other axes."""
    a, b = np.asarray(x1), np.asarray(x2)
    if a.ndim < 2 or b.ndim < 1:
        raise ValueError("matvec: an operand does not have enough dimensions")
    return deliver(multiply(a, b[..., None])[..., 0], out, "same_kind")


@implements("numpy.vecmat")
def vecmat(x1: Value, x2: Value, /, out: Value = None) -> Array:
    """The products of conjugated vectors and matrices, broadcast over the other axes."""
    a, b = np.asarray(x1), np.asarray(x2)
    if a.ndim < 1 or b.ndim < 2:
        raise ValueError("vecmat: an operand does not have enough dimensions")
    return deliver(multiply(conjugated(a)[..., None, :], b)[..., 0, :], out, "same_kind")


def chained(arrays: tuple[Array, ...]) -> Value:
    """Works from the end whose outer axis is shorter, which keeps the intermediate products small."""
    first, last = arrays[0], arrays[-1]
    if last.ndim == 1 or (first.ndim == 2 and last.shape[1] < first.shape[0]):
        for array in arrays[:-1][::-1]:
            last = multiply_as_dot(array, last)
        return last
    for array in arrays[1:]:
        first = multiply_as_dot(first, array)
    return first


@implements("numpy.linalg.multi_dot")
def multi_dot(arrays: Value, *, out: Value = None) -> Value:
    """The product of several matrices, of which the first and the last may be vectors."""
    factors = tuple(np.asarray(each) for each in tuple(arrays))
    if len(factors) < 2:
        raise ValueError("Expecting at least two arrays.")
    if len(factors) == 2:
        return dot(*factors, out)
    if any(each.ndim != 2 for each in factors[1:-1]) or factors[0].ndim > 2 or factors[-1].ndim > 2:
        raise np.linalg.LinAlgError("Array must be two-dimensional")
    return deliver_exactly(chained(factors), out)


@implements("numpy.linalg.diagonal")
def diagonal(x: Value, /, *, offset: int = 0) -> Array:
    """A diagonal of each matrix."""
    return np.diagonal(x, offset, -2, -1)


@implements("numpy.linalg.trace")
def trace(x: Value, /, *, offset: int = 0, dtype: Value = None) -> Value:
    """The sum along a diagonal of each matrix."""
    return np.trace(x, offset, -2, -1, dtype)


@implements("numpy.linalg.matrix_transpose")
def matrix_transpose(x: Value, /) -> Array:
    """The view with the last two axes swapped."""
    return np.matrix_transpose(x)
