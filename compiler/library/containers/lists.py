"""`list`: one buffer that holds its length, its capacity and then its items."""

from collections.abc import Iterator

import numpy as np

from ..core.tuples import is_numpy_number, is_table
from ..primitives import (
    Buffer,
    Type,
    Value,
    abi,
    allocate,
    counted,
    discard,
    example,
    give_up,
    implements,
    instance,
    is_never,
    position,
    rarely,
    read,
    resize,
    select,
    slice_bounds,
    type_variable,
    widen,
    word_size,
    write,
)
from .arguments import absent, as_bound, as_size
from .comparing import Ordered
from .identity import NO_NAN, UNKNOWN, as_kept, has_nan, identity_within, is_alike, is_named, is_same
from .sorting import sort_items
from .words import WORD, admitted, copy_item, copy_words, load, store, type_for_copy

LENGTH, CAPACITY, ITEMS = abi("LIST_LENGTH"), abi("LIST_CAPACITY"), abi("LIST_ITEMS")
# So that a size in bytes cannot overflow.
LONGEST = 1 << 48
IDENTITY_SHIFT = abi("LIST_IDENTITY_SHIFT")
CAPACITY_BITS = (1 << IDENTITY_SHIFT) - 1


def size_for(capacity: int, item_type: Type) -> int:
    """An item with no words, such as None, still takes one, so that the memory limit bounds a list's length."""
    return ITEMS + capacity * max(word_size(item_type), WORD)


def new_list(item_type: Type, capacity: int) -> Value:
    if capacity > LONGEST:
        raise MemoryError("the list would be too long")
    buffer = allocate(size_for(capacity, item_type), False)
    store(buffer, LENGTH, 0)
    store(buffer, CAPACITY, capacity | NO_NAN << IDENTITY_SHIFT)
    return instance(List, buffer=buffer, item_type=item_type)


def clamped(index: Value, length: int) -> int:
    """An index as the bound of a slice."""
    place = as_bound(index)
    return max(place + length, 0) if place < 0 else min(place, length)


