"""Iterators that need never end."""

import operator
from collections.abc import Iterator

from ..containers.arguments import absent, as_size
from ..primitives import Value, counted, describe, implements, is_array, is_number, refuse


@implements("itertools.count")
def count(start: Value = 0, step: Value = 1) -> Value:
    """Evenly spaced numbers without end."""
    for number in start, step:
        if not (is_number(number) or is_array(number) or isinstance(number, int)):
            refuse(f"`count` needs numbers, not {describe(number)}", "pass an int or a float")
    # With a step of 1, CPython counts in a machine integer from the start.
    is_plain = type(start) is bool and isinstance(step, int) and step == 1
    return counting(int(start) if is_plain else start, step)


def counting(number: Value, step: Value) -> Iterator[Value]:
    while True:
        yield number
        number = operator.add(number, step)


@implements("itertools.cycle")
def cycle(iterable: Value, /) -> Iterator[Value]:
    """The items, and then the same ones again and again."""
    saved = []
    for item in iterable:
        saved.append(item)
        yield item
    while len(saved) > 0:
        yield from saved


@implements("itertools.repeat")
def repeat(object: Value, times: Value = absent) -> Value:
    """One value, so many times or without end."""
    if times is absent:
        return repeating(object)
    return (object for _ in counted(0, as_size(times)))


def repeating(value: Value) -> Iterator[Value]:
    while True:
        yield value
