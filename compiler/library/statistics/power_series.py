"""`numpy.polynomial.polynomial`: polynomials as arrays of coefficients, lowest power first."""

import operator

import numpy as np

from ..containers.arguments import lone
from ..derivatives.rules import with_dropped
from ..linalg.singular_values import precision
from ..primitives import (
    Array,
    Scalar,
    Value,
    counted,
    dtype_of,
    get,
    implements,
    is_array,
    is_number,
    kind,
    put,
    refuse,
)
from ..reductions.lanes import flag, require_kinds
from .polynomials import coefficients, with_zeros


@implements("numpy.polynomial.polyutils.trimseq")
def trimseq(seq: Value) -> Value:
    """A sequence without its last zeros. Its first item always stays."""
    length = len(seq)
    while length > 1 and seq[length - 1] == 0:
        length -= 1
    return with_dropped(seq[:length], seq[length:]) if is_array(seq) else seq[:length]


def as_floating(c: Value) -> Array:
    """A copy in which integers have become float64."""
    c = coefficients(c)
    return c.astype(dtype_of(c) if kind(c) in "fc" else np.float64)


def as_series(c: Value) -> Array:
    """`as_floating` of coefficients, of which there must be some."""
    require_kinds(coefficients(c), "iufc", "polynomial")
    if np.size(c) == 0:
        raise ValueError("Coefficient array is empty")
    return as_floating(c)


def as_pair(c1: Value, c2: Value) -> tuple[Array, Array]:
    first, second = as_series(c1), as_series(c2)
    dtype = np.result_type(first, second)
    return trimseq(first).astype(dtype), trimseq(second).astype(dtype)


def added(first: Array, second: Array) -> Array:
    longer, shorter = (first, second) if len(first) > len(second) else (second, first)
    longer[: len(shorter)] += shorter
    return trimseq(longer)


@implements("numpy.polynomial.polynomial.polyadd")
def polyadd(c1: Value, c2: Value) -> Array:
    """The sum of two polynomials."""
    return added(*as_pair(c1, c2))


@implements("numpy.polynomial.polynomial.polysub")
def polysub(c1: Value, c2: Value) -> Array:
    """The difference of two polynomials."""
    first, second = as_pair(c1, c2)
    return added(first, -second)


@implements("numpy.polynomial.polynomial.polymul")
def polymul(c1: Value, c2: Value) -> Array:
    """The product of two polynomials."""
    return trimseq(np.convolve(*as_pair(c1, c2)))


@implements("numpy.polynomial.polynomial.polydiv")
def polydiv(c1: Value, c2: Value) -> tuple[Array, Array]:
    """The quotient and the remainder of two polynomials."""
    rest, divisor = as_pair(c1, c2)
    degree, leading = len(divisor) - 1, divisor[-1]
    if leading == 0:
        raise ZeroDivisionError("the divisor is the zero polynomial")
    if len(rest) <= degree:
        return rest[:1] * 0, rest
    if degree == 0:
        return rest / leading, rest[:1] * 0
    lower = divisor[:degree] / leading
    for top in range(len(rest) - 1, degree - 1, -1):
        rest[top - degree : top] -= lower * rest[top]
    return rest[degree:] / leading, trimseq(rest[:degree])


@implements("numpy.polynomial.polynomial.polyval")
def polyval(x: Value, c: Value, tensor: bool = True) -> Value:
    """The polynomial `c`, or each of its columns, at `x`."""
    c, x = np.atleast_1d(c), x if is_array(x) or is_number(x) else np.asarray(x)
    c = c if kind(c) in "fc" else c + 0.0
    if c.ndim > 1 and is_array(x) and flag(tensor, "tensor"):
        c = c[(..., *(None,) * x.ndim)]
    # Over an array, NumPy's coefficients are arrays too. Either way they are not Python's numbers.
    total = c[-1] + x * 0
    for place in range(len(c) - 2, -1, -1):
        total = get(c, place) + total * x
    return total


def order_of(m: Scalar) -> int:
    if operator.index(m) < 0:
        raise ValueError("The order must be non-negative")
    return operator.index(m)


@implements("numpy.polynomial.polynomial.polyder")
def polyder(c: Value, m: int = 1, scl: Scalar = 1) -> Array:
    """The derivative of a polynomial, taken `m` times and scaled each time."""
    c = as_floating(c)
    if order_of(m) >= max(len(c), 1):
        return c[:1] * 0
    for _ in counted(0, order_of(m)):
        c *= scl
        c = c[1:]
        for place in counted(0, len(c)):
            put(c, place, (place + 1) * get(c, place))
    return c


