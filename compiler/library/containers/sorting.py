"""A stable merge sort of a container's items. It moves their words, so the buffers within them keep their owner."""

from ..primitives import Buffer, Type, Value, allocate, counted, outlined, read, select, word_size
from .words import copy_item, copy_words

# Runs of this many items are sorted by insertion before any are merged.
RUN = 8


def sort_items(buffer: Buffer, start: int, count: int, item_type: Type, by_first: bool, reverse: Value) -> None:
    """Sort the items at an offset, or with `by_first` the pairs there by their first parts."""
    rank = first_part if by_first else whole
    if reverse:
        merge_sort(buffer, start, count, item_type, rank, is_greater)
    else:
        merge_sort(buffer, start, count, item_type, rank, is_less)


def whole(item: Value) -> Value:
    return item


def first_part(item: Value) -> Value:
    return item[0]


def is_less(first: Value, second: Value) -> bool:
    return bool(first < second)


def is_greater(first: Value, second: Value) -> bool:
    return bool(second < first)


@outlined
def merge_sort(buffer: Buffer, start: int, count: int, item_type: Type, rank: Value, precedes: Value) -> None:
    """The work is done in a copy, so that a comparison that raises leaves the items as they were."""
    size = word_size(item_type)
    total = count * size
    work = allocate(2 * total, False)

    def rank_at(offset: int) -> Value:
        return rank(read(work, offset, item_type))

    for index in counted(0, count):
        inserted, place = rank(read(buffer, start + index * size, item_type)), index
        while place & (RUN - 1) != 0 and precedes(inserted, rank_at((place - 1) * size)):
            copy_item(work, place * size, work, (place - 1) * size, size)
            place -= 1
        copy_item(work, place * size, buffer, start + index * size, size)

    source, target, width = 0, total, RUN * size
    while width < total:
        for low in range(0, total, 2 * width):
            left, to = source + low, target + low
            right = middle = source + min(low + width, total)
            end = source + min(low + 2 * width, total)
            if right < end and precedes(rank_at(right), rank_at(right - size)):
                while (left < middle) & (right < end):
                    takes_right = precedes(rank_at(right), rank_at(left))
                    copy_item(work, to, work, select(takes_right, right, left), size)
                    left += select(takes_right, 0, size)
                    right += select(takes_right, size, 0)
                    to += size
            copy_words(work, to, work, left, middle - left)
            copy_words(work, to + middle - left, work, right, end - right)
        source, target, width = target, source, 2 * width
    copy_words(buffer, start, work, source, total)
