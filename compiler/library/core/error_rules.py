"""The floating-point errors that one element of a ufunc makes, told from its operands and its result.

The processor's flags would not do: lanes that are thrown away set them, and a browser does not show them.
"""

import numpy as np

from ..elementary.floats import widened
from ..primitives import (
    Scalar,
    Value,
    cast,
    dtype_of,
    fma,
    is_number,
    is_python,
    kind,
    select,
)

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
    *("add", "subtract", "negative", "absolute", "remainder", "fmod", "sqrt", "cbrt"),
    *("log", "log2", "log10", "arccos", "arccosh", "cos", "tanh"),
)


def flag(condition: Scalar, error: int) -> Scalar:
    return select(condition, np.uint8(error), np.uint8(0))


def is_watched(modes: int, error: int) -> bool:
    return (modes | modes >> 4) & error != 0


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
    value, scale, is_half = cast(result, np.float64), 2.0**537, dtype_of(result) == np.float16
    if name == "cast":
        return value == first
    if name in ("multiply", "square") and dtype_of(result) != np.float64:
        return value == first * last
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
        is_binary = abs(np.frexp(first)[0]) == 0.5 and last == np.rint(last)
        return first == 0 or (value != 0 and is_binary) or (is_half and last == 1)
    if name == "hypot":
        return first == 0 or last == 0
    if name == "nextafter":
        return first == last or is_half
    if name == "spacing":
        return first == 0 or abs(first) >= np.finfo(dtype_of(result)).tiny or is_half
    # A float16 is computed in float32, where these functions of so small a number give that number.
    return name != "exp" and (first == 0 or (is_half and value * (last if name == "arctan2" else 1) == first))


def has_underflowed(name: str, operands: tuple[Scalar, ...], result: Scalar) -> Value:
    if name in EXACT_WHEN_TINY or (name == "cast" and is_python(operands[0])):
        return False
    if kind(result) == "c":
        return has_complex_underflowed(name, operands, result)
    first, last = (cast(each.real, dtype_of(result)) for each in (operands[0], operands[-1]))
    if name in ("floor_divide", "divmod"):
        # NumPy takes the sign of a zero from the quotient.
        is_divided = dtype_of(result) != np.float16 and result == 0
        return is_divided and has_underflowed("divide", (first, last), first / last)
    if name in ("logaddexp", "logaddexp2"):
        gap = -abs(widened(first) - widened(last))
        return gap > -np.inf and (np.exp(gap) if name == "logaddexp" else np.exp2(gap)) < np.finfo(dtype_of(gap)).tiny
    return abs(result) < np.finfo(dtype_of(result)).tiny and not is_exact(name, operands, result)


def has_complex_underflowed(name: str, operands: tuple[Scalar, ...], result: Scalar) -> Value:
    first, last = cast(operands[0], dtype_of(result)), cast(operands[-1], dtype_of(result))
    is_never_zero = name in ("exp", "exp2", "reciprocal") or (name in ("divide", "power", "float_power") and first != 0)
    is_divided_exactly = name == "divide" and result != 0 and result * last == first
    return is_never_zero and abs(result) < np.finfo(dtype_of(result)).tiny and not is_divided_exactly


def step_errors(name: str, operands: tuple[Scalar, ...], result: Scalar) -> Scalar:
    """Those of a step on NumPy's way to a result that does not show them."""
    first, last = cast(operands[0], dtype_of(result)), cast(operands[-1], dtype_of(result))
    if name in ("logaddexp", "logaddexp2"):
        is_far = is_finite(first) and is_finite(last) and np.isinf(widened(first) - widened(last))
        return flag(is_far, OVER) | flag(np.isnan(result), INVALID)
    if name in ("floor_divide", "divmod") and dtype_of(result) != np.float16:
        return flag(np.isinf(result) and last != 0, INVALID)
    if name == "nextafter":
        return flag(is_finite(first) and np.isinf(result), OVER)
    if name == "sinc":
        return flag(is_finite(first) and np.isinf(np.pi * first), OVER)
    if name in ("divide", "reciprocal") and kind(result) == "c":
        has_pole = last == 0 and any(is_finite(part) and part != 0 for part in (first.real, first.imag))
        has_infinite_part = np.isinf(first) and np.isnan(result)
        return flag(has_pole, DIVIDE) | flag(np.isnan(last) or has_infinite_part, INVALID)
    return np.uint8(0)


def inexact_errors(modes: int, name: str, operands: tuple[Scalar, ...], result: Scalar) -> Scalar:
    were_finite = all(is_finite(each) for each in operands)
    is_new_infinity = were_finite and np.isinf(result)
    errors = flag(is_new_infinity, DIVIDE) if is_pole(name, operands) else flag(is_new_infinity, OVER)
    if name != "spacing" or dtype_of(result) == np.float16:
        errors |= flag(np.isnan(result) and not any(has_nan(each) for each in operands), INVALID)
    if is_watched(modes, UNDER):
        errors |= flag(were_finite and has_underflowed(name, operands, result), UNDER)
    return errors | step_errors(name, operands, result)


def errors_of_parts(modes: int, name: str, operands: tuple[Scalar, ...], result: Scalar) -> Scalar:
    """For a complex operation that is no more than real ones, of which a NaN in one part hides nothing."""
    given = operands if name == "cast" else tuple(cast(each, dtype_of(result)) for each in operands)
    reals, imaginaries = tuple(each.real for each in given), tuple(each.imag for each in given)
    errors = np.uint8(0)
    if name in ("multiply", "square"):
        (a, c), (b, d) = (reals[0], reals[-1]), (imaginaries[0], imaginaries[-1])
        for x, y in (a, c), (b, d), (a, d), (b, c):
            errors |= inexact_errors(modes, "multiply", (x, y), x * y)
        if any(has_nan(each) for each in given):
            # Whether a product beside a NaN counts depends on the processor.
            return errors & ~np.uint8(INVALID)
        name, reals, imaginaries = "add", (a * c, b * d), (a * d, b * c)
    errors |= inexact_errors(modes, name, reals, result.real)
    return errors | inexact_errors(modes, name, imaginaries, result.imag)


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
        return flag(operands[-1] == 0, DIVIDE | INVALID if name == "reciprocal" else DIVIDE) | flag(is_too_large, OVER)
    return flag(minds_wrapping and has_wrapped(name, operands, result), OVER)


def errors_of(modes: int, name: str, operands: tuple[Value, ...], result: Value, minds_wrapping: bool) -> Scalar:
    """The kinds of error that one element of a ufunc makes, as a uint8."""
    if name == "divmod" and isinstance(result, tuple):
        return errors_of(modes, name, operands, result[0], False) | errors_of(modes, "fmod", operands, result[1], False)
    if name in QUIET or not is_number(result) or is_python(result) or kind(result) == "b":
        return np.uint8(0)
    if not all(is_number(each) for each in operands):
        return np.uint8(0)
    if name == "absolute" and kind(result) == "f":
        return np.uint8(0)
    if kind(result) == "c" and name in ("cast", "add", "subtract", "multiply", "square"):
        return errors_of_parts(modes, name, operands, result)
    if is_inexact(result):
        return inexact_errors(modes, name, operands, result)
    return integer_errors(name, operands, result, minds_wrapping)
