"""The elements of an array repeated, moved, added or left out."""

import operator

import numpy as np

from ..core.arrays import copy_elements
from ..primitives import (
    Array,
    Value,
    canonical_dtype,
    counted,
    get,
    implements,
    is_constant,
    is_number,
    kind,
    layout,
    numpy_release,
    position,
    put,
    select,
    static_range,
)
from .axes import (
    Integers,
    as_integers,
    at,
    checked_shape,
    inserted,
    is_among,
    item_view,
    move_to_front,
    normalize_axes,
    normalize_axis,
    product,
    replaced,
    restrided,
    section,
    without,
)
from .broadcasting import stretched
from .conversion import tabulate
from .indexing import as_positions, from_start, position_at
from .joining import require_rank
from .layout import kept_order, new_in_order, order_like
from .reshaping import flattened
from .storing import fitted
from .taking import flatnonzero, gathered, with_axis


def resized_along(array: Array, axis: int, length: int, order: str) -> Array:
    """A new array that is like this one but for the length of an axis."""
    shape = replaced(array.shape, axis, length)
    return new_in_order(shape, array.dtype, order_like(array, order), kind(array) == "V", layout(array))


def spliced(array: Array, axis: int, *pieces: Array) -> Array:
    """Pieces joined in an array that is like the one they came from."""
    return np.concatenate(pieces, axis, resized_along(array, axis, sum(at(each.shape, axis) for each in pieces), "A"))


@implements("numpy.repeat", "ndarray.repeat")
def repeat(a: Value, repeats: Value, axis: Value = None) -> Array:
    """Each item along an axis, or each element, repeated a number of times that may differ for each."""
    array, along = with_axis(a, axis)
    length = at(array.shape, along)
    if is_number(repeats):
        count = operator.index(repeats)
        shape = checked_shape(inserted(array.shape, along + 1, count))
        copies = tabulate(shape, array.dtype, lambda index: get(array, without(index, along + 1)))
        return restrided(copies, replaced(array.shape, along, length * count), "C")
    counts, total = stretched(as_positions(repeats, "biu"), (length,)), 0
    for place in counted(0, length):
        total += position_at(counts, (place,))
        if (position_at(counts, (place,)) < 0) | (total < 0):
            raise ValueError("repeats may not be negative, nor add up to more than an array can hold")
    result = resized_along(array, along, total, "C")
    # Runs are mostly short, so their ends are marked and counted, which takes no branch.
    ends, end, place = np.zeros(total + 1 if result.size > 0 else 1, np.int64), 0, 0
    for each in counted(0, length - 1):
        end += position_at(counts, (each,))
        put(ends, max(min(end, len(ends) - 1), 0), each + 1)
    source, target = move_to_front(array, along), move_to_front(result, along)
    for filled in counted(0, len(ends) - 1):
        place = max(place, int(get(ends, filled)))
        copy_elements(item_view(target, filled), item_view(source, place))
    return result


@implements("numpy.tile")
def tile(A: Value, reps: Value) -> Array:
    """The whole array repeated a number of times along each axis."""
    array = np.array(A, copy=None, ndmin=len(as_integers(reps)))
    counts, axes = (1,) * (array.ndim - len(as_integers(reps))) + as_integers(reps), static_range(array.ndim)
    shape = checked_shape(tuple(length for axis in axes for length in (counts[axis], array.shape[axis])))
    copies = tabulate(shape, array.dtype, lambda index: get(array, index[1::2]))
    return restrided(copies, tuple(counts[axis] * array.shape[axis] for axis in axes), "C")


@implements("numpy.resize")
def resize(a: Value, new_shape: Value) -> Array:
    """A new array of a shape, filled with as many copies of the elements as it takes."""
    elements, shape = flattened(a), checked_shape(new_shape)
    if len(elements) == 0:
        return np.zeros(shape, canonical_dtype(elements))
    copies = tabulate(
        (product(shape),), canonical_dtype(elements), lambda index: get(elements, index[0] % len(elements))
    )
    return restrided(copies, shape, "C")


@implements("numpy.roll")
def roll(a: Value, shift: Value, axis: Value = None) -> Array:
    """The elements moved along some axes, with those that pass the end starting again."""
    array = np.asarray(a)
    if axis is None:
        rolled = roll(flattened(array), shift, 0)
        return rolled if array.ndim == 1 else restrided(rolled, array.shape, "C")
    shifts, axes = as_integers(shift), as_integers(axis)
    if len(shifts) != len(axes) and min(len(shifts), len(axes)) != 1:
        raise ValueError("shape mismatch: the shifts and the axes cannot be broadcast together")
    totals = (0,) * array.ndim
    for each in static_range(max(len(shifts), len(axes))):
        along = normalize_axis(axes[each % len(axes)], array.ndim)
        length = max(at(array.shape, along), 1)
        totals = replaced(totals, along, (at(totals, along) + shifts[each % len(shifts)] % length) % length)

    if array.ndim == 1:
        cut = len(array) - totals[0]
        return spliced(array, 0, section(array, 0, cut, totals[0]), section(array, 0, 0, cut))

    def source(index: Integers, along: int) -> int:
        is_still = is_constant(totals[along]) and totals[along] == 0
        return index[along] if is_still else from_start(index[along] - totals[along], array.shape[along])

    return tabulate(
        array.shape,
        array.dtype,
        lambda index: get(array, tuple(source(index, each) for each in static_range(array.ndim))),
        kept_order(array),
    )


@implements("numpy.flip")
def flip(m: Value, axis: Value = None) -> Value:
    """The view with the order along some axes reversed, by default along all."""
    array = np.asarray(m)
    axes = normalize_axes(axis, array.ndim)
    return array[tuple(slice(None, None, select(is_among(each, axes), -1, 1)) for each in static_range(array.ndim))]


