"""Every operator on every pair of scalar types, Python's and NumPy's."""

import itertools
import operator
import warnings

import numpy as np
import pytest

import kernbox as kb
from support.arrays import DTYPES, special_values
from support.compare import check_kernel, difference, run
from support.source import define, returning

TYPES = [bool, int, float, complex, *(np.dtype(name).type for name in DTYPES)]
BINARY = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv},
    **{"%": operator.mod, "**": operator.pow, "<<": operator.lshift, ">>": operator.rshift, "&": operator.and_},
    **{"|": operator.or_, "^": operator.xor, "<": operator.lt, "<=": operator.le, ">": operator.gt},
    **{">=": operator.ge, "==": operator.eq, "!=": operator.ne},
}
each_type = pytest.mark.parametrize("cls", TYPES, ids=lambda cls: f"{cls.__module__}.{cls.__name__}")


def values(cls):
    return special_values(cls).tolist() if cls.__module__ == "builtins" else list(special_values(cls))


def accepted(function, *classes):
    return not isinstance(run(function, [cls(1) for cls in classes]).error, TypeError)


def is_promised(symbol, a, b):
    """Leaves out the documented differences, and complex results whose inf and nan depend on fused rounding."""
    if type(a) in (bool, int) and type(b) in (bool, int) and symbol in ("**", "<<"):
        return symbol == "<<" and b < 0 or 0 <= b < 64 and abs(a) < 2**31
    if symbol == "**" and type(a) in (int, float) and type(b) is float:
        return a >= 0 or b.is_integer()
    if np.iscomplexobj(a) or np.iscomplexobj(b):
        if symbol in ("<", "<=", ">", ">="):
            # NumPy's scalars and its arrays order these differently.
            return not np.isnan(a + b)
        return symbol not in ("*", "/", "**") or all(1e-9 < abs(complex(x)) < 9 for x in (a, b))
    return True


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (ArithmeticError, ValueError) as error:
        return type(error)


@each_type
def test_binary_operators(cls):
    # One kernel holds all the operators for a pair of types, which is much quicker to compile than one for each.
    wrong = []
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        for other in TYPES:
            symbols = [symbol for symbol, function in BINARY.items() if accepted(function, cls, other)]
            results = "".join(f"(a {symbol} b if chosen == {n} else None), " for n, symbol in enumerate(symbols))
            kernel = kb.njit(returning(results, "a, b, chosen"))
            for (n, symbol), a, b in itertools.product(enumerate(symbols), values(cls), values(other)):
                if is_promised(symbol, a, b):
                    actual = outcome(lambda *arguments: kernel(*arguments)[arguments[2]], a, b, n)  # noqa: B023
                    wrong += filter(None, [disagreement(symbol, a, b, actual)])
    assert not wrong, "\n".join(wrong[:: len(wrong) // 30 + 1])


def disagreement(symbol, a, b, actual):
    expected = outcome(BINARY[symbol], a, b)
    if type(expected) is int and not -(2**63) <= expected < 2**63:
        return None
    if (
        type(actual) is type(expected)
        and actual == expected
        and (expected or not isinstance(expected, float | np.inexact))
    ):
        return None
    is_rounded = isinstance(expected, complex | np.complexfloating) and symbol in "*/" or symbol == "**"
    rtol = 64 * np.finfo(type(expected)).eps if is_rounded and isinstance(expected, float | complex | np.inexact) else 0
    return difference(actual, expected, f"{a!r} {symbol} {b!r}", rtol=rtol)


@each_type
def test_operators_that_python_rejects_are_refused(cls):
    rejected = [(symbol, other) for symbol in BINARY for other in TYPES if not accepted(BINARY[symbol], cls, other)]
    assert ("&", float) in rejected
    for symbol, other in rejected:
        with pytest.raises(TypeError):
            kb.njit(returning(f"a {symbol} b"))(cls(1), other(1))


@pytest.mark.parametrize("expression", ["-a", "+a", "~a", "not a", "a.real, a.imag", "bool(a)", "complex(a)"])
def test_unary_operators(expression):
    function = returning(expression, "a")
    for value in itertools.chain(*map(values, TYPES)):
        if not (type(value) is int and value == -(2**63)):
            check_kernel(function, value)


@each_type
def test_casts(cls):
    cast = define("def kernel(a):\n    return cls(a)\n", cls=cls)
    for value in itertools.chain(*map(values, TYPES)):
        if np.iscomplexobj(value) and np.dtype(cls).kind != "c":
            continue
        if np.dtype(cls).kind in "iu" and isinstance(value, float | np.floating):
            limits = np.iinfo(cls)
            if not limits.min <= float(value) < limits.max and (cls is not int or np.isfinite(value)):
                continue
        check_kernel(cast, value)


@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"])
def test_augmented_assignment(symbol):
    function = define(
        f"def kernel(a, b, x):\n    a {symbol}= b\n    x[1] {symbol}= b\n    x {symbol}= b\n    return a\n"
    )
    for dtype in ("int16", "float32"):
        check_kernel(function, 7, 2, np.array([3, 9, -4], dtype))


def test_chained_comparisons_and_short_circuits_evaluate_only_what_python_does():
    def function(a, i):
        return 0 <= i < len(a) > a[i], i < len(a) and a[i] > 0, i >= len(a) or a[i] > 0, 0 if i > 2 else 6 // (3 - i)

    for i in (0, 2, 3):
        assert check_kernel(function, np.array([1, -2, 5]), i)


def test_membership():
    def function(x, a):
        return x in (1, 2.5, 7), x not in range(0, 20, 3), x in a, x in ()

    for x in (1, 3, 7, -3):
        check_kernel(function, x, np.arange(6).reshape(2, 3))


def test_python_ints_are_compared_with_floats_and_divided_exactly():
    def function(a, b):
        return a == b, a < b, b >= a, a / 3, a / (2**53 + 1)

    for a, b in itertools.product((2**53 + 1, 2**63 - 1, -(2**63), 2**62 + 129), (2.0**53, 2.0**63, -(2.0**63))):
        check_kernel(function, a, b)


def test_quotients_round_down_and_remainders_take_the_divisors_sign():
    function = returning("a // b, a % b")
    for a, b in [(11, 4), (12, 4), (6.25, 1.5), (0.9, 0.3), (3, 0), (3.0, 0.0)]:
        for signs in [(1, 1), (1, -1), (-1, 1), (-1, -1)]:
            check_kernel(function, signs[0] * a, signs[1] * b)
