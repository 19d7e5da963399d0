"""Finding places in sorted arrays."""

import numpy as np

from ..arrays.axes import restrided
from ..arrays.reshaping import flattened
from ..primitives import (
    Array,
    Function,
    Value,
    cast,
    counted,
    describe,
    dtype_of,
    get,
    implements,
    is_number,
    kind,
    new_array,
    numpy_release,
    promote,
    put,
    refuse,
    select,
)
from ..reductions.lanes import as_array, require_kinds
from .keys import precedes

BATCH = 64


def count_leading(length: int, holds: Function) -> int:
    """How many positions satisfy a test that is true up to some point and false after it. No branch depends on it."""
    low = 0
    while length > 0:
        half = length >> 1
        low += select(holds(low + half), length - half, 0)
        length = half
    return low


def goes_before(item: Value, value: Value, is_right: Value) -> bool:
    """Whether a value belongs after an item of a sorted array. With `is_right` it does if they are equal."""
    if is_number(value):
        item, value = promote(item, cast(value, dtype_of(value)))
    return not precedes(value, item) if is_right else bool(precedes(item, value))


def insertion_point(a: Array, value: Value, is_right: Value) -> int:
    return count_leading(len(a), lambda place: goes_before(get(a, place), value, is_right))


def stretch_for(a: Array, values: Array, start: int, stop: int, is_right: Value) -> tuple[int, int]:
    """The first place at which some values may go, and how many follow. They are few if the values are in order."""
    if len(a) < 4 * BATCH or stop - start < BATCH:
        return 0, len(a)
    for index in counted(start + 1, stop):
        if precedes(get(values, index), get(values, index - 1)):
            return 0, len(a)
    first = insertion_point(a, get(values, start), is_right)
    return first, max(insertion_point(a, get(values, stop - 1), is_right) - first, 0)


def insertion_points(a: Array, values: Value, is_right: Value) -> Value:
    """Every search takes the same steps, so a batch takes each step together and their waits for memory overlap."""
    if is_number(values) or isinstance(values, (str, bytes)):
        return np.int64(insertion_point(a, values, is_right))
    given = as_array(values)
    if given.ndim == 0:
        return np.int64(insertion_point(a, get(given, ()), is_right))
    values = flattened(given)
    lows = new_array(values.shape, np.int64)
    for start in range(0, len(values), BATCH):
        stop = min(start + BATCH, len(values))
        first, length = stretch_for(a, values, start, stop, is_right) if kind(values) in "iuf" else (0, len(a))
        for index in counted(start, stop):
            put(lows, index, first)
        while length > 0:
            half = length >> 1
            for index in counted(start, stop):
                low = int(get(lows, index))
                is_past = goes_before(get(a, low + half), get(values, index), is_right)
                put(lows, index, low + select(is_past, length - half, 0))
            length = half
    return restrided(lows, given.shape, "C")


def one_dimensional(a: Value, name: str) -> Array:
    a = as_array(a)
    if a.ndim != 1:
        refuse(f"`{name}` must have one dimension, but is {describe(a)}", "use `ravel`, or take one row")
    return a


def rearranged(a: Array, sorter: Array) -> Array:
    require_kinds(sorter, "iu", "searchsorted")
    if len(sorter) != len(a):
        raise ValueError("sorter.size must equal a.size")
    if np.any((sorter < 0) | (sorter >= len(a))):
        raise ValueError("Sorter index out of range.")
    return a[sorter]


@implements("numpy.searchsorted", "ndarray.searchsorted")
def searchsorted(a: Value, v: Value, side: str = "left", sorter: Value = None) -> Value:
    """Where each value would go in a sorted array."""
    if side != "left" and side != "right":
        raise ValueError("search side must be 'left' or 'right'")
    is_right, a = side == "right", one_dimensional(a, "a")
    if sorter is not None:
        a = rearranged(a, one_dimensional(sorter, "sorter"))
    return insertion_points(a, v, is_right)


def edges_descend(bins: Array) -> bool:
    """Before NumPy 2.6, the first two edges that differ as floats set the direction, which for a NaN is down."""
    if numpy_release() >= 6:
        ascends = np.all(bins[1:] >= bins[:-1])
        if not ascends and not np.all(bins[1:] <= bins[:-1]):
            raise ValueError("bins must be monotonically increasing or decreasing")
        return not ascends
    has_direction = descends = False
    for place in counted(1, len(bins)):
        earlier, later = np.float64(get(bins, place - 1)), np.float64(get(bins, place))
        if not has_direction:
            has_direction, descends = bool(earlier != later), bool(earlier != later) and not earlier < later
        elif earlier < later if descends else earlier > later:
            raise ValueError("bins must be monotonically increasing or decreasing")
    return descends


@implements("numpy.digitize")
def digitize(x: Value, bins: Value, right: bool = False) -> Value:
    """The bin of each value, among edges that ascend or descend."""
    bins = one_dimensional(bins, "bins")
    require_kinds(bins, "biufc", "digitize")
    if kind(bins) == "c" or kind(x if is_number(x) else as_array(x)) == "c":
        refuse("np.digitize cannot take complex numbers", "pass `.real` or `abs(...)`")
    descends = edges_descend(bins)
    places = insertion_points(bins[:: -1 if descends else 1], x, not right)
    return len(bins) - places if descends else places