@implements("numpy.flipud")
def flipud(m: Value) -> Array:
    """The view with its rows in reverse order."""
    require_rank(m, 1, "flipud")
    return flip(m, 0)


@implements("numpy.fliplr")
def fliplr(m: Value) -> Array:
    """The view with its columns in reverse order."""
    require_rank(m, 2, "fliplr")
    return flip(m, 1)


@implements("numpy.rot90")
def rot90(m: Value, k: int = 1, axes: Value = (0, 1)) -> Array:
    """The view turned by quarters from the first of two axes toward the second."""
    array, plane, turns = np.asarray(m), as_integers(axes), operator.index(k) & 3
    if len(plane) != 2 or any((each < -array.ndim) | (each >= array.ndim) for each in plane):
        raise ValueError(f"the axes {plane} are not two of those of an array of dimension {array.ndim}")
    first, second = normalize_axes(plane, array.ndim)
    flipped = array[
        tuple(
            slice(None, None, select(((each == first) & (turns >= 2)) | ((each == second) & (0 < turns < 3)), -1, 1))
            for each in static_range(array.ndim)
        )
    ]
    return np.swapaxes(flipped, first, select(turns & 1 == 1, second, first))


def listed_positions(obj: Value, length: int) -> Array:
    return np.arange(*obj.indices(length)) if isinstance(obj, slice) else as_positions(obj, "biu")


@implements("numpy.delete")
def delete(arr: Value, obj: Value, axis: Value = None) -> Array:
    """A copy without the items at an index, a slice, some positions or a mask."""
    array, along = with_axis(arr, axis)
    length = at(array.shape, along)
    if is_number(obj) and kind(obj) != "b":
        gone = position(obj, length, "index {} is out of bounds for size {}")
        return spliced(array, along, section(array, along, 0, gone), section(array, along, gone + 1, length - gone - 1))
    positions = listed_positions(obj, length)
    if kind(positions) != "b":
        is_kept = np.ones(length, bool)
        is_kept[positions] = False
    elif positions.shape == (length,):
        is_kept = ~positions
    else:
        raise ValueError(f"a mask of what to delete must have one dimension, of length {length}")
    kept = flatnonzero(is_kept)
    return gathered(array, along, kept.shape, lambda index: position_at(kept, index))


def insertion_point(place: int, length: int) -> int:
    if not -length <= place <= length:
        raise IndexError(f"index {place} is out of bounds for size {length}")
    return from_start(place, length)


@implements("numpy.insert")
def insert(arr: Value, obj: Value, values: Value, axis: Value = None) -> Array:
    """A copy with values put before an index, or before each of several."""
    array, along = with_axis(arr, axis)
    length, given = at(array.shape, along), listed_positions(obj, at(array.shape, along))
    if given.ndim > 1 or (given.ndim == 0 and kind(given) == "b"):
        raise ValueError("the index of an insertion must be an integer or have one dimension")
    added = np.array(values, array.dtype, copy=None, ndmin=array.ndim)
    if given.ndim == 0:
        added, cut = np.moveaxis(added, 0, along), insertion_point(operator.index(obj), length)
        middle = fitted(added, replaced(array.shape, along, at(added.shape, along)))
        return spliced(array, along, section(array, along, 0, cut), middle, section(array, along, cut, length - cut))
    positions = flatnonzero(given) if kind(given) == "b" else given
    is_single = len(positions) == 1
    count = at(added.shape, along) if is_single else len(positions)
    # How many values go before each of the array's items, and then the next free place for them.
    places = np.zeros(length + 1, np.int64)
    for each in counted(0, len(positions)):
        places[insertion_point(position_at(positions, (each,)), length)] += count if is_single else 1
    result, filled = resized_along(array, along, length + count, "A"), 0
    source, target = move_to_front(array, along), move_to_front(result, along)
    inserted_items = move_to_front(fitted(added, replaced(array.shape, along, count)), along)
    for place in counted(0, length + 1):
        before = int(get(places, place))
        put(places, place, filled)
        filled += before + 1
        if place < length:
            copy_elements(item_view(target, filled - 1), item_view(source, place))
    for each in counted(0, count):
        place = from_start(position_at(positions, (0 if is_single else each,)), length)
        copy_elements(target[places[place], ...], item_view(inserted_items, each))
        places[place] += 1
    return result


@implements("numpy.trim_zeros")
def trim_zeros(filt: Value, trim: str = "fb", axis: Value = None) -> Value:
    """The part without the zeros at its front, at its back or at both."""
    sides = trim if is_constant(trim) and trim in ("f", "b", "fb") else trim.lower()
    if numpy_release() >= 2 and sides not in ("f", "b", "fb", "bf"):
        raise ValueError(f"unexpected character(s) in `trim`: {sides!r}")
    array = np.asarray(filt)
    axes = normalize_axes(axis, array.ndim)
    if len(axes) == 0:
        return filt
    if array.ndim == 1:
        return filt[between_zeros(array, sides)]
    every = static_range(array.ndim)
    parts = tuple(between_zeros(array.any(without(every, each)), sides) for each in every)
    return filt[tuple(parts[each] if is_among(each, axes) else slice(0, array.shape[each]) for each in every)]


def between_zeros(row: Array, sides: str) -> slice:
    start, stop = 0, len(row)
    while "f" in sides and start < stop and not row[start]:
        start += 1
    while "b" in sides and start < stop and not row[stop - 1]:
        stop -= 1
    return slice(start, stop)
