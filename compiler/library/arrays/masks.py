"""Choosing elements by a condition."""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import each_index, is_plain
from ..primitives import (
    Array,
    Scalar,
    Value,
    buffer_of,
    cast,
    coerce,
    counted,
    get,
    implements,
    is_python,
    kind,
    layout,
    new_array,
    numpy_release,
    offset_of,
    put,
    read_raw,
    select,
    static_range,
    trailing_zeros,
)
from ..reductions.lanes import is_run
from .axes import restrided
from .broadcasting import as_operand, mapped
from .bytewise import count_in_run, is_byte_run, truths_in

_BLOCK = 1 << 15


def count_true(mask: Array) -> int:
    if is_byte_run(mask):
        return count_in_run(mask)
    count, rows = 0, restrided(mask, (mask.size,), "C") if mask.ndim == 0 or is_run(mask) else mask
    for outer in each_index(rows.shape[:-1]):
        # Narrow counts fill a vector with more lanes.
        for block in counted(0, (rows.shape[-1] + _BLOCK - 1) // _BLOCK):
            partial = np.uint16(0)
            for step in counted(0, min(rows.shape[-1] - block * _BLOCK, _BLOCK)):
                partial += np.uint16(bool(get(rows, (*outer, block * _BLOCK + step))))
            count += int(partial)
    return count


def eight_truths(word: Scalar) -> Scalar:
    """A bit for each of the bools in a uint64, from the lowest. NumPy takes any byte but 0 as true."""
    return (truths_in(word) * np.uint64(0x0102040810204080)) >> 56


def true_places(row: Array) -> Iterator[int]:
    """The positions of the true elements, in order. It takes a branch for each of those, and none for the others."""
    is_dense = row.strides[0] == 1 if kind(row) == "b" else False
    for block in counted(0, (len(row) + 63) >> 6):
        first, bits = block << 6, np.uint64(0)
        if is_dense and first + 64 <= len(row):
            start, any_bits = offset_of(row) + first, np.uint64(0)
            words = tuple(read_raw(buffer_of(row), start + 8 * eighth, np.uint64) for eighth in static_range(8))
            for word in words:
                any_bits |= word
            if any_bits == 0:
                continue
            for eighth in static_range(8):
                bits |= eight_truths(words[eighth]) << (8 * eighth)
        else:
            for step in counted(0, min(len(row) - first, 64)):
                bits |= np.uint64(bool(get(row, first + step))) << np.uint64(step)
        if ~bits == 0:
            for step in counted(0, 64):
                yield first + step
            continue
        while bits != 0:
            yield first + int(trailing_zeros(bits))
            bits &= bits - 1


def each_true(mask: Array) -> Iterator[tuple[int, ...]]:
    """The index of each true element, in order."""
    if mask.ndim == 0:
        if get(mask, ()):
            yield ()
    else:
        for outer in each_index(mask.shape[:-1]):
            for last in true_places(get(mask, outer) if mask.ndim > 1 else mask):
                yield (*outer, last)


def in_one_row(array: Array, mask: Array) -> tuple[Array, Array]:
    """The two as they are, or flat if both are contiguous. The mask has the array's shape, or no elements."""
    if array.ndim > 1 and layout(array) == "C" and layout(mask) == "C":
        return restrided(array, (mask.size,), "C"), restrided(mask, (mask.size,), "C")
    return array, mask


def true_indices(mask: Array) -> Array:
    """A row for each axis, and a column for each true element."""
    count = count_true(mask)
    table, found = new_array((mask.ndim, count), np.int64), 0
    for index in each_true(mask):
        # Another thread may have changed the mask.
        if found < count:
            for axis in static_range(mask.ndim):
                put(table, (axis, found), index[axis])
        found += 1
    return table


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
