"""`zip`. Loops nest, so only one of its iterables can be a generator that is inlined around the loop: the stream.

Each of the others becomes a source, from which one item can be taken at a time.
"""

from collections.abc import Iterator

from ..core.iteration import Reversed, backwards, can_change, enumerate_
from ..primitives import (
    Buffer,
    Function,
    Value,
    allocate,
    begin_watch,
    counted,
    end_watch,
    fields,
    give_up,
    implements,
    instance,
    is_array,
    is_constant,
    is_resumable,
    refuse,
    restarted,
    same_buffer,
    static_range,
    take_over,
    type_of,
    unwrap,
)
from .arguments import LARGEST
from .dicts import View
from .iterators import arguments_of, has_place, is_call_of, is_generator
from .tables import Table
from .words import WORD, load, store

UNEQUAL = "zip() arguments differ in length"
TAKEN, HAS_ENDED = 0, WORD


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


def inner_iterables(generator: Value) -> Value:
    """Those whose places are all the state that a generator has, or None if it has more."""
    arguments = fields(generator)[1]
    if is_call_of(generator, zip_):
        return arguments[0]
    if is_call_of(generator, backwards) or is_call_of(generator, enumerate_):
        return arguments[:1]
    return arguments if is_resumable(generator) and not is_mixed_tuple(arguments[0]) else None


def is_mixed_tuple(value: Value) -> bool:
    """Such a tuple has no item at a position that only running will tell."""
    return isinstance(value, tuple) and any(type_of(item) != type_of(value[0]) for item in value)


def is_stateful(iterable: Value) -> bool:
    """Whether it cannot be stopped and resumed."""
    if is_generator(iterable):
        return inner_iterables(iterable) is None
    return not hasattr(iterable, "__item__") and not (
        has_place(iterable) or isinstance(iterable, (Resumed, Table, View))
    )


def stateful_parts(iterables: Value) -> Value:
    parts: tuple[Value, ...] = ()
    for iterable in iterables:
        if is_stateful(iterable):
            parts += (iterable,)
        elif is_generator(iterable):
            parts += stateful_parts(inner_iterables(iterable))
    return parts


def place_of_stream(iterables: Value) -> int:
    for place in static_range(len(iterables)):
        if len(stateful_parts(iterables[place : place + 1])) > 0:
            return place
    return tuple(is_sequence(iterable) for iterable in iterables).index(False)


def zip_streams(iterables: Value, strict: Value) -> Iterator[Value]:
    """Takes from each iterable just what Python does, and in the same order."""
    place = place_of_stream(iterables)
    early = stateful_parts(iterables[place + 1 :])
    if len(early) > 0:
        watch, uses_own_memory = begin_watch(lambda: run_through(early, False))
        if uses_own_memory:
            # This one is only for the types of the items.
            begin_watch(lambda: run_through(early, True))
    before = tuple(each if is_sequence(each) else as_source(each) for each in iterables[:place])
    after = tuple(each if is_sequence(each) else as_source(each) for each in iterables[place + 1 :])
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
    if len(early) > 0:
        end_watch(watch)


def next_item(source: Value, index: int) -> Value:
    """A tuple of the item, or None."""
    if hasattr(source, "__item__"):
        return (source.__item__(index),) if index < len(source) else None
    for item in source:
        return (item,)
    return None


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


class Resumed:
    """Each loop over it goes on where the last stopped, with a new generator over sources that keep their places."""

    function: Function
    arguments: Value

    def __iter__(self) -> Value:
        return self.function(*self.arguments)


def as_source(iterable: Value) -> Value:
    if isinstance(iterable, Resumed):
        return iterable
    if is_stateful(iterable):
        return instance(Resumed, function=replay, arguments=(take_over(iterable), [], allocate(2 * WORD, True)))
    if not is_generator(iterable) or is_call_of(iterable, backwards):
        return iter(iterable)
    function, arguments = fields(iterable)[0], arguments_of(iterable)
    if function is zip_:
        return instance(Resumed, function=one_zipped, arguments=(as_sources(arguments[0]), arguments[1]))
    if function is enumerate_:
        counts = iter(range(arguments[1], LARGEST))
        return instance(Resumed, function=one_counted, arguments=(counts, as_source(arguments[0])))
    return instance(Resumed, function=function, arguments=(as_source(arguments[0]),))


def as_sources(iterables: Value) -> Value:
    return tuple(as_source(iterable) for iterable in iterables)


def one_zipped(sources: Value, strict: Value) -> Iterator[Value]:
    while len(sources) > 0 and (items := first_items(sources, 0, strict)) is not None:
        yield unwrap(items)


def one_counted(counts: Value, source: Value) -> Iterator[Value]:
    for item in source:
        count = next_item(counts, 0)
        if count is None:
            give_up(OverflowError("enumerate in a kernel counts in signed 64 bits"))
        yield unwrap(count)[0], item


def replay(iterable: Value, items: Value, state: Buffer) -> Iterator[Value]:
    """The items of a generator that has no effects. When more are needed, it runs again for twice as many."""
    while True:
        taken = load(state, TAKEN)
        if taken == len(items) and load(state, HAS_ENDED) == 0:
            count = 0
            try:
                for item in restarted(iterable):
                    if count >= taken:
                        items.append(item)
                    count += 1
                    if count > 2 * taken:
                        break
                else:
                    store(state, HAS_ENDED, 1)
            except BaseException:
                # If the loop comes that far, the next run raises it again.
                if taken == len(items):
                    raise
        if taken == len(items):
            return
        store(state, TAKEN, taken + 1)
        yield items[taken]


def is_immutable(value: Value) -> bool:
    if is_array(value) or isinstance(value, (list, bytearray, Table)):
        return False
    return all(is_immutable(part) for part in fields(value))


def run_through(iterables: Value, needs_immutable: bool) -> None:
    for iterable in iterables:
        for item in restarted(iterable):
            if needs_immutable and not is_immutable(item):
                refuse(
                    "a kernel would have to run one of these generators ahead of the loop, but it may change an item "
                    "after yielding it",
                    "make a list of it first, or keep its state in variables of the loop",
                )


@implements("hook.require_unread")
def require_unread(target: Buffer, source: Buffer) -> None:
    if same_buffer(target, source):
        give_up(
            RuntimeError(
                "this loop stores to data that one of the generators of its `zip` reads, and a kernel runs that one "
                "ahead: make it the first generator, or a generator expression with one `for`"
            )
        )
