"""What the functions that write to an existing array share."""

import numpy as np

from ..core.arrays import assign, each_index, is_copied_backward, may_overlap, storable
from ..primitives import (
    Array,
    Value,
    describe,
    get,
    implements,
    is_array,
    is_constant,
    is_number,
    is_python,
    is_writable,
    kind,
    numpy_release,
    put,
    refuse,
    static_range,
)
from .axes import Integers, restrided
from .broadcasting import element_at, spread, stretched
from .dtypes import require_cast, source_dtype
from .overlapping import is_read_late, store_runs


def require_writable(target: Value) -> None:
    if not is_array(target):
        refuse(f"expected an array to write to, not {describe(target)}", "make one with `np.array` or `np.empty`")
    if not is_writable(target):
        raise ValueError("assignment destination is read-only")


def require_output(out: Value, shape: Integers) -> None:
    require_writable(out)
    if out.shape != shape:
        raise ValueError(f"the output has shape {out.shape}, but the result has shape {shape}")


def detached(value: Value, *targets: Array) -> Value:
    """The value, or a copy of it if writing to the targets could change it."""
    if not is_array(value):
        return value
    overlaps = False
    for target in targets:
        overlaps |= may_overlap(value, target)
    return value.copy() if overlaps else value


def as_stored(value: Value, target: Array) -> Value:
    """A number or an array, ready for `put`, that no store to the target changes."""
    if is_number(value) and kind(target) in "biufc" and not is_python(value):
        return value
    return detached(value, target) if is_array(value) else storable(value, target)


def fitted(values: Value, shape: Integers) -> Value:
    """`spread`, which like an assignment also drops leading axes of length one."""
    if not is_array(values) or values.ndim <= len(shape):
        return spread(values, shape)
    extra = values.ndim - len(shape)
    if any(values.shape[axis] != 1 for axis in static_range(extra)):
        raise ValueError(f"could not broadcast input array from shape {values.shape} into shape {shape}")
    return stretched(restrided(values, values.shape[extra:], values.strides[extra:]), shape)


def selects_all(where: Value) -> bool:
    return is_number(where) and is_constant(where) and bool(where)


def as_mask(where: Value) -> Array:
    mask = np.asarray(where, None if is_array(where) else bool)
    if kind(mask) != "b":
        refuse(f"`where` must be boolean, not {describe(where)}", "write a comparison, such as `mask != 0`")
    return mask


def store_where(target: Array, mask: Array, values: Value) -> None:
    """The mask and the values have the target's shape, and do not overlap it."""
    for index in each_index(target.shape):
        if get(mask, index):
            put(target, index, element_at(values, index))


def returned(result: Array, out: Value, casting: str = "same_kind") -> Value:
    """`out` with the result stored in it; or without one the result, as a scalar if it has no axes."""
    if out is None:
        return get(result, ()) if result.ndim == 0 else result
    require_output(out, result.shape)
    require_cast(result.dtype, out.dtype, casting)
    assign(out, result)
    return out


@implements("numpy.copyto")
def copyto(dst: Array, src: Value, casting: str = "same_kind", where: Value = True) -> None:
    """Broadcast values into an array, everywhere or where a mask is true."""
    require_writable(dst)
    source = src if is_number(src) else np.asarray(src)
    require_cast(source_dtype(source, dst.dtype), dst.dtype, casting)
    if selects_all(where):
        assign(dst, source if is_array(source) else as_stored(source, dst))
        return
    mask = as_mask(where)
    if dst.ndim == 1 and is_read_late(source, dst) and (source.strides[-1] < 0) == (dst.strides[0] < 0):
        values = fitted(source, dst.shape)
        store_runs(dst, stretched(mask, dst.shape), values, is_copied_backward(dst, values))
    elif dst.ndim > 0 and is_read_late(mask, dst):
        store_runs(dst, stretched(mask, dst.shape), fitted(np.array(source, dst.dtype), dst.shape), False)
    else:
        store_where(dst, stretched(detached(mask, dst), dst.shape), fitted(as_stored(source, dst), dst.shape))


@implements("ndarray.fill")
def fill(a: Array, value: Value) -> None:
    """Set every element to one value."""
    require_writable(a)
    if numpy_release() < 4 and is_array(value) and value.size == 1:
        assign(a, get(value, (0,) * value.ndim))
        return
    if isinstance(value, (list, range)) or (is_array(value) and value.ndim > 0):
        raise ValueError("setting an array element with a sequence.")
    assign(a, value)
