"""Makes Python's values of what `crossing.mjs` gives."""

from __future__ import annotations

import collections
import functools
import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kernbox._pyodide.bridge import bridge, lacking
from kernbox._pyodide.descriptions import dtype_in, dtype_of
from kernbox._pyodide.passing import Array, Passing
from kernbox._resolve import objects

_NUMBERS: dict[str, Callable[..., Any]] = {"b": bool, "i": int, "u": int, "f": float}
_CONTAINERS: dict[str, Callable[[Any], Any]] = {
    "list": list,
    "tuple": tuple,
    "dict": dict,
    "set": set,
    "frozenset": frozenset,
    "OrderedDict": collections.OrderedDict,
    "Counter": lambda pairs: collections.Counter(dict(pairs)),
}
_HINT = "return arrays, numbers, text, or plain tuples, lists, dicts and sets of them"


class _Block:
    """Memory that a call has allocated, and that lasts for as long as any array within it."""

    def __init__(self, address: int) -> None:
        self._address, self._free = address, bridge().free

    def __del__(self) -> None:
        self._free(self._address)


class _Place(NamedTuple):
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    is_writable: bool
    # Not 0 for a view, which is an object of its own.
    badge: int


class _Elements:
    def __init__(self, owner: object, place: _Place) -> None:
        self._owner = owner
        layout = {"shape": place.shape, "strides": place.strides, "typestr": place.dtype.str}
        self.__array_interface__ = {"version": 3, "data": (place.address, not place.is_writable), **layout}


@functools.lru_cache(maxsize=256)
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    return collections.namedtuple(name.rpartition(".")[2], fields, rename=True)


class Results:
    """Those of one call. Each method is named for a kind of value."""

    def __init__(self, passing: Passing) -> None:
        self._passing = passing
        self._containers = dict(enumerate(passing.containers))
        self._blocks: dict[int, _Block] = {}
        self._arrays: dict[_Place, Array] = {}

    def value(self, given: list[Any]) -> Any:
        return getattr(self, f"_{given[0]}")(*given[1:])

    def refill(self, number: int, given: list[Any]) -> None:
        container, items = self._containers[number], list(map(self.value, given))
        container.clear()
        (container.extend if isinstance(container, list) else container.update)(items)

    def _plain(self, value: str | None) -> str | None:
        return value

    def _bytes(self, numbers: list[int]) -> bytes:
        return bytes(numbers)

    def _text(self, kind: str, units: list[int], is_numpy: bool) -> str | bytes:
        if kind == "bytes":
            return np.bytes_(bytes(units))
        text = "".join(map(chr, units))
        return np.str_(text) if is_numpy else text

    def _bytearray(self, numbers: list[int]) -> bytearray:
        return bytearray(numbers)

    def _scalar(self, dtype: str, is_python: bool, *parts: Any) -> Any:
        number = complex(*map(float, parts)) if len(parts) == 2 else _NUMBERS[dtype[0]](*parts)
        return number if is_python else getattr(np, dtype)(number)

    def _tuple(self, given: list[Any], name: str | None, fields: list[str]) -> tuple[Any, ...]:
        items = tuple(map(self.value, given))
        return items if name is None else _named_tuple(name, tuple(fields))(*items)

    def _container(self, number: int, name: str = "", given: list[Any] | None = None) -> Any:
        if given is not None:
            if (make := _CONTAINERS.get(name.rpartition(".")[2])) is None:
                raise lacking(f"results of the class {name}", _HINT)
            self._containers[number] = make(list(map(self.value, given)))
        return self._containers[number]

    def _object(self, name: str, given: list[Any]) -> Any:
        fields = {field: self.value(held) for field, held in given}
        if name in ("numpy.datetime64", "numpy.timedelta64"):
            return fields["_count"].view(fields["dtype"])
        if name in ("builtins.range", "builtins.slice"):
            return (range if name == "builtins.range" else slice)(fields["start"], fields["stop"], fields["step"])
        raise lacking(f"results of the class {name}", _HINT)

    def _known(self, text: str) -> Any:
        match described := json.loads(text):
            case {"integer": digits}:
                return int(digits)
            case {"dtype": _}:
                return dtype_of(described)
            case {"ellipsis": True}:
                return ...
            case {"library": name} if not self._passing.is_sandboxed:
                return objects.library_member(name)
        raise lacking(f"results such as {described['name']}", _HINT)

    def _array(
        self,
        elements: str,
        block: int | None,
        address: int,
        shape: list[int],
        strides: list[int],
        is_writable: bool,
        badge: int,
    ) -> Array:
        # An axis of one element may have any stride, and NumPy's have 32 bits.
        steps = tuple(stride if abs(stride) < 2**31 else 0 for stride in strides)
        place = _Place(address, tuple(shape), steps, dtype_in(elements), is_writable, badge)
        if place not in self._arrays:
            lent = self._lent(place) if block is None and not place.badge else None
            self._arrays[place] = self._view(place, block) if lent is None else lent
        return self._arrays[place]

    def _lent(self, place: _Place) -> Array | None:
        """The argument that has just these elements."""
        for array, address, _, _ in self._passing.arrays:
            if (address, array.shape, array.dtype) == (place.address, place.shape, place.dtype):
                axes = zip(place.shape, place.strides, array.strides)
                if array.flags.writeable == place.is_writable and all(n < 2 or a == b for n, a, b in axes):
                    return array
        return None

    def _view(self, place: _Place, block: int | None) -> Array:
        owner: object
        if block is None:
            owner = [array for array, _, start, end in self._passing.arrays if start <= place.address <= end]
        else:
            owner = self._blocks.get(block) or self._blocks.setdefault(block, _Block(block))
        if 0 in place.shape or not place.dtype.itemsize:
            return np.empty(place.shape, place.dtype)
        # The interface cannot describe every record.
        view = np.asarray(_Elements(owner, place))
        view = view if place.dtype.names is None else view.view(place.dtype)
        return view.copy("K") if self._passing.is_sandboxed else view
