"""`heapq`. Items move as they do in CPython, so a heap's list has the same order after every step."""

from ..primitives import Value, counted, describe, discard, implements, rarely, refuse, word_size, write
from .words import admitted, copy_item


def require_list(heap: Value) -> None:
    if not isinstance(heap, list):
        refuse(f"a heap must be a list, not {describe(heap)}", "make one with `list(...)` and `heapq.heapify`")


def move(heap: Value, to: int, source: int) -> None:
    copy_item(heap.buffer, heap._offset(to), heap.buffer, heap._offset(source), word_size(heap.item_type))


def rise(heap: Value, item: Value, hole: int, top: int) -> None:
    """Put an item in the place of a hole, or of the nearest of its ancestors up to `top` that keeps the order."""
    while hole > top and item < heap._get((hole - 1) >> 1):
        move(heap, hole, (hole - 1) >> 1)
        hole = (hole - 1) >> 1
    write(heap.buffer, heap._offset(hole), heap.item_type, item)


def replace_at(heap: Value, top: int, item: Value) -> None:
    """The hole sinks to a leaf first, since the item most likely belongs near one."""
    discard(heap.buffer, heap._offset(top), heap.item_type)
    length, hole = len(heap), top
    while (child := 2 * hole + 1) < length:
        if child + 1 < length:
            child += int(not heap._get(child) < heap._get(child + 1))
        move(heap, hole, child)
        hole = child
    rise(heap, item, hole, top)


@implements("heapq.heappush")
def heappush(heap: Value, item: Value, /) -> None:
    """Add an item to a heap."""
    require_list(heap)
    heap.append(item)
    last = len(heap) - 1
    item = heap._get(last)
    discard(heap.buffer, heap._offset(last), heap.item_type)
    rise(heap, item, last, 0)


@implements("heapq.heappop")
def heappop(heap: Value, /) -> Value:
    """Remove and return the smallest item of a heap."""
    require_list(heap)
    if rarely(len(heap) == 0):
        raise IndexError("index out of range")
    smallest, last = heap._get(0), heap.pop()
    if len(heap) > 0:
        replace_at(heap, 0, last)
    return smallest


@implements("heapq.heapreplace")
def heapreplace(heap: Value, item: Value, /) -> Value:
    """Remove and return the smallest item of a heap, and then add one."""
    require_list(heap)
    item = admitted(item, heap.item_type)
    if rarely(len(heap) == 0):
        raise IndexError("index out of range")
    smallest = heap._get(0)
    replace_at(heap, 0, item)
    return smallest


@implements("heapq.heappushpop")
def heappushpop(heap: Value, item: Value, /) -> Value:
    """Add an item to a heap, and then remove and return the smallest."""
    require_list(heap)
    return heapreplace(heap, item) if len(heap) > 0 and heap._get(0) < item else item


@implements("heapq.heapify")
def heapify(heap: Value, /) -> None:
    """Rearrange a list into a heap."""
    require_list(heap)
    parents = len(heap) >> 1
    for done in counted(0, parents):
        replace_at(heap, parents - 1 - done, heap._get(parents - 1 - done))


@implements("heapq.nsmallest")
def nsmallest(n: int, iterable: Value, key: Value = None) -> Value:
    """A list of the smallest items, in order."""
    return sorted(iterable, key=key)[: max(n, 0)]


@implements("heapq.nlargest")
def nlargest(n: int, iterable: Value, key: Value = None) -> Value:
    """A list of the largest items, from the largest down."""
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]
