"""The hyperbolic functions and their inverses."""

from ..primitives import Scalar, copysign, fabs, fma, kernel_math, rarely, select, sqrt
from .exponential import EXP_LIMIT, exp_times_two_to, exp_within_limit, expm1_parts, reduce_by_ln2
from .floats import INFINITY, NAN, at_most, choose, like, pick, polynomial, two_to, two_to_rounded
from .logarithm import log, log1p_of_sum
from .roots import hypot
from .tables.exponential import COSH, LN2, SINH

# Up to here a square cannot overflow.
_SQUARE_LIMIT = (1e18, 1e150)


@kernel_math
def sinh(x: Scalar) -> Scalar:
    """The addition theorem on x = k log(2) + r, which needs no division and loses nothing near zero."""
    if rarely(fabs(x) > pick(x, EXP_LIMIT) - 1.0):
        return copysign(exp_times_two_to(fabs(x), -1.0), x)
    rounded, k, rest = reduce_by_ln2(fabs(x))
    correction = k * -pick(x, LN2)[1]
    r = rest + correction
    z = r * r
    rising, falling = two_to_rounded(rounded - 1.0), two_to(-1.0 - k)
    value, slope = rising - falling, rising + falling
    odd = fma(r * z, polynomial(z, pick(x, SINH)), correction)
    return copysign(fma(slope, rest, value) + fma(value * z, polynomial(z, pick(x, COSH)), slope * odd), x)


def sinh_slopes(result: Scalar, x: Scalar) -> Scalar:
    return cosh(x)


@kernel_math
def cosh(x: Scalar) -> Scalar:
    if rarely(fabs(x) > pick(x, EXP_LIMIT)):
        return exp_times_two_to(fabs(x), -1.0)
    rising = exp_within_limit(fabs(x))
    return fma(rising, 0.5, 0.5 / rising)


def cosh_slopes(result: Scalar, x: Scalar) -> Scalar:
    return sinh(x)


@kernel_math
def tanh(x: Scalar) -> Scalar:
    """e / (e + 2) for e = expm1(2 x). Below 0.6, one step on the residual takes back the roundings of both."""
    head, scale, tail = expm1_parts(2.0 * at_most(fabs(x), pick(x, (10.0, 20.0))))
    e = fma(scale, tail, head)
    inverse = 1.0 / (e + 2.0)
    ratio = e * inverse
    residual = fma(scale, tail, fma(-ratio, e, fma(ratio, -2.0, head)))
    return copysign(select(e > 3.0, fma(inverse, -2.0, 1.0), fma(residual, inverse, ratio)), x)


def tanh_slopes(result: Scalar, x: Scalar) -> Scalar:
    return (1.0 - result) * (1.0 + result)


@kernel_math
def _log_of_twice(x: Scalar) -> Scalar:
    return log(x) + pick(x, LN2)[0]


@kernel_math
def asinh(x: Scalar) -> Scalar:
    size = fabs(x)
    if rarely(size > pick(x, _SQUARE_LIMIT)):
        return copysign(_log_of_twice(size), x)
    return copysign(log1p_of_sum(size, x * x / (1.0 + sqrt(fma(x, x, 1.0)))), x)


def asinh_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 1.0 / hypot(x, like(x, 1.0))


@kernel_math
def acosh(x: Scalar) -> Scalar:
    if rarely(fabs(x) > pick(x, _SQUARE_LIMIT)):
        return _log_of_twice(x)
    return log1p_of_sum(x - 1.0, choose(x, x < 1.0, NAN, sqrt(fma(x, x, -1.0))))


def acosh_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 1.0 / (sqrt(x - 1.0) * sqrt(x + 1.0))


@kernel_math
def atanh(x: Scalar) -> Scalar:
    size = fabs(x)
    if rarely(size >= 1.0):
        return copysign(like(x, INFINITY), x) if size == 1.0 else like(x, NAN)
    twice = size + size
    return copysign(0.5 * log1p_of_sum(twice, twice * size / (1.0 - size)), x)


def atanh_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 1.0 / ((1.0 - x) * (1.0 + x))
