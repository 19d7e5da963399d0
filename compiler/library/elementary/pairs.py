"""Arithmetic on pairs of floats, high part first, whose sum has about twice the precision of one."""

from ..primitives import Scalar, fma

Pair = tuple[Scalar, Scalar]


def ordered_sum(larger: Scalar, smaller: Scalar) -> Pair:
    """The exact sum, when the first is zero or at least as large in magnitude."""
    high = larger + smaller
    return high, (larger - high) + smaller


def exact_sum(a: Scalar, b: Scalar) -> Pair:
    high = a + b
    from_b = high - a
    return high, (a - (high - from_b)) + (b - from_b)


def exact_product(a: Scalar, b: Scalar) -> Pair:
    high = a * b
    return high, fma(a, b, -high)


def add(a: Pair, b: Pair) -> Pair:
    high, low = exact_sum(a[0], b[0])
    return ordered_sum(high, low + (a[1] + b[1]))


def subtract(a: Pair, b: Pair) -> Pair:
    return add(a, (-b[0], -b[1]))


def multiply(a: Pair, b: Pair) -> Pair:
    high, low = exact_product(a[0], b[0])
    return high, fma(a[0], b[1], fma(a[1], b[0], low))


def times(a: Pair, b: Scalar) -> Pair:
    high, low = exact_product(a[0], b)
    return high, fma(a[1], b, low)


def divide(a: Pair, b: Pair) -> Pair:
    inverse = 1.0 / (b[0] + b[1])
    high = (a[0] + a[1]) * inverse
    return high, (fma(-high, b[0], a[0]) + fma(-high, b[1], a[1])) * inverse
