"""asin, acos, atan and atan2. Each is a multiple of pi / 4 plus an odd polynomial in a number of at most 1/2."""

from ..primitives import Scalar, copysign, fabs, fma, kernel_math, rarely, select, sqrt
from .floats import INFINITY, choose, flip_sign, has_sign_bit, like, pick, polynomial, to_bits
from .roots import hypot
from .tables.trigonometric import ASIN, ATAN, HALF_PI


def _angle(quarters: Scalar, r: Scalar, z: Scalar, coefficients: tuple[Scalar, ...]) -> Scalar:
    """quarters * pi / 2 + r + r * z * P(z)"""
    high, low = pick(r, HALF_PI)
    head = fma(quarters, high, r)
    lost = fma(quarters, high, -head) + r
    return head + fma(r * z, polynomial(z, coefficients), fma(quarters, low, lost))


def _fold(x: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """Whether |x| is over 1/2, the square of the sine of half of acos|x| if so or else of x, and twice that sine."""
    outer = fabs(x) > 0.5
    z = select(outer, fma(fabs(x), -0.5, 0.5), x * x)
    return outer, z, sqrt(fma(fabs(x), -2.0, 2.0))


@kernel_math
def asin(x: Scalar) -> Scalar:
    outer, z, chord = _fold(x)
    return copysign(_angle(choose(x, outer, 1.0, 0.0), select(outer, -chord, fabs(x)), z, pick(x, ASIN)), x)


def asin_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 1.0 / sqrt((1.0 - x) * (1.0 + x))


@kernel_math
def acos(x: Scalar) -> Scalar:
    outer, z, chord = _fold(x)
    quarters = choose(x, outer, choose(x, x < 0.0, 2.0, 0.0), 1.0)
    return _angle(quarters, select(outer, copysign(chord, x), -x), z, pick(x, ASIN))


def acos_slopes(result: Scalar, x: Scalar) -> Scalar:
    return -asin_slopes(result, x)


def _nearest_diagonal(y: Scalar, x: Scalar) -> tuple[Scalar, Scalar]:
    """For a point in the first quadrant: 0, 1/2 or 1 quarter turns, and the tangent of the rest of its angle."""
    flat = y + y <= x
    steep = x + x < y
    above = select(flat, y, select(steep, -x, y - x))
    below = select(flat, x, select(steep, y, y + x))
    return choose(x, flat, 0.0, choose(x, steep, 1.0, 0.5)), above / below


@kernel_math
def atan(x: Scalar) -> Scalar:
    quarters, r = _nearest_diagonal(fabs(x), like(x, 1.0))
    return copysign(_angle(quarters, r, r * r, pick(x, ATAN)), x)


def atan_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 1.0 / (1.0 + x * x)


@kernel_math
def atan2(y: Scalar, x: Scalar) -> Scalar:
    size = fabs(x) + fabs(y)
    if rarely(size > pick(x, (1e38, 8e307))):
        return _atan2_huge(y, x)
    return _atan2_moderate(y, select(size == 0.0, copysign(like(x, 1.0), x), x))


def atan2_slopes(result: Scalar, y: Scalar, x: Scalar) -> tuple[Scalar, Scalar]:
    size = hypot(x, y)
    return x / size / size, -y / size / size


def _atan2_moderate(y: Scalar, x: Scalar) -> Scalar:
    quarters, r = _nearest_diagonal(fabs(y), fabs(x))
    quarters = select(has_sign_bit(x), 2.0 - quarters, quarters)
    return copysign(_angle(quarters, flip_sign(r, to_bits(x)), r * r, pick(x, ATAN)), y)


@kernel_math
def _atan2_huge(y: Scalar, x: Scalar) -> Scalar:
    if fabs(x) == INFINITY and fabs(y) == INFINITY:
        return _atan2_moderate(copysign(like(y, 1.0), y), copysign(like(x, 1.0), x))
    return _atan2_moderate(0.25 * y, 0.25 * x)
