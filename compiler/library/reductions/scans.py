"""Running sums and products."""

import numpy as np

from ..arrays.axes import at, move_to_end, move_to_front, normalize_axis, replaced, section
from ..arrays.layout import kept_order, new_in_order
from ..arrays.reshaping import flattened
from ..core.arrays import assign, each_index
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    cast,
    counted,
    get,
    implements,
    is_constant,
    is_number,
    kind,
    leans_to_fortran,
    put,
    refuse,
)
from .lanes import as_array, deliver, require_kinds
from .sums import total_dtype


def as_element(x: Value, dtype: DType) -> Value:
    return cast(x, dtype) if is_number(x) else x


def scan_into(result: Array, function: Function, a: Array, axis: int) -> None:
    """Fill an array of the same shape with the running results along an axis that is in range."""
    if at(a.shape, axis) == 0:
        return
    if a.ndim > 1 and leans_to_fortran(result):
        result, a, axis = result.T, a.T, a.ndim - 1 - axis
    if is_constant(axis) and axis < a.ndim - 1:
        # Whole slices at a time, so that the inner loop runs along memory and its steps are independent.
        source, target = move_to_front(a, axis), move_to_front(result, axis)
        for rest in each_index(source.shape[1:]):
            put(target, (0, *rest), get(source, (0, *rest)))
        for place in counted(1, len(source)):
            for rest in each_index(source.shape[1:]):
                item = as_element(get(source, (place, *rest)), result.dtype)
                put(target, (place, *rest), function(get(target, (place - 1, *rest)), item))
        return
    source, target = move_to_end(a, axis), move_to_end(result, axis)
    for outer in each_index(source.shape[:-1]):
        running = as_element(get(source, (*outer, 0)), result.dtype)
        put(target, (*outer, 0), running)
        for place in counted(1, source.shape[-1]):
            item = as_element(get(source, (*outer, place)), result.dtype)
            running = as_element(function(running, item), result.dtype)
            put(target, (*outer, place), running)


def scan(function: Function, a: Array, axis: Value, dtype: DType, identity: Value = None) -> Array:
    """The running results. An identity is put before them."""
    axis = normalize_axis(axis, a.ndim)
    length, extra = at(a.shape, axis), int(identity is not None)
    likely = "F" if leans_to_fortran(a) else "C"
    result = new_in_order(replaced(a.shape, axis, length + extra), dtype, kept_order(a), likely=likely)
    if identity is not None:
        assign(section(result, axis, 0, 1), identity)
    scan_into(section(result, axis, extra, length), function, a, axis)
    return result


def running(function: Function, a: Value, axis: Value, dtype: DType, out: Value, identity: Value = None) -> Array:
    a = flattened(a) if axis is None else np.atleast_1d(a)
    require_kinds(a, "biufcm" if function is np.add else "biufc", "cumsum" if function is np.add else "cumprod")
    if kind(a) == "m" and dtype is not None:
        refuse("a running sum of durations has their own dtype", "leave out `dtype`, and use `astype`")
    return deliver(scan(function, a, 0 if axis is None else axis, total_dtype(a, dtype, out), identity), out)


@implements("numpy.cumsum", "ndarray.cumsum")
def cumsum(a: Value, axis: Value = None, dtype: DType = None, out: Value = None) -> Array:
    """The running sum along an axis, or of the flattened array."""
    return running(np.add, a, axis, dtype, out)


@implements("numpy.cumprod", "ndarray.cumprod")
def cumprod(a: Value, axis: Value = None, dtype: DType = None, out: Value = None) -> Array:
    """The running product along an axis, or of the flattened array."""
    return running(np.multiply, a, axis, dtype, out)


def with_clear_axis(x: Value, axis: Value) -> Array:
    x = as_array(x)
    if axis is None and x.ndim > 1:
        raise ValueError("For arrays which have more than one dimension ``axis`` argument is required.")
    return x


@implements("numpy.cumulative_sum")
def cumulative_sum(
    x: Value, /, *, axis: Value = None, dtype: DType = None, out: Value = None, include_initial: bool = False
) -> Array:
    """The running sum, which can start with 0."""
    x = with_clear_axis(x, axis)
    return running(np.add, x, axis, dtype, out, 0) if include_initial else running(np.add, x, axis, dtype, out)


@implements("numpy.cumulative_prod")
def cumulative_prod(
    x: Value, /, *, axis: Value = None, dtype: DType = None, out: Value = None, include_initial: bool = False
) -> Array:
    """The running product, which can start with 1."""
    x = with_clear_axis(x, axis)
    if include_initial:
        return running(np.multiply, x, axis, dtype, out, 1)
    return running(np.multiply, x, axis, dtype, out)
