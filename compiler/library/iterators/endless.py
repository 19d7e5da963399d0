"""Iterators that need never end."""

import operator
from collections.abc import Iterator

from ..containers.arguments import absent, as_size
from ..containers.words import WORD, load, store
from ..primitives import Buffer, Value, allocate, counted, describe, implements, is_array, is_number, refuse
from .resuming import resumable, source_of


@implements("itertools.count")
def count(start: Value = 0, step: Value = 1) -> Value:
    """Evenly spaced numbers without end."""
    for number in start, step:
        if not (is_number(number) or is_array(number) or isinstance(number, int)):
            refuse(f"`count` needs numbers, not {describe(number)}", "pass an int or a float")
    return resumable(counting, [start], step)


def counting(upcoming: Value, step: Value) -> Iterator[Value]:
    while True:
        number = upcoming[0]
        upcoming[0] = operator.add(number, step)
        yield number


@implements("itertools.cycle")
def cycle(iterable: Value, /) -> Value:
    """The items, and then the same ones again and again."""
    return resumable(cycling, source_of(iterable), [], allocate(WORD, True))


def cycling(source: Value, saved: Value, upcoming: Buffer) -> Iterator[Value]:
    for item in source:
        saved.append(item)
        yield item
    while len(saved) > 0:
        place = load(upcoming, 0)
        store(upcoming, 0, place + 1 if place + 1 < len(saved) else 0)
        yield saved[place]


@implements("itertools.repeat")
def repeat(object: Value, times: Value = absent) -> Value:
    """One value, so many times or without end."""
    if times is absent:
        return resumable(repeating, object)
    return (object for _ in counted(0, as_size(times)))


def repeating(value: Value) -> Iterator[Value]:
    while True:
        yield value
