"""The operators that are more than an instruction: `//`, `%`, `**`, and complex `/` and `abs`.

Operands have one type already, and the compiler converts each result back to it.
"""

import numpy as np

from .complex_arithmetic import mended_quotient, product
from .derivatives.rules import at_origin, unknown
from .elementary.complex_functions import complex_exp, complex_log, from_parts, has_finite_parts, has_infinity
from .elementary.exact import floor_divmod
from .elementary.exponential import exp
from .elementary.floats import INFINITY, NAN, choose, is_finite, is_infinite, is_single, like, two_to, widened
from .elementary.integers import magnitude
from .elementary.inverse_trigonometric import atan2
from .elementary.logarithm import log
from .elementary.power import power, small_power, whole_power
from .elementary.roots import hypot
from .elementary.trigonometric import cos, sin
from .primitives import (
    Function,
    Scalar,
    Value,
    cast,
    copysign,
    dtype_of,
    fabs,
    give_up,
    implements,
    is_constant,
    is_python,
    kernel_math,
    kind,
    leading_zeros,
    make_complex,
    overflow,
    promote,
    python_release,
    quotient,
    raises_errors,
    raises_on_overflow,
    rarely,
    remainder,
    rint,
    select,
    sqrt,
    static_range,
    to_python,
    trailing_zeros,
)


def _is_positive_constant(b: Scalar) -> Value:
    return is_constant(b) and b > 0


def _is_constant_power_of_two(b: Scalar) -> Value:
    return _is_positive_constant(b) and b & (b - 1) == 0


def _sign_mask(a: Scalar) -> Scalar:
    """-1 for a negative signed integer, and otherwise 0."""
    return a >> (8 * dtype_of(a).itemsize - 1)


def _divided_by_zero(earlier: str, message: str = "division by zero") -> None:
    """Python 3.14 has changed the messages."""
    raise ZeroDivisionError(message if python_release() >= 14 else earlier)


@implements("hook.divide_ints")
def divide_ints(a: Scalar, b: Scalar) -> Scalar:
    """`a / b` of Python ints, which is rounded once even where they do not fit in a float."""
    x, y = float(a), float(b)
    result = x / y
    if rarely((fabs(x) >= 2.0**53) | (fabs(y) >= 2.0**53)) and a != 0 and b != 0:
        return to_python(copysign(_rounded_ratio(magnitude(a), magnitude(b)), result))
    return result


@kernel_math
def _rounded_ratio(a: Scalar, b: Scalar) -> Scalar:
    """Long division of positive uint64s to 61 bits or more, the last of which is set if anything remains."""
    rest, divisor = a << leading_zeros(a), b << leading_zeros(b)
    bits, has_carry = np.uint64(0), np.bool_(False)
    for _ in range(62):
        goes_in = has_carry | (rest >= divisor)
        rest = select(goes_in, rest - divisor, rest)
        bits, has_carry, rest = bits + bits + goes_in, rest >> 63 != 0, rest + rest
    exponent = np.int64(leading_zeros(b)) - np.int64(leading_zeros(a)) - 61
    return np.float64(bits | (has_carry | (rest != 0))) * two_to(np.float64(exponent))


@implements("hook.floor_divide")
def floor_divide(a: Scalar, b: Scalar) -> Scalar:
    if kind(a) == "f":
        if raises_errors(a, b) and b == 0.0:
            _divided_by_zero("float floor division by zero")
        return floor_divmod(widened(promote(a)), widened(promote(b)))[0]
    if _is_constant_power_of_two(b):
        return a >> trailing_zeros(b)
    if b == 0:
        if raises_errors(a, b):
            _divided_by_zero("integer division or modulo by zero")
        return b
    if kind(a) == "u":
        return quotient(a, b)
    if _is_positive_constant(b):
        # For a negative a, a // b is ~(~a // b), and ~a is not negative.
        return quotient(a ^ _sign_mask(a), b) ^ _sign_mask(a)
    if rarely(b == -1):
        if is_python(a) and raises_on_overflow() and a == -(2**63):
            overflow()
        return like(a, -a)
    whole = quotient(a, b)
    return whole - like(a, (whole * b != a) & ((a ^ b) < 0))


