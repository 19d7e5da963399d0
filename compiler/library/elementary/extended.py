"""A float64 logarithm and exponential with about ten extra bits, for functions that magnify their error."""

import numpy as np

from ..primitives import Scalar, floor, fma, lookup
from .floats import EXPONENT_ROUNDER, ROUNDER, double, from_bits, polynomial, to_bits
from .pairs import Pair, ordered_sum
from .tables.exponential import LN2, LOG2_E
from .tables.extended import (
    EXP_SMALL,
    EXP_STEP_ERRORS,
    EXP_STEPS,
    LN2_SHORT,
    LOG_HIGHS,
    LOG_INVERSES,
    LOG_LOWS,
    LOG_ORIGIN,
    LOG_SMALL,
)


def log_pair(x: Scalar, shift: Scalar = -0.0) -> Pair:
    """log(x * 2**shift) to about 68 bits, for a positive normal `x` and a whole `shift`."""
    bits = to_bits(x) + (0x3FF0000000000000 - LOG_ORIGIN)
    k = from_bits((bits >> 52) | to_bits(double(ROUNDER[1]))) - EXPONENT_ROUNDER[1] + shift
    cell = (bits >> 45) & 127
    r = fma(from_bits((bits & 0xFFFFFFFFFFFFF) + LOG_ORIGIN), lookup(LOG_INVERSES, cell, np.float64), -1.0)
    linear, linear_low = ordered_sum(fma(k, LN2_SHORT[0], lookup(LOG_HIGHS, cell, np.float64)), r)
    half = -0.5 * r
    high = fma(half, r, linear)
    low = fma(half, r, linear - high) + (linear_low + fma(k, LN2_SHORT[1], lookup(LOG_LOWS, cell, np.float64)))
    return ordered_sum(high, fma(r * r * r, polynomial(r, LOG_SMALL), low))


def exp_parts(high: Scalar, low: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """`head`, `tail` and `k` of exp(high + low) = head * (1 + tail) * 2**k, to about 59 bits."""
    rounded = fma(high, 64.0 * LOG2_E[1][0], ROUNDER[1])
    steps = rounded - ROUNDER[1]
    r = fma(steps, -LN2[1][0] / 64.0, high) + fma(steps, -LN2[1][1] / 64.0, low)
    step = to_bits(rounded) & 63
    tail = fma(r * r, polynomial(r, EXP_SMALL), r + lookup(EXP_STEP_ERRORS, step, np.float64))
    return lookup(EXP_STEPS, step, np.float64), tail, floor(steps * 0.015625)


def exp_times(exponent: Pair, factor: Pair) -> tuple[Scalar, Scalar]:
    """`y` and `k` of exp(exponent) * factor = y * 2**k, with a single rounding that matters."""
    head, tail, k = exp_parts(exponent[0], exponent[1])
    return fma(head, factor[0], head * fma(factor[0] + factor[1], tail, factor[1])), k
