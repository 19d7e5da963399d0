"""Text as a sequence: indexing, comparison, searching, joining and repeating."""

import operator
from collections.abc import Iterator

import numpy as np

from ..containers.arguments import as_size
from ..containers.lists import LONGEST
from ..primitives import (
    Array,
    Value,
    counted,
    describe,
    get,
    is_number,
    is_python,
    position,
    put,
    refuse,
    slice_bounds,
    unwrap,
)
from .builder import new_builder
from .units import between, common_length, count_parts, find_first, find_last, matches, search_bounds


def as_byte(value: Value) -> Value:
    number = operator.index(value)
    if not 0 <= number < 256:
        raise ValueError("byte must be in range(0, 256)")
    return np.uint8(number)


class Sequence:
    """A subclass has `_unit`, the dtype of its `_units`, and `_finish`, which makes one of its kind from a builder."""

    _unit: Value
    _units: Array
    _finish: Value

    def _is_like(self, other: Value) -> bool:
        return isinstance(other, str if isinstance(self, str) else (bytes, bytearray))

    def _units_of(self, other: Value) -> Array:
        other = unwrap(other)
        if not self._is_like(other):
            wanted = "a str" if isinstance(self, str) else "bytes"
            refuse(
                f"this needs {wanted}, not {describe(other)}", "convert it with `str`, `bytes`, `encode` or `decode`"
            )
        return other._units

    def _needle(self, wanted: Value) -> Array:
        """Bytes can also be searched for a number."""
        if is_number(wanted) and not isinstance(self, str):
            return np.full(1, as_byte(wanted))
        return self._units_of(wanted)

    def _copy_of(self, units: Array) -> Value:
        builder = new_builder(self._unit, len(units))
        builder._add(units)
        return self._finish(builder)

    def _part(self, start: int, stop: int) -> Value:
        return self._copy_of(between(self._units, start, stop))

    def __len__(self) -> int:
        return len(self._units)

    def __item__(self, index: int) -> Value:
        return self._part(index, index + 1) if isinstance(self, str) else int(get(self._units, index))

    def __iter__(self) -> Iterator[Value]:
        for index in counted(0, len(self)):
            yield self.__item__(index)

    def __getitem__(self, index: Value) -> Value:
        if not isinstance(index, slice):
            message = "string index out of range" if isinstance(self, str) else "index out of range"
            return self.__item__(position(index, len(self), message))
        start, step, count = slice_bounds(index, len(self))
        if step == 1:
            return self._part(start, start + count)
        builder = new_builder(self._unit, count)
        picked = builder._grow(count)
        for taken in counted(0, count):
            put(picked, taken, get(self._units, start + taken * step))
        return self._finish(builder)

    def __eq__(self, other: Value) -> Value:
        if not self._is_like(other):
            return NotImplemented
        return len(self) == len(other) and matches(self._units, 0, other._units)

    def _precedes(self, other: Value, if_equal: bool) -> Value:
        if not self._is_like(other):
            return NotImplemented
        shorter = min(len(self), len(other))
        index = common_length(self._units, 0, other._units, shorter)
        if index < shorter:
            return bool(get(self._units, index) < get(other._units, index))
        return len(self) < len(other) + if_equal

    def __lt__(self, other: Value) -> Value:
        return self._precedes(other, False)

    def __le__(self, other: Value) -> Value:
        return self._precedes(other, True)

    def __contains__(self, wanted: Value) -> bool:
        if is_number(wanted) and not isinstance(self, str):
            return as_byte(wanted) in self._units
        return self.find(wanted) >= 0

    def _extensible(self, extra: int) -> tuple[Value, int]:
        """A builder that ends with this text, and the position at which the text starts in it."""
        builder = new_builder(self._unit, len(self) + extra)
        builder._add(self._units)
        return builder, 0

    def __add__(self, other: Value) -> Value:
        if not self._is_like(other):
            return NotImplemented
        builder, start = self._extensible(len(other))
        builder._add(other._units)
        return self._finish(builder, start)

    def __mul__(self, times: Value) -> Value:
        if is_number(times) and not is_python(times) and isinstance(self, (np.str_, np.bytes_)):
            raise TypeError("NumPy cannot multiply its text by one of its numbers; convert that with `int`")
        length = len(self)
        times = max(as_size(times), 0) * (length > 0)
        builder = new_builder(self._unit, length * times if times <= LONGEST // max(length, 1) else LONGEST + 1)
        for _ in counted(0, times):
            builder._add(self._units)
        return self._finish(builder)

    def __rmul__(self, times: Value) -> Value:
        return self * times

    def find(self, sub: Value, start: Value = None, end: Value = None, /) -> int:
        """The first position of a part, or -1."""
        return find_first(self._units, self._needle(sub), *search_bounds(start, end, len(self)))

    def rfind(self, sub: Value, start: Value = None, end: Value = None, /) -> int:
        """The last position of a part, or -1."""
        return find_last(self._units, self._needle(sub), *search_bounds(start, end, len(self)))

    def index(self, sub: Value, start: Value = None, end: Value = None, /) -> int:
        """The first position of a part, which must be there."""
        return found(self.find(sub, start, end))

    def rindex(self, sub: Value, start: Value = None, end: Value = None, /) -> int:
        """The last position of a part, which must be there."""
        return found(self.rfind(sub, start, end))

    def count(self, sub: Value, start: Value = None, end: Value = None, /) -> int:
        """How often a part occurs, without overlap."""
        return count_parts(self._units, self._needle(sub), *search_bounds(start, end, len(self)))

    def _has_affix(self, affixes: Value, start: Value, end: Value, at_end: bool) -> bool:
        first, last = search_bounds(start, end, len(self))
        for affix in affixes if isinstance(affixes, tuple) else (affixes,):
            part = self._units_of(affix)
            if first <= last - len(part) and matches(self._units, last - len(part) if at_end else first, part):
                return True
        return False

    def startswith(self, prefix: Value, start: Value = None, end: Value = None, /) -> bool:
        """Whether it starts with a prefix, or with one of a tuple of them."""
        return self._has_affix(prefix, start, end, False)

    def endswith(self, suffix: Value, start: Value = None, end: Value = None, /) -> bool:
        """Whether it ends with a suffix, or with one of a tuple of them."""
        return self._has_affix(suffix, start, end, True)


def found(place: int) -> int:
    if place < 0:
        raise ValueError("substring not found")
    return place
