"""Functions of a complex128, with the special values and branch cuts of C's Annex G. They never raise.

The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions".
"""

from ..primitives import Scalar, copysign, fabs, fma, kernel_math, make_complex, sqrt
from .exact import ldexp
from .exponential import exp
from .extended import exp_parts
from .floats import INFINITY, NAN, PI, at_most, double, is_finite, is_infinite, is_nan
from .hyperbolic import asinh, cosh, sinh, tanh
from .inverse_trigonometric import atan2
from .logarithm import log, log1p
from .pairs import add, exact_product
from .roots import hypot
from .tables.exponential import LN2
from .trigonometric import cos, sin, tan

# Beyond this, 1 is nothing beside a square, and a square is close to overflow.
_LARGE = 1e150
_TWO_TO_54 = 18014398509481984.0


def from_parts(real: Scalar, imaginary: Scalar) -> Scalar:
    return make_complex(double(real), double(imaginary))


def has_nan(z: Scalar) -> Scalar:
    return is_nan(z.real) | is_nan(z.imag)


def has_infinity(z: Scalar) -> Scalar:
    return is_infinite(z.real) | is_infinite(z.imag)


def has_finite_parts(z: Scalar) -> Scalar:
    return is_finite(z.real) & is_finite(z.imag)


def _swapped(z: Scalar) -> Scalar:
    """i times the conjugate, which turns an odd circular function into its hyperbolic one and back."""
    return make_complex(z.imag, z.real)


@kernel_math
def complex_sqrt(z: Scalar) -> Scalar:
    x, y = z.real, z.imag
    if is_infinite(y):
        return from_parts(INFINITY, y)
    size = fabs(x) + fabs(y)
    if size == 0.0:
        return from_parts(0.0, y)
    root_of_scale = double(0.5 if size > 1e300 else _TWO_TO_54 if size < 1e-300 else 1.0)
    scale = root_of_scale * root_of_scale
    larger = sqrt(0.5 * (fabs(x * scale) + hypot(x * scale, y * scale))) / root_of_scale
    smaller = fabs(y) / (larger + larger)
    if x < 0.0:
        return from_parts(smaller, copysign(larger, y))
    return from_parts(larger, copysign(smaller, y))


def complex_sqrt_slopes(result: Scalar, z: Scalar) -> Scalar:
    return 0.5 / result


@kernel_math
def _times_huge_exp(x: Scalar, shift: int, real: Scalar, imaginary: Scalar) -> Scalar:
    """exp(x) * 2**shift times two parts, which may bring it back into range."""
    head, tail, k = exp_parts(at_most(x, 1500.0), double(0.0))
    growth = fma(head, tail, head) * _TWO_TO_54
    return from_parts(ldexp(real * growth, k + (shift - 54)), ldexp(imaginary * growth, k + (shift - 54)))


@kernel_math
def complex_exp(z: Scalar) -> Scalar:
    x, y = z.real, z.imag
    if is_infinite(x) and not is_finite(y):
        return from_parts(x, NAN) if x > 0.0 else from_parts(0.0, 0.0)
    size = exp(x)
    if y == 0.0:
        return from_parts(size, y)
    cosine, sine = cos(y), sin(y)
    if x > 709.0:
        return _times_huge_exp(x, 0, cosine, sine)
    return from_parts(size * cosine, size * sine)


def complex_exp_slopes(result: Scalar, z: Scalar) -> Scalar:
    return result


@kernel_math
def _log_of_modulus(x: Scalar, y: Scalar) -> Scalar:
    size = fabs(x) + fabs(y)
    shift = double(-2.0 if size > 1e300 else 54.0 if size < 1e-300 else 0.0)
    scale = double(0.25 if size > 1e300 else _TWO_TO_54 if size < 1e-300 else 1.0)
    modulus = hypot(x * scale, y * scale)
    if 0.7 < modulus < 1.5:
        larger, smaller = (x, y) if fabs(x) > fabs(y) else (y, x)
        excess = add(add(exact_product(larger, larger), (double(-1.0), double(0.0))), exact_product(smaller, smaller))
        return 0.5 * log1p(excess[0])
    return fma(shift, -LN2[1][0], log(modulus))


@kernel_math
def complex_log(z: Scalar) -> Scalar:
    return from_parts(_log_of_modulus(z.real, z.imag), atan2(z.imag, z.real))


def complex_log_slopes(result: Scalar, z: Scalar) -> Scalar:
    return 1.0 / z


@kernel_math
def complex_sinh(z: Scalar) -> Scalar:
    x, y = z.real, z.imag
    if not is_finite(y) and (x == 0.0 or is_infinite(x)):
        return from_parts(fabs(x), NAN)
    odd = sinh(x)
    if y == 0.0:
        return from_parts(odd, y)
    cosine, sine = cos(y), sin(y)
    if fabs(x) > 709.0:
        return _times_huge_exp(fabs(x), -1, cosine * copysign(double(1.0), x), sine)
    return from_parts(odd * cosine, cosh(x) * sine)


def complex_sinh_slopes(result: Scalar, z: Scalar) -> Scalar:
    return complex_cosh(z)


