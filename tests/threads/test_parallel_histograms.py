"""A `prange` whose iterations add to the same elements runs in parallel, and gives the serial answer."""

import numpy as np
import pytest

import kernbox as kb
from kernbox import prange
from support.compare import check_kernel

COUNT = 60_000
IN_PARTS = "with each part adding to an array of its own"


def keys(high=50):
    return np.random.default_rng(2).integers(0, high, COUNT)


def counted(keys, counts):
    for i in prange(len(keys)):
        counts[keys[i]] += 1


def grouped(keys, counts):
    sums, largest = np.zeros(len(counts)), 0
    for i in prange(len(keys)):
        if keys[i] % 3:
            counts[keys[i]] += 1
            sums[keys[i]] -= 0.5 * i
        largest = max(largest, keys[i])
    return sums, int(largest)


def paired(keys, counts):
    table, doubled = np.zeros((len(counts), 4), np.int32), np.empty_like(keys)
    for i in prange(len(keys)):
        doubled[i] = 2 * keys[i]
        for corner in range(keys[i] % 4):
            table[keys[i], corner] += 1
    return table, doubled


def as_bytes(keys, counts):
    data, seen = keys.astype(np.uint8), np.zeros(256, np.uint8)
    for i in prange(len(data)):
        seen[data[i]] += 1
    return seen


@pytest.mark.parametrize("function", [counted, grouped, paired, as_bytes])
def test_additions_to_shared_elements_are_shared_out(function):
    for counts in (np.ones(50, np.int64), np.arange(150)[::-3]):
        check_kernel(function, keys(), counts, options={"parallel": True})
    kernel = kb.njit(parallel=True)(function)
    kernel(keys(), np.ones(50, np.int64))
    assert IN_PARTS in kernel.explain()


def test_an_exception_leaves_the_counts_as_python_does():
    stray = keys()
    stray[COUNT // 2] = 50
    actual, expected = np.zeros(50, np.int64), np.zeros(50, np.int64)
    for function, counts in ((kb.njit(parallel=True)(counted), actual), (counted, expected)):
        with pytest.raises(IndexError):
            function(stray, counts)
    np.testing.assert_array_equal(actual, expected)


def test_counts_that_are_also_the_keys_are_added_in_order():
    actual, expected = keys(5), keys(5)
    kb.njit(parallel=True)(counted)(actual, actual[:20_000])
    counted(expected, expected[:20_000])
    np.testing.assert_array_equal(actual, expected)


def test_a_count_that_is_read_keeps_the_loop_serial():
    def ranked(keys, counts):
        ranks = np.empty_like(keys)
        for i in prange(len(keys)):
            ranks[i] = counts[keys[i]]
            counts[keys[i]] += 1
        return ranks

    with pytest.warns(kb.KernelWarning, match="same element"):
        actual = kb.njit(parallel=True)(ranked)(keys(), np.zeros(50, np.int64))
    np.testing.assert_array_equal(actual, ranked(keys(), np.zeros(50, np.int64)))
