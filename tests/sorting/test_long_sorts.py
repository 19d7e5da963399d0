"""Sorts that are long enough for the host routine, at each width and thread count, and in a portable module."""

import numpy as np
import pytest

import kernbox as kb
from support.arrays import sample, special_values
from support.compare import assert_same, check_kernel, compiled
from support.source import returning
from support.widths import WIDTHS, check_every_width, vector_width

DTYPES = ["float64", "float32", "int64", "uint64", "int32", "uint32"]
LENGTHS = [17, 31, 64, 65, 129, 257, 1000, 5003]
SORTS = returning("np.sort(a), np.argsort(a, stable=True)", "a")


def patterns(dtype, length):
    """Any bits, and what is hard on a quicksort or on keys that are cut short."""
    random, dtype = np.random.default_rng(length), np.dtype(dtype)
    bits = random.integers(0, 256, length * dtype.itemsize, np.uint8).view(dtype)
    ordered = np.sort(bits)
    yield from (bits, ordered, ordered[::-1].copy(), np.append(ordered[::2], ordered[1::2][::-1]))
    yield random.choice(special_values(dtype), length)
    yield random.integers(0, 3, length).astype(dtype)
    yield (np.resize(bits[:3], length).view(f"u{dtype.itemsize}") ^ random.integers(0, 9, length, np.uint8)).view(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_sort_and_argsort(dtype):
    for length in LENGTHS:
        for a in patterns(dtype, length):
            check_every_width(SORTS, a, zero_sign=False)


def test_threads_share_one_row_or_many():
    for a in list(patterns("float64", 140_000))[::3]:
        check_every_width(SORTS, a, zero_sign=False)
    check_every_width(SORTS, sample("float32", (700, 200)))


@pytest.mark.parametrize("dtype", ["float64", "uint32"])
def test_partitions(dtype):
    kernel = compiled(returning("np.partition(a, b), np.argpartition(a, b)"))
    for length in 65, 1000, 9001:
        for a in patterns(dtype, length):
            for kth in 0, length // 3, length - 1:
                (values, order), expected = kernel(a, kth), np.sort(a)
                for found in values, a[order]:
                    sides = np.sort(found[:kth]), found[kth : kth + 1], np.sort(found[kth + 1 :])
                    np.testing.assert_array_equal(np.concatenate(sides), expected)
                with vector_width(WIDTHS[0]):
                    assert_same(kernel(a, kth), (values, order))


@pytest.mark.parametrize("layout", ["F", "stepped", "swapped"])
def test_along_each_axis_and_in_place(layout):
    def sorts(a):
        copies = np.sort(a, 0), np.sort(a, 1), np.median(a, 0)
        a.sort(0)
        return copies

    check_kernel(sorts, sample("float64", (90, 70), layout))


def test_complex_numbers_and_several_keys():
    z = sample("complex128", 3000, special=True).round()
    check_kernel(returning("np.argsort(a, stable=True), np.lexsort((a.imag, a.real))", "a"), z)


def test_a_stopped_sort_in_place_loses_no_element():
    def sort_for_ever(a):
        while True:
            a[::-1].sort()
            a.sort()

    a = np.random.default_rng(0).normal(size=1_000_000)
    with pytest.raises(kb.TimeLimitExceeded):
        kb.njit(timeout=0.01)(sort_for_ever)(changed := a.copy())
    assert np.isin(changed, a).all()


def test_a_portable_module_gives_the_same_bits():
    function = returning("np.sort(a), np.argsort(a), np.median(a[a == a]), a.argmin(), np.sort(a.view(np.uint64))", "a")
    portable = kb.Sandbox(compile_timeout=100).compile(function, portable=True)
    a = sample("float64", 6000, special=True)
    assert_same(portable(a), compiled(function)(a))


@pytest.mark.parametrize("dtypes", [("int64", "int64"), ("uint8", "int16"), ("uint64", "uint32"), ("float64", "int32")])
def test_isin_by_table_and_by_search(dtypes):
    isin = returning("np.isin(a, b), np.isin(a, b, invert=True)")
    for special in False, True:
        for count in 0, 1, 30:
            check_kernel(isin, sample(dtypes[0], (20, 30), special=special), sample(dtypes[1], count, special=special))


def test_searches_for_values_that_are_in_order():
    interpolate = returning("np.interp(b, a, np.arange(len(a)))")

    def searches(a, values):
        return np.searchsorted(a, values), np.searchsorted(a, values, "right"), np.histogram(values, a[:-900:9])[0]

    a, values = np.sort(sample(shape=3000, special=True).round(1)), sample(shape=20_000, special=True).round(1)
    for each in values, np.sort(values), np.sort(values)[::-1].copy():
        check_kernel(searches, a, each)
        check_kernel(interpolate, a[np.isfinite(a)], each, rtol=1e-12)
