"""The hash table behind `dict` and `set`. The runtime's `routines/tables.rs` describes its buffer, and enlarges it."""

from collections.abc import Iterator

import numpy as np

from ..primitives import (
    Buffer,
    Scalar,
    Type,
    Value,
    allocate,
    cast,
    counted,
    discard,
    dtype_of,
    example,
    host,
    instance,
    is_never,
    is_number,
    is_python,
    kind,
    rarely,
    read,
    read_raw,
    type_of,
    word_size,
    write,
    write_raw,
)
from ..times.scalars import as_time, is_time
from .hashing import table_hash
from .words import WORD, admitted, load, store, type_for_copy

COUNT, USED, CAPACITY, SHIFT, SLOTS, ENTRIES = 0, 8, 16, 24, 32, 40
SLOT = 4
FIRST_CAPACITY, FIRST_SHIFT = 8, 60


def new_table(cls: Type, key_type: Type, value_type: Type) -> Value:
    slots = ENTRIES + FIRST_CAPACITY * (WORD + word_size(key_type) + word_size(value_type))
    buffer = allocate(slots + 2 * FIRST_CAPACITY * SLOT, True)
    store(buffer, CAPACITY, FIRST_CAPACITY)
    store(buffer, SHIFT, FIRST_SHIFT)
    store(buffer, SLOTS, slots)
    return instance(cls, buffer=buffer, key_type=key_type, value_type=value_type)


