"""`reduce`, `accumulate` and `reduceat` of any ufunc with two inputs."""

import numpy as np

from ..arrays.axes import move_from_end, move_to_end
from ..core.arrays import each_index
from ..elementary.floats import INFINITY
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    build,
    cast,
    coerce,
    counted,
    dtype_of,
    get,
    implements,
    is_number,
    kind,
    new_array,
    put,
)
from ..sorting.searching import one_dimensional
from .lanes import (
    as_array,
    deliver,
    is_numeric,
    lane_size,
    mask_for,
    reduce_lanes,
    reduced_axes,
    require_kinds,
    selects_all,
)
from .scans import as_element, scan
from .sums import lane_sum, total_dtype


def is_one_of(function: Function, candidates: tuple[Function, ...]) -> bool:
    return any(function is each for each in candidates)


def is_users(function: Function) -> bool:
    return getattr(function, "_identity", ...) is not ...


def users_identity(identity: Value, dtype: DType, is_masked: bool) -> Value:
    """None if the dtype cannot hold it, as outside a kernel. Only a mask needs -1 as the unsigned with all bits set."""
    if not is_number(identity):
        return None
    if kind(dtype) not in "biu" or cast(identity, dtype) == identity or (is_masked and identity == -1):
        return identity
    if abs(identity) == INFINITY:
        return identity > 0 if kind(dtype) == "b" else identity
    return None


def is_reorderable(function: Function) -> bool:
    if is_users(function):
        return function._identity is not None
    return not is_one_of(function, (np.subtract, np.divide, np.floor_divide, np.remainder, np.power))


def identity_of(function: Function, dtype: DType, is_masked: bool) -> Value:
    if is_users(function):
        return users_identity(function._identity, dtype, is_masked)
    if is_one_of(function, (np.bitwise_or, np.bitwise_xor, np.logical_xor, np.hypot, np.gcd)):
        return 0
    if function is np.bitwise_and:
        return -1
    return -INFINITY if is_one_of(function, (np.logaddexp, np.logaddexp2)) else None


def result_dtype(function: Function, dtype: DType) -> DType:
    # An empty array of results has their type, and the function never runs.
    return build((0,), lambda _: function(cast(1, dtype), cast(1, dtype))).dtype


def holding_results(function: Function, dtype: DType) -> DType:
    """The narrowest dtype that holds both the elements and what the function makes of them."""
    wider = np.result_type(dtype, result_dtype(function, dtype))
    return dtype if wider == dtype else holding_results(function, wider)


def working_dtype(function: Function, a: Array, dtype: DType, out: Value) -> DType:
    if dtype is not None or not is_numeric(a) or is_one_of(function, (np.add, np.multiply)):
        return total_dtype(a, dtype, out)
    if is_users(function):
        return holding_results(function, dtype_of(a) if out is None else np.result_type(a, out))
    return result_dtype(function, dtype_of(a))


def fold(function: Function, lane: Array, mask: Value, start: Value, dtype: DType) -> Value:
    """Combine the elements in order. Without a start, the lane is not empty and has no mask."""
    total = as_element(get(lane, (0,) * lane.ndim), dtype) if start is None else start
    is_used = start is None
    for index in each_index(lane.shape):
        if not is_used and (mask is None or get(mask, index)):
            total = as_element(function(total, as_element(get(lane, index), dtype)), dtype)
        is_used = False
    return total


@implements("ufunc.reduce")
def reduce(
    function: Function,
    array: Value,
    axis: Value = 0,
    dtype: DType = None,
    out: Value = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    """The ufunc applied between all the elements along an axis."""
    a = as_array(array)
    if is_one_of(function, (np.add, np.multiply)):
        return (np.sum if function is np.add else np.prod)(a, axis, dtype, out, keepdims, initial, where)
    if is_one_of(function, (np.minimum, np.maximum)):
        a = a if dtype is None else a.astype(dtype)
        return (np.min if function is np.minimum else np.max)(a, axis, out, keepdims, initial, where)
    if is_one_of(function, (np.logical_and, np.logical_or)) and initial is None:
        return (np.all if function is np.logical_and else np.any)(a, axis, out, keepdims, where=where)
    if len(reduced_axes(axis, a.ndim)) > 1 and not is_reorderable(function):
        raise ValueError("this reduction operation is not reorderable, so at most one axis may be specified")
    dtype = working_dtype(function, a, dtype, out)
    identity = identity_of(function, dtype, not selects_all(where))
    start = coerce(initial, dtype) if initial is not None else None if identity is None else cast(identity, dtype)
    if start is None and not selects_all(where):
        raise ValueError("this reduction operation has no identity, so a where mask needs 'initial'")
    if start is None and lane_size(a, axis) == 0:
        raise ValueError("zero-size array to a reduction operation which has no identity")
    masks = () if selects_all(where) else (mask_for(a, where),)
    return deliver(
        reduce_lanes(lambda lane, mask=None: fold(function, lane, mask, start, dtype), axis, keepdims, a, *masks), out
    )


@implements("ufunc.accumulate")
def accumulate(function: Function, array: Value, axis: int = 0, dtype: DType = None, out: Value = None) -> Array:
    """The running results of the ufunc along an axis."""
    a = as_array(array)
    return deliver(scan(function, a, axis, working_dtype(function, a, dtype, out)), out)


@implements("ufunc.reduceat")
def reduceat(
    function: Function, array: Value, indices: Value, axis: int = 0, dtype: DType = None, out: Value = None
) -> Array:
    """The reductions of the stretches of an axis that start at the indices."""
    rows, starts = move_to_end(as_array(array), axis), one_dimensional(indices, "indices")
    require_kinds(starts, "iu", "ufunc.reduceat")
    starts, length, dtype = starts.astype(np.int64), rows.shape[-1], working_dtype(function, rows, dtype, out)
    if np.any((starts < 0) | (starts >= length)):
        raise IndexError(f"an index of reduceat is out of bounds for an axis with size {length}")
    result = new_array((*rows.shape[:-1], len(starts)), dtype)
    for index in each_index(rows.shape[:-1]):
        for place in counted(0, len(starts)):
            start, stop = get(starts, place), get(starts, place + 1) if place + 1 < len(starts) else length
            lane = rows[(*index, slice(start, max(stop, start + 1)))]
            is_sum = function is np.add and kind(dtype) in "fc"
            put(result, (*index, place), lane_sum(lane, dtype) if is_sum else fold(function, lane, None, None, dtype))
    return deliver(result if result.ndim == 1 else np.ascontiguousarray(move_from_end(result, axis)), out)
