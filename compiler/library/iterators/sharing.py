"""Iterators that share one input."""

from collections.abc import Iterator

from ..containers.identity import is_same
from ..containers.iterators import next_in_tuple, source_of
from ..containers.queues import Deque
from ..containers.words import WORD, load, store
from ..primitives import Buffer, Function, Value, allocate, ends_at_stop, implements, is_constant, refuse, static_range

# How many groups have begun, and whether the item that was read last belongs to the latest.
GROUPS, BELONGS = 0, WORD


@implements("itertools.groupby")
def groupby(iterable: Value, key: Function = None) -> Value:
    """For each run of items with equal keys, that key and an iterator that lasts until the next run is asked for."""
    return groups(source_of(iterable), key, [], [], allocate(2 * WORD, True))


def read_ahead(source: Value, key: Function, ahead: Value, latest: Value, state: Buffer) -> bool:
    """`ahead` holds the key and the item that no group has given yet, and `latest` the key of the latest group."""
    for item in source:
        own = item if key is None else key(item)
        store(state, BELONGS, int(len(latest) > 0 and is_same(latest[0], own)))
        ahead.clear()
        ahead.append((own, item))
        return True
    return False


@ends_at_stop
def groups(source: Value, key: Function, ahead: Value, latest: Value, state: Buffer) -> Iterator[Value]:
    while True:
        store(state, GROUPS, load(state, GROUPS) + 1)
        while len(ahead) == 0 or load(state, BELONGS) != 0:
            if not read_ahead(source, key, ahead, latest, state):
                return
        latest.clear()
        latest.append(ahead[0][0])
        store(state, BELONGS, 1)
        yield latest[0], group(load(state, GROUPS), source, key, ahead, latest, state)


@ends_at_stop
def group(number: int, source: Value, key: Function, ahead: Value, latest: Value, state: Buffer) -> Iterator[Value]:
    while load(state, GROUPS) == number:
        if (len(ahead) == 0 and not read_ahead(source, key, ahead, latest, state)) or load(state, BELONGS) == 0:
            return
        yield ahead.pop()[1]


@implements("itertools.tee")
def tee(iterable: Value, n: int = 2, /) -> Value:
    """Several iterators over the same items."""
    if not is_constant(n):
        refuse("the number of iterators from `tee` must be known while compiling", "make a list, and call `iter` on it")
    if n < 0:
        raise ValueError("n must be >= 0")
    source, queues = source_of(iterable), tuple(Deque() for _ in static_range(n))
    return tuple(branch(source, queue, queues) for queue in queues)


def branch(source: Value, own: Value, queues: Value) -> Iterator[Value]:
    while True:
        if len(own) == 0:
            found = next_in_tuple(source)
            if found is None:
                return
            for queue in queues:
                queue.append(found[0])
        yield own.popleft()
