"""`dict` and its views."""

from collections.abc import Iterator

from ..primitives import Value, implements, instance, rarely, refuse, type_variable
from .arguments import absent
from .identity import UNKNOWN, identity_within, is_same
from .keywords import add_keywords
from .sets import SetAlgebra
from .tables import USED, Table, new_table
from .words import admitted, load


@implements("builtins.dict")
class Dict(Table):
    """A mapping in order of insertion."""

    def __new__(cls, pairs: Value = (), /, **named: Value) -> Value:
        mapping = new_table(Dict, type_variable(), type_variable())
        if isinstance(pairs, dict):
            mapping._fill(pairs, True)
        else:
            mapping.update(pairs)
        add_keywords(mapping, named)
        return mapping

    @staticmethod
    def fromkeys(keys: Value, value: Value = None, /) -> Value:
        """A new dict with one value for all the keys."""
        return {key: value for key in keys}

    def _existing(self, key: Value) -> int:
        entry = self._find(key)
        if rarely(entry == 0):
            raise KeyError(key)
        return entry

    def __getitem__(self, key: Value) -> Value:
        return self._value(self._existing(key))

    def __setitem__(self, key: Value, value: Value) -> None:
        self._insert(key, value, True)

    def __delitem__(self, key: Value) -> None:
        self._delete(self._existing(key))

    def __reversed__(self) -> Value:
        return reversed(self.keys())

    def __eq__(self, other: Value) -> Value:
        if not isinstance(other, dict):
            return NotImplemented
        return self is other or (len(self) == len(other) and all(pair in other.items() for pair in self.items()))

    def __or__(self, other: Value) -> Value:
        if not isinstance(other, dict) or hasattr(other, "__ror__"):
            return NotImplemented
        merged = dict(self)
        merged.update(other)
        return merged

    def __ior__(self, pairs: Value) -> Value:
        self.update(pairs)
        return self

    def get(self, key: Value, default: Value = None, /) -> Value:
        """The value for a key, or else the default."""
        entry = self._find(key)
        return default if entry == 0 else self._value(entry)

    def setdefault(self, key: Value, default: Value = None, /) -> Value:
        """The value for a key, which is first set to the default if there is none."""
        return self._value(self._insert(key, default, False))

    def pop(self, key: Value, default: Value = absent, /) -> Value:
        """Remove a key and return its value, or else the default."""
        entry = self._existing(key) if default is absent else self._find(key)
        if default is not absent and entry == 0:
            return default
        value = self._value(entry)
        self._delete(entry)
        return value

    def popitem(self) -> tuple[Value, Value]:
        """Remove and return the last key and value."""
        entry = load(self.buffer, USED)
        if entry == 0:
            raise KeyError("popitem(): dictionary is empty")
        pair = self._key(entry), self._value(entry)
        self._delete(entry)
        return pair

    def update(self, pairs: Value = (), /, **named: Value) -> None:
        """Set the keys of another dict, or of an iterable of pairs."""
        if isinstance(pairs, tuple):
            # A literal's types are settled before anything is stored, which saves rounds of inference.
            for key, value in pairs:
                admitted(key, self.key_type)
                admitted(value, self.value_type)
        for key, value in pairs.items() if isinstance(pairs, dict) else pairs:
            self[key] = value
        add_keywords(self, named)

    def clear(self) -> None:
        """Remove every key."""
        self._clear()

    def copy(self) -> Value:
        """A new dict of the same keys and values."""
        return self._copy(Dict)

    def keys(self) -> Value:
        """A live view of the keys."""
        return instance(Keys, table=self)

    def values(self) -> Value:
        """A live view of the values."""
        return instance(Values, table=self)

    def items(self) -> Value:
        """A live view of the pairs of key and value."""
        return instance(Items, table=self)


class View:
    table: Value

    def _at(self, entry: int) -> Value:
        return self.table._key(entry)

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Value]:
        for entry in self.table._entries():
            yield self._at(entry)

    def __reversed__(self) -> Iterator[Value]:
        for entry in self.table._entries_backwards():
            yield self._at(entry)


@implements("builtins._dict_keys")
class Keys(View, SetAlgebra):
    def __contains__(self, key: Value) -> bool:
        return key in self.table


@implements("builtins._dict_values")
class Values(View):
    def _at(self, entry: int) -> Value:
        return self.table._value(entry)

    def __contains__(self, wanted: Value) -> bool:
        identity = identity_within(wanted)
        return any(is_same(value, wanted, UNKNOWN, identity) for value in self)

    def __eq__(self, other: Value) -> Value:
        if isinstance(other, Values):
            refuse("`==` of two `values()` asks only whether they are one object", "compare lists of them")
        return NotImplemented


@implements("builtins._dict_items")
class Items(View, SetAlgebra):
    def _at(self, entry: int) -> Value:
        return self.table._key(entry), self.table._value(entry)

    def __contains__(self, pair: Value) -> bool:
        if not isinstance(pair, tuple) or len(pair) != 2:
            return False
        entry = self.table._find(pair[0])
        return entry != 0 and is_same(self.table._value(entry), pair[1], UNKNOWN)
