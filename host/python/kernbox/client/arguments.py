"""Turns a call's arguments into the members of a request, keeping what a kernel could tell apart."""

from __future__ import annotations

import enum
from collections import Counter, OrderedDict, defaultdict, deque
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from kernbox import _native, typed
from kernbox._resolve import classes, objects
from kernbox._ufuncs import nulls
from kernbox.client.datasets import RemoteDataset
from kernbox.errors import CompileError
from kernbox.protocol import values, wire
from kernbox.protocol.changes import Changes, parts, rebuilt
from kernbox.protocol.values import Tagged
from kernbox.protocol.wire import WireError
from kernbox.sandbox import Writable

Array = np.ndarray[Any, Any]

_HINT = "pass numbers, arrays, text, or tuples, lists, dicts, sets and dataclasses of them"
_OVERLAP_EFFORT = 100_000
_MAX_SHARED_BYTES = 1 << 31


class Arguments:
    """`is_elementwise` says that anything with `__array__` is an array, as it is for a ufunc."""

    def __init__(self, arguments: tuple[Any, ...], keywords: dict[str, Any], is_elementwise: bool) -> None:
        self._is_elementwise = is_elementwise
        self._classes: dict[tuple[str, ...], type] = {}
        self._views: dict[int, Tagged] = {}
        self._buffers: list[Array] = []
        everything = (*arguments, *keywords.values())
        try:
            self.changes = Changes(everything)
            self._find_shared(list(parts(everything)))
            sent = {"arguments": self._convert(list(arguments)), "keywords": self._convert(keywords)}
        except RecursionError:
            raise CompileError("an argument contains itself, or is nested too deeply", _HINT) from None
        # The buffers come first, so that they are known when a view is decoded.
        self.members = {"buffers": [Tagged("buffer", {"value": one}) for one in self._buffers]} | sent

    @property
    def has_writable(self) -> bool:
        return bool(self._writable)

    def instance(self, members: dict[str, Any]) -> object:
        """Decodes a named tuple of the reply. Of this process's own classes it can name only those that were passed."""
        name, fields = wire.member(members, "name", str), tuple(map(str, wire.member(members, "fields", list)))
        if len(items := wire.member(members, "items", list)) != len(fields):
            raise WireError("a named tuple has one item for each field")
        cls: Any = self._classes.get((name, *fields)) or values.named_tuple(name, fields)
        if issubclass(cls, tuple):
            return classes.instantiate(cls, tuple(items))
        # The fields of a dataclass are final, so `__post_init__` must not run on them again.
        instance = object.__new__(cls)
        for field, item in zip(fields, items, strict=True):
            object.__setattr__(instance, field, item)
        return instance

    def _convert(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float, complex, str, bytes, range):
            return value
        if isinstance(value, np.ndarray):
            # This refuses masked arrays and the like.
            objects.category_of(kind)
            return self._views.get(id(value)) or np.asarray(value)
        if kind is Writable:
            if isinstance(value.value, RemoteDataset):
                raise ValueError("a dataset is read-only, so a kernel cannot change it; copy it in the kernel")
            return Tagged("writable", {"value": self._convert(value.value)})
        if kind is RemoteDataset:
            return value._as_argument()
        if isinstance(value, enum.Enum):
            raise CompileError(f"the enum {kind.__name__} cannot be sent to the service", "pass the member's `.value`")
        if isinstance(value, np.random.Generator | np.random.RandomState):
            raise CompileError("a generator cannot be sent to the service", "pass a seed, and make it in the kernel")
        if typed.has_declared_type(value):
            raise CompileError("a declared type cannot be sent to the service", "pass a plain list or dict")
        if classes.describe_class(kind).kind in ("namedtuple", "dataclass"):
            return self._fields(value)
        if kind in (Counter, OrderedDict, defaultdict, deque):
            raise CompileError(f"a {kind.__name__} cannot be sent to the service", "pass a plain list or dict")
        if isinstance(value, tuple | list | dict):
            if kind not in (tuple, list, dict, typed.List, typed.Dict):
                # This refuses a subclass that behaves otherwise.
                _native.type_of(value)
            return rebuilt(value, self._convert)
        is_array_like = hasattr(value, "__array__") or nulls.is_arrow_column(value)
        if self._is_elementwise and is_array_like and not isinstance(value, np.generic | type):
            return nulls.with_nans(value)
        return value

    def _fields(self, value: Any) -> Tagged:
        kind, names = type(value), classes.describe_class(type(value)).names
        items = [getattr(value, name) for name in names]
        if not isinstance(value, tuple) and any(id(part) in self._writable for part, _ in parts(tuple(items))):
            raise CompileError(f"a {kind.__name__} holds an argument that is writable", "pass its fields separately")
        self._classes[kind.__name__, *names] = kind
        members = {"name": kind.__name__, "fields": list(names), "items": self._convert(items)}
        methods = classes.redefined(kind, values.SPECIAL_METHODS)
        return Tagged("namedtuple", members | {"methods": methods} if methods else members)

    def _find_shared(self, found: list[tuple[Any, bool]]) -> None:
        """A change through one argument must show through any other that shares its memory."""
        self._writable = {id(part) for part, is_writable in found if is_writable}
        containers = [id(part) for part, _ in found if id(part) in self._writable and not isinstance(part, np.ndarray)]
        if len(containers) != len(set(containers)):
            raise CompileError("a writable container is passed twice, and the service would see two", "pass it once")
        if not self._writable:
            return
        arrays = sorted((part for part, _ in found if isinstance(part, np.ndarray) and part.size), key=byte_bounds)
        groups: list[list[Array]] = []
        end = 0
        for array in arrays:
            low, high = byte_bounds(array)
            if low >= end:
                groups.append([])
            groups[-1].append(array)
            end = max(end, high)
        for group in groups:
            changing = [index for index, array in enumerate(group) if id(array) in self._writable]
            if any(_overlap(group[one], other) for one in changing for other in group[:one] + group[one + 1 :]):
                self._share(group)

    def _share(self, group: list[Array]) -> None:
        """Sends one buffer with views of it. What lies between their elements is sent as zeros."""
        start = byte_bounds(group[0])[0] // 16 * 16
        if (size := max(byte_bounds(array)[1] for array in group) - start) > _MAX_SHARED_BYTES:
            raise CompileError("arguments that overlap span too much memory to be sent", "pass copies")
        buffer = np.zeros(size, np.uint8)
        for array in group:
            place: Any = {
                "shape": list(array.shape),
                "start": array.ctypes.data - start,
                "strides": list(array.strides),
            }
            if array.dtype.hasobject:
                raise CompileError(f"kernels cannot use the dtype {array.dtype}", _HINT)
            values.copy_elements(np.ndarray(array.shape, array.dtype, buffer, place["start"], array.strides), array)
            self._views[id(array)] = Tagged("view", {"buffer": len(self._buffers), "dtype": array.dtype, **place})
        self._buffers.append(buffer)


def _overlap(first: Array, second: Array) -> bool:
    try:
        return bool(np.shares_memory(first, second, max_work=_OVERLAP_EFFORT))  # type: ignore[arg-type, unused-ignore]
    except np.exceptions.TooHardError:
        return True
