"""Evenly spaced values, grids of coordinates, and the conversion of flat indices."""

import operator

import numpy as np

from ..core.arrays import each_index
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    broadcast_shape,
    cast,
    counted,
    elementwise,
    float_modes,
    get,
    implements,
    is_array,
    is_constant,
    kind,
    put,
    refuse,
    select,
    static_range,
)
from .axes import Integers, at, checked_shape, product, unravelled
from .broadcasting import as_operand, element_at, spread, stretched
from .conversion import tabulate
from .indexing import as_positions, position_at
from .reshaping import flattened
from .taking import checked_mode, flatnonzero, placed


def with_samples_at(samples: Array, axis: int) -> Array:
    return samples if is_constant(axis) and axis == 0 else np.moveaxis(samples, 0, axis)


@implements("numpy.linspace")
def linspace(
    start: Value,
    stop: Value,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DType = None,
    axis: int = 0,
) -> Value:
    """So many evenly spaced values from `start` to `stop`."""
    count, low, high = operator.index(num), as_operand(start), as_operand(stop)
    if count < 0:
        raise ValueError(f"Number of samples, {count}, must be non-negative.")
    if not is_constant(retstep):
        refuse("`retstep` must be known while compiling", "write it as True or False")
    working, shape = np.result_type(low, high, 1.0), broadcast_shape(low, high)
    first, last = tuple(each.astype(working) for each in (low, high))
    intervals, whole = count - bool(endpoint), last - first
    step = whole / max(intervals, 1)
    # A step that is too small to hold would lose the whole interval.
    is_tiny = np.any(step == 0) if is_array(step) else step == 0
    firsts, lasts, steps = spread(first, shape), spread(last, shape), spread(whole if is_tiny else step, shape)

    def element(index: Integers) -> Value:
        place, rest = cast(index[0], working), index[1:]
        value = (place / max(intervals, 1) if is_tiny else place) * element_at(steps, rest) + element_at(firsts, rest)
        value = select(bool(endpoint) & (index[0] == intervals) & (count > 1), element_at(lasts, rest), value)
        return np.floor(value) if dtype is not None and kind(dtype) in "iu" else value

    samples = with_samples_at(tabulate((count, *shape), working if dtype is None else np.dtype(dtype), element), axis)
    return (samples, step if intervals > 0 else step * np.nan) if retstep else samples


@implements("numpy.logspace")
def logspace(
    start: Value,
    stop: Value,
    num: int = 50,
    endpoint: bool = True,
    base: Value = 10.0,
    dtype: DType = None,
    axis: int = 0,
) -> Array:
    """Powers of a base with evenly spaced exponents."""
    bases = as_operand(base)
    rank = len(broadcast_shape(as_operand(start), as_operand(stop), bases))
    low = np.array(start, copy=None, ndmin=rank) if is_array(bases) else start
    powers = with_samples_at(np.power(bases, linspace(low, stop, num, endpoint)), axis)
    return powers if dtype is None else powers.astype(dtype)


@implements("numpy.geomspace")
def geomspace(
    start: Value, stop: Value, num: int = 50, endpoint: bool = True, dtype: DType = None, axis: int = 0
) -> Array:
    """So many values from `start` to `stop`, each a constant multiple of the one before."""
    low, high = np.asarray(start), np.asarray(stop)
    if np.any(low == 0) or np.any(high == 0):
        raise ValueError("Geometric sequence cannot include zero")
    working = np.result_type(low, high, 1.0, np.dtype(dtype) if dtype is not None else np.float64)
    sign = np.sign(low.astype(working))
    first, last = low.astype(working) / sign, high.astype(working) / sign
    samples = logspace(np.log10(first), np.log10(last), num, endpoint)
    samples[:1] = first
    if endpoint and num > 1:
        samples[-1:] = last
    return with_samples_at((samples * sign).astype(working if dtype is None else dtype), axis)


def along(row: Array, axis: int, rank: int) -> Array:
    """The view of a row in which all axes but one have length one."""
    return row[(None,) * axis + (slice(None),) + (None,) * (rank - axis - 1)]


