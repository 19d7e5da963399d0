"""Extremes, counts and bits of arrays that are long enough for host routines, or for a word at a time."""

import numpy as np
import pytest

from support.arrays import sample
from support.compare import check_kernel
from support.source import returning
from support.widths import check_every_width

EXTREMES = returning("a.max(), a.min(initial=1), a.argmax(), a.argmin(1), a.argmax(-1, keepdims=True), a.max(1)", "a")


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "uint64", "uint32", "int16", "uint8", "int8"])
def test_extremes(dtype):
    for shape in (1, 4097), (2, 66_001), (40, 131), (300, 17):
        for special in False, True:
            check_every_width(EXTREMES, sample(dtype, shape, special=special), zero_sign=False)


def test_the_first_extreme_or_nan_is_found_wherever_it_is():
    for place in 0, 15, 1023, 1024, 2040, 2050:
        for value in 9.0, np.nan:
            a = np.ones((1, 2051))
            a[0, place] = a[0, -1] = value
            check_every_width(EXTREMES, a)


def test_counts_and_positions_of_true_elements():
    counts = returning("np.count_nonzero(a), a.mean(), np.nonzero(a), np.flatnonzero(a), a.any(0), a.all(0)", "a")
    for shape in (3, 7), (5, 8), (2, 1003), (37, 301):
        for share in 0, 0.01, 0.5, 1:
            mask = np.random.default_rng(0).random(shape) < share
            check_every_width(counts, mask, exact_types=False)
    check_every_width(returning("np.nonzero(a)", "a"), sample("int8", 5000) * (sample(shape=5000) > 3.9))


@pytest.mark.parametrize("order", ["big", "little"])
def test_bits_are_packed_and_unpacked(order):
    bits = returning(f"np.packbits(a, -1, {order!r}), np.unpackbits(a, -1, bitorder={order!r}), np.packbits(a)", "a")
    for shape in (3, 0), (2, 7), (2, 8), (3, 203):
        check_kernel(bits, np.random.default_rng(0).choice(np.array([0, 0, 0, 1, 77, 128, 255], np.uint8), shape))
