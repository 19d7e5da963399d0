"""The same elements in another shape."""

import numpy as np

from ..primitives import (
    Array,
    Value,
    implements,
    is_constant,
    is_number,
    layout,
    quotient,
    refuse,
    select,
    static_range,
)
from .axes import (
    Integers,
    as_integers,
    at,
    checked_shape,
    is_among,
    normalize_axes,
    normalize_axis,
    other_axes,
    permuted,
    product,
    replaced,
    restrided,
)
from .conversion import checked_order
from .layout import in_iteration_order, is_contiguous, is_only_fortran


def resolved_shape(shape: Value, size: int) -> Integers:
    """The shape with its unknown length worked out, which is sure to have this size."""
    lengths, unknown = as_integers(shape), 0
    if len(lengths) == 1 and is_constant(lengths[0]) and lengths[0] < 0:
        return (size,)
    for length in lengths:
        unknown += length < 0
    if unknown > 1:
        raise ValueError("can only specify one unknown dimension")
    known = product(checked_shape(tuple(select(length < 0, 1, length) for length in lengths)))
    missing = 1 if unknown == 0 else quotient(size, max(known, 1))
    if (known * missing != size) | ((unknown == 1) & (known == 0)):
        raise ValueError(f"cannot reshape array of size {size} into shape {lengths}")
    return tuple(select(length < 0, missing, length) for length in lengths)


def strides_in_place(array: Array, shape: Integers) -> tuple[bool, Integers]:
    """Whether a non-empty array can be viewed with this shape in C order, and with which strides.

    Its axes form runs of evenly spaced elements. Each run must start where an axis of the new shape does.
    """
    blocks = tuple(product(shape[axis + 1 :]) for axis in static_range(len(shape)))
    is_possible, strides = True, (array.itemsize,) * len(shape)
    block, expected = 1, 0
    for axis in static_range(array.ndim)[::-1]:
        length, stride = array.shape[axis], array.strides[axis]
        starts_run = (length != 1) & ((block == 1) | (stride != expected))
        is_possible &= (not starts_run) | is_among(block, blocks)
        strides = tuple(
            select(starts_run & (blocks[new] >= block), stride * quotient(blocks[new], max(block, 1)), strides[new])
            for new in static_range(len(shape))
        )
        block, expected = block * length, select(length != 1, stride * length, expected)
    return is_possible, strides


def reshaped(array: Array, shape: Integers, copy: Value) -> Array:
    if not copy:
        if layout(array) == "C":
            return restrided(array, shape, "C")
        is_possible, strides = strides_in_place(array, shape)
        if is_possible | (array.size == 0):
            return restrided(array, shape, strides)
        if copy is not None:
            raise ValueError("Unable to avoid creating a copy while reshaping.")
    return restrided(array.copy(), shape, "C")


def is_fortran(array: Array, order: Value) -> bool:
    if checked_order(order) == "A":
        return is_only_fortran(array)
    return bool(order == "F")


@implements("numpy.reshape")
def reshape(a: Value, /, shape: Value, order: Value = "C", *, copy: Value = None) -> Array:
    """The elements in a new shape, as a view if that is possible. One length may be -1."""
    array = np.asarray(a)
    lengths = resolved_shape(shape, array.size)
    if order == "K":
        refuse("order 'K' is not permitted for reshaping", "use 'C', 'F' or 'A'")
    if is_fortran(array, order):
        return reshaped(array.T, lengths[::-1], copy).T
    return reshaped(array, lengths, copy)


@implements("ndarray.reshape")
def reshape_method(a: Array, *shape: Value, order: Value = "C", copy: Value = None) -> Array:
    """The elements in a new shape, as a view if that is possible. One length may be -1."""
    if len(shape) == 0:
        refuse("reshape() needs a shape", "pass `()` for an array with no dimensions")
    return reshape(a, shape[0] if len(shape) == 1 else shape, order, copy=copy)


def in_order(array: Array, order: Value) -> Array:
    """The view whose C order is this order of the array."""
    if order == "K":
        return in_iteration_order(array)
    return array.T if is_fortran(array, order) else array


@implements("numpy.ravel", "ndarray.ravel")
def ravel(a: Value, order: Value = "C") -> Array:
    """The elements in one contiguous dimension, as a view if that is possible."""
    array = in_order(np.asarray(a), order)
    if is_contiguous(array, "C"):
        return restrided(array, (array.size,), "C")
    return flatten(array)


@implements("ndarray.flatten")
def flatten(a: Array, order: Value = "C") -> Array:
    """A copy of the elements in one dimension."""
    return restrided(in_order(a, order).copy(), (a.size,), "C")


def flattened(value: Value) -> Array:
    """The elements in one dimension, for reading. Unlike `ravel`, it never copies what has one already."""
    array = np.asarray(value)
    return array if array.ndim == 1 else ravel(array)


@implements("ndarray.T")
@property
def reversed_axes(a: Array) -> Array:
    """The view with its axes in reverse order."""
    return restrided(a, a.shape[::-1], a.strides[::-1])


