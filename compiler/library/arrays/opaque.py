"""Copies through which no derivative goes."""

import numpy as np

from ..core.arrays import each_index
from ..primitives import Array, buffer_of, get, make_view, new_array, offset_of, put


def words_of(array: Array) -> Array:
    shape, strides = (*array.shape, array.itemsize // 4), (*array.strides, 4)
    return make_view(buffer_of(array), offset_of(array), shape, strides, np.int32, True)


def opaque_copy(array: Array) -> Array:
    """An operand for loops that stand in for a host routine. A rule gives their derivative, which must not count twice.

    A derivative follows the moves of floats and of 64-bit words, but not those of narrower integers.
    """
    copy = new_array(array.shape, array.dtype)
    source, target = words_of(array), words_of(copy)
    for index in each_index(source.shape):
        put(target, index, get(source, index))
    return copy
