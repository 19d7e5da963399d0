"""Views that repeat or overlap elements."""

import numpy as np

from ..core.arrays import is_plain
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    broadcast_shape,
    broadcast_step,
    elementwise,
    get,
    implements,
    is_array,
    is_number,
    static_range,
)
from .axes import Integers, checked_shape, read_only, restrided
from .conversion import stored_as, tabulate


def stretched(array: Array, shape: Integers) -> Array:
    """The view with a valid shape, to which the array must broadcast."""
    extra = len(shape) - array.ndim
    if extra < 0:
        raise ValueError("input operand has more dimensions than allowed by the axis remapping")
    fits = True
    for axis in static_range(array.ndim):
        fits &= (array.shape[axis] == 1) | (array.shape[axis] == shape[axis + extra])
    if not fits:
        raise ValueError(f"could not broadcast an array from shape {array.shape} into shape {shape}")
    strides = tuple(
        array.strides[axis] * broadcast_step(array.shape[axis], shape[axis + extra], axis == array.ndim - 1)
        for axis in static_range(array.ndim)
    )
    return restrided(array, shape, (0,) * extra + strides)


@implements("numpy.broadcast_to")
def broadcast_to(array: Value, shape: Value, subok: bool = False) -> Array:
    """A read-only view that repeats the elements to fill a shape."""
    return read_only(stretched(np.asarray(array), checked_shape(shape)))


def as_operand(value: Value) -> Value:
    """A number or an array. Python's numbers stay as they are, so that they adapt to the other operands."""
    return value if is_number(value) else np.asarray(value)


def mapped(function: Function, dtype: DType, *operands: Value) -> Array:
    """`elementwise` that gives an array of this dtype, whatever the rank."""
    shape = broadcast_shape(*operands)
    if is_plain(dtype) and len(shape) > 0:
        return elementwise(lambda *elements: stored_as(function(*elements), dtype), *operands)
    sources = tuple(stretched(each, shape) if is_array(each) else each for each in operands)
    return tabulate(
        shape, dtype, lambda index: function(*(get(each, index) if is_array(each) else each for each in sources))
    )
