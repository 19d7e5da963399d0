"""Binary searches and set operations against NumPy."""

import numpy as np
import pytest

from support.arrays import TYPICAL, sample
from support.compare import check_kernel
from support.tables import each_function, spread


@each_function(
    lambda a, v: (np.searchsorted(a, v), a.searchsorted(v, "right"), np.searchsorted(a, v[0, 0]), a.searchsorted(0.1)),
    lambda a, v: np.searchsorted(a[::-1], v, sorter=np.arange(len(a))[::-1]),
    lambda a, v: np.searchsorted(a, v, "middle"),
)
def test_searchsorted(function):
    for dtype in TYPICAL:
        for length in (0, 1, 2, 37):
            ordered = np.sort(sample(dtype, length, special=True))
            check_kernel(function, ordered, sample(dtype, (5, 8), special=True))
    check_kernel(function, np.arange(5), sample("float32", (2, 3)))


def test_a_bad_sorter_is_an_error():
    for sorter in ([0, 7, 1], [0, 1]):
        check_kernel(lambda a, sorter: np.searchsorted(a, 2.0, sorter=sorter), np.ones(3), np.array(sorter))


def test_digitize():
    values = np.append(sample("float64", 30, special=True), [-1, 0, 2])
    for bins in ([-1, 0, 0, 2], [2, 0, -1], [1], [], [0, 2, 1], [1, 1]):
        for right in (False, True):
            check_kernel(
                lambda x, bins, right: (np.digitize(x, bins, right), np.digitize(0, bins, right)),
                values,
                np.array(bins, np.int64),
                right,
            )


@each_function(
    lambda a: (np.unique(a), np.unique(a, return_counts=True)),
    lambda a: np.unique(a, True, True, True),
    lambda a: np.unique(a, equal_nan=False),
    lambda a: (np.isin(a, a[:1]), np.isin(a, [1, 2], invert=True), np.isin(2, a)),
    lambda a: (np.union1d(a[:2], a[3:]), np.intersect1d(a[:2], a[2:])),
    lambda a: (np.setdiff1d(a, a[:2]), np.setxor1d(a[:2], a[2:])),
    lambda a: np.intersect1d(a[:2], a[2:], return_indices=True),
)
def test_sets(function):
    for array in spread((6, 9), ("bool", "int16", "float64", "complex64")):
        check_kernel(function, array.round() if array.dtype.kind in "fc" else array, zero_sign=False)


@each_function(lambda a: np.unique(a, axis=0), lambda a: np.unique(a, True, True, True, axis=1))
def test_unique_slices(function):
    for shape in ((40, 2), (2, 40), (2, 30, 2), (0, 3)):
        check_kernel(function, sample("int64", shape) // 15)


def test_unique_with_named_results():
    def named(a):
        return np.unique_all(a), np.unique_counts(a), np.unique_inverse(a).values, np.sort(np.unique_values(a))

    for array in (sample("int8", (6, 9)), np.array([2.0, np.nan, 1.0, np.nan, 2.0]), np.zeros(0)):
        check_kernel(named, array)


@pytest.mark.parametrize("bins", [[np.nan, 1, 3, np.nan], [4, np.nan], [np.nan, 4, 1], [2, 2, 5, np.nan], [2, 2], []])
def test_digitize_finds_the_direction_from_the_first_edges_that_differ(bins):
    check_kernel(lambda x, bins: np.digitize(x, bins), np.array([0.0, 2.0, 7.0]), np.array(bins, float))


@each_function(
    lambda a: (np.sort(a, kind="quick"), np.argsort(a, kind="Stable")),
    lambda a: np.partition(a, 1, kind="other"),
    lambda a: np.isin(a, a, kind="other"),
    lambda a: np.isin(a, a, kind="table"),
)
def test_kinds_of_algorithm(function):
    check_kernel(function, np.array([3.0, 1.0, 2.0]))


LIMITS = [5, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1]


@pytest.mark.parametrize("method", [None, "sort"])
@pytest.mark.parametrize("other", [np.array([-1, -(2**63), *LIMITS[1::2]]), np.array([7.0, 2.0**53, 2.0**63])])
def test_isin_of_integers_that_their_common_dtype_would_round(other, method):
    function = lambda a, b: (np.isin(a, b, kind=method), np.isin(b, a, kind=method, invert=True), np.setdiff1d(a, b))
    unsigned = np.array([*LIMITS, 2**63, 2**64 - 1], np.uint64)
    for a in (unsigned, unsigned[3:6], unsigned[:1], unsigned[:0]):
        for b in (other, other[-1:], np.tile(other, 20), np.tile(other[-1:], 40)):
            check_kernel(function, a, b)


def test_isin_by_a_table_needs_a_range_that_fits():
    for members in ([-100, 20], [-100, 100]):
        check_kernel(lambda a, b: np.isin(a, b, kind="table"), np.arange(30), np.array(members, np.int8))
