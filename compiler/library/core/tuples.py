"""Methods of tuples and slices."""

import numpy as np

from ..containers.identity import is_same
from ..primitives import (
    Function,
    Value,
    call_if_reached,
    implements,
    is_constant,
    is_number,
    is_python,
    kind,
    slice_bounds,
    static_range,
    type_of,
)


def is_table(items: Value) -> bool:
    """Whether it is a long tuple of known numbers of one type. A loop can read that from memory."""
    if not isinstance(items, tuple) or len(items) <= 16 or not is_constant(items):
        return False
    first = items[0]
    if not is_number(first) or kind(first) == "c":
        return False
    first_type = type_of(first)
    for item in items:
        if type_of(item) != first_type:
            return False
    return True


@implements("tuple.__item__")
def item(items: Value, index: int) -> Value:
    return items[index]


def is_numpy_number(value: Value) -> bool:
    """Such a number takes a sequence that it is compared with for an array."""
    return is_number(value) and not is_python(value)


@implements("tuple.__eq__")
def equal(items: Value, other: Value) -> Value:
    if isinstance(other, tuple):
        return is_same(tuple(items), tuple(other))
    return np.asarray(items) == other if is_numpy_number(other) else NotImplemented


@implements("tuple.__ne__")
def unequal(items: Value, other: Value) -> Value:
    if isinstance(other, tuple):
        return not is_same(tuple(items), tuple(other))
    return np.asarray(items) != other if is_numpy_number(other) else NotImplemented


def decided_by(item: Value, other: Value, holds: Function, is_first: bool) -> Value:
    """Later items need have no order if the earlier ones always decide, as in a heap of `(priority, count, task)`."""
    return bool(holds(item, other)) if is_first else call_if_reached(lambda: bool(holds(item, other)))


def compared(items: Value, other: Value, holds: Function) -> Value:
    if not isinstance(other, tuple):
        return NotImplemented
    for index in static_range(min(len(items), len(other))):
        if not is_same(items[index], other[index]):
            return decided_by(items[index], other[index], holds, index == 0)
    return holds(len(items), len(other))


@implements("tuple.__lt__")
def less(items: Value, other: Value) -> Value:
    return compared(items, other, lambda a, b: a < b)


@implements("tuple.__le__")
def less_equal(items: Value, other: Value) -> Value:
    return compared(items, other, lambda a, b: a <= b)


@implements("tuple.__gt__")
def greater(items: Value, other: Value) -> Value:
    return compared(items, other, lambda a, b: a > b)


@implements("tuple.__ge__")
def greater_equal(items: Value, other: Value) -> Value:
    return compared(items, other, lambda a, b: a >= b)


@implements("tuple.count")
def count(items: Value, wanted: Value) -> int:
    """How many items equal a value."""
    return sum(is_same(each, wanted) for each in items)


@implements("tuple.index")
def index(items: Value, wanted: Value) -> int:
    """The position of the first item that equals a value."""
    for place, each in enumerate(items):
        if is_same(each, wanted):
            return place
    raise ValueError("tuple.index(x): x not in tuple")


@implements("builtins.slice.indices")
def indices(bounds: slice, length: int) -> tuple[int, int, int]:
    """The start, stop and step of a slice of a sequence of this length."""
    if length < 0:
        raise ValueError("length should not be negative")
    start, step, _ = slice_bounds(bounds, length)
    if bounds.stop is None:
        return start, length if step > 0 else -1, step
    return start, slice_bounds(slice(bounds.stop, None, step), length)[0], step
