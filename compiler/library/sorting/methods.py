"""How keys are put in order: by a few comparisons, by a host routine as wide as the processor, or by the radix sort.

Each function gives the places from `first` up to `stop` what sorting would, and partitions the rest around them.
"""

import numpy as np

from ..primitives import Array, Value, counted, get, host, is_portable, kind, new_array, put
from .radix import TINY, radix_sort, sort_without_branches


def suits_host(a: Array) -> Value:
    """Narrower numbers take the radix sort a round or two."""
    return not is_portable() and kind(a) in "iuf" and a.itemsize >= 4


def sort_keys(keys: Array, first: int, stop: int) -> None:
    if not suits_host(keys):
        radix_sort(keys, None, first, stop)
    elif len(keys) <= TINY:
        sort_without_branches(keys)
    else:
        host("sorting.sort", None, keys, first, stop)


def find_order(keys: Array, order: Array, first: int, stop: int) -> None:
    """Fill `order` with the positions that sort the keys stably. The keys may be lost."""
    if not suits_host(keys):
        for place in counted(0, len(keys)):
            put(order, place, place)
        radix_sort(keys, order, first, stop)
    elif len(keys) <= TINY:
        for place in counted(0, len(keys)):
            key, rank = get(keys, place), 0
            for other in counted(0, min(len(keys), TINY)):
                rank += bool((get(keys, other) < key) | ((get(keys, other) == key) & (other < place)))
            put(order, rank, place)
    else:
        host("sorting.order", None, keys, order, first, stop)


def reorder(keys: Array, order: Array, first: int, stop: int) -> None:
    """Rearrange `order` as a stable sort would the keys, which may be lost."""
    if not suits_host(keys):
        radix_sort(keys, order, first, stop)
        return
    moves = new_array(order.shape, np.int64)
    find_order(keys, moves, first, stop)
    for place in counted(0, len(order)):
        put(moves, place, get(order, get(moves, place)))
    for place in counted(0, len(order)):
        put(order, place, get(moves, place))
