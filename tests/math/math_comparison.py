"""Awkward numbers, and the comparison of a compiled function with the original on them."""

import itertools
import math

import numpy as np
import pytest

import kernbox as kb

INF, NAN = math.inf, math.nan
INTEGERS = [0, 1, -1, 2, -2, 3, 7, -7, 20, 21, 33, 66, 127, -128]
FLOATS = [0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.3, 3.0, -7.0, 5.5, 1e-5, 100.0, 710.0, -800.0]
FLOATS += [1e-310, 1e308, -1e308, INF, -INF, NAN]
COMPLEXES = [
    complex(real, imaginary)
    for real in (0.0, -0.0, 1.0, -1.0, 2.0, 0.6, -3.0, 1e-310, 1e308, 710.0, INF, -INF, NAN)
    for imaginary in (0.0, -0.0, 1.0, -0.8, 2.5, 1e-200, -1e308, INF, -INF, NAN)
]


def scalars(dtype):
    """Awkward NumPy scalars of a type, with the ends of an integer's range."""
    dtype = np.dtype(dtype)
    values = {"b": [0, 1], "i": INTEGERS, "u": INTEGERS, "f": FLOATS, "c": COMPLEXES}[dtype.kind]
    with np.errstate(all="ignore"):
        converted = list(np.array(values).astype(dtype))
    if dtype.kind in "iu":
        converted += [dtype.type(np.iinfo(dtype).min), dtype.type(np.iinfo(dtype).max)]
    return converted


def combinations(values, count):
    return list(itertools.product(values, repeat=count))


def calling(function, count):
    """A plain function that passes its arguments on, for compiling a builtin."""

    def of_one(a):
        return function(a)

    def of_two(a, b):
        return function(a, b)

    def of_three(a, b, c):
        return function(a, b, c)

    return (of_one, of_two, of_three)[count - 1]


def outcome(function, arguments):
    try:
        with np.errstate(all="ignore"):
            return function(*arguments)
    except kb.CompileError:
        raise
    except TypeError:
        return TypeError
    except (ArithmeticError, ValueError) as error:
        return type(error)


def _floats_agree(got, expected, ulps, signed_zeros):
    if np.isnan(expected):
        return np.isnan(got)
    if got == expected:
        return not signed_zeros or np.signbit(got) == np.signbit(expected)
    return np.isfinite(expected) and abs(got - expected) <= ulps * np.spacing(abs(expected) / 2) * 2


def _complexes_agree(got, expected, ulps, signed_zeros):
    if np.isfinite(expected) and got != expected:
        size = max(abs(expected.real), abs(expected.imag))
        return abs(got - expected) <= 2 * ulps * np.spacing(size)
    # C leaves open the sign of an infinity beside a NaN, and of a zero beside a number that is not finite.
    if np.isnan(expected):
        got, expected = (complex(abs(z.real), abs(z.imag)) for z in (got, expected))
    signed_zeros = signed_zeros and np.isfinite(expected)
    return all(
        _floats_agree(a, b, ulps, signed_zeros) for a, b in ((got.real, expected.real), (got.imag, expected.imag))
    )


def agree(got, expected, ulps=0, signed_zeros=True):
    if isinstance(expected, type) or isinstance(got, type):
        return got is expected
    if isinstance(expected, tuple):
        return all(agree(a, b, ulps, signed_zeros) for a, b in zip(got, expected, strict=True))
    if isinstance(expected, np.ndarray):
        return got.shape == expected.shape and agree(tuple(got.flat), tuple(expected.flat), ulps, signed_zeros)
    if isinstance(got, np.generic) != isinstance(expected, np.generic):
        return False
    dtype = np.asarray(expected).dtype
    if np.asarray(got).dtype != dtype:
        return False
    with np.errstate(all="ignore"):
        if dtype.kind == "c":
            return _complexes_agree(got, expected, ulps, signed_zeros)
        return _floats_agree(got, expected, ulps, signed_zeros) if dtype.kind == "f" else got == expected


def assert_same(function, cases, ulps=0, signed_zeros=True, reference=None):
    """Compiled, the function gives the same values, types and classes of exception in every case."""
    kernel = kb.njit(function)
    differences = []
    for arguments in cases:
        expected = outcome(reference or function, arguments)
        if expected is TypeError:
            with pytest.raises(kb.CompileError):
                kernel(*arguments)
            break
        got = outcome(kernel, arguments)
        if not agree(got, expected, ulps, signed_zeros):
            differences.append((arguments, got, expected))
    assert not differences, f"{len(differences)} differ; arguments, got and expected: {differences[:4]}"
