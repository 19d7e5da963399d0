"""Arrays of times in loops, NumPy's functions, containers and ufuncs."""

import numpy as np
import pytest

import kernbox as kb
from support.arrays import with_layout
from support.compare import assert_same, check_kernel

Date, Span = np.datetime64, np.timedelta64
COUNTS = np.array([5, -3, np.iinfo(np.int64).min, 40, 5, 1000])
DATES, SPANS = COUNTS.view("M8[D]"), COUNTS.view("m8[h]")


@pytest.mark.parametrize("layout", ["C", "stepped", "swapped", "unaligned", "read-only"])
def test_gaps_between_times_that_may_be_missing(layout):
    def classify(times, limit):
        classes = np.zeros(times.size - 1, np.int8)
        for i in range(classes.size):
            gap = times[i + 1] - times[i]
            classes[i] = 1 if gap < limit else -1 if np.isnat(gap) else 0
        return classes

    def postpone(times):
        times[0] += np.timedelta64(36, "h")
        times[1] = "2020-02-03T04"
        times[2] = 7
        times[3] = None
        times[4:] -= 1

    check_kernel(classify, with_layout(DATES, layout), Span(100, "h"))
    check_kernel(postpone, with_layout(DATES, layout))


def finer(x):
    return x.astype(x.dtype.kind + "8[s]")


FUNCTIONS = {
    "extremes": lambda x: (x.min(), x.max(), np.argmin(x), np.argmax(x), x.reshape(2, 3).max(axis=0), np.ptp(x)),
    "builtin extremes": lambda x: (min(x), max(x), max(x[0], x[1])),
    "where": lambda x: (np.where(np.isnat(x), x[0], x), np.where(x > x[0], x, finer(x))),
    "creation": lambda x: (np.full(3, x[0]), np.full_like(x, x[1]), np.zeros_like(x), np.full(2, "NaT", x.dtype)),
    "from scalars": lambda x: (np.array([x[0], x[1]]), np.array((x[0], finer(x[1]))), np.asarray(x[0]), x[0].shape),
    "arange": lambda x: (np.arange(x[1], x[0]), np.arange(x[1], x[3], Span(90, "m")), np.arange(x[3], x[1], -3)),
    "diff": lambda x: (np.diff(x), np.diff(x, 2)),
    "sort": lambda x: (np.sort(x), np.argsort(x, kind="stable"), np.unique(x, return_counts=True)),
    "searchsorted": lambda x: (np.searchsorted(np.sort(x), x), np.searchsorted(np.sort(x), finer(x[0]), "right")),
    "joining": lambda x: (np.concatenate((x, finer(x))), np.stack((x, x)), np.append(x, x[0])),
    "selection": lambda x: (x[x > x[1]], x[np.array([1, 0])], np.roll(x, 1), np.clip(x, x[1], x[0])),
    "views": lambda x: (x.view(np.int64), x.view(np.int64).view(x.dtype)),
    "lists": lambda x: (list(x), sorted(x[3:], reverse=True), x[0] in x),
    "keys": lambda x: ({x[0]: 1, x[1]: 2}[x[4]], len(set(x[3:])), {time: 0 for time in x[3:]}),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_of_times(name):
    for times in (DATES, SPANS, with_layout(DATES, "swapped")):
        check_kernel(FUNCTIONS[name], times)
        check_kernel(FUNCTIONS[name], np.where(np.isnat(times), times[0] + 1, times))


def test_spans_add_up():
    for spans in (SPANS, SPANS[3:], SPANS[:0]):
        check_kernel(lambda x: (x.sum(), x.mean(), np.cumsum(x), sum(x, Span(0, "h"))), spans)


@pytest.mark.parametrize(
    "function",
    [
        lambda: np.arange(Date("2020-01"), Date("2020-03")),
        lambda: np.arange(Date("2020-01"), Date("2020-01-05")),
        lambda: np.arange("2020-02", "2020-03", dtype="M8[D]"),
        lambda: np.arange("2020-02", "2020-03-02", 7, dtype="M8"),
        lambda: np.arange(Date("2020-01-01"), 3),
        lambda: np.arange(Date("2020-01-01"), Span(30, "h"), Span(8, "h")),
        lambda: np.arange(Span(3, "s")),
        lambda: np.arange(0, 5, 2, dtype="m8[s]"),
        lambda: np.arange(Date(5, "D"), Date(1, "D")),
        lambda: np.arange(Date(1, "D")),
        lambda: np.arange(Date("NaT", "D"), Date(1, "D")),
        lambda: np.arange(Date(0, "D"), Date(1, "D"), 0),
    ],
)
def test_ranges(function):
    check_kernel(function)


def test_updates_in_place_keep_their_kind():
    def divide(x):
        x /= x

    def subtract(x):
        x -= x

    def scale(x):
        x *= 1.5
        x += Span(90, "m")

    check_kernel(divide, SPANS)
    check_kernel(subtract, DATES)
    check_kernel(scale, SPANS)


def test_vectorize():
    def deadline(start, allowed):
        return start + 2 * allowed

    day, hour = kb.types.NPDatetime("D"), kb.types.NPTimedelta("h")
    for kernel in (kb.vectorize(deadline), kb.vectorize([kb.types.NPDatetime("h")(day, hour)])(deadline)):
        for arguments in [(DATES[:, None], SPANS), (with_layout(DATES, "swapped"), SPANS[0]), (DATES[0], SPANS[0])]:
            assert_same(kernel(*arguments), deadline(*arguments))
    kernel = kb.vectorize(deadline)
    assert_same(kernel(finer(DATES), 3), deadline(finer(DATES), 3))
    assert_same(kb.njit(lambda a, b: kernel(a, b))(DATES, SPANS), deadline(DATES, SPANS))
    assert_same(kb.vectorize(lambda a, b: a + b).reduce(SPANS[3:]), SPANS[3:].sum())


def test_guvectorize():
    def length(times, out):
        out[0] = times[-1] - times[0]

    grid = DATES.reshape(2, 3)
    expected = grid[:, -1] - grid[:, 0]
    signature = kb.void(kb.types.NPDatetime("D")[:], kb.types.NPTimedelta("D")[:])
    assert_same(kb.guvectorize([signature], "(n)->()")(length)(grid), expected)
    assert_same(kb.guvectorize("(n)->()")(length)(grid, np.zeros(2, "m8[D]")), expected)


def test_a_range_of_times_keeps_its_last_step_however_long_it_is():
    check_kernel(lambda stop, step: np.arange(0 * step, stop, step), *np.array([2**62 + 1, 2**61], "m8[ns]"))


def test_missing_times_are_neither_early_nor_late():
    def punctuality(planned, actual, grace):
        late = on_time = missing = 0
        for i in range(len(planned)):
            delay = actual[i] - planned[i]
            late += int(delay > grace)
            on_time += int(delay <= grace)
            missing += int(np.isnat(delay))
        return late, on_time, missing

    planned = np.array(["2024-02-28T23:50", "2024-02-29T08:00", "2024-02-29T09:00"], "datetime64[m]")
    actual = np.array(["2024-02-29T00:20:00", "NaT", "2024-02-29T09:04:59"], "datetime64[s]")
    assert check_kernel(punctuality, planned, actual, np.timedelta64(5, "m")) == (1, 1, 1)