@implements("builtins.list")
class List(Ordered):
    """A sequence that can grow, whose items have one type."""

    buffer: Buffer
    item_type: Type

    def __new__(cls, iterable: Value = (), /) -> Value:
        item_type = type_variable()
        if isinstance(iterable, tuple):
            for item in iterable:
                widen(item_type, item)
        has_length = hasattr(iterable, "__item__")
        items = new_list(item_type, max(len(iterable), 4) if has_length else 4)
        if is_table(iterable):
            for place in counted(0, len(iterable)):
                items._push(iterable[place])
            return items
        for item in iterable:
            if has_length:
                items._push(item, iterable._copied_identity if isinstance(iterable, List) else None)
            else:
                items.append(item)
        return items

    def _offset(self, index: int) -> int:
        return ITEMS + index * word_size(self.item_type)

    def _get(self, index: int) -> Value:
        return read(self.buffer, self._offset(index), self.item_type)

    def _item_examples(self) -> tuple[Value, ...]:
        return () if is_never(self.item_type) else (example(self.item_type),)

    def _reserve(self, length: int) -> None:
        if rarely(length > load(self.buffer, CAPACITY) & CAPACITY_BITS):
            # A short list grows by more, since any move costs as much as copying many items.
            capacity = length + (length >> 1) + 7
            resize(self.buffer, size_for(capacity, self.item_type))
            store(self.buffer, CAPACITY, capacity | self._identity << IDENTITY_SHIFT)

    @property
    def _identity(self) -> int:
        return load(self.buffer, CAPACITY) >> IDENTITY_SHIFT

    @property
    def _copied_identity(self) -> int:
        """That of its NaNs once another list has them too."""
        return select(is_named(self._identity), self._identity, UNKNOWN)

    def _note(self, item: Value, identity: Value) -> None:
        if rarely(has_nan(item)):
            own = as_kept(identity_within(item) if identity is None else identity)
            shared = select((self._identity == NO_NAN) | (self._identity == own), own, UNKNOWN)
            store(self.buffer, CAPACITY, load(self.buffer, CAPACITY) & CAPACITY_BITS | shared << IDENTITY_SHIFT)

    def _write(self, index: int, item: Value, identity: Value = None) -> None:
        self._note(item, identity)
        write(self.buffer, self._offset(index), self.item_type, item)

    def _push(self, item: Value, identity: Value = None) -> None:
        """Append to a list that has room."""
        length = len(self)
        self._write(length, item, identity)
        store(self.buffer, LENGTH, length + 1)

    def _replace(self, index: int, item: Value, identity: Value = None) -> None:
        discard(self.buffer, self._offset(index), self.item_type)
        self._write(index, item, identity)

    def _swap(self, first: int, second: int) -> None:
        for word in tuple(range(0, word_size(self.item_type), WORD)):
            one, other = self._offset(first) + word, self._offset(second) + word
            kept = load(self.buffer, one)
            store(self.buffer, one, load(self.buffer, other))
            store(self.buffer, other, kept)

    def _remove(self, start: int, count: int) -> None:
        length = len(self)
        for index in counted(start, start + count):
            discard(self.buffer, self._offset(index), self.item_type)
        rest = (length - start - count) * word_size(self.item_type)
        copy_words(self.buffer, self._offset(start), self.buffer, self._offset(start + count), rest)
        store(self.buffer, LENGTH, length - count)

    def _open(self, start: int, count: int) -> None:
        """Make a gap, which the caller must fill."""
        length = len(self)
        self._reserve(length + count)
        last, distance = self._offset(length) - WORD, count * word_size(self.item_type)
        for word in counted(0, (self._offset(length) - self._offset(start)) >> 3):
            store(self.buffer, last - word * WORD + distance, load(self.buffer, last - word * WORD))
        store(self.buffer, LENGTH, length + count)

    def __len__(self) -> int:
        return load(self.buffer, LENGTH)

    def __item__(self, index: int) -> Value:
        # A position that was in range no longer is, if the loop that asks for it has shortened the list.
        if rarely(index >= len(self)):
            give_up(RuntimeError("list changed size during iteration"))
        return self._get(index)

    def __iter__(self) -> Iterator[Value]:
        index = 0
        while index < len(self):
            item = self._get(index)
            index += 1
            yield item

    def __getitem__(self, index: Value) -> Value:
        if not isinstance(index, slice):
            return self._get(position(index, len(self), "list index out of range"))
        start, step, count = slice_bounds(index, len(self))
        part = new_list(type_for_copy(self.item_type), count)
        for taken in counted(0, count):
            part._write(taken, self._get(start + taken * step), self._copied_identity)
        store(part.buffer, LENGTH, count)
        return part

    def __setitem__(self, index: Value, value: Value) -> None:
        if not isinstance(index, slice):
            value = admitted(value, self.item_type)
            self._replace(position(index, len(self), "list assignment index out of range"), value)
            return
        items = new_list(self.item_type, 0)
        items.extend(value)
        start, step, count = slice_bounds(index, len(self))
        if count == len(items):
            for taken in counted(0, count):
                self._replace(start + taken * step, items._get(taken), items._identity)
        elif step != 1:
            raise ValueError(f"attempt to assign sequence of size {len(items)} to extended slice of size {count}")
        else:
            self._remove(start, count)
            self._open(start, len(items))
            for taken in counted(0, len(items)):
                self._write(start + taken, items._get(taken), items._identity)

    def __delitem__(self, index: Value) -> None:
        if not isinstance(index, slice):
            self._remove(position(index, len(self), "list assignment index out of range"), 1)
            return
        start, step, count = slice_bounds(index, len(self))
        if count == 0:
            return
        if step < 0:
            start, step = start + (count - 1) * step, -step
        removed = 0
        for place in counted(start, len(self)):
            if removed < count and place == start + removed * step:
                discard(self.buffer, self._offset(place), self.item_type)
                removed += 1
            else:
                size = word_size(self.item_type)
                copy_item(self.buffer, self._offset(place - removed), self.buffer, self._offset(place), size)
        store(self.buffer, LENGTH, len(self) - count)

    def _places_of(self, wanted: Value, start: int, stop: int) -> Iterator[int]:
        if rarely(has_nan(wanted)):
            identity = identity_within(wanted)
            for index in counted(start, stop):
                if is_same(self._get(index), wanted, self._identity, identity):
                    yield index
        else:
            for index in counted(start, stop):
                if is_alike(self._get(index), wanted, False):
                    yield index

    def _find(self, wanted: Value, start: int, stop: int) -> int:
        for index in self._places_of(wanted, start, stop):
            return index
        return -1

    def __contains__(self, wanted: Value) -> bool:
        return self._find(wanted, 0, len(self)) >= 0

    def _common_length(self, other: Value) -> int:
        """How many items at the start of both lists are equal."""
        shorter = min(len(self), len(other))
        for index in counted(0, 0 if self is other else shorter):
            if not is_same(self._get(index), other._get(index), self._identity, other._identity):
                return index
        return shorter

    def _compared(self, other: Value, holds: Value) -> Value:
        if not isinstance(other, list):
            return NotImplemented
        index = self._common_length(other)
        if index < min(len(self), len(other)):
            return bool(holds(self._get(index), other._get(index)))
        return holds(len(self), len(other))

    def __ne__(self, other: Value) -> Value:
        if isinstance(other, list):
            return not self.__eq__(other)
        return np.asarray(self) != other if is_numpy_number(other) else NotImplemented

    def __eq__(self, other: Value) -> Value:
        if is_numpy_number(other):
            return np.asarray(self) == other
        if not isinstance(other, list):
            return NotImplemented
        return len(self) == len(other) and self._common_length(other) == len(self)

    def __add__(self, other: Value) -> Value:
        if not isinstance(other, list):
            return NotImplemented
        joined = new_list(type_variable(), len(self) + len(other))
        for part in (self, other):
            for index in counted(0, len(part)):
                joined._push(part._get(index), part._copied_identity)
        # It has that length already, but this lets a shape's be known while compiling.
        store(joined.buffer, LENGTH, len(self) + len(other))
        return joined

    def __iadd__(self, iterable: Value) -> Value:
        self.extend(iterable)
        return self

    def __mul__(self, times: Value) -> Value:
        length = len(self)
        times = max(as_size(times), 0) * (length > 0)
        total = select(times <= LONGEST // max(length, 1), length * times, LONGEST + 1)
        repeated = new_list(type_for_copy(self.item_type), total)
        for index in counted(0, length):
            item = self._get(index)
            repeated._note(item, self._copied_identity)
            for copy in counted(0, times):
                write(repeated.buffer, repeated._offset(copy * length + index), repeated.item_type, item)
        store(repeated.buffer, LENGTH, total)
        return repeated

    def __rmul__(self, times: Value) -> Value:
        return self * times

    def __imul__(self, times: Value) -> Value:
        self[:] = self * times
        return self

    def append(self, item: Value, /) -> None:
        """Add an item at the end."""
        item = admitted(item, self.item_type)
        self._reserve(len(self) + 1)
        self._push(item)

    def extend(self, iterable: Value, /) -> None:
        """Add each item of an iterable at the end."""
        if isinstance(iterable, list):
            # The count is taken first, because it may be this list.
            count = len(iterable)
            self._reserve(len(self) + count)
            for index in counted(0, count):
                self._push(admitted(iterable._get(index), self.item_type), iterable._copied_identity)
        else:
            for item in iterable:
                self.append(item)

    def insert(self, index: Value, item: Value, /) -> None:
        """Add an item before a position."""
        item = admitted(item, self.item_type)
        place = clamped(as_size(index), len(self))
        self._open(place, 1)
        self._write(place, item)

    def pop(self, index: Value = absent, /) -> Value:
        """Remove and return the last item, or the one at a position."""
        length = len(self)
        if rarely(length == 0):
            raise IndexError("pop from empty list")
        place = length - 1 if index is absent else position(index, length, "pop index out of range")
        item = self._get(place)
        if index is absent:
            discard(self.buffer, self._offset(place), self.item_type)
            store(self.buffer, LENGTH, place)
        else:
            self._remove(place, 1)
        return item

    def remove(self, wanted: Value, /) -> None:
        """Remove the first item that equals a value."""
        index = self._find(wanted, 0, len(self))
        if index < 0:
            raise ValueError("list.remove(x): x not in list")
        self._remove(index, 1)

    def clear(self) -> None:
        """Remove every item."""
        self._remove(0, len(self))

    def copy(self) -> Value:
        """A new list of the same items."""
        return self[:]

    def count(self, wanted: Value, /) -> int:
        """How many items equal a value."""
        return sum(1 for _ in self._places_of(wanted, 0, len(self)))

    def index(self, wanted: Value, start: Value = 0, stop: Value = LONGEST, /) -> int:
        """The position of the first item that equals a value."""
        index = self._find(wanted, clamped(start, len(self)), clamped(stop, len(self)))
        if index < 0:
            raise ValueError(f"{wanted!r} is not in list")
        return index

    def reverse(self) -> None:
        """Reverse the items in place."""
        length = len(self)
        for index in counted(0, length >> 1):
            self._swap(index, length - 1 - index)

    def sort(self, *, key: Value = None, reverse: Value = False) -> None:
        """Sort in place, keeping equal items in their order."""
        if is_never(self.item_type):
            return
        length, size = len(self), word_size(self.item_type)
        if key is None:
            sort_items(self.buffer, ITEMS, length, self.item_type, False, reverse)
            return
        ranked = [(key(self.__item__(index)), index) for index in counted(0, length)]
        if len(self) != length:
            raise ValueError("list modified during sort")
        if length > 0:
            sort_items(ranked.buffer, ITEMS, length, ranked.item_type, True, reverse)
            unsorted = allocate(length * size, False)
            copy_words(unsorted, 0, self.buffer, ITEMS, length * size)
            for index in counted(0, length):
                copy_item(self.buffer, self._offset(index), unsorted, ranked._get(index)[1] * size, size)


@implements("builtins.sorted")
def sorted_(iterable: Value, /, *, key: Value = None, reverse: Value = False) -> Value:
    """A new list of the items in order, with equal ones as they came."""
    items = list(iterable)
    items.sort(key=key, reverse=reverse)
    return items
