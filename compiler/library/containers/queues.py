"""`deque`: two lists back to back. When one runs out it takes half of the other, so each end takes constant time."""

from collections.abc import Iterator

import numpy as np

from ..primitives import (
    Array,
    Buffer,
    Function,
    Value,
    allocate,
    counted,
    implements,
    instance,
    position,
    rarely,
    refuse,
)
from .arguments import LARGEST, as_size
from .comparing import Compared
from .lists import clamped
from .words import WORD, load, store


def move_half(source: Value, target: Value) -> None:
    if len(source) == 0:
        raise IndexError("pop from an empty deque")
    half = (len(source) + 1) >> 1
    for place in counted(0, half):
        target.append(source._get(half - 1 - place))
    source._remove(0, half)


@implements("collections.deque")
class Deque(Compared):
    """A sequence that grows and shrinks at both ends."""

    # From the middle to the first item, and from the middle to the last. They have one type of item.
    _front: Value
    _back: Value
    # How often items have come or gone, which an iterator watches.
    _changes: Buffer
    maxlen: Value

    def __new__(cls, iterable: Value = (), maxlen: Value = None) -> Value:
        limit = None if maxlen is None else as_size(maxlen)
        if limit is not None and limit < 0:
            raise ValueError("maxlen must be non-negative")
        back: Value = []
        queue = instance(cls, _front=back.copy(), _back=back, _changes=allocate(WORD, True), maxlen=limit)
        queue.extend(iterable)
        return queue

    def _note_change(self) -> None:
        store(self._changes, 0, load(self._changes, 0) + 1)

    def _is_longer(self, length: int) -> bool:
        return self.maxlen is not None and length > self.maxlen

    def _locate(self, index: int) -> tuple[Value, int]:
        middle = len(self._front)
        return (self._front, middle - 1 - index) if index < middle else (self._back, index - middle)

    def _checked(self, index: Value) -> tuple[Value, int]:
        if isinstance(index, slice):
            refuse("a deque cannot be sliced", "use `itertools.islice`, or make a list of it")
        return self._locate(position(index, len(self), "deque index out of range"))

    def _require_unchanged(self, changes: int) -> None:
        if rarely(load(self._changes, 0) != changes):
            raise RuntimeError("deque mutated during iteration")

    def _items(self, changes: int, length: int, is_reversed: bool) -> Iterator[Value]:
        for index in counted(0, length):
            self._require_unchanged(changes)
            side, place = self._locate(length - 1 - index if is_reversed else index)
            yield side._get(place)
        if not is_reversed:
            self._require_unchanged(changes)

    def __len__(self) -> int:
        return len(self._front) + len(self._back)

    def __iter__(self) -> Iterator[Value]:
        return self._items(load(self._changes, 0), len(self), False)

    def __reversed__(self) -> Iterator[Value]:
        return self._items(load(self._changes, 0), len(self), True)

    def __array__(self) -> Array:
        return np.array(list(self))

    def __getitem__(self, index: Value) -> Value:
        side, place = self._checked(index)
        return side._get(place)

    def __setitem__(self, index: Value, item: Value) -> None:
        side, place = self._checked(index)
        side[place] = item

    def __delitem__(self, index: Value) -> None:
        side, place = self._checked(index)
        del side[place]
        self._note_change()

    def __contains__(self, wanted: Value) -> bool:
        return wanted in self._front or wanted in self._back

    def _compared(self, other: Value, holds: Function) -> Value:
        if isinstance(other, np.generic):
            return holds(np.asarray(self), other)
        if not isinstance(other, Deque):
            return NotImplemented
        own = list(self)
        return holds(own, own) if self is other else holds(own, list(other))

    def __add__(self, other: Value) -> Value:
        return Deque(list(self) + list(other), self.maxlen) if isinstance(other, Deque) else NotImplemented

    def __iadd__(self, iterable: Value) -> Value:
        self.extend(iterable)
        return self

    def __mul__(self, times: Value) -> Value:
        return Deque(list(self) * times, self.maxlen)

    def __rmul__(self, times: Value) -> Value:
        return self * times

    def __imul__(self, times: Value) -> Value:
        items = list(self) * times
        self.clear()
        return self.__iadd__(items)

    def append(self, item: Value, /) -> None:
        """Add an item at the end. If the deque is full, its first item goes."""
        self._back.append(item)
        self._note_change()
        if self._is_longer(len(self)):
            self.popleft()

    def appendleft(self, item: Value, /) -> None:
        """Add an item at the start. If the deque is full, its last item goes."""
        self._front.append(item)
        self._note_change()
        if self._is_longer(len(self)):
            self.pop()

    def pop(self) -> Value:
        """Remove and return the last item."""
        if rarely(len(self._back) == 0):
            move_half(self._front, self._back)
        self._note_change()
        return self._back.pop()

    def popleft(self) -> Value:
        """Remove and return the first item."""
        if rarely(len(self._front) == 0):
            move_half(self._back, self._front)
        self._note_change()
        return self._front.pop()

    def extend(self, iterable: Value, /) -> None:
        """Add each item of an iterable at the end."""
        # A copy, because it may be this deque.
        for item in list(iterable) if isinstance(iterable, Deque) else iterable:
            self.append(item)

    def extendleft(self, iterable: Value, /) -> None:
        """Add each item of an iterable at the start, so that they end up reversed."""
        for item in list(iterable) if isinstance(iterable, Deque) else iterable:
            self.appendleft(item)

    def insert(self, index: Value, item: Value, /) -> None:
        """Add an item before a position."""
        if self._is_longer(len(self) + 1):
            raise IndexError("deque already at its maximum size")
        place = clamped(as_size(index), len(self)) - len(self._front)
        (self._front if place < 0 else self._back).insert(abs(place), item)
        self._note_change()

    def remove(self, wanted: Value, /) -> None:
        """Remove the first item that equals a value."""
        del self[self.index(wanted)]

    def clear(self) -> None:
        """Remove every item."""
        if len(self) > 0:
            self._note_change()
        self._front.clear()
        self._back.clear()

    def copy(self) -> Value:
        """A new deque of the same items."""
        front, back = self._front.copy(), self._back.copy()
        return instance(Deque, _front=front, _back=back, _changes=allocate(WORD, True), maxlen=self.maxlen)

    def count(self, wanted: Value, /) -> Value:
        """How many items equal a value."""
        return self._front.count(wanted) + self._back.count(wanted)

    def index(self, wanted: Value, start: Value = 0, stop: Value = LARGEST, /) -> Value:
        """The position of the first item that equals a value."""
        return (self._front[::-1] + self._back).index(wanted, start, stop)

    def reverse(self) -> None:
        """Reverse the items in place."""
        front = self._front.copy()
        self._front.clear()
        self._front.extend(self._back)
        self._back.clear()
        self._back.extend(front)
        self._note_change()

    def rotate(self, n: Value = 1, /) -> None:
        """Move the last `n` items to the start."""
        length = len(self)
        if length > 1:
            steps = as_size(n) % length
            for _ in counted(0, steps if 2 * steps <= length else 0):
                self._front.append(self.pop())
            for _ in counted(0, 0 if 2 * steps <= length else length - steps):
                self._back.append(self.popleft())
            self._note_change()
