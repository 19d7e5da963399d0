"""Differences, derivatives and integrals of samples."""

import operator

import numpy as np

from ..arrays.axes import at, move_to_end, normalize_axes, normalize_axis, replaced, section
from ..arrays.reshaping import flattened
from ..containers.arguments import lone
from ..elementary.floats import PI
from ..primitives import (
    Array,
    Scalar,
    Value,
    cast,
    counted,
    elementwise,
    implements,
    is_constant,
    is_number,
    kind,
    numpy_release,
    refuse,
    select,
    static_range,
)
from ..reductions.lanes import as_array, is_numeric, require_kinds
from ..reductions.sums import mean_dtype
from ..sorting.searching import one_dimensional


def neighbours(a: Array, axis: int) -> tuple[Array, Array]:
    """The array without its last slice along an axis, and without its first."""
    length = max(at(a.shape, axis) - 1, 0)
    return section(a, axis, 0, length), section(a, axis, min(length, 1), length)


def difference(a: Array, axis: int) -> Array:
    earlier, later = neighbours(a, axis)
    return later != earlier if kind(a) == "b" else later - earlier


def as_slices(value: Value, a: Array, axis: int) -> tuple[Array, ...]:
    """What is to be joined to an array, if anything. A scalar fills one slice."""
    if value is None:
        return ()
    value = as_array(value)
    return (np.broadcast_to(value, replaced(a.shape, axis, 1)) if value.ndim == 0 else value,)


@implements("numpy.diff")
def diff(a: Value, n: int = 1, axis: int = -1, prepend: Value = None, append: Value = None) -> Array:
    """The differences between neighbours along an axis, taken `n` times."""
    a, n = as_array(a), operator.index(n)
    if n == 0:
        return a
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n}")
    axis = normalize_axis(axis, a.ndim)
    parts = (*as_slices(prepend, a, axis), a, *as_slices(append, a, axis))
    result = difference(a if len(parts) == 1 else np.concatenate(parts, axis), axis)
    if not (is_constant(n) and n == 1):
        for _ in counted(0, min(n - 1, at(result.shape, axis))):
            result = difference(result, axis)
    return result


def as_end(value: Value, like: Array) -> tuple[Array, ...]:
    if value is None:
        return ()
    value = flattened(value)
    if not np.can_cast(value.dtype, like.dtype, "same_kind"):
        raise TypeError("dtype of `to_begin` and `to_end` must be compatible with the input under the `same_kind` rule")
    return (value.astype(like.dtype),)


@implements("numpy.ediff1d")
def ediff1d(ary: Value, to_end: Value = None, to_begin: Value = None) -> Array:
    """The differences between neighbours in the flattened array, with other values before and after them."""
    earlier, later = neighbours(flattened(ary), 0)
    steps = later - earlier
    parts = (*as_end(to_begin, earlier), steps, *as_end(to_end, earlier))
    return steps if len(parts) == 1 else np.asarray(np.concatenate(parts), earlier.dtype if is_numeric(steps) else None)


def parabola_slope(f: Array, before: Value, after: Value, side: int) -> Value:
    """The slope of the parabola through each three samples in a row, at the first (-1), middle (0) or last (1)."""
    span = before + after
    if side == 0:
        weights = -after / (before * span), (after - before) / (before * after), before / (after * span)
    elif side < 0:
        weights = -(before + span) / (before * span), span / (before * after), -before / (after * span)
    else:
        weights = after / (before * span), -span / (before * after), (after + span) / (after * span)
    return weights[0] * f[..., :-2] + weights[1] * f[..., 1:-1] + weights[2] * f[..., 2:]


def as_steps(spacing: Value, length: int) -> Value:
    """A spacing that is a number, or else the distances between the coordinates."""
    if is_number(spacing):
        return spacing
    coordinates = one_dimensional(spacing, "the coordinates")
    require_kinds(coordinates, "iufc", "gradient")
    if len(coordinates) != length:
        raise ValueError("when 1d, distances must match the length of the corresponding dimension")
    if length < 2:
        raise IndexError("np.gradient needs at least two coordinates")
    return np.diff(np.asarray(coordinates, mean_dtype(coordinates, None)))


