"""Stores under a mask where NumPy does not copy what overlaps the target, so that it reads what it has just written.

It looks ahead to the end of each run of true elements, and then copies that run.
"""

from collections.abc import Iterator

from ..core.arrays import assign, copy_row_in_place, may_overlap
from ..primitives import Array, Value, follows_numba, get, give_up, is_array, select, static_range
from .axes import permuted, restrided, section, unravelled
from .layout import kept_order


def is_read_late(value: Value, target: Array) -> bool:
    """What has another dtype is converted first. Numba copies whatever overlaps."""
    if not is_array(value) or value.ndim == 0 or value.dtype != target.dtype or follows_numba():
        return False
    return value.size > 0 and target.size > 0 and may_overlap(value, target)


def each_row(*arrays: Array) -> Iterator[tuple[Array, ...]]:
    """The longest evenly spaced stretches of arrays of one shape, in C order."""
    shape, length, is_even = arrays[0].shape, 1, True
    steps = tuple(0 for _ in arrays)
    places = static_range(len(arrays))
    for axis in static_range(len(shape))[::-1]:
        steps = tuple(select(length == 1, arrays[each].strides[axis], steps[each]) for each in places)
        is_even &= shape[axis] == 1 or all(arrays[each].strides[axis] == steps[each] * length for each in places)
        length *= shape[axis] if is_even else 1
    for start in range(0, arrays[0].size, max(length, 1)):
        index = unravelled(start, shape)
        yield tuple(restrided(arrays[each][(*index, ...)], (length,), (steps[each],)) for each in places)


def each_run(mask: Array) -> Iterator[tuple[int, int]]:
    """The start and length of each run of a row, which is found only once the one before has been stored."""
    start = 0
    while start < len(mask):
        end = start
        while end < len(mask) and get(mask, end):
            end += 1
        if end > start:
            yield start, end - start
        start = max(end, start + 1)


def store_runs_in_turn(target: Array, mask: Array, values: Array) -> None:
    """`target[mask] = values`, for a row of values, or one, and a mask of the target's shape."""
    used = 0
    for row, wanted in each_row(target, mask):
        for start, length in each_run(wanted):
            if len(values) == 1:
                assign(section(row, 0, start, length), get(values, 0))
            elif used + length > len(values):
                give_up(ValueError("the mask changed as it was used, and now has more places than there are values"))
            else:
                copy_row_in_place(section(row, 0, start, length), section(values, 0, used, length), False)
            used += length


def store_runs(target: Array, mask: Array, values: Array, is_reversed: bool) -> None:
    """`np.copyto` of arrays of one shape, which goes through the target's memory forward or in reverse."""
    order = kept_order(target)
    steps = tuple(slice(None, None, select((stride < 0) != is_reversed, -1, 1)) for stride in target.strides)
    for row, wanted, source in each_row(*(permuted(each[steps], order) for each in (target, mask, values))):
        for start, length in each_run(wanted):
            copy_row_in_place(section(row, 0, start, length), section(source, 0, start, length), False)
