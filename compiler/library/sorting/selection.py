"""Finding the keys of a few ranks without ordering the others."""

import numpy as np

from ..primitives import Array, counted, get, new_array, outlined, put, sqrt
from ..reductions.extremes import worst_value
from .methods import sort_keys, suits_host
from .radix import radix_sort

# Below this many keys, a sample saves nothing.
WORTH_SAMPLING = 4096
# A prime, so that data with a short period rarely fools the sample.
SAMPLE_STEP = 37


@outlined
def select_ranks(keys: Array, first: int, stop: int) -> None:
    """Give the positions from `first` up to `stop` the keys that sorting would. The other keys may be lost."""
    if suits_host(keys):
        sort_keys(keys, first, stop)
    elif len(keys) < WORTH_SAMPLING or stop - first > len(keys) >> 1 or not select_by_sample(keys, first, stop):
        radix_sort(keys, None, first, stop)


def select_by_sample(keys: Array, first: int, stop: int) -> bool:
    """Sort only the keys between two bounds from a sample. Fails, changing nothing, if they miss a wanted rank."""
    sample = keys[::SAMPLE_STEP].copy()
    # Four standard deviations of a rank in the sample.
    margin = 2 * int(sqrt(np.float64(len(sample))))
    low_rank, high_rank = max(first // SAMPLE_STEP - margin, 0), min(stop // SAMPLE_STEP + margin, len(sample) - 1)
    radix_sort(sample, None, low_rank, high_rank + 1)
    low = get(sample, low_rank) if low_rank > 0 else worst_value(keys.dtype, True)
    high = get(sample, high_rank) if high_rank < len(sample) - 1 else worst_value(keys.dtype, False)
    near, count, below = new_array(keys.shape, keys.dtype), 0, 0
    for index in counted(0, len(keys)):
        key = get(keys, index)
        put(near, count, key)
        below += bool(key < low)
        count += bool((key >= low) & (key <= high))
    if below > first or below + count < stop:
        return False
    radix_sort(near[:count], None, first - below, stop - below)
    for rank in counted(first, stop):
        put(keys, rank, get(near, rank - below))
    return True
