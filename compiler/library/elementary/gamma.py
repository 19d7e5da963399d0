"""gamma and lgamma, by Stirling's series in pairs of float64.

An argument below 8 is first raised by the recurrence, and one below -18 is reflected. The logarithm at a
positive argument is common and needs less precision, so it has a shorter path.
"""

import numpy as np

from ..primitives import (
    Scalar,
    cast,
    copysign,
    fabs,
    floor,
    fma,
    kernel_math,
    lookup,
    rarely,
    rint,
    select,
    static_range,
)
from ..scipy.special.slopes import trigamma
from .extended import exp_times, log_pair
from .floats import INFINITY, NAN, PI, double, is_finite, like, polynomial, scaled, to_bits
from .logarithm import log
from .pairs import Pair, add, divide, exact_sum, multiply, ordered_sum, subtract, times
from .tables.gamma import EXPANSIONS, HALF_LOG_TAU, STIRLING
from .tables.trigonometric import HALF_PI
from .trigonometric import sine_and_cosine, tan

_REFLECT_BELOW = -18.0
# Below this magnitude gamma(x) rounds to 1 / x.
_TINY = 1e-20
# The Bernoulli numbers B(2k) over 2k.
_DIGAMMA = (1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132, -691 / 32760, 1 / 12)


def _pair(high: Scalar, low: Scalar = 0.0) -> Pair:
    return double(high), double(low)


def _log_of_pair(x: Pair) -> Pair:
    high, low = log_pair(fabs(x[0]))
    return high, low + x[1] / x[0]


def _stirling(x: Pair) -> Pair:
    """lgamma(x) for x of at least 8, as (x - 1/2) (log x - 1) - 1/2 + log(2 pi) / 2 + the series."""
    inverse = divide(_pair(1.0), x)
    w = inverse[0]
    first = divide(inverse, _pair(12.0))
    series = add(
        _pair(HALF_LOG_TAU[0] - 0.5, HALF_LOG_TAU[1]),
        (first[0], fma(w * w * w, polynomial(w * w, STIRLING), first[1])),
    )
    return add(multiply(add(x, _pair(-0.5)), add(_log_of_pair(x), _pair(-1.0))), series)


def _sine_over_pi(x: Scalar) -> Pair:
    """sin(pi x) / pi"""
    half_pi = _pair(HALF_PI[1][0], HALF_PI[1][1])
    quarters = rint(x + x)
    high, low = times(half_pi, x + x - quarters)
    sine, cosine = sine_and_cosine(high, low)
    quadrant = cast(quarters, np.int64)
    head, tail = sine if quadrant & 1 == 0 else cosine
    return times(divide(ordered_sum(head, tail), half_pi), double(0.5 if quadrant & 2 == 0 else -0.5))


def _decompose(x: Scalar) -> tuple[Pair, Pair]:
    """`exponent` and `divisor` of gamma(x) = exp(exponent) / divisor."""
    divisor = _pair(1.0)
    argument = _pair(fabs(x))
    if x < _REFLECT_BELOW:
        divisor = times(_sine_over_pi(x), -x)
    elif x < 8.0:
        argument = _pair(x)
        steps = double(0.0)
        while argument[0] < 8.0:
            divisor = multiply(divisor, argument)
            steps += 1.0
            argument = exact_sum(x, steps)
    high, low = _stirling(argument)
    return ((-high, -low) if x < _REFLECT_BELOW else (high, low)), divisor


@kernel_math
def gamma(x: Scalar) -> Scalar:
    return like(x, _gamma(double(x)))


def gamma_slopes(result: Scalar, x: Scalar) -> Scalar:
    return result * digamma(x)


def _gamma(x: Scalar) -> Scalar:
    if fabs(x) < _TINY:
        return 1.0 / x
    if not x < 172.0:
        return x * INFINITY
    if x < 0.0 and x == floor(x):
        return double(NAN)
    if x < -200.0:
        return copysign(double(0.0), _sine_over_pi(x)[0])
    exponent, divisor = _decompose(x)
    value, k = exp_times(exponent, divide(_pair(1.0), divisor))
    return scaled(value, k)


@kernel_math
def lgamma(x: Scalar) -> Scalar:
    return like(x, _lgamma(double(x)))


def lgamma_slopes(result: Scalar, x: Scalar) -> Scalar:
    return digamma(x)


def _lgamma(x: Scalar) -> Scalar:
    if rarely((x < _TINY) | (x == INFINITY)):
        return _lgamma_extreme(x)
    if x < 0.5 or not x < 8.0:
        high, low = log_pair(x)
        if x < 0.5:
            return (_lgamma_from_table(x + 1.0) - low) - high
        w = 1.0 / x
        series = fma(w, fma(w * w, polynomial(w * w, STIRLING), 1 / 12), HALF_LOG_TAU[0] - 0.5)
        return fma(x - 0.5, high - 1.0, fma(x - 0.5, low, series))
    return _lgamma_from_table(x)


def _lgamma_from_table(x: Scalar) -> Scalar:
    """For x from 1/2 to 8. Rounding it to four bits gives the row."""
    return _expansion(x, ((to_bits(x) + (1 << 48)) >> 49) - 1022 * 8)


def _expansion(x: Scalar, row: Scalar) -> Scalar:
    # Masked lanes of a vector hold anything.
    start = select(row < 62, row, np.uint64(0)) * 15
    entries = tuple(lookup(EXPANSIONS, start + i, np.float64) for i in static_range(15))
    point, value, value_low, slope, slope_low = entries[:5]
    step = x - point
    return fma(step, slope, value) + fma(step, fma(step, polynomial(step, entries[5:]), slope_low), value_low)


@kernel_math
def _lgamma_extreme(x: Scalar) -> Scalar:
    if not is_finite(x) or x == floor(x):
        return double(INFINITY)
    if fabs(x) < _TINY:
        return -log(fabs(x))
    exponent, divisor = _decompose(x)
    result = subtract(exponent, _log_of_pair(divisor))[0]
    if fabs(result) < 0.015625:
        # The terms cancel beside a zero. Below -2 there is one in each half of a unit.
        return _expansion(x, cast(floor(-2.0 * x) + 29.0, np.uint64))
    return result


@kernel_math
def digamma(x: Scalar) -> Scalar:
    """Within about 1e-15 of the greater of itself and 1, which suits a slope."""
    z = double(x)
    lifted = select(z > 0.0, z, 1.0 - z) + 10.0
    steps = double(0.0)
    for step in static_range(5):
        low = select(z > 0.0, z, 1.0 - z) + 2 * step
        steps += (1.0 + low / (low + 1.0)) / low
    square = 1.0 / (lifted * lifted)
    result = log(lifted) - 0.5 / lifted - square * polynomial(square, _DIGAMMA) - steps
    if rarely(z <= 0.0):
        result -= PI / tan(PI * (z - rint(z)))
    return like(x, result)


def digamma_slopes(result: Scalar, x: Scalar) -> Scalar:
    return trigamma(x)
