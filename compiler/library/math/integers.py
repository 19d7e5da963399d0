"""The integer functions of `math`. A result that does not fit 64 bits raises OverflowError."""

import numpy as np

from ..elementary.floats import at_most, double
from ..elementary.integers import common_divisor, magnitude
from ..primitives import Scalar, cast, fabs, implements, overflow, quotient, sqrt, to_python
from .arguments import integer


def _require_fit(fits: Scalar) -> None:
    if not fits:
        overflow()


def _require_wrapped_fit(wrapped: Scalar, estimate: Scalar) -> Scalar:
    """Wrapping moves a result by at least 2**64, far more than the error of the same operation on floats."""
    _require_fit(fabs(estimate - double(wrapped)) < 1e18)
    return to_python(wrapped)


def checked_product(a: Scalar, b: Scalar) -> Scalar:
    return _require_wrapped_fit(cast(a, np.int64) * cast(b, np.int64), double(a) * double(b))


def checked_sum(a: Scalar, b: Scalar) -> Scalar:
    return _require_wrapped_fit(cast(a, np.int64) + cast(b, np.int64), double(a) + double(b))


def _signed(n: Scalar) -> Scalar:
    _require_fit(n >> 63 == 0)
    return to_python(cast(n, np.int64))


def _count(n: Scalar) -> Scalar:
    if integer(n) < 0:
        raise ValueError("the argument must be a non-negative integer")
    return integer(n)


@implements("math.gcd")
def gcd(*integers: Scalar) -> Scalar:
    result = np.uint64(0)
    for n in integers:
        result = common_divisor(magnitude(integer(n)), result)
    return _signed(result)


@implements("math.lcm")
def lcm(*integers: Scalar) -> Scalar:
    for n in integers:
        if integer(n) == 0:
            return 0
    result = 1
    for n in integers:
        result = checked_product(quotient(result, gcd(result, n)), _signed(magnitude(integer(n))))
    return result


@implements("math.isqrt")
def isqrt(n: Scalar) -> Scalar:
    # Rounding n to a float can only carry the root up to the next integer.
    square = cast(_count(n), np.uint64)
    root = cast(at_most(sqrt(double(square)), 4294967295.0), np.uint64)
    return _signed(root - cast(root * root > square, np.uint64))


@implements("math.factorial")
def factorial(n: Scalar) -> Scalar:
    if integer(n) < 0:
        raise ValueError("factorial() not defined for negative values")
    return perm(n, n)


@implements("math.perm")
def perm(n: Scalar, k: Scalar = None) -> Scalar:
    total = _count(n)
    chosen = total if k is None else _count(k)
    if chosen > total:
        return 0
    result = 1
    for i in range(chosen):
        result = checked_product(result, total - i)
    return result


@implements("math.comb")
def comb(n: Scalar, k: Scalar) -> Scalar:
    total, chosen = _count(n), _count(k)
    if chosen > total:
        return 0
    result = 1
    for i in range(1, min(chosen, total - chosen) + 1):
        # Dividing first keeps every step within the result.
        shared = gcd(result, i)
        result = checked_product(quotient(result, shared), quotient(total - i + 1, quotient(i, shared)))
    return result
