"""A stable radix sort of integer keys, most significant digit first.

Each round spreads a stretch of keys over about as many buckets as it has keys, between its own least and greatest. So
a round takes no branch that depends on a key, equal leading bits cost nothing, and there are at most 13 rounds for any
input. Small buckets are left for one insertion sort at the end.
"""

import numpy as np

from ..primitives import Array, Scalar, Value, cast, counted, get, leading_zeros, new_array, outlined, put, select

# A bucket of up to this many keys is not split again.
SMALL = 24
# Up to this many keys, comparing every pair costs less than the wrong guesses of branches.
TINY = 16
# The counters of one round should stay in the cache.
MOST_BITS = 16


@outlined
def radix_sort(keys: Array, order: Value, first: int, stop: int) -> None:
    """Give the positions from `first` up to `stop` the keys that sorting would, and partition the rest around them.

    `order` is None, or an array that is rearranged in the same way.
    """
    if len(keys) > SMALL:
        split_into_buckets(keys, order, first, stop)
    elif order is None and len(keys) <= TINY:
        sort_without_branches(keys)
        return
    insertion_sort(keys, order, max(first - SMALL, 0), min(stop + SMALL, len(keys)))


def bit_length(x: Scalar) -> int:
    return 64 - int(cast(leading_zeros(cast(x, np.uint64)), np.int64))


def split_into_buckets(keys: Array, order: Value, first: int, stop: int) -> None:
    spare_keys = new_array(keys.shape, keys.dtype)
    spare_order = None if order is None else new_array(keys.shape, np.int64)
    places = new_array((1 << min(bit_length(len(keys)), MOST_BITS),), np.int64)
    # The stretches that wait do not overlap, and each has more than SMALL keys.
    waiting = new_array((len(keys) // SMALL, 2), np.int64)
    waiting_count, start, end = 0, 0, len(keys)
    while True:
        least, span = key_range(keys, start, end)
        if span != 0:
            shift = cast(max(bit_length(span) - min(bit_length(end - start), MOST_BITS), 0) & 63, np.uint64)
            bucket_count = bucket_of(least + span, least, shift) + 1
            for bucket in counted(0, bucket_count):
                put(places, bucket, 0)
            for index in counted(start, end):
                key = get(keys, index)
                put(spare_keys, index, key)
                if order is not None:
                    put(spare_order, index, get(order, index))
                bucket = bucket_of(key, least, shift)
                put(places, bucket, get(places, bucket) + 1)
            place = start
            for bucket in counted(0, bucket_count):
                size = int(get(places, bucket))
                put(places, bucket, place)
                if size > SMALL and (shift != 0) & (place < stop) & (place + size > first):
                    put(waiting, (waiting_count, 0), place)
                    put(waiting, (waiting_count, 1), place + size)
                    waiting_count += 1
                place += size
            for index in counted(start, end):
                key = get(spare_keys, index)
                bucket = bucket_of(key, least, shift)
                place = int(get(places, bucket))
                put(places, bucket, place + 1)
                put(keys, place, key)
                if order is not None:
                    put(order, place, get(spare_order, index))
        if waiting_count == 0:
            return
        waiting_count -= 1
        start, end = int(get(waiting, (waiting_count, 0))), int(get(waiting, (waiting_count, 1)))


def key_range(keys: Array, start: int, end: int) -> tuple[Scalar, Scalar]:
    """The least key and the distance to the greatest, both modulo 2**64."""
    least = greatest = get(keys, start)
    for index in counted(start, end):
        key = get(keys, index)
        least, greatest = select(key < least, key, least), select(greatest < key, key, greatest)
    return cast(least, np.uint64), cast(greatest, np.uint64) - cast(least, np.uint64)


def bucket_of(key: Scalar, least: Scalar, shift: Scalar) -> int:
    return int(cast((cast(key, np.uint64) - least) >> shift, np.int64))


def insertion_sort(keys: Array, order: Value, start: int, end: int) -> None:
    for index in counted(start + 1, end):
        key, place = get(keys, index), index
        if key < get(keys, index - 1):
            owner = None if order is None else get(order, index)
            while place > start and key < get(keys, place - 1):
                put(keys, place, get(keys, place - 1))
                if order is not None:
                    put(order, place, get(order, place - 1))
                place -= 1
            put(keys, place, key)
            if order is not None:
                put(order, place, owner)


def sort_without_branches(keys: Array) -> None:
    for index in counted(1, len(keys)):
        carried = get(keys, index)
        for place in counted(0, index):
            key = get(keys, place)
            put(keys, place, select(key < carried, key, carried))
            carried = select(key < carried, carried, key)
        put(keys, index, carried)
