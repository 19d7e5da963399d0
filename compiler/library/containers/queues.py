"""`deque`: one buffer in which the items have room before them as well as after."""

from collections.abc import Iterator

import numpy as np

from ..primitives import (
    Array,
    Buffer,
    Function,
    Type,
    Value,
    abi,
    allocate,
    counted,
    discard,
    implements,
    instance,
    position,
    rarely,
    refuse,
    resize,
    select,
    type_variable,
    word_size,
)
from .arguments import LARGEST, as_size
from .comparing import Compared
from .identity import NO_NAN
from .lists import CAPACITY, CAPACITY_BITS, IDENTITY_SHIFT, LENGTH, List
from .words import WORD, admitted, load, store

HEAD, CHANGES, LIMIT, ITEMS = abi("DEQUE_HEAD"), abi("DEQUE_CHANGES"), abi("DEQUE_LIMIT"), abi("DEQUE_ITEMS")
NO_LIMIT = -1


class Window(List):
    """The items of a deque, as a list that starts part of the way into its room."""

    def _offset(self, index: int) -> int:
        return ITEMS + (load(self.buffer, HEAD) + index) * word_size(self.item_type)

    def _reserve(self, length: int) -> None:
        if rarely(load(self.buffer, HEAD) + length > load(self.buffer, CAPACITY) & CAPACITY_BITS):
            self._centre(length)

    def _centre(self, length: int) -> None:
        """Leave room for half as many again at each end, so that moving the items takes constant time for each."""
        capacity = load(self.buffer, CAPACITY) & CAPACITY_BITS
        if capacity < 2 * length + 4:
            capacity = 2 * length + 16
            resize(self.buffer, ITEMS + capacity * max(word_size(self.item_type), WORD))
            store(self.buffer, CAPACITY, capacity | self._identity << IDENTITY_SHIFT)
        start, words = self._offset(0), (self._offset(len(self)) - self._offset(0)) >> 3
        store(self.buffer, HEAD, (capacity - length) >> 1)
        distance = self._offset(0) - start
        for word in counted(0, words):
            place = start + select(distance > 0, words - 1 - word, word) * WORD
            store(self.buffer, place + distance, load(self.buffer, place))

    def _shift_start(self, count: int) -> None:
        store(self.buffer, HEAD, load(self.buffer, HEAD) + count)
        store(self.buffer, LENGTH, len(self) - count)

    def _prepend(self, item: Value) -> None:
        item = admitted(item, self.item_type)
        if rarely(load(self.buffer, HEAD) == 0):
            self._centre(len(self))
        self._shift_start(-1)
        self._write(0, item)

    def _drop(self, is_first: bool) -> None:
        discard(self.buffer, self._offset(0 if is_first else len(self) - 1), self.item_type)
        if is_first:
            self._shift_start(1)
        else:
            store(self.buffer, LENGTH, len(self) - 1)


