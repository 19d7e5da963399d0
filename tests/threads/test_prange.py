"""`prange` and parallel array expressions give the serial answer, on threads where that is safe."""

import math
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kernbox as kb
from kernbox import prange
from support.compare import check_kernel

COUNT = 60_000
PARALLEL = {"parallel": True}
SCALE = np.array([3, 5, 7])


def numbers(*shape):
    return np.random.default_rng(1).integers(-1000, 1000, shape)


def remarks(function, *arguments):
    kernel = kb.njit(parallel=True)(function)
    kernel(*(each.copy() if isinstance(each, np.ndarray) else each for each in arguments))
    return kernel.explain()


def squares(x, out):
    for i in prange(len(x)):
        out[i] = x[i] * x[i]


def reductions(x):
    total, count, least, seen, bits = 0, 0.0, math.inf, False, 0
    for i in prange(len(x)):
        total -= x[i]
        bits ^= x[i]
        least = min(least, x[i] / 2)
        if x[i] > 990:
            count += 1
            seen = True
    return total, count, least, seen, bits, i


def stepped(x):
    for i in prange(len(x) - 1, 0, -3):
        x[i] += i


def rows(a):
    for i in prange(a.shape[0]):
        for j in range(1, a.shape[1]):
            a[i, j] += a[i, j - 1]


def columns(a):
    for j in prange(a.shape[1]):
        for i in range(1, a.shape[0]):
            a[i, j] += a[i - 1, j]


