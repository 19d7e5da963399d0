"""cbrt and hypot."""

from ..derivatives.rules import at_origin, unknown
from ..primitives import Scalar, copysign, fabs, fma, kernel_math, rarely, rint, select, sqrt
from .floats import INFINITY, is_infinite, like, pick, polynomial, two_to
from .logarithm import bring_within_split, is_beyond_split, split_exponent
from .pairs import exact_product
from .tables.logarithm import CBRT

# The parabola through 2**(j / 3) at j = -1, 0 and 1.
_THIRDS = (1.0, 0.23311026195538673, 0.02681078793948648)
# (1 - e)**(-1/3) = 1 + e P(e)
_CBRT_SERIES = ((1 / 3, 2 / 9), (1 / 3, 2 / 9, 14 / 81, 35 / 243))


@kernel_math
def cbrt(x: Scalar) -> Scalar:
    if rarely(is_beyond_split(fabs(x)) & (x != 0.0)):
        return _cbrt_extreme(x)
    return select(x == 0.0, x, copysign(_cbrt_of_normal(fabs(x)), x))


def cbrt_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 1.0 / (3.0 * result * result)


def _cbrt_of_normal(x: Scalar) -> Scalar:
    k, scale = split_exponent(x)
    third = rint(k * (1 / 3))
    left = fma(third, -3.0, k)
    significand = x * scale
    reduced = significand * two_to(left)
    guess = polynomial(significand, CBRT) * polynomial(left, _THIRDS)
    square, square_low = exact_product(guess, guess)
    error = fma(-square_low, guess, fma(-square, guess, reduced)) / reduced
    return fma(guess * error, polynomial(error, pick(x, _CBRT_SERIES)), guess) * two_to(third)


@kernel_math
def _cbrt_extreme(x: Scalar) -> Scalar:
    if is_infinite(x):
        return x
    y, shift = bring_within_split(fabs(x))
    return copysign(_cbrt_of_normal(y) * two_to(shift / 3.0), x)


@kernel_math
def hypot(x: Scalar, y: Scalar) -> Scalar:
    # A fused sum would depend on the order of the arguments.
    total = x * x + y * y
    if rarely(~(total < INFINITY) | ((total < pick(x, (1e-30, 1e-290))) & (fabs(x) + fabs(y) > 0.0))):
        return _hypot_extreme(x, y)
    return sqrt(total)


def distance(x: Scalar, y: Scalar) -> Scalar:
    """`hypot`, as the user calls it."""
    return at_origin(hypot(x, y), lambda: unknown(x) + unknown(y))


def hypot_slopes(result: Scalar, x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    """Zero at the origin."""
    size = select(result == 0.0, like(x, 1.0), result)
    return x / size, y / size


@kernel_math
def _hypot_extreme(x: Scalar, y: Scalar) -> Scalar:
    if is_infinite(x) or is_infinite(y):
        return like(x, INFINITY)
    shift = like(x, pick(x, (90.0, 600.0)))
    scale = two_to(select(fabs(x) + fabs(y) < 1.0, shift, -shift))
    x, y = x * scale, y * scale
    return sqrt(x * x + y * y) / scale
