"""Where `dialect="numba"` departs from Python and NumPy, beyond the operators on numbers.

The hook `numba.NAME` is called in place of the entry `NAME`, which it gets as its first argument. Only the user's own
calls are sent here, so the library keeps NumPy's rules.
"""

import math

import numpy as np

from ..primitives import (
    Array,
    Function,
    Scalar,
    Value,
    cast,
    dtype_of,
    implements,
    is_array,
    is_number,
    is_python,
    kind,
    promote,
    raises_errors,
    to_python,
)


def is_numeric(value: Value) -> bool:
    return is_number(value) or (is_array(value) and kind(value) in "biufc")


def strong(value: Value) -> Value:
    """A Python number counts with its full width."""
    return promote(value) if is_python(value) else value


def is_single(value: Value) -> bool:
    return is_numeric(value) and (dtype_of(value) == np.float32 or dtype_of(value) == np.complex64)


def as_single(value: Value) -> Value:
    return value.astype(np.float32) if is_array(value) else cast(value, np.float32)


def as_operand(value: Value, operands: Value) -> Value:
    """No integer widens a float32 in a ufunc."""
    if is_numeric(value) and kind(value) in "iu" and any(is_single(other) for other in operands):
        return as_single(value)
    return strong(value)


@implements("hook.numba.result")
def result(value: Value) -> Value:
    """Numba hands back Python's numbers."""
    if type(value) is tuple:
        return tuple(result(item) for item in value)
    return to_python(value) if is_number(value) and not is_python(value) else value


@implements("hook.numba.unary")
def unary(function: Function, operand: Value) -> Value:
    if is_array(operand) or kind(operand) in "fc":
        return function(operand)
    if kind(operand) == "b":
        return function(strong(operand)) if function(1) == -2 else function(int(operand))
    # It wraps at its own width, and is widened afterwards.
    value = function(operand)
    return value if is_python(value) else cast(value, np.uint64 if kind(operand) == "u" else np.int64)


@implements("hook.numba.array_operator")
def array_operator(function: Function, left: Value, right: Value) -> Value:
    return function(as_operand(left, (right,)), as_operand(right, (left,)))


@implements("hook.numba.ufunc")
def ufunc(function: Function, *operands: Value) -> Value:
    has_single = any(is_single(operand) for operand in operands)
    value = function(*tuple(x if has_single and is_python(x) and kind(x) == "i" else strong(x) for x in operands))
    if is_numeric(value) and dtype_of(value) == np.float16 and all(kind(x) in "biu" for x in operands):
        # Numba has no float16 loops. The value above is then unused, and is not computed.
        return function(*tuple(as_single(x) for x in operands))
    return value


@implements("hook.numba.hook.update_array")
def update_array(function: Function, target: Array, value: Value, symbol: str) -> None:
    is_integral = kind(target) in "iu" and kind(value) in "iu"
    function(target, value.astype(target.dtype) if is_integral else value, symbol)


@implements("hook.numba.builtins.range")
def whole_range(function: Function, *bounds: Value) -> Value:
    return function(*tuple(int(bound) if is_number(bound) and kind(bound) == "f" else bound for bound in bounds))


@implements("hook.numba.require_invertible")
def require_invertible(base: Scalar, exponent: Scalar) -> None:
    """Numba divides for a negative integer exponent, whatever the base. `power` sees both in their common type."""
    if raises_errors(0) and exponent < 0 and base == 0:
        raise ZeroDivisionError("0 cannot be raised to a negative power")


@implements("hook.numba.hook.power")
def power(function: Function, base: Scalar, exponent: Scalar) -> Scalar:
    """Errors give inf and nan, and a negative power of an integer is rounded toward zero."""
    base, exponent = promote(base), promote(exponent)
    if kind(base) == "i" and exponent < 0:
        if base == 0 and raises_errors(0):
            raise ZeroDivisionError("0 cannot be raised to a negative power")
        return function(base, exponent & 1) if abs(base) == 1 else base & 0
    return function(base, exponent)


@implements("hook.numba.builtins.divmod")
def divide_with_remainder(function: Function, a: Value, b: Value) -> Value:
    if is_number(a) and is_number(b) and raises_errors(0) and b == 0:
        raise ZeroDivisionError("division by zero")
    return function(strong(a), strong(b))


@implements("hook.numba.math.floor", "hook.numba.math.ceil", "hook.numba.math.trunc")
def whole(function: Function, x: Value) -> Value:
    """A float beyond the integers, or NaN, does not raise."""
    if not is_number(x) or kind(x) != "f":
        return function(x)
    rounded = np.floor(x) if function is math.floor else np.ceil(x) if function is math.ceil else x
    return to_python(cast(rounded, np.int64))


@implements("hook.numba.builtins.min", "hook.numba.builtins.max")
def extreme(function: Function, *arguments: Value) -> Value:
    if all(is_python(argument) for argument in arguments):
        return function(*arguments)
    return function(*tuple(strong(argument) for argument in arguments))


@implements(
    "hook.numba.math.acos",
    "hook.numba.math.acosh",
    "hook.numba.math.asin",
    "hook.numba.math.asinh",
    "hook.numba.math.atan",
    "hook.numba.math.atan2",
    "hook.numba.math.atanh",
    "hook.numba.math.copysign",
    "hook.numba.math.cos",
    "hook.numba.math.cosh",
    "hook.numba.math.degrees",
    "hook.numba.math.erf",
    "hook.numba.math.erfc",
    "hook.numba.math.exp",
    "hook.numba.math.expm1",
    "hook.numba.math.fabs",
    "hook.numba.math.gamma",
    "hook.numba.math.hypot",
    "hook.numba.math.lgamma",
    "hook.numba.math.log",
    "hook.numba.math.log10",
    "hook.numba.math.log1p",
    "hook.numba.math.log2",
    "hook.numba.math.pow",
    "hook.numba.math.radians",
    "hook.numba.math.sin",
    "hook.numba.math.sinh",
    "hook.numba.math.sqrt",
    "hook.numba.math.tan",
    "hook.numba.math.tanh",
)
def keeping_float32(function: Function, *arguments: Value) -> Value:
    value = function(*arguments)
    return cast(value, np.float32) if len(arguments) > 0 and all(is_single(x) for x in arguments) else value


@implements("hook.numba.builtins.sum")
def total(function: Function, iterable: Value, start: Value = 0) -> Value:
    return function(iterable, strong(start))


@implements("hook.numba.numpy.where")
def where(function: Function, condition: Value, *choices: Value) -> Value:
    return function(condition, *tuple(strong(choice) for choice in choices))


@implements("hook.numba.numpy.select")
def select_first(function: Function, conditions: Value, choices: Value, default: Value = 0) -> Value:
    return function(conditions, choices, strong(default))


@implements("hook.numba.builtins.isinstance")
def is_instance(function: Function, value: Value, classes: Value) -> bool:
    """Python's numbers and NumPy's of the same width are one type."""
    if not is_number(value) or dtype_of(value) != dtype_of(to_python(value)):
        return function(value, classes)
    return function(to_python(value), classes) or function(promote(value), classes)
