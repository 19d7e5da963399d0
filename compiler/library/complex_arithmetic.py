"""The rules for Python's own complex numbers from 3.14, which are those of C's Annex G.

A real operand is no longer made complex first, and a product or quotient that is infinite or zero does not become NaN.
"""

from .elementary.complex_functions import has_finite_parts, has_infinity
from .elementary.floats import INFINITY, double, is_finite, is_infinite, is_nan
from .primitives import Scalar, copysign, fabs, implements, kernel_math, kind, make_complex, promote, rarely, select


def _is_lost(z: Scalar) -> Scalar:
    return is_nan(z.real) & is_nan(z.imag)


def _direction(z: Scalar) -> Scalar:
    """1 for each infinite part and 0 for any other, with its sign."""
    return make_complex(copysign(double(is_infinite(z.real)), z.real), copysign(double(is_infinite(z.imag)), z.imag))


def _without_nan(z: Scalar) -> Scalar:
    real, imaginary, zero = z.real, z.imag, double(0.0)
    return make_complex(select(is_nan(real), zero, real), select(is_nan(imaginary), zero, imaginary))


@kernel_math
def _recovered_product(a: Scalar, b: Scalar, product: Scalar) -> Scalar:
    overflows = has_infinity(make_complex(a.real * b.real, a.imag * b.imag))
    overflows |= has_infinity(make_complex(a.real * b.imag, a.imag * b.real))
    if not (has_infinity(a) | has_infinity(b) | overflows):
        return product
    first = _direction(a) if has_infinity(a) else _without_nan(a)
    again = first * (_direction(b) if has_infinity(b) else _without_nan(b))
    return make_complex(INFINITY * again.real, INFINITY * again.imag)


def product(a: Scalar, b: Scalar) -> Scalar:
    result = a * b
    return _recovered_product(a, b, result) if rarely(_is_lost(result)) else result


@kernel_math
def _recovered_quotient(a: Scalar, b: Scalar, quotient: Scalar) -> Scalar:
    if has_infinity(a) & has_finite_parts(b):
        a, scale = _direction(a), double(INFINITY)
    elif has_infinity(b) & has_finite_parts(a):
        b, scale = _direction(b), double(0.0)
    else:
        return quotient
    return make_complex(scale * (a.real * b.real + a.imag * b.imag), scale * (a.imag * b.real - a.real * b.imag))


def mended_quotient(a: Scalar, b: Scalar, quotient: Scalar) -> Scalar:
    return _recovered_quotient(a, b, quotient) if rarely(_is_lost(quotient)) else quotient


@implements("hook.annex_g_add")
def add(a: Scalar, b: Scalar) -> Scalar:
    return make_complex(double(a.real) + b.real, double(a.imag if kind(a) == "c" else b.imag))


@implements("hook.annex_g_subtract")
def subtract(a: Scalar, b: Scalar) -> Scalar:
    return make_complex(double(a.real) - b.real, double(a.imag if kind(a) == "c" else -b.imag))


@implements("hook.annex_g_multiply")
def multiply(a: Scalar, b: Scalar) -> Scalar:
    if kind(a) == kind(b):
        return product(promote(a), promote(b))
    z, x = (a, b) if kind(a) == "c" else (b, a)
    return make_complex(double(z.real) * x, double(z.imag) * x)


@implements("hook.annex_g_divide")
def divide(a: Scalar, b: Scalar) -> Scalar:
    if b == 0:
        raise ZeroDivisionError("division by zero")
    x, y = promote(a), promote(b)
    if kind(a) == "c":
        return make_complex(x.real / y, x.imag / y)
    flat = fabs(y.real) >= fabs(y.imag)
    larger, smaller = select(flat, y.real, y.imag), select(flat, y.imag, y.real)
    ratio = smaller / larger
    divisor = larger + smaller * ratio
    result = make_complex(select(flat, x, x * ratio) / divisor, select(flat, -x * ratio, -x) / divisor)
    if rarely(_is_lost(result)) and is_finite(x) and has_infinity(y):
        toward = _direction(y)
        return make_complex(0.0 * (x * toward.real), 0.0 * (-x * toward.imag))
    return result
