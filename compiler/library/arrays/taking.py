"""Functions that read or write the elements at given positions."""

import numpy as np

from ..core.arrays import each_index
from ..primitives import (
    Array,
    Function,
    Value,
    counted,
    get,
    implements,
    is_array,
    is_constant,
    position,
    put,
    refuse,
    select,
    static_range,
)
from .axes import Integers, at, normalize_axis, replaced, restrided, unravelled
from .broadcasting import common_shape, element_at, stretched
from .conversion import tabulate
from .dtypes import require_cast
from .indexing import as_positions, from_start, position_at, require_within, store_in_turn
from .layout import is_contiguous
from .masks import count_true, true_indices
from .overlapping import is_read_late
from .reshaping import flattened
from .storing import as_stored, detached, fitted, require_writable, returned


def with_axis(a: Value, axis: Value) -> tuple[Array, int]:
    """The array and a valid axis of it. For None, it is flattened."""
    array = flattened(a) if axis is None else np.atleast_1d(a)
    return array, 0 if axis is None else normalize_axis(axis, array.ndim)


def checked_mode(mode: Value) -> Value:
    if not (is_constant(mode) and mode in ("raise", "wrap", "clip")):
        refuse("the mode must be the literal 'raise', 'wrap' or 'clip'", "write one of those")
    return mode


def placed(place: int, length: int, mode: str) -> int:
    """An index within a length that is not zero. For "raise", it has been checked."""
    if checked_mode(mode) == "wrap":
        return int(np.int64(place) % length)
    return max(min(place, length - 1), 0) if mode == "clip" else from_start(place, length)


def gathered(array: Array, axis: int, shape: Integers, source: Function) -> Array:
    """The array with one axis replaced by axes of this shape, whose index `source` maps to a place along it."""
    added = len(shape) - 1
    lengths = tuple(
        select(
            each < axis,
            at(array.shape, each),
            select(each > axis + added, at(array.shape, each - added), at(shape, each - axis)),
        )
        for each in static_range(array.ndim + added)
    )

    def element(index: Integers) -> Value:
        place = source(tuple(at(index, axis + each) for each in static_range(len(shape))))
        others = tuple(at(index, select(each < axis, each, each + added)) for each in static_range(array.ndim))
        return get(array, replaced(others, axis, place))

    return tabulate(lengths, array.dtype, element)


@implements("numpy.take", "ndarray.take")
def take(a: Value, indices: Value, axis: Value = None, out: Value = None, mode: str = "raise") -> Value:
    """The elements at some positions along an axis, or in the flattened array."""
    (array, along), positions = with_axis(a, axis), as_positions(indices, "biu")
    length = at(array.shape, along)
    has_others = all((each == along) | (array.shape[each] > 0) for each in static_range(array.ndim))
    if (length == 0) & (positions.size > 0) & has_others:
        raise IndexError("cannot do a non-empty take from an empty axes.")
    is_read = all((each >= along) | (array.shape[each] > 0) for each in static_range(array.ndim))
    if checked_mode(mode) == "raise" and is_read:
        require_within(positions, length, along)
    result = gathered(array, along, positions.shape, lambda index: placed(position_at(positions, index), length, mode))
    return returned(result, out)


def along_axis(array: Array, indices: Array, axis: int) -> tuple[Array, Array]:
    """The array and the checked indices, broadcast together along their other axes."""
    if indices.ndim != array.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    length = at(array.shape, axis)
    shape = common_shape((indices.shape, replaced(array.shape, axis, 1)), IndexError)
    if 0 not in shape:
        require_within(indices, length, axis)
    return stretched(array, replaced(shape, axis, length)), stretched(indices, shape)


def picked(array: Array, positions: Array, axis: int, index: Integers) -> Integers:
    return replaced(index, axis, from_start(position_at(positions, index), at(array.shape, axis)))


@implements("numpy.take_along_axis")
def take_along_axis(arr: Array, indices: Array, axis: Value = -1) -> Array:
    """From each lane along an axis, the elements at the positions in the matching lane of `indices`."""
    array, along = with_axis(arr, axis)
    source, positions = along_axis(array, as_positions(indices), along)
    return tabulate(positions.shape, array.dtype, lambda index: get(source, picked(source, positions, along, index)))


