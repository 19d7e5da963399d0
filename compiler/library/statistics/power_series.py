"""`numpy.polynomial.polynomial`: polynomials as arrays of coefficients, lowest power first."""

import operator

import numpy as np

from ..primitives import Array, Scalar, Value, counted, dtype_of, get, implements, is_array, is_number, kind, put
from ..reductions.lanes import require_kinds
from .polynomials import coefficients


@implements("numpy.polynomial.polyutils.trimseq")
def trimseq(seq: Value) -> Value:
    """A sequence without its last zeros. Its first item always stays."""
    length = len(seq)
    while length > 1 and seq[length - 1] == 0:
        length -= 1
    return seq[:length]


def as_floating(c: Value) -> Array:
    """A copy in which integers have become float64."""
    c = coefficients(c)
    return c.astype(dtype_of(c) if kind(c) in "fc" else np.float64)


def as_pair(c1: Value, c2: Value) -> tuple[Array, Array]:
    require_kinds(coefficients(c1), "iufc", "polynomial")
    require_kinds(coefficients(c2), "iufc", "polynomial")
    first, second = as_floating(c1), as_floating(c2)
    if len(first) == 0 or len(second) == 0:
        raise ValueError("Coefficient array is empty")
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
    """The polynomial `c`, which has one dimension, at `x`."""
    c, x = as_floating(c), x if is_array(x) or is_number(x) else np.asarray(x)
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
def polyint(c: Value, m: int = 1) -> Array:
    """The integral of a polynomial from 0, taken `m` times."""
    c = as_floating(c)
    for _ in counted(0, order_of(m)):
        if len(c) != 1 or c[0] != 0:
            integral = np.empty(len(c) + 1, c.dtype)
            integral[0] = c[0] * 0
            for place in counted(0, len(c)):
                put(integral, place + 1, get(c, place) / (place + 1))
            # NumPy subtracts the value at 0, which is NaN if a coefficient is not finite.
            integral[0] += 0 - polyval(0, integral)
            c = integral
    return c
