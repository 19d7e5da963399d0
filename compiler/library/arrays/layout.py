"""How an array lies in memory. An order is a tuple of the axes, from the slowest to the fastest."""

from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    expect,
    is_constant,
    layout,
    new_array,
    select,
    static_range,
)
from .axes import Integers, at, inserted, permuted, replaced, restrided


def is_contiguous(array: Array, order: str) -> bool:
    if layout(array) == order or (array.ndim <= 1 and layout(array) == "C"):
        return True
    agrees, expected = True, array.itemsize
    for axis in static_range(array.ndim) if order == "F" else static_range(array.ndim)[::-1]:
        agrees &= (array.shape[axis] == 1) | (array.strides[axis] == expected)
        expected *= array.shape[axis]
    return bool(agrees | (expected == 0))


def is_only_fortran(array: Array) -> bool:
    """What the order "A" asks."""
    return not is_row_major(array) and is_contiguous(array, "F") and not is_contiguous(array, "C")


def is_certain(condition: Value) -> bool:
    return is_constant(condition) and bool(condition)


def is_row_major(array: Array) -> bool:
    """Whether it is known while compiling that the axes are in C order, with or without gaps."""
    if layout(array) == "C":
        return True
    axes = tuple(axis for axis in static_range(array.ndim) if not is_certain(array.shape[axis] == 1))
    if len(axes) == 2 and is_certain(array.strides[axes[1]] == array.itemsize):
        return not is_certain(array.strides[axes[0]] == 0)
    return all(
        is_certain(array.strides[axes[place - 1]] == array.strides[axes[place]] * array.shape[axes[place]])
        for place in static_range(1, len(axes))
    )


def insertion_sorted(axes: Integers, compare: Function) -> Integers:
    """`compare(axis, earlier)` tells whether to pass the earlier axis and whether to stop at it. It may say neither."""
    order = axes[:1]
    for axis in axes[1:]:
        place, has_stopped = len(order), False
        for earlier in static_range(len(order))[::-1]:
            passes, stops = compare(axis, order[earlier])
            has_stopped |= stops
            place = select(passes & (not has_stopped), earlier, place)
        order = inserted(order, place, axis)
    return order


def moving_stride(array: Array, axis: int) -> int:
    return int(select(at(array.shape, axis) == 1, 0, at(array.strides, axis)))


def iteration_order(arrays: tuple[Array, ...]) -> Integers:
    """That of NumPy's iterator, in which C order stands wherever the arrays disagree or do not move."""

    def compare(axis: int, other: int) -> tuple[bool, bool]:
        is_faster = is_slower = False
        for array in arrays:
            own, others = abs(moving_stride(array, axis)), abs(moving_stride(array, other))
            is_faster |= (own != 0) & (own < others)
            is_slower |= (others != 0) & (own >= others)
        return is_faster, is_slower

    return insertion_sorted(static_range(arrays[0].ndim)[::-1], compare)[::-1]


def joining_order(pieces: Value, view: Function, rank: int) -> Integers:
    """That of `np.concatenate`, in which C order stands wherever the pieces disagree or have a length of one."""

    def compare(axis: int, other: int) -> tuple[bool, bool]:
        is_slower = is_faster = False
        for piece in pieces:
            shape, strides = view(piece).shape, view(piece).strides
            if (at(shape, axis) != 1) & (at(shape, other) != 1):
                is_longer = abs(at(strides, axis)) > abs(at(strides, other))
                is_slower, is_faster = is_slower | is_longer, is_faster | (not is_longer)
        return is_slower, is_faster

    return insertion_sorted(static_range(rank), compare)


def kept_order(array: Array) -> Integers:
    """That of a copy in the order "K": from the longest stride to the shortest."""
    axes = static_range(array.ndim)
    if is_row_major(array):
        return axes
    if layout(array) == "F":
        return axes[::-1]

    def compare(axis: int, other: int) -> tuple[bool, bool]:
        is_longer = abs(at(array.strides, axis)) > abs(at(array.strides, other))
        return is_longer, not is_longer

    if array.ndim > 2 and is_certain(array.strides[-1] == array.itemsize):
        return (*insertion_sorted(axes[:-1], compare), axes[-1])
    return insertion_sorted(axes, compare)


def fortran_or_c(rank: int, is_fortran: bool) -> Integers:
    return tuple(select(is_fortran, rank - 1 - axis, axis) for axis in static_range(rank))


def order_like(model: Array, order: str) -> Integers:
    """What NumPy's `order` means for a new array that is made after another."""
    if order == "K":
        return kept_order(model)
    return fortran_or_c(model.ndim, is_only_fortran(model) if order == "A" else order == "F")


def letter_of(order: Integers) -> Value:
    """The letter "C" or "F" if the order is known to be that while compiling, and otherwise None."""
    axes = static_range(len(order))
    if not is_constant(order):
        return None
    return "C" if order == axes else "F" if order == axes[::-1] else None


def new_in_order(shape: Integers, dtype: DType, order: Integers, zeroed: bool = False, likely: str = "C") -> Array:
    """Where only running tells the order, loops are specialised for Fortran's if `likely` is "F", or else for C's."""
    if letter_of(order) is not None:
        return new_array(shape, dtype, zeroed, letter_of(order))
    array = new_array(shape, dtype, zeroed)
    strides, step = array.strides, array.itemsize
    for axis in order[::-1]:
        strides, step = replaced(strides, axis, step), step * at(array.shape, axis)
    if likely == "F":
        return restrided(array, array.shape, (expect(strides[0], array.itemsize), *strides[1:]))
    last = array.itemsize if is_certain(order[-1] == len(order) - 1) else expect(strides[-1], array.itemsize)
    return restrided(array, array.shape, (*strides[:-1], last))


def in_iteration_order(array: Array) -> Array:
    """The view whose C order is the order "K" of `ravel`."""
    return array if is_row_major(array) else permuted(array, iteration_order((array,)))
