"""Converting arguments and raising errors as the `math` module does."""

import numpy as np

from ..containers.arguments import lone
from ..elementary.floats import double, is_finite, is_infinite
from ..primitives import (
    Scalar,
    Value,
    cast,
    describe,
    follows_numba,
    is_array,
    is_number,
    kind,
    raises_errors,
    rarely,
    refuse,
    to_python,
    unwrap,
)


def _number(x: Value) -> Scalar:
    x = lone(unwrap(x))
    if is_array(x):
        hint = "use NumPy's function if it has one, or call this one on each element"
        refuse(f"math and cmath take single numbers, not {describe(x)}", hint)
    if not is_number(x):
        refuse(f"a number is required, not {describe(x)}", "pass an int or a float")
    return x


def real(x: Value) -> Scalar:
    """The argument as a NumPy float64."""
    x = _number(x)
    if kind(x) == "c":
        refuse(f"a real number is required, not {describe(x)}", "use cmath, or pass `.real` or `abs(...)`")
    return double(x)


def complex_number(z: Value) -> Scalar:
    return cast(_number(z), np.complex128)


def is_integer(x: Value) -> Value:
    return is_number(x) and kind(x) != "f" and kind(x) != "c"


def integer(n: Value) -> Scalar:
    """The argument as a Python int."""
    n = lone(unwrap(n))
    if not is_integer(n):
        refuse(f"an integer is required, not {describe(n)}", "convert it with int(...)")
    return int(n)


def is_strict() -> bool:
    """Whether the error model is Python's. Numba's math functions never raise."""
    return raises_errors(0.0) and not follows_numba()


def reject(outside: Scalar) -> None:
    if is_strict() and outside:
        raise ValueError("math domain error")


def reject_overflow(overflows: Scalar) -> None:
    if is_strict() and overflows:
        raise OverflowError("math range error")


def in_range(result: Scalar, x: Scalar) -> Scalar:
    """The result as a Python float, unless a finite argument made it infinite."""
    if is_strict() and rarely(is_infinite(result)):
        reject_overflow(is_finite(x))
    return to_python(result)
