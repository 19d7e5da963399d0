"""Axes and the tuples that have an item for each. An axis may be a constant or known only at run time."""

import operator

import numpy as np

from ..containers.variable_tuples import VariableTuple, written_out
from ..primitives import (
    Array,
    Value,
    buffer_of,
    describe,
    implements,
    is_writable,
    make_view,
    offset_of,
    quotient,
    refuse,
    select,
    static_range,
)

Integers = tuple[int, ...]


@implements("numpy.lib.array_utils.normalize_axis_index")
def normalize_axis(axis: Value, ndim: int) -> int:
    """The axis counted from the first."""
    number = operator.index(axis)
    if (number < -ndim) | (number >= ndim):
        raise np.exceptions.AxisError(number, ndim)
    return int(select(number < 0, number + ndim, number))


def as_integers(value: Value) -> Integers:
    """A shape or some axes, given as one integer or as a sequence whose length is known while compiling."""
    if isinstance(value, (tuple, list, range, VariableTuple)) or (isinstance(value, np.ndarray) and value.ndim > 0):
        return tuple(operator.index(each) for each in (value if isinstance(value, tuple) else written_out(value)))
    if value is None:
        refuse(f"expected an integer or a tuple of integers, not {describe(value)}", "pass one of those")
    return (operator.index(value),)


@implements("numpy.lib.array_utils.normalize_axis_tuple")
def normalize_axes(axis: Value, ndim: int) -> Integers:
    """One axis or several as a tuple of distinct axes, counted from the first. None is every axis."""
    if axis is None:
        return static_range(ndim)
    axes = tuple(normalize_axis(each, ndim) for each in as_integers(axis))
    for later in static_range(1, len(axes)):
        if is_among(axes[later], axes[:later]):
            raise ValueError("repeated axis")
    return axes


def is_among(axis: int, axes: Integers) -> bool:
    found = False
    for each in axes:
        found |= each == axis
    return found


def other_axes(axes: Integers, ndim: int) -> Integers:
    """The axes that are not among these distinct ones, in order."""
    remaining = static_range(ndim)
    for axis in axes:
        remaining = tuple(
            select(remaining[place] < axis, remaining[place], remaining[place + 1])
            for place in static_range(len(remaining) - 1)
        )
    return remaining


def at(items: Integers, axis: int) -> int:
    """`items[axis]` for an axis that is known to be in range."""
    item = 0
    for place in static_range(len(items)):
        item = select(place == axis, items[place], item)
    return item


def without(items: Integers, axis: int) -> Integers:
    return tuple(select(place < axis, items[place], items[place + 1]) for place in static_range(len(items) - 1))


def replaced(items: Integers, axis: int, item: int) -> Integers:
    return tuple(select(place == axis, item, items[place]) for place in static_range(len(items)))


def inserted(items: Integers, axis: int, item: int) -> Integers:
    early, late = (*items, item), (item, *items)
    moved = tuple(select(place < axis, early[place], late[place]) for place in static_range(len(early)))
    return replaced(moved, axis, item)


def product(lengths: Integers) -> int:
    count = 1
    for length in lengths:
        count *= length
    return count


def unravelled(place: int, shape: Integers) -> Integers:
    """The index of an element by its place in C order, which is known to be in range."""
    if len(shape) <= 1:
        return (place,) * len(shape)
    outer = quotient(place, max(shape[-1], 1))
    return (*unravelled(outer, shape[:-1]), place - outer * shape[-1])


def checked_shape(shape: Value) -> Integers:
    """A shape from the user, whose size is known to fit an integer."""
    lengths, size = as_integers(shape), 1.0
    for length in lengths:
        if length < 0:
            raise ValueError("negative dimensions are not allowed")
        size *= max(length, 1)
    if size >= 2.0**63:
        raise ValueError("array is too big; its size is larger than the maximum possible")
    return lengths


def restrided(array: Array, shape: Integers, strides: Value, shift: int = 0) -> Array:
    """Another view of an array's memory, which starts `shift` bytes later. Nothing is checked."""
    return make_view(buffer_of(array), offset_of(array) + shift, shape, strides, array.dtype, is_writable(array))


def read_only(array: Array) -> Array:
    return make_view(buffer_of(array), offset_of(array), array.shape, array.strides, array.dtype, False)


def permuted(array: Array, axes: Integers) -> Array:
    """The view with these axes, which are known to be in range and distinct."""
    return restrided(
        array, tuple(at(array.shape, axis) for axis in axes), tuple(at(array.strides, axis) for axis in axes)
    )


def move_to_end(array: Array, axis: Value) -> Array:
    """The view in which one axis, or a tuple of them, comes last. The axes are checked."""
    axes = normalize_axes(axis, array.ndim)
    return permuted(array, other_axes(axes, array.ndim) + axes)


def move_to_front(array: Array, axis: Value) -> Array:
    """The view in which one axis, or a tuple of them, comes first. The axes are checked."""
    axes = normalize_axes(axis, array.ndim)
    return permuted(array, axes + other_axes(axes, array.ndim))


def move_from_end(array: Array, axis: Value) -> Array:
    """Undoes `move_to_end` of one axis."""
    last = array.ndim - 1
    return permuted(array, inserted(static_range(last), normalize_axis(axis, array.ndim), last))


def item_view(array: Array, place: int) -> Array:
    """`array[place, ...]` for a place that is known to be in range."""
    return restrided(array, array.shape[1:], array.strides[1:], place * array.strides[0])


def section(array: Array, axis: int, start: int, length: int) -> Array:
    """A stretch of one axis, which is known to be in range."""
    return restrided(array, replaced(array.shape, axis, length), array.strides, start * at(array.strides, axis))