@implements("hook.remainder")
def floor_remainder(a: Scalar, b: Scalar) -> Scalar:
    if kind(a) == "f":
        if raises_errors(a, b) and b == 0.0:
            _divided_by_zero("float modulo by zero" if python_release() >= 13 else "float modulo")
        return floor_divmod(widened(promote(a)), widened(promote(b)))[1]
    if _is_constant_power_of_two(b):
        return a & (b - 1)
    if b == 0:
        if raises_errors(a, b):
            _divided_by_zero("integer modulo by zero")
        return b
    rest = remainder(a, b)
    if kind(a) == "u":
        return rest
    if _is_positive_constant(b):
        return rest + (b & _sign_mask(rest))
    return rest + select((rest != 0) & ((rest ^ b) < 0), b, b ^ b)


@implements("hook.power")
def any_power(a: Scalar, b: Scalar) -> Scalar:
    if kind(a) == "c":
        if is_python(a):
            return _python_complex_power(promote(a), promote(b), raises_errors(a, b))
        return _numpy_complex_power(a, b)
    if kind(a) != "f":
        return _integer_power(a, b)
    x, y = widened(promote(a)), widened(promote(b))
    result = float_power(x, y)
    if raises_errors(a, b) and rarely(~is_finite(result)) and is_finite(x) and is_finite(y):
        if x == 0.0:
            _divided_by_zero("0.0 cannot be raised to a negative power", "zero to a negative power")
        if is_infinite(result):
            raise OverflowError("the result of ** is too large for a float")
        give_up(ValueError("a negative float to a fractional power is complex: convert the base with complex()"))
    return result


@implements("hook.natural_exponent")
def natural_exponent(exponent: Scalar) -> None:
    if exponent < 0:
        give_up(ValueError("an int to a negative power is a float: convert the base with float()"))


def _integer_power(a: Scalar, b: Scalar) -> Scalar:
    """Every product is part of the result, so none overflows unless the result does."""
    if is_python(b):
        natural_exponent(b)
    elif b < 0:
        raise ValueError("Integers to negative integer powers are not allowed.")
    result = (a & 0) | 1
    if is_constant(b) and b < 64:
        for bit in static_range(5, -1, -1):
            if b >> bit > 1:
                result = result * result
            if (b >> bit) & 1 == 1:
                result = a if b >> bit == 1 else result * a
        return result
    while b != 0:
        if b & 1 == 1:
            result = result * a
        b = b >> 1
        if b != 0:
            a = a * a
    return result


def float_power(x: Scalar, y: Scalar) -> Scalar:
    """C's pow, for NumPy's float32 or float64, with short forms for constant exponents."""
    if is_constant(y):
        if y == 0.0:
            return like(x, 1.0)
        if y == 1.0:
            return x
        if y == 2.0:
            return x * x
        if y == -1.0:
            return 1.0 / x
        if y == 0.5:
            return choose(x, x == -INFINITY, INFINITY, sqrt(x) + 0.0)
        if -16.0 <= y <= 16.0 and y == int(y):
            return whole_power(x, int(y))
        if is_single(x) and -4.0 < y < 4.0:
            return small_power(x, y)
    return power(x, y)


def _is_small_whole(b: Scalar, limit: float) -> Scalar:
    return b.imag == 0.0 and fabs(b.real) <= limit and b.real == rint(b.real)


def _by_squaring(a: Scalar, count: int, times: Function = lambda a, b: a * b) -> Scalar:
    """a**count for a count below 128, by the products that both CPython and NumPy form."""
    result = like(a, 1.0)
    for bit in static_range(7):
        if (count >> bit) & 1 == 1:
            result = times(result, a)
        if count >> bit > 1:
            a = times(a, a)
    return result


