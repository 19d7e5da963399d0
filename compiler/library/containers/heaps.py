"""`heapq`. Items move as they do in CPython, so a heap's list has the same order after every step."""

from collections.abc import Iterator

from ..primitives import Value, counted, describe, implements, rarely, refuse
from .arguments import as_bound
from .words import admitted


def require_list(heap: Value) -> None:
    if not isinstance(heap, list):
        refuse(f"a heap must be a list, not {describe(heap)}", "make one with `list(...)` and `heapq.heapify`")


def rise(heap: Value, place: int, top: int) -> None:
    """Items are swapped, so that the list still has each of them if a comparison raises."""
    item = heap._get(place)
    while place > top and item < heap._get((place - 1) >> 1):
        heap._swap(place, (place - 1) >> 1)
        place = (place - 1) >> 1


def sink(heap: Value, top: int) -> None:
    """The item goes down to a leaf first, since it most likely belongs near one."""
    length, place = len(heap), top
    while (child := 2 * place + 1) < length:
        if child + 1 < length:
            child += int(not heap._get(child) < heap._get(child + 1))
        heap._swap(place, child)
        place = child
    rise(heap, place, top)


@implements("heapq.heappush")
def heappush(heap: Value, item: Value, /) -> None:
    """Add an item to a heap."""
    require_list(heap)
    heap.append(item)
    rise(heap, len(heap) - 1, 0)


@implements("heapq.heappop")
def heappop(heap: Value, /) -> Value:
    """Remove and return the smallest item of a heap."""
    require_list(heap)
    if rarely(len(heap) == 0):
        raise IndexError("index out of range")
    heap._swap(0, len(heap) - 1)
    smallest = heap.pop()
    if len(heap) > 0:
        sink(heap, 0)
    return smallest


@implements("heapq.heapreplace")
def heapreplace(heap: Value, item: Value, /) -> Value:
    """Remove and return the smallest item of a heap, and then add one."""
    require_list(heap)
    item = admitted(item, heap.item_type)
    if rarely(len(heap) == 0):
        raise IndexError("index out of range")
    smallest = heap._get(0)
    heap._replace(0, item)
    sink(heap, 0)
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
        sink(heap, parents - 1 - done)


def candidates(n: int, iterable: Value) -> Iterator[Value]:
    """If none is wanted, none is taken from an iterator."""
    if n > 0:
        yield from iterable


@implements("heapq.nsmallest")
def nsmallest(n: int, iterable: Value, key: Value = None) -> Value:
    """A list of the smallest items, in order."""
    return sorted(candidates(n, iterable), key=key)[: max(as_bound(n), 0)]


@implements("heapq.nlargest")
def nlargest(n: int, iterable: Value, key: Value = None) -> Value:
    """A list of the largest items, from the largest down."""
    return sorted(candidates(n, iterable), key=key, reverse=True)[: max(as_bound(n), 0)]
