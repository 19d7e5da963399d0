"""Arithmetic and bit operations."""

import numpy as np

from ..elementary import exact
from ..elementary.floats import NAN, choose, double, is_infinite, is_nan, like, widened
from ..elementary.integers import common_divisor, magnitude
from ..primitives import (
    Array,
    Scalar,
    Value,
    cast,
    copysign,
    count_ones,
    dtype_of,
    elementwise,
    fabs,
    implements,
    is_constant,
    is_number,
    is_python,
    kind,
    make_complex,
    numpy_release,
    promote,
    quotient,
    refuse,
    select,
    to_python,
    ufunc,
)
from ..primitives import remainder as truncated_remainder
from .operands import is_whole, on_reals, operand, operands, require_integer, require_number, without_bool


@ufunc("numpy.add")
def add(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return a + b


@ufunc("numpy.subtract")
def subtract(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return a - b


@ufunc("numpy.multiply")
def multiply(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return a * b


@ufunc("numpy.floor_divide")
def floor_divide(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return a // b


@ufunc("numpy.remainder", "numpy.mod")
def remainder(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return a % b


@ufunc("numpy.power", "numpy.pow")
def power(a: Value, b: Value) -> Value:
    # Such an exponent is no element of an array.
    if numpy_release() >= 3 and is_number(b) and (is_python(b) or is_constant(b)):
        return _power_by_number(a, b)
    a, b = operands(a, b)
    return a**b


@ufunc("hook.by_one_number.power")
def power_by_one_number(a: Value, b: Value) -> Value:
    """`np.power` where the user's exponent has no axes."""
    return _power_by_number(a, b) if numpy_release() >= 3 and is_number(b) else power(a, b)


def _power_by_number(x: Value, exponent: Scalar) -> Value:
    """For one exponent throughout, NumPy's loop takes a half as a square root, which differs at -0.0 and -inf."""
    x, y = operands(x, exponent)
    if is_number(x) and kind(x) == "f" and dtype_of(x) != np.float16 and kind(exponent) == "f" and y == 0.5:
        return np.sqrt(x)
    return x**y


@implements("hook.array_power")
def array_power(array: Array, exponent: Scalar) -> Value:
    """`array ** exponent`, where NumPy hands some of Python's numbers to other ufuncs."""
    if numpy_release() < 3 and is_constant(exponent) and kind(exponent) in "iuf":
        if exponent == 2 or (kind(array) in "fc" and exponent in (-1, 0, 0.5, 1)):
            exponent = to_python(exponent)
    if is_python(exponent) and is_constant(exponent):
        if kind(exponent) == "i" and exponent == 2 and kind(array) in "biufc":
            return np.square(array)
        if kind(exponent) == "i" and exponent == -1 and kind(array) in "fc":
            return np.reciprocal(array)
    if is_python(exponent) and kind(exponent) == "f" and (kind(array) == "c" or dtype_of(array) == np.float16):
        return elementwise(lambda x: np.sqrt(x) if exponent == 0.5 else x**exponent, array)
    return elementwise(lambda x: _power_by_number(x, exponent), array)


@ufunc("numpy.bitwise_and")
def bitwise_and(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return a & b


@ufunc("numpy.bitwise_or")
def bitwise_or(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return a | b


@ufunc("numpy.bitwise_xor")
def bitwise_xor(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return a ^ b


@ufunc("numpy.left_shift", "numpy.bitwise_left_shift")
def left_shift(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return a << b


@ufunc("numpy.right_shift", "numpy.bitwise_right_shift")
def right_shift(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return a >> b


@ufunc("numpy.invert", "numpy.bitwise_not", "numpy.bitwise_invert")
def invert(x: Scalar) -> Scalar:
    return ~operand(x)


@ufunc("numpy.negative")
def negative(x: Scalar) -> Scalar:
    return -operand(x)


@ufunc("numpy.positive")
def positive(x: Scalar) -> Scalar:
    return +operand(x)


@ufunc("numpy.absolute", "numpy.abs")
def absolute(x: Scalar) -> Scalar:
    return abs(operand(x))


@ufunc("numpy.divide", "numpy.true_divide")
def divide(a: Value, b: Value) -> Value:
    if is_number(a) and is_number(b) and is_whole(a) and is_whole(b):
        return double(a) / double(b)
    a, b = operands(a, b)
    return a / b


@ufunc("numpy.divmod")
def quotient_and_remainder(a: Value, b: Value) -> tuple[Value, Value]:
    a, b = operands(a, b)
    return a // b, a % b


@ufunc("numpy.fmod")
def fmod(a: Scalar, b: Scalar) -> Scalar:
    a, b = operands(a, b)
    if not is_whole(a):
        return on_reals(exact.fmod, a, b)
    a, b = without_bool(a), without_bool(b)
    return b if b == 0 else truncated_remainder(a, b)


@ufunc("numpy.float_power")
def float_power(a: Scalar, b: Scalar) -> Scalar:
    require_number(a)
    require_number(b)
    if kind(a) == "c" or kind(b) == "c":
        return cast(a, np.complex128) ** cast(b, np.complex128)
    return double(a) ** double(b)


@ufunc("numpy.square")
def square(x: Scalar) -> Scalar:
    x = without_bool(operand(x))
    return x * x


@ufunc("numpy.reciprocal")
def reciprocal(x: Scalar) -> Scalar:
    require_number(x)
    x = without_bool(promote(x))
    if is_whole(x):
        return choose(x, (x == 1) | (x == -1), x, 0)
    if kind(x) == "f":
        return 1.0 / x
    if numpy_release() >= 6 and x == 0:
        return make_complex(1.0 / fabs(x.real), x.imag / x.real)
    # Unlike 1 / x, this has no numerator to multiply, so zeros and infinities come out differently.
    if fabs(x.imag) <= fabs(x.real):
        ratio = x.imag / x.real
        divisor = x.real + x.imag * ratio
        return make_complex(1.0 / divisor, -ratio / divisor)
    ratio = x.real / x.imag
    divisor = x.real * ratio + x.imag
    return make_complex(ratio / divisor, -1.0 / divisor)


@ufunc("numpy.conjugate", "numpy.conj")
def conjugate(x: Scalar) -> Scalar:
    require_number(x)
    x = without_bool(promote(x))
    return make_complex(x.real, -x.imag) if kind(x) == "c" else x


@ufunc("numpy.sign")
def sign(x: Scalar) -> Scalar:
    if isinstance(x, np.timedelta64):
        direction = sign(x.astype(np.int64))
        return direction.astype(x.dtype) if numpy_release() < 5 else select(np.isnat(x), double(NAN), double(direction))
    require_number(x)
    x = promote(x)
    if kind(x) == "b":
        refuse("np.sign does not take a bool", "convert it to an integer first")
    if kind(x) == "c":
        return _complex_sign(x)
    if is_whole(x):
        return like(x, x > 0) - like(x, x < 0)
    wide = widened(x)
    return like(x, select(is_nan(wide), wide, choose(wide, wide == 0.0, 0.0, copysign(like(wide, 1.0), wide))))


def _complex_sign(z: Scalar) -> Scalar:
    x, y = z.real, z.imag
    zero, one = like(x, 0.0), like(x, 1.0)
    if is_infinite(x) and is_infinite(y):
        return make_complex(like(x, NAN), like(x, NAN))
    size = abs(z)
    if is_infinite(size):
        return make_complex(copysign(one, x), zero) if is_infinite(x) else make_complex(zero, copysign(one, y))
    if size == 0.0:
        return make_complex(zero, zero)
    return make_complex(x / size, y / size)


def _integers(a: Scalar, b: Scalar) -> Value:
    a, b = operands(a, b)
    require_integer(a)
    if kind(a) == "b":
        refuse("np.gcd and np.lcm do not take two bools", "convert one to an integer first")
    return a, b


@ufunc("numpy.gcd")
def gcd(a: Scalar, b: Scalar) -> Scalar:
    a, b = _integers(a, b)
    return like(a, common_divisor(magnitude(a), magnitude(b)))


@ufunc("numpy.lcm")
def lcm(a: Scalar, b: Scalar) -> Scalar:
    a, b = _integers(a, b)
    shared = common_divisor(magnitude(a), magnitude(b))
    return like(a, shared if shared == 0 else quotient(magnitude(a), shared) * magnitude(b))


@ufunc("numpy.bitwise_count")
def bitwise_count(x: Scalar) -> Scalar:
    require_integer(x)
    return cast(count_ones(magnitude(without_bool(x))), np.uint8)
