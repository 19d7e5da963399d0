"""A stable merge sort of positions, for text, which can only be compared."""

import numpy as np

from ..primitives import Array, counted, get, new_array, outlined, put
from .keys import precedes


@outlined
def merge_sort(values: Array, order: Array) -> None:
    """Rearrange the positions in `order` so that their values ascend."""
    count, width = len(order), 1
    spare = new_array(order.shape, np.int64)
    while width < count:
        for index in counted(0, count):
            put(spare, index, get(order, index))
        for start in range(0, count, 2 * width):
            left, middle, end = start, min(start + width, count), min(start + 2 * width, count)
            right = middle
            # Once the left half is used up, the rest of the right half is already in place.
            while left < middle:
                place = left + right - middle
                if right < end and precedes(get(values, get(spare, right)), get(values, get(spare, left))):
                    put(order, place, get(spare, right))
                    right += 1
                else:
                    put(order, place, get(spare, left))
                    left += 1
        width *= 2
