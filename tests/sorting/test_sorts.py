"""Sorting and partitioning against NumPy's stable sort."""

import numpy as np
import pytest

import kernbox as kb
from support.arrays import DTYPES, FOREIGN_LAYOUTS, sample
from support.compare import assert_same, check_kernel, compiled
from support.tables import each_function, spread


def sorts(a):
    return np.sort(a), np.argsort(a, kind="stable")


@pytest.mark.parametrize("dtype", (*DTYPES, "float16"))
def test_every_dtype_and_length(dtype):
    for length in (0, 1, 2, 24, 25, 26, 100, 5000):
        for special in (False, True):
            check_kernel(sorts, sample(dtype, length, special=special), zero_sign=False)


def awkward_inputs():
    random, count = np.random.default_rng(0), 30_000
    ramp = np.arange(count)
    yield from (ramp, ramp[::-1].copy(), np.minimum(ramp, count - ramp), np.zeros(count, np.int64), ramp % 3 << 61)
    yield 1 << random.integers(0, 63, count)
    yield random.integers(-(2**63), 2**63, count) >> random.integers(0, 64, count)
    yield np.repeat(random.integers(0, 2**62, count // 25), 25) + random.integers(0, 99, count)
    yield np.exp(random.normal(size=count) * 150) * random.choice([-1, 1], count)
    yield np.copysign(np.where(ramp % 3 == 0, np.nan, ramp % 2), random.normal(size=count))


def test_awkward_distributions():
    for array in awkward_inputs():
        check_kernel(sorts, array, zero_sign=False)


def test_a_stable_sort_keeps_the_order_of_zeros():
    check_kernel(lambda a: (np.sort(a, kind="stable"), np.sort(a, stable=True)), np.array([0.0, -0.0, 1.0] * 20))


def test_default_argsort_is_stable():
    array = sample("int8", 500)
    assert_same(compiled(lambda a: a.argsort())(array), array.argsort(kind="stable"))


@each_function(
    lambda a: (np.sort(a, 0), np.sort(a, None), a.argsort(1, "stable"), np.argsort(a, None, stable=True)),
    lambda a: a.sort(),
    lambda a: a[::-1, 1:].sort(axis=0),
    lambda a: (np.lexsort((a, a != 0)), np.lexsort(a[:2], 0)),
    lambda a: np.sort(a, kind="bogus"),
)
def test_axes_and_layouts(function):
    others = (sample("int32", (3, 30, 2), layout) for layout in (*FOREIGN_LAYOUTS, "read-only"))
    for array in (*spread((3, 30, 2), ("uint8", "float64", "complex64")), *others):
        check_kernel(function, array, zero_sign=False)


def test_axis_known_at_run_time():
    for axis in (0, 1, -1):
        result = check_kernel(lambda a, axis: np.sort(a, axis), sample("int64", (3, 4, 5)), axis)
        assert result.flags.c_contiguous


def test_lexsort_with_keys_of_different_types():
    first, second = sample("int8", 200) // 8, sample("float32", 200).round()
    check_kernel(lambda a, b: np.lexsort((a, b)), first, second)
    check_kernel(lambda a, b: np.lexsort((a, b)), first, second[1:])


def partitions(a, kth):
    in_place = a.copy()
    in_place.partition(kth)
    return np.partition(a, kth), a[np.argpartition(a, kth)], in_place


def test_partition():
    short = (sample(dtype, length, special=True) for dtype in ("float64", "complex128") for length in (3, 26, 90))
    for array in (*awkward_inputs(), *short):
        expected = np.sort(array)
        for kth in (0, -1, len(array) // 3, np.array([2, len(array) // 2])):
            for result in compiled(partitions)(array, kth):
                pieces = np.split(result, np.sort(np.append(kth, np.add(kth, 1)) % len(array)))
                assert_same(np.concatenate([np.sort(piece) for piece in pieces]), expected, zero_sign=False)


def test_partition_checks_kth():
    for array, kth in ((np.ones(3), 3), (np.ones(3), -4), (np.ones(0), 0)):
        check_kernel(partitions, array, kth)
    with pytest.raises(kb.CompileError, match="kth"):
        compiled(partitions)(np.ones(3), 1.0)


def test_sort_complex():
    for dtype in ("int16", "int32", "float32", "complex64"):
        check_kernel(lambda a: np.sort_complex(a), sample(dtype, 9))
