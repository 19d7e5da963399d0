"""`np.pad`. Axes are padded in order, so a corner is made from the padding of the axes before."""

import numpy as np

from ..core.arrays import copy_elements, each_index
from ..primitives import (
    Array,
    Value,
    counted,
    get,
    implements,
    is_constant,
    is_number,
    kind,
    layout,
    put,
    refuse,
    select,
    static_range,
)
from .axes import at, checked_shape, move_to_end, restrided, section
from .broadcasting import stretched
from .layout import new_in_order, order_like

COPYING_MODES = ("edge", "wrap", "reflect", "symmetric")
STATISTICS = ("maximum", "minimum", "mean", "median")


def as_pairs(value: Value, rank: int) -> Array:
    """A setting for both ends of every axis."""
    return stretched(np.asarray(value), (rank, 2))


def statistic(elements: Array, mode: str) -> Value:
    if mode in ("maximum", "minimum"):
        return elements.max() if mode == "maximum" else elements.min()
    value = np.mean(elements) if mode == "mean" else np.median(elements)
    return np.rint(value) if kind(elements) in "iu" else value


def mirrored(lane: Array, width: int, length: int, distance: int, mode: str, is_odd: bool) -> Value:
    """The element at a distance before the original ones. Padding that is nearer has been stored."""
    repeats_edge = mode == "symmetric"
    if length == 1:
        return get(lane, width)
    period = length - 1 + repeats_edge
    edge = width - (distance - 1) // period * period
    image = get(lane, 2 * edge - (width - distance) - repeats_edge)
    return (2 * get(lane, edge) - image).astype(lane.dtype) if is_odd else image


def pad_start(lane: Array, width: int, length: int, mode: str, setting: Value, is_odd: bool) -> None:
    """Fill the first `width` elements of a lane, after which come `length` original ones."""
    if mode in STATISTICS:
        value = statistic(section(lane, 0, width, length if setting is None else min(int(setting), length)), mode)
    else:
        value = get(lane, width) if mode in ("edge", "linear_ramp") else setting
    if mode == "constant" and is_number(value) and kind(value) == "f" and kind(lane) in "iu":
        value = int(value)
    if mode == "linear_ramp":
        copy_elements(section(lane, 0, 0, width), np.linspace(setting, value, width, False, dtype=lane.dtype))
        return
    for distance in counted(1, width + 1):
        if mode == "wrap":
            put(lane, width - distance, get(lane, width - distance + length))
        elif mode in ("reflect", "symmetric"):
            put(lane, width - distance, mirrored(lane, width, length, distance, mode, is_odd))
        else:
            put(lane, width - distance, value)


def setting_for(
    mode: Value, constant_values: Value, end_values: Value, stat_length: Value, reflect_type: Value
) -> Value:
    """The one keyword that gives the mode a number for each end."""
    if not (is_constant(mode) and mode in ("constant", "linear_ramp", "empty", *COPYING_MODES, *STATISTICS)):
        refuse("the mode of np.pad must be a literal that names one of NumPy's", "write one such as 'edge'")
    if (
        (constant_values is not None and mode != "constant")
        or (end_values is not None and mode != "linear_ramp")
        or (stat_length is not None and mode not in STATISTICS)
        or (reflect_type is not None and mode not in ("reflect", "symmetric"))
    ):
        raise ValueError(f"unsupported keyword arguments for mode '{mode}'")
    if mode in ("constant", "linear_ramp"):
        given = constant_values if mode == "constant" else end_values
        return 0 if given is None else given
    if stat_length is None:
        return None
    if np.min(np.rint(stat_length)) < 0:
        raise ValueError("stat_length can't contain negative values")
    return np.rint(stat_length)


@implements("numpy.pad")
def pad(
    array: Value,
    pad_width: Value,
    mode: str = "constant",
    *,
    constant_values: Value = None,
    end_values: Value = None,
    stat_length: Value = None,
    reflect_type: Value = None,
) -> Array:
    """A copy with elements added before and after each axis."""
    source, setting = np.asarray(array), setting_for(mode, constant_values, end_values, stat_length, reflect_type)
    widths, axes = as_pairs(pad_width, source.ndim), static_range(source.ndim)
    if kind(widths) != "i":
        refuse("`pad_width` must be made of signed integers", "convert it with `int`")
    before, after = tuple(tuple(int(get(widths, (axis, side))) for axis in axes) for side in (0, 1))
    for width in before + after:
        if not 0 <= width < 2**61:
            raise ValueError(f"cannot pad by {width} elements")
    shape = checked_shape(tuple(before[axis] + source.shape[axis] + after[axis] for axis in axes))
    is_zero = mode == "constant" and constant_values is None and kind(source) in "biufc"
    result = new_in_order(shape, source.dtype, order_like(source, "A"), is_zero or kind(source) == "V", layout(source))

    def padded_up_to(last: int) -> Array:
        lengths = tuple(select(axis <= last, shape[axis], source.shape[axis]) for axis in axes)
        shift = sum(select(axis <= last, 0, before[axis] * result.strides[axis]) for axis in axes)
        return restrided(result, lengths, result.strides, shift)

    middle = padded_up_to(-1)
    copy_elements(*((middle.T, source.T) if layout(source) == "F" else (middle, source)))
    if is_zero or mode == "empty" or source.ndim == 0:
        return result
    settings = None if setting is None else as_pairs(setting, source.ndim)
    # One nest of loops serves every end of every axis, since the padding is seldom large.
    for end in counted(0, 2 * source.ndim):
        axis, side = end >> 1, end & 1
        width, length = select(side == 0, at(before, axis), at(after, axis)), at(source.shape, axis)
        if width == 0:
            continue
        if mode != "constant" and length == 0:
            raise ValueError(f"can't extend empty axis {axis} using modes other than 'constant' or 'empty'")
        lanes = move_to_end(padded_up_to(axis), axis)[..., :: 1 - 2 * side]
        for index in each_index(lanes.shape[:-1]):
            value = None if settings is None else get(settings, (axis, side))
            pad_start(get(lanes, index), width, length, mode, value, reflect_type == "odd")
    return result
