"""Discrete Fourier transforms. All are computed in double precision."""

import math
import operator

import numpy as np

from ..arrays.axes import as_integers, at, move_to_end, normalize_axis, replaced
from ..arrays.layout import kept_order, new_in_order
from ..arrays.opaque import opaque_copy
from ..core.float_errors import check_rows, quietly
from ..derivatives.rules import in_sweep, is_differentiated
from ..linalg.derivatives import accumulate
from ..linalg.products import conjugated
from ..primitives import (
    Array,
    DType,
    Value,
    describe,
    dtype_of,
    host,
    implements,
    is_constant,
    is_portable,
    kind,
    new_array,
    one_level_down,
    refuse,
    static_range,
)
from ..reductions.lanes import deliver
from .portable import transform_in_loops


def scale_for(norm: Value, direction: str, points: int) -> float:
    if not is_constant(norm):
        refuse("the norm of a Fourier transform must be a literal", "write 'backward', 'ortho' or 'forward'")
    name = "backward" if norm is None else norm
    if name not in ("backward", "ortho", "forward"):
        raise ValueError('Invalid norm value; should be "backward", "ortho" or "forward".')
    return 1 / math.sqrt(points) if name == "ortho" else 1 / points if name == direction else 1.0


def require_points(points: int) -> None:
    if points < 1:
        raise ValueError(f"Invalid number of FFT data points ({points}) specified.")


