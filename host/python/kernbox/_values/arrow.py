"""Reads any object that publishes Arrow's C data interface, in place wherever NumPy has the same layout."""

from __future__ import annotations

import ctypes
import dataclasses
import itertools
import weakref
from collections.abc import Callable, Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_void_p
from typing import Any

import numpy as np

from kernbox._values.lending import Array
from kernbox.errors import CompileError

_NUMBERS = dict(zip("cCsSiIlLefg", "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split(), strict=True))
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}
_DTYPES = {
    **_NUMBERS,
    **{f"ts{code}:": f"M8[{unit}]" for code, unit in _UNITS.items()},
    **{f"tD{code}": f"m8[{unit}]" for code, unit in _UNITS.items()},
    **{"b": "?", "tdD": "M8[D]", "u": "O", "U": "O", "vu": "O"},
}
# By the start of a format, the words for those that are refused.
_KINDS = {"+s": "structs", "+": "lists or other nested values", "d": "decimals", "ts": "times with a zone"}
_KINDS |= {"n": "nothing but nulls", **dict.fromkeys(["z", "Z", "vz", "w"], "binary values")}
# A view of text holds this many bytes itself.
_INLINE = 12
_READ_FIRST = "read it to its end first, as with `pyarrow.table(...)`, and pass that"


class _Schema(ctypes.Structure):
    pass


class _Data(ctypes.Structure):
    pass


_Schema._fields_ = [
    *(("format", c_char_p), ("name", c_char_p), ("metadata", c_void_p), ("flags", c_int64), ("n_children", c_int64)),
    *(("children", POINTER(POINTER(_Schema))), ("dictionary", c_void_p)),
    *(("release", CFUNCTYPE(None, c_void_p)), ("private_data", c_void_p)),
]
_Data._fields_ = [
    *((name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    *(("buffers", POINTER(c_void_p)), ("children", POINTER(POINTER(_Data))), ("dictionary", c_void_p)),
    *(("release", CFUNCTYPE(None, c_void_p)), ("private_data", c_void_p)),
]


class _Stream(ctypes.Structure):
    _fields_ = (
        *((name, CFUNCTYPE(c_int, c_void_p, c_void_p)) for name in ("get_schema", "get_next")),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
        *(("release", CFUNCTYPE(None, c_void_p)), ("private_data", c_void_p)),
    )


_address_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class _Received:
    """A structure that a stream fills, and that we must release. One in a capsule is released with that."""

    def __init__(self, structure: _Schema | _Data) -> None:
        self.structure, self.address = structure, ctypes.addressof(structure)

    def __del__(self) -> None:
        if self.structure.release:
            self.structure.release(self.address)


class _Memory:
    def __init__(self, owner: object, address: int, count: int, dtype: np.dtype[Any]) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "data": (address, True), "shape": (count,), "typestr": dtype.str}


@dataclasses.dataclass(frozen=True)
class Field:
    name: str
    format: str
    # The words for its type, if that changes what the format means.
    meaning: str | None
    children: tuple[Field, ...]


@dataclasses.dataclass
class _Chunk:
    data: _Data
    owner: object
    start: int
    length: int
    # Where the rows of the table around it are null.
    hidden: Array | None = None

    def buffer(self, position: int, dtype: str, start: int, count: int) -> Array:
        item = np.dtype(dtype)
        if count == 0:
            return np.empty(0, item)
        if not (0 <= position < self.data.n_buffers and self.data.buffers[position] and min(start, count) >= 0):
            raise CompileError("this Arrow array lacks a buffer that its type needs", "check what has made it")
        return np.asarray(_Memory(self.owner, self.data.buffers[position] + start * item.itemsize, count, item))

    def _bits(self, position: int) -> Array:
        first, skipped = divmod(self.start, 8)
        packed = self.buffer(position, "u1", first, (skipped + self.length + 7) // 8)
        return np.unpackbits(packed, bitorder="little")[skipped : skipped + self.length].view(np.bool_)

    def nulls(self) -> Array | None:
        # A count of -1 means that nobody has counted.
        if self.data.null_count == 0 or not self.data.buffers[0]:
            return self.hidden
        return ~self._bits(0) if self.hidden is None else ~self._bits(0) | self.hidden

    def child(self, position: int) -> _Chunk:
        data = self.data.children[position].contents
        return _Chunk(data, self.owner, self.start + data.offset, self.length, self.nulls())

    def values(self, code: str, nulls: Array | None) -> Array:
        if code == "b":
            return self._bits(1)
        if _DTYPES[code] == "O":
            places = np.arange(self.length) if nulls is None else np.flatnonzero(~nulls)
            texts = np.full(self.length, "", object)
            texts[places] = self._viewed_texts(places) if code == "vu" else self._texts(code, places)
            return texts
        values = self.buffer(1, "i4" if code == "tdD" else _DTYPES[code], self.start, self.length)
        values = values.astype(_DTYPES[code], copy=False)
        return (
            np.where(nulls, np.array("NaT", values.dtype), values) if nulls is not None and code[0] == "t" else values
        )

    def _texts(self, code: str, places: Array) -> list[str]:
        bounds = self.buffer(1, "i4" if code == "u" else "i8", self.start, self.length + 1)
        data = self.buffer(2, "u1", int(bounds[0]), int(bounds[-1] - bounds[0])).tobytes()
        starts, ends = ((each[places] - bounds[0]).tolist() for each in (bounds, bounds[1:]))
        return [data[start:end].decode() for start, end in zip(starts, ends, strict=True)]

    def _viewed_texts(self, places: Array) -> list[str]:
        """A view is a length, and then the text, or its first bytes with the number of a buffer and a place in that."""
        views = self.buffer(1, "i4", 4 * self.start, 4 * self.length).reshape(-1, 4)[places]
        sizes = self.buffer(self.data.n_buffers - 1, "i8", 0, self.data.n_buffers - 3).tolist()
        buffers, own = [self.buffer(2 + at, "u1", 0, size).data for at, size in enumerate(sizes)], views.tobytes()
        return [
            str(own[at : at + size] if size <= _INLINE else buffers[buffer][start : start + size], "utf-8")
            for at, (size, _, buffer, start) in zip(itertools.count(4, 16), views.tolist())
        ]


@dataclasses.dataclass
class Contents:
    """A column, or a table if its items are structs."""

    field: Field
    chunks: Sequence[_Chunk]

    def __len__(self) -> int:
        return sum(chunk.length for chunk in self.chunks)

    @property
    def is_table(self) -> bool:
        return self.field.format == "+s" and self.field.meaning is None

    def child(self, position: int) -> Contents:
        return Contents(self.field.children[position], [chunk.child(position) for chunk in self.chunks])

    def refused_type(self) -> str | None:
        """The words for its type, if kernels cannot use that."""
        code = self.field.format
        kinds = (words for start, words in _KINDS.items() if code.startswith(start))
        return self.field.meaning or (None if code in _DTYPES else next(kinds, f"Arrow's format {code!r}"))

    def column(self) -> tuple[Array, Array | None]:
        """The values, and where they are null if any is. Under a null, a time is NaT and text is empty."""
        masks = [chunk.nulls() for chunk in self.chunks]
        parts = [chunk.values(self.field.format, mask) for chunk, mask in zip(self.chunks, masks, strict=True)]
        values = _joined(parts) if parts else np.empty(0, _DTYPES[self.field.format])
        if not any(mask is not None and mask.any() for mask in masks):
            return values, None
        return values, _joined(
            [np.zeros(len(part), bool) if mask is None else mask for part, mask in zip(parts, masks)]
        )


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _extension_name(address: int | None) -> str | None:
    """The metadata is a count of pairs, and each key and value after its length."""
    texts: list[bytes] = []
    if address:
        count, address = ctypes.c_int32.from_address(address).value, address + 4
        for _ in range(2 * count):
            texts.append(ctypes.string_at(address + 4, ctypes.c_int32.from_address(address).value))
            address += 4 + len(texts[-1])
    name = dict(zip(texts[::2], texts[1::2], strict=True)).get(b"ARROW:extension:name")
    return name.decode(errors="replace") if name else None


def _field(schema: _Schema, is_outermost: bool = True) -> Field:
    count = schema.n_children if is_outermost else 0
    children = tuple(_field(schema.children[position].contents, False) for position in range(count))
    meaning = "categories" if schema.dictionary else _extension_name(schema.metadata)
    return Field((schema.name or b"").decode(), schema.format.decode(), meaning, children)


def _chunks(data: _Data, owner: object) -> list[_Chunk]:
    return [_Chunk(data, owner, data.offset, data.length)] if data.length > 0 else []


def _read_stream(capsule: object) -> Contents:
    address = _address_in(capsule, b"arrow_array_stream")
    stream = _Stream.from_address(address)
    if not stream.release:
        raise CompileError("this Arrow stream has been read already", _READ_FIRST)

    def fetch(getter: Callable[[int, int], int], structure: Any) -> _Received:
        received = _Received(structure)
        if code := getter(address, received.address):
            cause = (stream.get_last_error(address) or b"no cause was given").decode(errors="replace")
            raise OSError(code, f"an Arrow stream failed: {cause}")
        return received

    schema, chunks = _Schema(), []
    received = fetch(stream.get_schema, schema)
    field = _field(schema)
    while (received := fetch(stream.get_next, data := _Data())).structure.release:
        chunks += _chunks(data, received)
    return Contents(field, chunks)


# A kernel's arguments are read again for each column that it turns out to name, but a stream may give its rows only
# once. By the identity of one that has given some: those, if it is an iterator.
_GIVEN: dict[int, Contents | None] = {}


def _read_once(source: Any) -> Contents:
    key = id(source)
    if (kept := _GIVEN.get(key)) is not None:
        return kept
    if key not in _GIVEN:
        try:
            weakref.finalize(source, _GIVEN.pop, key, None).atexit = False
        except TypeError:
            raise CompileError(f"a {type(source).__name__} may give its rows only once", _READ_FIRST) from None
    contents = _read_stream(source.__arrow_c_stream__())
    if key in _GIVEN and not contents.chunks:
        raise CompileError(f"this {type(source).__name__} has given its rows already", _READ_FIRST)
    if contents.chunks:
        _GIVEN[key] = contents if hasattr(type(source), "__next__") else None
    return contents


def is_published_by(cls: type) -> bool:
    return hasattr(cls, "__arrow_c_array__") or hasattr(cls, "__arrow_c_stream__")


def read(source: Any) -> Contents:
    cls = type(source)
    # An object that has both may refuse to be one array, for having several chunks.
    if hasattr(cls, "__arrow_c_stream__"):
        is_lasting = hasattr(cls, "__len__") or hasattr(cls, "__arrow_c_array__")
        return _read_stream(source.__arrow_c_stream__()) if is_lasting else _read_once(source)
    schema, array = source.__arrow_c_array__()
    field = _field(_Schema.from_address(_address_in(schema, b"arrow_schema")))
    return Contents(field, _chunks(_Data.from_address(_address_in(array, b"arrow_array")), array))
