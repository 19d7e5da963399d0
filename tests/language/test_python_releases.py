"""What differs between releases of Python, where a kernel follows the one that is running."""

import itertools
import math

import numpy as np
import pytest

import kernbox as kb
from support.compare import assert_same, check_kernel
from support.source import returning

PARTS = (0.0, -0.0, 2.5, -1e300, math.inf, -math.inf, math.nan)
COMPLEXES = list(itertools.starmap(complex, itertools.product(PARTS, PARTS)))


@pytest.mark.parametrize(
    "items",
    [
        [0.1] * 10,
        [1e100, 1.0, -1e100],
        [1e308, 1e308, -1e308],
        [math.inf, 1.0],
        [-0.0],
        [],
        [1.0, 1e100, 1, -1e100],
        [3, 1e100, True, 1.0, -1e100],
        [1e100j, 1j, -1e100j, complex(0.1, -0.0)],
        [1e100, 1.0, -1e100, 1j, 1e100, 1, 1.0, -1e100],
        [1e100, 1.0, -1e100, np.float64(1e100), 1.0, -1e100],
        np.full(10, 0.1),
    ],
    ids=str,
)
def test_sum(items):
    check_kernel(sums, items)


def sums(items):
    # After a complex start, CPython 3.15.1 frees a float64 as if it were a float, and later floats come out as float64.
    kept = list(items)
    return sum(items), sum(items, -0.0), sum(items, True), sum(kept, complex(1, -0.0)), sum(x for x in items)


def test_sum_of_a_tuple_and_of_converted_elements():
    check_kernel(lambda a, b: sum((a, 1.0, b, 1, -a)), 1e100, 0.1)
    check_kernel(lambda a: (sum(float(x) for x in a), sum(x * x for x in a), sum(a.tolist())), np.full(30, 0.1))
    check_kernel(lambda a: sum([[x] for x in a], []), [0.1, 0.2])


def test_numbas_sum_is_plain_in_every_release():
    assert kb.njit(dialect="numba")(lambda a, b: sum((a, b, -a)))(1e100, 1.0) == 0.0


@pytest.mark.parametrize("expression", ["a + b, b + a, a - b, b - a, a * b, b * a", "a / b", "b / a"])
def test_a_complex_with_a_real(expression):
    function = returning(expression)
    for a, b in itertools.product(COMPLEXES, (*PARTS, 0, -3, True)):
        check_kernel(function, a, b)


@pytest.mark.parametrize("expression", ["a * b", "a / b"])
def test_two_complexes(expression):
    function = returning(expression)
    for a, b in itertools.product(COMPLEXES, COMPLEXES[::2]):
        check_kernel(function, a, b)


def test_a_whole_power_of_a_complex():
    function = returning("a ** b")
    for a, b in itertools.product(COMPLEXES, (-2, 1, 3)):
        check_kernel(function, a, b)


@pytest.mark.parametrize(
    "expression",
    [
        "a / b",
        "a // b",
        "a % b",
        "1.0 // b",
        "1.0 % b",
        "1j / b",
        "a / (b * 1j)",
        "0.0 ** -a",
        "0j ** -a",
        "0j ** (a * 1j)",
    ],
)
def test_the_message_of_a_division_by_zero(expression):
    function = returning(expression)
    with pytest.raises(ZeroDivisionError) as expected:
        function(1, 0)
    with pytest.raises(ZeroDivisionError) as actual:
        kb.njit(function)(1, 0)
    assert actual.value.args == expected.value.args


def test_numpys_complex_numbers_keep_their_rules():
    function = returning("a * b, a + b, b - a")
    check_kernel(function, np.complex128(math.inf, -0.0), 2.0)
    check_kernel(function, complex(math.inf, -0.0), np.float64(2.0))


def test_a_sandbox_follows_the_release_too():
    text = "Z = 1 - 0j\nS = sum([0.1] * 10)\ndef kernel(x): return Z, S, sum([x] * 10), complex(1e999, 1) * x\n"
    exec(text, names := {})
    assert_same(kb.Sandbox(compile_timeout=60).compile(text).kernel(0.1), names["kernel"](0.1))