@kernel_math
def complex_cosh(z: Scalar) -> Scalar:
    x, y = z.real, z.imag
    if not is_finite(y) and (x == 0.0 or is_infinite(x)):
        return from_parts(NAN, 0.0) if x == 0.0 else from_parts(INFINITY, NAN)
    even, sign = cosh(x), copysign(double(1.0), x)
    if y == 0.0:
        return from_parts(even, y * sign)
    cosine, sine = cos(y), sin(y)
    if fabs(x) > 709.0:
        return _times_huge_exp(fabs(x), -1, cosine, sine * sign)
    return from_parts(even * cosine, sinh(x) * sine)


def complex_cosh_slopes(result: Scalar, z: Scalar) -> Scalar:
    return complex_sinh(z)


@kernel_math
def complex_tanh(z: Scalar) -> Scalar:
    x, y = z.real, z.imag
    if y == 0.0:
        return from_parts(tanh(x), y)
    if not is_finite(y):
        if is_infinite(x):
            return from_parts(copysign(double(1.0), x), 0.0)
        return from_parts(x if x == 0.0 else double(NAN), NAN)
    tangent = tan(y)
    secant_squared = fma(tangent, tangent, 1.0)
    if fabs(x) > 22.0:
        return from_parts(copysign(double(1.0), x), 4.0 * tangent / secant_squared * exp(-2.0 * fabs(x)))
    odd = sinh(x)
    divisor = fma(secant_squared * odd, odd, 1.0)
    return from_parts(secant_squared * sqrt(fma(odd, odd, 1.0)) * odd / divisor, tangent / divisor)


def complex_tanh_slopes(result: Scalar, z: Scalar) -> Scalar:
    return (1.0 - result) * (1.0 + result)


def complex_sin(z: Scalar) -> Scalar:
    return _swapped(complex_sinh(_swapped(z)))


def complex_cos(z: Scalar) -> Scalar:
    return complex_cosh(make_complex(-z.imag, z.real))


def complex_tan(z: Scalar) -> Scalar:
    return _swapped(complex_tanh(_swapped(z)))


@kernel_math
def _arcsine_parts(z: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """The real parts of asin(z) and acos(z), and the imaginary part of the first, which the second has negated."""
    x, y = z.real, z.imag
    if fabs(x) > _LARGE or fabs(y) > _LARGE:
        return atan2(x, fabs(y)), atan2(fabs(y), x), copysign(_log_of_modulus(x, y) + LN2[1][0], y)
    if x == 0.0:
        return x, double(PI / 2), asinh(y)
    below, above = complex_sqrt(from_parts(1.0 - x, -y)), complex_sqrt(from_parts(1.0 + x, y))
    return (
        atan2(x, below.real * above.real - below.imag * above.imag),
        2.0 * atan2(below.real, above.real),
        asinh(below.real * above.imag - below.imag * above.real),
    )


def complex_asin(z: Scalar) -> Scalar:
    real, _, imaginary = _arcsine_parts(z)
    return from_parts(real, imaginary)


def complex_asin_slopes(result: Scalar, z: Scalar) -> Scalar:
    return 1.0 / (complex_sqrt(1.0 - z) * complex_sqrt(1.0 + z))


def complex_acos(z: Scalar) -> Scalar:
    _, real, imaginary = _arcsine_parts(z)
    return from_parts(real, -imaginary)


def complex_acos_slopes(result: Scalar, z: Scalar) -> Scalar:
    return -complex_asin_slopes(result, z)


def complex_asinh(z: Scalar) -> Scalar:
    return _swapped(complex_asin(_swapped(z)))


def complex_acosh(z: Scalar) -> Scalar:
    _, angle, size = _arcsine_parts(z)
    return from_parts(fabs(size), copysign(angle, z.imag))


def complex_acosh_slopes(result: Scalar, z: Scalar) -> Scalar:
    return 1.0 / (complex_sqrt(z - 1.0) * complex_sqrt(z + 1.0))


@kernel_math
def complex_atanh(z: Scalar) -> Scalar:
    x, y = fabs(z.real), z.imag
    angle = 0.5 * atan2(y + y, fma(-y, y, (1.0 - x) * (1.0 + x)))
    if x > _LARGE or fabs(y) > _LARGE:
        half = hypot(0.5 * x, 0.5 * y)
        real = double(0.0) if is_infinite(half) else 0.25 * x / half / half
        if not is_nan(real):
            angle = y if is_nan(y) else copysign(double(PI / 2), y)
    elif x == 0.0:
        real = x
    elif x == 1.0 and fabs(y) < 1.0 / _LARGE:
        real = 0.5 * (LN2[1][0] - log(fabs(y)))
    else:
        real = 0.25 * log1p(4.0 * x / fma(y, y, (1.0 - x) * (1.0 - x)))
    return from_parts(copysign(real, z.real), angle)


def complex_atanh_slopes(result: Scalar, z: Scalar) -> Scalar:
    return 1.0 / ((1.0 - z) * (1.0 + z))


def complex_atan(z: Scalar) -> Scalar:
    return _swapped(complex_atanh(_swapped(z)))
