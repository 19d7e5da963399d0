"""The documented differences from CPython, and the options that change the rules for numbers."""

import math
import warnings

import numpy as np
import pytest

import kernbox as kb
from support.arrays import sample
from support.compare import assert_same, check_kernel, compiled
from support.source import returning

TOP = 2**63 - 1
OVERFLOWS = [
    *[("a + b", TOP, 1), ("a - b", -TOP, 2), ("a * b", 2**32, 2**31), ("a * b", -TOP - 1, -1), ("-a", -TOP - 1, 0)],
    *[
        ("a // b", -TOP - 1, -1),
        ("a ** b", 3, 40),
        ("a << b", 1, 63),
        ("a << b", 3, 64),
    ],
]


@pytest.mark.parametrize(("expression", "a", "b"), OVERFLOWS)
def test_a_python_int_wraps_or_raises(expression, a, b):
    function = returning(expression)
    assert kb.njit(function, overflow="wrap")(a, b) == (function(a, b) + 2**63) % 2**64 - 2**63
    with pytest.raises(OverflowError):
        compiled(function, overflow="raise")(a, b)
    check_kernel(function, -2, 62, options={"overflow": "raise"})


def test_numpy_integers_wrap_even_when_python_ints_raise():
    check_kernel(returning("a * b"), np.int64(TOP), 3, options={"overflow": "raise"})


def test_an_argument_must_fit():
    with pytest.raises(OverflowError, match="`a`"):
        kb.njit(lambda a: a)(2**64)


def test_a_masked_hash_is_exact():
    def fnv(data):
        h = 0xCBF29CE484222325
        for byte in data:
            h = ((h ^ int(byte)) * 0x100000001B3) & 0xFFFFFFFFFFFFFFFF
        return h, h >> 60, h % 1000, h > 0, float(h)

    for length in range(6):
        check_kernel(fnv, np.arange(length, dtype=np.uint8))


def test_a_negative_integer_exponent():
    assert check_kernel(returning("a**-2", "a"), 4) == 0.0625


def total(values):
    result = 0
    for value in values:
        result += value
    return result


def test_a_narrow_accumulator_wraps_as_in_numpy_and_warns_once():
    kernel, pixels = kb.njit(total), np.array([200, 100], np.uint8)
    with pytest.warns(kb.KernelWarning, match="uint8") as caught:
        assert_same(kernel(pixels), np.uint8(44))
        kernel(pixels)
        kernel(pixels[::-1])
    assert [(warning.filename, warning.lineno - total.__code__.co_firstlineno) for warning in caught] in (
        [(__file__, line)] for line in (2, 3)
    )


def test_wide_or_deliberate_accumulators_do_not_warn():
    def deliberate(values):
        result = np.uint8(0)
        for value in values:
            result += value
        return result

    with warnings.catch_warnings(action="error"):
        assert kb.njit(total)(np.ones(3, np.int64)) == kb.njit(total)(np.ones(3, np.float32)) == 3
        assert kb.njit(deliberate)(np.ones(3, np.uint8)) == 3


def test_locals_fix_the_type_of_a_variable():
    pixels = np.array([200, 100], np.uint8)
    assert_same(kb.njit(locals={"result": kb.int32})(total)(pixels), np.int32(300))
    assert_same(kb.njit(locals={"result": kb.float32})(total)(np.array([0.1])), np.float32(0.1))


@pytest.mark.parametrize(
    ("expression", "a", "lenient"),
    [
        *[("1 / a", 0, math.inf), ("-1.0 / a", 0.0, -math.inf), ("7 // a", 0, 0), ("7.0 % a", 0.0, math.nan)],
        *[("math.sqrt(a)", -1.0, math.nan), ("math.log(a)", 0.0, -math.inf), ("math.exp(a)", 1e4, math.inf)],
    ],
)
def test_the_numpy_error_model_gives_values_where_python_raises(expression, a, lenient):
    function = returning(expression, "a")
    assert check_kernel(function, a) is None
    assert_same(kb.njit(error_model="numpy")(function)(a), lenient)


def test_floating_point_warnings_are_not_given():
    kernel = kb.njit(lambda a: (a / 0, np.log(-a), a * 1e308 * 10))
    with np.errstate(all="warn"), warnings.catch_warnings(action="error"):
        assert_same(kernel(np.float64(1)), tuple(np.array([np.inf, np.nan, np.inf])))


def test_a_loop_keeps_its_order_of_operations():
    values = np.random.default_rng(0).normal(size=1001) * 10.0 ** np.arange(-10, 10, 0.01)[:1001]
    check_kernel(total, values)
    check_kernel(total, values, options={"fastmath": True}, rtol=1e-12)


@pytest.mark.parametrize(
    "expression",
    [
        "abs(-a - 1)",
        "sum((a, a))",
        "divmod(-a - 1, -1)",
        "math.prod((a, 2))",
        "pow(a, 2)",
        "math.factorial(a % 2 + 20)",
    ],
)
def test_library_functions_of_python_ints_raise_on_overflow_too(expression):
    with pytest.raises(OverflowError):
        kb.njit(overflow="raise")(returning(expression, "a"))(TOP)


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
