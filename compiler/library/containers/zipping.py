"""`zip`. Loops nest, so only one of its iterables can be a generator that is inlined around the loop: the stream.

Each of the others becomes a source, from which one item can be taken at a time.
"""

from collections.abc import Iterator

from ..core.iteration import Reversed, backwards, can_change
from ..primitives import (
    Value,
    counted,
    implements,
    is_constant,
    static_range,
    unwrap,
)
from .iterators import arguments_of, is_call_of, is_generator, next_in_tuple, source_of

UNEQUAL = "zip() arguments differ in length"


def is_sequence(iterable: Value) -> bool:
    """Whether a position is enough to find its next item."""
    return hasattr(iterable, "__item__") and not (isinstance(iterable, Reversed) and can_change(iterable.sequence))


@implements("builtins.zip")
def zip_(*iterables: Value, strict: bool = False) -> Iterator[Value]:
    """Tuples of corresponding items, up to the shortest iterable."""
    if len(iterables) == 0:
        return
    sequences = tuple(arguments_of(each)[0][::-1] if is_call_of(each, backwards) else each for each in iterables)
    if not all(is_sequence(each) for each in sequences):
        yield from zip_streams(sequences, strict)
        return
    lengths = tuple(len(sequence) for sequence in sequences)
    # The items of a tuple may differ in type, so each position needs its own copy of the loop's body.
    is_unrolled = is_constant(lengths) and min(lengths) <= 16 and any(isinstance(each, tuple) for each in sequences)
    if not is_unrolled and any(can_change(sequence) for sequence in sequences):
        index = 0
        while index < min(tuple(len(sequence) for sequence in sequences)):
            index += 1
            yield items_at(sequences, index - 1)
        lengths = tuple(max(len(sequence), index) for sequence in sequences)
    else:
        for index in tuple(range(min(lengths))) if is_unrolled else counted(0, min(lengths)):
            yield items_at(sequences, index)
    if strict and min(lengths) != max(lengths):
        raise ValueError(UNEQUAL)


def items_at(sequences: Value, index: int) -> Value:
    return tuple(sequence.__item__(index) for sequence in sequences)


def place_of_stream(iterables: Value) -> int:
    """A generator gains the most from being inlined."""
    for place in static_range(len(iterables)):
        if is_generator(iterables[place]):
            return place
    return tuple(is_sequence(iterable) for iterable in iterables).index(False)


def zip_streams(iterables: Value, strict: Value) -> Iterator[Value]:
    """Takes from each iterable just what Python does, and in the same order."""
    place = place_of_stream(iterables)
    before = tuple(each if is_sequence(each) else source_of(each) for each in iterables[:place])
    after = tuple(each if is_sequence(each) else source_of(each) for each in iterables[place + 1 :])
    # The usual case, in which the loop need not carry a flag for None.
    is_indexed = is_constant(strict) and not strict and all(is_sequence(source) for source in before)
    index, leading = 0, first_items(before, 0, strict)
    if strict or leading is not None:
        if is_indexed:
            leading = unwrap(leading)
        for item in iterables[place]:
            following = None if strict and leading is None else next_items(after, index)
            if following is None:
                if strict:
                    raise ValueError(UNEQUAL)
                break
            yield (*unwrap(leading), item, *unwrap(following))
            index += 1
            if is_indexed and any(index >= len(sequence) for sequence in before):
                break
            leading = items_at(before, index) if is_indexed else first_items(before, index, strict)
            if not strict and leading is None:
                break
        else:
            if strict and ((place > 0 and leading is not None) or any_has_item(after, index)):
                raise ValueError(UNEQUAL)


def next_item(source: Value, index: int) -> Value:
    """A tuple of the item, or None."""
    if hasattr(source, "__item__"):
        return (source.__item__(index),) if index < len(source) else None
    return next_in_tuple(source)


def next_items(sources: Value, index: int) -> Value:
    """An item of each in turn, or None as soon as one has ended."""
    if len(sources) == 0:
        return ()
    first = next_item(sources[0], index)
    rest = None if first is None else next_items(sources[1:], index)
    return None if rest is None else (*unwrap(first), *unwrap(rest))


def any_has_item(sources: Value, index: int) -> bool:
    return any(next_item(source, index) is not None for source in sources)


def first_items(sources: Value, index: int, strict: Value) -> Value:
    """`next_items` of the first arguments, of which under `strict` either all or none must have ended."""
    if len(sources) < 2 or (is_constant(strict) and not strict):
        return next_items(sources, index)
    first = next_item(sources[0], index)
    rest = None if first is None else next_items(sources[1:], index)
    if strict and rest is None and (first is not None or any_has_item(sources[1:], index)):
        raise ValueError(UNEQUAL)
    return None if rest is None else (*unwrap(first), *unwrap(rest))
