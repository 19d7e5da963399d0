"""What every array needs: its size, its items, and assignment to a view."""

from collections.abc import Iterator

import numpy as np

from ..arrays.conversion import fill_from, samples
from ..containers.queues import Deque
from ..containers.variable_tuples import VariableTuple
from ..primitives import (
    Array,
    DType,
    Value,
    assigns_once,
    broadcast_step,
    buffer_of,
    cast,
    coerce,
    counted,
    describe,
    elementwise,
    float_modes,
    follows_numba,
    get,
    implements,
    is_array,
    is_number,
    is_writable,
    kind,
    layout,
    leans_to_fortran,
    note_stored,
    offset_of,
    put,
    refuse,
    same_buffer,
    select,
    static_range,
)
from .float_errors import assigning


@implements("ndarray.size")
@property
def size(array: Array) -> int:
    """The number of elements."""
    count = 1
    for length in array.shape:
        count *= length
    return max(count, 0)


@implements("ndarray.itemsize")
@property
def itemsize(array: Array) -> Value:
    """The bytes of one element."""
    return array.dtype.itemsize


@implements("ndarray.nbytes")
@property
def nbytes(array: Array) -> Value:
    """The bytes of all the elements."""
    return array.size * array.itemsize


@implements("ndarray.__item__")
def item(array: Array, index: int) -> Value:
    return get(array, index)


@implements("ndarray.__contains__")
def contains(array: Array, wanted: Value) -> bool:
    return bool(np.any(array == wanted))


@implements("ndarray.ctypes", "ndarray.data", "ndarray.__array_interface__")
@property
def address(array: Array) -> Value:
    """Refused."""
    refuse("a kernel cannot use raw pointers, since WebAssembly sees only its own arrays", "pass and index the array")


def only_element(array: Array) -> Value:
    if array.ndim > 0:
        refuse(f"cannot convert {describe(array)} to a Python scalar", "pick one element, or use `.item()`")
    return get(array, ())


@implements("ndarray.__int__", "ndarray.__float__")
def as_number(array: Array) -> Value:
    return only_element(array)


@implements("ndarray.__bool__")
def is_true(array: Array) -> bool:
    if array.size != 1:
        raise ValueError("The truth value of an array that has not exactly one element is ambiguous. Use any or all")
    return bool(get(array, (0,) * array.ndim))


def is_plain(dtype: DType) -> bool:
    """Whether the elements are numbers in the machine's byte order."""
    return kind(dtype) in "biufc" and np.dtype(dtype).isnative


def each_index(shape: tuple[int, ...], order: str = "C") -> Iterator[tuple[int, ...]]:
    """Every index of a shape, as a nest of loops with the last axis innermost, or for order "F" the first."""
    if len(shape) == 0:
        yield ()
    elif order == "F":
        for last in counted(0, shape[-1]):
            for rest in each_index(shape[:-1], order):
                yield (*rest, last)
    else:
        for first in counted(0, shape[0]):
            for rest in each_index(shape[1:], order):
                yield (first, *rest)


def extent(array: Array) -> tuple[int, int]:
    """The offsets of the first byte of a non-empty array, and of the byte after its last."""
    low = high = offset_of(array)
    for axis in static_range(array.ndim):
        reach = (array.shape[axis] - 1) * array.strides[axis]
        low, high = low + min(reach, 0), high + max(reach, 0)
    return low, high + array.itemsize


def may_overlap(first: Array, second: Array) -> bool:
    if not same_buffer(buffer_of(first), buffer_of(second)):
        return False
    (first_low, first_high), (second_low, second_high) = extent(first), extent(second)
    return bool((first_low < second_high) & (second_low < first_high))


@assigns_once
def copy_elements(target: Array, source: Array) -> None:
    """Broadcast and copy, for arrays that do not overlap."""
    extra = source.ndim - target.ndim
    fits = True
    for axis in static_range(source.ndim):
        fits &= (source.shape[axis] == 1) | (axis >= extra and source.shape[axis] == target.shape[axis - extra])
    if not fits:
        raise ValueError(f"could not broadcast input array from shape {source.shape} into shape {target.shape}")
    fastest = 0 if leans_to_fortran(target) else target.ndim - 1
    for index in each_index(target.shape, "F" if leans_to_fortran(target) else "C"):
        source_index = tuple(
            0
            if axis < 0
            else index[axis] * broadcast_step(source.shape[axis + extra], target.shape[axis], axis == fastest)
            for axis in static_range(-extra, target.ndim)
        )
        put(target, index, get(source, source_index))


def is_copied_backward(target: Array, source: Array) -> bool:
    """Whether NumPy copies one row to another from the end of the target's memory: the source starts just below it."""
    last = select(target.strides[0] < 0, len(target) - 1, 0)
    to, start = offset_of(target) + last * target.strides[0], offset_of(source) + last * source.strides[0]
    return bool((start < to) & (to < start + len(target) * abs(source.strides[0])))


