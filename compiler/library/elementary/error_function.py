"""erf and erfc."""

from ..primitives import Scalar, copysign, dtype_of, fabs, fma, kernel_math, lookup, select
from .exponential import exp
from .extended import exp_times
from .floats import ROUNDER, at_most, choose, double, is_single, like, pick, polynomial, scaled, to_bits
from .pairs import divide, exact_product, exact_sum, ordered_sum
from .tables.error_function import ERF_SLOPES, ERF_VALUES, ERFC


@kernel_math
def erf(x: Scalar) -> Scalar:
    """Taylor's series about the nearest multiple of 1/64, where the value and slope are tabulated."""
    size = fabs(x)
    rounder = pick(x, ROUNDER) / 64.0
    # This comparison also sends NaN to the last entry.
    rounded = choose(x, size < 6.0, size, 6.0) + rounder
    centre = rounded - rounder
    step = at_most(size, 6.0) - centre
    index = to_bits(rounded) & 511
    rise = fma(step, _slope_change(centre * step, step * step), step)
    return copysign(fma(lookup(ERF_SLOPES, index, dtype_of(x)), rise, lookup(ERF_VALUES, index, dtype_of(x))), x)


def erf_slopes(result: Scalar, x: Scalar) -> Scalar:
    return 1.1283791670955126 * exp(-x * x)


def _slope_change(u: Scalar, v: Scalar) -> Scalar:
    """The mean of exp(-2 u t - v t**2) - 1 for t from 0 to 1."""
    if is_single(u):
        return fma(u, fma(u, 2 / 3, -1.0), v * (-1 / 3))
    without_v = polynomial(u, (-1.0, 2 / 3, -1 / 3, 2 / 15, -2 / 45, 4 / 315))
    with_v = polynomial(u, (-1 / 3, 1 / 2, -2 / 5, 2 / 9, -2 / 21))
    with_v_squared = fma(v, -1 / 42, polynomial(u, (1 / 10, -1 / 6, 1 / 7)))
    return fma(u, without_v, v * fma(v, with_v_squared, with_v))


@kernel_math
def erfc(x: Scalar) -> Scalar:
    """exp(-x**2) / (1 + 2 x) times a factor that stays near 1."""
    size = at_most(fabs(double(x)), 27.5)
    w = size / (size + 3.0)
    excess = w * polynomial(fma(w, 2.0, -1.0), ERFC)
    factor = divide(ordered_sum(double(1.0), excess), exact_sum(double(1.0), size + size))
    value, k = exp_times(exact_product(-size, size), factor)
    tail = scaled(value, k)
    return like(x, select(x < 0.0, 2.0 - tail, tail))


def erfc_slopes(result: Scalar, x: Scalar) -> Scalar:
    return -erf_slopes(result, x)