def transform_rows(direction: str, points: int, scale: float, source: Array, target: Array) -> None:
    if not is_differentiated():
        if is_portable():
            quietly(transform_in_loops, direction, points, scale, opaque_copy(source), target)
        else:
            host("fft.transform", None, direction, points, scale, source, target)
        return

    def forward(d_source: Array, d_target: Array) -> None:
        d_target[...] = transformed(direction, points, scale, d_source, d_target.shape[-1], d_target.dtype)

    def backward(d_source: Array, d_target: Array) -> None:
        opposite, length = (
            "backward" if direction == "forward" else "forward",
            points // 2 + 1 if kind(target) == "f" else points,
        )
        share = transformed(opposite, points, scale, d_target, length, np.complex128)
        if kind(target) == "f":
            # Each of these stands for a negative frequency too.
            share[..., 1 : (points + 1) // 2] *= 2
        used = min(length, d_source.shape[-1])
        accumulate(d_source[..., :used], (share.real if kind(source) == "f" else share)[..., :used])

    one_level_down(lambda: transform_rows(direction, points, scale, source, target))
    in_sweep((source,), target, forward, backward)


def transformed(direction: str, points: int, scale: float, rows: Array, length: int, dtype: DType) -> Array:
    result = new_array((*rows.shape[:-1], length), dtype)
    transform_rows(direction, points, scale, rows, result)
    return result


def transform(
    a: Value, n: Value, axis: int, norm: Value, direction: str, domains: str, scaled_as: Value = None
) -> Array:
    """`domains` has the kinds of the input and of the result, such as "fc" from real to complex."""
    array = np.asarray(a)
    if kind(array) not in ("biuf" if domains == "fc" else "biufc"):
        refuse(f"this Fourier transform cannot take {describe(array)}", "use np.fft.fft for complex numbers")
    if n is not None:
        require_points(n)
    elif (axis < -array.ndim) | (axis >= array.ndim):
        raise IndexError("the axis of a Fourier transform is out of range")
    place = normalize_axis(axis, array.ndim)
    length = at(array.shape, place)
    points = operator.index(n) if n is not None else 2 * (length - 1) if domains == "cf" else length
    require_points(points)
    scale = scale_for(norm, direction if scaled_as is None else scaled_as, points)
    source = np.asarray(array, np.float64 if domains == "fc" else np.complex128)
    shape = replaced(array.shape, place, points // 2 + 1 if domains == "fc" else points)
    target = new_in_order(shape, np.float64 if domains == "cf" else np.complex128, kept_order(array))
    if length == 0:
        target.fill(0)
    else:
        transform_rows(direction, points, scale, move_to_end(source, place), move_to_end(target, place))
    check_rows("fft", move_to_end(source, place)[..., :points], move_to_end(target, place))
    return np.asarray(target, result_dtype(array, domains))


def result_dtype(array: Array, domains: str) -> DType:
    if domains == "cf":
        return np.result_type(dtype_of(array).type(0).real, 1.0)
    return np.result_type(dtype_of(array), 1j)


@implements("numpy.fft.fft")
def fft(a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Value = None) -> Array:
    """The discrete Fourier transform along an axis."""
    return deliver(transform(a, n, axis, norm, "forward", "cc"), out, "same_kind")


@implements("numpy.fft.ifft")
def ifft(a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Value = None) -> Array:
    """The inverse of `fft`."""
    return deliver(transform(a, n, axis, norm, "backward", "cc"), out, "same_kind")


@implements("numpy.fft.rfft")
def rfft(a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Value = None) -> Array:
    """The transform of real numbers, without the negative frequencies."""
    return deliver(transform(a, n, axis, norm, "forward", "fc"), out, "same_kind")


@implements("numpy.fft.irfft")
def irfft(a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Value = None) -> Array:
    """The inverse of `rfft`."""
    return deliver(transform(a, n, axis, norm, "backward", "cf"), out, "same_kind")


@implements("numpy.fft.hfft")
def hfft(a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Value = None) -> Array:
    """The real transform of a Hermitian signal, from its first half."""
    return deliver(transform(conjugated(np.asarray(a)), n, axis, norm, "backward", "cf", "forward"), out, "same_kind")


@implements("numpy.fft.ihfft")
def ihfft(a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Value = None) -> Array:
    """The inverse of `hfft`."""
    return deliver(np.conjugate(transform(a, n, axis, norm, "forward", "fc", "backward")), out, "same_kind")


def steps(array: Array, s: Value, axes: Value) -> Value:
    """The number of points, or None for the default, and the axis of each transform."""
    if s is None:
        return tuple((None, axis) for axis in (static_range(array.ndim) if axes is None else as_integers(axes)))
    sizes = as_integers(s)
    places = static_range(-len(sizes), 0) if axes is None else as_integers(axes)
    if len(sizes) != len(places):
        raise ValueError("Shape and axes have different lengths.")
    return tuple(
        (sizes[step] if sizes[step] != -1 else array.shape[places[step]], places[step])
        for step in static_range(len(sizes))
    )


def transform_each(array: Array, each: Value, norm: Value, direction: str) -> Array:
    for points, axis in each:
        array = transform(array, points, axis, norm, direction, "cc")
    return array


@implements("numpy.fft.fftn")
def fftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None, out: Value = None) -> Array:
    """The discrete Fourier transform along several axes."""
    array = np.asarray(a)
    return deliver(transform_each(array, steps(array, s, axes)[::-1], norm, "forward"), out, "same_kind")


@implements("numpy.fft.ifftn")
def ifftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None, out: Value = None) -> Array:
    """The inverse of `fftn`."""
    array = np.asarray(a)
    return deliver(transform_each(array, steps(array, s, axes)[::-1], norm, "backward"), out, "same_kind")


@implements("numpy.fft.rfftn")
def rfftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None, out: Value = None) -> Array:
    """The transform of real numbers along several axes, without the negative frequencies of the last."""
    array = np.asarray(a)
    each = steps(array, s, axes)[::-1]
    return deliver(transform_each(rfft(array, *each[0], norm), each[1:], norm, "forward"), out, "same_kind")


@implements("numpy.fft.irfftn")
def irfftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None, out: Value = None) -> Array:
    """The inverse of `rfftn`."""
    array = np.asarray(a)
    each = steps(array, s, axes)
    return irfft(transform_each(array, each[:-1], norm, "backward"), *each[-1], norm, out)


@implements("numpy.fft.fft2")
def fft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, out: Value = None) -> Array:
    """`fftn` along the last two axes."""
    return fftn(a, s, axes, norm, out)


@implements("numpy.fft.ifft2")
def ifft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, out: Value = None) -> Array:
    """`ifftn` along the last two axes."""
    return ifftn(a, s, axes, norm, out)


@implements("numpy.fft.rfft2")
def rfft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, out: Value = None) -> Array:
    """`rfftn` along the last two axes."""
    return rfftn(a, s, axes, norm, out)


@implements("numpy.fft.irfft2")
def irfft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, out: Value = None) -> Array:
    """`irfftn` along the last two axes."""
    return irfftn(a, s, axes, norm, out)
