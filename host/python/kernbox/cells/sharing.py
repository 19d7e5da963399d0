"""Finds out which variables share memory or objects, since those must be stored together."""

from __future__ import annotations

import collections
import random
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from kernbox._running.random.lending import lend_state
from kernbox.sandbox import Origin

Array = np.ndarray[Any, Any]

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
PLAIN = frozenset({type(None), bool, int, float, str})
_MUTABLE = (np.ndarray, list, dict, set, bytearray, collections.deque, *GENERATORS)
_ALIGNMENT = 16


class Place(NamedTuple):
    """Where an array is. The memory of this process is the buffer None."""

    buffer: int | None
    address: int
    strides: tuple[int, ...]
    is_writable: bool


class Block(NamedTuple):
    """A stretch of memory in which arrays overlap."""

    start: int
    size: int
    arrays: list[Array]


def is_instance(value: object) -> bool:
    """Whether its class is a text's, and it is neither a named tuple nor a member of an enum."""
    return hasattr(type(value), "_kernbox_constructors")


def is_record(value: object) -> bool:
    """Whether it is one element of an array of records, and so a view of its `base`."""
    base = getattr(value, "base", None) if type(value) is np.void else None
    return isinstance(base, np.ndarray) and not base.ndim


def parts_of(value: Any) -> Iterable[Any]:
    if is_record(value):
        return [value.base]
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, tuple | list | set | frozenset | collections.deque):
        return value
    return vars(value).values() if is_instance(value) else ()


class Sharing:
    """Made before a call, from the variables that it is given, and then told the `Origin` of what it hands back."""

    def __init__(self, given: Iterable[Any]) -> None:
        self._places: dict[int, Place] = {}
        self._same: dict[int, Any] = {}
        self._by_place: dict[object, Any] = {}
        # Their addresses must stay theirs.
        self._kept: list[object] = []
        for part in self._within(given):
            if isinstance(part, GENERATORS):
                self._kept.append(state := lend_state(part, True)[1])
                self._by_place[None, state.ctypes.data] = part
            elif type(part) is np.ndarray:
                self._by_place.setdefault((self.place_of(part), part.shape, part.dtype), part)

    def note(self, origins: Iterable[Origin]) -> None:
        for made, buffer, address, strides, is_writable, is_view in origins:
            self._kept.append(made)
            if isinstance(made, GENERATORS):
                self._same[id(made)] = self._by_place.setdefault((buffer, address), made)
                continue
            place = self._places[id(made)] = Place(buffer, address, tuple(strides), is_writable)
            if made.size and not is_view:
                self._same[id(made)] = self._by_place.setdefault((place, made.shape, made.dtype), made)

    def itself(self, value: Any) -> Any:
        """The one object of which this may be a copy."""
        return self._same.get(id(value), value)

    def place_of(self, array: Array) -> Place:
        return self._places.get(id(array)) or Place(None, array.ctypes.data, array.strides, array.flags.writeable)

    def partition(self, variables: Mapping[str, Any]) -> list[tuple[list[str], list[Block]]]:
        """The names that belong together, with their blocks."""
        leaders = {name: name for name in variables}

        def leader(name: str) -> str:
            while leaders[name] != name:
                leaders[name] = leaders[leaders[name]]
                name = leaders[name]
            return name

        owners: dict[int, str] = {}
        arrays: dict[int, Array] = {}
        for name, value in variables.items():
            for part in self._within([value]):
                if isinstance(part, _MUTABLE) or is_instance(part):
                    leaders[leader(owners.setdefault(id(part), name))] = leader(name)
                if type(part) is np.ndarray and part.size:
                    arrays[id(part)] = part
        blocks = self._blocks(arrays.values())
        for block in blocks:
            for array in block.arrays:
                leaders[leader(owners[id(array)])] = leader(owners[id(block.arrays[0])])
        groups: dict[str, tuple[list[str], list[Block]]] = {}
        for name in sorted(variables):
            groups.setdefault(leader(name), ([], []))[0].append(name)
        for block in blocks:
            groups[leader(owners[id(block.arrays[0])])][1].append(block)
        return list(groups.values())

    def _within(self, values: Iterable[Any]) -> Iterator[Any]:
        pending, seen = list(values), set()
        while pending:
            if id(part := self.itself(pending.pop())) not in seen:
                seen.add(id(part))
                yield part
                pending += [each for each in parts_of(part) if type(each) not in PLAIN]

    def _blocks(self, arrays: Iterable[Array]) -> list[Block]:
        def extent(array: Array) -> tuple[int, int, int]:
            buffer, address, strides, _ = self.place_of(array)
            reaches = [stride * (length - 1) for stride, length in zip(strides, array.shape)]
            low, high = (address + sum(extreme(reach, 0) for reach in reaches) for extreme in (min, max))
            return -1 if buffer is None else buffer, low, high + array.itemsize

        blocks: list[Block] = []
        latest, end = None, 0
        for (buffer, low, high), array in sorted(((extent(one), one) for one in arrays), key=lambda pair: pair[0]):
            if buffer != latest or low >= end:
                blocks.append(Block(low // _ALIGNMENT * _ALIGNMENT, 0, []))
                latest, end = buffer, high
            end = max(end, high)
            blocks[-1] = blocks[-1]._replace(size=end - blocks[-1].start)
            blocks[-1].arrays.append(array)
        # Only a store could tell whether arrays overlap.
        shared = (block for block in blocks if len(block.arrays) > 1)
        return [block for block in shared if any(self.place_of(array).is_writable for array in block.arrays)]
