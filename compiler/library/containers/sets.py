"""`set` and `frozenset`: tables without values."""

from ..primitives import Type, Value, implements, select, type_variable
from .identity import DISTINCT, NEW
from .lists import List
from .tables import USED, Table, new_table
from .words import load


def new_set(cls: Type, iterables: tuple[Value, ...]) -> Value:
    items = new_table(cls, type_variable(), None)
    first = iterables[0]
    if isinstance(first, Table):
        items._fill(first, False)
    elif isinstance(first, List):
        for item in first:
            items._insert(item, None, False, select(first._identity == DISTINCT, NEW, first._identity))
    else:
        items._add_each(first)
    for iterable in iterables[1:]:
        items._add_each(iterable)
    return items


def as_set(iterable: Value) -> Value:
    return iterable if isinstance(iterable, SetAlgebra) else set(iterable)


class SetAlgebra:
    """The operators of anything that has a length, items and a quick `in`. The views of a dict have them too."""

    def _new(self: Value, *iterables: Value) -> Value:
        return new_set(FrozenSet if isinstance(self, frozenset) else Set, iterables)

    def _chosen(self: Value, is_wanted: Value) -> Value:
        return self._new(filter(is_wanted, self))

    def _is_within(self: Value, other: Value, margin: int) -> Value:
        if not isinstance(other, SetAlgebra):
            return NotImplemented
        if isinstance(self, Table) and self is other:
            return margin == 0
        return len(self) + margin <= len(as_set(other)) and all(item in as_set(other) for item in self)

    def _takes(self, other: Value) -> bool:
        """A set's operators need another set, and a view's take any iterable."""
        return isinstance(other, AnySet) or not isinstance(self, Table)

    def _common(self: Value, iterable: Value) -> Value:
        other = as_set(iterable)
        if len(self) <= len(other):
            return self._chosen(lambda item: item in other)
        return self._new(self._own(item) for item in other if item in self)

    def _own(self, item: Value) -> Value:
        """The item that equals this one, so that a result does not take on the type of another set's."""
        return item

    def _without(self: Value, iterable: Value) -> Value:
        other = as_set(iterable)
        return self._chosen(lambda item: item not in other)

    def _in_one(self: Value, iterable: Value) -> Value:
        other = as_set(iterable)
        return self._new((item for item in self if item not in other), (item for item in other if item not in self))

    def __eq__(self: Value, other: Value) -> Value:
        if not isinstance(other, SetAlgebra):
            return NotImplemented
        return len(self) == len(as_set(other)) and self._is_within(other, 0)

    def __le__(self, other: Value) -> Value:
        return self._is_within(other, 0)

    def __lt__(self, other: Value) -> Value:
        return self._is_within(other, 1)

    def __or__(self, other: Value) -> Value:
        return self._new(self, other) if self._takes(other) else NotImplemented

    def __and__(self, other: Value) -> Value:
        return self._common(other) if self._takes(other) else NotImplemented

    def __sub__(self, other: Value) -> Value:
        return self._without(other) if self._takes(other) else NotImplemented

    def __xor__(self, other: Value) -> Value:
        return self._in_one(other) if self._takes(other) else NotImplemented

    def __ror__(self, other: Value) -> Value:
        return self._new(other, self) if self._takes(other) else NotImplemented

    def __rand__(self, other: Value) -> Value:
        return self._common(other) if self._takes(other) else NotImplemented

    def __rsub__(self: Value, other: Value) -> Value:
        return self._new(item for item in other if item not in self) if self._takes(other) else NotImplemented

    def __rxor__(self, other: Value) -> Value:
        return self._in_one(other) if self._takes(other) else NotImplemented

    def isdisjoint(self: Value, other: Value, /) -> bool:
        """Whether no item of an iterable is in the set."""
        return not any(item in self for item in other)


class AnySet(Table, SetAlgebra):
    def _chosen(self, is_wanted: Value) -> Value:
        chosen = new_table(type(self), type_variable(), None)
        chosen._fill(self, False, is_wanted)
        return chosen

    def _add_each(self, iterable: Value) -> None:
        for item in iterable:
            self._insert(item, None, False)

    def _own(self, item: Value) -> Value:
        return self._key(self._find(item))

    def copy(self) -> Value:
        """A new set of the same items."""
        return self._copy(type(self))

    def union(self, *others: Value) -> Value:
        """A new set of the items that are in the set or in any of the iterables."""
        return self._new(self, *others)

    def intersection(self, *others: Value) -> Value:
        """A new set of the items that are also in all the iterables."""
        result = self if len(others) > 0 else self.copy()
        for other in others:
            result = result._common(other)
        return result

    def difference(self, *others: Value) -> Value:
        """A new set of the items that are in none of the iterables."""
        result = self if len(others) > 0 else self.copy()
        for other in others:
            result = result._without(other)
        return result

    def symmetric_difference(self, other: Value, /) -> Value:
        """A new set of the items that are in the set or in an iterable, but not in both."""
        return self._in_one(other)

    def issubset(self, other: Value, /) -> Value:
        """Whether every item is in an iterable."""
        return self._is_within(as_set(other), 0)

    def issuperset(self, other: Value, /) -> bool:
        """Whether every item of an iterable is in the set."""
        return all(item in self for item in other)


@implements("builtins.frozenset")
class FrozenSet(AnySet):
    """A set that cannot change, and so can be a key."""

    def __new__(cls, iterable: Value = (), /) -> Value:
        return new_set(cls, (iterable,))


@implements("builtins.set")
class Set(AnySet):
    """Distinct items of one type, in order of insertion."""

    def __new__(cls, iterable: Value = (), /) -> Value:
        return new_set(cls, (iterable,))

    def add(self, item: Value, /) -> None:
        """Add an item, unless it is there."""
        self._insert(item, None, False)

    def _discard(self, item: Value) -> bool:
        entry = self._find(item)
        if entry != 0:
            self._delete(entry)
        return entry != 0

    def discard(self, item: Value, /) -> None:
        """Remove an item, if it is there."""
        self._discard(item)

    def remove(self, item: Value, /) -> None:
        """Remove an item, which must be there."""
        if not self._discard(item):
            raise KeyError(item)

    def pop(self) -> Value:
        """Remove and return the item that was added last."""
        entry = load(self.buffer, USED)
        if entry == 0:
            raise KeyError("pop from an empty set")
        item = self._key(entry)
        self._delete(entry)
        return item

    def clear(self) -> None:
        """Remove every item."""
        self._clear()

    def update(self, *others: Value) -> None:
        """Add the items of the iterables."""
        for other in others:
            self._add_each(other)

    def difference_update(self, *others: Value) -> None:
        """Remove the items of the iterables."""
        for other in others:
            # A copy, because it may be this set.
            for item in list(other):
                self._discard(item)

    def intersection_update(self, *others: Value) -> None:
        """Keep only the items that are in all the iterables."""
        for other in others:
            self.difference_update(self._without(other))

    def symmetric_difference_update(self, other: Value, /) -> None:
        """Remove each item of an iterable that is there, and add each that is not."""
        for item in set(other):
            if not self._discard(item):
                self.add(item)

    def _updated(self, update: Value, other: Value) -> Value:
        if not isinstance(other, AnySet):
            return NotImplemented
        update(other)
        return self

    def __ior__(self, other: Value) -> Value:
        return self._updated(self.update, other)

    def __iand__(self, other: Value) -> Value:
        return self._updated(self.intersection_update, other)

    def __isub__(self, other: Value) -> Value:
        return self._updated(self.difference_update, other)

    def __ixor__(self, other: Value) -> Value:
        return self._updated(self.symmetric_difference_update, other)
