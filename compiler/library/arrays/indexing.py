"""Subscripts with masks, arrays of positions and the names of fields."""

import operator

import numpy as np

from ..core.arrays import each_index
from ..core.float_errors import assigning
from ..primitives import (
    Array,
    Value,
    cast,
    describe,
    get,
    implements,
    instance,
    is_array,
    is_constant,
    is_never,
    is_number,
    kind,
    new_array,
    numpy_release,
    position,
    put,
    refuse,
    select,
    static_range,
)
from ..records.fields import field_view, write_field
from .axes import Integers, other_axes, permuted, product, restrided
from .broadcasting import common_shape, element_at, spread
from .conversion import is_nested, samples, tabulate
from .masks import count_true, each_true, in_one_row, nonzero
from .overlapping import is_read_late, store_runs_in_turn
from .storing import as_stored, detached, fitted, store_where


def as_positions(value: Value, kinds: str = "iu") -> Array:
    """An array of indices. NumPy takes an empty sequence as one of integers."""
    is_empty = (isinstance(value, tuple) and len(value) == 0) or (isinstance(value, list) and is_never(value.item_type))
    positions = np.asarray(value, np.int64 if is_empty else None)
    if kind(positions) not in kinds:
        refuse(f"indices must be integers, not {describe(value)}", "convert them with `astype(np.int64)`")
    return positions


def position_at(positions: Value, index: Integers) -> int:
    """An element of an array of indices, as it was given."""
    return int(cast(element_at(positions, index), np.int64))


def from_start(place: int, length: int) -> int:
    return int(select(place < 0, place + length, place))


def out_of_bounds(axis: int) -> str:
    return "index {} is out of bounds for " + (f"axis {axis} with " if is_constant(axis) else "") + "size {}"


def require_within(positions: Array, length: int, axis: int) -> None:
    """Checking beforehand leaves a target unchanged on failure, and lets a gather fuse into what reads it."""
    for index in each_index(positions.shape):
        position(position_at(positions, index), length, out_of_bounds(axis))


def require_mask_fits(mask: Array, shape: Integers, first_axis: int) -> None:
    for axis in static_range(mask.ndim):
        if (mask.shape[axis] != shape[first_axis + axis]) & (mask.shape[axis] != 0):
            raise IndexError(
                f"boolean index did not match indexed array along axis {first_axis + axis}; size of axis is "
                f"{shape[first_axis + axis]} but size of corresponding boolean axis is {mask.shape[axis]}"
            )


def is_basic(part: Value) -> bool:
    return part is None or part is ... or isinstance(part, slice)


def as_part(part: Value) -> Value:
    """One item of a subscript, as a basic one, a Python int or an array."""
    if is_basic(part):
        return part
    if is_array(part) or is_nested(part) or (is_number(part) and kind(part) == "b"):
        positions = as_positions(part, "biu")
        return position_at(positions, ()) if positions.ndim == 0 and kind(positions) != "b" else positions
    return operator.index(part)


def as_parts(index: Value) -> tuple[Value, ...]:
    return tuple(as_part(part) for part in index) if isinstance(index, tuple) else (as_part(index),)


def is_mask(part: Value) -> bool:
    return is_array(part) and kind(part) == "b"


def axes_taken(part: Value) -> int:
    return 0 if part is None or part is ... else int(part.ndim) if is_mask(part) else 1


def separated(array: Array, parts: tuple[Value, ...]) -> tuple[Array, tuple[Value, ...]]:
    """The view that the basic parts select, and a `(positions, axis of the view, axis of the array)` for the rest.

    The array's axis is None for positions that come from a mask, and so need no check.
    """
    taken, ellipses = sum(axes_taken(part) for part in parts), sum(part is ... for part in parts)
    if taken > array.ndim or ellipses > 1:
        refuse(
            f"too many indices: the array is {array.ndim}-dimensional, but {taken + ellipses} were given",
            "give at most one index for each dimension, and one `...`",
        )
    basic: tuple[Value, ...] = ()
    advanced: tuple[Value, ...] = ()
    axis = view_axis = 0
    for part in parts:
        width = array.ndim - taken if part is ... else axes_taken(part)
        if is_basic(part):
            basic = (*basic, part)
        elif not is_mask(part):
            basic, advanced = (*basic, slice(None)), (*advanced, (part, view_axis, axis))
        elif part.ndim == 0:
            # A lone bool takes a new axis once or not at all.
            once = new_array((int(get(part, ())),), np.int64, True)
            basic, advanced = (*basic, None), (*advanced, (once, view_axis, None))
        else:
            require_mask_fits(part, array.shape, axis)
            found = nonzero(part)
            basic += (slice(None),) * width
            advanced += tuple((found[each], view_axis + each, None) for each in static_range(width))
        axis += width
        view_axis += width if part is ... else max(width, 1)
    return array[(*basic, ...) if ellipses == 0 else basic], advanced


