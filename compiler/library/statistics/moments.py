"""Variances and weighted means."""

import numpy as np

from ..arrays.axes import at, normalize_axes, restrided
from ..arrays.broadcasting import mapped
from ..core.float_errors import either
from ..derivatives.rules import at_origin, flat_at_zero, unknown
from ..elementary.floats import NAN
from ..primitives import (
    Array,
    DType,
    Scalar,
    Value,
    cast,
    dtype_of,
    elementwise,
    get,
    implements,
    is_array,
    kind,
    refuse,
    select,
    sqrt,
    static_range,
)
from ..reductions.lanes import (
    as_array,
    deliver,
    flag,
    lane_size,
    mask_for,
    reduce_lanes,
    require_kinds,
    selects_all,
)
from ..reductions.skipping_nan import require_inexact_results, without_nan
from ..reductions.summation import add_up, widest
from ..reductions.sums import lane_count, lane_sum, masked_mean, mean_dtype, reduce_sums
from ..reductions.tiles import runs_across


def squared_magnitude(x: Scalar) -> Scalar:
    return x.real * x.real + x.imag * x.imag if kind(x) == "c" else x * x


def lane_variance(lane: Array, mask: Value, centres: Value, ddof: Scalar, is_nan_form: bool) -> Scalar:
    wide = widest(mean_dtype(lane, None))
    count = np.float64(lane.size if mask is None else lane_count(mask))
    if centres is None:
        centre = (
            lane_sum(lane, wide) / count
            if mask is None
            else masked_mean(lane, mask, wide, is_nan_form and kind(lane) in "fc")
        )

    def term(index: tuple[int, ...]) -> Scalar:
        square = squared_magnitude(cast(get(lane, index), wide) - (centre if centres is None else get(centres, index)))
        return square if mask is None else select(get(mask, index), square, np.float64(0))

    total, freedom = add_up(lane.shape, term, np.float64), count - ddof
    if is_nan_form and kind(lane) in "fc":
        return either(freedom > 0, lambda: total / freedom, lambda: np.float64(NAN))
    return total / select(freedom > 0, freedom, np.float64(0))


def spread_across(a: Array, axis: Value, dtype: DType, keepdims: bool, ddof: Scalar, is_root: bool) -> Array:
    """Two passes over the whole array, in place of two over each lane."""
    wide, freedom = widest(mean_dtype(a, None)), np.maximum(np.float64(lane_size(a, axis)) - ddof, 0.0)
    centres = np.mean(a, axis, wide, keepdims=True)
    squares = elementwise(lambda x, centre: squared_magnitude(cast(x, wide) - centre), a, centres)
    finish = lambda total: cast(sqrt(flat_at_zero(total) / freedom) if is_root else total / freedom, dtype)
    return reduce_sums(finish, dtype_of(np.float64), axis, keepdims, squares)


def spread(
    a: Array, axis: Value, dtype: DType, keepdims: bool, options: tuple[Value, ...], is_root: bool, skips_nan: bool
) -> Value:
    """The variance or its root. It is worked out in double precision, whatever `dtype` the result has."""
    ddof, where, mean, correction = options
    require_kinds(a, "biufc", "std" if is_root else "var")
    if dtype is not None and kind(dtype) not in "fc":
        refuse("the `dtype` of a variance must be a floating-point type", "convert the result afterwards")
    if dtype is not None and kind(dtype) == "f" and kind(a) == "c":
        refuse("with a real `dtype`, NumPy drops the imaginary part of a complex mean", "convert the result afterwards")
    dtype = dtype_of(cast(0, mean_dtype(a, None)).real if dtype is None else dtype)
    if correction is not None:
        if ddof != 0:
            raise ValueError("ddof and correction can't be provided simultaneously.")
        ddof = correction
    if skips_nan:
        where = without_nan(a, where)
    lost = lambda: np.sum(unknown(a), axis, keepdims=keepdims)
    finish = lambda result: at_origin(result, lost) if is_root and kind(a) in "fc" else result
    if selects_all(where) and mean is None and runs_across(a, axis):
        return finish(spread_across(a, axis, dtype, keepdims, ddof, is_root))
    masks = () if selects_all(where) else (mask_for(a, where),)
    centres = () if mean is None else (np.broadcast_to(mean, a.shape),)

    def reduction(lane: Array, *others: Array) -> Scalar:
        mask, centre = others[0] if len(masks) > 0 else None, others[-1] if len(centres) > 0 else None
        variance = lane_variance(lane, mask, centre, ddof, skips_nan)
        return cast(sqrt(flat_at_zero(variance)) if is_root else variance, dtype)

    return finish(reduce_lanes(reduction, axis, keepdims, a, *masks, *centres))


