"""The dtypes and shapes of arrays as JSON. Reading trusts nothing, and gives NumPy no text that it would evaluate."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from kernbox.protocol.wire import UnsupportedValue, WireError, member, read_count

# More than the header of a dataset has room for.
MAX_FIELDS = 1 << 17
_MAX_DIMENSIONS = 64
_SIMPLE_DTYPE = re.compile(r"[<>|]?(?:[biufcSUV][1-9][0-9]{0,8}|[Mm]8(?:\[[0-9]{0,9}[A-Za-z]{1,2}\])?)")
_ZERO_UNIT = re.compile(r"\[0+[A-Za-z]")


def describe_dtype(dtype: np.dtype[Any]) -> Any:
    if dtype.hasobject:
        raise UnsupportedValue(f"an array of {dtype} holds references, which cannot be sent to or from the service")
    if dtype.subdtype:
        return {"base": describe_dtype(dtype.base), "shape": list(dtype.shape)}
    if dtype.names is None or dtype.fields is None:
        return dtype.str
    fields = [[name, describe_dtype(dtype.fields[name][0]), dtype.fields[name][1]] for name in dtype.names]
    titles = [(*dtype.fields[name], None)[2] for name in dtype.names]
    has_titles = any(title is not None for title in titles)
    return {"fields": fields, "itemsize": dtype.itemsize} | ({"titles": titles} if has_titles else {})


def read_shape(node: Mapping[str, Any]) -> tuple[int, ...]:
    if len(shape := member(node, "shape", list)) > _MAX_DIMENSIONS:
        raise WireError(f"an array has at most {_MAX_DIMENSIONS} dimensions")
    return tuple(read_count(length, "shape") for length in shape)


def read_dtype(node: Any, depth: int = 0) -> np.dtype[Any]:
    dtype: np.dtype[Any]
    if type(node) is str and _SIMPLE_DTYPE.fullmatch(node):
        # Older NumPy accepts a unit such as `0s`, and later divides by it.
        if _ZERO_UNIT.search(node):
            raise WireError("a unit of time cannot be zero")
        dtype = np.dtype(node)
        # Older NumPy lets the size of a long text overflow.
        if dtype.kind == "U" and dtype.itemsize != 4 * int(node.partition("U")[2]):
            raise WireError(f"the dtype {node} is too large")
        return dtype
    if type(node) is not dict or depth > 8:
        raise WireError('a `dtype` is a string such as "<f8", or describes records nested at most 8 deep')
    if "base" in node:
        dtype = np.dtype((read_dtype(node["base"], depth + 1), read_shape(node)))
        return dtype
    fields = member(node, "fields", list)
    if not 0 < len(fields) <= MAX_FIELDS or not all(type(field) is list and len(field) == 3 for field in fields):
        raise WireError(f"a record has from 1 to {MAX_FIELDS} `fields`, each a name, a dtype and an offset")
    layout: Any = {
        "names": [name for name, _, _ in fields],
        "formats": [read_dtype(inner, depth + 1) for _, inner, _ in fields],
        "offsets": [read_count(offset, "offset") for _, _, offset in fields],
        "itemsize": read_count(node.get("itemsize"), "itemsize"),
    }
    if "titles" in node:
        layout["titles"] = [None if title is None else str(title) for title in member(node, "titles", list)]
        if len(layout["titles"]) != len(fields):
            raise WireError("a record with `titles` has one for each field")
    if any(offset + inner.itemsize > layout["itemsize"] for offset, inner in zip(layout["offsets"], layout["formats"])):
        raise WireError("a field reaches past the end of its record")
    record: np.dtype[Any] = np.dtype(layout)
    return record


def can_travel(dtype: np.dtype[Any]) -> bool:
    """A dataset's need not, as when its records nest very deeply."""
    try:
        read_dtype(describe_dtype(dtype))
    except (UnsupportedValue, WireError):
        return False
    return True
