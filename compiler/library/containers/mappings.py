"""`defaultdict` and `OrderedDict`."""

from ..primitives import Function, Type, Value, describe, implements, instance, rarely, refuse
from .dicts import Dict
from .tables import USED, Table
from .words import WORD, load, store


def with_class(cls: Type, table: Value) -> Value:
    return instance(cls, buffer=table.buffer, key_type=table.key_type, value_type=table.value_type)


class Derived(Dict):
    """What is made from one of these has its class."""

    def _like(self, pairs: Value) -> Value:
        return type(self)(pairs)

    def _merged(self, first: Value, second: Value) -> Value:
        if not isinstance(first, dict) or not isinstance(second, dict):
            return NotImplemented
        merged = self._like(first)
        merged.update(second)
        return merged

    def __or__(self, other: Value) -> Value:
        return self._merged(self, other)

    def __ror__(self, other: Value) -> Value:
        return self._merged(other, self)

    def copy(self) -> Value:
        """A new mapping of the same keys and values."""
        return self._like(self)


@implements("collections.defaultdict")
class DefaultDict(Derived):
    """A dict that makes a value for any key that it lacks."""

    default_factory: Function

    def __new__(cls, default_factory: Function = None, pairs: Value = (), /, **named: Value) -> Value:
        if default_factory is not None and not callable(default_factory):
            refuse(f"a defaultdict needs a function, not {describe(default_factory)}", "pass one such as `int`")
        table = dict(pairs, **named)
        return instance(
            cls,
            buffer=table.buffer,
            key_type=table.key_type,
            value_type=table.value_type,
            default_factory=default_factory,
        )

    @staticmethod
    def fromkeys(keys: Value, value: Value = None, /) -> Value:
        """A new defaultdict with one value for all the keys, and no factory."""
        return DefaultDict(None, dict.fromkeys(keys, value))

    def _like(self, pairs: Value) -> Value:
        return DefaultDict(self.default_factory, pairs)

    def __getitem__(self, key: Value) -> Value:
        entry = self._existing(key) if self.default_factory is None else self._find(key)
        if self.default_factory is not None and entry == 0:
            entry = self._insert(key, self.default_factory(), True)
        return self._value(entry)


@implements("collections.OrderedDict")
class OrderedDict(Derived):
    """A dict whose keys can be moved to either end."""

    def __new__(cls, pairs: Value = (), /, **named: Value) -> Value:
        return with_class(cls, dict(pairs, **named))

    @staticmethod
    def fromkeys(keys: Value, value: Value = None, /) -> Value:
        """A new OrderedDict with one value for all the keys."""
        return with_class(OrderedDict, dict.fromkeys(keys, value))

    def _has_shortcut(self) -> bool:
        """Once the first entry has gone, its room says how many more have, so that a queue is not searched afresh."""
        return self._entry_size > WORD and load(self.buffer, USED) > 0 and self._hash(1) == 0

    def _after(self, entry: int) -> int:
        if entry == 0 and self._has_shortcut():
            entry = load(self.buffer, self._offset(1) + WORD)
        return Table._after(self, entry)

    def _delete(self, entry: int) -> None:
        Table._delete(self, entry)
        if self._has_shortcut():
            store(self.buffer, self._offset(1) + WORD, self._after(1 if entry == 1 else 0) - 1)

    def __eq__(self, other: Value) -> Value:
        if not isinstance(other, OrderedDict):
            return Dict.__eq__(self, other)
        return self is other or (Dict.__eq__(self, other) and list(self) == list(other))

    def popitem(self, last: bool = True) -> tuple[Value, Value]:
        """Remove and return the last key and value, or the first."""
        entry = load(self.buffer, USED) if last else self._after(0)
        if rarely(entry == 0):
            raise KeyError("dictionary is empty")
        pair = self._key(entry), self._value(entry)
        self._delete(entry)
        return pair

    def _move_last(self, entry: int) -> None:
        key, value, identity = self._key(entry), self._value(entry), self._identity_at(entry)
        self._delete(entry)
        self._insert(key, value, False, identity)

    def move_to_end(self, key: Value, last: bool = True) -> None:
        """Make a key the last, or the first. The first takes time in proportion to the size."""
        self._move_last(self._existing(key))
        if not last:
            for _ in range(len(self) - 1):
                self._move_last(self._after(0))
