"""The hash table behind `dict` and `set`. The runtime's `routines/tables.rs` enlarges it, if there is a host."""

from collections.abc import Iterator

import numpy as np

from ..core.asides import aside
from ..derivatives.rules import is_differentiated
from ..frames.pandas_times import PandasTime, require_one_form
from ..primitives import (
    Buffer,
    Scalar,
    Type,
    Value,
    abi,
    allocate,
    cast,
    counted,
    discard,
    dtype_of,
    example,
    give_up,
    host,
    instance,
    is_never,
    is_number,
    is_portable,
    is_python,
    kind,
    members,
    outlined,
    rarely,
    read,
    read_raw,
    refuse,
    resize,
    select,
    static_range,
    type_of,
    word_size,
    write,
    write_raw,
)
from ..times.scalars import as_time, is_time
from .hashing import GOLDEN, table_hash
from .identity import (
    APART,
    DISTINCT,
    NEW,
    UNKNOWN,
    as_kept,
    has_nan,
    identity_within,
    is_alike,
    is_named,
    require_known,
)
from .words import WORD, admitted, copy_item, load, store, type_for_copy

COUNT, USED, CAPACITY = abi("TABLE_COUNT"), abi("TABLE_USED"), abi("TABLE_CAPACITY")
SHIFT, SLOTS, ENTRIES = abi("TABLE_SHIFT"), abi("TABLE_SLOTS"), abi("TABLE_ENTRIES")
SLOT = abi("TABLE_SLOT_BYTES")
FIRST_CAPACITY, FIRST_SHIFT = 8, 60
# The stored hash of a key with a NaN differs from the key's own by twice its identity, which is less than this.
IDENTITY_SPAN = 16
# In place of a slot, for a new NaN that has met another. All have one hash, so it had better go anywhere else.
ELSEWHERE = -1


def in_stored_units(key: Value, models: Value) -> Value:
    """Equal times have the same count only in the same unit."""
    for model in models:
        if isinstance(key, tuple) and isinstance(model, tuple) and len(key) == len(model):
            return tuple(in_stored_units(key[part], members(model[part])) for part in static_range(len(key)))
        if (is_time(key) and hasattr(model, "_as_numpy")) or (is_time(model) and hasattr(key, "_as_numpy")):
            refuse(
                "a kernel cannot look for one of Python's times among NumPy's, or the reverse",
                "convert Python's with `np.datetime64(...)`, or NumPy's with `.item()`",
            )
        if has_time(key) and has_time(model):
            require_one_form(key, model)
        if is_time(key) and type(model) is type(key):
            return as_time(key, model.dtype)
    return key


def has_time(key: Value) -> bool:
    if isinstance(key, tuple):
        return any(has_time(part) for part in key)
    return is_time(key) or isinstance(key, PandasTime) or hasattr(key, "_as_numpy")


def identity_in_copy(kept: int) -> int:
    """For each of a container's distinct items, as an empty table is filled with them."""
    return select(kept == DISTINCT, NEW, select(kept == UNKNOWN, APART, kept))


def new_table(cls: Type, key_type: Type, value_type: Type) -> Value:
    slots = ENTRIES + FIRST_CAPACITY * (WORD + word_size(key_type) + word_size(value_type))
    buffer = allocate(slots + 2 * FIRST_CAPACITY * SLOT, True)
    store(buffer, CAPACITY, FIRST_CAPACITY)
    store(buffer, SHIFT, FIRST_SHIFT)
    store(buffer, SLOTS, slots)
    return instance(cls, buffer=buffer, key_type=key_type, value_type=value_type)