class Selection:
    """The elements that a subscript picks, as a map from the indices of the result to those of `source`."""

    # A view of the array in which the axes that are picked by position come first.
    source: Array
    given: tuple[Value, ...]
    positions: tuple[Value, ...]
    # The axes of the result that the positions span.
    first: int
    last: int
    shape: Integers

    def __new__(cls, array: Array, parts: tuple[Value, ...]) -> Value:
        view, advanced = separated(array, parts)
        axes = tuple(each[1] for each in advanced)
        source = permuted(view, axes + other_axes(axes, view.ndim))
        common = common_shape(tuple(each[0].shape for each in advanced if is_array(each[0])), IndexError)
        # Their axes stay in place if the advanced parts are neighbours, and otherwise come first.
        places = tuple(place for place in static_range(len(parts)) if not is_basic(parts[place]))
        first = axes[0] if len(places) > 0 and places[-1] - places[0] == len(places) - 1 else 0
        rest = source.shape[len(axes) :]
        return instance(
            cls,
            source=source,
            given=advanced,
            positions=tuple(spread(each[0], common) for each in advanced),
            first=first,
            last=first + len(common),
            shape=rest[:first] + common + rest[first:],
        )

    def require_in_range(self) -> None:
        checked = self.shape if numpy_release() < 3 else self.shape[self.first : self.last]
        for place in static_range(len(self.given)):
            positions, _, axis = self.given[place]
            if axis is not None and not is_array(positions):
                position(positions, self.source.shape[place], out_of_bounds(axis))
            elif axis is not None and product(checked) > 0:
                require_within(positions, self.source.shape[place], axis)

    def locate(self, index: Integers) -> Integers:
        picked = tuple(
            from_start(position_at(self.positions[axis], index[self.first : self.last]), self.source.shape[axis])
            for axis in static_range(len(self.positions))
        )
        return picked + index[: self.first] + index[self.last :]


def writable_selection(array: Array, parts: tuple[Value, ...]) -> Value:
    return Selection(array, tuple(part if is_mask(part) else detached(part, array) for part in parts))


def is_whole_mask(array: Array, parts: tuple[Value, ...]) -> bool:
    return len(parts) == 1 and is_mask(parts[0]) and parts[0].ndim == array.ndim


def masked_elements(array: Array, mask: Array) -> Array:
    """The elements at which a mask, which is no larger than the array, is true."""
    source, wanted = in_one_row(array, mask)
    result, found = new_array((count_true(wanted),), array.dtype, kind(array) == "V"), 0
    for index in each_true(wanted):
        # Another thread may have changed the mask.
        if found < len(result):
            put(result, found, get(source, index))
        found += 1
    return result


def store_in_turn(array: Array, mask: Array, values: Array) -> None:
    """Store the next of the values wherever the mask is true, starting again when they run out."""
    (target, wanted), used = in_one_row(array, mask), 0
    for index in each_true(wanted):
        put(target, index, get(values, used))
        used = select(used + 1 < len(values), used + 1, 0)


def store_masked(array: Array, mask: Array, value: Value) -> None:
    target = restrided(array, mask.shape, array.strides)
    values = value if is_array(value) else as_stored(value, array)
    is_row = is_array(values) and values.ndim > 0
    if is_row and values.ndim > 1:
        refuse(f"a mask over every axis takes a row of values, not {describe(values)}", "flatten them with `ravel`")
    if is_row and len(values) != 1 and len(values) != count_true(mask):
        raise ValueError(f"cannot assign {len(values)} input values to {count_true(mask)} places where a mask is true")
    if array.ndim > 0 and (is_read_late(mask, array) or is_read_late(values, array)):
        store_runs_in_turn(target, mask, np.array(values, array.dtype, copy=None, ndmin=1))
    elif not is_row:
        store_where(target, detached(mask, array), spread(detached(values, array), mask.shape))
    elif len(values) > 0:
        store_in_turn(target, detached(mask, array), detached(values, array))


@implements("hook.advanced_get")
def advanced_get(array: Array, index: Value) -> Array:
    if isinstance(index, str):
        return field_view(array, index)
    if isinstance(index, list) and kind(array) == "V" and any(isinstance(each, str) for each in samples(index)):
        refuse("a kernel cannot view several fields at once", "take them one at a time")
    parts = as_parts(index)
    if is_whole_mask(array, parts):
        require_mask_fits(parts[0], array.shape, 0)
        return masked_elements(array, parts[0])
    selection = Selection(array, parts)
    selection.require_in_range()
    return tabulate(selection.shape, array.dtype, lambda place: get(selection.source, selection.locate(place)))


@implements("hook.advanced_set")
def advanced_set(array: Array, index: Value, value: Value) -> None:
    if isinstance(index, str):
        write_field(field_view(array, index), value)
    else:
        assigning(array, value, lambda: store_selected(array, index, value))


def store_selected(array: Array, index: Value, value: Value) -> None:
    parts = as_parts(index)
    if is_whole_mask(array, parts):
        require_mask_fits(parts[0], array.shape, 0)
        store_masked(array, parts[0], value)
        return
    values, selection = as_stored(value, array), writable_selection(array, parts)
    values = fitted(values, selection.shape)
    selection.require_in_range()
    for place in each_index(selection.shape):
        put(selection.source, selection.locate(place), element_at(values, place))