@implements("numpy.put_along_axis")
def put_along_axis(arr: Array, indices: Array, values: Value, axis: Value) -> None:
    """Store values at the positions that `take_along_axis` reads."""
    require_writable(arr)
    if axis is None and not is_contiguous(arr, "C"):
        raise ValueError("with no axis, put_along_axis needs a contiguous array")
    array, along = with_axis(arr, axis)
    target, positions = along_axis(array, detached(as_positions(indices), arr), along)
    stored = fitted(as_stored(values, arr), positions.shape)
    for index in each_index(positions.shape):
        put(target, picked(target, positions, along, index), element_at(stored, index))


def values_in_turn(values: Value, target: Array) -> Array:
    return flattened(as_stored(values, target))


@implements("ndarray.put")
def put_method(a: Array, indices: Value, values: Value, mode: str = "raise") -> None:
    """Store values, which are repeated if need be, at positions in the flattened array."""
    require_writable(a)
    positions, stored = flattened(detached(as_positions(indices, "biu"), a)), values_in_turn(values, a)
    if (len(positions) > 0) & (a.size == 0):
        raise IndexError("cannot replace elements of an empty array")
    used = 0
    for each in counted(0, len(positions) if len(stored) > 0 else 0):
        place = position_at(positions, (each,))
        if checked_mode(mode) == "raise":
            place = position(place, a.size, "index {} is out of bounds for axis 0 with size {}")
        put(a, unravelled(placed(place, a.size, mode), a.shape), get(stored, used))
        used = select(used + 1 < len(stored), used + 1, 0)


@implements("numpy.put")
def put_function(a: Array, ind: Value, v: Value, mode: str = "raise") -> None:
    """Store values, which are repeated if need be, at positions in the flattened array."""
    put_method(a, ind, v, mode)


def mask_like(array: Array, mask: Value) -> Array:
    require_writable(array)
    given = detached(np.asarray(mask), array)
    if given.size != array.size:
        raise ValueError("mask and data must be the same size")
    return given.reshape(array.shape)


@implements("numpy.putmask")
def putmask(a: Array, /, mask: Value, values: Value) -> None:
    """Where a mask is true, store the corresponding value. The values are repeated to the array's size."""
    wanted = mask_like(a, mask)
    if is_array(values):
        require_cast(values.dtype, a.dtype, "safe")
    stored, used = values_in_turn(values, a), 0
    if len(stored) > 0:
        for index in each_index(a.shape):
            if get(wanted, index):
                put(a, index, get(stored, used))
            used = select(used + 1 < len(stored), used + 1, 0)


@implements("numpy.place")
def place_values(arr: Array, mask: Value, vals: Value) -> None:
    """Store the values in turn, repeated if need be, where a mask is true."""
    if is_array(vals):
        require_cast(vals.dtype, arr.dtype, "safe")
    wanted, stored = mask_like(arr, mask), values_in_turn(vals, arr)
    # Unlike `putmask`, NumPy copies here only what is not contiguous.
    is_live = is_read_late(mask, arr) and is_contiguous(arr, "C") and is_contiguous(mask, "C")
    if is_live:
        wanted = restrided(mask, arr.shape, "C")
    if is_read_late(vals, arr) and is_contiguous(arr, "C") and is_contiguous(vals, "C"):
        stored = restrided(vals, (vals.size,), "C")
    if len(stored) > 0 and is_live:
        # `store_in_turn` reads the mask ahead of its stores.
        used = 0
        for index in each_index(arr.shape):
            if get(wanted, index):
                put(arr, index, get(stored, used))
                used = (used + 1) % len(stored)
    elif len(stored) > 0:
        store_in_turn(arr, wanted, stored)
    elif count_true(wanted) > 0:
        raise ValueError("Cannot insert from an empty array!")


@implements("numpy.flatnonzero")
def flatnonzero(a: Value) -> Array:
    """The positions of the true elements in the flattened array."""
    return get(true_indices(flattened(a)), 0)


@implements("numpy.argwhere")
def argwhere(a: Value) -> Array:
    """The indices of the true elements, as a row for each."""
    return true_indices(np.asarray(a)).T


@implements("numpy.compress")
def compress(condition: Value, a: Value, axis: Value = None, out: Value = None) -> Array:
    """The slices along an axis for which a condition is true."""
    if np.ndim(condition) != 1:
        raise ValueError("condition must be a 1-d array")
    return take(a, flatnonzero(condition), axis, out)


@implements("ndarray.compress")
def compress_method(a: Array, condition: Value, axis: Value = None, out: Value = None) -> Array:
    """The slices along an axis for which a condition is true."""
    return compress(condition, a, axis, out)


@implements("numpy.extract")
def extract(condition: Value, arr: Value) -> Array:
    """The elements of the flattened array for which the flattened condition is true."""
    return take(arr, flatnonzero(condition))
