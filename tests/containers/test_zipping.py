"""`zip` takes from each iterable what Python does, in Python's order."""

import numpy as np
import pytest

from support.compare import check_kernel
from support.source import doing


def endless():
    count = 0
    while True:
        yield count
        count += 1


def each(items):
    for item in items:  # noqa: UP028
        yield item


def counting(taken):
    while True:
        taken[0] += 1
        yield taken[0]


def shares(n):
    for parts in range(n, -1, -1):
        yield 60 // parts


def growing(n):
    state = np.zeros(2)
    for _ in range(n):
        state[0] += 1
        yield state


def printing(n):
    for i in range(n):
        print(i)
        yield i


def kernel_doing(statements):
    generators = (endless, each, counting, shares, growing, printing)
    return doing(statements, **{generator.__name__: generator for generator in generators})


@pytest.mark.parametrize(
    "statements",
    [
        "return list(zip(each(a), (x * 2 for x in a), map(abs, b), enumerate(b, 1), zip(b, filter(None, a))))",
        "return list(zip(endless(), each(b))), list(zip(each(b), endless())), list(zip(b, endless(), endless()))",
        "return list(zip(endless(), endless(), range(100)))",
        "return list(zip(each(b), shares(3)))",
        "return list(zip((x for x in a), counting(a), b))",
        "return list(zip(a, counting(a)))",
        "return list(zip(each(b), ((x, y) for x in a for y in b if x < y), np.ndindex(2, 2)))",
        "return list(zip(endless(), (len(x) for x in (a, b))))",
        "return list(map(lambda x, y: x + y, each(b), (a.sum() + x for x in endless())))",
        "return list(zip(b, a[:3], each(range(3)), (x for x in a if x > 1), strict=True))",
        "return list(zip(b, counting(a), strict=True))",
        "return list(zip(each(range(3)), b, strict=len(a) > 1))",
        "for i, (x, y) in enumerate(zip((x for x in a), (y for y in a))): ;;     a[min(i + 1, 4)] += y",
        "step = 1 ;; for x, y in zip(each(b), (y * step for y in a)): ;;     step += int(y) ;; return step",
        "out = np.zeros(9) ;; for x, y in zip(endless(), each(a)): ;;     out[x] = y ;; return out",
        "for x, y in zip(endless(), each(b)): ;;     a[x % 5] = y",
        "text, both = str(a), '' ;; for x, y in zip(each(text), each(text)): ;;     both += x + y ;; return both",
        "d = {x: 0 for x in b} ;; for x, y in zip(endless(), d): ;;     d[-1] = 1",
        "d = {x: 1 for x in b} ;; for i, v in zip(each(a), d.values()): ;;     d[b[-1]] += v ;; return d",
        "s = set(b) ;; for x, y in zip(a, s, strict=True): ;;     s.add(-1)",
        "for x, y in zip(reversed(b), a): ;;     b.clear()",
        "return tuple(zip(reversed((1, 'a')), (2.5, None))), next(iter(reversed((1, 2))))",
    ],
)
def test_pythons_items(statements):
    function = kernel_doing(statements)
    for items in ([3, 1, 2], [5], [4, 4, 1, 7]):
        check_kernel(function, np.arange(5), items)


@pytest.mark.parametrize(
    "statements",
    [
        "return list(zip(each(b), counting(a)))",
        "return [y[0] for x, y in zip(each(b), growing(3))]",
        "for x, y in zip(endless(), each(a)): ;;     a[-1] = 9 ;; return y",
        "n = 1 ;; for x, y in zip(endless(), (n * i for i in b for _ in b)): ;;     n += y ;; return n",
        "return list(zip(endless(), ((n := i) for i in b for _ in b))), n",
        "items = reversed((1, 2)) ;; return list(items), list(items)",
        "c = a[1:] ;; for i, x in zip(endless(), each(a[:-1])): ;;     c[i] = x + 2",
    ],
)
def test_no_generator_runs_ahead_of_the_loop(statements):
    check_kernel(kernel_doing(statements), np.arange(5), [3, 1, 2])