class Table:
    """Entries are numbered from 1, in the order in which they came."""

    buffer: Buffer
    key_type: Type
    value_type: Type

    def __len__(self) -> int:
        return load(self.buffer, COUNT)

    @property
    def _entry_size(self) -> int:
        return WORD + word_size(self.key_type) + word_size(self.value_type)

    def _offset(self, entry: int) -> int:
        return ENTRIES - self._entry_size + entry * self._entry_size

    def _value_offset(self, entry: int) -> int:
        return self._offset(entry) + WORD + word_size(self.key_type)

    def _hash(self, entry: int) -> Scalar:
        return read_raw(self.buffer, self._offset(entry), np.uint64)

    def _key(self, entry: int) -> Value:
        return read(self.buffer, self._offset(entry) + WORD, self.key_type)

    def _value(self, entry: int) -> Value:
        return read(self.buffer, self._value_offset(entry), self.value_type)

    def _home(self, hashed: Scalar) -> int:
        return int(cast(hashed >> (read_raw(self.buffer, SHIFT, np.uint64) & 63), np.int64))

    def _wrapped(self, slot: int) -> int:
        return slot & (2 * load(self.buffer, CAPACITY) - 1)

    def _entry_in(self, slot: int) -> int:
        return int(read_raw(self.buffer, load(self.buffer, SLOTS) + slot * SLOT, np.uint32))

    def _point(self, slot: int, entry: int) -> None:
        write_raw(self.buffer, load(self.buffer, SLOTS) + slot * SLOT, cast(entry, np.uint32))

    def _probe(self, key: Value, hashed: Scalar) -> tuple[int, int]:
        """The key's slot and entry; or the free slot where it belongs, and 0."""
        slot = self._home(hashed)
        while True:
            entry = self._entry_in(slot)
            if entry == 0:
                return slot, 0
            # Integers are as quick to compare as their hashes.
            is_plain = is_number(key) and isinstance(key, (int, np.integer))
            if (is_plain or self._hash(entry) == hashed) and self._key(entry) == key:
                return slot, entry
            slot = self._wrapped(slot + 1)

    def _rounded(self, key: Value) -> Value:
        """A Python float as a table of narrower floats would store it."""
        if is_number(key) and is_python(key) and kind(key) == "f" and not is_never(self.key_type):
            model = example(self.key_type)
            if is_number(model) and kind(model) == "f":
                return cast(key, dtype_of(model))
        return key

    def _find(self, key: Value) -> int:
        key = self._rounded(key)
        # Equal times have the same count only in the same unit.
        is_converted = is_time(key) and not is_never(self.key_type) and isinstance(example(self.key_type), type(key))
        hashed = table_hash(as_time(key, example(self.key_type).dtype) if is_converted else key)
        return self._probe(key, hashed)[1]

    def __contains__(self, key: Value) -> bool:
        return self._find(key) != 0

    def _insert(self, key: Value, value: Value, replaces: bool) -> int:
        """The key's entry, which is added if there is none."""
        key, value = admitted(key, self.key_type), admitted(value, self.value_type)
        hashed = table_hash(self._rounded(key))
        slot, entry = self._probe(key, hashed)
        if entry == 0:
            if rarely(load(self.buffer, USED) == load(self.buffer, CAPACITY)):
                slot = host("table.make_room", type_of(0), self.buffer, self._entry_size, hashed)
            entry = load(self.buffer, USED) + 1
            store(self.buffer, USED, entry)
            store(self.buffer, COUNT, len(self) + 1)
            self._point(slot, entry)
            write_raw(self.buffer, self._offset(entry), hashed)
            write(self.buffer, self._offset(entry) + WORD, self.key_type, key)
        elif replaces:
            discard(self.buffer, self._value_offset(entry), self.value_type)
        else:
            return entry
        write(self.buffer, self._value_offset(entry), self.value_type, value)
        return entry

    def _let_go(self, entry: int) -> None:
        discard(self.buffer, self._offset(entry) + WORD, self.key_type)
        discard(self.buffer, self._value_offset(entry), self.value_type)
        store(self.buffer, self._offset(entry), 0)

    def _delete(self, entry: int) -> None:
        gap = self._home(self._hash(entry))
        while self._entry_in(gap) != entry:
            gap = self._wrapped(gap + 1)
        # Later slots of the run move up if that is not before their home, so no marker of a removal is needed.
        slot = self._wrapped(gap + 1)
        while (later := self._entry_in(slot)) != 0:
            if self._wrapped(slot - self._home(self._hash(later))) >= self._wrapped(slot - gap):
                self._point(gap, later)
                gap = slot
            slot = self._wrapped(slot + 1)
        self._point(gap, 0)
        self._let_go(entry)
        store(self.buffer, COUNT, len(self) - 1)
        # The last entry is always a live one, which is what `popitem` takes.
        used = load(self.buffer, USED)
        while used > 0 and self._hash(used) == 0:
            used -= 1
        store(self.buffer, USED, used)

    def _after(self, entry: int) -> int:
        """The next live entry, or 0."""
        while entry < load(self.buffer, USED):
            entry += 1
            if self._hash(entry) != 0:
                return entry
        return 0

    def _require_length(self, length: int) -> None:
        if rarely(len(self) != length):
            if isinstance(self, dict):
                raise RuntimeError("dictionary changed size during iteration")
            raise RuntimeError("Set changed size during iteration")

    def _entries(self) -> Iterator[int]:
        length, entry, seen = len(self), 0, 0
        while True:
            self._require_length(length)
            entry = self._after(entry)
            if entry == 0:
                return
            if rarely(seen == length):
                raise RuntimeError("keys changed during iteration")
            seen += 1
            yield entry

    def _entries_backwards(self) -> Iterator[int]:
        length, entry = len(self), load(self.buffer, USED) + 1
        while True:
            self._require_length(length)
            entry = min(entry - 1, load(self.buffer, USED))
            if entry <= 0:
                return
            if self._hash(entry) != 0:
                yield entry

    def __iter__(self) -> Iterator[Value]:
        for entry in self._entries():
            yield self._key(entry)

    def _clear(self) -> None:
        for entry in counted(1, load(self.buffer, USED) + 1):
            if self._hash(entry) != 0:
                self._let_go(entry)
        store(self.buffer, COUNT, 0)
        store(self.buffer, USED, 0)
        host("table.make_room", type_of(0), self.buffer, self._entry_size, np.uint64(0))

    def _copy(self, cls: Type) -> Value:
        copy = new_table(cls, type_for_copy(self.key_type), type_for_copy(self.value_type))
        for entry in self._entries():
            copy._insert(self._key(entry), self._value(entry), False)
        return copy
