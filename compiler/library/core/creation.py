"""New arrays."""

import numpy as np

from ..arrays.axes import as_integers
from ..arrays.layout import fortran_or_c, is_only_fortran, kept_order, new_in_order
from ..elementary.floats import like, widened
from ..primitives import (
    Array,
    DType,
    Scalar,
    Value,
    as_written,
    build,
    cast,
    ceil,
    coerce,
    dtype_of,
    follows_numba,
    implements,
    is_array,
    is_constant,
    is_number,
    is_python,
    kind,
    new_array,
    rarely,
    refuse,
    select,
)
from ..times.ranges import is_time_range, time_range
from .arrays import assign


def as_shape(shape: Value) -> Value:
    return shape if isinstance(shape, tuple) or is_number(shape) else as_integers(shape)


def checked_order(order: Value) -> Value:
    if order is not None and order not in ("C", "F", "c", "f"):
        refuse("the order of a new array must be the literal 'C' or 'F'", "leave it out for C order")
    return "C" if order == "c" else "F" if order == "f" else order


@implements("numpy.empty")
def empty(shape: Value, dtype: DType = None, order: str = "C") -> Array:
    """An array whose elements are not yet set."""
    return new_array(as_shape(shape), np.float64 if dtype is None else dtype, False, checked_order(order))


@implements("numpy.zeros")
def zeros(shape: Value, dtype: DType = None, order: str = "C") -> Array:
    """An array of zeros."""
    return new_array(as_shape(shape), np.float64 if dtype is None else dtype, True, checked_order(order))


@implements("numpy.ones")
def ones(shape: Value, dtype: DType = None, order: str = "C") -> Array:
    """An array of ones."""
    return full(shape, 1, np.float64 if dtype is None else dtype, order)


def filled(array: Array, value: Value) -> Array:
    # Unlike an assignment, this checks nothing but that a Python int fits.
    is_cast = is_number(value) and not isinstance(value, int) and kind(array) in "biufc"
    assign(array, cast(value, array.dtype) if is_cast else value)
    return array


@implements("numpy.full")
def full(shape: Value, fill_value: Value, dtype: DType = None, order: str = "C") -> Array:
    """An array with one value throughout."""
    if dtype is None:
        dtype = dtype_of(fill_value if is_number(fill_value) else np.asarray(fill_value))
    return filled(empty(shape, dtype, order), fill_value)


def new_like(model: Value, dtype: DType, order: str, shape: Value, zeroed: bool) -> Array:
    if not is_array(model) and not is_number(model):
        model = np.asarray(model)
    if dtype is None:
        dtype = model.dtype if is_array(model) else dtype_of(model)
    shape = np.shape(model) if shape is None else as_integers(shape)
    if order is not None and order not in ("K", "A"):
        return new_array(shape, dtype, zeroed, checked_order(order))
    if is_array(model) and order == "A":
        return new_in_order(shape, dtype, fortran_or_c(len(shape), is_only_fortran(model)), zeroed)
    if is_array(model) and model.ndim == len(shape):
        return new_in_order(shape, dtype, kept_order(model), zeroed)
    return new_array(shape, dtype, zeroed)


@implements("numpy.empty_like")
def empty_like(
    prototype: Value, dtype: DType = None, order: str = "K", subok: bool = True, shape: Value = None
) -> Array:
    """An array with the shape and dtype of another, whose elements are not yet set."""
    return new_like(prototype, dtype, order, shape, False)


@implements("numpy.zeros_like")
def zeros_like(a: Value, dtype: DType = None, order: str = "K", subok: bool = True, shape: Value = None) -> Array:
    """Zeros with the shape and dtype of another array."""
    return new_like(a, dtype, order, shape, True)


@implements("numpy.ones_like")
def ones_like(a: Value, dtype: DType = None, order: str = "K", subok: bool = True, shape: Value = None) -> Array:
    """Ones with the shape and dtype of another array."""
    return full_like(a, 1, dtype, order, subok, shape)


