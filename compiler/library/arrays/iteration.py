"""Going through the elements of an array of any rank."""

from collections.abc import Iterator

import numpy as np

from ..containers.iterators import Stepped, has_place
from ..core.arrays import each_index
from ..primitives import (
    Array,
    Buffer,
    DType,
    Function,
    Value,
    broadcast_shape,
    counted,
    get,
    implements,
    instance,
    is_array,
    kind,
    layout,
    position,
    put,
    refuse,
    select,
    slice_bounds,
    static_range,
)
from .axes import (
    Integers,
    checked_shape,
    move_to_end,
    normalize_axis,
    permuted,
    product,
    read_only,
    restrided,
    unravelled,
)
from .broadcasting import stretched
from .conversion import checked_order, is_nested, tabulate
from .indexing import as_positions, position_at
from .layout import iteration_order, moving_stride
from .overlapping import is_read_late
from .reshaping import flattened, one_or_all
from .storing import require_writable
from .taking import take, values_in_turn


@implements("numpy.ndindex")
def ndindex(*shape: Value) -> Iterator[Integers]:
    """Every index of a shape, in C order."""
    return each_index(checked_shape(shape[0] if len(shape) == 1 else shape))


@implements("numpy.ndenumerate")
def ndenumerate(arr: Value) -> Iterator[tuple[Integers, Value]]:
    """Every index of an array with its element, in C order."""
    array = np.asarray(arr)
    return ((index, get(array, index)) for index in each_index(array.shape))


class Elements:
    """The elements of an array in C order, as a sequence."""

    base: Array

    def __len__(self) -> int:
        return int(self.base.size)

    def _view(self, place: int) -> Array:
        if layout(self.base) == "C":
            return restrided(self.base, (), (), place * self.base.itemsize)
        index = unravelled(place, self.base.shape)
        return restrided(
            self.base, (), (), sum(index[axis] * self.base.strides[axis] for axis in static_range(len(index)))
        )

    def _checked(self, index: Value) -> int:
        return position(index, len(self), "index {} is out of bounds for size {}")

    def _positions(self, key: Value) -> Array:
        positions = as_positions(key, "biu")
        if kind(positions) != "b":
            return positions
        if positions.shape != (len(self),):
            raise IndexError(f"a mask of shape {positions.shape} does not match {len(self)} elements")
        return np.flatnonzero(positions)

    def _element(self, place: int) -> Value:
        return get(self._view(place), ())

    def _get(self, key: Value) -> Value:
        if key is ... or isinstance(key, slice):
            start, step, count = slice_bounds(slice(None) if key is ... else key, len(self))
            return tabulate((count,), self.base.dtype, lambda index: self._element(start + index[0] * step))
        if is_array(key) or is_nested(key):
            return take(self.base, self._positions(key))
        return self._element(self._checked(key))

    def _set(self, key: Value, value: Value) -> None:
        require_writable(self.base)
        if key is ... or isinstance(key, slice):
            start, step, count = slice_bounds(slice(None) if key is ... else key, len(self))
            self._store(count, lambda each: start + each * step, value)
        elif is_array(key) or is_nested(key):
            positions = flattened(self._positions(key))
            self._store(len(positions), lambda each: self._checked(position_at(positions, (each,))), value)
        else:
            self._view(self._checked(key))[()] = value

    def _store(self, count: int, place_of: Function, value: Value) -> None:
        """The values are repeated if need be. NumPy does not copy those that overlap the array."""
        if is_read_late(value, self.base):
            for each in counted(0, count):
                put(self._view(place_of(each)), (), value.flat._element(each % value.size))
            return
        values, used = values_in_turn(value, self.base), 0
        for each in counted(0, count if len(values) > 0 else 0):
            put(self._view(place_of(each)), (), get(values, used))
            used = select(used + 1 < len(values), used + 1, 0)


@implements("numpy.flatiter")
class Flat(Elements, Stepped):
    """An iterator over the elements of an array in C order. Indexing it makes it start again."""

    def _with_place(self, place: Buffer) -> Value:
        return instance(Flat, base=self.base, _place=place)

    def __iter__(self) -> Iterator[Value]:
        if has_place(self):
            return (self._element(place) for place in self._steps(len(self)))
        return (get(self.base, index) for index in each_index(self.base.shape))

    def __getitem__(self, key: Value) -> Value:
        self._rewind()
        return self._get(key)

    def __setitem__(self, key: Value, value: Value) -> None:
        self._rewind()
        self._set(key, value)

    def __array__(self) -> Array:
        return self.base.ravel()

    def copy(self) -> Array:
        """The elements as a new array."""
        return self.base.flatten()


@implements("ndarray.flat")
@property
def flat(a: Array) -> Value:
    """The elements in C order, as a sequence that can be indexed and assigned to."""
    # Only one that is not kept is a sequence, of which `zip` may take any item.
    return instance(Flat, base=a, __item__=instance(Elements, base=a)._element)


