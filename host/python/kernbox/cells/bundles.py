"""Variables as bytes, with all that they share: objects, and the memory of arrays.

A bundle is a message of `kernbox.protocol` with a table of `nodes`, each a list of its kind and its parts. An item is
None, a bool, a number or text, or else a list of the position of its node. Unpacking trusts nothing, and makes only the
kinds that are named here.
"""

from __future__ import annotations

import collections
import datetime
import enum
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from kernbox import _native
from kernbox._running.random import lending
from kernbox.cells.sharing import GENERATORS, PLAIN, Array, Block, Sharing, is_instance, is_record
from kernbox.errors import CompileError
from kernbox.protocol import values, wire
from kernbox.protocol.wire import WireError, member

# The number of its definition, and its position among the classes of that.
ClassId = tuple[int, int]

_SEQUENCES: dict[str, type] = {kind.__name__: kind for kind in (tuple, list, set, frozenset)}
_TABLES: dict[str, type] = {kind.__name__: kind for kind in (dict, collections.OrderedDict, collections.Counter)}
_TYPES: dict[str, type] = {kind.__name__: kind for kind in (bool, int, float, complex, str, bytes)}
_TYPES |= _SEQUENCES | _TABLES
_TIMES: dict[type, tuple[str, ...]] = {
    datetime.date: ("year", "month", "day"),
    datetime.datetime: ("year", "month", "day", "hour", "minute", "second", "microsecond"),
    datetime.timedelta: ("days", "seconds", "microseconds"),
}
_VALUES = (complex, bytes, bytearray, range, slice, np.generic, np.dtype)
_SMALL = range(-(2**63), 2**63)


def pack(
    roots: Sequence[Any], blocks: Sequence[Block], sharing: Sharing, classes: Mapping[type, ClassId]
) -> tuple[bytes, list[int]]:
    """Also gives the definitions whose classes it needs."""
    packer = _Packer(blocks, sharing, classes)
    items = packer.items(roots)
    while packer.unfilled:
        node, instance = packer.unfilled.pop()
        node += [list(vars(instance)), packer.items(vars(instance).values())]
    try:
        data = values.encode({"blocks": packer.memory, "nodes": packer.nodes, "roots": items}, wire.BINARY)
    except (wire.UnsupportedValue, wire.MessageTooLarge, OverflowError) as error:
        raise CompileError(
            f"a variable cannot keep this value: {error}", "keep large data in arrays of numbers"
        ) from None
    return data, sorted(packer.definitions)


