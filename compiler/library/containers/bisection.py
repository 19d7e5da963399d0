"""`bisect`, for any sequence that is in order."""

import operator

from ..primitives import Function, Value, implements


def partition_point(a: Value, lo: Value, hi: Value, key: Value, is_before: Function) -> int:
    low, high = operator.index(lo), len(a) if hi is None else operator.index(hi)
    if low < 0:
        raise ValueError("lo must be non-negative")
    # CPython spells the default as -1.
    high = len(a) if high == -1 else high
    while low < high:
        middle = low + ((high - low) >> 1)
        if is_before(a[middle] if key is None else key(a[middle])):
            low = middle + 1
        else:
            high = middle
    return low


@implements("bisect.bisect_left")
def bisect_left(a: Value, x: Value, lo: int = 0, hi: Value = None, *, key: Value = None) -> int:
    """Where a value belongs, before any that equal it."""
    return partition_point(a, lo, hi, key, lambda item: item < x)


@implements("bisect.bisect_right", "bisect.bisect")
def bisect_right(a: Value, x: Value, lo: int = 0, hi: Value = None, *, key: Value = None) -> int:
    """Where a value belongs, after any that equal it."""
    return partition_point(a, lo, hi, key, lambda item: not x < item)


@implements("bisect.insort_left")
def insort_left(a: Value, x: Value, lo: int = 0, hi: Value = None, *, key: Value = None) -> None:
    """Insert an item in order, before any that equal it."""
    a.insert(bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)


@implements("bisect.insort_right", "bisect.insort")
def insort_right(a: Value, x: Value, lo: int = 0, hi: Value = None, *, key: Value = None) -> None:
    """Insert an item in order, after any that equal it."""
    a.insert(bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)
