"""The transcendental functions of `math`, and its constants."""

# mypy: disable-error-code="misc, prop-decorator"

from ..arithmetic import float_power
from ..elementary import (
    error_function,
    exponential,
    hyperbolic,
    inverse_trigonometric,
    logarithm,
    roots,
    trigonometric,
)
from ..elementary.floats import INFINITY, NAN, PI, is_finite, is_infinite, is_nan
from ..elementary.gamma import gamma as gamma_core
from ..elementary.gamma import lgamma as lgamma_core
from ..primitives import Scalar, fabs, floor, implements, rarely, to_python
from ..primitives import sqrt as square_root
from .arguments import in_range, is_strict, real, reject, reject_overflow


@implements("math.pi", "cmath.pi", "numpy.pi")
@property
def pi() -> float:
    return PI


@implements("math.tau", "cmath.tau")
@property
def tau() -> float:
    return 2.0 * PI


@implements("math.e", "cmath.e", "numpy.e")
@property
def e() -> float:
    return 2.718281828459045


@implements("math.inf", "cmath.inf", "numpy.inf")
@property
def inf() -> float:
    return INFINITY


@implements("math.nan", "cmath.nan", "numpy.nan")
@property
def nan() -> float:
    return NAN


@implements("numpy.euler_gamma")
@property
def euler_gamma() -> float:
    return 0.5772156649015329


@implements("math.sqrt")
def sqrt(x: Scalar) -> Scalar:
    reject(real(x) < 0.0)
    return to_python(square_root(real(x)))


@implements("math.cbrt")
def cbrt(x: Scalar) -> Scalar:
    return to_python(roots.cbrt(real(x)))


@implements("math.exp")
def exp(x: Scalar) -> Scalar:
    return in_range(exponential.exp(real(x)), real(x))


@implements("math.exp2")
def exp2(x: Scalar) -> Scalar:
    return in_range(exponential.exp2(real(x)), real(x))


@implements("math.expm1")
def expm1(x: Scalar) -> Scalar:
    return in_range(exponential.expm1(real(x)), real(x))


@implements("math.log")
def log(x: Scalar, base: Scalar = None) -> Scalar:
    if base is None:
        return _natural_log(x)
    return _natural_log(x) / _natural_log(base)


def _natural_log(x: Scalar) -> Scalar:
    reject(real(x) <= 0.0)
    return to_python(logarithm.log(real(x)))


@implements("math.log2")
def log2(x: Scalar) -> Scalar:
    reject(real(x) <= 0.0)
    return to_python(logarithm.log2(real(x)))


@implements("math.log10")
def log10(x: Scalar) -> Scalar:
    reject(real(x) <= 0.0)
    return to_python(logarithm.log10(real(x)))


@implements("math.log1p")
def log1p(x: Scalar) -> Scalar:
    reject(real(x) <= -1.0)
    return to_python(logarithm.log1p(real(x)))


@implements("math.pow")
def power(x: Scalar, y: Scalar) -> Scalar:
    result = float_power(real(x), real(y))
    if is_strict() and rarely(~is_finite(result)) and is_finite(real(x)) and is_finite(real(y)):
        reject(is_nan(result) | (real(x) == 0.0))
        reject_overflow(True)
    return to_python(result)


@implements("math.sin")
def sin(x: Scalar) -> Scalar:
    reject(is_infinite(real(x)))
    return to_python(trigonometric.sin(real(x)))


@implements("math.cos")
def cos(x: Scalar) -> Scalar:
    reject(is_infinite(real(x)))
    return to_python(trigonometric.cos(real(x)))


@implements("math.tan")
def tan(x: Scalar) -> Scalar:
    reject(is_infinite(real(x)))
    return to_python(trigonometric.tan(real(x)))


@implements("math.asin")
def asin(x: Scalar) -> Scalar:
    reject(fabs(real(x)) > 1.0)
    return to_python(inverse_trigonometric.asin(real(x)))


@implements("math.acos")
def acos(x: Scalar) -> Scalar:
    reject(fabs(real(x)) > 1.0)
    return to_python(inverse_trigonometric.acos(real(x)))


@implements("math.atan")
def atan(x: Scalar) -> Scalar:
    return to_python(inverse_trigonometric.atan(real(x)))


@implements("math.atan2")
def atan2(y: Scalar, x: Scalar) -> Scalar:
    return to_python(inverse_trigonometric.atan2(real(y), real(x)))


@implements("math.degrees")
def degrees(x: Scalar) -> Scalar:
    return to_python(real(x) * (180.0 / PI))


@implements("math.radians")
def radians(x: Scalar) -> Scalar:
    return to_python(real(x) * (PI / 180.0))


@implements("math.sinh")
def sinh(x: Scalar) -> Scalar:
    return in_range(hyperbolic.sinh(real(x)), real(x))


@implements("math.cosh")
def cosh(x: Scalar) -> Scalar:
    return in_range(hyperbolic.cosh(real(x)), real(x))


@implements("math.tanh")
def tanh(x: Scalar) -> Scalar:
    return to_python(hyperbolic.tanh(real(x)))


@implements("math.asinh")
def asinh(x: Scalar) -> Scalar:
    return to_python(hyperbolic.asinh(real(x)))


@implements("math.acosh")
def acosh(x: Scalar) -> Scalar:
    reject(real(x) < 1.0)
    return to_python(hyperbolic.acosh(real(x)))


@implements("math.atanh")
def atanh(x: Scalar) -> Scalar:
    reject(fabs(real(x)) >= 1.0)
    return to_python(hyperbolic.atanh(real(x)))


@implements("math.erf")
def erf(x: Scalar) -> Scalar:
    return to_python(error_function.erf(real(x)))


@implements("math.erfc")
def erfc(x: Scalar) -> Scalar:
    return to_python(error_function.erfc(real(x)))


def _is_pole(x: Scalar) -> Scalar:
    return (x <= 0.0) & (x == floor(x))


@implements("math.gamma")
def gamma(x: Scalar) -> Scalar:
    reject(_is_pole(real(x)))
    return in_range(gamma_core(real(x)), real(x))


@implements("math.lgamma")
def lgamma(x: Scalar) -> Scalar:
    reject(_is_pole(real(x)) & is_finite(real(x)))
    return in_range(lgamma_core(real(x)), real(x))