def derivative(samples: Array, spacing: Value, axis: int, edge_order: int) -> Array:
    result = np.empty_like(samples)
    f, slopes = move_to_end(samples, axis), move_to_end(result, axis)
    if f.shape[-1] < edge_order + 1:
        raise ValueError("Shape of array too small to calculate a numerical gradient")
    if edge_order != 1 and f.shape[-1] < 3:
        raise IndexError("a gradient of the second order needs three samples")
    steps = np.broadcast_to(np.float64(spacing), (f.shape[-1] - 1,)) if is_number(spacing) else spacing
    if is_number(spacing):
        slopes[..., 1:-1] = (f[..., 2:] - f[..., :-2]) / (2.0 * spacing)
    elif np.all(steps == steps[0]):
        slopes[..., 1:-1] = (f[..., 2:] - f[..., :-2]) / (2.0 * steps[0])
    else:
        slopes[..., 1:-1] = parabola_slope(f, steps[:-1], steps[1:], 0)
    if edge_order == 1:
        slopes[..., :1] = (f[..., 1:2] - f[..., :1]) / steps[0]
        slopes[..., -1:] = (f[..., -1:] - f[..., -2:-1]) / steps[-1]
    else:
        slopes[..., :1] = parabola_slope(f[..., :3], steps[0], steps[1], -1)
        slopes[..., -1:] = parabola_slope(f[..., -3:], steps[-2], steps[-1], 1)
    return result


@implements("numpy.gradient")
def gradient(f: Value, *varargs: Value, axis: Value = None, edge_order: int = 1) -> Value:
    """The derivative along each axis, by central differences. Each spacing is a number or the coordinates."""
    f = as_array(f)
    require_kinds(f, "iufc", "gradient")
    f, axes = f if kind(f) in "fc" else f.astype(np.float64), normalize_axes(axis, f.ndim)
    if edge_order > 2:
        raise ValueError("'edge_order' greater than 2 not supported")
    if len(varargs) == 0 or (len(varargs) == 1 and np.ndim(varargs[0]) == 0):
        varargs = (varargs[0] if len(varargs) == 1 else 1.0,) * len(axes)
    if len(varargs) != len(axes):
        refuse("np.gradient needs one spacing for all axes, or one for each", "check the number of arguments")
    steps = tuple(as_steps(lone(varargs[place]), at(f.shape, axes[place])) for place in static_range(len(axes)))
    results = tuple(derivative(f, steps[place], axes[place], edge_order) for place in static_range(len(axes)))
    return results[0] if len(results) == 1 else results


@implements("numpy.trapezoid")
def trapezoid(y: Value, x: Value = None, dx: Scalar = 1.0, axis: int = -1) -> Value:
    """The integral along an axis by the trapezoidal rule."""
    y = as_array(y)
    if x is not None and np.ndim(x) == 1:
        y, dx, axis = move_to_end(y, axis), np.diff(x), -1
    elif x is not None:
        dx = np.diff(x, axis=axis)
    earlier, later = neighbours(y, normalize_axis(axis, y.ndim))
    return (dx * (later + earlier) / 2.0).sum(axis)


@implements("numpy.unwrap")
def unwrap(p: Value, discont: Scalar = None, axis: int = -1, *, period: Scalar = 2 * PI) -> Array:
    """The values shifted by whole periods, so that no step is much longer than half a period."""
    p = as_array(p)
    require_kinds(p, "iuf", "unwrap")
    axis, dtype = normalize_axis(axis, p.ndim), np.result_type(p, period)
    if numpy_release() >= 6 and kind(dtype) == "u":
        raise TypeError(f"unwrap has no loop for {dtype}, since a step may be negative")
    threshold = period / 2 if discont is None else discont
    half = period / 2 if kind(dtype) == "f" else period // 2
    is_ambiguous = kind(dtype) == "f" or period % 2 == 0

    def correction(step: Scalar) -> Scalar:
        shortest = np.mod(step - -half, period) + -half
        shortest = select(is_ambiguous & (shortest == -half) & (step > 0), cast(half, dtype), shortest)
        return select(abs(step) < threshold, cast(0, dtype), shortest - step)

    result = p.astype(dtype)
    neighbours(result, axis)[1][...] = neighbours(p, axis)[1] + np.cumsum(
        elementwise(correction, difference(p, axis)), axis
    )
    return result
