"""Logarithms. With x = 2**k (1 + f) and s = f / (2 + f), log(1 + f) is 2 atanh(s), a short series."""

from ..primitives import Scalar, fma, kernel_math, rarely, select
from .floats import (
    BIAS,
    EXPONENT_ROUNDER,
    FRACTION_BITS,
    INFINITY,
    NAN,
    ROUNDER,
    SMALLEST_NORMAL,
    from_bits,
    like,
    pick,
    polynomial,
    to_bits,
)
from .pairs import exact_sum
from .tables.exponential import LN2, LOG2_E
from .tables.logarithm import LOG, LOG10_2, LOG10_E

# The bits of 1 less those of sqrt(1/2). Adding them carries into the exponent from sqrt(2) up.
_CARRY = (0x3F800000 - 0x3F3504F3, 0x3FF0000000000000 - 0x3FE6A09E667F3BCD)
# Up to here 2**-k is a normal number.
LARGEST_SPLIT = (8e37, 4e307)
_TWO_TO_60 = 1152921504606846976.0


def split_exponent(x: Scalar) -> tuple[Scalar, Scalar]:
    """The whole float `k`, and 2**-k, which brings a positive normal `x` within a factor of sqrt(2) of 1."""
    field = (to_bits(x) + pick(x, _CARRY)) >> pick(x, FRACTION_BITS)
    k = from_bits(field | to_bits(like(x, pick(x, ROUNDER)))) - pick(x, EXPONENT_ROUNDER)
    return k, from_bits((2 * pick(x, BIAS) - field) << pick(x, FRACTION_BITS))


def is_beyond_split(x: Scalar) -> Scalar:
    return (x < pick(x, SMALLEST_NORMAL)) | (x > pick(x, LARGEST_SPLIT))


def bring_within_split(x: Scalar) -> tuple[Scalar, Scalar]:
    """`y` and `shift` of x = y * 2**shift, for a tiny or huge positive `x`."""
    if x < 1.0:
        return x * _TWO_TO_60, like(x, -60.0)
    return x / _TWO_TO_60, like(x, 60.0)


def _log1p_excess(f: Scalar, extra: Scalar) -> Scalar:
    """log(1 + f) - f + extra. The rounding of `s` touches only terms of third order."""
    s = f / (f + 2.0)
    z = s * s
    half = 0.5 * f
    return fma(-half, f, fma(s, fma(z, polynomial(z, pick(f, LOG)), half * f), extra))


def _natural(k: Scalar, f: Scalar, extra: Scalar) -> Scalar:
    return fma(k, pick(f, LN2)[0], f + _log1p_excess(f, extra))


def _in_base(k: Scalar, f: Scalar, base: int) -> Scalar:
    """The logarithm of 2**k (1 + f) in base 2, 10, or e for 0."""
    if base == 0:
        return _natural(k, f, k * pick(f, LN2)[1])
    excess = _log1p_excess(f, -0.0)
    if base == 2:
        high, low = pick(f, LOG2_E)
        return k + fma(f, high, fma(excess, high, f * low))
    high, low = pick(f, LOG10_E)
    two_high, two_low = pick(f, LOG10_2)
    return fma(k, two_high, fma(f, high, fma(excess, high, fma(f, low, k * two_low))))


def _logarithm(x: Scalar, base: int) -> Scalar:
    if rarely(is_beyond_split(x)):
        return _logarithm_extreme(x, base)
    k, scale = split_exponent(x)
    return _in_base(k, fma(x, scale, -1.0), base)


@kernel_math
def _logarithm_extreme(x: Scalar, base: int) -> Scalar:
    if x == 0.0:
        return like(x, -INFINITY)
    if x < 0.0:
        return like(x, NAN)
    if x == INFINITY:
        return x
    y, shift = bring_within_split(x)
    k, scale = split_exponent(y)
    return _in_base(k + shift, fma(y, scale, -1.0), base)


@kernel_math
def log(x: Scalar) -> Scalar:
    return _logarithm(x, 0)


def log_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 1.0 / x


@kernel_math
def log2(x: Scalar) -> Scalar:
    return _logarithm(x, 2)


def log2_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 1.4426950408889634 / x


@kernel_math
def log10(x: Scalar) -> Scalar:
    return _logarithm(x, 10)


def log10_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 0.4342944819032518 / x


@kernel_math
def log1p(x: Scalar) -> Scalar:
    if rarely((x <= -1.0) | (x > pick(x, LARGEST_SPLIT))):
        return _logarithm_extreme(x + 1.0, 0)
    k, scale = split_exponent(x + 1.0)
    # The rounded sum only chooses k. This takes f from x itself, so nothing of a small x is lost.
    f = fma(x, scale, scale - 1.0)
    return select(x == 0.0, x, _natural(k, f, k * pick(x, LN2)[1]))


def log1p_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 1.0 / (1.0 + x)


def log1p_of_sum(a: Scalar, b: Scalar) -> Scalar:
    """log(1 + a + b) without rounding the sum, which is not negative and is within the range of `split_exponent`."""
    high, low = exact_sum(a, b)
    k, scale = split_exponent(high + 1.0)
    f, lost = exact_sum(high * scale, scale - 1.0)
    # The slope 1 / (1 + f) is only needed to a few bits.
    extra = fma(low, scale, lost) * fma(f, f - 1.0, 1.0)
    return _natural(k, f, fma(k, pick(f, LN2)[1], extra))
