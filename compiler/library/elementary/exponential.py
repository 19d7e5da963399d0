"""exp, exp2 and expm1. Each writes its result as 2**k times a polynomial in what is left of the argument."""

from ..primitives import Scalar, fabs, fma, kernel_math, rarely, rint, select
from .floats import EXPONENT_ROUNDER, at_least, at_most, choose, pick, polynomial, scaled, two_to_rounded
from .tables.exponential import EXP, EXP2, EXPM1, LN2, LOG2_E

# Up to this magnitude 2**k is a normal number, and so is the result.
EXP_LIMIT = (87.0, 708.0)
_EXP2_LIMIT = (125.0, 1021.0)
# Beyond this magnitude the result is zero or infinite.
_EXP_END = (104.0, 746.0)
_EXP2_END = (151.0, 1076.0)


def reduce_by_ln2(x: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """`k + EXPONENT_ROUNDER`, `k` and the exact value of `x - k * high`, where `high` is the high part of log(2)."""
    rounded = fma(x, pick(x, LOG2_E)[0], pick(x, EXPONENT_ROUNDER))
    k = rounded - pick(x, EXPONENT_ROUNDER)
    return rounded, k, fma(k, -pick(x, LN2)[0], x)


def _exp_of_rest(k: Scalar, rest: Scalar) -> Scalar:
    r = fma(k, -pick(k, LN2)[1], rest)
    return fma(fma(polynomial(r, pick(r, EXP)), r, 1.0), r, 1.0)


def exp_within_limit(x: Scalar) -> Scalar:
    rounded, k, rest = reduce_by_ln2(x)
    return _exp_of_rest(k, rest) * two_to_rounded(rounded)


@kernel_math
def exp(x: Scalar) -> Scalar:
    outside = fabs(x) > pick(x, EXP_LIMIT)
    # Underflow to zero stays on the main path, since the tails of a Gaussian are full of it.
    if rarely(outside & (x > -pick(x, _EXP_END))):
        return exp_times_two_to(x, 0.0)
    return choose(x, outside, 0.0, exp_within_limit(x))


def exp_slopes(result: Scalar, x: Scalar) -> Scalar:
    return result


@kernel_math
def exp_times_two_to(x: Scalar, shift: Scalar) -> Scalar:
    """exp(x) * 2**shift for a small whole `shift`, with no overflow on the way. `x` is not far below underflow."""
    _, k, rest = reduce_by_ln2(at_most(x, pick(x, _EXP_END)))
    return scaled(_exp_of_rest(k, rest), k + shift)


def _exp2_of_rest(r: Scalar) -> Scalar:
    coefficients = pick(r, EXP2)
    return fma(fma(polynomial(r, coefficients[1:]), r, coefficients[0]), r, 1.0)


@kernel_math
def exp2(x: Scalar) -> Scalar:
    outside = fabs(x) > pick(x, _EXP2_LIMIT)
    if rarely(outside & (x > -pick(x, _EXP2_END))):
        return _exp2_extreme(x)
    rounded = x + pick(x, EXPONENT_ROUNDER)
    k = rounded - pick(x, EXPONENT_ROUNDER)
    return choose(x, outside, 0.0, _exp2_of_rest(x - k) * two_to_rounded(rounded))


def exp2_slopes(result: Scalar, x: Scalar) -> Scalar:
    return result * LN2[1][0]


@kernel_math
def _exp2_extreme(x: Scalar) -> Scalar:
    x = at_most(x, pick(x, _EXP2_END))
    return scaled(_exp2_of_rest(x - rint(x)), rint(x))


def expm1_parts(x: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """`head`, `scale` and `tail` of expm1(x) = head + scale * tail. The head is exact where the sum cancels."""
    rounded, k, rest = reduce_by_ln2(x)
    correction = k * -pick(x, LN2)[1]
    r = rest + correction
    coefficients = pick(x, EXPM1)
    tail = fma(r * r, fma(polynomial(r, coefficients[1:]), r, coefficients[0]), correction)
    scale = two_to_rounded(rounded)
    return fma(scale, rest, scale - 1.0), scale, tail


@kernel_math
def expm1(x: Scalar) -> Scalar:
    if rarely(x > pick(x, EXP_LIMIT)):
        return exp_times_two_to(x, 0.0)
    head, scale, tail = expm1_parts(at_least(x, -50.0))
    return select(x == 0.0, x, fma(scale, tail, head))


def expm1_slopes(result: Scalar, x: Scalar) -> Scalar:
    return exp(x)
