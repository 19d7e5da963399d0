"""Memory is given back as a kernel runs and after each call, however it ends."""

import contextlib
import gc
import heapq
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest

import kernbox as kb
from support.source import doing


@pytest.mark.parametrize(
    ("statements", "rounds"),
    [
        ("total += len([i, i + 1] + [total])", 1_000_000),
        ("total += len(str(i) + 'x')", 1_000_000),
        ("total += len({i: [i], -1: [0]})", 100_000),
        ("kept[i % 7] = [np.zeros(3)]", 100_000),
        ("kept[i] = [np.zeros(3)] ;;     del kept[i]", 100_000),
        ("queue.append(str(i)) ;;     queue.sort() ;;     queue[:] = queue[-2:]", 20_000),
        ("heapq.heappush(queue, str(i)) ;;     heapq.heappop(queue)", 100_000),
        ("total += len(f'{i:9d} {0.5}'.split())", 20_000),
        ("try: ;;         total += {str(i): [i]}['absent'][0] ;;     except KeyError: ;;         total += 1", 100_000),
        ("try: ;;         total += int(str(i) + 'x') ;;     except ValueError: ;;         total += 1", 20_000),
    ],
)
def test_a_loop_that_allocates_stays_within_a_small_limit(statements, rounds):
    text = f"total, kept, queue = 0, {{}}, [] ;; for i in range(n): ;;     {statements} ;; return total, len(kept)"
    function = doing(text, "n", heapq=heapq)
    kernel = kb.njit(memory="64KiB")(function)
    assert kernel(100) == function(100)
    kernel(rounds)


def test_growth_meets_the_limit():
    for statements in ("a = [] ;; while True: a.append(n)", "a = {} ;; while True: a[len(a)] = n"):
        with pytest.raises(kb.MemoryLimitExceeded):
            kb.njit(memory="1MiB")(doing(statements, "n"))(1)
    for expression in ("[0] * n", "[None] * n", "'ab' * n", "bytes(n)", "'a'.ljust(n)"):
        with pytest.raises(MemoryError):
            kb.njit(memory="1MiB")(doing(f"return {expression}", "n"))(2**62)


@pytest.mark.parametrize("expression", ["{0: a}[len(a)][0]", "int(str(a[0]))", "looked_up(len(a))"])
def test_an_exception_keeps_nothing_of_the_caller_once_it_is_handled(expression):
    kernel = kb.njit(doing(f"return {expression}", "a", looked_up=kb.callback({0: 0}.__getitem__, int)))

    def caller():
        array = np.zeros(2)
        try:
            kernel(array)
        except (KeyError, ValueError):
            return weakref.ref(array)

    caller()
    gc.disable()
    try:
        assert caller()() is None
    finally:
        gc.enable()


def resident_bytes():
    """Linux tells the current size; elsewhere the peak has to do."""
    if sys.platform == "linux":
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


@pytest.mark.parametrize(("key", "calls"), [("a", 1_000_000), ("absent", 30_000)])
def test_many_calls_stay_flat(key, calls):
    kernel = kb.njit(lambda items, key: {"a": [items[0]] * 40}[key][:1])
    array = np.zeros(2)
    items = [array]

    def call(times):
        for _ in range(times):
            with contextlib.suppress(KeyError):
                kernel(items, key)
        gc.collect()
        return resident_bytes(), sys.getrefcount(items), sys.getrefcount(array)

    before, after = call(2000), call(calls)
    assert after[0] - before[0] < 4 << 20
    assert after[1:] == before[1:]
