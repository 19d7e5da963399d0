"""Takes a call's values apart, each into its type as JSON and the data that `crossing.mjs` reads."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from kernbox import types
from kernbox._pyodide import generators
from kernbox._pyodide.bridge import lacking
from kernbox._pyodide.descriptions import of_dtype
from kernbox._resolve import objects
from kernbox.errors import CompileError
from kernbox.sandbox import Writable

Array = np.ndarray[Any, Any]
Part = tuple[str, Any]

_MAX_NESTING = 32
# JavaScript would take these for one character.
_SURROGATE_PAIR = re.compile(r"[\ud800-\udbff][\udc00-\udfff]")
_NONE, _STR, _BYTES = '{"kind":"constant","value":null}', '{"kind":"str"}', '{"kind":"bytes"}'


class Known(str):
    """The type of an argument that is known while compiling, and so has no data."""


@functools.cache
def _scalar_type(dtype: np.dtype[Any], is_python: bool = False) -> str:
    return json.dumps({"kind": "scalar", "python": is_python, **of_dtype(dtype)})


_BOOL, _INT, _FLOAT, _COMPLEX = (_scalar_type(np.dtype(name), True) for name in ("?", "i8", "f8", "c16"))


@functools.lru_cache(maxsize=1024)
def _array_type(dtype: np.dtype[Any], rank: int, order: str | None, is_writable: bool) -> str:
    return json.dumps({"kind": "array", "rank": rank, "order": order, "writable": is_writable, **of_dtype(dtype)})


def _tuple_type(items: Iterable[str]) -> str:
    return f'{{"kind":"tuple","items":[{",".join(items)}]}}'


def _library_type(name: str) -> str:
    return json.dumps({"kind": "known", "library": name})


def _object(name: str, **fields: Part) -> Part:
    listed = ",".join(f'{{"name":"{field}","type":{ty}}}' for field, (ty, _) in fields.items())
    return f'{{"kind":"object","class":"{name}","fields":[{listed}]}}', [data for _, data in fields.values()]


def generator_type(name: str) -> str:
    """That of a global stream, which is described before it is known whether a kernel draws from it."""
    state = _array_type(np.dtype(np.uint64), 1, "C", True)
    return _object(name, _state=(state, None), _output=(_library_type("numpy.uint32"), None))[0]


class Passing:
    """The values of one call. In a sandbox they are read-only, unless they are marked with `writable`."""

    def __init__(self, is_sandboxed: bool = False) -> None:
        self.is_sandboxed = is_sandboxed
        # Each with the address of its first element, and the start and the end of its bytes.
        self.arrays: list[tuple[Array, int, int, int]] = []
        self.containers: list[Any] = []
        self.generators: list[tuple[Any, Array]] = []
        self._seen: dict[int, Part] = {}

    def part(self, value: Any, is_writable: bool = False, depth: int = 0) -> Part:
        cls = type(value)
        if cls is float:
            return _FLOAT, value
        if cls is int:
            if not -(2**63) <= value < 2**63:
                raise OverflowError("this int does not fit in 64 bits")
            return _INT, value
        if cls is np.ndarray:
            return self._array(value, is_writable or not self.is_sandboxed)
        if (cls is str or cls is np.str_) and _SURROGATE_PAIR.search(value):
            raise lacking("text with a pair of surrogates", "pass the character that they stand for")
        if cls is np.str_:
            return _STR, list(map(ord, value))
        if cls is bool or cls is str or value is None:
            return _BOOL if cls is bool else _STR if cls is str else _NONE, value
        if cls is complex:
            return _COMPLEX, [value.real, value.imag]
        if cls is bytes or cls is np.bytes_:
            return _BYTES, [list(value), cls is np.bytes_]
        if cls is Known:
            return str(value), None
        if depth > _MAX_NESTING:
            raise CompileError("an argument contains itself, or is nested too deeply", "pass a flatter one", "argument")
        if cls is Writable:
            return self.part(value.value, True, depth + 1)
        if cls is tuple:
            parts = [self.part(item, is_writable, depth + 1) for item in value]
            return _tuple_type(ty for ty, _ in parts), [data for _, data in parts]
        if cls in (list, dict, set):
            return self._once(value, lambda: self._container(value, is_writable, depth + 1))
        if name := generators.class_name(value):
            if self.is_sandboxed and not is_writable:
                hint = "pass `kb.writable(...)` of it, or make it inside the kernel"
                raise CompileError("drawing changes a generator, and this one is read-only", hint)
            return self._once(value, lambda: self._drawn_from(value, name))
        return self._other(value)

    def has_twin_arrays(self) -> bool:
        """Whether two are different objects with the same elements."""
        first: dict[object, Array] = {}
        places = (
            ((address, array.shape, array.dtype, end - start), array) for array, address, start, end in self.arrays
        )
        return any(first.setdefault(place, array) is not array for place, array in places)

    def _once(self, value: object, make: Callable[[], Part]) -> Part:
        if id(value) not in self._seen:
            self._seen[id(value)] = make()
        return self._seen[id(value)]

    def _array(self, array: Array, may_change: bool) -> Part:
        flags, address = array.flags, array.__array_interface__["data"][0]
        order = "C" if flags.c_contiguous else "F" if flags.f_contiguous else None
        start, length = address, array.nbytes
        data: list[Any] = [start, length, array.shape]
        if order is None:
            reaches = [(size - 1) * stride for size, stride in zip(array.shape, array.strides)]
            start, length = address + sum(min(reach, 0) for reach in reaches), sum(map(abs, reaches)) + array.itemsize
            data = [start, length, array.shape, array.strides, address - start]
        self.arrays.append((array, address, start, start + length))
        return _array_type(array.dtype, array.ndim, order, may_change and flags.writeable), data

    def _container(self, value: Any, is_writable: bool, depth: int) -> Part:
        def column(items: Iterable[Any]) -> tuple[str, list[Any]]:
            members: dict[str, int] = {}
            parts = (self.part(item, is_writable, depth) for item in items)
            tagged = [(members.setdefault(ty, len(members)), data) for ty, data in parts]
            return f'{{"kind":"union","members":[{",".join(members)}]}}', tagged

        item, rows = column(value)
        if isinstance(value, dict):
            held, values = column(value.values())
            item, rows = _tuple_type([item, held]), list(zip(rows, values))
        self.containers.append(value)
        return f'{{"kind":"{type(value).__name__}","item":{item}}}', [len(self.containers) - 1, rows]

    def _drawn_from(self, generator: Any, name: str) -> Part:
        words = generators.words_of(generator)
        self.generators.append((generator, words))
        output = _library_type("numpy.uint32" if generators.is_narrow(words) else "numpy.uint64")
        fields = {"_state": self._array(words, True), "_output": (output, None)}
        if name.endswith("Generator"):
            fields["_layers"] = self._array(generators.ziggurat_layers(), False)
        return _object(name, **fields)

    def _other(self, value: Any) -> Part:
        if isinstance(value, np.datetime64 | np.timedelta64):
            count = self._other(value.view(np.int64))
            return _object(f"numpy.{type(value).__name__}", _count=count, dtype=self._other(value.dtype))
        if isinstance(value, np.number | np.bool):
            return _scalar_type(value.dtype), self.part(value.item())[1] if value.dtype.kind == "c" else value.item()
        if isinstance(value, np.dtype):
            return json.dumps({"kind": "known", **of_dtype(value)}), None
        if isinstance(value, types.Scalar):
            return self._other(value.dtype.type)
        if name := objects.library_name(value):
            return _library_type(name), None
        if isinstance(value, np.ndarray):
            # This has a better word for masked arrays and the like.
            objects.category_of(type(value))
            raise lacking(f"arguments of the subclass {type(value).__name__}", "pass `np.asarray(...)` of it")
        hint = "pass arrays, numbers, text, random generators, or plain tuples, lists, dicts and sets of them"
        raise lacking(f"arguments of the class {type(value).__name__}", hint)