@outlined
def lay_out(table: Value, entry_size: int) -> None:
    """Gives a table without gaps the capacity that the runtime would, and fills its slots."""
    count, capacity, shift = len(table), FIRST_CAPACITY, FIRST_SHIFT
    while capacity <= count + (count >> 1):
        capacity, shift = 2 * capacity, shift - 1
    slots = ENTRIES + capacity * entry_size
    resize(table.buffer, slots + 2 * capacity * SLOT)
    store(table.buffer, CAPACITY, capacity)
    store(table.buffer, SHIFT, shift)
    store(table.buffer, SLOTS, slots)
    for word in aside(0, 2 * capacity * SLOT // WORD):
        store(table.buffer, slots + word * WORD, 0)
    for place in aside(0, count):
        table._point(table._free_slot(read_raw(table.buffer, ENTRIES + place * entry_size, np.uint64)), place + 1)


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

    def _probe(self, key: Value, hashed: Scalar, identity: int) -> tuple[int, int]:
        """The key's slot and entry; or the free slot where it belongs, and 0."""
        slot = self._home(hashed)
        while True:
            entry = self._entry_in(slot)
            if entry == 0:
                return slot, 0
            # Integers are as quick to compare as their hashes.
            is_plain = is_number(key) and isinstance(key, (int, np.integer))
            if (is_plain or self._hash(entry) == hashed) and is_alike(self._key(entry), key, False):
                return slot, entry
            if rarely(has_nan(key)):
                difference = self._hash(entry) ^ hashed
                if difference < IDENTITY_SPAN and is_alike(self._key(entry), key, True):
                    kept = int(cast(difference >> 1, np.int64))
                    require_known(kept, identity)
                    if is_named(identity) and kept == identity:
                        return slot, entry
                    if kept == DISTINCT and identity < 0:
                        return ELSEWHERE, 0
            slot = self._wrapped(slot + 1)

    def _free_slot(self, hashed: Scalar) -> int:
        slot = self._home(hashed)
        while self._entry_in(slot) != 0:
            slot = self._wrapped(slot + 1)
        return slot

    def _identity_at(self, entry: int) -> int:
        if not rarely(has_nan(self._key(entry))):
            return UNKNOWN
        difference = self._hash(entry) ^ self._hash_of(self._key(entry))
        return int(cast(difference >> 1, np.int64)) if difference < IDENTITY_SPAN else DISTINCT

    def _rounded(self, key: Value) -> Value:
        """A Python float as a table of narrower floats would store it."""
        if is_number(key) and is_python(key) and kind(key) == "f" and not is_never(self.key_type):
            model, *others = members(example(self.key_type))
            if len(others) == 0 and is_number(model) and kind(model) == "f":
                return cast(key, dtype_of(model))
        return key

    def _hash_of(self, key: Value) -> Scalar:
        if has_time(key) and not is_never(self.key_type):
            return table_hash(in_stored_units(key, members(example(self.key_type))))
        return table_hash(self._rounded(key))

    def _find(self, key: Value) -> int:
        return self._probe(self._rounded(key), self._hash_of(key), identity_within(key))[1]

    def __contains__(self, key: Value) -> bool:
        return self._find(key) != 0

    def _insert(self, key: Value, value: Value, replaces: bool, given: Value = None) -> int:
        """The key's entry, which is added if there is none. Its identity is `given` if it comes from a container."""
        identity = identity_within(key) if given is None else given
        key, value = admitted(key, self.key_type), admitted(value, self.value_type)
        hashed = self._hash_of(key)
        slot, entry = self._probe(key, hashed, identity)
        if entry == 0:
            if rarely(has_nan(key)):
                hashed ^= cast(as_kept(identity) << 1, np.uint64)
                # The one that it met stays for others to meet: no key finds it, and `pop` takes later ones first.
                if slot == ELSEWHERE:
                    hashed += cast(2 * len(self), np.uint64) * GOLDEN
                    slot = self._free_slot(hashed)
            if rarely(load(self.buffer, USED) == load(self.buffer, CAPACITY)):
                if is_differentiated():
                    self._close_gaps()
                slot = self._make_room(hashed)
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

    def _make_room(self, hashed: Scalar) -> int:
        """Drops removed entries and leaves room for more. Gives a free slot for the hash."""
        if not is_portable():
            return int(host("table.make_room", type_of(0), self.buffer, self._entry_size, hashed))
        self._close_gaps()
        lay_out(instance(Table, buffer=self.buffer, key_type=None, value_type=None), self._entry_size)
        return self._free_slot(hashed)

    def _close_gaps(self) -> None:
        """What making room does first. Here a derivative can follow the entries. The slots are then stale."""
        kept = 0
        for entry in aside(1, load(self.buffer, USED) + 1):
            if self._hash(entry) != 0:
                kept += 1
                copy_item(self.buffer, self._offset(kept), self.buffer, self._offset(entry), self._entry_size)
        store(self.buffer, USED, kept)

    def _item_examples(self) -> tuple[Value, ...]:
        return () if is_never(self.value_type) else (example(self.value_type),)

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
                if isinstance(self, dict):
                    raise RuntimeError("dictionary keys changed during iteration")
                give_up(RuntimeError("the items of a set changed during iteration"))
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
        self._make_room(np.uint64(0))

    def _copy(self, cls: Type) -> Value:
        copy = new_table(cls, type_for_copy(self.key_type), type_for_copy(self.value_type))
        copy._fill(self, True)
        return copy

    def _fill(self, source: Value, with_values: bool, is_wanted: Value = None) -> None:
        """Give an empty table the keys of another, or those that pass a test."""
        for entry in source._entries():
            if is_wanted is not None and not is_wanted(source._key(entry)):
                continue
            value = source._value(entry) if with_values else None
            self._insert(source._key(entry), value, False, identity_in_copy(source._identity_at(entry)))
