"""`bytearray`: a builder that the user keeps. Its buffer never shrinks, so a view of it stays within bounds."""

from collections.abc import Iterator

from ..containers.arguments import as_size
from ..containers.lists import CAPACITY, LENGTH, clamped
from ..containers.words import load, store
from ..primitives import (
    Array,
    Value,
    counted,
    get,
    give_up,
    implements,
    instance,
    is_array,
    is_number,
    is_viewed,
    note_view,
    position,
    put,
    rarely,
    refuse,
    slice_bounds,
)
from .builder import Builder
from .sequence import as_byte
from .strings import Binary, collect_bytes

# The capacity of one whose views cannot all be seen in variables.
VIEWED = -1


@implements("builtins.bytearray")
class ByteArray(Builder, Binary):
    """A sequence of bytes that can change."""

    def __new__(cls, source: Value = b"", encoding: Value = None, errors: Value = None) -> Value:
        return instance(cls, buffer=collect_bytes(source, encoding, errors).buffer)

    @property
    def _units(self) -> Array:
        return self._view(0, len(self))

    def _finish(self, builder: Value, start: int = 0) -> Value:
        return instance(ByteArray, buffer=builder.buffer)

    def _export(self) -> Array:
        """The bytes, for an array that the user may keep."""
        if note_view(self.buffer):
            store(self.buffer, CAPACITY, VIEWED)
        return self._units

    def _require_resizable(self, change: int) -> None:
        is_held = is_viewed(self.buffer)
        if is_held is None or change == 0:
            return
        if is_held:
            raise BufferError("Existing exports of data: object cannot be re-sized")
        if rarely(load(self.buffer, CAPACITY) == VIEWED):
            give_up(BufferError("a kernel cannot tell whether an array over this bytearray still exists; view a copy"))

    def _grow(self, count: int) -> Array:
        self._require_resizable(count)
        return Builder._grow(self, count)

    def _splice(self, start: int, count: int, units: Array) -> None:
        """Replace so many bytes with more or fewer others, which must lie elsewhere."""
        self._require_resizable(len(units) - count)
        rest = self._part(start + count, len(self))
        store(self.buffer, LENGTH, start)
        self._add(units)
        self._add(rest._units)

    def __item__(self, index: int) -> int:
        if rarely(index >= len(self)):
            give_up(RuntimeError("bytearray changed size during iteration"))
        return int(get(self._units, index))

    def __iter__(self) -> Iterator[int]:
        index = 0
        while index < len(self):
            index += 1
            yield int(get(self._units, index - 1))

    def __setitem__(self, index: Value, value: Value) -> None:
        if not isinstance(index, slice):
            byte = as_byte(value)
            put(self._units, position(index, len(self), "bytearray index out of range"), byte)
            return
        if is_array(value):
            refuse("a slice of a bytearray cannot be assigned an array", "assign `.tobytes()` of it")
        units = bytes_in(value)._units
        start, step, count = slice_bounds(index, len(self))
        if count == len(units):
            for taken in counted(0, count):
                put(self._units, start + taken * step, get(units, taken))
        elif step == 1:
            self._splice(start, count, units)
        elif len(units) == 0:
            del self[index]
        else:
            raise ValueError(f"attempt to assign bytes of size {len(units)} to extended slice of size {count}")

    def __delitem__(self, index: Value) -> None:
        if isinstance(index, slice):
            start, step, count = slice_bounds(index, len(self))
        else:
            start, step, count = position(index, len(self), "bytearray index out of range"), 1, 1
        if count == 0:
            return
        self._require_resizable(count)
        if step < 0:
            start, step = start + (count - 1) * step, -step
        units, removed = self._units, 0
        for place in counted(start, len(units)):
            if removed < count and place == start + removed * step:
                removed += 1
            else:
                put(units, place - removed, get(units, place))
        store(self.buffer, LENGTH, len(units) - count)

    def __iadd__(self, other: Value) -> Value:
        if other is self and len(self) > 0:
            raise BufferError("Existing exports of data: object cannot be re-sized")
        self._add(self._units_of(other))
        return self

    def __imul__(self, times: Value) -> Value:
        self[:] = self * times
        return self

    def append(self, item: Value, /) -> None:
        """Add a byte at the end."""
        self._fill(as_byte(item), 1)

    def extend(self, iterable: Value, /) -> None:
        """Add each byte of an iterable at the end."""
        self._add((iterable if self._is_like(iterable) else bytes_in(iterable))._units)

    def insert(self, index: Value, item: Value, /) -> None:
        """Add a byte before a position."""
        self._splice(clamped(as_size(index), len(self)), 0, bytes((item,))._units)

    def pop(self, index: Value = -1, /) -> int:
        """Remove and return the last byte, or the one at a position."""
        item = int(self[index])
        del self[index]
        return item

    def remove(self, value: Value, /) -> None:
        """Remove the first byte that has a value."""
        del self[self.index(as_byte(value))]

    def clear(self) -> None:
        """Remove every byte."""
        self._require_resizable(len(self))
        store(self.buffer, LENGTH, 0)

    def copy(self) -> Value:
        """A new bytearray of the same bytes."""
        return self[:]

    def reverse(self) -> None:
        """Reverse the bytes in place."""
        self[:] = self[::-1]


def bytes_in(iterable: Value) -> Value:
    if is_number(iterable):
        refuse("this needs bytes or an iterable of integers, not a number", "write `bytes([number])`")
    return bytearray(iterable)
