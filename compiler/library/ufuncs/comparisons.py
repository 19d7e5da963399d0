"""Comparisons, logic and extremes."""

import numpy as np

from ..elementary.floats import is_nan
from ..primitives import Scalar, Value, is_number, is_python, kind, promote, select, ufunc
from ..times.scalars import is_time, promoted
from .operands import operands


def _comparable(a: Value, b: Value) -> Value:
    """With a NumPy operand the operator is already the ufunc, and compares mixed integers exactly."""
    return promote(a, b) if is_python(a) and is_python(b) else (a, b)


def _unless_unordered(holds: Value, a: Value, b: Value) -> Value:
    """The operators on complex scalars can overlook a NaN in an imaginary part. The ufuncs do not."""
    if is_number(a) and is_number(b) and (kind(a) == "c" or kind(b) == "c"):
        return holds & ~(is_nan(promote(a)) | is_nan(promote(b)))
    return holds


def _truth(x: Value) -> Scalar:
    return np.bool_(bool(x))


@ufunc("numpy.equal")
def equal(a: Value, b: Value) -> Value:
    a, b = _comparable(a, b)
    return a == b


@ufunc("numpy.not_equal")
def not_equal(a: Value, b: Value) -> Value:
    a, b = _comparable(a, b)
    return a != b


@ufunc("numpy.less")
def less(a: Value, b: Value) -> Value:
    a, b = _comparable(a, b)
    return _unless_unordered(a < b, a, b)


@ufunc("numpy.less_equal")
def less_equal(a: Value, b: Value) -> Value:
    a, b = _comparable(a, b)
    return _unless_unordered(a <= b, a, b)


@ufunc("numpy.greater")
def greater(a: Value, b: Value) -> Value:
    a, b = _comparable(a, b)
    return _unless_unordered(a > b, a, b)


@ufunc("numpy.greater_equal")
def greater_equal(a: Value, b: Value) -> Value:
    a, b = _comparable(a, b)
    return _unless_unordered(a >= b, a, b)


@ufunc("numpy.logical_and")
def logical_and(a: Value, b: Value) -> Value:
    return _truth(a) & _truth(b)


@ufunc("numpy.logical_or")
def logical_or(a: Value, b: Value) -> Value:
    return _truth(a) | _truth(b)


@ufunc("numpy.logical_xor")
def logical_xor(a: Value, b: Value) -> Value:
    return _truth(a) ^ _truth(b)


@ufunc("numpy.logical_not")
def logical_not(x: Scalar) -> Scalar:
    return ~_truth(x)


def _extreme(a: Value, b: Value, first_wins: Scalar, keep_nan: bool) -> Value:
    decided_by_nan = is_nan(a if keep_nan else b)
    if is_time(a) or is_time(b):
        a, b = promoted(a, b)
        return select(first_wins | decided_by_nan, a, b)
    if not is_number(a):
        return a if first_wins or decided_by_nan else b
    if kind(a) == "c":
        first_wins = _unless_unordered(first_wins | (a == b), a, b)
    return select(first_wins | decided_by_nan, a, b)


@ufunc("numpy.maximum")
def maximum(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return _extreme(a, b, a > b, keep_nan=True)


@ufunc("numpy.minimum")
def minimum(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return _extreme(a, b, a < b, keep_nan=True)


@ufunc("numpy.fmax")
def fmax(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return _extreme(a, b, a > b, keep_nan=False)


@ufunc("numpy.fmin")
def fmin(a: Value, b: Value) -> Value:
    a, b = operands(a, b)
    return _extreme(a, b, a < b, keep_nan=False)