@implements("collections.deque")
class Deque(Compared):
    """A sequence that grows and shrinks at both ends."""

    buffer: Buffer
    item_type: Type

    def __new__(cls, iterable: Value = (), maxlen: Value = None) -> Value:
        if maxlen is not None and as_size(maxlen) < 0:
            raise ValueError("maxlen must be non-negative")
        queue = instance(cls, buffer=allocate(ITEMS, True), item_type=type_variable())
        store(queue.buffer, CAPACITY, NO_NAN << IDENTITY_SHIFT)
        store(queue.buffer, LIMIT, NO_LIMIT if maxlen is None else as_size(maxlen))
        queue.extend(iterable)
        return queue

    @property
    def _items(self) -> Value:
        return instance(Window, buffer=self.buffer, item_type=self.item_type)

    @property
    def maxlen(self) -> Value:
        """The most items that it holds, or None."""
        return None if load(self.buffer, LIMIT) == NO_LIMIT else load(self.buffer, LIMIT)

    def _note_change(self) -> None:
        store(self.buffer, CHANGES, load(self.buffer, CHANGES) + 1)

    def _is_full(self) -> bool:
        return len(self) == load(self.buffer, LIMIT)

    def _checked(self, index: Value) -> int:
        if isinstance(index, slice):
            refuse("a deque cannot be sliced", "use `itertools.islice`, or make a list of it")
        return position(index, len(self), "deque index out of range")

    def _require_unchanged(self, changes: int) -> None:
        if rarely(load(self.buffer, CHANGES) != changes):
            raise RuntimeError("deque mutated during iteration")

    def _each(self, changes: int, length: int, is_reversed: bool) -> Iterator[Value]:
        for index in counted(0, length):
            self._require_unchanged(changes)
            yield self._items.__item__(length - 1 - index if is_reversed else index)
        if not is_reversed:
            self._require_unchanged(changes)

    def __len__(self) -> int:
        return load(self.buffer, LENGTH)

    def __iter__(self) -> Iterator[Value]:
        return self._each(load(self.buffer, CHANGES), len(self), False)

    def __reversed__(self) -> Iterator[Value]:
        return self._each(load(self.buffer, CHANGES), len(self), True)

    def __array__(self) -> Array:
        return np.array(self._items)

    def __getitem__(self, index: Value) -> Value:
        return self._items._get(self._checked(index))

    def __setitem__(self, index: Value, item: Value) -> None:
        self._items[self._checked(index)] = item

    def __delitem__(self, index: Value) -> None:
        del self._items[self._checked(index)]
        self._note_change()

    def __contains__(self, wanted: Value) -> bool:
        return wanted in self._items

    def _compared(self, other: Value, holds: Function) -> Value:
        if isinstance(other, np.generic):
            return holds(np.asarray(self), other)
        return holds(self._items, other._items) if isinstance(other, Deque) else NotImplemented

    def __add__(self, other: Value) -> Value:
        return Deque(self._items + other._items, self.maxlen) if isinstance(other, Deque) else NotImplemented

    def __iadd__(self, iterable: Value) -> Value:
        self.extend(iterable)
        return self

    def __mul__(self, times: Value) -> Value:
        return Deque(self._items * times, self.maxlen)

    def __rmul__(self, times: Value) -> Value:
        return self * times

    def __imul__(self, times: Value) -> Value:
        items = self._items * times
        self.clear()
        return self.__iadd__(items)

    def append(self, item: Value, /) -> None:
        """Add an item at the end. If the deque is full, its first item goes."""
        was_full = self._is_full()
        self._items.append(item)
        self._note_change()
        if was_full:
            self._items._drop(True)

    def appendleft(self, item: Value, /) -> None:
        """Add an item at the start. If the deque is full, its last item goes."""
        was_full = self._is_full()
        self._items._prepend(item)
        self._note_change()
        if was_full:
            self._items._drop(False)

    def _take(self, is_first: bool) -> Value:
        if rarely(len(self) == 0):
            raise IndexError("pop from an empty deque")
        item = self._items._get(0 if is_first else len(self) - 1)
        self._items._drop(is_first)
        self._note_change()
        return item

    def pop(self) -> Value:
        """Remove and return the last item."""
        return self._take(False)

    def popleft(self) -> Value:
        """Remove and return the first item."""
        return self._take(True)

    def extend(self, iterable: Value, /) -> None:
        """Add each item of an iterable at the end."""
        # A copy, because it may be this deque.
        for item in iterable._items.copy() if isinstance(iterable, Deque) else iterable:
            self.append(item)

    def extendleft(self, iterable: Value, /) -> None:
        """Add each item of an iterable at the start, so that they end up reversed."""
        for item in iterable._items.copy() if isinstance(iterable, Deque) else iterable:
            self.appendleft(item)

    def insert(self, index: Value, item: Value, /) -> None:
        """Add an item before a position."""
        if self._is_full():
            raise IndexError("deque already at its maximum size")
        self._items.insert(index, item)
        self._note_change()

    def remove(self, wanted: Value, /) -> None:
        """Remove the first item that equals a value."""
        del self[self.index(wanted)]

    def clear(self) -> None:
        """Remove every item."""
        if len(self) > 0:
            self._note_change()
        self._items.clear()

    def copy(self) -> Value:
        """A new deque of the same items."""
        return Deque(self._items, self.maxlen)

    def count(self, wanted: Value, /) -> Value:
        """How many items equal a value."""
        return self._items.count(wanted)

    def index(self, wanted: Value, start: Value = 0, stop: Value = LARGEST, /) -> Value:
        """The position of the first item that equals a value."""
        return self._items.index(wanted, start, stop)

    def reverse(self) -> None:
        """Reverse the items in place."""
        self._items.reverse()
        self._note_change()

    def rotate(self, n: Value = 1, /) -> None:
        """Move the last `n` items to the start."""
        length = len(self)
        if length > 1:
            steps = as_size(n) % length
            for _ in counted(0, steps if 2 * steps <= length else 0):
                self._items._prepend(self.pop())
            for _ in counted(0, 0 if 2 * steps <= length else length - steps):
                self._items.append(self.popleft())
            self._note_change()