@implements("numpy.var", "ndarray.var")
def var(
    a: Value,
    axis: Value = None,
    dtype: DType = None,
    out: Value = None,
    ddof: Scalar = 0,
    keepdims: bool = False,
    *,
    where: Value = True,
    mean: Value = None,
    correction: Scalar = None,
) -> Value:
    """The variance of the elements."""
    return deliver(spread(as_array(a), axis, dtype, keepdims, (ddof, where, mean, correction), False, False), out)


@implements("numpy.std", "ndarray.std")
def std(
    a: Value,
    axis: Value = None,
    dtype: DType = None,
    out: Value = None,
    ddof: Scalar = 0,
    keepdims: bool = False,
    *,
    where: Value = True,
    mean: Value = None,
    correction: Scalar = None,
) -> Value:
    """The standard deviation of the elements."""
    return deliver(
        spread(as_array(a), axis, dtype, keepdims, (ddof, where, mean, correction), True, False), out, "same_kind"
    )


@implements("numpy.nanvar")
def nanvar(
    a: Value,
    axis: Value = None,
    dtype: DType = None,
    out: Value = None,
    ddof: Scalar = 0,
    keepdims: bool = False,
    *,
    where: Value = True,
    mean: Value = None,
    correction: Scalar = None,
) -> Value:
    """The variance of the elements that are not NaN."""
    require_inexact_results(as_array(a), dtype, out)
    return deliver(spread(as_array(a), axis, dtype, keepdims, (ddof, where, mean, correction), False, True), out)


@implements("numpy.nanstd")
def nanstd(
    a: Value,
    axis: Value = None,
    dtype: DType = None,
    out: Value = None,
    ddof: Scalar = 0,
    keepdims: bool = False,
    *,
    where: Value = True,
    mean: Value = None,
    correction: Scalar = None,
) -> Value:
    """The standard deviation of the elements that are not NaN."""
    return deliver(
        spread(as_array(a), axis, dtype, keepdims, (ddof, where, mean, correction), True, True), out, "same_kind"
    )


def spread_weights(weights: Array, a: Array, axis: Value) -> Array:
    """A weight for each element, from those for each element or for each place along the reduced axes."""
    if weights.ndim == a.ndim and weights.shape == a.shape:
        return weights
    if axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    axes = normalize_axes(axis, a.ndim)
    if weights.ndim != len(axes) or weights.shape != tuple(at(a.shape, each) for each in axes):
        raise ValueError("Shape of weights must be consistent with shape of a along specified axis.")
    strides = tuple(
        sum(select(axes[place] == each, weights.strides[place], 0) for place in static_range(len(axes)))
        for each in static_range(a.ndim)
    )
    return restrided(weights, a.shape, strides)


@implements("numpy.average")
def average(
    a: Value, axis: Value = None, weights: Value = None, returned: bool = False, *, keepdims: bool = False
) -> Value:
    """The weighted mean; with `returned`, also the sum of the weights."""
    a = as_array(a)
    if weights is None:
        result = np.mean(a, axis, keepdims=keepdims)
        if not flag(returned, "returned"):
            return result
        count = cast(lane_size(a, axis), result.dtype)
        return result, np.full(result.shape, count) if is_array(result) else count
    weights = spread_weights(as_array(weights), a, axis)
    dtype = np.result_type(mean_dtype(a, None), weights)
    scale = np.sum(weights, axis, dtype, keepdims=keepdims)
    if np.any(scale == 0):
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    products = mapped(lambda x, weight: cast(x, dtype) * cast(weight, dtype), dtype, a, weights)
    result = np.sum(products, axis, keepdims=keepdims) / scale
    return (result, scale) if flag(returned, "returned") else result
