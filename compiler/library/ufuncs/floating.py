"""Rounding, classifying and taking apart floats."""

import numpy as np

from .. import primitives
from ..elementary import exact
from ..elementary.complex_functions import has_finite_parts, has_infinity
from ..elementary.floats import (
    INFINITY,
    NAN,
    at_least,
    at_most,
    choose,
    has_sign_bit,
    is_finite,
    is_infinite,
    is_nan,
    like,
    two_to,
    widened,
)
from ..primitives import Function, Scalar, Value, dtype_of, kind, make_complex, numpy_release, promote, select, ufunc
from ..times.scalars import is_time
from .operands import (
    is_whole,
    on_real,
    on_reals,
    operand,
    real_float,
    real_floats,
    require_integer,
    require_number,
    require_real,
)


def _to_whole(function: Function, x: Scalar) -> Scalar:
    require_real(x)
    return promote(x) if is_whole(x) else on_real(function, x)


@ufunc("numpy.floor")
def floor(x: Scalar) -> Scalar:
    return _to_whole(primitives.floor, x)


@ufunc("numpy.ceil")
def ceil(x: Scalar) -> Scalar:
    return _to_whole(primitives.ceil, x)


@ufunc("numpy.trunc", "numpy.fix")
def trunc(x: Scalar) -> Scalar:
    return _to_whole(primitives.trunc, x)


@ufunc("numpy.fabs")
def fabs(x: Scalar) -> Scalar:
    return on_real(primitives.fabs, x)


@ufunc("numpy.copysign")
def copysign(a: Value, b: Value) -> Value:
    return on_reals(primitives.copysign, a, b)


@ufunc("numpy.signbit")
def signbit(x: Scalar) -> Scalar:
    return has_sign_bit(widened(real_float(x)))


@ufunc("numpy.rint")
def rint(x: Scalar) -> Scalar:
    require_number(x)
    if kind(x) == "c":
        return make_complex(primitives.rint(promote(x.real)), primitives.rint(promote(x.imag)))
    return on_real(primitives.rint, x)


@ufunc("numpy.isnan")
def isnan(x: Value) -> Scalar:
    return is_nan(operand(x))


@ufunc("numpy.isinf")
def isinf(x: Scalar) -> Scalar:
    if is_time(x):
        return np.bool_(False)
    require_number(x)
    if is_whole(x):
        return np.bool_(False)
    return has_infinity(promote(x)) if kind(x) == "c" else is_infinite(widened(promote(x)))


@ufunc("numpy.isfinite")
def isfinite(x: Scalar) -> Scalar:
    if is_time(x):
        return ~np.isnat(x)
    require_number(x)
    if is_whole(x):
        return np.bool_(True)
    return has_finite_parts(promote(x)) if kind(x) == "c" else is_finite(widened(promote(x)))


def _step(x: Scalar, at_zero: Scalar) -> Scalar:
    return select(x == 0.0, at_zero, choose(x, x < 0.0, 0.0, choose(x, x > 0.0, 1.0, x)))


@ufunc("numpy.heaviside")
def heaviside(a: Scalar, b: Scalar) -> Scalar:
    return on_reals(_step, a, b)


@ufunc("numpy.modf")
def modf(x: Scalar) -> tuple[Scalar, Scalar]:
    x = real_float(x)
    fraction, whole = exact.modf(widened(x))
    return like(x, fraction), like(x, whole)


@ufunc("numpy.frexp")
def frexp(x: Scalar) -> tuple[Scalar, Scalar]:
    x = real_float(x)
    significand, exponent = exact.frexp(widened(x))
    return like(x, significand), exponent


@ufunc("numpy.ldexp")
def ldexp(x: Scalar, n: Scalar) -> Scalar:
    require_integer(n)
    x = real_float(x)
    return like(x, exact.ldexp(widened(x), n))


def _next_float16(x: Scalar, toward: Scalar) -> Scalar:
    """For float16 values held in float32. The next float32 lies in the gap to be crossed, and so tells its size."""
    start = at_least(at_most(x, 65536.0), -65536.0)
    probe = exact.nextafter(start, toward)
    gap = two_to(at_least(like(x, exact.frexp(probe)[1] - 11), -24.0))
    result = primitives.copysign(start + select(x < toward, gap, -gap), probe)
    return select(is_nan(probe), probe, select(x == toward, x if numpy_release() < 5 else toward, result))


@ufunc("numpy.nextafter")
def nextafter(a: Scalar, b: Scalar) -> Scalar:
    is_half = dtype_of(real_floats(a, b)[0]) == np.float16
    return on_reals(_next_float16, a, b) if is_half else on_reals(exact.nextafter, a, b)


@ufunc("numpy.spacing")
def spacing(x: Scalar) -> Scalar:
    x = real_float(x)
    # NumPy measures a float16 upward, and the others away from zero.
    toward = like(x, INFINITY) if dtype_of(x) == np.float16 else choose(x, x < 0.0, -INFINITY, INFINITY)
    return like(x, NAN) if isinf(x) else nextafter(x, toward) - x
