"""Iterators. Each is a generator around `counted`, so that any combination of them is one counted loop.

A sequence has `__len__` and `__item__`, which gets an item by a position that is known to be in range.
"""

from collections.abc import Iterator

import numpy as np

from ..containers.arguments import LARGEST, absent, as_int64
from ..containers.identity import has_nan, is_same
from ..containers.queues import Deque
from ..containers.variable_tuples import VariableTuple
from ..primitives import (
    Value,
    as_written,
    cast,
    counted,
    describe,
    ends_at_stop,
    give_up,
    implements,
    instance,
    is_array,
    is_constant,
    is_number,
    kind,
    numpy_release,
    position,
    quotient,
    raises_on_overflow,
    rarely,
    refuse,
    remainder,
)
from .tuples import is_table


@implements("builtins.range")
class Range:
    """An arithmetic sequence of integers."""

    start: int
    stop: int
    step: int

    def __new__(cls, first: Value, second: Value = absent, step: Value = 1, /) -> Value:
        step = as_int64(step, "a range")
        if step == 0:
            raise ValueError("range() arg 3 must not be zero")
        if second is absent:
            return instance(cls, start=0, stop=as_int64(first, "a range"), step=step)
        return instance(cls, start=as_int64(first, "a range"), stop=as_int64(second, "a range"), step=step)

    @property
    def _stride(self) -> Value:
        return cast(max(self.step, -self.step), np.uint64)

    def __len__(self) -> int:
        if is_constant(self.step) and self.step == 1:
            length = max(self.stop, self.start) - self.start
        else:
            low, high = (self.start, self.stop) if self.step > 0 else (self.stop, self.start)
            # Unsigned, because the distance between two int64 may not be one.
            steps = quotient(cast(high - low - 1, np.uint64), self._stride)
            length = int(cast(steps, np.int64)) + 1 if low < high else 0
        if rarely(length < 0):
            give_up(OverflowError("the length of this range does not fit in 64 bits"))
        return length

    def __bool__(self) -> bool:
        return self.start < self.stop if self.step > 0 else self.stop < self.start

    def __eq__(self, other: Value) -> Value:
        if not isinstance(other, Range):
            return NotImplemented
        length = len(self)
        is_alike = length == 0 or (self.start == other.start and (length == 1 or self.step == other.step))
        return length == len(other) and is_alike

    def __item__(self, index: int) -> int:
        return self.start + index * self.step

    @as_written
    def _part(self, start: int, stop: int, step: int) -> Value:
        return range(self.start + start * self.step, self.start + stop * self.step, self.step * step)

    def __getitem__(self, index: Value) -> Value:
        if isinstance(index, slice):
            return self._part(*index.indices(len(self)))
        return self.__item__(position(index, len(self), "range object index out of range"))

    def __iter__(self) -> Iterator[int]:
        if is_constant(self.step) and self.step == 1:
            return counted(self.start, self.stop)
        return items_of(self)

    def __contains__(self, value: Value) -> bool:
        if is_number(value) and kind(value) in "biu":
            return bool(value <= LARGEST) and self._has(int(cast(value, np.int64)))
        # Beyond this size, an int may be rounded to equal a float.
        if is_number(value) and kind(value) == "f" and abs(value) < 1 << np.finfo(type(value)).nmant:
            return bool(value == np.trunc(value)) and self._has(int(value))
        return not (value is None or has_nan(value)) and contains(self, value)

    def _has(self, number: int) -> bool:
        is_between = self.start <= number < self.stop if self.step > 0 else self.stop < number <= self.start
        distance = cast(number - self.start if self.step > 0 else self.start - number, np.uint64)
        return is_between and bool(remainder(distance, self._stride) == 0)


@implements("kernbox.prange")
class ParallelRange(Range):
    """A `range` whose iterations run on several threads, under `parallel=True`."""

    independent: bool

    def __new__(cls, first: Value, second: Value = absent, step: Value = 1, /, *, independent: bool = False) -> Value:
        plain = Range(first, second, step)
        return instance(cls, start=plain.start, stop=plain.stop, step=plain.step, independent=independent)

    def __iter__(self) -> Iterator[int]:
        if is_constant(self.step) and self.step == 1:
            return counted(self.start, self.stop, independent=self.independent)
        return (self.__item__(index) for index in counted(0, len(self), independent=self.independent))


@implements("ndarray.__iter__", "hook.iterate_long_tuple")
def items_of(sequence: Value) -> Iterator[Value]:
    for index in counted(0, len(sequence)):
        yield sequence.__item__(index)


def can_change(sequence: Value) -> bool:
    """Whether a loop over it may change its length."""
    return isinstance(sequence, (list, bytearray))


