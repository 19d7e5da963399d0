"""Judges a kernel by the plain function: values, types, changed arguments and the class of any exception."""

import dataclasses
import functools
import warnings
from types import GeneratorType

import numpy as np

import kernbox as kb

from .copies import copy_arguments

NUMBERS = (np.ndarray, np.generic, bool, int, float, complex)


@dataclasses.dataclass
class Outcome:
    """All that one call did."""

    value: object
    error: Exception | None
    arguments: tuple


def run(function, arguments, keywords=None):
    """Calls the function on copies of the arguments, with warnings off."""
    arguments, keywords = copy_arguments((tuple(arguments), keywords or {}))
    value = error = None
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            value = function(*arguments, **keywords)
            if isinstance(value, GeneratorType):
                value = list(value)
        except Exception as raised:
            error = raised
    return Outcome(value, error, (*arguments, *keywords.values()))


@functools.cache
def compiled(function, **options):
    """`kb.njit(function)`, made once for each function and set of options."""
    return kb.njit(**options)(function)


def check_kernel(function, *arguments, rtol=0, atol=0, keywords=None, options=None, exact_types=True, zero_sign=True):
    """Asserts that the compiled function does what the plain one does, and returns the kernel's result.

    `keywords` go to the call and `options` to `njit`. With no tolerance, floats are compared by their bits, except
    that any NaN equals any NaN. `exact_types=False` lets a Python scalar stand for the NumPy scalar of the same dtype,
    and `zero_sign=False` lets 0.0 stand for -0.0. A CompileError passes only where Python raises a TypeError.
    """
    expected = run(function, arguments, keywords)
    actual = run(compiled(function, **(options or {})), arguments, keywords)
    found = outcome_difference(actual, expected, rtol=rtol, atol=atol, exact_types=exact_types, zero_sign=zero_sign)
    if found:
        raise AssertionError(f"{function.__name__}: {found}\narguments: {arguments!r}") from actual.error
    return actual.value


def assert_same(actual, expected, **rules):
    """Asserts equal types and values, at any depth; takes the tolerances of `check_kernel`."""
    found = difference(actual, expected, "value", **rules)
    assert found is None, found


def outcome_difference(actual, expected, **rules):
    """Describes the first way in which two calls differ, or gives None."""
    if isinstance(actual.error, kb.CompileError) and isinstance(expected.error, TypeError):
        return None
    if _public_class(actual.error) is not _public_class(expected.error):
        return f"{_summary(actual)}, expected: {_summary(expected)}"
    return difference(actual.value, expected.value, "result", **rules) or difference(
        actual.arguments, expected.arguments, "arguments", **rules
    )


def _public_class(error):
    """NumPy raises private subclasses, such as its kinds of TypeError, which no caller can name."""
    hidden = ("_", "UFunc")
    return next(cls for cls in type(error).__mro__ if not cls.__name__.startswith(hidden))


def _summary(outcome):
    if outcome.error is None:
        return f"returned {outcome.value!r}"
    return f"raised {type(outcome.error).__name__}({outcome.error})"


def difference(actual, expected, where, *, rtol=0, atol=0, exact_types=True, zero_sign=True):
    """Describes the first difference between two values, or gives None."""
    rules = {"rtol": rtol, "atol": atol, "exact_types": exact_types, "zero_sign": zero_sign}
    numbers = isinstance(actual, NUMBERS) and isinstance(expected, NUMBERS)
    scalars = numbers and not isinstance(actual, np.ndarray) and not isinstance(expected, np.ndarray)
    if _type_name(actual) != _type_name(expected) and (exact_types or not scalars):
        return f"{where} is {_type_name(actual)} {actual!r}, expected {_type_name(expected)} {expected!r}"
    if numbers:
        return _array_difference(np.asarray(actual), np.asarray(expected), where, rtol, atol, zero_sign)
    if isinstance(expected, np.random.Generator):
        return difference(actual.bit_generator.state, expected.bit_generator.state, where)
    if type(expected).__module__.partition(".")[0] == "pandas" and hasattr(expected, "equals"):
        return None if expected.equals(actual) else f"{where} is {actual!r}, expected {expected!r}"
    if isinstance(expected, dict):
        return difference(list(actual.items()), list(expected.items()), f"{where}.items()", **rules)
    if dataclasses.is_dataclass(expected) and not isinstance(expected, type):
        return difference(dataclasses.asdict(actual), dataclasses.asdict(expected), where, **rules)
    if isinstance(expected, tuple | list) and len(actual) == len(expected):
        pairs = enumerate(zip(actual, expected))
        return next(filter(None, (difference(a, e, f"{where}[{i}]", **rules) for i, (a, e) in pairs)), None)
    if isinstance(expected, tuple | list) or actual != expected:
        return f"{where} is {actual!r}, expected {expected!r}"
    return None


def _type_name(value):
    """`np.longlong` and `np.int64` are different classes with one dtype."""
    return f"numpy.{value.dtype.name}" if isinstance(value, np.number) else type(value).__name__


def _array_difference(actual, expected, where, rtol, atol, zero_sign):
    if actual.dtype != expected.dtype:
        return f"{where} has dtype {actual.dtype}, expected {expected.dtype}"
    if actual.shape != expected.shape:
        return f"{where} has shape {actual.shape}, expected {expected.shape}"
    equal = _equal_elements(actual, expected, rtol, atol, zero_sign)
    if equal.all():
        return None
    first = tuple(np.argwhere(~equal)[0].tolist())
    count = f" ({np.count_nonzero(~equal)} of {equal.size} differ)" if first else ""
    return f"{where}{list(first) or ''} is {actual[first]!r}, expected {expected[first]!r}{count}"


def _equal_elements(actual, expected, rtol, atol, zero_sign):
    kind = expected.dtype.kind
    if expected.dtype.names:
        fields = [_equal_elements(actual[name], expected[name], rtol, atol, zero_sign) for name in expected.dtype.names]
        return np.all([field.all(axis=tuple(range(expected.ndim, field.ndim))) for field in fields], axis=0)
    if kind not in "fcmM":
        return np.asarray(actual == expected)
    if kind in "mM":
        return np.asarray(actual.astype(np.int64) == expected.astype(np.int64))
    if rtol or atol:
        with np.errstate(all="ignore"):
            return np.asarray(np.isclose(actual, expected, rtol=rtol, atol=atol, equal_nan=True))
    if kind == "c":
        real = _equal_elements(actual.real, expected.real, 0, 0, zero_sign)
        return real & _equal_elements(actual.imag, expected.imag, 0, 0, zero_sign)
    same_sign = (np.signbit(actual) == np.signbit(expected)) | (not zero_sign)
    return np.asarray(((actual == expected) & same_sign) | (np.isnan(actual) & np.isnan(expected)))
