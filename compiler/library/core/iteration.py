"""Iterators. Each is a generator around `counted`, so that any combination of them is one counted loop.

A sequence has `__len__` and `__item__`, which gets an item by a position that is known to be in range.
"""

import operator
from collections.abc import Iterator

import numpy as np

from ..primitives import (
    Value,
    cast,
    counted,
    describe,
    implements,
    instance,
    is_constant,
    position,
    quotient,
    refuse,
    static_range,
    unwrap,
)


@implements("builtins.range")
class Range:
    """An arithmetic sequence of integers."""

    start: int
    stop: int
    step: int

    def __new__(cls, first: Value, second: Value = None, step: Value = 1, /) -> Value:
        step = operator.index(step)
        if step == 0:
            raise ValueError("range() arg 3 must not be zero")
        if second is None:
            return instance(cls, start=0, stop=operator.index(first), step=step)
        return instance(cls, start=operator.index(first), stop=operator.index(second), step=step)

    def __len__(self) -> int:
        if is_constant(self.step) and self.step == 1:
            return max(self.stop, self.start) - self.start
        low, high = (self.start, self.stop) if self.step > 0 else (self.stop, self.start)
        # Unsigned, because the distance between two int64 may not be one.
        steps = quotient(cast(high - low - 1, np.uint64), cast(abs(self.step), np.uint64))
        return int(cast(steps, np.int64)) + 1 if low < high else 0

    def __item__(self, index: int) -> int:
        return self.start + index * self.step

    def __getitem__(self, index: Value) -> Value:
        if isinstance(index, slice):
            start, stop, step = index.indices(len(self))
            return range(self.__item__(start), self.__item__(stop), self.step * step)
        return self.__item__(position(index, len(self), "range object index out of range"))

    def __iter__(self) -> Iterator[int]:
        if is_constant(self.step) and self.step == 1:
            return counted(self.start, self.stop)
        return items_of(self)

    def __contains__(self, value: Value) -> Value:
        is_between = self.start <= value < self.stop if self.step > 0 else self.stop < value <= self.start
        return is_between and (value - self.start) % self.step == 0


@implements("kernbox.prange")
class ParallelRange(Range):
    """A `range` whose iterations run on several threads, under `parallel=True`."""

    independent: bool

    def __new__(cls, first: Value, second: Value = None, step: Value = 1, /, *, independent: bool = False) -> Value:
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


def as_sequence(iterable: Value) -> Value:
    return iterable if hasattr(iterable, "__item__") else list(iterable)


def can_change(sequence: Value) -> bool:
    """Whether a loop over it may change its length."""
    return isinstance(sequence, (list, bytearray))


@implements("hook.unpack")
def unpack(sequence: Value, count: int) -> Value:
    if len(sequence) < count:
        raise ValueError(f"not enough values to unpack (expected {count}, got {len(sequence)})")
    if len(sequence) > count:
        raise ValueError(f"too many values to unpack (expected {count})")
    return tuple(sequence.__item__(index) for index in range(count))


@implements("hook.unpack_starred")
def unpack_starred(iterable: Value, before: int, after: int) -> Value:
    items = list(iterable)
    if len(items) < before + after:
        raise ValueError(f"not enough values to unpack (expected at least {before + after}, got {len(items)})")
    head, tail = (tuple(items[index] for index in part) for part in (range(before), range(-after, 0)))
    return (*head, items[before : len(items) - after], *tail)


@implements("hook.is_sequence_of")
def is_sequence_of(value: Value, length: int) -> bool:
    return isinstance(value, (tuple, list, range)) and len(value) == length


@implements("hook.contains")
def contains(iterable: Value, wanted: Value) -> bool:
    for item in iterable:  # noqa: SIM110
        if item == wanted:
            return True
    return False


@implements("builtins.enumerate")
def enumerate_(iterable: Value, start: Value = 0) -> Iterator[Value]:
    """Each item with its count."""
    count = operator.index(start)
    for item in iterable:
        yield count, item
        count += 1  # noqa: SIM113


@implements("builtins.zip")
def zip_(*iterables: Value, strict: bool = False) -> Iterator[Value]:
    """Tuples of corresponding items, up to the shortest iterable."""
    if len(iterables) == 0:
        return
    if is_constant(strict) and not strict:
        for place in static_range(len(iterables)):
            if not hasattr(iterables[place], "__item__"):
                yield from zip_with_stream(iterables[:place], iterables[place], iterables[place + 1 :])
                return
    sequences = tuple(as_sequence(iterable) for iterable in iterables)
    lengths = tuple(len(sequence) for sequence in sequences)
    # The items of a tuple may differ in type, so each position needs its own copy of the loop's body.
    is_unrolled = is_constant(lengths) and min(lengths) <= 16 and any(isinstance(each, tuple) for each in sequences)
    if not is_unrolled and any(can_change(iterable) for iterable in iterables):
        index = 0
        while index < min(tuple(len(sequence) for sequence in sequences)):
            index += 1
            yield items_at(sequences, index - 1)
        lengths = tuple(len(sequence) for sequence in sequences)
    else:
        for index in tuple(range(min(lengths))) if is_unrolled else counted(0, min(lengths)):
            yield items_at(sequences, index)
    if strict and min(lengths) != max(lengths):
        raise ValueError("zip() arguments differ in length")


def zip_with_stream(before: Value, stream: Value, rest: Value) -> Iterator[Value]:
    """Takes no more from the stream than Python does, so it may be endless. Only one can be, since loops nest."""
    after = tuple(iterable if is_cursor(iterable) else as_sequence(iterable) for iterable in rest)
    index = 0
    if any(len(sequence) == 0 for sequence in before):
        return
    for item in stream:
        following = next_items(after, index)
        if following is None:
            return
        yield items_at(before, index) + (item,) + unwrap(following)
        index += 1
        if any(len(sequence) <= index for sequence in before):
            return


def is_cursor(iterable: Value) -> bool:
    return hasattr(iterable, "_advance")


def next_items(sources: Value, index: int) -> Value:
    """An item of each in turn, or None as soon as one has ended."""
    if len(sources) == 0:
        return ()
    place = sources[0]._advance() if is_cursor(sources[0]) else index < len(sources[0])
    if not place:
        return None
    item = sources[0]._at(place) if is_cursor(sources[0]) else sources[0].__item__(index)
    rest = next_items(sources[1:], index)
    return None if rest is None else (item, *unwrap(rest))


def items_at(sequences: Value, index: int) -> Value:
    return tuple(sequence.__item__(index) for sequence in sequences)


@implements("builtins.reversed")
class Reversed:
    """The items of a sequence from last to first."""

    sequence: Value
    length: int

    def __new__(cls, sequence: Value, /) -> Value:
        if isinstance(sequence, tuple):
            return sequence[::-1]
        if hasattr(sequence, "__reversed__"):
            return sequence.__reversed__()
        if not hasattr(sequence, "__item__"):
            refuse(f"{describe(sequence)} is not reversible", "make a list of it first")
        return instance(cls, sequence=sequence, length=len(sequence))

    def __len__(self) -> int:
        return self.length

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
        return (function(item) for item in iterables[0])
    return (function(*items) for items in zip(*iterables, strict=False))


@implements("builtins.filter")
def filter_(function: Value, iterable: Value) -> Iterator[Value]:
    """The items for which a function is true."""
    return (item for item in iterable if (item if function is None else function(item)))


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
