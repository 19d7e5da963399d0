"""`prange` under signals, the memory limit, other threads and fork."""

import math
import multiprocessing
import signal
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kernbox as kb


@kb.njit(parallel=True)
def sum_of_sines(count):
    total = 0.0
    for i in kb.prange(count):
        total += math.sin(i)
    return total


@kb.njit(parallel=True, timeout=60)
def steps_to_exceed(levels):
    total = 0
    for i in kb.prange(len(levels)):
        x = 0.5
        while x <= levels[i]:
            x = 3.9 * x * (1.0 - x)
            total += 1
    return total


@pytest.fixture
def on_alarm():
    def arm(handler):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)

    previous = signal.getsignal(signal.SIGALRM)
    yield arm
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)


def test_a_sum_of_floats_repeats_on_any_python_thread():
    def run(_):
        kb.set_num_threads(3)
        return sum_of_sines(200_000)

    with ThreadPoolExecutor(4) as callers:
        (result,) = set(callers.map(run, range(40)))
    assert result == pytest.approx(np.sin(np.arange(200_000)).sum(), abs=1e-9)


def test_a_handler_can_run_a_parallel_loop_and_then_interrupt_one(on_alarm):
    levels = np.full(100, 0.9)
    expected, seen = (steps_to_exceed(levels), sum_of_sines(200_000)), []

    def handler(*_):
        seen.append((steps_to_exceed(levels), sum_of_sines(200_000)))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        on_alarm(handler)
        steps_to_exceed(np.append(levels, 2.0))
    assert seen == [expected] and steps_to_exceed(levels) == expected[0]


def test_the_memory_limit_counts_the_caller_and_frees_what_iterations_drop():
    @kb.njit(parallel=True, memory="1MiB")
    def scratch_work(held, each):
        out = np.zeros(held)
        for i in kb.prange(held):
            out[i] = np.sort(np.arange(each) - i)[0]
        return out[-1]

    assert scratch_work(2000, 1000) == -1999
    assert "runs in parallel" in scratch_work.explain()
    with pytest.raises(kb.MemoryLimitExceeded):
        scratch_work(100_000, 40_000)


def test_a_prange_within_a_parallel_gufunc():
    @kb.guvectorize("()->()", target="parallel")
    def sums(count, out):
        out[0] = sum_of_sines(count)

    counts = np.arange(100_000, 100_008)
    np.testing.assert_allclose(sums(counts), np.sin(np.arange(100_008)).cumsum()[counts - 1], atol=1e-9)


def agrees_with(expected):
    assert sum_of_sines(200_000) == expected


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_gets_the_same_bits():
    child = multiprocessing.get_context("fork").Process(target=agrees_with, args=[sum_of_sines(200_000)], daemon=True)
    # Python 3.12 warns of any fork in a process that has threads.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()
    child.join(60)
    assert child.exitcode == 0
