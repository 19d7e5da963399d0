"""sin, cos and tan. Float32 is computed in float64, which costs less than carrying low parts."""

import numpy as np

from ..primitives import Scalar, bitcast, cast, fabs, fma, kernel_math, lookup, rarely, select
from .floats import INFINITY, NAN, PI, ROUNDER, double, flip_sign, from_bits, is_single, polynomial, to_bits
from .pairs import Pair, divide, multiply, ordered_sum
from .tables.trigonometric import COS, HALF_PI, HALF_PI_PARTS, SIN, SIN_SHORT, TWO_OVER_PI

# Up to here the count of quarter turns has at most 24 bits.
_LIMIT = 2.6e7
_SIN = 0
_COS = 1
_TAN = 2


def _reduce(x: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """An integer whose low bits count quarter turns, and the rest of the angle as a high and a low part."""
    rounded = fma(x, 2.0 / PI, ROUNDER[1])
    k = rounded - ROUNDER[1]
    first = fma(k, -HALF_PI_PARTS[0], x)
    high = fma(k, -HALF_PI_PARTS[1], first)
    return to_bits(rounded), high, fma(k, -HALF_PI_PARTS[2], fma(k, -HALF_PI_PARTS[1], first - high))


def _high_word(a: Scalar, b: Scalar) -> Scalar:
    """The upper 64 bits of the product of two uint64."""
    a_low, a_high, b_low, b_high = a & 0xFFFFFFFF, a >> 32, b & 0xFFFFFFFF, b >> 32
    middle = a_high * b_low + ((a_low * b_low) >> 32)
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (middle & 0xFFFFFFFF)) >> 32)


def _window(position: Scalar) -> Scalar:
    """64 bits of 2 / pi from a position in its table."""
    word, offset = position >> 6, position & 63
    following = lookup(TWO_OVER_PI, word + 1, np.uint64)
    return (lookup(TWO_OVER_PI, word, np.uint64) << offset) | ((following >> 1) >> (63 - offset))


def _reduce_huge(x: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """`_reduce` by Payne and Hanek's method: only the bits of 2 / pi that give less than a whole turn are used."""
    significand = (to_bits(x) & 0xFFFFFFFFFFFFF) | 0x10000000000000
    position = (to_bits(x) >> 52) - 1013
    middle = _window(position + 64)
    carried = _high_word(significand, _window(position + 128))
    lower = significand * middle + carried
    upper = significand * _window(position) + _high_word(significand, middle) + cast(lower < carried, np.uint64)
    # Together they hold quarter turns with 126 bits of fraction, which become three exact floats.
    quadrant = (upper + (1 << 61)) >> 62
    first = double(bitcast(upper - (quadrant << 62), np.int64) >> 11) / 2251799813685248.0
    second = double(((upper & 2047) << 42) | (lower >> 22)) * 4.930380657631324e-32
    high, low = ordered_sum(first, second)
    fraction = ordered_sum(high, fma(double(lower & 0x3FFFFF), 1.1754943508222875e-38, low))
    high, low = multiply(fraction, (double(HALF_PI[1][0]), double(HALF_PI[1][1])))
    high, low = ordered_sum(high, low)
    return quadrant, high, low


def sine_and_cosine(high: Scalar, low: Scalar) -> tuple[Pair, Pair]:
    """Both for an angle of at most pi / 4, each as a head and a tail that are yet to be added."""
    z = high * high
    half = -0.5 * high
    head = fma(half, high, 1.0)
    cosine_tail = fma(z * z, polynomial(z, COS), fma(-high, low, fma(half, high, 1.0 - head)))
    sine_tail = fma(high * z, fma(polynomial(z, SIN[1:]), z, SIN[0]), low * head)
    return (high, sine_tail), (head, cosine_tail)


def _from_reduced(x: Scalar, reduced: tuple[Scalar, Scalar, Scalar], function: int) -> Scalar:
    """The function of `x`, given its reduced magnitude."""
    quadrant, high, low = reduced
    sine, cosine = sine_and_cosine(high, low)
    even = (quadrant & 1) == 0
    if function == _SIN:
        return flip_sign(select(even, sine[0] + sine[1], cosine[0] + cosine[1]), (quadrant << 62) ^ to_bits(x))
    if function == _COS:
        return flip_sign(select(even, cosine[0] + cosine[1], sine[0] + sine[1]), (quadrant + 1) << 62)
    above = (select(even, sine[0], cosine[0]), select(even, sine[1], cosine[1]))
    below = (select(even, cosine[0], sine[0]), select(even, cosine[1], sine[1]))
    ratio = divide(above, below)
    return flip_sign(ratio[0] + ratio[1], (quadrant << 63) ^ to_bits(x))


def _short(x: Scalar, function: int) -> Scalar:
    """The sine or cosine of a float32 held in float64, from the nearest of its zeros."""
    if function == _SIN:
        rounded = fma(x, 1.0 / PI, ROUNDER[1])
        k = rounded - ROUNDER[1]
    else:
        rounded = fma(x, 1.0 / PI, 0.5) + ROUNDER[1]
        k = (rounded - ROUNDER[1]) - 0.5
    r = fma(k, -2.0 * HALF_PI[1][1], fma(k, -2.0 * HALF_PI[1][0], x))
    z = r * r
    return from_bits(to_bits(r * fma(z, polynomial(z, SIN_SHORT), 1.0)) ^ (to_bits(rounded) << 63))


def _circular(x: Scalar, function: int) -> Scalar:
    if rarely(fabs(x) > _LIMIT):
        return cast(_huge(double(x), function), np.float32) if is_single(x) else _huge(x, function)
    if not is_single(x):
        return _from_reduced(x, _reduce(fabs(x)), function)
    if function == _TAN:
        return cast(_short(double(x), _SIN) / _short(double(x), _COS), np.float32)
    return cast(_short(double(x), function), np.float32)


@kernel_math
def _huge(x: Scalar, function: int) -> Scalar:
    if fabs(x) == INFINITY:
        return double(NAN)
    return _from_reduced(x, _reduce_huge(fabs(x)), function)


@kernel_math
def sin(x: Scalar) -> Scalar:
    return _circular(x, _SIN)


def sin_slopes(result: Scalar, x: Scalar) -> Scalar:
    return cos(x)


@kernel_math
def cos(x: Scalar) -> Scalar:
    return _circular(x, _COS)


def cos_slopes(result: Scalar, x: Scalar) -> Scalar:
    return -sin(x)


@kernel_math
def tan(x: Scalar) -> Scalar:
    return _circular(x, _TAN)


def tan_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 1.0 + result * result
