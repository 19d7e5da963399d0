"""`//`, `%`, `**`, and complex `/` and `abs`, against CPython and NumPy."""

import numpy as np
import pytest
from math_comparison import COMPLEXES, FLOATS, INTEGERS, assert_same, combinations, scalars

import kernbox as kb

INTEGER_TYPES = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
FLOAT_TYPES = [np.float16, np.float32, np.float64]
ORDINARY_COMPLEXES = [0j, 1 + 0j, -2 + 0j, 3 + 0j, 0.5 + 0j, 7 + 0j, 1j, 0.6 - 0.8j, -1.5 + 0.25j]


def floor_divide(a, b):
    return a // b


def remainder(a, b):
    return a % b


def power(a, b):
    return a**b


def divide(a, b):
    return a / b


def absolute(z):
    return abs(z)


def by_constants(a):
    return a // 1, a % 1, a // 8, a % 8, a // 7, a % 7, a // 100, a % 100


def by_negative_constants(a):
    return a // -8, a % -8, a // -7, a % -7, a % -1


@pytest.mark.parametrize("function", [floor_divide, remainder])
def test_division_of_python_numbers(function):
    assert_same(function, combinations([*INTEGERS, 2**63 - 1, 1 - 2**63], 2))
    assert_same(function, combinations(FLOATS, 2))


@pytest.mark.parametrize("dtype", INTEGER_TYPES + FLOAT_TYPES)
@pytest.mark.parametrize("function", [floor_divide, remainder])
def test_division_of_numpy_numbers(function, dtype):
    assert_same(function, combinations(scalars(dtype), 2))


@pytest.mark.parametrize("dtype", INTEGER_TYPES + FLOAT_TYPES)
def test_division_by_constants(dtype):
    assert_same(by_constants, combinations(scalars(dtype), 1))
    if np.dtype(dtype).kind != "u":
        assert_same(by_negative_constants, combinations(scalars(dtype), 1))


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
def test_integer_powers_wrap(dtype):
    def to_constants(a):
        return a**0, a**1, a**2, a**3, a**13, a**63, a**100

    assert_same(power, combinations(scalars(dtype), 2))
    assert_same(to_constants, combinations(scalars(dtype), 1))


def test_python_integer_powers():
    assert_same(power, [(3, 39), (-2, 63), (0, 0), (-1, 2**62 + 1)])
    assert repr(kb.njit(power)(2, -1)) == "0.5"
    checked = kb.njit(power, overflow="raise")
    assert checked(3, 39) == 3**39
    with pytest.raises(OverflowError):
        checked(3, 40)


def test_python_float_powers():
    def real_power(a, b):
        if -np.inf < a < 0 and np.isfinite(b) and b != round(b):
            raise ValueError
        return a**b

    assert_same(power, combinations(FLOATS, 2), ulps=1, reference=real_power)


@pytest.mark.parametrize("dtype", FLOAT_TYPES)
def test_numpy_float_powers(dtype):
    def to_constants(a):
        return a**0, a**1, a**2, a**3, a**4, a**7, a**16, a**17, a**-1, a**-2, a**-5, a**0.5, a**-0.5, a**2.5

    ordinary = list(np.random.default_rng(0).normal(size=200).astype(dtype))
    assert_same(power, combinations(scalars(dtype), 2), ulps=1)
    assert_same(to_constants, combinations(scalars(dtype) + ordinary, 1), ulps=1)


def test_constant_power_of_python_float_overflows():
    def square(a):
        return a**2

    def inverse_cube(a):
        return a**-3

    assert_same(square, combinations(FLOATS, 1), ulps=1)
    assert_same(inverse_cube, combinations(FLOATS, 1), ulps=1)


@pytest.mark.parametrize("flavour", [complex, np.complex64, np.complex128])
def test_complex_powers(flavour):
    assert_same(power, combinations([flavour(z) for z in ORDINARY_COMPLEXES], 2), ulps=8, signed_zeros=False)


@pytest.mark.parametrize("flavour", [complex, np.complex128])
def test_complex_division_gives_the_same_bits(flavour):
    random = np.random.default_rng(0)
    values = ORDINARY_COMPLEXES + [complex(*random.normal(size=2)) for _ in range(20)] + [1e300 + 1e300j]
    assert_same(divide, combinations([flavour(z) for z in values], 2))


def test_complex_absolute():
    assert_same(absolute, combinations([*COMPLEXES, 1.7e308 + 1.7e308j], 1), ulps=2)
    assert_same(absolute, combinations(scalars(np.complex64) + scalars(np.complex128), 1), ulps=2)
