"""NumPy's floating-point errors, told from an operation's operands and result.

The processor's flags would not do: lanes that are thrown away set them, and a browser does not show them. `modes` is
what `float_modes()` gives: a bit for each kind that raises, and four places higher for each that has a handler.
"""

import numpy as np

from ..primitives import (
    Array,
    Scalar,
    Value,
    cast,
    dtype_of,
    elementwise,
    fma,
    give_up,
    implements,
    instance,
    is_array,
    is_number,
    is_python,
    kind,
    refuse,
    select,
)
from .arrays import update_array

DIVIDE = 1
OVER = 2
UNDER = 4
INVALID = 8

# The ufuncs that never report anything.
QUIET = (
    *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "maximum", "minimum", "fmax", "fmin"),
    *("logical_and", "logical_or", "logical_xor", "logical_not", "isnan", "isinf", "isfinite", "signbit", "sign"),
    *("floor", "ceil", "trunc", "rint", "fabs", "copysign", "heaviside", "modf", "frexp", "positive", "conjugate"),
)
# Those whose infinite result from finite operands is always exact.
POLES = ("log", "log2", "log10", "log1p", "arctanh", "arctan")
# Those whose tiny results are exact, or are not reported.
EXACT_WHEN_TINY = (
    *("add", "subtract", "negative", "absolute", "remainder", "fmod", "floor_divide", "divmod", "sqrt", "cbrt"),
    *("log", "log2", "log10", "arccos", "arccosh", "cos", "logaddexp", "logaddexp2"),
)


@implements("numpy.errstate")
class ErrorState:
    """For `with`. "raise" gives FloatingPointError, and "warn" is silent."""

    def __new__(
        cls, *, all: Value = None, divide: Value = None, over: Value = None, under: Value = None, invalid: Value = None
    ) -> Value:
        divide, over, under, invalid = (all if mode is None else mode for mode in (divide, over, under, invalid))
        return instance(cls, divide=divide, over=over, under=under, invalid=invalid)


def flag(condition: Scalar, error: int) -> Scalar:
    return select(condition, np.uint8(error), np.uint8(0))


def is_inexact(value: Value) -> bool:
    return is_number(value) and kind(value) in "fc"


def has_nan(value: Value) -> Value:
    return np.isnan(value) if is_inexact(value) else False


def is_finite(value: Value) -> Value:
    return np.isfinite(value) if is_inexact(value) else True


def is_pole(name: str, operands: tuple[Scalar, ...]) -> Value:
    if name in ("divide", "floor_divide", "divmod", "reciprocal"):
        return operands[-1] == 0
    if name in ("power", "float_power"):
        return operands[0] == 0
    return name in POLES


def is_exact(name: str, operands: tuple[Scalar, ...], result: Scalar) -> Value:
    """Whether a real result below the least normal number was not rounded. Scaling keeps the test from underflowing."""
    first, last = cast(operands[0].real, np.float64), cast(operands[-1].real, np.float64)
    value, scale = cast(result, np.float64), 2.0**537
    if name == "cast":
        return value == first
    if name in ("multiply", "square"):
        small, large = select(abs(first) < abs(last), (first, last), (last, first))
        return small == 0 or (value != 0 and fma(small * scale * scale, large, -value * scale * scale) == 0)
    if name in ("divide", "reciprocal"):
        top = first if name == "divide" else 1.0
        return top == 0 or (value != 0 and fma(value * scale, last, -top * scale) == 0)
    if name == "ldexp":
        return np.ldexp(value, -operands[1]) == first
    if name == "exp2":
        return value != 0 and first == np.rint(first)
    if name in ("power", "float_power"):
        return first == 0 or (value != 0 and abs(np.frexp(first)[0]) == 0.5 and last == np.rint(last))
    return name != "exp" and first == 0


def has_underflowed(name: str, operands: tuple[Scalar, ...], result: Scalar) -> Value:
    if name in EXACT_WHEN_TINY or kind(result) == "c" or any(kind(each) == "c" for each in operands):
        return False
    return abs(result) < np.finfo(dtype_of(result)).tiny and not is_exact(name, operands, result)


