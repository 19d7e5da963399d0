"""Lists, `heapq` and `bisect` against CPython."""

import bisect
import heapq

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import doing

LISTS = [([3, 1, 4, 1, 5, 9, 2, 6], 1), ([7], 7), ([2, 2, 2], -1), ([5, 4], 9), ([], 0)]


@pytest.mark.parametrize(
    "statements",
    [
        "return a[b]",
        "a[b] = 8",
        "del a[b]",
        "return a[b:], a[:b], a[::-1], a[b::2], a[5:b:-2]",
        "a[b:3] = [0, 0, 0]",
        "a[::2] = [b, b]",
        "a[1:] = a",
        "del a[b::2]",
        "del a[:b:-3]",
        "a.append(b) ;; a.extend(a) ;; a.extend(range(3)) ;; a.insert(b, 0) ;; return a",
        "return a.pop(), a.pop(b)",
        "a.remove(b)",
        "return a.count(b), b in a, b not in a, len(a), bool(a)",
        "return a.index(b), a.index(b, -7, 100)",
        "c = a.copy() ;; a.clear() ;; c.reverse() ;; return c",
        "return a + [b], a * b, 2 * a",
        "a += [b] ;; a *= b",
        "return a == [7], a != [7], a < [5, 4], a <= [5, 4], a > [3], a >= [3, 1]",
        "a.sort() ;; return sorted(a, reverse=True), sorted(a, key=lambda x: (x % 3, -x))",
        "return min(a), max(a), sum(a), any(a), all(a), max(a, key=lambda x: x % 4)",
        "return [x * y for x in a if x != b for y in range(2)]",
        "return list(reversed(a)), list(enumerate(a)), list(zip(a, a[1:]))",
        "x, y = a ;; return y, x",
        "first, *rest = a ;; return first, rest, [*a, b, *range(2)]",
        "return np.array(a + [b])",
        "return [[x] * 2 for x in a], [(x, x / 2) for x in a], [str(x) for x in a]",
        "return [x if x > 2 else None for x in a]",
        "rows = [[b]] * 2 ;; rows[0].append(1) ;; return rows, rows[0] is rows[1]",
        "it = iter(a) ;; return next(it), next(it, -1), [x for x in it]",
        "return next(x for x in a if x > 4)",
        "for x in a: ;;     if x == b: ;;         a.remove(x)",
        "for x in a: ;;     if x > 0 and len(a) < 20: ;;         a.append(x - 1)",
        "for i, x in enumerate(a): ;;     a.pop()",
        "for x in reversed(a): ;;     a.clear()",
        "n = 0 ;; for x, y in zip(a, a): ;;     n += a.pop() ;; return n",
        "n = 0 ;; for x, y in zip(a, range(12)): ;;     a.append(y) ;;     n += 1 ;; return n",
        "try: ;;     return a[b] ;; except IndexError: ;;     return -1",
    ],
)
def test_list_operations(statements):
    function = doing(statements)
    for items, number in LISTS:
        check_kernel(function, items, number)


def test_sorting_is_stable_for_many_items():
    def by_first(pairs, reverse):
        return sorted(pairs, key=lambda pair: pair[0], reverse=reverse), sorted(pairs)

    pairs = [tuple(row) for row in np.random.default_rng(0).integers(0, 30, (500, 2)).tolist()]
    for reverse in (False, True):
        check_kernel(by_first, pairs, reverse)


def test_lists_of_arrays():
    def pieces(x, n):
        parts = [x[i::n] * 2 for i in range(n)]
        parts.append(np.zeros(3))
        parts[0] = parts.pop(1)
        parts[0][0] = -1.0
        return parts, sum([part.sum() for part in parts])

    check_kernel(pieces, np.arange(11.0), 3)


@pytest.mark.parametrize("spell", [int, float, str, lambda x: (x % 5, str(x))], ids=["int", "float", "str", "tuple"])
def test_heaps_keep_cpythons_order(spell):
    def churn(heap, more):
        heapq.heapify(heap)
        taken = []
        for item in more:
            heapq.heappush(heap, item)
            taken.append(heapq.heappushpop(heap, item))
            taken.append(heapq.heapreplace(heap, item))
            taken.append(heapq.heappop(heap))
        return taken, heapq.nsmallest(3, heap), heapq.nlargest(3, heap)

    items = list(map(spell, np.random.default_rng(1).integers(0, 50, 90).tolist()))
    check_kernel(churn, items[:41], items[41:])


def test_a_heap_that_starts_empty():
    def drain(x, count):
        heap = []
        for i in range(x.size):
            heapq.heappush(heap, (x[i], i))
        return [heapq.heappop(heap) for _ in range(count)]

    for count in (5, 6):
        check_kernel(drain, np.array([3.0, 1.0, 2.0, 1.0, 0.5]), count)
    with pytest.raises(kb.CompileError, match="a heap must be a list"):
        kb.njit(lambda x: heapq.heappop(x))(np.zeros(2))


def test_a_comparison_that_raises_loses_no_item():
    heap = [(0, np.zeros(2)), (1, np.ones(2)), (2, np.ones(2))]
    check_kernel(lambda heap: heapq.heappush(heap, (0, np.ones(2))), heap)


def test_bisection():
    def places(a, x, low):
        by_key = bisect.bisect_left(a, x, key=lambda item: item * 2)
        return bisect.bisect_left(a, x), bisect.bisect(a, x, low), bisect.bisect_right(a, x, 0, 2), by_key

    def insert_all(a, more):
        for x in more:
            bisect.insort(a, x)
            bisect.insort_left(a, -x)

    for x in range(-1, 7):
        check_kernel(places, [0, 1, 1, 3, 5], x, x - 1)
        check_kernel(places, np.array([0.0, 1, 1, 3, 5]), x, 0)
    check_kernel(insert_all, [], [3, 1, 2, 1])


def test_a_heap_of_tuples_whose_last_items_have_no_order():
    def first_task(n, step):
        queue = []
        for i in range(n):
            heapq.heappush(queue, (n - i * step, i * step, {"number": i}))
        return heapq.heappop(queue)

    check_kernel(first_task, 3, 1)
    with pytest.raises(TypeError, match="`<`"):
        kb.njit(first_task)(3, 0)
