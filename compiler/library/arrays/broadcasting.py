"""Views that repeat or overlap elements."""

import numpy as np

from ..core.arrays import extent, is_plain
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    broadcast_shape,
    broadcast_step,
    elementwise,
    get,
    give_up,
    implements,
    is_array,
    is_number,
    select,
    static_range,
)
from .axes import Integers, as_integers, at, checked_shape, normalize_axis, read_only, replaced, restrided
from .conversion import stored_as, tabulate
from .layout import is_contiguous, iteration_order


def stretched(array: Array, shape: Integers) -> Array:
    """The view with a valid shape, to which the array must broadcast."""
    extra = len(shape) - array.ndim
    if extra < 0:
        raise ValueError("input operand has more dimensions than allowed by the axis remapping")
    fits = True
    for axis in static_range(array.ndim):
        fits &= (array.shape[axis] == 1) | (array.shape[axis] == shape[axis + extra])
    if not fits:
        raise ValueError(f"could not broadcast an array from shape {array.shape} into shape {shape}")
    strides = tuple(
        array.strides[axis] * broadcast_step(array.shape[axis], shape[axis + extra], axis == array.ndim - 1)
        for axis in static_range(array.ndim)
    )
    return restrided(array, shape, (0,) * extra + strides)


@implements("numpy.broadcast_to")
def broadcast_to(array: Value, shape: Value, subok: bool = False) -> Array:
    """A read-only view that repeats the elements to fill a shape."""
    return read_only(stretched(np.asarray(array), checked_shape(shape)))


def common_shape(shapes: tuple[Integers, ...], error: Value = ValueError) -> Integers:
    """The shape to which all of these broadcast."""
    rank = max((0, *(len(shape) for shape in shapes)))
    common, agree = (1,) * rank, True
    for shape in shapes:
        padded = (1,) * (rank - len(shape)) + shape
        common = tuple(select(common[axis] == 1, padded[axis], common[axis]) for axis in static_range(rank))
        for axis in static_range(rank):
            agree &= (padded[axis] == 1) | (padded[axis] == common[axis])
    if not agree:
        raise error(f"shape mismatch: the shapes {shapes} cannot be broadcast together")
    return common


@implements("numpy.broadcast_shapes")
def broadcast_shapes(*args: Value) -> Integers:
    """The shape to which all of these broadcast."""
    return common_shape(tuple(checked_shape(each) for each in args))


@implements("numpy.broadcast_arrays")
def broadcast_arrays(*args: Value, subok: bool = False) -> tuple[Array, ...]:
    """Views of the arrays that all have one shape."""
    arrays = tuple(np.asarray(each) for each in args)
    shape = broadcast_shape(*arrays)
    return tuple(stretched(each, shape) for each in arrays)


@implements("numpy.lib.stride_tricks.sliding_window_view")
def sliding_window_view(
    x: Value, window_shape: Value, axis: Value = None, *, subok: bool = False, writeable: bool = False
) -> Array:
    """A view of every window of a shape, whose own axes come last."""
    array, window = np.asarray(x), checked_shape(window_shape)
    axes = static_range(array.ndim) if axis is None else as_integers(axis)
    if len(axes) != len(window):
        raise ValueError(f"the window has {len(window)} dimensions, but there are {len(axes)} axes to slide along")
    shape, strides = array.shape, array.strides
    for place in static_range(len(axes)):
        along = normalize_axis(axes[place], array.ndim)
        if at(shape, along) < window[place]:
            raise ValueError("window shape cannot be larger than input array shape")
        shape = replaced(shape, along, at(shape, along) - window[place] + 1)
        strides = (*strides, at(array.strides, along))
    view = restrided(array, checked_shape(shape + window), strides)
    return view if writeable else read_only(view)


@implements("numpy.lib.stride_tricks.as_strided")
def as_strided(
    x: Value, shape: Value = None, strides: Value = None, subok: bool = False, writeable: bool = True
) -> Array:
    """A view with any shape and strides. Unlike NumPy's, it raises ValueError if it would reach outside `x`."""
    array = np.asarray(x)
    lengths = array.shape if shape is None else checked_shape(shape)
    if strides is not None:
        steps = as_integers(strides)
    elif len(lengths) == array.ndim:
        steps = restrided(array, lengths, "C").strides if is_contiguous(array, "C") else array.strides
    elif is_contiguous(array, "C"):
        steps = restrided(array, lengths, "C").strides
    else:
        raise ValueError("mismatch in length of strides and shape")
    if len(steps) != len(lengths):
        raise ValueError("mismatch in length of strides and shape")
    view = restrided(array, lengths, steps)
    # In floats, since a reach that wraps around could seem to lie within the array.
    reach = sum(abs(float(steps[axis])) * (lengths[axis] - 1) for axis in static_range(len(lengths)))
    (low, high), (first, last) = extent(view), extent(array)
    if view.size > 0 and ((array.size == 0) | (reach >= 2.0**62) | (low < first) | (high > last)):
        give_up(ValueError(f"a view with shape {lengths} and strides {steps} would reach outside the array"))
    return view if writeable else read_only(view)


def as_operand(value: Value) -> Value:
    """A number or an array. Python's numbers stay as they are, so that they adapt to the other operands."""
    return value if is_number(value) else np.asarray(value)


def spread(operand: Value, shape: Integers) -> Value:
    """An array stretched to a shape. A scalar stays as it is."""
    return stretched(operand, shape) if is_array(operand) else operand


def element_at(operand: Value, index: Integers) -> Value:
    """An element of what `spread` gives."""
    return get(operand, index) if is_array(operand) else operand


def mapped(function: Function, dtype: DType, *operands: Value) -> Array:
    """`elementwise` that gives an array of this dtype, whatever the rank."""
    shape = broadcast_shape(*operands)
    if is_plain(dtype) and len(shape) > 0:
        return elementwise(lambda *elements: stored_as(function(*elements), dtype), *operands)
    sources = tuple(spread(each, shape) for each in operands)
    order = iteration_order(tuple(each for each in sources if is_array(each))) if len(shape) > 1 else "C"
    return tabulate(shape, dtype, lambda index: function(*(element_at(each, index) for each in sources)), order)