@implements("numpy.transpose", "numpy.permute_dims")
def transpose(a: Value, axes: Value = None) -> Array:
    """The view with its axes in another order, by default reversed."""
    array = np.asarray(a)
    if axes is None:
        return array.T
    if len(as_integers(axes)) != array.ndim:
        raise ValueError("axes don't match array")
    return permuted(array, normalize_axes(axes, array.ndim))


@implements("ndarray.transpose")
def transpose_method(a: Array, *axes: Value) -> Array:
    """The view with its axes in another order, by default reversed."""
    return a.T if len(axes) == 0 else transpose(a, axes[0] if len(axes) == 1 else axes)


@implements("numpy.swapaxes", "ndarray.swapaxes")
def swapaxes(a: Value, axis1: int, axis2: int) -> Array:
    """The view with two axes exchanged."""
    array = np.asarray(a)
    first, second = normalize_axis(axis1, array.ndim), normalize_axis(axis2, array.ndim)
    return permuted(array, replaced(replaced(static_range(array.ndim), first, second), second, first))


@implements("numpy.matrix_transpose")
def matrix_transpose(x: Value, /) -> Array:
    """The view with its last two axes exchanged."""
    return swapaxes(x, -1, -2)


@implements("ndarray.mT")
@property
def last_axes_swapped(a: Array) -> Array:
    """The view with its last two axes exchanged."""
    return matrix_transpose(a)


def scattered(items: Integers, places: Integers) -> Integers:
    """The tuple that has each item at its place."""
    result = items
    for each in static_range(len(items)):
        result = replaced(result, places[each], items[each])
    return result


@implements("numpy.moveaxis")
def moveaxis(a: Array, source: Value, destination: Value) -> Array:
    """The view with some axes at new places, and the others in their order."""
    old, new = normalize_axes(source, a.ndim), normalize_axes(destination, a.ndim)
    if len(old) != len(new):
        raise ValueError("`source` and `destination` arguments must have the same number of elements")
    return permuted(a, scattered(old + other_axes(old, a.ndim), new + other_axes(new, a.ndim)))


@implements("numpy.rollaxis")
def rollaxis(a: Array, axis: int, start: int = 0) -> Array:
    """The view with one axis moved to lie before another."""
    old = normalize_axis(axis, a.ndim)
    before = normalize_axis(start, a.ndim) if start != a.ndim else a.ndim
    return moveaxis(a, old, before - (old < before))


@implements("numpy.expand_dims")
def expand_dims(a: Value, axis: Value) -> Array:
    """The view with new axes of length one at these places."""
    array, added = np.asarray(a), len(as_integers(axis))
    new = normalize_axes(axis, array.ndim + added)
    places = new + other_axes(new, array.ndim + added)
    return restrided(
        array, scattered((1,) * added + array.shape, places), scattered((0,) * added + array.strides, places)
    )


@implements("numpy.squeeze", "ndarray.squeeze")
def squeeze(a: Value, axis: Value = None) -> Array:
    """The view without some axes of length one.  By default all of those go."""
    array = np.asarray(a)
    if axis is None:
        return without_ones(array)
    if array.ndim == 0 and is_number(axis):
        # NumPy lets a scalar lose its one imaginary axis.
        normalize_axis(axis, 1)
        return array
    axes = normalize_axes(axis, array.ndim)
    for each in axes:
        if at(array.shape, each) != 1:
            raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
    return permuted(array, other_axes(axes, array.ndim))


def without_ones(array: Array) -> Array:
    """The rank may be any that the lengths allow."""
    shape, strides, count = array.shape, array.strides, 0
    for axis in static_range(array.ndim):
        shape, strides = replaced(shape, count, array.shape[axis]), replaced(strides, count, array.strides[axis])
        count += array.shape[axis] != 1
    if count == array.ndim:
        return array
    for rank in static_range(1, array.ndim):
        if count == rank:
            return restrided(array, shape[:rank], "C" if layout(array) == "C" else strides[:rank])
    return restrided(array, (), ())


def one_or_all(arrays: tuple[Array, ...]) -> Value:
    return arrays[0] if len(arrays) == 1 else arrays


@implements("numpy.atleast_1d")
def atleast_1d(*arys: Value) -> Value:
    """Each value as an array with at least one dimension."""
    return one_or_all(tuple(np.array(each, copy=None, ndmin=1) for each in arys))


@implements("numpy.atleast_2d")
def atleast_2d(*arys: Value) -> Value:
    """Each value as an array with at least two dimensions."""
    return one_or_all(tuple(np.array(each, copy=None, ndmin=2) for each in arys))


@implements("numpy.atleast_3d")
def atleast_3d(*arys: Value) -> Value:
    """Each value as an array with at least three dimensions."""
    planes = tuple(atleast_2d(each) for each in arys)
    return one_or_all(tuple(each[:, :, None] if each.ndim == 2 else each for each in planes))
