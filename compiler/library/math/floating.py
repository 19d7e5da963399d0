"""The functions of `math` that round, classify and take apart floats."""

import numpy as np

from .. import primitives
from ..elementary import exact
from ..elementary.floats import INFINITY, double, from_bits, is_finite, is_infinite, is_nan, to_bits
from ..primitives import Scalar, bitcast, cast, implements, is_python, rarely, select, to_python, unwrap
from .arguments import in_range, integer, is_integer, is_strict, real, reject, reject_overflow


def _is_python_integer(x: Scalar) -> bool:
    """CPython rounds any other number, even a NumPy integer, as a float."""
    return is_python(unwrap(x)) and is_integer(unwrap(x))


@implements("math.floor")
def floor(x: Scalar) -> Scalar:
    return int(x) if _is_python_integer(x) else int(primitives.floor(real(x)))


@implements("math.ceil")
def ceil(x: Scalar) -> Scalar:
    return int(x) if _is_python_integer(x) else int(primitives.ceil(real(x)))


@implements("math.trunc")
def trunc(x: Scalar) -> Scalar:
    return int(x) if _is_python_integer(x) else int(real(x))


@implements("math.fabs")
def fabs(x: Scalar) -> Scalar:
    return to_python(primitives.fabs(real(x)))


@implements("math.copysign")
def copysign(x: Scalar, y: Scalar) -> Scalar:
    return to_python(primitives.copysign(real(x), real(y)))


@implements("math.isnan")
def isnan(x: Scalar) -> Scalar:
    return to_python(is_nan(real(x)))


@implements("math.isinf")
def isinf(x: Scalar) -> Scalar:
    return to_python(is_infinite(real(x)))


@implements("math.isfinite")
def isfinite(x: Scalar) -> Scalar:
    return to_python(is_finite(real(x)))


def within_tolerance(a: Scalar, b: Scalar, finite: Scalar, rel_tol: Scalar, abs_tol: Scalar) -> Scalar:
    """`isclose` of two floats or two complex numbers, given whether both are finite."""
    relative, absolute = real(rel_tol), real(abs_tol)
    if relative < 0.0 or absolute < 0.0:
        raise ValueError("tolerances must be non-negative")
    gap = abs(a - b)
    return to_python(
        (a == b) | (finite & ((gap <= relative * abs(a)) | (gap <= relative * abs(b)) | (gap <= absolute)))
    )


@implements("math.isclose")
def isclose(a: Scalar, b: Scalar, *, rel_tol: Scalar = 1e-9, abs_tol: Scalar = 0.0) -> Scalar:
    return within_tolerance(real(a), real(b), is_finite(real(a)) & is_finite(real(b)), rel_tol, abs_tol)


@implements("math.fma")
def fma(x: Scalar, y: Scalar, z: Scalar) -> Scalar:
    x, y, z = real(x), real(y), real(z)
    result = primitives.fma(x, y, z)
    if is_strict() and rarely(~is_finite(result)):
        reject(is_nan(result) & ~(is_nan(x) | is_nan(y) | is_nan(z)))
        reject_overflow(is_finite(x) & is_finite(y) & is_finite(z))
    return to_python(result)


def _checked_fmod(x: Scalar, y: Scalar) -> Scalar:
    reject((is_infinite(x) & ~is_nan(y)) | ((y == 0.0) & ~is_nan(x)))
    return exact.fmod(x, y)


@implements("math.fmod")
def fmod(x: Scalar, y: Scalar) -> Scalar:
    return to_python(_checked_fmod(real(x), real(y)))


@implements("math.remainder")
def remainder(x: Scalar, y: Scalar) -> Scalar:
    size, divisor = primitives.fabs(real(x)), primitives.fabs(real(y))
    # Working modulo twice the divisor tells an even quotient from an odd one, which settles a tie.
    rest = _checked_fmod(size, divisor + divisor)
    odd = rest >= divisor
    rest = select(odd, rest - divisor, rest)
    complement = divisor - rest
    rest = select((rest > complement) | ((rest == complement) & odd), -complement, rest)
    return to_python(rest * primitives.copysign(double(1.0), real(x)))


@implements("math.modf")
def modf(x: Scalar) -> tuple[Scalar, Scalar]:
    fraction, whole = exact.modf(real(x))
    return to_python(fraction), to_python(whole)


@implements("math.frexp")
def frexp(x: Scalar) -> tuple[Scalar, Scalar]:
    significand, exponent = exact.frexp(real(x))
    return to_python(significand), to_python(exponent)


@implements("math.ldexp")
def ldexp(x: Scalar, i: Scalar) -> Scalar:
    return in_range(exact.ldexp(real(x), integer(i)), real(x))


def _rank(x: Scalar) -> Scalar:
    """A uint64 that counts floats in their order, with both zeros at 2**63."""
    magnitude = to_bits(primitives.fabs(x))
    return select(x < 0.0, 0x8000000000000000 - magnitude, 0x8000000000000000 + magnitude)


@implements("math.nextafter")
def nextafter(x: Scalar, y: Scalar, *, steps: Scalar = None) -> Scalar:
    x, y = real(x), real(y)
    if steps is None:
        return to_python(exact.nextafter(x, y))
    if integer(steps) < 0:
        raise ValueError("steps must be a non-negative integer")
    if steps == 0:
        return to_python(x)
    if is_nan(x) or is_nan(y):
        return to_python(x + y)
    count, start, end = cast(steps, np.uint64), _rank(x), _rank(y)
    if count >= select(x < y, end - start, start - end):
        return to_python(y)
    position = bitcast(select(x < y, start + count, start - count) ^ 0x8000000000000000, np.int64)
    magnitude = from_bits(bitcast(abs(position), np.uint64))
    return to_python(primitives.copysign(magnitude, select(position == 0, x, double(position))))


@implements("math.ulp")
def ulp(x: Scalar) -> Scalar:
    size = primitives.fabs(real(x))
    if not is_finite(size):
        return to_python(size)
    above = from_bits(to_bits(size) + 1)
    return to_python(size - from_bits(to_bits(size) - 1) if above == INFINITY else above - size)
