"""The `cmath` module."""

# mypy: disable-error-code="misc, prop-decorator"

from ..elementary import complex_functions as functions
from ..elementary.complex_functions import from_parts, has_finite_parts, has_infinity, has_nan
from ..elementary.floats import INFINITY, NAN, double, is_finite, is_infinite, is_nan
from ..elementary.inverse_trigonometric import atan2
from ..elementary.trigonometric import cos as real_cos
from ..elementary.trigonometric import sin as real_sin
from ..primitives import Function, Scalar, copysign, implements, rarely, to_python
from .arguments import complex_number, is_strict, real, reject, reject_overflow
from .floating import within_tolerance

_LN10 = 2.302585092994046


@implements("cmath.infj")
@property
def infj() -> Scalar:
    return complex(0.0, INFINITY)


@implements("cmath.nanj")
@property
def nanj() -> Scalar:
    return complex(0.0, NAN)


def _apply(function: Function, argument: Scalar, has_poles: bool = False) -> Scalar:
    """A new NaN is a domain error. A new infinity is one too at a pole, and is otherwise an overflow."""
    z = complex_number(argument)
    result = function(z)
    if is_strict() and rarely(~has_finite_parts(result)):
        reject((has_nan(result) & ~has_nan(z)) | (has_finite_parts(z) & has_poles))
        reject_overflow(has_finite_parts(z))
    return to_python(result)


@implements("cmath.sqrt")
def sqrt(z: Scalar) -> Scalar:
    return _apply(functions.complex_sqrt, z)


@implements("cmath.exp")
def exp(z: Scalar) -> Scalar:
    return _apply(functions.complex_exp, z)


@implements("cmath.sin")
def sin(z: Scalar) -> Scalar:
    return _apply(functions.complex_sin, z)


@implements("cmath.cos")
def cos(z: Scalar) -> Scalar:
    return _apply(functions.complex_cos, z)


@implements("cmath.tan")
def tan(z: Scalar) -> Scalar:
    return _apply(functions.complex_tan, z)


@implements("cmath.sinh")
def sinh(z: Scalar) -> Scalar:
    return _apply(functions.complex_sinh, z)


@implements("cmath.cosh")
def cosh(z: Scalar) -> Scalar:
    return _apply(functions.complex_cosh, z)


@implements("cmath.tanh")
def tanh(z: Scalar) -> Scalar:
    return _apply(functions.complex_tanh, z)


@implements("cmath.asin")
def asin(z: Scalar) -> Scalar:
    return _apply(functions.complex_asin, z)


@implements("cmath.acos")
def acos(z: Scalar) -> Scalar:
    return _apply(functions.complex_acos, z)


@implements("cmath.asinh")
def asinh(z: Scalar) -> Scalar:
    return _apply(functions.complex_asinh, z)


@implements("cmath.acosh")
def acosh(z: Scalar) -> Scalar:
    return _apply(functions.complex_acosh, z)


@implements("cmath.atan")
def atan(z: Scalar) -> Scalar:
    return _apply(functions.complex_atan, z, has_poles=True)


@implements("cmath.atanh")
def atanh(z: Scalar) -> Scalar:
    return _apply(functions.complex_atanh, z, has_poles=True)


@implements("cmath.isnan")
def isnan(z: Scalar) -> Scalar:
    return to_python(has_nan(complex_number(z)))


@implements("cmath.isinf")
def isinf(z: Scalar) -> Scalar:
    return to_python(has_infinity(complex_number(z)))


@implements("cmath.isfinite")
def isfinite(z: Scalar) -> Scalar:
    return to_python(has_finite_parts(complex_number(z)))


@implements("cmath.phase")
def phase(z: Scalar) -> Scalar:
    return to_python(atan2(complex_number(z).imag, complex_number(z).real))


@implements("cmath.log")
def log(z: Scalar, base: Scalar = None) -> Scalar:
    if base is None:
        return _apply(functions.complex_log, z, has_poles=True)
    divisor = _apply(functions.complex_log, base, has_poles=True)
    reject(divisor == 0)
    return to_python(functions.complex_log(complex_number(z))) / divisor


@implements("cmath.log10")
def log10(z: Scalar) -> Scalar:
    natural = log(z)
    return complex(natural.real / _LN10, natural.imag / _LN10)


@implements("cmath.polar")
def polar(z: Scalar) -> tuple[Scalar, Scalar]:
    return abs(to_python(complex_number(z))), phase(z)


@implements("cmath.rect")
def rect(r: Scalar, phi: Scalar) -> Scalar:
    r, phi = real(r), real(phi)
    if rarely(~is_finite(phi)):
        reject(is_infinite(phi) & (r != 0.0) & ~is_nan(r))
        if r == 0.0:
            return 0j
        return complex(INFINITY if is_infinite(r) else NAN, NAN)
    return to_python(from_parts(r * real_cos(phi), phi * copysign(double(1.0), r) if phi == 0.0 else r * real_sin(phi)))


@implements("cmath.isclose")
def isclose(a: Scalar, b: Scalar, *, rel_tol: Scalar = 1e-9, abs_tol: Scalar = 0.0) -> Scalar:
    a, b = complex_number(a), complex_number(b)
    return within_tolerance(a, b, has_finite_parts(a) & has_finite_parts(b), rel_tol, abs_tol)
