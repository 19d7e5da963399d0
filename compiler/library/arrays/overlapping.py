"""Stores of which it shows whether NumPy copies what overlaps the target.

Under a mask it does not, and so reads what it has just written. It looks ahead to the end of each run of true elements,
and then copies that run. A ufunc writes to a copy of its output, which is lost if there is an error.
"""

from collections.abc import Iterator

from ..core.arrays import assign, copy_row_in_place, may_overlap
from ..core.float_errors import report
from ..primitives import Array, Function, Value, follows_numba, get, give_up, is_array, offset_of, select, static_range
from .axes import permuted, restrided, section, unravelled
from .layout import is_contiguous, kept_order

STORED, LOST, UNKNOWN = 0, 1, 2


def fate_of_results(target: Array, operand: Value, is_unmasked: bool) -> int:
    """Whether a ufunc with this output and input has stored its results when it raises."""
    if not is_array(operand) or operand.size == 0 or not may_overlap(target, operand):
        return STORED
    distance = offset_of(operand) - offset_of(target)
    is_alike = operand.dtype == target.dtype and operand.ndim == target.ndim and operand.shape == target.shape
    if is_alike and distance == 0 and operand.strides == target.strides:
        return STORED
    if is_alike and target.ndim == 1 and len(target) > 1:
        step, own = target.strides[0], operand.strides[0]
        is_ahead = (own >= step and distance >= 0) if own > 0 else (own < 0 and own <= step and distance <= 0)
        if is_ahead and is_unmasked:
            return STORED
        if abs(own) == abs(step) != 0:
            return STORED if target.itemsize <= distance % abs(step) <= abs(step) - target.itemsize else LOST
    for order in "C", "F":
        if is_contiguous(target, order) and is_contiguous(operand, order):
            return STORED if is_alike and is_unmasked and distance >= 0 else LOST
    is_filled = is_contiguous(target, "C") or is_contiguous(target, "F")
    return LOST if distance == 0 or (is_filled and 0 <= distance < target.nbytes) else UNKNOWN


def report_unless_stored(
    modes: int, name: str, outputs: Value, inputs: Value, find_errors: Function, is_unmasked: bool
) -> None:
    """Raise before anything is stored, if NumPy's results would never reach the outputs."""
    fate = STORED
    for output in outputs:
        for operand in inputs:
            own = fate_of_results(output, operand, is_unmasked)
            fate = max(fate, own if len(outputs) == 1 or own == STORED else UNKNOWN)
    if fate != STORED:
        errors = find_errors()
        if fate == UNKNOWN and errors & (modes | modes >> 4):
            message = "and a kernel cannot tell what NumPy would have stored: pass a copy of the operand that overlaps"
            give_up(NotImplementedError(f"a floating-point error was encountered in {name}, {message}"))
        report(modes, errors, name)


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
