"""Generators that a kernel advances by hand, shares, stores and nests."""

import itertools

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel


def residues(state):
    while True:
        state = (5 * state + 1) % 16
        yield state


def logged(log, name, items):
    log.append(name + " begins")
    for item in items:
        log.append(name)
        yield item
    log.append(name + " ends")


def pairs_below(a, limit):
    for i in range(len(a)):
        if a[i] > limit:
            continue
        for j in range(i):
            if j == 3:
                break
            yield i, a[i] + a[j]
        yield -1, 0


def next_twice(a):
    stream = residues(len(a))
    return next(stream), next(stream), [next(stream) for _ in a]


def two_loops(a):
    items = pairs_below(a, 4)
    head = []
    for item in items:
        head.append(item)
        if len(head) == 2:
            break
    return head, list(items), list(items), next(items, None)


def in_step(a):
    log = []
    rows = list(zip(logged(log, "x", a), range(9), logged(log, "y", a[1:]), logged(log, "z", a)))
    return rows, log


def with_itself(a):
    items = (x * 2 for x in a)
    return list(zip(items, items))


def merged(a):
    heads, streams = [], [residues(int(x)) for x in a]
    for turn in range(2 * len(a)):
        heads.append(next(streams[turn % len(a)]))
    return heads


def seeing_changes(a):
    scale = 1
    items = (x * scale for x in a)
    first = next(items, -1)
    scale = 2.5
    a[1:] += 1
    return first, list(items)


def bound_late(a):
    streams = [(x + k for x in a) for k in range(3)]
    return [list(stream) for stream in streams]


def assigning(a):
    taken = 0

    def counted():
        nonlocal taken
        for x in a:
            taken += 1
            yield x

    items, seen = counted(), []
    while next(items, None) is not None:
        seen.append(taken)
        taken *= 2
    return seen


def failing(a):
    def shares(a):
        for x in a:
            yield 12 // int(x)

    items, found = shares(a), []
    for _ in range(len(a) + 1):
        try:
            found.append(next(items))
        except ZeroDivisionError:
            found.append("zero")
        except StopIteration:
            found.append("end")
    return found


def writing_to_views(a):
    def blocks(a):
        for start in range(0, len(a), 2):
            yield a[start : start + 2] * 1, a[start : start + 2]

    items = blocks(a)
    for copy, view in items:
        view += copy
        next(items, None)


def unpacked(a):
    first, second = (x for x in a if x < 1 or x > 4)
    return first, second


def closed(a):
    items = residues(3)
    first = next(items)
    items.close()
    return first, next(items, -1)


def replaced_in_a_loop(a):
    items, found = residues(0), []
    for x in a:
        if x > 2:
            items = residues(int(x))
        found.append(next(items))
    return found


def chosen(a):
    items = residues(1) if len(a) > 2 else (x / 2 for x in a)
    return next(items, 0), next(items, 0)


def subsets(items):
    if not items:
        yield []
        return
    for rest in subsets(items[1:]):
        yield rest
        yield [items[0], *rest]


def walked(low, high):
    if low < high:
        middle = (low + high) // 2
        yield from walked(low, middle)
        yield middle
        yield from walked(middle + 1, high)


def recursive(a):
    return list(subsets(list(a[:4]))), list(walked(0, len(a)))


def from_the_library(a):
    numbers, window = enumerate(map(abs, a)), itertools.pairwise(itertools.count())
    return next(numbers, None), next(window), list(zip(numbers, window)), next(window)


KERNELS = [
    next_twice,
    two_loops,
    in_step,
    with_itself,
    merged,
    seeing_changes,
    bound_late,
    assigning,
    failing,
    writing_to_views,
    unpacked,
    closed,
    replaced_in_a_loop,
    chosen,
    recursive,
    from_the_library,
]


@pytest.mark.parametrize("function", KERNELS)
def test_pythons_items_in_pythons_order(function):
    for items in ([], [2], [3, 1, 0, 5, 4, 2, 1]):
        check_kernel(function, np.array(items, np.int64))


def test_in_a_sandbox():
    text = "def odd():\n    n = 1\n    while True:\n        yield [n]\n        n += 2\n\n"
    text += "def third():\n    items = odd()\n    next(items), next(items)\n    return next(items)\n"
    assert kb.Sandbox().compile(text).third() == [5]


def test_one_that_resumes_itself_raises():
    def selfish(n):
        def items():
            yield next(holder[0])

        holder = []
        holder.append(items())
        return next(holder[0])

    check_kernel(selfish, 1)


def test_what_a_finished_one_held_is_freed():
    def arrays(n):
        for _ in range(n):
            large = np.ones(1 << 17)
            yield large[0]
            yield large[1]

    def total(n):
        found = 0.0
        for _ in range(n):
            items = arrays(n)
            found += next(items) + sum(items) + next(arrays(n))
        return found

    assert kb.njit(memory=8 << 20)(total)(20) == total(20)


def test_a_shared_one_with_a_finally_is_refused():
    def guarded(log):
        try:
            yield 1
            yield 2
        finally:
            log[0] = 1

    @kb.njit
    def twice(log):
        items = [guarded(log)]
        return next(items[0]) + next(items[0])

    with pytest.raises(kb.CompileError, match="only one loop"):
        twice(np.zeros(1))


def test_an_iterator_of_the_library_cannot_be_closed():
    def close(n):
        items = itertools.chain(range(n), range(n))
        items.close()

    check_kernel(close, 2)


def test_unpacking_takes_one_item_too_many_and_no_more():
    def unpack(log):
        def source():
            for i in range(5):
                yield i
                log.append(i)

        first, _ = source()
        return first

    check_kernel(unpack, [])


def test_unpacking_stops_before_a_later_error():
    def unpack(n):
        def source():
            yield from (n, n, n)
            raise KeyError(n)

        first, _ = source()
        return first

    check_kernel(unpack, 1)
