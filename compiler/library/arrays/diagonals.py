"""Diagonals and triangles."""

import operator

import numpy as np

from ..core.arrays import assign, is_plain
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    canonical_dtype,
    cast,
    describe,
    get,
    give_up,
    implements,
    kind,
    refuse,
    select,
    static_range,
)
from .axes import Integers, checked_shape, move_to_end, read_only, restrided
from .conversion import tabulate
from .joining import require_rank
from .masks import nonzero
from .reshaping import flattened
from .storing import require_writable


def diagonal_view(stack: Array, offset: int) -> Array:
    """The diagonal of the last two axes."""
    rows, columns = stack.shape[-2:]
    shift = max(min(operator.index(offset), columns), -rows)
    row, column = max(-shift, 0), max(shift, 0)
    length = min(rows - row, columns - column)
    start = select(length > 0, row * stack.strides[-2] + column * stack.strides[-1], 0)
    strides = (*stack.strides[:-2], stack.strides[-2] + stack.strides[-1])
    return restrided(stack, (*stack.shape[:-2], length), strides, start)


@implements("numpy.diagonal", "ndarray.diagonal")
def diagonal(a: Value, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view in which a diagonal of two axes is the last."""
    require_rank(a, 2, "diagonal")
    return read_only(diagonal_view(move_to_end(np.asarray(a), (axis1, axis2)), offset))


@implements("numpy.diagflat")
def diagflat(v: Value, k: int = 0) -> Array:
    """A square matrix with the flattened elements on a diagonal."""
    elements = flattened(v)
    size = len(elements) + abs(operator.index(k))
    result = np.zeros((size, size), elements.dtype)
    assign(diagonal_view(result, k), elements)
    return result


@implements("numpy.diag")
def diag(v: Value, k: int = 0) -> Array:
    """A diagonal of a matrix, or the matrix that has a row of elements on a diagonal."""
    if np.ndim(v) not in (1, 2):
        raise ValueError("Input must be 1- or 2-d.")
    return diagflat(v, k) if np.ndim(v) == 1 else diagonal(v, k)


@implements("numpy.eye")
def eye(N: int, M: Value = None, k: int = 0, dtype: DType = float, order: str = "C") -> Array:
    """A matrix with ones on a diagonal and zeros elsewhere."""
    result = np.zeros((N, N if M is None else M), dtype, order)
    assign(diagonal_view(result, k), 1)
    return result


@implements("numpy.identity")
def identity(n: int, dtype: DType = None) -> Array:
    """The identity matrix."""
    return eye(n, dtype=dtype)


@implements("numpy.fill_diagonal")
def fill_diagonal(a: Array, val: Value, wrap: bool = False) -> None:
    """Store values, which are repeated if need be, on the main diagonal."""
    require_rank(a, 2, "fill_diagonal")
    require_writable(a)
    if a.ndim > 2 and any(length != a.shape[0] for length in a.shape):
        raise ValueError("All dimensions of input must be of equal length")
    if a.ndim == 2 and wrap:
        a.flat[:: a.shape[1] + 1] = val
    else:
        restrided(a, (min(a.shape),), (sum(a.strides),)).flat[:] = val


def whole_offset(k: Value) -> Value:
    """NumPy rounds a fraction differently for each column."""
    if kind(k) == "f" and k != int(k):
        give_up(ValueError("the offset of a diagonal must be a whole number"))
    return k


@implements("numpy.tri")
def tri(N: int, M: Value = None, k: int = 0, dtype: DType = float) -> Array:
    """A matrix with ones at and below a diagonal, and zeros above."""
    shape, last = (max(operator.index(N), 0), max(operator.index(N if M is None else M), 0)), whole_offset(k)
    return tabulate(checked_shape(shape), np.dtype(dtype), lambda index: index[1] - index[0] <= last)


def triangle(m: Value, k: int, is_lower: bool) -> Array:
    array = np.asarray(m)
    if array.ndim == 0:
        refuse(f"{describe(m)} has no triangle", "pass a matrix")
    stack = np.broadcast_to(array, (len(array), len(array))) if array.ndim == 1 else array
    dtype, k = canonical_dtype(array), whole_offset(k)
    zero = cast(0, dtype) if is_plain(dtype) else get(np.zeros((), dtype), ())

    def element(index: Integers) -> Value:
        offset, value = index[-1] - index[-2], get(stack, index)
        return value if (offset <= k if is_lower else offset >= k) else zero

    return tabulate(stack.shape, dtype, element)


@implements("numpy.tril")
def tril(m: Value, k: int = 0) -> Array:
    """A copy with zeros above a diagonal."""
    return triangle(m, k, True)


@implements("numpy.triu")
def triu(m: Value, k: int = 0) -> Array:
    """A copy with zeros below a diagonal."""
    return triangle(m, k, False)


@implements("numpy.tril_indices")
def tril_indices(n: int, k: int = 0, m: Value = None) -> tuple[Array, ...]:
    """The rows and columns of the elements at and below a diagonal."""
    return nonzero(tri(n, m, k, bool))


@implements("numpy.triu_indices")
def triu_indices(n: int, k: int = 0, m: Value = None) -> tuple[Array, ...]:
    """The rows and columns of the elements at and above a diagonal."""
    return nonzero(~tri(n, m, k - 1, bool))


def matrix_shape(array: Array) -> Integers:
    if array.ndim != 2:
        raise ValueError("input array must be 2-d")
    return tuple(array.shape)


@implements("numpy.tril_indices_from")
def tril_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """`tril_indices` for the shape of a matrix."""
    rows, columns = matrix_shape(arr)
    return tril_indices(rows, k, columns)


@implements("numpy.triu_indices_from")
def triu_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """`triu_indices` for the shape of a matrix."""
    rows, columns = matrix_shape(arr)
    return triu_indices(rows, k, columns)


@implements("numpy.diag_indices")
def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The indices of the main diagonal."""
    return (np.arange(n),) * len(static_range(ndim))


@implements("numpy.diag_indices_from")
def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    """The indices of the main diagonal of an array whose axes all have one length."""
    require_rank(arr, 2, "diag_indices_from")
    if any(length != len(arr) for length in arr.shape):
        raise ValueError("All dimensions of input must be of equal length")
    return diag_indices(len(arr), arr.ndim)


@implements("numpy.mask_indices")
def mask_indices(n: int, mask_func: Function, k: int = 0) -> tuple[Array, ...]:
    """The indices of the elements of a square matrix that a function such as `np.triu` keeps."""
    return nonzero(mask_func(np.ones((n, n), int), k))