def copy_row_in_place(target: Array, source: Array, is_backward: bool) -> None:
    """One element after another, as NumPy copies rows that overlap. Contiguous ones are moved as a whole."""
    if (target.strides[0] == target.itemsize) & (source.strides[0] == target.itemsize):
        is_backward = offset_of(target) > offset_of(source)
    step = select(is_backward, -1, 1)
    target, source = target[::step], source[::step]
    for place in counted(0, len(target)):
        put(target, place, get(source, place))


def copy_overlapping(target: Array, source: Array) -> None:
    """NumPy copies the source first, except for two rows that run the same way, even with different steps."""
    are_rows = target.ndim == source.ndim == 1 and target.dtype == source.dtype and kind(target) != "V"
    if (
        are_rows
        and not follows_numba()
        and (len(source) == len(target)) & ((target.strides[0] < 0) == (source.strides[0] < 0))
    ):
        copy_row_in_place(target, source, is_copied_backward(target, source) != (target.strides[0] < 0))
    elif source.ndim == 0:
        copy_elements(target, source.copy())
    else:
        copy_elements(target, elementwise(lambda element: element, source))


def move_elements(target: Array, source: Array) -> None:
    """Copy one contiguous run to another that it may overlap, as when a buffer is shifted, with no temporary array."""
    is_shared = same_buffer(buffer_of(target), buffer_of(source))
    if is_shared and len(source) == 1:
        assign(target, get(source, 0))
    elif is_shared and offset_of(target) > offset_of(source):
        copy_elements(target[::-1], source[::-1])
    else:
        copy_elements(target, source)


def note_numbers(target: Array, value: Value) -> None:
    if is_number(value):
        note_stored(target, value)
    elif is_array(value) and kind(value) in "biufc":
        note_stored(target, cast(0, value.dtype))
    elif isinstance(value, (list, range, tuple)):
        for item in value:
            note_numbers(target, item)


def storable(value: Value, target: Array) -> Value:
    """A number, list, tuple or range, checked as an assignment checks it.

    A gufunc infers its outputs' dtypes from what is stored, so `put` converts a number, and a sequence's are noted.
    """
    if kind(target) in "biufc":
        if is_number(value):
            if not follows_numba():
                coerce(value, target.dtype)
            return value
        note_numbers(target, value)
    return np.asarray(value, target.dtype)


@implements("hook.assign")
def assign(target: Array, value: Value) -> None:
    """`target[...] = value`, for a target that is known to be writable."""
    if isinstance(value, (Deque, VariableTuple)):
        value = np.asarray(value, target.dtype)
    if isinstance(value, (list, range)) or (isinstance(value, tuple) and kind(target) != "V"):
        is_row = target.ndim == 1 and kind(target) in "biufc" and all(is_number(each) for each in samples(value))
        if is_row and len(value) == len(target):
            # NumPy stores these one by one, so those before one that does not fit stay.
            fill_from(target, value)
            return
        value = storable(value, target)
    if float_modes() != 0 and is_array(value):
        assigning(target, value, lambda: store_throughout(target, value))
    else:
        store_throughout(target, value)


def store_throughout(target: Array, value: Value) -> None:
    if not is_array(value):
        if is_number(value) and kind(target) in "biufc":
            value = storable(value, target)
        for index in each_index(target.shape, layout(target)):
            put(target, index, value)
    elif (
        target.ndim == value.ndim == 1
        and layout(target) == layout(value) == "C"
        and target.dtype == value.dtype
        and is_plain(value.dtype)
    ):
        move_elements(target, value)
    elif may_overlap(target, value):
        copy_overlapping(target, value)
    else:
        copy_elements(target, value)


def kind_rank(code: str) -> int:
    """NumPy's `same_kind` rule lets a number be cast to any kind of the same or a higher rank."""
    return ("b", "u", "i", "f", "c").index(code) if code in "buifc" else 5


def require_same_kind(result: Value, target: Array, operation: str) -> None:
    is_other_time = kind(target) in "mM" and kind(result) != kind(target) and kind(result) not in "biu"
    if is_other_time or kind_rank(kind(result)) > kind_rank(kind(target)):
        refuse(
            f"the result of `{operation}` is {result.dtype}, which cannot be stored in {describe(target)}",
            "make a new array instead, or convert with `astype`",
        )


@implements("hook.update_array")
def update_array(target: Array, result: Value, symbol: str) -> None:
    """The store that ends `target += operand`."""
    require_same_kind(result, target, symbol + "=")
    if not is_writable(target):
        raise ValueError("output array is read-only")
    if result.shape != target.shape:
        raise ValueError(f"non-broadcastable output with shape {target.shape} doesn't match the shape {result.shape}")
    assign(target, result)
