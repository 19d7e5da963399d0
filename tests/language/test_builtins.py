"""The builtins on numbers, tuples and arrays."""

import math

import numpy as np
import pytest

from support.arrays import sample
from support.compare import check_kernel
from support.source import returning

NUMBERS = [
    7,
    -7,
    0,
    2.5,
    -3.5,
    -0.0,
    1234.5678,
    math.nan,
    math.inf,
    True,
    np.int8(-128),
    np.uint8(200),
    np.float32(2.5),
]


@pytest.mark.parametrize(
    "expression",
    [
        "abs(a)",
        "round(a)",
        "round(a, 2)",
        "round(a, -1)",
        "int(a)",
        "float(a)",
        "complex(a, a)",
        "divmod(a, 3)",
        "pow(a, 2)",
    ],
)
def test_of_one_number(expression):
    function = returning(expression, "a")
    for number in NUMBERS:
        check_kernel(function, number)


@pytest.mark.parametrize("expression", ["min(a, b)", "max(a, b)", "min(b, a, b)", "max((a, b))", "divmod(a, b)"])
def test_of_two_numbers(expression):
    function = returning(expression)
    for a, b in [
        (3, -4),
        (5, 0),
        (0.0, -0.0),
        (-0.0, 0.0),
        (math.nan, 1.0),
        (1.0, math.nan),
        (np.uint8(3), np.uint8(0)),
    ]:
        check_kernel(function, a, b)


def test_modular_power():
    function = returning("pow(a, b, m)", "a, b, m")
    for arguments in [
        (3, 200, 101),
        (-5, 3, 7),
        (5, 3, -7),
        (2**62, 2**40, 2**63 - 25),
        (4, 0, 1),
        (3, 2, 0),
        (3, -1, 7),
    ]:
        check_kernel(function, *arguments)


@pytest.mark.parametrize(
    "expression",
    [
        *("len(a)", "min(a)", "max(a)", "any(a)", "all(a)", "max(a, key=abs)", "min(a, key=lambda v: -v)"),
        *(
            "sum(a, 0.5)",
            "sum(v * v for v in a if v > 0) + 0.0",
            "max(a, default=np.float64(9))",
            "any(v > 3 for v in a)",
        ),
        *("sum(map(abs, a), 0.0)", "sum(filter(lambda v: v < 0, a), 0.0)"),
    ],
)
def test_of_a_sequence(expression):
    function = returning(expression, "a")
    for array in (sample(), sample(layout="reversed", special=True), sample(shape=0), np.zeros(1)):
        check_kernel(function, array)


def test_range():
    def function(start, stop, step):
        steps = range(start, stop, step)
        count = last = first = 0
        for i in steps:
            count, last = count + 1, i
        for i in reversed(steps):
            first = i
        return count, last, first, len(steps), steps.start, steps.step

    top = 2**63 - 1
    bounds = [(0, 10, 3), (10, 0, -3), (5, 5, 1), (5, 0, 1), (0, 5, -1), (0, 5, 0), (np.uint8(250), np.int8(9), -100)]
    for arguments in [*bounds, (top - 5, top, 4), (-top + 5, -top - 1, -4), (-top, top, top)]:
        check_kernel(function, *arguments)


def test_enumerate_zip_and_reversed_nest():
    def function(a, b):
        total = 0.0
        for i, (x, (j, y), k) in enumerate(zip(a, enumerate(reversed(b), 5), range(100, 0, -1)), start=-2):
            total += i * x - j * y + k
        return total

    for lengths in [(5, 9), (9, 5), (0, 3)]:
        check_kernel(function, *(sample(shape=length) for length in lengths))


def test_strict_zip():
    def function(a, b):
        for i, x in zip(range(len(a)), b, strict=True):
            a[i] = x

    for length in (3, 4, 5):
        check_kernel(function, np.zeros(4), np.ones(length))


def test_isinstance_decides_which_branch_is_compiled():
    def function(x):
        if x is None:
            return -1
        if isinstance(x, np.ndarray):
            return x[0]
        if isinstance(x, tuple):
            return len(x)
        return x, isinstance(x, int), isinstance(x, (float, complex)), isinstance(x, (np.integer, bool))

    for value in (None, np.ones(2), (1, 2), 1, True, 1.5, 2j, np.float64(1), np.float32(1), np.int64(1), np.True_):
        check_kernel(function, value)


def test_next():
    for array in (sample(), np.zeros(3)):
        check_kernel(lambda a: next(v for v in a if v > 3), array)


def test_map_needs_an_iterable():
    assert check_kernel(lambda: list(map(abs))) is None


def test_isinstance_takes_a_union():
    for value in (1, 1.5, 2j, np.int8(1)):
        check_kernel(lambda x: isinstance(x, int | float | np.integer), value)


@pytest.mark.parametrize("expression", ["int([a])", "int({a: 1})", "int({a})"])
def test_int_of_a_container_is_a_type_error(expression):
    check_kernel(returning(expression, "a"), 1)
