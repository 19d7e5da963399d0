"""Iterators that go through their input once, and take from it just what Python's do."""

import operator
from collections.abc import Iterator

from ..containers.arguments import LARGEST, as_size
from ..containers.iterators import next_in_tuple, source_of
from ..containers.variable_tuples import frozen
from ..primitives import Function, Value, ends_at_stop, implements, is_number, kind, refuse, static_range


@implements("itertools.accumulate")
@ends_at_stop
def accumulate(iterable: Value, func: Function = None, *, initial: Value = None) -> Iterator[Value]:
    """The running totals, or the running results of a function of two arguments."""
    # In a tuple, since an item may itself be None.
    total = None if initial is None else (initial,)
    if initial is not None:
        yield initial
    for item in iterable:
        total = (item,) if total is None else ((operator.add if func is None else func)(total[0], item),)
        yield total[0]


@implements("itertools.chain")
class Chain:
    """The items of one iterable after another."""

    def __new__(cls, *iterables: Value) -> Value:
        return chained(iterables)

    def __instancecheck__(cls, value: Value) -> bool:
        refuse("a kernel cannot tell a `chain` from other iterators", "ask for the types that have a length")

    @staticmethod
    def from_iterable(iterables: Value, /) -> Value:
        """The items of each item of an iterable."""
        return chained(iterables)


def chained(iterables: Value) -> Iterator[Value]:
    for iterable in iterables:
        yield from iterable


@implements("itertools.compress")
def compress(data: Value, selectors: Value) -> Iterator[Value]:
    """The items whose selectors are true."""
    return (item for item, is_wanted in zip(data, selectors, strict=False) if is_wanted)


@implements("itertools.dropwhile")
@ends_at_stop
def dropwhile(predicate: Function, iterable: Value, /) -> Iterator[Value]:
    """The items from the first for which a function is false."""
    has_started = False
    for item in iterable:
        if has_started or not predicate(item):
            has_started = True
            yield item


@implements("itertools.takewhile")
@ends_at_stop
def takewhile(predicate: Function, iterable: Value, /) -> Iterator[Value]:
    """The items before the first for which a function is false."""
    for item in iterable:
        if not predicate(item):
            return
        yield item


@implements("itertools.filterfalse")
@ends_at_stop
def filterfalse(function: Function, iterable: Value, /) -> Iterator[Value]:
    """The items for which a function is false."""
    for item in iterable:
        if not (item if function is None else function(item)):
            yield item


@implements("itertools.starmap")
@ends_at_stop
def starmap(function: Function, iterable: Value, /) -> Iterator[Value]:
    """A function of each tuple of arguments."""
    for arguments in iterable:
        yield function(*arguments)


@implements("itertools.pairwise")
def pairwise(iterable: Value, /) -> Iterator[Value]:
    """Each item with the one after it."""
    earlier = None
    for item in iterable:
        if earlier is not None:
            yield earlier[0], item
        earlier = (item,)


def slice_bound(bound: Value, default: int, least: int) -> int:
    if bound is None:
        return default
    if (is_number(bound) and kind(bound) in "fc") or not least <= bound <= LARGEST:
        raise ValueError("the bounds of islice() must be None or integers that are not negative, and its step positive")
    return as_size(bound)


@implements("itertools.islice")
def islice(iterable: Value, *bounds: Value) -> Iterator[Value]:
    """The items that a slice with these bounds would pick."""
    if not 1 <= len(bounds) <= 3:
        refuse("islice() needs an iterable and one to three bounds", "write `islice(items, stop)`")
    part = slice(*bounds)
    return sliced(
        iterable, slice_bound(part.start, 0, 0), slice_bound(part.stop, LARGEST, 0), slice_bound(part.step, 1, 1)
    )


def sliced(iterable: Value, start: int, stop: int, step: int) -> Iterator[Value]:
    # The items before the start are taken even if none is wanted.
    to_take, to_skip = max(start, stop), start
    if to_take > 0:
        for item in iterable:
            if to_skip == 0:
                to_skip = step
                yield item
            to_take, to_skip = to_take - 1, to_skip - 1
            if to_take == 0:
                return


@implements("itertools.batched")
def batched(iterable: Value, n: Value, *, strict: bool = False) -> Iterator[Value]:
    """Tuples of `n` items in a row, of which the last may be shorter."""
    if as_size(n) < 1:
        raise ValueError("n must be at least one")
    return batches(iterable, as_size(n), strict)


def batches(iterable: Value, size: int, is_strict: bool) -> Iterator[Value]:
    batch = []
    for item in iterable:
        batch.append(item)
        if len(batch) == size:
            yield frozen(batch.copy())
            batch.clear()
    if len(batch) > 0:
        if is_strict:
            raise ValueError("batched(): incomplete batch")
        yield frozen(batch)


@implements("itertools.zip_longest")
def zip_longest(*iterables: Value, fillvalue: Value = None) -> Value:
    """Tuples of corresponding items, up to the longest iterable."""
    return zipped_longest(tuple(source_of(iterable) for iterable in iterables), fillvalue)


def zipped_longest(sources: Value, filler: Value) -> Iterator[Value]:
    while True:
        items = tuple(next_in_tuple(source) for source in sources)
        if all(item is None for item in items):
            return
        yield tuple(filler if items[place] is None else items[place][0] for place in static_range(len(items)))
