"""Operations whose result is exact: remainders, exponents and neighbours."""

import numpy as np

from ..derivatives.rules import changing_as, is_differentiated, stopped
from ..primitives import (
    Scalar,
    cast,
    copysign,
    fabs,
    floor,
    fma,
    kernel_math,
    one_level_down,
    rarely,
    rint,
    select,
    trunc,
)
from .floats import (
    BIAS,
    FRACTION_BITS,
    INFINITY,
    NAN,
    SMALLEST_NORMAL,
    choose,
    double,
    from_bits,
    is_finite,
    is_nan,
    is_single,
    like,
    pick,
    scaled,
    to_bits,
    two_to,
)


def _reduce_once(x: Scalar, y: Scalar) -> Scalar:
    """x mod y for positive numbers whose quotient fits the significand. Rounding can make it too large by one."""
    rest = fma(-trunc(x / y), y, x)
    return select(rest < 0.0, rest + y, rest)


@kernel_math
def fmod(x: Scalar, y: Scalar) -> Scalar:
    if rarely((fabs(x) / fabs(y) > pick(x, (8e6, 4e15))) | (fabs(y) == INFINITY)):
        return like(x, _fmod_extreme(double(x), double(y)))
    return copysign(_reduce_once(fabs(x), fabs(y)), x)


def fmod_slopes(result: Scalar, x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    return 1.0, -rint((x - result) / y)


@kernel_math
def _fmod_extreme(x: Scalar, y: Scalar) -> Scalar:
    if y == 0.0 or not is_finite(x):
        return double(NAN)
    rest, divisor = fabs(x), fabs(y)
    while rest >= divisor:
        gap = frexp(rest)[1] - frexp(divisor)[1]
        rest = _reduce_once(rest, ldexp(divisor, gap - 50) if gap > 50 else divisor)
    return copysign(rest, x)


def floor_divmod(x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    """Python's `divmod` of floats, which is also NumPy's, with NumPy's results for a zero divisor."""
    rest = fmod(x, y)
    wraps = (rest != 0.0) & ((y < 0.0) != (rest < 0.0))
    nearly = (x - rest) / y - choose(x, wraps, 1.0, 0.0)
    whole = floor(nearly)
    whole = select(nearly - whole > 0.5, whole + 1.0, whole)
    whole = select(nearly == 0.0, copysign(like(x, 0.0), x / y), whole)
    signed = select(rest == 0.0, copysign(rest, y), select(wraps, rest + y, rest))
    rest = changing_as(signed, select(wraps, rest + y, rest)) if is_differentiated() else signed
    return select(y == 0.0, x / y, whole), rest


def frexp(x: Scalar) -> tuple[Scalar, Scalar]:
    """A significand from 1/2 up to 1 and an int32 exponent. Zero, infinity and NaN come back with 0."""
    if is_differentiated():
        fixed = stopped(x)
        exponent = one_level_down(lambda: frexp(fixed)[1])
        return ldexp(x, -exponent), exponent
    tiny = fabs(x) < pick(x, SMALLEST_NORMAL)
    bits = to_bits(fabs(select(tiny, x * 18446744073709551616.0, x)))
    shift, bias = pick(x, FRACTION_BITS), pick(x, BIAS)
    exponent = cast(bits >> shift, np.int32) - select(tiny, np.int32(bias + 63), np.int32(bias - 1))
    significand = copysign(from_bits((bits & ((1 << shift) - 1)) | ((bias - 1) << shift)), x)
    ordinary = is_finite(x) & (x != 0.0)
    return select(ordinary, significand, x), select(ordinary, exponent, np.int32(0))


def ldexp(x: Scalar, n: Scalar) -> Scalar:
    """x * 2**n for an integer of any type, rounded once."""
    if is_single(x):
        return like(x, double(x) * two_to(_clamped(double(n), 400.0)))
    significand, exponent = frexp(x)
    return scaled(significand, _clamped(double(n) + double(exponent), 1100.0))


def ldexp_slopes(result: Scalar, x: Scalar, n: Scalar) -> tuple[Scalar, Scalar]:
    return ldexp(like(x, 1.0), n), 0.0


def _clamped(x: Scalar, limit: float) -> Scalar:
    return choose(x, fabs(x) > limit, copysign(like(x, limit), x), x)


def modf(x: Scalar) -> tuple[Scalar, Scalar]:
    whole = trunc(x)
    fraction = copysign(choose(x, x == whole, 0.0, x - whole), x)
    return changing_as(fraction, x) if is_differentiated() else fraction, whole


def nextafter(x: Scalar, toward: Scalar) -> Scalar:
    bits = to_bits(x)
    neighbour = from_bits(select((x < toward) == (x > 0.0), bits + 1, bits - 1))
    neighbour = select(x == 0.0, copysign(from_bits(like(bits, 1)), toward), neighbour)
    return select(is_nan(x) | is_nan(toward), x + toward, select(x == toward, toward, neighbour))


def nextafter_slopes(result: Scalar, x: Scalar, toward: Scalar) -> tuple[Scalar, Scalar]:
    return 1.0, 0.0