class _Packer:
    def __init__(self, blocks: Sequence[Block], sharing: Sharing, classes: Mapping[type, ClassId]) -> None:
        self._sharing, self._classes = sharing, classes
        self.memory = [np.zeros(block.size, np.uint8) for block in blocks]
        self._homes = {id(array): (at, block.start) for at, block in enumerate(blocks) for array in block.arrays}
        self.nodes: list[list[Any]] = []
        self._positions: dict[int, int] = {}
        # Instances may form a chain of any length, so their attributes are not packed by recursion.
        self.unfilled: list[tuple[list[Any], Any]] = []
        self.definitions: set[int] = set()

    def items(self, parts: Iterable[Any]) -> list[Any]:
        return [
            part if type(part) in PLAIN and (type(part) is not int or part in _SMALL) else self._reference(part)
            for part in parts
        ]

    def _reference(self, value: Any) -> list[int]:
        if id(value := self._sharing.itself(value)) not in self._positions:
            node = self._node(value)
            self._positions[id(value)] = len(self.nodes)
            self.nodes.append(node)
        return [self._positions[id(value)]]

    def _class(self, cls: type) -> list[int]:
        self.definitions.add(self._classes[cls][0])
        return list(self._classes[cls])

    def _pairs(self, table: dict[Any, Any]) -> list[Any]:
        return [self.items(table), self.items(table.values())]

    def _node(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind is np.ndarray:
            return self._array(value)
        if is_record(value):
            return ["record", self._reference(value.base)]
        if kind is list and value and isinstance(value[0], np.number) and len(set(map(type, value))) == 1:
            if not isinstance(value[0], np.timedelta64):
                return ["numbers", np.array(value)]
        if kind in _SEQUENCES.values():
            return [kind.__name__, self.items(value)]
        if kind in _TABLES.values():
            return [kind.__name__, *self._pairs(value)]
        if kind is collections.defaultdict:
            return ["defaultdict", self.items([value.default_factory]), *self._pairs(value)]
        if kind is collections.deque:
            return ["deque", value.maxlen, self.items(value)]
        if kind in self._classes:
            if is_instance(value):
                self.unfilled.append((node := ["instance", self._class(kind)], value))
                return node
            if isinstance(value, enum.Enum | tuple):
                return ["made", self._class(kind), self.items(value if isinstance(value, tuple) else [value.value])]
        if isinstance(value, type):
            if value in self._classes:
                return ["class", self._class(value)]
            if value in _TYPES.values() or issubclass(value, np.number | np.bool):
                return ["type", value.__name__] if value in _TYPES.values() else ["value", value]
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return ["named tuple", kind.__name__, list(kind._fields), self.items(value)]
        if isinstance(value, GENERATORS):
            name, lent, *_ = lending.lend_state(value, True)
            _native.read_state(value, state := np.zeros_like(lent))
            return ["generator", name.rpartition(".")[2], state]
        if kind in _TIMES:
            return ["time", kind.__name__, [getattr(value, field) for field in _TIMES[kind]]]
        if kind is int:
            return ["int", hex(value)]
        if isinstance(value, _VALUES):
            return ["value", value]
        hint = "keep numbers, text, arrays, containers or instances, or use it within one statement or function"
        raise CompileError(f"a variable cannot keep a {kind.__name__} from one statement to the next", hint)

    def _array(self, array: Array) -> list[Any]:
        place = self._sharing.place_of(array)
        if id(array) not in self._homes:
            return ["array", place.is_writable, array]
        at, start = self._homes[id(array)]
        view = {"buffer": at, "dtype": array.dtype, "shape": list(array.shape), "start": place.address - start}
        view["strides"] = list(place.strides)
        values.copy_elements(values.view_of(self.memory, view), array)
        return ["view", place.is_writable, view]


def unpack(data: bytes, class_of: Callable[[ClassId], Any]) -> tuple[list[Any], list[Array]]:
    """The variables, and the blocks of memory within which their arrays overlap."""
    message = values.decode(data, wire.BINARY)
    unpacker = _Unpacker(member(message, "nodes", list), member(message, "blocks", list), class_of)
    try:
        roots = unpacker.items(member(message, "roots", list))[0]
        while unpacker.unfilled:
            unpacker.fill(next(iter(unpacker.unfilled)))
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise WireError(f"a variable is malformed: {error}") from None
    return roots, [block for block in unpacker.memory if type(block) is np.ndarray]


class _Unpacker:
    def __init__(self, nodes: list[Any], memory: list[Any], class_of: Callable[[ClassId], Any]) -> None:
        self._nodes, self.memory, self._class_of = nodes, memory, class_of
        # With the levels of each, since the host walks containers by recursion.
        self._made: dict[int, tuple[Any, int]] = {}
        self.unfilled: dict[int, tuple[Any, list[Any], list[Any]]] = {}

    def items(self, items: Iterable[Any]) -> tuple[list[Any], int]:
        made, levels = [], 0
        for item in items:
            if type(item) not in PLAIN:
                [position] = item
                if position not in self._made:
                    self._made[position] = self._make(self._nodes[position])
                item, inner = self._made[position]
                levels = max(levels, inner)
            made.append(item)
        if levels > values.MAX_DEPTH:
            raise ValueError(f"it is nested more than {values.MAX_DEPTH} deep")
        return made, levels + 1

    def fill(self, address: int) -> None:
        instance, names, items = self.unfilled.pop(address)
        if any(
            not name.isidentifier() or name.startswith("__") or name[0] == name[-1] == "_" != name for name in names
        ):
            raise ValueError("an instance has an attribute that no text can give it")
        vars(instance).update(zip(names, self.items(items)[0], strict=True))

    def _keys(self, items: Iterable[Any]) -> tuple[list[Any], int]:
        """An instance needs its attributes to be hashed."""
        keys, levels = self.items(items)
        pending = list(keys)
        while pending:
            if isinstance(key := pending.pop(), tuple):
                pending += key
            elif id(key) in self.unfilled:
                self.fill(id(key))
                pending += vars(key).values()
        return keys, levels

    def _table(self, table: dict[Any, Any], keys: list[Any], items: list[Any]) -> tuple[Any, int]:
        (keys, outer), (items, inner) = self._keys(keys), self.items(items)
        for key, item in zip(keys, items, strict=True):
            table[key] = item
        return table, max(outer, inner)

    def _make(self, node: Any) -> tuple[Any, int]:
        match node:
            case [str(kind), list(items)] if kind in _SEQUENCES:
                made, levels = self._keys(items) if "set" in kind else self.items(items)
                return _SEQUENCES[kind](made), levels
            case [str(kind), list(keys), list(items)] if kind in _TABLES:
                return self._table(_TABLES[kind](), keys, items)
            case ["defaultdict", [factory], list(keys), list(items)]:
                return self._table(collections.defaultdict(self.items([factory])[0][0]), keys, items)
            case ["record", list(reference)]:
                return np.ndarray.view(self.items([reference])[0][0])[()], 1
            case ["deque", most, list(items)]:
                made, levels = self.items(items)
                return collections.deque(made, most), levels
            case ["named tuple", str(name), list(fields), list(items)]:
                made, levels = self.items(items)
                return values.named_tuple(name, tuple(fields))(*made), levels
            case ["made", [number, position], list(items)]:
                cls, (made, levels) = self._class_of((number, position)), self.items(items)
                return (cls(made[0]) if issubclass(cls, enum.Enum) else cls._make(made)), levels
        return self._make_leaf(node), 0

    def _make_leaf(self, node: Any) -> Any:
        match node:
            case ["array" | "view" as kind, bool(is_writable), parts]:
                array = values.view_of(self.memory, parts) if kind == "view" else np.ndarray.view(parts)
                array.flags.writeable = is_writable
                return array
            case ["numbers", np.ndarray(ndim=1) as numbers]:
                return list(numbers)
            case ["instance", [number, position], list(names), list(items)]:
                if is_instance(instance := object.__new__(self._class_of((number, position)))):
                    self.unfilled[id(instance)] = instance, names, items
                    return instance
            case ["class", [number, position]]:
                return self._class_of((number, position))
            case ["type", str(name)]:
                return _TYPES[name]
            case ["generator", "Generator" | "RandomState" | "Random" as name, np.ndarray() as state]:
                return lending.restore(name, state)
            case ["time", "date" | "datetime" | "timedelta" as name, list(fields)]:
                return getattr(datetime, name)(*fields)
            case ["int", str(digits)]:
                return int(digits, 16)
            case ["value", value] if isinstance(value, (*_VALUES, type)):
                return value
        raise ValueError("a node is of no known kind")
