"""Real powers, as exp(y log x) with enough extra precision that a representable result is exact."""

import numpy as np

from ..primitives import Scalar, cast, fabs, fma, kernel_math, rarely, rint, select, static_range
from .extended import exp_parts, log_pair
from .floats import (
    EXPONENT_ROUNDER,
    INFINITY,
    NAN,
    SMALLEST_NORMAL,
    at_least,
    at_most,
    choose,
    double,
    has_sign_bit,
    is_finite,
    is_nan,
    is_single,
    like,
    pick,
    polynomial,
    scaled,
    to_bits,
    two_to,
    two_to_rounded,
)
from .logarithm import bring_within_split, log, split_exponent
from .pairs import Pair, exact_product, multiply, ordered_sum, times
from .tables.exponential import EXP2_SHORT, EXP2_TAIL, LN2, LOG2_E
from .tables.logarithm import LOG, LOG2_SHORT

# By the whole part of the exponent: within this factor of 1, a float32 base gives a normal result.
_SMALL_POWER_LIMITS = (1e37, 3e18, 2e12, 1.7e9)


@kernel_math
def power(x: Scalar, y: Scalar) -> Scalar:
    # A zero base is as common as black in an image, so it stays on the main path.
    vanishes = (to_bits(x) == 0) & (y > 0.0)
    if is_single(x):
        if rarely(~(((x > 0.0) & (x < INFINITY) & is_finite(y)) | vanishes)):
            return _power_extreme_single(x, y)
        return choose(x, vanishes, 0.0, _power_short(double(x), double(y)))
    high, low = times(log_pair(x), y)
    if rarely(~(((x >= SMALLEST_NORMAL[1]) & (x < INFINITY) & (fabs(high) < 708.0)) | vanishes)):
        return _power_extreme(x, y)
    head, tail, k = exp_parts(high, low)
    return choose(x, vanishes, 0.0, fma(head, tail, head) * two_to(k))


