"""The least and greatest elements, and their positions."""

import numpy as np

from ..arrays.axes import restrided, section
from ..arrays.dtypes import require_cast
from ..core.arrays import each_index
from ..elementary.floats import INFINITY, NAN, is_nan, like, widened
from ..primitives import (
    Array,
    DType,
    Function,
    Scalar,
    Value,
    cast,
    coerce,
    dtype_of,
    get,
    host,
    implements,
    is_array,
    is_constant,
    is_in_loop,
    is_portable,
    kind,
    new_array,
    rarely,
    refuse,
    select,
    type_of,
)
from .lanes import (
    as_array,
    deliver,
    flag,
    in_flat_order,
    in_memory_order,
    is_numeric,
    is_run,
    lane_size,
    masked,
    reduce_lanes,
    reduced_axes,
    require_kinds,
    selects_all,
)
from .summation import each_index_regrouped
from .tiles import reduce_tiles, runs_across

BLOCK = 256
# The bytes from which a host routine repays the cost of calling it, and the fewest that it takes for a lane.
WORTH_CALL = 4096
SHORTEST_LANE = 128
# The bytes in each of many lanes from which it also repays going through a block again for the position.
WORTH_CALL_FOR_EACH = 1 << 16


def beats(x: Value, best: Value, greatest: bool) -> Value:
    return best < x if greatest else x < best


def worst_value(dtype: DType, greatest: bool) -> Scalar:
    """The real number that beats no other."""
    if kind(dtype) == "f":
        return cast(-INFINITY if greatest else INFINITY, dtype)
    lowest = cast(1, dtype) << cast(8 * dtype.itemsize - 1, dtype) if kind(dtype) == "i" else cast(0, dtype)
    return lowest if greatest else ~lowest


def real_extreme(lane: Array, start: Scalar, greatest: bool) -> Scalar:
    lane, best, has_nan = in_memory_order(lane), widened(start), np.bool_(False)
    for index in each_index_regrouped(lane.shape):
        x = widened(get(lane, index))
        best = select(beats(x, best, greatest), x, best)
        if kind(x) == "f":
            has_nan |= is_nan(x)
    return like(start, select(has_nan, like(best, NAN), best)) if kind(start) == "f" else best


def has_runs(a: Array, axis: Value, least_bytes: int) -> Value:
    """Whether the lanes are for the host routine. Within a loop, its call would cost the short ones too much."""
    if is_portable() or is_in_loop() or not is_run(a) or kind(a) not in "iuf" or dtype_of(a) == np.float16:
        return False
    axes = reduced_axes(axis, a.ndim)
    are_last = a.dtype.isnative and all(is_constant(each) and each >= a.ndim - len(axes) for each in axes)
    return are_last and lane_size(a, axis) * a.itemsize >= least_bytes and a.nbytes >= WORTH_CALL


def as_run(lane: Array) -> Array:
    return restrided(lane, (lane.size,), "C")


def host_position(lane: Array, greatest: bool) -> Scalar:
    return host("reductions.find_extreme", type_of(np.int64(0)), as_run(lane), greatest)


def host_positions(a: Array, axis: Value, keepdims: bool, greatest: bool) -> Value:
    """One call serves all lanes. No expression can fuse past it, since it writes, so a single lane does without."""
    if axis is None or a.ndim == 1:
        return reduce_lanes(lambda lane: host_position(lane, greatest), axis, keepdims, a)
    positions = new_array(a.shape[:-1], np.int64)
    host("reductions.find_extremes", None, a, greatest, positions)
    return restrided(positions, (*positions.shape, 1), "C") if flag(keepdims, "keepdims") else positions


def idempotent_fold(function: Function, lane: Array, start: Value) -> Value:
    """For a function to which seeing the first element twice makes no difference."""
    best = get(lane, (0,) * lane.ndim) if start is None else start
    for index in each_index(lane.shape):
        best = function(best, get(lane, index))
    return best


def starting_value(a: Array, axis: Value, initial: Value, where: Value, name: str) -> Value:
    """`initial` as an element. Without one, there must be an element to start from."""
    if initial is not None:
        return coerce(initial, dtype_of(a)) if is_numeric(a) else get(np.full(1, initial, dtype_of(a)), 0)
    if not selects_all(where):
        raise ValueError(f"reduction operation '{name}' has no identity, so a where mask needs 'initial'")
    if lane_size(a, axis) == 0:
        raise ValueError(f"zero-size array to reduction operation {name} which has no identity")
    return None


