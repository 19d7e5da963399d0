"""How an array lies in memory. An order is a tuple of the axes, from the slowest to the fastest."""

from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    expect,
    implements,
    is_constant,
    known_order,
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
    return known_order(array) == "C"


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


@implements("hook.order_of_moves")
def order_of_moves(moves: tuple[Integers, ...]) -> Integers:
    """That of NumPy's iterator over operands with these strides. C order stands where they disagree or do not move."""

    def compare(axis: int, other: int) -> tuple[bool, bool]:
        is_faster = is_slower = False
        for strides in moves:
            own, others = abs(at(strides, axis)), abs(at(strides, other))
            is_faster |= (own != 0) & (others != 0) & (own < others)
            is_slower |= (others != 0) & (own >= others)
        return is_faster, is_slower

    return insertion_sorted(static_range(len(moves[0]))[::-1], compare)[::-1]


def iteration_order(arrays: tuple[Array, ...]) -> Integers:
    """That of NumPy's iterator over arrays of one shape."""
    axes = static_range(arrays[0].ndim)
    if all(is_row_major(array) for array in arrays):
        return axes
    if all(known_order(array) == "F" for array in arrays):
        return axes[::-1]
    # Without a vote, the last axis stays the fastest.
    count = len(axes) - all(layout(array) in ("C", "rows") for array in arrays)
    return order_of_moves(
        tuple(tuple(moving_stride(array, axis) if axis < count else 0 for axis in axes) for array in arrays)
    )


def order_among(order: Integers, axes: Integers) -> Integers:
    """The order of an array that has only these axes of another."""
    places = tuple(sum(select(order[place] == axis, place, 0) for place in static_range(len(order))) for axis in axes)

    def compare(axis: int, other: int) -> tuple[bool, bool]:
        is_slower = at(places, axis) < at(places, other)
        return is_slower, not is_slower

    return insertion_sorted(static_range(len(axes)), compare)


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
    if known_order(array) == "F":
        return axes[::-1]

    def compare(axis: int, other: int) -> tuple[bool, bool]:
        is_longer = abs(at(array.strides, axis)) > abs(at(array.strides, other))
        return is_longer, not is_longer

    if array.ndim > 2 and layout(array) == "rows" and not any(is_certain(each == 0) for each in array.strides):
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


@implements("hook.strides_in_order")
def strides_in_order(shape: Integers, itemsize: int, order: Integers, likely: str) -> Integers:
    """Where only running tells the order, loops are specialised for Fortran's if `likely` is "F", or else for C's."""
    strides, step = (0,) * len(shape), itemsize
    for axis in order[::-1]:
        strides, step = replaced(strides, axis, step), step * at(shape, axis)
    if is_constant(order):
        return strides
    if likely == "F":
        return (expect(strides[0], itemsize), *strides[1:])
    return (*strides[:-1], itemsize if is_certain(order[-1] == len(order) - 1) else expect(strides[-1], itemsize))


def new_in_order(shape: Integers, dtype: DType, order: Integers, zeroed: bool = False, likely: str = "C") -> Array:
    if letter_of(order) is not None:
        return new_array(shape, dtype, zeroed, letter_of(order))
    array = new_array(shape, dtype, zeroed)
    return restrided(array, array.shape, strides_in_order(array.shape, array.itemsize, order, likely))


def in_iteration_order(array: Array) -> Array:
    """The view whose C order is the order "K" of `ravel`."""
    return array if is_row_major(array) else permuted(array, iteration_order((array,)))