@implements("numpy.broadcast")
class Broadcast(Stepped):
    """The `shape`, `ndim` and `size` to which arrays broadcast, and tuples of their corresponding elements."""

    _views: tuple[Array, ...]
    shape: Integers
    size: int

    def __new__(cls, *arrays: Value) -> Value:
        views = np.broadcast_arrays(*arrays)
        shape = broadcast_shape(*views)
        return instance(cls, _views=views, shape=shape, size=product(shape))

    def _with_place(self, place: Buffer) -> Value:
        return instance(Broadcast, _views=self._views, shape=self.shape, size=self.size, _place=place)

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self.shape)

    @property
    def numiter(self) -> int:
        """The number of arrays."""
        return len(self._views)

    def _indices(self) -> Iterator[Integers]:
        if has_place(self):
            return (unravelled(place, self.shape) for place in self._steps(self.size))
        return each_index(self.shape)

    def __iter__(self) -> Iterator[tuple[Value, ...]]:
        for index in self._indices():
            yield tuple(get(view, index) for view in self._views)

    def reset(self) -> None:
        """Start again."""
        self._rewind()


def as_in_memory(arrays: tuple[Array, ...]) -> tuple[Array, ...]:
    """Views of arrays of one shape, whose C order goes forward through memory."""
    if arrays[0].ndim == 0 or all(layout(array) == "C" for array in arrays):
        return arrays
    directions = tuple(
        slice(None, None, select(max(strides) <= 0 and min(strides) < 0, -1, 1))
        for strides in (tuple(moving_stride(array, axis) for array in arrays) for axis in static_range(arrays[0].ndim))
    )
    order = iteration_order(arrays)
    return tuple(permuted(array[directions], order) for array in arrays)


def is_written(op_flags: Value, operand: int) -> bool:
    if op_flags is None:
        return False
    flags = op_flags if isinstance(op_flags[0], str) else op_flags[operand]
    if len(flags) != 1 or flags[0] not in ("readonly", "readwrite", "writeonly"):
        refuse("np.nditer takes one flag for an operand in a kernel", "write 'readonly', 'readwrite' or 'writeonly'")
    return bool(flags[0] != "readonly")


@implements("numpy.nditer")
def nditer(op: Value, flags: Value = None, op_flags: Value = None, *, order: str = "K") -> Iterator[Value]:
    """A view of each element of an array, or of several that are broadcast together."""
    if flags is not None:
        refuse("np.nditer takes no flags in a kernel", "use `np.ndenumerate` or `np.ndindex` for the indices")
    if isinstance(op, list):
        refuse("the operands of np.nditer must be in a tuple", "use parentheses instead of square brackets")
    operands = tuple(np.asarray(each) for each in op) if isinstance(op, tuple) else (np.asarray(op),)
    shape, views = broadcast_shape(*operands), ()
    for place in static_range(len(operands)):
        view, writes = stretched(operands[place], shape), is_written(op_flags, place)
        if writes:
            require_writable(view)
            if operands[place].size != view.size:
                raise ValueError("an operand that is written to cannot be broadcast")
        views = (*views, view if writes else read_only(view))
    if 0 in shape:
        raise ValueError("Iteration of zero-sized operands is not enabled")
    if checked_order(order) == "K":
        views = as_in_memory(views)
    elif order == "F" or (order == "A" and all(each.flags.f_contiguous for each in operands)):
        views = tuple(view.T for view in views)
    return (one_or_all(tuple(view[(*index, ...)] for view in views)) for index in each_index(views[0].shape))


@implements("numpy.fromiter")
def fromiter(iter: Value, dtype: DType, count: int = -1) -> Array:
    """An array of the items of an iterable, or of its first `count`."""
    items = []
    if count > 0 or count == -1:
        for item in iter:
            items.append(item)
            if len(items) == count:
                break
    if len(items) < count:
        raise ValueError(f"iterator too short: Expected {count} but iterator had only {len(items)} items.")
    return np.array(items, dtype)


@implements("numpy.apply_along_axis")
def apply_along_axis(func1d: Function, axis: int, arr: Value, *args: Value) -> Array:
    """The results of a function of each lane along an axis, whose axes take that one's place."""
    lanes = move_to_end(np.asarray(arr), axis)
    outer = lanes.shape[:-1]
    if 0 in outer:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    first = np.asarray(func1d(get(lanes, (0,) * len(outer)), *args))
    result, is_first = np.zeros(outer + first.shape, first.dtype), True
    result[(0,) * len(outer)] = first
    for index in each_index(outer):
        if not is_first:
            result[index] = func1d(get(lanes, index), *args)
        is_first = False
    along, added = normalize_axis(axis, lanes.ndim), static_range(first.ndim)
    return np.moveaxis(result, tuple(len(outer) + each for each in added), tuple(along + each for each in added))
