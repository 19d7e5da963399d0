"""Roots, exponentials, logarithms, and circular and hyperbolic functions."""

from .. import primitives
from ..elementary import (
    complex_functions,
    exponential,
    hyperbolic,
    inverse_trigonometric,
    logarithm,
    roots,
    trigonometric,
)
from ..elementary.floats import PI, is_infinite, like, pick
from ..elementary.tables.exponential import LN2, LOG2_E
from ..elementary.tables.logarithm import LOG10_E
from ..primitives import Scalar, Value, fabs, make_complex, select, ufunc
from .operands import on_number, on_real, on_reals


def _times_real(z: Scalar, factor: float) -> Scalar:
    return make_complex(z.real * factor, z.imag * factor)


def _complex_exp2(z: Scalar) -> Scalar:
    return complex_functions.complex_exp(_times_real(z, LN2[1][0]))


def _complex_expm1(z: Scalar) -> Scalar:
    half = trigonometric.sin(0.5 * z.imag)
    real = exponential.expm1(z.real) * trigonometric.cos(z.imag) - 2.0 * half * half
    return make_complex(real, exponential.exp(z.real) * trigonometric.sin(z.imag))


def _complex_log2(z: Scalar) -> Scalar:
    return _times_real(complex_functions.complex_log(z), LOG2_E[1][0])


def _complex_log10(z: Scalar) -> Scalar:
    return _times_real(complex_functions.complex_log(z), LOG10_E[1][0])


def _complex_log1p(z: Scalar) -> Scalar:
    return complex_functions.complex_log(make_complex(z.real + 1.0, z.imag))


def _log_of_sum(a: Scalar, b: Scalar) -> Scalar:
    return select(a > b, a, b) + logarithm.log1p(exponential.exp(_negative_gap(a, b)))


def _log_of_sum_slopes(result: Scalar, a: Scalar, b: Scalar) -> tuple[Scalar, Scalar]:
    return _share(a, b, exponential.exp), _share(b, a, exponential.exp)


def _log2_of_sum(a: Scalar, b: Scalar) -> Scalar:
    return select(a > b, a, b) + pick(a, LOG2_E)[0] * logarithm.log1p(exponential.exp2(_negative_gap(a, b)))


def _log2_of_sum_slopes(result: Scalar, a: Scalar, b: Scalar) -> tuple[Scalar, Scalar]:
    return _share(a, b, exponential.exp2), _share(b, a, exponential.exp2)


def _negative_gap(a: Scalar, b: Scalar) -> Scalar:
    """-|a - b|, which is zero for equal infinities too."""
    return select(a == b, like(a, 0.0), -fabs(a - b))


def _share(a: Scalar, b: Scalar, power: Value) -> Scalar:
    """That of the power of `a` in the sum of both powers. Equal infinities have half each."""
    gap = select((a == b) & is_infinite(a), like(a, 0.0), b - a)
    rest = power(select(gap < 0.0, gap, -gap))
    return select(gap < 0.0, like(a, 1.0), rest) / (1.0 + rest)


def _to_degrees(x: Scalar) -> Scalar:
    return x * (180.0 / like(x, PI))


def _to_radians(x: Scalar) -> Scalar:
    return x * (like(x, PI) / 180.0)


@ufunc("numpy.sqrt")
def sqrt(x: Scalar) -> Scalar:
    return on_number(primitives.sqrt, complex_functions.complex_sqrt, x)


@ufunc("numpy.cbrt")
def cbrt(x: Scalar) -> Scalar:
    return on_real(roots.cbrt, x)


@ufunc("numpy.hypot")
def hypot(a: Value, b: Value) -> Value:
    return on_reals(roots.distance, a, b)


@ufunc("numpy.exp")
def exp(x: Scalar) -> Scalar:
    return on_number(exponential.exp, complex_functions.complex_exp, x)


@ufunc("numpy.exp2")
def exp2(x: Scalar) -> Scalar:
    return on_number(exponential.exp2, _complex_exp2, x)


@ufunc("numpy.expm1")
def expm1(x: Scalar) -> Scalar:
    return on_number(exponential.expm1, _complex_expm1, x)


@ufunc("numpy.log")
def log(x: Scalar) -> Scalar:
    return on_number(logarithm.log, complex_functions.complex_log, x)


@ufunc("numpy.log2")
def log2(x: Scalar) -> Scalar:
    return on_number(logarithm.log2, _complex_log2, x)


@ufunc("numpy.log10")
def log10(x: Scalar) -> Scalar:
    return on_number(logarithm.log10, _complex_log10, x)


@ufunc("numpy.log1p")
def log1p(x: Scalar) -> Scalar:
    return on_number(logarithm.log1p, _complex_log1p, x)


@ufunc("numpy.logaddexp")
def logaddexp(a: Value, b: Value) -> Value:
    return on_reals(_log_of_sum, a, b)


@ufunc("numpy.logaddexp2")
def logaddexp2(a: Value, b: Value) -> Value:
    return on_reals(_log2_of_sum, a, b)


@ufunc("numpy.sin")
def sin(x: Scalar) -> Scalar:
    return on_number(trigonometric.sin, complex_functions.complex_sin, x)


@ufunc("numpy.cos")
def cos(x: Scalar) -> Scalar:
    return on_number(trigonometric.cos, complex_functions.complex_cos, x)


@ufunc("numpy.tan")
def tan(x: Scalar) -> Scalar:
    return on_number(trigonometric.tan, complex_functions.complex_tan, x)


@ufunc("numpy.arcsin", "numpy.asin")
def arcsin(x: Scalar) -> Scalar:
    return on_number(inverse_trigonometric.asin, complex_functions.complex_asin, x)


@ufunc("numpy.arccos", "numpy.acos")
def arccos(x: Scalar) -> Scalar:
    return on_number(inverse_trigonometric.acos, complex_functions.complex_acos, x)


@ufunc("numpy.arctan", "numpy.atan")
def arctan(x: Scalar) -> Scalar:
    return on_number(inverse_trigonometric.atan, complex_functions.complex_atan, x)


@ufunc("numpy.arctan2", "numpy.atan2")
def arctan2(a: Value, b: Value) -> Value:
    return on_reals(inverse_trigonometric.atan2, a, b)


@ufunc("numpy.sinh")
def sinh(x: Scalar) -> Scalar:
    return on_number(hyperbolic.sinh, complex_functions.complex_sinh, x)


@ufunc("numpy.cosh")
def cosh(x: Scalar) -> Scalar:
    return on_number(hyperbolic.cosh, complex_functions.complex_cosh, x)


@ufunc("numpy.tanh")
def tanh(x: Scalar) -> Scalar:
    return on_number(hyperbolic.tanh, complex_functions.complex_tanh, x)


@ufunc("numpy.arcsinh", "numpy.asinh")
def arcsinh(x: Scalar) -> Scalar:
    return on_number(hyperbolic.asinh, complex_functions.complex_asinh, x)


@ufunc("numpy.arccosh", "numpy.acosh")
def arccosh(x: Scalar) -> Scalar:
    return on_number(hyperbolic.acosh, complex_functions.complex_acosh, x)


@ufunc("numpy.arctanh", "numpy.atanh")
def arctanh(x: Scalar) -> Scalar:
    return on_number(hyperbolic.atanh, complex_functions.complex_atanh, x)


@ufunc("numpy.degrees", "numpy.rad2deg")
def degrees(x: Scalar) -> Scalar:
    return on_real(_to_degrees, x)


@ufunc("numpy.radians", "numpy.deg2rad")
def radians(x: Scalar) -> Scalar:
    return on_real(_to_radians, x)
