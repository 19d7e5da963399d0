"""Polynomials as arrays of coefficients, highest power first."""

import operator

import numpy as np

from ..derivatives.rules import with_dropped
from ..linalg.singular_values import precision
from ..primitives import Array, Scalar, Value, counted, get, implements, kind, new_array, numpy_release, put, refuse
from ..reductions.lanes import as_array, flag
from ..sorting.searching import one_dimensional


def coefficients(p: Value) -> Array:
    return one_dimensional(np.atleast_1d(p), "a polynomial")


def padded(p: Array, length: int) -> Array:
    result = new_array((length,), p.dtype, True)
    result[length - len(p) :] = p
    return result


def aligned(a1: Value, a2: Value) -> tuple[Array, Array]:
    first, second = coefficients(a1), coefficients(a2)
    length = max(len(first), len(second))
    return padded(first, length), padded(second, length)


def without_leading_zeros(p: Array) -> Array:
    start = 0
    while start < len(p) and get(p, start) == 0:
        start += 1
    return p[start:]


@implements("numpy.polyadd")
def polyadd(a1: Value, a2: Value) -> Array:
    """The sum of two polynomials."""
    return np.add(*aligned(a1, a2))


@implements("numpy.polysub")
def polysub(a1: Value, a2: Value) -> Array:
    """The difference of two polynomials."""
    return np.subtract(*aligned(a1, a2))


@implements("numpy.polymul")
def polymul(a1: Value, a2: Value) -> Array:
    """The product of two polynomials."""

    def factor(given: Array) -> Array:
        kept = without_leading_zeros(given)
        return with_dropped(padded(kept, max(len(kept), 1)), given[: len(given) - len(kept)])

    return np.convolve(factor(coefficients(a1)), factor(coefficients(a2)))


@implements("numpy.polydiv")
def polydiv(u: Value, v: Value) -> tuple[Array, Array]:
    """The quotient and the remainder of two polynomials."""
    dividend, divisor = coefficients(u) + 0.0, coefficients(v) + 0.0
    dtype, steps = (dividend[0] + divisor[0]).dtype, len(dividend) - len(divisor) + 1
    scale, quotient, rest = 1.0 / divisor[0], np.zeros(max(steps, 1), dtype), dividend.astype(dtype)
    for step in range(steps):
        quotient[step] = scale * rest[step]
        rest[step : step + len(divisor)] -= quotient[step] * divisor
    start = 0
    while start < len(rest) - 1 and abs(rest[start]) <= 1e-8:
        start += 1
    return quotient, with_dropped(rest[start:], rest[max(steps, 0) : start])


@implements("numpy.polyder")
def polyder(p: Value, m: int = 1) -> Array:
    """The derivative of a polynomial, taken `m` times."""
    if m < 0:
        raise ValueError("Order of derivative must be positive (see polyint)")
    result = coefficients(p)
    if m == 0:
        return result
    result = result.astype(np.result_type(result, np.int64))
    for _ in counted(0, min(operator.index(m), len(result))):
        result = result[:-1] * np.arange(len(result) - 1, 0, -1)
    return result


@implements("numpy.roots")
def roots(p: Value) -> Array:
    """The roots of a polynomial."""
    whole = coefficients(p)
    given = without_leading_zeros(whole)
    inner = without_leading_zeros(given[::-1])[::-1]
    finish = lambda found: with_dropped(with_dropped(found, whole[: len(whole) - len(given)]), given[len(inner) :])
    inner, degree = inner if kind(inner) in "fc" else inner * 1.0, max(len(inner) - 1, 0)
    if degree == 0:
        return finish(np.zeros(max(len(given) - 1, 0)))
    companion = np.zeros((degree, degree), inner.dtype)
    for column in counted(0, degree):
        put(companion, (0, column), -get(inner, column + 1) / get(inner, 0))
        if column > 0:
            put(companion, (column, column - 1), 1)
    return finish(with_zeros(np.linalg.eigvals(companion), len(given) - 1, kind(inner) != "c"))


def with_zeros(values: Array, length: int, may_be_real: bool) -> Array:
    if kind(values) == "c" and numpy_release() >= 5 and may_be_real and np.all(values.imag == 0):
        return with_zeros(values.real, length, False)
    result = np.zeros(length, values.dtype)
    result[: len(values)] = values
    return result


@implements("numpy.polyfit")
def polyfit(
    x: Value, y: Value, deg: int, rcond: Scalar = None, full: bool = False, w: Value = None, cov: bool = False
) -> Value:
    """The polynomial of a degree that fits points best by least squares."""
    if flag(cov, "cov"):
        refuse("np.polyfit cannot give a covariance in a kernel", "use `full=True`, which gives the residuals")
    x, y, degree = one_dimensional(x, "x") + 0.0, as_array(y) + 0.0, int(deg)
    if degree < 0:
        raise ValueError("expected deg >= 0")
    if len(x) == 0 or y.ndim not in (1, 2) or len(x) != len(y):
        raise TypeError("expected a non-empty x, and a y of the same length with one or two dimensions")
    powers = np.ones((len(x), degree + 1), np.result_type(x, np.int64))
    for step in counted(0, degree):
        powers[:, degree - step - 1] = powers[:, degree - step] * x
    if w is not None:
        weights = one_dimensional(w, "w") + 0.0
        if len(weights) != len(y):
            raise TypeError("expected w and y to have the same length")
        powers *= weights[:, None]
        y *= weights if y.ndim == 1 else weights[:, None]
    ratio = len(x) * x.real.dtype.type(precision(x.dtype)) if rcond is None else rcond
    # Columns of equal length make the problem better conditioned.
    scale = np.sqrt((powers * powers).sum(0))
    scaled, residuals, rank, values = np.linalg.lstsq(powers / scale, y, ratio)
    fitted = scaled / (scale if y.ndim == 1 else scale[:, None])
    return (fitted, residuals, rank, values, ratio) if flag(full, "full") else fitted
