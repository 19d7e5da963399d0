"""Products, permutations and combinations.

A few places, whose number is known while compiling, are a nest of counted loops. Any others are an array of positions.
"""

from collections.abc import Iterator

import numpy as np

from ..containers.arguments import as_size
from ..containers.variable_tuples import frozen
from ..core.arrays import each_index
from ..primitives import Array, Function, Value, counted, get, implements, is_constant, put, static_range

NESTED_LIMIT = 4
# A longer tuple is kept in memory, even if its length is known.
WRITTEN_OUT_LIMIT = 32


def pool_of(iterable: Value) -> Value:
    """The items as they are now."""
    return iterable if isinstance(iterable, range) else list(iterable)


def checked_count(count: Value, name: str) -> int:
    if as_size(count) < 0:
        raise ValueError(f"{name} must be non-negative")
    return as_size(count)


def is_nested(count: int) -> bool:
    return is_constant(count) and count <= NESTED_LIMIT


def is_written_out(count: int) -> bool:
    return is_constant(count) and count <= WRITTEN_OUT_LIMIT


def tuple_of(item: Function, count: int) -> Value:
    if is_written_out(count):
        return tuple(item(place) for place in static_range(count))
    return frozen([item(place) for place in counted(0, count)])


def picked(pool: Value, positions: Array, count: int) -> Value:
    return tuple_of(lambda place: pool.__item__(int(get(positions, place))), count)


@implements("itertools.product")
def product(*iterables: Value, repeat: Value = 1) -> Iterator[Value]:
    """Every tuple that has an item of each iterable."""
    times, pools = checked_count(repeat, "repeat"), tuple(pool_of(iterable) for iterable in iterables)
    if len(pools) == 0 or (is_constant(times) and times <= NESTED_LIMIT and is_nested(times * len(pools))):
        return nested_product(pools * times if len(pools) > 0 else ())
    if is_constant(times) and times <= WRITTEN_OUT_LIMIT and is_written_out(times * len(pools)):
        return stepped_product(pools * times, times * len(pools))
    if times > 2**48:
        raise OverflowError("repeat argument too large")
    return stepped_product([list(pool) for pool in pools] * times, times * len(pools))


def nested_product(pools: Value) -> Iterator[Value]:
    for index in each_index(tuple(len(pool) for pool in pools)):
        yield tuple(pools[place].__item__(index[place]) for place in static_range(len(pools)))


def stepped_product(pools: Value, count: int) -> Iterator[Value]:
    lengths, positions = np.array([len(pool) for pool in pools], np.int64), np.zeros(count, np.int64)
    place = -1 if np.any(lengths == 0) else 0
    while place >= 0:
        yield tuple_of(lambda each: pools[each].__item__(int(get(positions, each))), count)
        place = count - 1
        while place >= 0 and get(positions, place) + 1 == get(lengths, place):
            put(positions, place, 0)
            place -= 1
        if place >= 0:
            put(positions, place, get(positions, place) + 1)


@implements("itertools.combinations")
def combinations(iterable: Value, r: Value) -> Iterator[Value]:
    """Every choice of `r` items, in their order."""
    return choices(pool_of(iterable), checked_count(r, "r"), 1)


@implements("itertools.combinations_with_replacement")
def combinations_with_replacement(iterable: Value, r: Value) -> Iterator[Value]:
    """Every choice of `r` items in their order, which may repeat."""
    return choices(pool_of(iterable), checked_count(r, "r"), 0)


def choices(pool: Value, count: int, gap: int) -> Iterator[Value]:
    """Each position is at least `gap` beyond the one before."""
    if is_nested(count):
        return nested_choices(pool, len(pool), (None,) * count, gap, 0)
    return stepped_choices(pool, count, gap)


def nested_choices(pool: Value, length: int, places: Value, gap: int, first: int) -> Iterator[Value]:
    if len(places) == 0:
        yield ()
    else:
        for position in counted(first, length - gap * (len(places) - 1)):
            item = pool.__item__(position)
            for rest in nested_choices(pool, length, places[1:], gap, position + gap):
                yield (item, *rest)


def stepped_choices(pool: Value, count: int, gap: int) -> Iterator[Value]:
    # How far the first position can go. Each later one can go `gap` further.
    last = len(pool) - 1 - gap * (count - 1)
    place = -1 if last < 0 and count > 0 else 0
    positions = np.arange(count if place == 0 else 0) * gap
    while place >= 0:
        yield picked(pool, positions, count)
        place = count - 1
        while place >= 0 and get(positions, place) == last + gap * place:
            place -= 1
        if place >= 0:
            first = get(positions, place) + 1
            for later in counted(place, count):
                put(positions, later, first + gap * (later - place))


@implements("itertools.permutations")
def permutations(iterable: Value, r: Value = None) -> Iterator[Value]:
    """Every arrangement of `r` of the items, by default of all."""
    length = len(iterable) if hasattr(iterable, "__item__") else None
    pool = pool_of(iterable)
    return arrangements(pool, checked_count(r, "r") if r is not None else len(pool) if length is None else length)


def arrangements(pool: Value, count: int) -> Iterator[Value]:
    """The positions after each place are kept in order, so that its next one is found by a single exchange."""
    length = len(pool)
    positions, partners = np.arange(length), np.arange(min(count, length))
    place = 0 if count <= length else -1
    while place >= 0:
        yield picked(pool, positions, count)
        place = count - 1
        while place >= 0 and get(partners, place) + 1 == length:
            greatest = get(positions, place)
            for later in counted(place + 1, length):
                put(positions, later - 1, get(positions, later))
            put(positions, length - 1, greatest)
            put(partners, place, place)
            place -= 1
        if place >= 0:
            partner, own = int(get(partners, place)) + 1, get(positions, place)
            put(partners, place, partner)
            put(positions, place, get(positions, partner))
            put(positions, partner, own)
