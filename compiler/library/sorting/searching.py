"""Finding places in sorted arrays."""

import numpy as np

from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    cast,
    describe,
    dtype_of,
    elementwise,
    get,
    implements,
    is_number,
    kind,
    refuse,
    select,
)
from ..reductions.lanes import as_array, require_kinds
from .keys import precedes


def count_leading(length: int, holds: Function) -> int:
    """How many positions satisfy a test that is true up to some point and false after it. No branch depends on it."""
    low = 0
    while length > 0:
        half = length >> 1
        low += select(holds(low + half), length - half, 0)
        length = half
    return low


def comparable(x: Value, dtype: DType) -> Value:
    return cast(x, dtype) if is_number(x) else x


def insertion_point(a: Array, value: Value, is_right: Value) -> int:
    """Where a value belongs in a sorted 1-D array: before its equals, or after them."""
    dtype = np.result_type(a, dtype_of(value)) if is_number(value) else None
    value = comparable(value, dtype)

    def goes_before(position: int) -> bool:
        item = comparable(get(a, position), dtype)
        return not precedes(value, item) if is_right else bool(precedes(item, value))

    return count_leading(len(a), goes_before)


def one_dimensional(a: Value, name: str) -> Array:
    a = as_array(a)
    if a.ndim != 1:
        refuse(f"`{name}` must have one dimension, but is {describe(a)}", "use `ravel`, or take one row")
    return a


def for_each(function: Function, values: Value) -> Value:
    """A function of a number, or of each element of anything else."""
    return function(values) if is_number(values) else elementwise(function, as_array(values))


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
    return for_each(lambda value: np.int64(insertion_point(a, value, is_right)), v)


@implements("numpy.digitize")
def digitize(x: Value, bins: Value, right: bool = False) -> Value:
    """The bin of each value, among edges that ascend or descend."""
    bins = one_dimensional(bins, "bins")
    if kind(bins) == "c" or kind(x if is_number(x) else as_array(x)) == "c":
        refuse("np.digitize cannot take complex numbers", "pass `.real` or `abs(...)`")
    descends = np.any(bins[1:] < bins[:-1])
    if descends and np.any(bins[1:] > bins[:-1]):
        raise ValueError("bins must be monotonically increasing or decreasing")
    edges = bins[:: -1 if descends else 1]

    def bin_of(value: Value) -> Value:
        place = insertion_point(edges, value, not right)
        return np.int64(select(descends, len(edges) - place, place))

    return for_each(bin_of, x)