def extreme(a: Array, axis: Value, keepdims: bool, initial: Value, where: Value, greatest: bool) -> Value:
    require_kinds(a, "biufcmM", "max" if greatest else "min")
    start = starting_value(a, axis, initial, where, "maximum" if greatest else "minimum")
    a = masked(a, where, start)
    if kind(a) not in "biuf":
        function = np.maximum if greatest else np.minimum
        return reduce_lanes(lambda lane: idempotent_fold(function, lane, start), axis, keepdims, a)
    first = worst_value(dtype_of(a), greatest) if start is None else start
    if runs_across(a, axis):
        # A NaN in the state stays, since nothing beats it.
        absorb = lambda state, elements: (real_extreme(elements, state[0], greatest),)
        return reduce_tiles(absorb, (first,), lambda best: best, axis, keepdims, a)
    if has_runs(a, axis, WORTH_CALL if axis is None or a.ndim == 1 else WORTH_CALL_FOR_EACH):
        best = lambda lane: section(as_run(lane), 0, int(host_position(lane, greatest)), 1)
        return reduce_lanes(lambda lane: real_extreme(best(lane), first, greatest), axis, keepdims, a)
    return reduce_lanes(lambda lane: real_extreme(lane, first, greatest), axis, keepdims, a)


@implements("numpy.min", "numpy.amin", "ndarray.min")
def min_(
    a: Value, axis: Value = None, out: Value = None, keepdims: bool = False, initial: Value = None, where: Value = True
) -> Value:
    """The least element, or NaN if there is one."""
    return deliver(extreme(as_array(a), axis, keepdims, initial, where, False), out)


@implements("numpy.max", "numpy.amax", "ndarray.max")
def max_(
    a: Value, axis: Value = None, out: Value = None, keepdims: bool = False, initial: Value = None, where: Value = True
) -> Value:
    """The greatest element, or NaN if there is one."""
    return deliver(extreme(as_array(a), axis, keepdims, initial, where, True), out)


@implements("numpy.ptp")
def ptp(a: Value, axis: Value = None, out: Value = None, keepdims: bool = False) -> Value:
    """The greatest element minus the least."""
    a = as_array(a)
    return deliver(np.subtract(max_(a, axis, None, keepdims), min_(a, axis, None, keepdims)), out, "same_kind")


def lane_position(lane: Array, greatest: bool) -> Scalar:
    """The flat position of the first extreme, or of the first NaN, in a lane that is not empty."""
    is_real = kind(lane) in "biuf"
    best = worst_value(dtype_of(lane), greatest) if is_real else get(lane, (0,) * lane.ndim)
    found = place = 0
    for index in each_index(lane.shape):
        x = get(lane, index)
        if lane.ndim == 1:
            place = index[0]
        if kind(lane) == "b":
            if x == greatest:
                return np.int64(place)
        elif kind(lane) in "fcmM" and rarely(is_nan(x)):
            return np.int64(place)
        elif is_real:
            is_better = beats(x, best, greatest)
            best, found = select(is_better, x, best), select(is_better, place, found)
        elif beats(x, best, greatest):
            best, found = x, place
        place += 1
    return np.int64(found)


def best_block(lane: Array, greatest: bool) -> int:
    """The start of the first block that holds the extreme or a NaN. Unlike a search for a position, this vectorises."""
    best = worst = worst_value(dtype_of(lane), greatest)
    found = 0
    for start in range(0, len(lane), BLOCK):
        x = real_extreme(section(lane, 0, start, min(BLOCK, len(lane) - start)), worst, greatest)
        if is_nan(x):
            return start
        if beats(x, best, greatest):
            best, found = x, start
    return found


def narrowed_position(lane: Array, greatest: bool) -> Scalar:
    lane = in_flat_order(lane)
    if not is_run(lane) or kind(lane) not in "iuf":
        return lane_position(lane, greatest)
    start, length = 0, len(lane)
    if length > 2 * BLOCK:
        start = best_block(lane, greatest)
        length = min(BLOCK, length - start)
    return start + lane_position(section(lane, 0, start, length), greatest)


def extreme_position(a: Array, axis: Value, out: Value, keepdims: bool, greatest: bool) -> Value:
    name = "argmax" if greatest else "argmin"
    if isinstance(axis, tuple):
        refuse(f"np.{name} takes one axis, not a tuple", "reshape so that those axes are one")
    if lane_size(a, axis) == 0:
        raise ValueError(f"attempt to get {name} of an empty sequence")
    if is_array(out):
        require_cast(out.dtype, np.int64, "safe")
    if has_runs(a, axis, SHORTEST_LANE):
        positions = host_positions(a, axis, keepdims, greatest)
    else:
        positions = reduce_lanes(lambda lane: narrowed_position(lane, greatest), axis, keepdims, a)
    return deliver(np.ascontiguousarray(positions) if np.ndim(positions) > 1 else positions, out)


@implements("numpy.argmin", "ndarray.argmin")
def argmin(a: Value, axis: Value = None, out: Value = None, *, keepdims: bool = False) -> Value:
    """The position of the first least element, or of the first NaN."""
    return extreme_position(as_array(a), axis, out, keepdims, False)


@implements("numpy.argmax", "ndarray.argmax")
def argmax(a: Value, axis: Value = None, out: Value = None, *, keepdims: bool = False) -> Value:
    """The position of the first greatest element, or of the first NaN."""
    return extreme_position(as_array(a), axis, out, keepdims, True)