def power_slopes(result: Scalar, x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    # Neither a zero exponent nor a zero base makes the other's slope undefined.
    base, exponent = select(x == 0.0, like(x, 1.0), x), select((y == 0.0) & (x == 0.0), like(x, 1.0), y)
    return y * power(x, exponent - 1.0), result * log(base)


def _power_short(x: Scalar, y: Scalar) -> Scalar:
    """For float32 values held in float64, whose own precision and range are all that is needed."""
    k, scale = split_exponent(x)
    s = fma(x, scale, -1.0) / fma(x, scale, 1.0)
    exponent = at_least(at_most(y * fma(s, polynomial(s * s, LOG2_SHORT), k), 200.0), -200.0)
    rounded = exponent + EXPONENT_ROUNDER[1]
    r = exponent - (rounded - EXPONENT_ROUNDER[1])
    return fma(r, polynomial(r, EXP2_SHORT), 1.0) * two_to_rounded(rounded)


@kernel_math
def _power_extreme_single(x: Scalar, y: Scalar) -> Scalar:
    return cast(_power_extreme(double(x), double(y)), np.float32)


def small_power(x: Scalar, y: Scalar) -> Scalar:
    """x**y in float32, for a constant `y` of magnitude below 4. It magnifies errors too little to need float64."""
    limit = _SMALL_POWER_LIMITS[int(fabs(y))]
    vanishes = (to_bits(x) == 0) & (y > 0.0)
    if rarely(~(((x > 1.0 / limit) & (x < limit)) | vanishes)):
        return _power_extreme_single(x, y)
    rounded, r, low = _small_exponent(x, y)
    head = fma(r, LN2[0][0], 1.0)
    lost = fma(r, LN2[0][1], fma(r, LN2[0][0], 1.0 - head))
    whole = r + low
    tail = fma(whole * whole, polynomial(whole, EXP2_TAIL), fma(low, LN2[0][0], lost))
    return choose(x, vanishes, 0.0, (head + tail) * two_to_rounded(rounded))


def small_power_slopes(result: Scalar, x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    return y * power(x, y - 1.0), 0.0


def _small_exponent(x: Scalar, y: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """`n + EXPONENT_ROUNDER`, `r` and `low` of y log2(x) = n + r + low, where `n` is whole and `low` is below 0.02."""
    k, scale = split_exponent(x)
    f = fma(x, scale, -1.0)
    inverse = 1.0 / (f + 2.0)
    s = f * inverse
    s_low = fma(-s, f, fma(s, -2.0, f)) * inverse
    # Constants. The high part of `y` is so short that its product with `k`, less `n`, is exact.
    y_high = rint(y * 1048576.0) / 1048576.0
    factor = double(y) * LOG2_E[1][0]
    slope = like(x, 2.0 * factor)
    series = (2.0 * factor - double(slope), factor * LOG[0][0], factor * LOG[0][1], factor * LOG[0][2])

    linear, linear_low = exact_product(s, slope)
    rounded = fma(k, y_high, linear) + EXPONENT_ROUNDER[0]
    r, lost = ordered_sum(fma(k, y_high, EXPONENT_ROUNDER[0] - rounded), linear)
    return rounded, r, fma(s, polynomial(s * s, series), fma(s_low, slope, fma(k, y - y_high, linear_low + lost)))


@kernel_math
def _power_extreme(x: Scalar, y: Scalar) -> Scalar:
    if y == 0.0 or x == 1.0:
        return double(1.0)
    if is_nan(x) or is_nan(y):
        return x + y
    whole = rint(y) == y
    if x < 0.0 and is_finite(x) and not whole:
        return double(NAN)
    magnitude = _power_of_magnitude(fabs(x), y)
    return select(has_sign_bit(x) & whole & (rint(0.5 * y) != 0.5 * y), -magnitude, magnitude)


def _power_of_magnitude(x: Scalar, y: Scalar) -> Scalar:
    if x == 1.0:
        return x
    limit = choose(x, (x > 1.0) == (y > 0.0), INFINITY, 0.0)
    if x == 0.0 or x == INFINITY:
        return limit
    shift = double(0.0)
    if x < SMALLEST_NORMAL[1]:
        x, shift = bring_within_split(x)
    high, low = times(log_pair(x, shift), y)
    if fabs(high) > 750.0:
        return limit
    head, tail, k = exp_parts(high, low)
    return scaled(fma(head, tail, head), k)


def whole_power(x: Scalar, n: int) -> Scalar:
    """x**n for a constant `n` of magnitude 2 to 31."""
    if n == 3:
        return _cube(x)
    return cast(_plain_power(double(x), n), np.float32) if is_single(x) else _compensated_power(x, n)


def whole_power_slopes(result: Scalar, x: Scalar, n: int) -> tuple[Scalar, Scalar]:
    return n * (x * x if n == 3 else _plain_power(x, n - 1)), 0.0


def _cube(x: Scalar) -> Scalar:
    high, low = exact_product(x, x)
    # Beyond this the cube has overflowed, and the low part's product may have too, with the other sign.
    return fma(high, x, select(high < pick(x, (1e28, 1e210)), low * x, x))


def _plain_power(x: Scalar, n: int) -> Scalar:
    """For a float32 held in float64, where the products' rounding errors are too small to matter."""
    count = -n if n < 0 else n
    result = x
    for bit in static_range(3, -1, -1):
        if count >> bit > 1:
            result = result * result
            if (count >> bit) & 1 == 1:
                result = result * x
    return 1.0 / result if n < 0 else result


def _compensated_power(x: Scalar, n: int) -> Scalar:
    """The products' rounding errors are carried along, and put back within the last product."""
    count = -n if n < 0 else n
    base = 1.0 / x if n < 0 else x
    is_odd = count & 1 == 1
    high, low = _power_as_pair(base, count - 1 if is_odd else count >> 1)
    factor = base if is_odd else high
    if not is_odd:
        low = low + low
    if n < 0:
        # Each factor repeats the relative error of the inverse.
        low = fma(high, fma(-base, x, 1.0) * count, low)
    plain, correction = high * factor, low * factor
    # The correction means nothing beside a zero or an infinity.
    return select(fabs(correction) < fabs(plain), fma(high, factor, correction), plain)


def _power_as_pair(x: Scalar, count: int) -> Pair:
    result = (x, like(x, 0.0))
    for bit in static_range(3, -1, -1):
        if count >> bit > 1:
            result = exact_product(x, x) if count >> bit < 4 else multiply(result, result)
            if (count >> bit) & 1 == 1:
                result = times(result, x)
    return result
