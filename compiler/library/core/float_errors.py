"""`np.errstate`, and what the library needs in order to raise where NumPy does and nowhere else.

`modes` is what `float_modes()` gives: a bit for each kind that raises, and four places higher for each that has a
handler. Each operation of the library is checked, so one that NumPy does not make, or makes unchecked, must be quiet.
"""

import numpy as np

from ..arrays.overlapping import report_unless_stored
from ..primitives import (
    Array,
    Function,
    Scalar,
    Value,
    cast,
    dtype_of,
    elementwise,
    float_modes,
    get,
    give_up,
    implements,
    instance,
    is_array,
    is_number,
    is_python,
    kind,
    put,
    refuse,
    select,
    static_range,
)
from .arrays import update_array
from .error_rules import DIVIDE, INVALID, OVER, UNDER, errors_of, flag, is_watched


@implements("numpy.errstate")
class ErrorState:
    """For `with`. "raise" gives FloatingPointError, and "warn" is silent."""

    def __new__(
        cls, *, all: Value = None, divide: Value = None, over: Value = None, under: Value = None, invalid: Value = None
    ) -> Value:
        divide, over, under, invalid = (all if mode is None else mode for mode in (divide, over, under, invalid))
        return instance(cls, divide=divide, over=over, under=under, invalid=invalid)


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
    report_unless_stored(modes, name, (target,), (operand,), lambda: errors, True)
    update_array(target, result, symbol)
    report(modes, errors, name)


def assigning(target: Array, values: Value, store: Function) -> None:
    """Around the stores of an assignment. NumPy casts one value before it stores, and many before it raises."""
    modes = float_modes()
    are_numbers = modes != 0 and (is_array(values) or is_number(values)) and kind(values) in "iufc"
    if not are_numbers or is_python(values) or kind(target) not in "iufc" or dtype_of(values) == dtype_of(target):
        store()
    elif kind(values) in "iu" and dtype_of(target) != np.float16:
        store()
    elif np.ndim(values) == 0:
        cast(values[()] if is_array(values) else values, target.dtype)
        store()
    else:
        errors = quietly(lambda: all_errors(modes, "cast", (values,), values.astype(dtype_of(target))))
        quietly(store)
        report(modes, errors if target.size > 0 else np.uint8(0), "cast")


def quietly(function: Function, *arguments: Value) -> Value:
    with np.errstate(all="ignore"):
        return function(*arguments)


def either(condition: Scalar, if_true: Function, if_false: Function) -> Value:
    """`select` of what two functions give. The one that is not wanted must not raise."""
    if float_modes() == 0:
        return select(condition, if_true(), if_false())
    return if_true() if condition else if_false()


def signal(condition: Scalar, error: int, name: str) -> None:
    """For an error that NumPy makes in an operation which has no counterpart here."""
    if float_modes() != 0:
        report(float_modes(), flag(condition, error), name)


def defers_errors(function: Function) -> bool:
    """NumPy's own ufuncs, which alone have names here, store every element before they raise."""
    return float_modes() != 0 and hasattr(function, "__name__")


def store_results(
    function: Function, elements: tuple[Value, ...], outputs: tuple[Array, ...], index: tuple[int, ...]
) -> Scalar:
    """Apply a ufunc for one element of its outputs. Gives the errors that are yet to be reported."""
    modes, errors = float_modes() if defers_errors(function) else 0, np.uint8(0)
    given = quietly(function, *elements) if modes != 0 else function(*elements)
    results = given if isinstance(given, tuple) else (given,)
    if modes != 0:
        errors = quietly(errors_of, modes, function.__name__, elements, given, False)
    for place in static_range(len(outputs)):
        if modes == 0:
            put(outputs[place], index, results[place])
        else:
            errors |= quietly(store_unchecked, modes, outputs[place], index, results[place])
    return errors


def store_unchecked(modes: int, output: Array, index: tuple[int, ...], value: Value) -> Scalar:
    put(output, index, value)
    if not is_number(value) or kind(value) not in "fc" or dtype_of(value) == dtype_of(output):
        return np.uint8(0)
    return errors_of(modes, "cast", (value,), get(output, index), False)


def report_deferred(function: Function, errors: Scalar) -> None:
    if defers_errors(function):
        report(float_modes(), errors, function.__name__)


def has_tiny_part(array: Array, limit: Scalar) -> bool:
    parts = (array.real, array.imag) if kind(array) == "c" else (array,)
    return any(np.any((part != 0) & (np.abs(part) < limit)) for part in parts)


def may_have_erred(product: Array, *factors: Array) -> bool:
    """Whether a product that a host routine has made is worth making again, in loops that are checked."""
    if float_modes() == 0:
        return False
    limit = np.sqrt(np.finfo(product.dtype).tiny)
    may_underflow = is_watched(float_modes(), UNDER) and any(has_tiny_part(each, limit) for each in factors)
    return may_underflow or not np.all(np.isfinite(product))


def check_rows(name: str, source: Array, result: Array) -> None:
    """For a host routine that makes each row of its result from the whole of one row."""
    if float_modes() == 0:
        return
    is_lost = np.all(np.isfinite(source), -1) & ~np.all(np.isfinite(result), -1)
    is_invalid = np.any(np.isnan(result), -1) & ~np.any(np.isnan(source), -1)
    errors = flag(np.any(is_lost), OVER) | flag(np.any(is_invalid), INVALID)
    report(float_modes(), errors | flag(has_tiny_part(result, np.finfo(result.dtype).tiny), UNDER), name)


@implements("numpy.seterr")
def seterr(
    all: Value = None, divide: Value = None, over: Value = None, under: Value = None, invalid: Value = None
) -> None:
    refuse(
        "a kernel cannot change the modes for its caller", "use `with np.errstate(...)`, or call `np.seterr` outside"
    )