@implements("numpy.full_like")
def full_like(
    a: Value, fill_value: Value, dtype: DType = None, order: str = "K", subok: bool = True, shape: Value = None
) -> Array:
    """One value with the shape and dtype of another array."""
    return filled(new_like(a, dtype, order, shape, False), fill_value)


@implements("numpy.arange")
def arange(start: Scalar = None, stop: Scalar = None, step: Scalar = None, dtype: DType = None) -> Array:
    """Evenly spaced values from `start` up to, but not including, `stop`."""
    if stop is None:
        start, stop = None, start
    if is_time_range((start, stop, step), dtype):
        return time_range(start, stop, step, dtype)
    start, step = 0 if start is None else start, 1 if step is None else step
    if any(kind(bound) not in "biuf" for bound in (start, stop, step)):
        refuse("np.arange needs real numbers", "scale a real range afterwards")
    is_exact = all(kind(bound) != "f" for bound in (start, stop, step))
    if dtype is None:
        dtype = (
            np.int64 if is_exact and all(dtype_of(bound) != np.uint64 for bound in (start, stop, step)) else np.float64
        )
    if is_exact and follows_numba():
        start, stop, step = int(start), int(stop), int(step)
    length = range_length(start, stop, step)
    # NumPy fills in the rest from the first two elements, in the array's own type.
    first = range_element(start, dtype, length > 0)
    second = range_element(start + step if length > 0 else start, dtype, length > 1)
    if kind(dtype) in "iu":
        return build(length, lambda index: first + cast(index[0], dtype) * (second - first))
    first, second = widened(first), widened(second)
    may_be_negative_zero = kind(start) == "f" and (not is_constant(start) or (start == 0 and np.signbit(start)))

    def element(index: tuple[int]) -> Scalar:
        value = select(index[0] == 1, second, first + like(first, index[0]) * (second - first))
        return cast(select(index[0] == 0, first, value) if may_be_negative_zero else value, dtype)

    return build(length, element)


def range_length(start: Scalar, stop: Scalar, step: Scalar) -> int:
    """NumPy subtracts and divides the bounds as they are, so narrow integers wrap."""
    if all(is_python(bound) and kind(bound) != "f" for bound in (start, stop, step)):
        if step == 0:
            raise ZeroDivisionError("division by zero")
        length = len(range(start, stop, step))
        if not 0 <= length <= 2**59:
            raise ValueError("Maximum allowed size exceeded")
        if (is_constant(step) and abs(step) == 1) or not rarely(abs(float(stop) - float(start)) >= 2.0**52):
            return length
        # The quotient is a float, which drops a last step that is too small a part of the whole.
        whole, rest = float(length - 1), stop - (start + (length - 1) * step)
        return length - (length > 1 and whole + rest / step == whole)
    for bound, other in (start, stop), (stop, start):
        if is_python(bound) and kind(bound) == "i" and not is_python(other) and kind(other) in "iu":
            if cast(bound, dtype_of(other)) != bound:
                raise ValueError("Maximum allowed size exceeded")
    span = span_between(start, stop)
    if is_python(span) and is_python(step) and step == 0:
        raise ZeroDivisionError("division by zero")
    steps = np.float64(span / step)
    if not abs(steps) < 2.0**63 or steps > 2.0**59:
        raise ValueError("arange: cannot compute length")
    # A quotient that is too small to hold still stands for one element.
    return int(span != 0 and not np.signbit(steps)) if steps == 0 else max(int(ceil(steps)), 0)


@as_written
def span_between(start: Scalar, stop: Scalar) -> Scalar:
    return stop - start


def range_element(value: Scalar, dtype: DType, is_stored: bool) -> Scalar:
    return coerce(value, dtype) if is_stored else cast(0, dtype)


@implements("numpy.ndarray")
def ndarray(shape: Value, dtype: DType = None, *, order: Value = None) -> Array:
    """An array whose elements are not yet set."""
    return empty(shape, dtype, order)