@implements("numpy.meshgrid")
def meshgrid(*xi: Value, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> tuple[Array, ...]:
    """An array for each coordinate of every point of a grid."""
    if not (is_constant(indexing) and indexing in ("xy", "ij")):
        refuse("`indexing` must be the literal 'xy' or 'ij'", "write one of those")
    rank = len(xi)
    axes = (1, 0, *static_range(2, rank)) if indexing == "xy" and rank > 1 else static_range(rank)
    rows = tuple(along(flattened(xi[each]), axes[each], rank) for each in static_range(rank))
    shape = tuple(rows[axes[each]].shape[each] for each in static_range(rank))
    grids = rows if sparse else tuple(stretched(row, shape) for row in rows)
    return tuple(grid.copy() for grid in grids) if copy else grids


@implements("numpy.indices")
def indices(dimensions: Value, dtype: DType = int, sparse: bool = False) -> Value:
    """The index of every element of a shape, as an array for each axis."""
    shape = checked_shape(dimensions)
    rank = len(shape)
    if sparse:
        return tuple(along(np.arange(shape[axis], dtype=dtype), axis, rank) for axis in static_range(rank))
    return tabulate((rank, *shape), np.dtype(dtype), lambda index: at(index[1:], index[0]))


@implements("numpy.fromfunction")
def fromfunction(function: Function, shape: Value, *, dtype: DType = float) -> Value:
    """A function of the arrays that hold the index of every element along each axis."""
    lengths = checked_shape(shape)

    def coordinates(axis: int) -> Array:
        return tabulate(lengths, np.dtype(dtype), lambda index: index[axis])

    return function(*(coordinates(axis) for axis in static_range(len(lengths))))


@implements("numpy.ix_")
def open_mesh(*args: Value) -> tuple[Array, ...]:
    """Indices that pick every combination of the positions or masks."""
    rows = tuple(as_positions(each, "biuf") for each in args)
    if any(row.ndim != 1 for row in rows):
        raise ValueError("Cross index must be 1 dimensional")
    return tuple(
        along(flatnonzero(rows[axis]) if kind(rows[axis]) == "b" else rows[axis], axis, len(rows))
        for axis in static_range(len(rows))
    )


@implements("numpy.vander")
def vander(x: Value, N: Value = None, increasing: bool = False) -> Array:
    """A matrix whose columns are the powers of a row of values."""
    values = np.asarray(x)
    if values.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    result = np.empty((len(values), len(values) if N is None else N), np.promote_types(values.dtype, int))
    columns = result[:, :: 1 if increasing else -1]
    for row in counted(0, len(values)):
        power = cast(1, result.dtype)
        for column in counted(0, result.shape[1]):
            put(columns, (row, column), power)
            if float_modes() == 0 or column + 1 < result.shape[1]:
                power *= cast(get(values, row), result.dtype)
    return result


def is_c_order(order: Value) -> bool:
    if not (is_constant(order) and order in ("C", "F")):
        refuse("the order must be the literal 'C' or 'F'", "leave it out for C order")
    return bool(order == "C")


@implements("numpy.unravel_index")
def unravel_index(indices: Value, shape: Value, order: str = "C") -> tuple[Value, ...]:
    """The index along each axis of the elements at flat positions."""
    positions, direction = as_positions(indices, "biu"), 1 if is_c_order(order) else -1
    lengths = checked_shape(shape)[::direction]
    for index in each_index(positions.shape):
        if not 0 <= position_at(positions, index) < product(lengths):
            raise ValueError(
                f"index {position_at(positions, index)} is out of bounds for array with size {product(lengths)}"
            )
    if len(lengths) == 0:
        return ()
    return elementwise(lambda place: tuple(np.int64(each) for each in unravelled(int(place), lengths)), positions)[
        ::direction
    ]


@implements("numpy.ravel_multi_index")
def ravel_multi_index(multi_index: Value, dims: Value, mode: Value = "raise", order: str = "C") -> Value:
    """The flat positions of the elements with these indices along each axis."""
    lengths = checked_shape(dims)
    modes, axes = mode if isinstance(mode, tuple) else (mode,) * len(lengths), static_range(len(lengths))
    if len(multi_index) != len(lengths) or len(modes) != len(lengths):
        raise ValueError(f"the indices and any modes must be sequences of length {len(lengths)}")

    def flat(*index: Value) -> Value:
        total = 0
        for axis in axes if is_c_order(order) else axes[::-1]:
            place = position_at(index[axis], ())
            if lengths[axis] == 0 or (checked_mode(modes[axis]) == "raise" and not 0 <= place < lengths[axis]):
                raise ValueError("invalid entry in coordinates array")
            total = total * lengths[axis] + placed(place, lengths[axis], modes[axis])
        return np.int64(total)

    return elementwise(flat, *(as_positions(multi_index[axis], "biu") for axis in axes))
