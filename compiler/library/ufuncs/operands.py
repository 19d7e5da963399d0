"""Choosing the type in which a ufunc computes, as NumPy's loops do."""

import numpy as np

from ..elementary.floats import like, widened
from ..primitives import Function, Scalar, Value, cast, describe, inexact, is_number, kind, promote, refuse


def require_number(x: Value) -> None:
    if not is_number(x):
        refuse(f"this NumPy function takes numbers, not {describe(x)}", "pass numbers or arrays of numbers")


def require_real(x: Value) -> None:
    require_number(x)
    if kind(x) == "c":
        refuse(f"this NumPy function does not take {describe(x)}", "pass `.real` or `abs(...)`")


def require_integer(x: Value) -> None:
    require_number(x)
    if not is_whole(x):
        refuse(f"this NumPy function takes integers, not {describe(x)}", "convert to an integer type first")


def is_whole(x: Scalar) -> Value:
    return kind(x) != "f" and kind(x) != "c"


def operand(x: Value) -> Value:
    """A number as a NumPy scalar. Anything else is left to its own operators."""
    return promote(x) if is_number(x) else x


def operands(a: Value, b: Value) -> Value:
    return promote(a, b) if is_number(a) and is_number(b) else (a, b)


def without_bool(x: Value) -> Value:
    """For a ufunc whose narrowest loop is int8."""
    return cast(x, np.int8) if is_number(x) and kind(x) == "b" else x


def real_float(x: Scalar) -> Scalar:
    require_real(x)
    return inexact(x)


def real_floats(a: Scalar, b: Scalar) -> Value:
    require_real(a)
    require_real(b)
    return inexact(a, b)


def on_real(function: Function, x: Scalar) -> Scalar:
    """Apply a function of float32 or float64."""
    x = real_float(x)
    return like(x, function(widened(x)))


def on_reals(function: Function, a: Scalar, b: Scalar) -> Scalar:
    a, b = real_floats(a, b)
    return like(a, function(widened(a), widened(b)))


def on_number(real_function: Function, complex_function: Function, x: Scalar) -> Scalar:
    """The second function takes a complex128."""
    require_number(x)
    if kind(x) == "c":
        return like(x, complex_function(cast(x, np.complex128)))
    return on_real(real_function, x)
