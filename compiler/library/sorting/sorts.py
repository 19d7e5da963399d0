"""Sorting and partitioning along an axis."""

import numpy as np

from ..arrays.axes import move_from_end, move_to_end
from ..arrays.layout import is_row_major
from ..arrays.reshaping import flattened
from ..core.arrays import each_index
from ..derivatives.rules import is_differentiated
from ..primitives import (
    Array,
    Value,
    buffer_of,
    code_points,
    counted,
    describe,
    dtype_of,
    get,
    host,
    implements,
    is_array,
    is_constant,
    is_writable,
    kind,
    make_view,
    new_array,
    offset_of,
    put,
    refuse,
)
from ..reductions.lanes import as_array
from .keys import from_key, has_keys, key_dtype, nan_ranks, to_key, to_rank
from .merging import merge_sort
from .methods import find_order, reorder, sort_keys, suits_host
from .radix import TINY


def require_sortable(a: Array, order: Value) -> None:
    if order is not None or kind(a) == "V":
        refuse("a kernel cannot sort records by their fields", "use `np.lexsort` on the fields")


def rows_of(a: Array, axis: Value) -> Array:
    """The view whose rows are to be sorted."""
    return flattened(a) if axis is None else move_to_end(a, axis)


def row_at(rows: Array, index: tuple[int, ...]) -> Array:
    return rows if len(index) == 0 else get(rows, index)


def with_axis_restored(rows: Array, axis: Value) -> Array:
    return rows if rows.ndim == 1 else np.ascontiguousarray(move_from_end(rows, axis))


def unsorted_order(shape: tuple[int, ...]) -> Array:
    order = new_array(shape, np.int64)
    for index in each_index(shape):
        put(order, index, index[-1])
    return order


def refine_order(order: Array, rows: Array, first: int, stop: int) -> None:
    """Stably sort each row of positions by the values there, at least from `first` up to `stop`."""
    if kind(rows) == "c":
        refine_order(order, rows.imag, 0, rows.shape[-1])
        refine_order(order, rows.real, 0, rows.shape[-1])
        if np.any(np.isnan(rows)):
            refine_order(order, nan_ranks(rows), 0, rows.shape[-1])
        return
    keys = new_array(rows.shape[-1:], key_dtype(rows)) if has_keys(rows) else None
    for index in each_index(rows.shape[:-1]):
        row, positions = row_at(rows, index), row_at(order, index)
        if keys is None:
            merge_sort(row, positions)
        else:
            for place in counted(0, len(row)):
                put(keys, place, to_rank(get(row, get(positions, place))))
            reorder(keys, positions, first, stop)


def order_of(rows: Array, first: int, stop: int) -> Array:
    if not has_keys(rows):
        order = unsorted_order(rows.shape)
        refine_order(order, rows, first, stop)
        return order
    order, keys = new_array(rows.shape, np.int64), new_array(rows.shape[-1:], key_dtype(rows))
    for index in each_index(rows.shape[:-1]):
        for place in counted(0, len(keys)):
            put(keys, place, to_rank(get(rows, (*index, place))))
        find_order(keys, row_at(order, index), first, stop)
    return order


def copy_elements(target: Array, source: Array) -> None:
    for index in each_index(source.shape):
        put(target, index, get(source, index))


def sort_in_host(target: Array, rows: Array, first: int, stop: int, is_new: bool) -> None:
    """The routine spoils what it is stopped in, so it never gets the caller's own elements."""
    if is_new and target.dtype.isnative:
        copy_elements(target, rows)
        host("sorting.sort", None, target, first, stop)
        return
    scratch = new_array(rows.shape[-1:], dtype_of(rows))
    for index in each_index(rows.shape[:-1]):
        copy_elements(scratch, row_at(rows, index))
        host("sorting.sort", None, scratch, first, stop)
        copy_elements(row_at(target, index), scratch)


def sort_rows(target: Array, rows: Array, first: int, stop: int, is_stable: Value, is_new: bool) -> None:
    """`target` is a new array, or `rows` itself. Stability shows only in the signs of zeros, and in derivatives."""
    if has_keys(rows) and not (kind(rows) == "f" and (is_differentiated() or is_stable)):
        if suits_host(rows) and rows.shape[-1] > TINY and rows.size > 0:
            sort_in_host(target, rows, first, stop, is_new)
            return
        dtype = key_dtype(rows)
        scratch = None if is_new and dtype.itemsize == target.itemsize else new_array(rows.shape[-1:], dtype)
        for index in each_index(rows.shape[:-1]):
            row = row_at(target, index)
            keys = (
                make_view(buffer_of(row), offset_of(row), row.shape, "C", dtype, True) if scratch is None else scratch
            )
            for place in counted(0, len(keys)):
                put(keys, place, to_key(get(rows, (*index, place))))
            sort_keys(keys, first, stop)
            for place in counted(0, len(keys)):
                put(row, place, from_key(get(keys, place), dtype_of(rows)))
    else:
        source = rows.copy()
        order = order_of(source, first, stop)
        for index in each_index(rows.shape):
            put(target, index, get(source, (*index[:-1], get(order, index))))


def sorted_copy(a: Array, axis: Value, kth: Value, is_stable: Value) -> Array:
    if axis is not None and not is_row_major(a):
        result = a.copy("K")
        sort_in_place(result, axis, kth, is_stable)
        return result
    rows = rows_of(a, axis)
    first, stop = wanted_places(kth, rows)
    result = new_array(rows.shape, a.dtype)
    sort_rows(result, rows, first, stop, is_stable, True)
    return with_axis_restored(result, axis)


