"""Sums, products and means."""

import numpy as np

from ..arrays.bytewise import count_in_run
from ..core.arrays import each_index
from ..elementary.floats import widened
from ..primitives import (
    Array,
    DType,
    Function,
    Scalar,
    Value,
    cast,
    coerce,
    counted,
    dtype_details,
    dtype_of,
    elementwise,
    get,
    implements,
    kind,
    numpy_release,
    refuse,
    select,
)
from .lanes import (
    as_array,
    deliver,
    in_memory_order,
    is_numeric,
    is_run,
    lane_size,
    mask_for,
    masked,
    reduce_lanes,
    require_kinds,
    selects_all,
)
from .summation import add_up, compensated, widest
from .tiles import reduce_tiles, runs_across

# Fewer elements than this do not repay the start of a vector loop.
FEW = 8


def total_dtype(a: Array, dtype: DType, out: Value) -> DType:
    """The dtype of a sum or product: narrow integers widen."""
    if dtype is not None:
        return dtype_of(dtype)
    if out is not None and is_numeric(a):
        return np.result_type(a, out)
    return dtype_of(np.int64 if kind(a) in "bi" else np.uint64 if kind(a) == "u" else a)


def mean_dtype(a: Array, dtype: DType) -> DType:
    return dtype_of(dtype if dtype is not None else np.float64 if kind(a) in "biu" else a)


def lane_sum(lane: Array, dtype: DType) -> Scalar:
    lane = in_memory_order(lane)
    if is_run(lane) and kind(dtype) in "fc" and len(lane) < FEW:
        total = cast(0, widest(dtype))
        for place in counted(0, min(len(lane), FEW - 1)):
            total += cast(cast(get(lane, place), dtype), total.dtype)
        return total
    return add_up(lane.shape, lambda index: get(lane, index), dtype)


def reduce_sums(finish: Function, dtype: DType, axis: Value, keepdims: Value, a: Array) -> Value:
    """`finish` of the sum of each lane, which it gets in the widest dtype of its kind."""
    if not runs_across(a, axis):
        if kind(a) == "b" and kind(dtype) != "b" and is_run(a) and axis is None:
            return reduce_lanes(lambda _: finish(cast(count_in_run(a), widest(dtype))), axis, keepdims, a)
        return reduce_lanes(lambda lane: finish(lane_sum(lane, dtype)), axis, keepdims, a)
    zero = cast(0, widest(dtype))

    def absorb(state: tuple[Scalar, ...], elements: Array) -> tuple[Scalar, ...]:
        partial = zero
        for index in each_index(elements.shape):
            partial += cast(cast(get(elements, index), dtype), zero.dtype)
        return compensated(*state, partial) if len(state) == 2 else (state[0] + partial,)

    is_compensated = kind(dtype) in "fc" and zero.dtype == dtype
    return reduce_tiles(absorb, (zero, zero) if is_compensated else (zero,), finish, axis, keepdims, a)


def sum_durations(a: Array, axis: Value, keepdims: Value, initial: Value, where: Value) -> Value:
    zero = get(np.zeros(1, dtype_of(a)), 0)

    def reduction(lane: Array) -> Value:
        total = zero if initial is None else zero + initial
        for index in each_index(lane.shape):
            total = total + get(lane, index)
        return total

    return reduce_lanes(reduction, axis, keepdims, masked(a, where, zero))


@implements("numpy.sum", "ndarray.sum")
def sum_(
    a: Value,
    axis: Value = None,
    dtype: DType = None,
    out: Value = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    """The sum of the elements."""
    a = as_array(a)
    if not is_numeric(a):
        require_kinds(a, "m", "sum")
        if dtype is not None and kind(dtype) == "m" and dtype_details(np.dtype(dtype))[0] != "generic":
            refuse("the `dtype` of a sum cannot choose a unit of time", "leave it out, and use `astype`")
        return deliver(sum_durations(a, axis, keepdims, initial, where), out)
    dtype = total_dtype(a, dtype, out)
    start = None if initial is None else coerce(initial, dtype)
    finish = lambda total: cast(total if start is None else total + start, dtype)
    return deliver(reduce_sums(finish, dtype, axis, keepdims, masked(a, where, cast(0, dtype_of(a)))), out)


@implements("numpy.prod", "ndarray.prod")
def prod(
    a: Value,
    axis: Value = None,
    dtype: DType = None,
    out: Value = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    """The product of the elements."""
    a = as_array(a)
    require_kinds(a, "biufc", "prod")
    dtype = total_dtype(a, dtype, out)
    start = widened(coerce(1 if initial is None else initial, dtype))

    def reduction(lane: Array) -> Scalar:
        lane, product = in_memory_order(lane), start
        for index in each_index(lane.shape):
            product *= widened(cast(get(lane, index), dtype))
        return cast(product, dtype)

    return deliver(reduce_lanes(reduction, axis, keepdims, masked(a, where, cast(1, dtype_of(a)))), out)


def lane_count(mask: Array) -> Scalar:
    return lane_sum(mask, np.int64)


def masked_mean(lane: Array, mask: Array, dtype: DType, may_be_empty: bool) -> Scalar:
    zero = cast(0, dtype_of(lane))
    total = add_up(lane.shape, lambda index: select(get(mask, index), get(lane, index), zero), dtype)
    if may_be_empty:
        with np.errstate(divide="ignore", invalid="ignore"):
            return total / lane_count(mask)
    return total / lane_count(mask)


def masked_means(a: Array, axis: Value, dtype: DType, keepdims: bool, where: Value, may_be_empty: bool) -> Value:
    reduction = lambda lane, mask: cast(masked_mean(lane, mask, dtype, may_be_empty), dtype)
    return reduce_lanes(reduction, axis, keepdims, a, mask_for(a, where))


@implements("numpy.mean", "ndarray.mean")
def mean(
    a: Value, axis: Value = None, dtype: DType = None, out: Value = None, keepdims: bool = False, *, where: Value = True
) -> Value:
    """The arithmetic mean of the elements."""
    a = as_array(a)
    if not is_numeric(a):
        count = lane_size(a, axis) if selects_all(where) else sum_(mask_for(a, where), axis, keepdims=keepdims)
        return deliver(sum_(a, axis, keepdims=keepdims, where=where) / count, out)
    dtype = mean_dtype(a, dtype)
    if selects_all(where):
        count = np.int64(lane_size(a, axis))
        means = reduce_sums(lambda total: cast(total / count, dtype), dtype, axis, keepdims, a)
    else:
        means = masked_means(a, axis, dtype, keepdims, where, False)
    return deliver(means, out)


@implements("numpy.count_nonzero")
def count_nonzero(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    """How many elements are true."""
    a = as_array(a)
    count = sum_(a if kind(a) == "b" else elementwise(lambda x: np.bool_(bool(x)), a), axis, keepdims=keepdims)
    return int(count) if numpy_release() < 3 and axis is None and not keepdims else count


@implements("numpy.trace", "ndarray.trace")
def trace(a: Value, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DType = None, out: Value = None) -> Value:
    """The sum along a diagonal."""
    return sum_(np.diagonal(a, offset, axis1, axis2), -1, dtype, out)