@implements("hook.unpack")
def unpack(sequence: Value, count: int) -> Value:
    sequence = list(sequence) if isinstance(sequence, Deque) else sequence
    if len(sequence) < count:
        raise ValueError(f"not enough values to unpack (expected {count}, got {len(sequence)})")
    if len(sequence) > count:
        raise ValueError(f"too many values to unpack (expected {count})")
    return tuple(sequence.__item__(index) for index in range(count))


@implements("hook.unpack_stream")
def unpack_stream(iterable: Value, count: int) -> Value:
    items = []
    for item in iterable:
        items.append(item)
        if len(items) > count:
            break
    return unpack(items, count)


@implements("hook.unpack_starred")
def unpack_starred(iterable: Value, before: int, after: int) -> Value:
    items = list(iterable)
    if len(items) < before + after:
        raise ValueError(f"not enough values to unpack (expected at least {before + after}, got {len(items)})")
    head, tail = (tuple(items[index] for index in part) for part in (range(before), range(-after, 0)))
    return (*head, items[before : len(items) - after], *tail)


@implements("hook.is_sequence_of")
def is_sequence_of(value: Value, length: int) -> bool:
    if isinstance(value, Deque):
        refuse("a kernel cannot match a deque against a sequence", "match a list of it")
    if is_array(value):
        return numpy_release() >= 5 and value.ndim > 0 and len(value) == length
    return isinstance(value, (tuple, list, range, VariableTuple)) and len(value) == length


@implements("hook.contains")
def contains(iterable: Value, wanted: Value) -> bool:
    for item in iterable:  # noqa: SIM110
        if is_same(item, wanted):
            return True
    return False


@implements("builtins.enumerate")
def enumerate_(iterable: Value, start: Value = 0) -> Iterator[Value]:
    """Each item with its count."""
    first = count = as_int64(start, "enumerate")
    may_wrap = raises_on_overflow() and not (is_constant(first) and first < LARGEST // 2)
    has_length = is_array(iterable) or isinstance(iterable, (tuple, str, bytes))
    # One test before the loop leaves it free to be vectorised.
    if may_wrap and has_length and first - 1 > LARGEST - len(iterable) and first > 0:
        give_up(OverflowError("enumerate in a kernel counts in signed 64 bits"))
    for item in iterable:
        if may_wrap and not has_length and rarely(count < first):
            give_up(OverflowError("enumerate in a kernel counts in signed 64 bits"))
        yield count, item
        count += 1  # noqa: SIM113


def backwards(items: Value) -> Iterator[Value]:
    """A generator, so that it cannot be used twice as the tuple could."""
    yield from items_of(items[::-1]) if is_table(items) else items[::-1]


@implements("builtins.reversed")
class Reversed:
    """The items of a sequence from last to first."""

    sequence: Value
    length: int

    def __new__(cls, sequence: Value, /) -> Value:
        if isinstance(sequence, tuple):
            return backwards(sequence)
        if hasattr(sequence, "__reversed__"):
            return sequence.__reversed__()
        if isinstance(sequence, Reversed) or not hasattr(sequence, "__item__"):
            refuse(f"{describe(sequence)} is not reversible", "make a list of it first")
        return instance(cls, sequence=sequence, length=len(sequence))

    def __len__(self) -> int:
        return self.length

    def __bool__(self) -> bool:
        return True

    def __item__(self, index: int) -> Value:
        return self.sequence.__item__(self.length - 1 - index)

    def _has_lost(self, index: int) -> bool:
        return can_change(self.sequence) and self.length - index > len(self.sequence)

    def __iter__(self) -> Iterator[Value]:
        for index in counted(0, self.length):
            if self._has_lost(index):
                return
            yield self.__item__(index)


@implements("builtins.map")
def map_(function: Value, *iterables: Value) -> Iterator[Value]:
    """A function of the corresponding items of each iterable."""
    if len(iterables) == 0:
        refuse("map() needs a function and an iterable", "write `map(function, items)`")
    if len(iterables) == 1:
        return applied(function, iterables[0])
    return applied(lambda items: function(*items), zip(*iterables, strict=False))


@ends_at_stop
def applied(function: Value, iterable: Value) -> Iterator[Value]:
    for item in iterable:
        yield function(item)


@implements("builtins.filter")
@ends_at_stop
def filter_(function: Value, iterable: Value) -> Iterator[Value]:
    """The items for which a function is true."""
    for item in iterable:
        if item if function is None else function(item):
            yield item


@implements("builtins.any")
def any_(iterable: Value) -> bool:
    """Whether some item is true."""
    for item in iterable:  # noqa: SIM110
        if item:
            return True
    return False


@implements("builtins.all")
def all_(iterable: Value) -> bool:
    """Whether every item is true."""
    for item in iterable:  # noqa: SIM110
        if not item:
            return False
    return True
