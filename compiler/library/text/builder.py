"""Text that is being put together: one buffer that holds its length, its capacity and then its code units."""

from ..containers.lists import CAPACITY, ITEMS, LENGTH, LONGEST
from ..containers.words import load, store
from ..primitives import (
    Array,
    Buffer,
    DType,
    Scalar,
    Value,
    allocate,
    cast,
    counted,
    dtype_of,
    get,
    instance,
    make_view,
    put,
    rarely,
    resize,
)


def size_for(capacity: int, unit: DType) -> int:
    if rarely(capacity > LONGEST):
        raise MemoryError("the text would be too long")
    return int(ITEMS + capacity * dtype_of(unit).itemsize)


def new_builder(unit: DType, capacity: int) -> Value:
    buffer = allocate(size_for(capacity, unit), False)
    store(buffer, LENGTH, 0)
    store(buffer, CAPACITY, capacity)
    return instance(Builder, buffer=buffer, _unit=unit)


class Builder:
    buffer: Buffer
    _unit: DType

    def __len__(self) -> int:
        return load(self.buffer, LENGTH)

    def _view(self, start: int, count: int) -> Array:
        offset = ITEMS + start * dtype_of(self._unit).itemsize
        return make_view(self.buffer, offset, (count,), "C", self._unit, True)

    def _grow(self, count: int) -> Array:
        """Add so many units, which the caller must set in the view that this returns."""
        length = len(self)
        needed = length + min(count, LONGEST + 1)
        if rarely(needed > load(self.buffer, CAPACITY)):
            capacity = needed + (length >> 1) + 16
            resize(self.buffer, size_for(capacity, self._unit))
            store(self.buffer, CAPACITY, capacity)
        store(self.buffer, LENGTH, needed)
        return self._view(length, count)

    def _add(self, units: Array) -> None:
        added = self._grow(len(units))
        for index in counted(0, len(units)):
            put(added, index, get(units, index))

    def _fill(self, unit: Scalar, count: int) -> None:
        added = self._grow(count)
        for index in counted(0, count):
            put(added, index, cast(unit, self._unit))
