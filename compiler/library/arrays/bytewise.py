"""Loops over contiguous bools or bytes that take the eight of a word at a time."""

import numpy as np

from ..primitives import (
    Array,
    Scalar,
    Value,
    buffer_of,
    cast,
    count_ones,
    counted,
    get,
    host,
    is_constant,
    is_in_loop,
    is_portable,
    kind,
    layout,
    offset_of,
    read_raw,
    static_range,
    type_of,
)
from .axes import Integers, restrided

# The elements from which the host routine repays the cost of calling it.
WORTH_CALL = 4096
ONES = 0x0101010101010101
LOW_BITS = 0x7F7F7F7F7F7F7F7F


def is_byte_run(a: Array) -> Value:
    """An expression that may yet fuse is none, since its strides are not constants."""
    return kind(a) in "biu" and a.itemsize == 1 and a.ndim > 0 and layout(a) == "C" and is_constant(a.strides[-1])


def word_at(run: Array, index: Integers) -> Scalar:
    """The eight elements from this one on, of which the first is the low byte."""
    place = offset_of(run) + sum(index[axis] * run.strides[axis] for axis in static_range(run.ndim))
    return read_raw(buffer_of(run), place, np.uint64)


def truths_in(word: Scalar) -> Scalar:
    """A one in each byte that is not zero."""
    return (((word & np.uint64(LOW_BITS)) + np.uint64(LOW_BITS)) | word) >> 7 & np.uint64(ONES)


def count_in_run(run: Array) -> int:
    """How many elements are true. A byte holds the count of a block, so a vector has a lane for each element."""
    if not (is_portable() or is_in_loop()) and run.size >= WORTH_CALL:
        return host("reductions.count", type_of(0), run)
    flat, count = restrided(run, (run.size,), "C"), 0
    for block in counted(0, len(flat) >> 7):
        partial = np.uint8(0)
        for place in counted(0, 128):
            with np.errstate(over="ignore"):
                partial += np.uint8(bool(get(flat, 128 * block + place)))
        count += int(partial)
    for word in counted(len(flat) >> 7 << 4, len(flat) >> 3):
        count += int(cast(count_ones(truths_in(word_at(flat, (8 * word,)))), np.int64))
    for place in counted(len(flat) >> 3 << 3, len(flat)):
        count += bool(get(flat, place))
    return count