def sort_in_place(a: Array, axis: Value, kth: Value, is_stable: Value) -> None:
    if axis is None:
        refuse("sorting in place needs an integer `axis`", "use `np.sort(a, axis=None)`")
    if not is_writable(a):
        raise ValueError("sort array is read-only")
    rows = rows_of(a, axis)
    first, stop = wanted_places(kth, rows)
    sort_rows(rows, rows, first, stop, is_stable, False)


def sorting_order(a: Array, axis: Value, kth: Value) -> Array:
    rows = rows_of(np.atleast_1d(a), axis)
    first, stop = wanted_places(kth, rows)
    return with_axis_restored(order_of(rows, first, stop), axis)


def wanted_places(kth: Value, rows: Array) -> tuple[int, int]:
    """The stretch of each row that must be in its final order: all of it, or enough to cover `kth`."""
    length = rows.shape[-1]
    if kth is None:
        return 0, length
    places = kth if isinstance(kth, (int, np.integer)) else np.asarray(kth)
    if kind(places) not in "iu" or (is_array(places) and places.ndim > 1):
        refuse(f"`kth` must be an integer or a sequence of integers, not {describe(kth)}", "convert it with `int`")
    first, stop = length, 0
    for each in flattened(places) if is_array(places) else (places,):
        if (each < -length or each >= length) and rows.size > 0:
            raise ValueError(f"kth(={each}) out of bounds ({length})")
        place = int(np.int64(each)) + (length if each < 0 else 0)
        first, stop = min(first, place), max(stop, place + 1)
    return (first, stop) if rows.size > 0 else (0, 0)


def wants_stable(method: Value, stable: Value) -> Value:
    if method is None:
        return stable is not None and bool(stable)
    if stable is not None:
        raise ValueError("`kind` and `stable` can't be provided at the same time")
    if not is_constant(method):
        refuse("the kind of sort must be known while compiling", "write it as a literal, or leave it out")
    # NumPy reads only the first letter.
    letter = code_points(method)[:1]
    if not any(letter == (each,) for each in code_points("qhmsQHMS")):
        raise ValueError("sort kind must be one of 'quicksort', 'heapsort', 'mergesort' or 'stable'")
    return any(letter == (each,) for each in code_points("msMS"))


def require_introselect(method: Value) -> None:
    if method != "introselect":
        raise ValueError("select kind must be 'introselect'")


def sortable(a: Value, order: Value) -> Array:
    a = as_array(a)
    require_sortable(a, order)
    return a


@implements("numpy.sort")
def sort(a: Value, axis: Value = -1, kind: Value = None, order: Value = None, *, stable: Value = None) -> Array:
    """A sorted copy, with NaN last."""
    return sorted_copy(sortable(a, order), axis, None, wants_stable(kind, stable))


@implements("ndarray.sort")
def sort_method(a: Array, axis: Value = -1, kind: Value = None, order: Value = None, *, stable: Value = None) -> None:
    """Sort in place, with NaN last."""
    sort_in_place(sortable(a, order), axis, None, wants_stable(kind, stable))


@implements("numpy.sort_complex")
def sort_complex(a: Value) -> Array:
    """A sorted copy as complex numbers."""
    ordered = sort(a)
    is_short = kind(ordered) in "iu" and ordered.itemsize <= 2
    return ordered if kind(ordered) == "c" else ordered.astype(np.complex64 if is_short else np.complex128)


@implements("numpy.argsort", "ndarray.argsort")
def argsort(a: Value, axis: Value = -1, kind: Value = None, order: Value = None, *, stable: Value = None) -> Array:
    """The positions that would sort the array. Equal elements keep their order, whatever `kind` is."""
    wants_stable(kind, stable)
    return sorting_order(sortable(a, order), axis, None)


@implements("numpy.partition")
def partition(a: Value, kth: Value, axis: Value = -1, kind: str = "introselect", order: Value = None) -> Array:
    """A copy with the `kth` elements in their sorted places, no greater ones before them and no lesser ones after."""
    require_introselect(kind)
    return sorted_copy(sortable(a, order), axis, kth, False)


@implements("ndarray.partition")
def partition_method(a: Array, kth: Value, axis: Value = -1, kind: str = "introselect", order: Value = None) -> None:
    """Partition in place."""
    require_introselect(kind)
    sort_in_place(sortable(a, order), axis, kth, False)


@implements("numpy.argpartition", "ndarray.argpartition")
def argpartition(a: Value, kth: Value, axis: Value = -1, kind: str = "introselect", order: Value = None) -> Array:
    """The positions that would partition the array."""
    require_introselect(kind)
    return sorting_order(sortable(a, order), axis, kth)


@implements("numpy.lexsort")
def lexsort(keys: Value, axis: int = -1) -> Array:
    """The positions that sort by the last key, then by the one before it, and so on."""
    if len(keys) == 0:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    shape = as_array(keys[0]).shape
    order = unsorted_order(move_to_end(as_array(keys[0]), axis).shape)
    for each in keys:
        key = sortable(each, None)
        if key.ndim != len(shape) or key.shape != shape:
            raise ValueError("all keys need to be the same shape")
        refine_order(order, move_to_end(key, axis), 0, order.shape[-1])
    return with_axis_restored(order, axis)
