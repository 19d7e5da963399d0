"""Python values as JSON and raw bytes. Decoding trusts nothing, and builds only the types that are named here.

None, bools, ints, finite floats, strings, lists and most dicts are plain JSON. Any other value is an object whose
`type` member says what it is.
"""

from __future__ import annotations

import collections
import dataclasses
import functools
import math
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

import numpy as np

from kernbox.protocol.dtypes import describe_dtype, read_dtype, read_shape
from kernbox.protocol.wire import Bytes, Reader, UnsupportedValue, WireError, Writer, member, read_count

MAX_DEPTH = 40
_MAX_TUPLE_FIELDS = 1024
# Where NumPy keeps the classes of what `eigh`, `unique_counts` and the like return.
_NUMPY_RESULTS = ("numpy.linalg._linalg", "numpy.lib._arraysetops_impl")
# Numbers can be chosen so that their hashes collide, which makes a dict quadratic; 64-bit ones hardly can.
_INTEGERS = range(-(2**63), 2**64)
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_ITEM_ACCESS = ("__getitem__", "__len__", "__iter__")
# Those for which a named tuple has an answer of its own.
SPECIAL_METHODS = (
    *_ITEM_ACCESS,
    *(f"__{name}__" for name in ("add", "radd", "iadd", "mul", "rmul", "imul", "bool", "contains", "hash", "reversed")),
    *(f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge")),
)


@dataclasses.dataclass(frozen=True)
class Tagged:
    """A value of a type that the two sides of one route agree on."""

    type: str
    members: dict[str, Any]


def encode(value: object, media_type: str, max_data: int = 1 << 63) -> bytes:
    encoder = _Encoder(Writer(media_type, max_data))
    return encoder.writer.finish(encoder.value(value, 0))


def decode(message: Bytes, media_type: str, tags: Mapping[str, Callable[[dict[str, Any]], object]] = {}) -> Any:
    """`tags` builds the `Tagged` values that are expected. Arrays are copies, which the caller owns."""
    reader = Reader(message, media_type)
    return _Decoder(reader, tags).value(reader.document, 0)


@dataclasses.dataclass
class _Encoder:
    writer: Writer

    def value(self, value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise UnsupportedValue(f"a value is nested more than {MAX_DEPTH} deep")
        each: Callable[[Iterable[Any]], list[Any]] = lambda items: [self.value(item, depth + 1) for item in items]
        kind = type(value)
        if value is None or kind is bool or kind is str:
            return value
        if kind is int:
            if value not in _INTEGERS:
                raise OverflowError("an int does not fit in 64 bits")
            return value
        if kind is float:
            return value if math.isfinite(value) else {"type": "float", "value": str(value)}
        if kind is list:
            return each(value)
        if kind is dict:
            if all(type(key) is str and key != "type" for key in value):
                return dict(zip(value, each(value.values())))
            return {"type": "dict", "items": [each(pair) for pair in value.items()]}
        if kind is np.ndarray:
            return {"type": "array", **self._array(value)}
        if isinstance(value, np.generic):
            return {"type": "scalar", **self._array(np.asarray(value))}
        if kind in _COLLECTIONS.values():
            return {"type": kind.__name__, "items": each(value)}
        if kind is complex:
            return {"type": "complex", **dict(zip(("real", "imag"), each((value.real, value.imag))))}
        if kind is bytes or kind is bytearray:
            return {"type": kind.__name__, "size": len(value), **self.writer.add(memoryview(value))}
        if kind is range or kind is slice:
            return {"type": kind.__name__, "items": each((value.start, value.stop, value.step))}
        if isinstance(value, np.dtype):
            return {"type": "dtype", "dtype": describe_dtype(value)}
        if isinstance(value, type) and issubclass(value, np.number | np.bool):
            return {"type": "scalar_type", "dtype": describe_dtype(np.dtype(value))}
        if kind is Tagged:
            return {"type": value.type, **dict(zip(value.members, each(value.members.values())))}
        fields = getattr(kind, "_fields", None)
        if fields is not None and (isinstance(value, tuple) or dataclasses.is_dataclass(kind)):
            items = value if isinstance(value, tuple) else (getattr(value, field) for field in fields)
            return {"type": "namedtuple", "name": kind.__name__, "fields": list(fields), "items": each(items)}
        raise UnsupportedValue(f"a value of type {kind.__name__} cannot be sent to or from the service")

    def _array(self, array: np.ndarray[Any, Any]) -> dict[str, Any]:
        self.writer.reserve(array.nbytes)
        members = {"dtype": describe_dtype(array.dtype), "shape": list(array.shape)}
        if array.flags.f_contiguous and not array.flags.c_contiguous:
            members["order"], array = "F", array.T
        if array.dtype.names is not None:
            # The bytes between fields may belong to fields that this view leaves out.
            array, records = np.zeros(array.shape, array.dtype), array
            copy_elements(array, records)
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data if array.nbytes else memoryview(b"")
        return members | self.writer.add(data)


def copy_elements(target: np.ndarray[Any, Any], source: np.ndarray[Any, Any]) -> None:
    """Leaves alone the bytes between the fields of a record."""
    if source.dtype.names is None:
        target[...] = source
    for name in source.dtype.names or ():
        copy_elements(target[name], source[name])


@dataclasses.dataclass
class _Decoder:
    reader: Reader
    tags: Mapping[str, Callable[[dict[str, Any]], object]]

    def value(self, node: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise WireError(f"a value is nested more than {MAX_DEPTH} deep")
        if type(node) is list:
            return [self.value(item, depth + 1) for item in node]
        if type(node) is int and node not in _INTEGERS:
            raise WireError("an integer does not fit in 64 bits")
        if type(node) is not dict:
            return node
        if "type" not in node:
            return self._members(node, depth)
        try:
            if build := self.tags.get(member(node, "type", str)):
                return build(self._members(node, depth))
            return self._tagged(node, depth)
        except WireError:
            raise
        except (ValueError, TypeError, OverflowError, SyntaxError) as error:
            # What a constructor refuses: an unhashable key, a dtype that does not exist, a field's name.
            raise WireError(f"a value of type `{node['type']}` is malformed: {error}") from None

    def _members(self, node: dict[str, Any], depth: int) -> dict[str, Any]:
        return {key: self.value(item, depth + 1) for key, item in node.items()}

    def _tagged(self, node: dict[str, Any], depth: int) -> object:
        items: Callable[[], list[Any]] = lambda: self.value(member(node, "items", list), depth)
        match tag := node["type"]:
            case "array":
                return self._array(node)
            case "scalar":
                return self._array({**node, "shape": []})[()]
            case "tuple" | "set" | "frozenset":
                return _COLLECTIONS[tag](items())
            case "dict":
                pairs = member(node, "items", list)
                if not all(type(pair) is list and len(pair) == 2 for pair in pairs):
                    raise WireError("each item of a `dict` is a list of a key and a value")
                return dict(self.value(pair, depth) for pair in pairs)
            case "float" if node.get("value") in ("nan", "inf", "-inf"):
                return float(node["value"])
            case "float":
                raise WireError('the `value` of a `float` is "nan", "inf" or "-inf"')
            case "complex":
                parts = self.value([node.get("real"), node.get("imag")], depth)
                if not all(type(part) in (int, float) for part in parts):
                    raise WireError("a `complex` needs the numbers `real` and `imag`")
                return complex(*parts)
            case "bytes" | "bytearray":
                data = self.reader.take(node, read_count(node.get("size"), "size"))
                return bytes(data) if tag == "bytes" else bytearray(data)
            case "range":
                return range(*items())
            case "slice":
                return slice(*items())
            case "dtype":
                return read_dtype(node.get("dtype"))
            case "scalar_type":
                return read_dtype(member(node, "dtype", str)).type
            case "namedtuple":
                listed = member(node, "methods", list) if "methods" in node else ()
                methods = tuple(name for name in SPECIAL_METHODS if name in listed)
                cls = named_tuple(member(node, "name", str), tuple(member(node, "fields", list)), methods)
                return cls(*items())
        raise WireError(f"{tag[:40]!r} is not a type of value")

    def _array(self, node: dict[str, Any]) -> np.ndarray[Any, Any]:
        dtype, shape = read_dtype(node.get("dtype")), read_shape(node)
        if dtype.subdtype or not dtype.itemsize:
            raise WireError(f"an array cannot have the dtype {dtype}")
        if (order := node.get("order", "C")) not in ("C", "F"):
            raise WireError('the `order` of an array is "C" or "F"')
        data = self.reader.take(node, math.prod(shape) * dtype.itemsize)
        return np.ndarray(shape, dtype, data, order=order).copy(order)


def view_of(buffers: list[Any], members: Mapping[str, Any]) -> np.ndarray[Any, Any]:
    """An array on the bytes of one of the `buffers` of a request, which other arrays may share."""
    index, dtype, shape = read_count(members.get("buffer"), "buffer"), members.get("dtype"), read_shape(members)
    start, strides = read_count(members.get("start"), "start"), member(members, "strides", list)
    if index >= len(buffers) or type(buffer := buffers[index]) is not np.ndarray or not buffer.flags.c_contiguous:
        raise WireError("the `buffer` of a `view` is the index of an earlier `buffer` whose `value` is an array")
    if not isinstance(dtype, np.dtype) or dtype.subdtype or not dtype.itemsize or 0 in shape:
        raise WireError("a `view` has at least one element, and a `dtype` that is a value of the type `dtype`")
    if len(strides) != len(shape) or not all(type(stride) is int and abs(stride) < 2**63 for stride in strides):
        raise WireError("a `view` has an integer in `strides` for each dimension")
    # NumPy's own check could overflow.
    reaches = [stride * (length - 1) for stride, length in zip(strides, shape)]
    low, high = (start + sum(extreme(reach, 0) for reach in reaches) for extreme in (min, max))
    if low < 0 or high + dtype.itemsize > buffer.nbytes or math.prod(shape) * dtype.itemsize > 2**32:
        raise WireError("a `view` reaches outside its buffer, or has more than 4 GiB of elements")
    return np.ndarray(shape, dtype, buffer.reshape(-1).view(np.uint8), start, strides)


@functools.lru_cache(maxsize=256)
def named_tuple(name: str, fields: tuple[str, ...], methods: tuple[str, ...] = ()) -> Any:
    """NumPy's class if it has this one, or else a new class. Cached, since a kernel is compiled anew for each."""
    if len(fields) > _MAX_TUPLE_FIELDS or not all(type(field) is str for field in fields):
        raise WireError(f"a named tuple has at most {_MAX_TUPLE_FIELDS} `fields`, which are strings")
    for module in filter(None, map(sys.modules.get, () if methods else _NUMPY_RESULTS)):
        known = vars(module).get(name)
        if isinstance(known, type) and issubclass(known, tuple) and getattr(known, "_fields", None) == fields:
            return known
    cls = cast(Any, collections.namedtuple)(name, fields, rename=True)
    if not methods:
        return cls
    # The compiler sees that these are the class's own, and so does not put a tuple's in their place.
    namespace: dict[str, Any] = dict.fromkeys(methods, _stayed_behind)
    if set(methods) & set(_ITEM_ACCESS):
        # A tuple with these is refused as an argument, even if only its fields are read.
        return dataclasses.make_dataclass(name, cls._fields, namespace=namespace | {"_fields": cls._fields})
    return type(name, (cls,), namespace)


def _stayed_behind(*operands: object) -> object:
    return NotImplemented
