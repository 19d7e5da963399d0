"""The engine of every reduction.

A lane is the view of all the elements that make one element of the result. A reduction is a function from lanes to a
scalar. If it reads its lane in one place, an array expression fuses into it.
"""

import numpy as np

from ..arrays.axes import (
    at,
    is_among,
    normalize_axes,
    normalize_axis,
    other_axes,
    permuted,
    product,
    restrided,
)
from ..arrays.dtypes import require_cast
from ..arrays.layout import iteration_order, order_among
from ..core.arrays import assign
from ..primitives import (
    Array,
    Function,
    Value,
    build,
    cast,
    describe,
    dtype_of,
    elementwise,
    get,
    is_array,
    is_constant,
    is_number,
    is_writable,
    kind,
    known_order,
    layout,
    leans_to_fortran,
    refuse,
    select,
    static_range,
)


def as_array(a: Value) -> Array:
    return a if is_array(a) else np.asarray(a)


def is_numeric(a: Value) -> Value:
    return kind(a) in "biufc"


def require_kinds(a: Value, kinds: str, name: str) -> None:
    if kind(a) not in kinds:
        hint = "take one field of the records" if kind(a) == "V" else "convert it with `astype` first"
        refuse(f"np.{name} cannot take {describe(a)}", hint)


def flag(value: Value, name: str) -> Value:
    """An option that decides the type of a result."""
    if not is_constant(value):
        refuse(f"`{name}` must be known while compiling", "write it as True or False")
    return bool(value)


def is_run(lane: Array) -> Value:
    """Whether the elements are known to follow each other in memory, so that they can be read in several places.

    That never holds of an expression which may yet fuse, since its strides are not constants.
    """
    return lane.ndim > 0 and layout(lane) == "C" and is_constant(lane.strides[-1])


def in_flat_order(lane: Array) -> Array:
    """One long loop is faster than many short ones."""
    return restrided(lane, (lane.size,), "C") if lane.ndim > 1 and is_run(lane) else lane


def in_memory_order(lane: Array) -> Array:
    """For a reduction to which the order of the elements does not matter."""
    is_reversed = lane.ndim > 1 and leans_to_fortran(lane)
    return in_flat_order(permuted(lane, static_range(lane.ndim)[::-1]) if is_reversed else lane)


def reduced_axes(axis: Value, rank: int) -> tuple[int, ...]:
    if rank == 0 and axis is not None and not isinstance(axis, tuple):
        # NumPy lets a scalar be reduced along its one imaginary axis.
        normalize_axis(axis, 1)
        return ()
    return normalize_axes(axis, rank)


def lane_size(a: Array, axis: Value) -> int:
    return product(tuple(at(a.shape, each) for each in reduced_axes(axis, a.ndim)))


def kept_shape(a: Array, axes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of a result with `keepdims`."""
    return tuple(select(is_among(axis, axes), 1, a.shape[axis]) for axis in static_range(a.ndim))


def reduce_lanes(reduction: Function, axis: Value, keepdims: Value, a: Array, *others: Array) -> Value:
    """`reduction` of each lane of `a`, and of the matching lanes of other arrays of its shape."""
    axes = reduced_axes(axis, a.ndim)
    kept = a.ndim - len(axes)
    if kept <= 0:
        value = reduction(a, *others)
        return build((1,) * a.ndim, lambda _: value) if flag(keepdims, "keepdims") and a.ndim > 0 else value
    order = other_axes(axes, a.ndim) + axes
    views = tuple(permuted(each, order) for each in (a, *others))
    element = lambda index: reduction(*(lane_at(view, index) for view in views))
    return build_reduced(element, axes, keepdims, a, *others)


def build_reduced(element: Function, axes: tuple[int, ...], keepdims: Value, a: Array, *others: Array) -> Array:
    """The result of a reduction, whose axes lie in memory as they do in the operands."""
    kept = other_axes(axes, a.ndim)
    shape, arrays = tuple(at(a.shape, axis) for axis in kept), (a, *others)
    order = known_order(a) if len(kept) > 1 else "C"
    if len(kept) > 1 and (order is None or any(known_order(each) != order for each in others)):
        order = order_among(iteration_order(arrays), kept)
    result = build(shape, element, order)
    if not flag(keepdims, "keepdims"):
        return result
    if layout(result) in ("C", "F"):
        return restrided(result, kept_shape(a, axes), layout(result))
    return np.expand_dims(result, axes)


def lane_at(view: Array, index: tuple[int, ...]) -> Array:
    return view[(*index, ...)] if len(index) == view.ndim else get(view, index)


def selects_all(where: Value) -> Value:
    return is_number(where) and is_constant(where) and bool(where)


def mask_for(a: Array, where: Value) -> Array:
    if kind(as_array(where)) != "b":
        refuse(f"`where` must be boolean, not {describe(where)}", "write a comparison, such as `mask != 0`")
    return np.broadcast_to(where, a.shape)


def masked(a: Array, where: Value, neutral: Value) -> Array:
    """The array with a value that changes nothing in the places that `where` leaves out."""
    if selects_all(where):
        return a
    return elementwise(lambda x, is_kept: select(is_kept, x, neutral), a, mask_for(a, where))


def deliver(result: Value, out: Value, casting: str = "unsafe") -> Value:
    """The result, or `out` after the result has been stored in it."""
    if out is None:
        return result
    if not is_array(out):
        refuse(f"`out` must be an array, not {describe(out)}", "leave it out, and use the result")
    require_cast(dtype_of(result), out.dtype, casting)
    shape = result.shape if is_array(result) else ()
    if out.shape != shape:
        raise ValueError(f"the output has shape {out.shape}, but the result has shape {shape}")
    if not is_writable(out):
        raise ValueError("output array is read-only")
    assign(out, cast(result, out.dtype) if is_number(result) and is_numeric(out) else result)
    return out