@implements("numpy.polynomial.polynomial.polyint")
def polyint(c: Value, m: int = 1, k: Value = (), lbnd: Scalar = 0, scl: Scalar = 1) -> Array:
    """The integral of a polynomial, taken `m` times and scaled each time, with the values `k` at the lower bound."""
    c, constants = as_floating(c), coefficients(k)
    if len(constants) > order_of(m):
        raise ValueError("Too many integration constants")
    for step in counted(0, order_of(m)):
        c *= scl
        constant = constants[step] if step < len(constants) else constants.dtype.type(0)
        if len(c) == 1 and c[0] == 0:
            c[0] += constant
        else:
            integral = np.empty(len(c) + 1, c.dtype)
            integral[0] = c[0] * 0
            for place in counted(0, len(c)):
                put(integral, place + 1, get(c, place) / (place + 1))
            integral[0] += constant - polyval(lone(lbnd), integral)
            c = integral
    return c


@implements("numpy.polynomial.polynomial.polytrim")
def polytrim(c: Value, tol: Scalar = 0) -> Array:
    """A polynomial without the last coefficients that are this small."""
    if tol < 0:
        raise ValueError("tol must be non-negative")
    c = as_series(c)
    large = np.flatnonzero(np.abs(c) > tol)
    length = 0 if len(large) == 0 else large[-1] + 1
    # Within a tolerance, a coefficient stays dropped as it changes, so its slope is zero.
    return with_dropped(c[:1] * 0 if length == 0 else c[:length], c[length if tol == 0 else len(c) :])


@implements("numpy.polynomial.polynomial.polypow")
def polypow(c: Value, pow: Scalar, maxpower: Value = None) -> Array:
    """A polynomial to a whole power."""
    c, power = trimseq(as_series(c)), int(pow)
    if power != pow or power < 0:
        raise ValueError("Power must be a non-negative integer.")
    if maxpower is not None and power > maxpower:
        raise ValueError("Power is too large")
    result = np.ones(1, c.dtype) if power == 0 else c
    for _ in counted(1, power):
        result = np.convolve(result, c)
    return result


@implements("numpy.polynomial.polynomial.polyfromroots")
def polyfromroots(roots: Value) -> Array:
    """The polynomial with these roots, whose leading coefficient is 1."""
    if np.size(roots) == 0 and kind(coefficients(roots)) != "c":
        return np.ones(1)
    points = np.sort(as_series(roots)) * np.float64(1)
    result = np.ones(1, points.dtype)
    for point in points:
        result = np.convolve(result, np.array((-point, 1), points.dtype))
    return result


@implements("numpy.polynomial.polynomial.polyroots")
def polyroots(c: Value) -> Array:
    """The roots of a polynomial, in order."""
    c = trimseq(as_series(c))
    last_column = -c[:-1] / c[-1]
    if len(c) <= 2:
        return last_column
    companion = np.eye(len(c) - 1, k=-1, dtype=c.dtype)
    companion[:, -1] += last_column
    return with_zeros(np.sort(np.linalg.eigvals(companion)), len(companion), kind(c) != "c")


@implements("numpy.polynomial.polynomial.polyvander")
def polyvander(x: Value, deg: int) -> Array:
    """The powers of each element up to a degree, along a new last axis."""
    points = np.atleast_1d(x) + 0.0
    powers = np.empty((order_of(deg) + 1, *points.shape), points.dtype)
    powers[0] = points * 0 + 1
    for power in counted(1, len(powers)):
        powers[power] = points if power == 1 else powers[power - 1] * points
    return np.moveaxis(powers, 0, -1)


@implements("numpy.polynomial.polynomial.polyfit")
def polyfit(x: Value, y: Value, deg: int, rcond: Scalar = None, full: bool = False, w: Value = None) -> Array:
    """The polynomial of a degree that fits points best by least squares."""
    if flag(full, "full"):
        refuse("this `polyfit` takes no `full` in a kernel", "use `np.polyfit`, and reverse its coefficients")
    x, y, weights = np.asarray(x) + 0.0, np.asarray(y) + 0.0, None if w is None else np.asarray(w) + 0.0
    order_of(deg)
    if x.ndim != 1 or y.ndim not in (1, 2) or not 0 < len(x) == len(y) or (w is not None and weights.shape != x.shape):
        raise TypeError("expected a non-empty vector x, and a y and w of its length")
    powers = polyvander(x, deg)
    if weights is not None:
        powers, y = (powers.T * weights).T, (y.T * weights).T
    # Columns of equal length make the problem better conditioned.
    lengths = np.sqrt(np.square(np.abs(powers)).sum(0))
    lengths[lengths == 0] = 1
    ratio = len(x) * precision(x.dtype) if rcond is None else rcond
    return (np.linalg.lstsq(powers / lengths, y, ratio)[0].T / lengths).T