def flat_rows(x, width):
    for i in prange(len(x) // width):
        for j in range(width):
            x[i * width + j] = i - j


def triangle(a):
    for i in prange(len(a)):
        for j in range(i + 1, len(a)):
            a[i, j] = i * j


def temporaries(a):
    out = np.empty_like(a)
    for i in prange(len(a)):
        kept = [value for value in a[i] if value > 0]
        out[i] = np.sort(a[i]) + len(kept)
    return out


def depth(n):
    return SCALE[0] if n <= 0 else SCALE[n % 3] + depth(n - 1)


def recursion(x):
    out = np.empty_like(x)
    for i in prange(len(x)):
        out[i] = depth(i % 9)
    return out


def eliminate(a):
    for k in range(3):
        for i in prange(k + 1, len(a)):
            for j in range(a.shape[1]):
                a[i, j] -= a[k, j]


def nested(a):
    total = 0
    for i in prange(a.shape[0]):
        for j in prange(a.shape[1]):
            total += a[i, j]
    return total


def listed(arrays):
    out = np.zeros(len(arrays))
    for i in prange(len(arrays)):
        out[i] = arrays[i].max()
    return out


def expression(x, y):
    y[:] = np.sqrt(np.abs(x)) + y
    return (x * 2).sum(), (y + 1) * x


SHARED = [
    (squares, numbers(COUNT), numbers(COUNT)),
    (reductions, numbers(COUNT)),
    (stepped, numbers(3 * COUNT)),
    (rows, numbers(300, 300)),
    (rows, numbers(300, 300).T),
    (columns, numbers(300, 300)),
    (columns, numbers(600, 300)[::-2]),
    (flat_rows, numbers(COUNT), 50),
    (triangle, numbers(300, 300)),
    (temporaries, numbers(200, 50)),
    (recursion, numbers(500)),
    (eliminate, numbers(300, 300)),
    (nested, numbers(300, 300)),
    (listed, list(numbers(200, 500))),
    (expression, numbers(COUNT), numbers(COUNT) / 4),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", SHARED, ids=lambda case: case[0].__name__)
def test_a_loop_that_can_be_shared_gives_the_serial_answer(case):
    check_kernel(*case, options=PARALLEL)
    assert "runs in parallel" in remarks(*case)


def test_the_iterations_really_reach_other_threads():
    @kb.njit(parallel=True)
    def who(a):
        for i in prange(a.shape[0]):
            for j in range(a.shape[1]):
                a[i, j] = kb.get_thread_id() + 1e-9 * math.sin(j)

    a = np.zeros((64, 20_000))
    # A thread may be too late for any one call.
    assert any(who(a) or a.max() > 0.5 for _ in range(500))


def last_seen(x):
    places = np.zeros(7, np.int64)
    for i in prange(len(x)):
        places[x[i] % 7] = i
    return places


def running(x):
    for i in prange(1, len(x)):
        x[i] += x[i - 1]


def previous_row(a):
    for i in prange(1, len(a)):
        a[i] += a[i - 1]


def carried(x):
    level = 0
    for i in prange(len(x)):
        level = level // 2 + x[i]
    return level


def search(x):
    for i in prange(len(x)):
        if x[i] == 999:
            return i
    return -1


def collect(x):
    found = []
    for i in prange(len(x)):
        found.append(x[i])
    return found


def draw(x):
    np.random.seed(3)
    for i in prange(len(x)):
        x[i] = np.random.randint(100)


@pytest.mark.parametrize(
    "function, argument, reason",
    [
        (last_seen, numbers(COUNT), "same element"),
        (running, numbers(COUNT), "same element"),
        (previous_row, numbers(300, 300), "same element"),
        (carried, numbers(COUNT), "needs `level`"),
        (search, numbers(COUNT), "left early"),
        (collect, numbers(COUNT), "list"),
        (draw, numbers(COUNT), "random"),
    ],
)
def test_a_loop_that_could_collide_runs_serially_and_warns_once(function, argument, reason):
    kernel, actual, expected = kb.njit(parallel=True)(function), argument.copy(), argument.copy()
    with pytest.warns(kb.KernelWarning, match=reason) as caught:
        results = [kernel(each) for each in (argument.copy(), actual)]
    assert len(caught) == 1
    np.testing.assert_equal((results[1], actual), (function(expected), expected))


def test_overlapping_arguments_run_serially():
    actual, expected = np.full(COUNT, 1.0000001), np.full(COUNT, 1.0000001)
    with warnings.catch_warnings(action="ignore"):
        kb.njit(parallel=True)(squares)(actual[:-1], actual[1:])
        squares(expected[:-1], expected[1:])
    np.testing.assert_array_equal(actual, expected)


def test_negative_indices_that_meet_positive_ones_run_serially():
    def wrapped(x):
        for i in prange(-len(x), len(x)):
            x[i] = x[i] * 3 + i

    check_kernel(wrapped, numbers(COUNT), options=PARALLEL)


@pytest.mark.filterwarnings("error")
def test_a_promise_of_independence_is_taken():
    def scatter(order, out):
        for i in prange(len(order), independent=True):
            out[order[i]] = i

    arguments = np.random.default_rng(2).permutation(COUNT), numbers(COUNT)
    check_kernel(scatter, *arguments, options=PARALLEL)
    assert "runs in parallel" in remarks(scatter, *arguments)


def test_the_first_exception_is_raised_at_its_line():
    def gather(x, order):
        total = 0
        for i in prange(len(order)):
            total += x[order[i]]
        return total

    kernel, order = kb.njit(parallel=True)(gather), np.zeros(COUNT, np.int64)
    order[[40_000, 50_000]] = 77, 88
    with pytest.raises(IndexError, match="77") as caught:
        kernel(np.ones(3), order)
    assert caught.traceback[-1].lineno + 1 == gather.__code__.co_firstlineno + 3
    assert kernel(np.ones(100), order) == COUNT


def test_the_time_limit_stops_every_thread():
    @kb.njit(parallel=True, timeout=0.05)
    def spin(x):
        for i in prange(len(x)):
            while x[i] == 0:
                pass

    with pytest.raises(kb.TimeLimitExceeded):
        spin(np.zeros(8))


def test_a_parallel_sum_of_floats_has_the_bits_of_the_serial_one():
    x = np.random.default_rng(3).normal(size=COUNT)
    total = lambda x: np.exp(x).sum()
    assert kb.njit(parallel=True)(total)(x) == kb.njit(total)(x)


def test_without_the_option_prange_is_range():
    kernel = kb.njit(running)
    check_kernel(running, numbers(100))
    kernel(numbers(100))
    assert "parallel" not in kernel.explain()


def test_the_index_is_a_signed_python_int():
    def offsets(n):
        out = np.zeros((n, 2))
        for i in prange(n):
            out[i, 0], out[i, 1] = -i, (i - 3) // 2
        return out

    check_kernel(offsets, 11, options=PARALLEL)


def test_many_threads_call_one_parallel_kernel():
    @kb.njit(parallel=True)
    def multiples(n, step):
        count = 0
        for i in prange(n):
            count += i % step == 0
        return count

    steps = [2, 4, 5, 10] * 6
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda step: multiples(200_000, step), steps)) == [200_000 // step for step in steps]


def test_iterations_that_add_to_one_element_lose_nothing():
    def tally(votes):
        counts = np.zeros(4, np.int64)
        for i in prange(len(votes)):
            counts[votes[i]] += 1
        return counts

    check_kernel(tally, np.random.default_rng(0).integers(0, 4, 300_000), options=PARALLEL)
