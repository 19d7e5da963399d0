"""The reductions and scans that pass over NaN."""

import numpy as np

from ..arrays.broadcasting import mapped
from ..elementary.floats import INFINITY, NAN, is_nan
from ..primitives import Array, DType, Scalar, Value, cast, dtype_of, get, implements, kind, refuse, select
from .extremes import beats, idempotent_fold, starting_value, worst_value
from .lanes import as_array, deliver, in_memory_order, mask_for, masked, reduce_lanes, selects_all
from .summation import each_index_regrouped
from .sums import masked_means, mean_dtype


def replacing_nan(a: Value, filler: Scalar) -> Array:
    a = as_array(a)
    if kind(a) not in "fc":
        return a
    return mapped(lambda x: select(is_nan(x), cast(filler, dtype_of(a)), x), dtype_of(a), a)


def require_inexact_results(a: Array, dtype: DType, out: Value) -> None:
    if kind(a) in "fc" and any(each is not None and kind(each) not in "fc" for each in (dtype, out)):
        refuse("`dtype` and `out` must be inexact, as the array is", "convert the result afterwards")


def without_nan(a: Array, where: Value) -> Value:
    """`where`, narrowed to the elements that are numbers."""
    if kind(a) not in "fc":
        return where
    return a == a if selects_all(where) else (a == a) & mask_for(a, where)


@implements("numpy.nansum")
def nansum(
    a: Value,
    axis: Value = None,
    dtype: DType = None,
    out: Value = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    """The sum of the elements that are not NaN."""
    return np.sum(replacing_nan(a, 0), axis, dtype, out, keepdims, initial, where)


@implements("numpy.nanprod")
def nanprod(
    a: Value,
    axis: Value = None,
    dtype: DType = None,
    out: Value = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    """The product of the elements that are not NaN."""
    return np.prod(replacing_nan(a, 1), axis, dtype, out, keepdims, initial, where)


@implements("numpy.nanmean")
def nanmean(
    a: Value, axis: Value = None, dtype: DType = None, out: Value = None, keepdims: bool = False, *, where: Value = True
) -> Value:
    """The mean of the elements that are not NaN."""
    a = as_array(a)
    require_inexact_results(a, dtype, out)
    if kind(a) not in "fc":
        return np.mean(a, axis, dtype, out, keepdims, where=where)
    return deliver(masked_means(a, axis, mean_dtype(a, dtype), keepdims, without_nan(a, where), True), out)


@implements("numpy.nancumsum")
def nancumsum(a: Value, axis: Value = None, dtype: DType = None, out: Value = None) -> Array:
    """The running sum, with NaN taken as 0."""
    return np.cumsum(replacing_nan(a, 0), axis, dtype, out)


@implements("numpy.nancumprod")
def nancumprod(a: Value, axis: Value = None, dtype: DType = None, out: Value = None) -> Array:
    """The running product, with NaN taken as 1."""
    return np.cumprod(replacing_nan(a, 1), axis, dtype, out)


def number_extreme(lane: Array, greatest: bool) -> Scalar:
    lane, best, has_number = in_memory_order(lane), worst_value(dtype_of(lane), greatest), np.bool_(False)
    for index in each_index_regrouped(lane.shape):
        x = get(lane, index)
        best = select(beats(x, best, greatest), x, best)
        has_number |= x == x
    return select(has_number, best, cast(NAN, dtype_of(lane)))


def extreme(a: Array, axis: Value, out: Value, keepdims: bool, initial: Value, where: Value, greatest: bool) -> Value:
    if kind(a) not in "fcmM":
        return (np.max if greatest else np.min)(a, axis, out, keepdims, initial, where)
    function = np.fmax if greatest else np.fmin
    start = starting_value(a, axis, initial, where, "fmax" if greatest else "fmin")

    def reduction(lane: Array) -> Value:
        if kind(lane) != "f":
            return idempotent_fold(function, lane, start)
        best = number_extreme(lane, greatest)
        return best if start is None else function(best, start)

    return deliver(reduce_lanes(reduction, axis, keepdims, masked(a, where, start)), out)


@implements("numpy.nanmin")
def nanmin(
    a: Value, axis: Value = None, out: Value = None, keepdims: bool = False, initial: Value = None, where: Value = True
) -> Value:
    """The least element that is not NaN."""
    return extreme(as_array(a), axis, out, keepdims, initial, where, False)


@implements("numpy.nanmax")
def nanmax(
    a: Value, axis: Value = None, out: Value = None, keepdims: bool = False, initial: Value = None, where: Value = True
) -> Value:
    """The greatest element that is not NaN."""
    return extreme(as_array(a), axis, out, keepdims, initial, where, True)


def with_numbers(a: Value, axis: Value, filler: float) -> Array:
    a = as_array(a)
    if kind(a) in "fc" and a.size > 0 and np.any(np.all(a != a, axis)):
        raise ValueError("All-NaN slice encountered")
    return replacing_nan(a, filler)


@implements("numpy.nanargmin")
def nanargmin(a: Value, axis: Value = None, out: Value = None, *, keepdims: bool = False) -> Value:
    """The position of the first least element that is not NaN."""
    return np.argmin(with_numbers(a, axis, INFINITY), axis, out, keepdims=keepdims)


@implements("numpy.nanargmax")
def nanargmax(a: Value, axis: Value = None, out: Value = None, *, keepdims: bool = False) -> Value:
    """The position of the first greatest element that is not NaN."""
    return np.argmax(with_numbers(a, axis, -INFINITY), axis, out, keepdims=keepdims)