def inexact_errors(modes: int, name: str, operands: tuple[Scalar, ...], result: Scalar) -> Scalar:
    were_finite = all(is_finite(each) for each in operands)
    is_new_infinity = were_finite and np.isinf(result)
    errors = flag(is_new_infinity, DIVIDE) if is_pole(name, operands) else flag(is_new_infinity, OVER)
    errors |= flag(np.isnan(result) and not any(has_nan(each) for each in operands), INVALID)
    if (modes | modes >> 4) & UNDER:
        errors |= flag(were_finite and has_underflowed(name, operands, result), UNDER)
    return errors


def has_wrapped(name: str, operands: tuple[Scalar, ...], result: Scalar) -> Value:
    """Wrapping moves a result by the whole range of its type, far more than floats err."""
    first, last = cast(operands[0], np.float64), cast(operands[-1], np.float64)
    if name in ("add", "subtract", "multiply"):
        estimate = first + last if name == "add" else first - last if name == "subtract" else first * last
    elif name in ("negative", "absolute"):
        estimate = -first if name == "negative" else abs(first)
    else:
        return False
    return abs(estimate - cast(result, np.float64)) > 2.0 ** (8 * dtype_of(result).itemsize - 1)


def integer_errors(name: str, operands: tuple[Scalar, ...], result: Scalar, minds_wrapping: bool) -> Scalar:
    if name == "cast":
        # NumPy converts to 32 bits at least, and then wraps.
        whole, size = np.trunc(cast(operands[0].real, np.float64)), max(dtype_of(result).itemsize, 4)
        limit = 2.0 ** (8 * size - 1)
        return flag(
            not -limit <= whole < (2 * limit if kind(result) == "u" and size == result.itemsize else limit), INVALID
        )
    if name in ("floor_divide", "divmod", "remainder", "fmod", "reciprocal"):
        is_too_large = name in ("floor_divide", "divmod") and operands[-1] == -1 and operands[0] < 0 and result < 0
        return flag(operands[-1] == 0, DIVIDE) | flag(is_too_large, OVER)
    return flag(minds_wrapping and has_wrapped(name, operands, result), OVER)


def errors_of(modes: int, name: str, operands: tuple[Value, ...], result: Value, minds_wrapping: bool) -> Scalar:
    """The kinds of error that one element of a ufunc makes, as a uint8."""
    result = result[0] if isinstance(result, tuple) else result
    if name in QUIET or not is_number(result) or is_python(result) or kind(result) == "b":
        return np.uint8(0)
    if not all(is_number(each) for each in operands):
        return np.uint8(0)
    if is_inexact(result):
        return inexact_errors(modes, name, operands, result)
    return integer_errors(name, operands, result, minds_wrapping)


def report(modes: int, errors: Scalar, name: str) -> None:
    """Raise for the first of the errors that `modes` does not ignore."""
    for error, words in (
        (DIVIDE, "divide by zero"),
        (OVER, "overflow"),
        (UNDER, "underflow"),
        (INVALID, "invalid value"),
    ):
        if modes & error and errors & error:
            raise FloatingPointError(f"{words} encountered in {name}")
        if modes >> 4 & error and errors & error:
            give_up(FloatingPointError(f"{words} encountered in {name}, and a kernel cannot call NumPy's handler"))


@implements("hook.check_operation")
def check_operation(modes: int, name: str, operands: tuple[Value, ...], result: Value, minds_wrapping: bool) -> None:
    report(modes, errors_of(modes, name, operands, result, minds_wrapping), name)


def all_errors(modes: int, name: str, operands: tuple[Value, ...], result: Array) -> Scalar:
    """`errors_of` over arrays."""
    errors = elementwise(lambda last, *others: errors_of(modes, name, others, last, False), result, *operands)
    return np.bitwise_or.reduce(errors, axis=None) if is_array(errors) else errors


@implements("hook.update_and_check")
def update_and_check(modes: int, name: str, target: Array, operand: Value, result: Value, symbol: str) -> None:
    """`target += operand`, of which NumPy stores every element before it raises."""
    errors = all_errors(modes, name, (target, operand), result)
    if kind(target) in "fc" and dtype_of(target) != dtype_of(result):
        errors |= all_errors(modes, "cast", (result,), result.astype(target.dtype))
    update_array(target, result, symbol)
    report(modes, errors, name)


@implements("numpy.seterr")
def seterr(
    all: Value = None, divide: Value = None, over: Value = None, under: Value = None, invalid: Value = None
) -> None:
    refuse(
        "a kernel cannot change the modes for its caller", "use `with np.errstate(...)`, or call `np.seterr` outside"
    )
