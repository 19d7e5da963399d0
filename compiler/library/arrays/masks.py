"""Choosing elements by a condition."""

import numpy as np

from ..core.arrays import each_index, is_plain
from ..primitives import (
    Array,
    Value,
    cast,
    coerce,
    get,
    implements,
    is_python,
    kind,
    new_array,
    numpy_release,
    put,
    select,
    static_range,
)
from .axes import restrided
from .broadcasting import as_operand, mapped
from .bytewise import count_in_run, each_likely_index, is_byte_run


def count_true(mask: Array) -> int:
    if is_byte_run(mask):
        return count_in_run(mask)
    count = 0
    for index in each_index(mask.shape):
        count += bool(get(mask, index))
    return count


def true_indices(mask: Array) -> Array:
    """A row for each axis, and a column for each true element."""
    count = count_true(mask)
    # Every index is stored, and kept only if it is true, so there is a spare column and no branch.
    table, found = new_array((mask.ndim, count + 1), np.int64), 0
    for index in each_likely_index(mask, count):
        for axis in static_range(mask.ndim):
            put(table, (axis, min(found, count)), index[axis])
        found += bool(get(mask, index))
    return restrided(table, (mask.ndim, count), table.strides)


@implements("numpy.nonzero", "ndarray.nonzero")
def nonzero(a: Value) -> tuple[Array, ...]:
    """The indices of the elements that are true, as an array for each axis."""
    mask = np.asarray(a)
    if mask.ndim == 0:
        raise ValueError("Calling nonzero on 0d arrays is not allowed")
    table = true_indices(mask)
    return tuple(get(table, axis) for axis in static_range(mask.ndim))


@implements("numpy.where")
def where(condition: Value, x: Value = None, y: Value = None, /) -> Value:
    """The element of `x` where the condition holds and that of `y` elsewhere; or, alone, `nonzero`."""
    if x is None and y is None:
        return nonzero(condition)
    if x is None or y is None:
        raise ValueError("either both or neither of x and y should be given")
    test, first, second = as_operand(condition), as_operand(x), as_operand(y)
    dtype = np.result_type(first, second)
    if numpy_release() >= 5 and kind(dtype) in "iu":
        first, second = (coerce(each, dtype) if is_python(each) else each for each in (first, second))
    if is_plain(dtype):
        return mapped(
            lambda holds, a, b: select(bool(holds), cast(a, dtype), cast(b, dtype)), dtype, test, first, second
        )
    return mapped(
        lambda holds, a, b: a if holds else b, dtype, test, np.asarray(first, dtype), np.asarray(second, dtype)
    )