def _python_complex_power(a: Scalar, b: Scalar, raises: bool) -> Scalar:
    if _is_small_whole(b, 100.0):
        count = int(fabs(b.real))
        result = _by_squaring(a, count, product) if python_release() >= 14 else _by_squaring(a, count)
        if b.real < 0.0:
            if raises and result == 0:
                _divided_by_zero("0.0 to a negative or complex power", "zero to a negative or complex power")
            result = _python_complex_divide(like(a, 1.0), result)
    elif a == 0:
        undefined = b.imag != 0.0 or b.real < 0.0
        if raises and undefined:
            _divided_by_zero("0.0 to a negative or complex power", "zero to a negative or complex power")
        result = from_parts(NAN, NAN) if undefined else from_parts(0.0, 0.0)
    else:
        size, phase = _polar_power(a, b)
        # CPython reports every domain error of its C routines under this class.
        if raises and is_infinite(phase):
            raise ZeroDivisionError("the phase of a complex power is infinite")
        result = make_complex(size * cos(phase), size * sin(phase))
    if raises and has_infinity(result):
        raise OverflowError("complex exponentiation")
    return result


def _python_complex_power_slopes(result: Scalar, a: Scalar, b: Scalar, raises: bool) -> tuple[Scalar, ...]:
    return (*_numpy_complex_power_slopes(result, a, b), 0.0)


@kernel_math
def _polar_power(a: Scalar, b: Scalar) -> tuple[Scalar, Scalar]:
    modulus, angle = hypot(a.real, a.imag), atan2(a.imag, a.real)
    size, phase = power(modulus, b.real), angle * b.real
    if b.imag != 0.0:
        size = size / exp(angle * b.imag)
        phase = phase + b.imag * log(modulus)
    return size, phase


def _numpy_complex_power(a: Scalar, b: Scalar) -> Scalar:
    if b == 0:
        return like(a, 1.0)
    if a == 0:
        return like(a, from_parts(0.0, 0.0) if b.real > 0.0 else from_parts(NAN, NAN))
    if b == 1:
        return a
    if b == 2:
        return a * a
    if b == 3:
        return a * (a * a)
    if _is_small_whole(b, 99.0):
        result = _by_squaring(a, int(fabs(b.real)))
        return _numpy_complex_divide(like(a, 1.0), result) if b.real < 0.0 else result
    return like(a, complex_exp(cast(b, np.complex128) * complex_log(cast(a, np.complex128))))


def _numpy_complex_power_slopes(result: Scalar, a: Scalar, b: Scalar) -> tuple[Scalar, Scalar]:
    base, exponent = select(a == 0, like(a, 1.0), a), select((a == 0) & (b == 0), like(b, 1.0), b)
    return b * _numpy_complex_power(a, exponent - 1), result * complex_log(cast(base, np.complex128))


@implements("hook.complex_divide")
def complex_divide(a: Scalar, b: Scalar) -> Scalar:
    if not raises_errors(a, b):
        return _numpy_complex_divide(promote(a), promote(b))
    if b == 0:
        _divided_by_zero("complex division by zero")
    return _python_complex_divide(promote(a), promote(b))


def _smith_terms(a: Scalar, b: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """The parts of a / b over a real divisor, by Smith's method, which avoids squaring the parts of b."""
    flat = fabs(b.real) >= fabs(b.imag)
    larger, smaller = select(flat, b.real, b.imag), select(flat, b.imag, b.real)
    ratio = smaller / larger
    return (
        select(flat, a.real + a.imag * ratio, a.real * ratio + a.imag),
        select(flat, a.imag - a.real * ratio, a.imag * ratio - a.real),
        larger + smaller * ratio,
    )


def _python_complex_divide(a: Scalar, b: Scalar) -> Scalar:
    real, imaginary, divisor = _smith_terms(a, b)
    result = make_complex(real / divisor, imaginary / divisor)
    return mended_quotient(a, b, result) if python_release() >= 14 else result


def _numpy_complex_divide(a: Scalar, b: Scalar) -> Scalar:
    if rarely(b == 0):
        return make_complex(a.real * INFINITY, a.imag * INFINITY)
    real, imaginary, divisor = _smith_terms(a, b)
    scale = 1.0 / divisor
    return make_complex(real * scale, imaginary * scale)


@implements("hook.complex_absolute")
def complex_absolute(z: Scalar) -> Scalar:
    result = hypot(promote(z.real), promote(z.imag))
    if raises_errors(z) and rarely(result == INFINITY) and has_finite_parts(promote(z)):
        raise OverflowError("absolute value too large")
    return at_origin(result, lambda: unknown(promote(z)))
