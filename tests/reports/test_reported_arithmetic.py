"""Arithmetic that compilers of numeric Python are known to get wrong."""

import numpy as np
import pytest

from support.arrays import sample
from support.compare import check_kernel
from support.source import returning


@pytest.mark.parametrize("expression", ["a[0] + b + 1", "a[0] - b", "a[0] // b", "a[0] % b", "a[0] >> b", "a[0] > -b"])
def test_a_python_int_keeps_a_uint64_exact(expression):
    check_kernel(returning(expression), np.array([2**64 - 99], np.uint64), 3)


@pytest.mark.parametrize("word", [np.uint8, np.int16, np.uint32, np.int32, np.uint64])
def test_a_hash_wraps_at_the_width_of_its_type(word):
    def scramble(data):
        state = word(101)
        for item in data:
            state = (state << word(5)) - state + item
            state ^= state >> word(3)
        return state

    check_kernel(scramble, sample(word, 50, special=True))


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex64"])
def test_a_literal_does_not_widen_a_narrow_float(dtype):
    def to_fahrenheit(celsius):
        one_by_one = np.zeros_like(celsius)
        for i, value in enumerate(celsius):
            one_by_one[i] = value + value * 0.5 + 32.1
        return one_by_one, celsius + celsius * 0.5 + 32.1

    check_kernel(to_fahrenheit, sample(dtype, 75))


def test_quotients_round_down_and_remainders_take_the_divisors_sign():
    function = returning("a // b, a % b")
    for a, b in [(11, 4), (12, 4), (6.25, 1.5), (0.9, 0.3), (3, 0), (3.0, 0.0)]:
        for signs in [(1, 1), (1, -1), (-1, 1), (-1, -1)]:
            check_kernel(function, signs[0] * a, signs[1] * b)


def test_each_kind_of_extreme_treats_nan_in_its_own_way():
    def extremes(a):
        whole = a.min(), np.max(a), a.argmin(), a.argmax(), np.nanmax(a), min(a), max(a)
        return whole, min(a[0], a[1]), max(a[0], a[1]), np.minimum(a[0], a[1]), np.fmax(a[0], a[1])

    for position in (0, 1, 2, 17, 36):
        values = sample()
        values[position] = np.nan
        check_kernel(extremes, values)


@pytest.mark.parametrize(
    "expression", ["a.sum()", "a.mean()", "a[::2].sum()", "(a * 2).sum()", "a.reshape(2, -1).sum(1)"]
)
def test_a_long_float32_sum_does_not_drift(expression):
    check_kernel(returning(expression, "a"), np.full(2**20, 0.7, np.float32), rtol=2e-6)
