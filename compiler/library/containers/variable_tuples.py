"""Tuples whose length only running tells. To the user's code they are tuples, and to the library's they are not."""

from collections.abc import Iterator

import numpy as np

from ..core.iteration import items_of
from ..core.tuples import is_numpy_number
from ..primitives import (
    Function,
    Type,
    Value,
    describe,
    give_up,
    implements,
    instance,
    is_constant,
    likely_constant,
    position,
    refuse,
    static_range,
)
from .arguments import LARGEST
from .comparing import Compared


def frozen(items: Value) -> Value:
    """The tuple of a list that nothing else has."""
    return instance(VariableTuple, _items=items)


def is_any_tuple(value: Value) -> bool:
    return isinstance(value, (tuple, VariableTuple))


@implements("hook.variable_tuple")
def variable_tuple(iterable: Value) -> Value:
    if isinstance(iterable, VariableTuple):
        return iterable
    return frozen(iterable.copy() if isinstance(iterable, list) else list(iterable))


@implements("hook.written_out")
def written_out(sequence: Value, likely: Value = None) -> Value:
    """A sequence as a tuple whose length is known while compiling. That of a list is the one that it was given last."""
    if isinstance(sequence, tuple) or is_constant(len(sequence)):
        return tuple(sequence.__item__(place) for place in static_range(len(sequence)))
    length = likely_constant(len(sequence))
    if length is None and likely is None:
        refuse(
            f"the length of this {describe(sequence)} is not known while compiling",
            "write a tuple of its items, such as `(items[0], items[1])`, or loop over them",
        )
    length = likely if length is None else length
    if len(sequence) != length:
        give_up(ValueError(f"the kernel was compiled for {length} items here: write a tuple of them"))
    return tuple(sequence.__item__(place) for place in static_range(length))


@implements("hook.tuple_as_index")
def tuple_as_index(index: Value, rank: int) -> Value:
    return written_out(index, rank) if isinstance(index, VariableTuple) else index


@implements("builtins._variable.tuple")
class VariableTuple(Compared):
    _items: Value

    @property
    def _item_type(self) -> Type:
        return self._items.item_type

    def __len__(self) -> int:
        return len(self._items)

    def __item__(self, index: int) -> Value:
        return self._items._get(index)

    def __iter__(self) -> Iterator[Value]:
        return items_of(self)

    def __getitem__(self, index: Value) -> Value:
        if isinstance(index, slice):
            return frozen(self._items[index])
        return self.__item__(position(index, len(self), "tuple index out of range"))

    def __contains__(self, wanted: Value) -> bool:
        return wanted in self._items

    def _compared(self, other: Value, holds: Function) -> Value:
        if is_numpy_number(other):
            return holds(np.asarray(self), other)
        if not is_any_tuple(other):
            return NotImplemented
        return holds(self._items, list(other) if isinstance(other, tuple) else other._items)

    def __add__(self, other: Value) -> Value:
        if not is_any_tuple(other):
            return NotImplemented
        return frozen(self._items + (list(other) if isinstance(other, tuple) else other._items))

    def __radd__(self, other: Value) -> Value:
        return frozen(list(other) + self._items) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, times: Value) -> Value:
        return frozen(self._items * times)

    def __rmul__(self, times: Value) -> Value:
        return self * times

    def count(self, wanted: Value, /) -> Value:
        return self._items.count(wanted)

    def index(self, wanted: Value, start: Value = 0, stop: Value = LARGEST, /) -> Value:
        return self._items.index(wanted, start, stop)
