"""Sorting and reducing elements that are not numbers."""

import numpy as np

from support.arrays import sample
from support.compare import check_kernel
from support.tables import each_function


def times(dtype):
    whole = sample("int64", (3, 30)).astype(dtype)
    gappy = whole.copy()
    gappy[1, 4] = gappy[2, 0] = gappy[2, 9] = "NaT"
    return whole, gappy, whole[:0]


ORDERING = (
    lambda a: (np.sort(a), np.argsort(a, 0, "stable"), np.lexsort(a)),
    lambda a: a.sort(),
    lambda a: (a.argmin(), a.argmax(1)),
    lambda a: np.unique(a, return_inverse=True, return_counts=True),
    lambda a: (np.searchsorted(np.sort(a, None), a), np.searchsorted(np.sort(a[0]), a[0, 3], "right")),
    lambda a: (np.isin(a, a[:1, :5]), np.array_equal(a, a)),
)


@each_function(
    *ORDERING, lambda a: (a.min(), a.max(1), np.ptp(a, 0), np.nanmin(a), np.nanmax(a, 1)), lambda a: np.diff(a, 2)
)
def test_times(function):
    for array in (*times("M8[s]"), *times("m8[D]")):
        check_kernel(function, array)


@each_function(lambda a: (a.sum(), a.sum(0), a.cumsum(1), a.mean(1), a.any()))
def test_sums_of_durations(function):
    for array in times("m8[ms]"):
        check_kernel(function, array)


@each_function(*ORDERING)
def test_text(function):
    words = np.char.multiply(sample("int64", (3, 30)).astype(str), sample("bool", (3, 30)) + 0)
    for array in (words, words.astype("S"), words[:0]):
        check_kernel(function, array)
