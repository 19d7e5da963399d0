"""Between kernbox's types and the engine's descriptions of them, which are `Type` in `export/values.mjs`."""

from __future__ import annotations

import functools
import json
from typing import Any

import numpy as np

from kernbox import types
from kernbox._pyodide.bridge import lacking
from kernbox.errors import CompileError

Description = dict[str, Any]


def of_dtype(dtype: np.dtype[Any]) -> Description:
    if dtype.names is not None and dtype.fields is not None:
        fields = [(name, *dtype.fields[name][:2]) for name in dtype.names]
        record = [of_dtype(own.base) | {"name": name, "offset": at, "shape": own.shape} for name, own, at in fields]
        return {"dtype": "record", "itemsize": dtype.itemsize, "record": record}
    if dtype.kind not in "biufcmMSU" or dtype.char in "gG":
        raise CompileError(f"kernels cannot use the dtype {dtype}", "convert it with `astype`", "argument")
    return {"dtype": str(dtype), "itemsize": dtype.itemsize}


def dtype_of(described: Description) -> np.dtype[Any]:
    if (fields := described.get("record")) is None:
        dtype: np.dtype[Any] = np.dtype(described["dtype"])
        return dtype
    formats = [(dtype_of(field), tuple(field["shape"])) for field in fields]
    names, offsets = ([field[key] for field in fields] for key in ("name", "offset"))
    layout: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": described["itemsize"]}
    return np.dtype(layout)  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=256)
def dtype_in(text: str) -> np.dtype[Any]:
    return dtype_of(json.loads(text))


def type_of(described: Description) -> types.Type:
    match described:
        case {"kind": "scalar"}:
            return types.Scalar(described["dtype"], described["python"])
        case {"kind": "array", "rank": rank, "order": order, "writable": writable}:
            return types.Array(types.Scalar(dtype_of(described)), rank, order or "A", not writable)
        case {"kind": "tuple", "items": items}:
            return types.Tuple(map(type_of, items))
        case {"kind": "optional", "inner": inner}:
            return types.Optional(type_of(inner))
        case {"kind": "union", "members": [only]}:
            return type_of(only)
        case {"kind": "union", "members": members}:
            return types.Opaque(" | ".join(repr(type_of(member)) for member in members) or "Never")
        case {"kind": "list" | "set" as kind, "item": item}:
            return (types.ListType if kind == "list" else types.Set)(type_of(item))
        case {"kind": "dict", "item": {"items": [key, value]}}:
            return types.DictType(type_of(key), type_of(value))
        case {"kind": "str" | "bytes" as kind}:
            return types.Text(kind == "str")
        case {"kind": "constant", "value": None} if described.get("name") != "Never":
            return types.none
        case {"kind": "object", "class": "numpy.datetime64" | "numpy.timedelta64", "fields": [_, unit]}:
            return types.Scalar(dtype_of(unit["type"]))
    return types.Opaque(described.get("name") or described.get("class") or described.get("library") or "a constant")


def example_of(ty: types.Type) -> Any:
    """A value of the type, for which a kernel can be compiled without a call."""
    match ty:
        case types.Scalar():
            zero = np.zeros((), ty.dtype)[()]
            return zero.item() if ty.python else zero
        case types.Array():
            shape = (4,) * min(ty.ndim, 2) + (1,) * (ty.ndim - 2)
            array = np.zeros(shape, ty.dtype.dtype, "F" if ty.layout == "F" else "C")
            array.flags.writeable = not ty.readonly
            return array[::2] if ty.layout == "A" else array
        case types.Tuple():
            return tuple(map(example_of, ty.types))
        case types.Optional():
            return example_of(ty.type)
        case types.NoneType():
            return None
        case types.Text():
            return "" if ty.unicode else b""
        case types.Container():
            items = [example_of(types.as_item(each)) for each in ty.types]
            return {items[0]: items[1]} if len(items) == 2 else set(items) if isinstance(ty, types.Set) else items
    raise lacking(f"signatures with {ty}", "leave the signature out, and call the kernel")
