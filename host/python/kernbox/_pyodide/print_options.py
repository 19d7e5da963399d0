"""Writes NumPy's values under print options other than the defaults, which are all that the loader knows."""

from __future__ import annotations

import json
import math
import re
from typing import Any

import numpy as np

from kernbox._pyodide.bridge import lacking

_OF_FLOATS = {"precision": 8, "floatmode": "maxprec", "suppress": False, "nanstr": "nan", "infstr": "inf", "sign": "-"}
_THRESHOLD, _EDGE = 1000, 3
_DEFAULTS = _OF_FLOATS | {
    "threshold": _THRESHOLD,
    "edgeitems": _EDGE,
    "linewidth": 75,
    "legacy": False,
    "formatter": None,
    "override_repr": None,
}
# An array is made again at its full size, outside any limit of the kernel's memory.
_MOST_ELEMENTS = 1 << 24
_HINT = "call the kernel under NumPy's default print options, or return the value and write it in Python"


def texts_of(described: str) -> str | None:
    """None under the default options. Otherwise JSON: the `str` and the `repr`, or null if they are as usual."""
    options: dict[str, Any] = dict(np.get_printoptions())
    if not (changed := {name for name, usual in _DEFAULTS.items() if options.get(name, usual) != usual}):
        return None
    value = json.loads(described)
    is_array = value["name"] == "numpy.ndarray"
    if value["numbers"] is None:
        if not is_array and value["name"] != "numpy.void":
            changed &= {"legacy"}
        elif is_array and not re.search(r"[<>][fc]\d", value["dtype"]):
            changed -= _OF_FLOATS.keys()
        if changed:
            what = f"an array of {value['dtype']}" if is_array else f"a {value['name']}"
            raise lacking(f"the print option `{min(changed)}` for {what}", _HINT)
        return "null"
    array = _array(np.dtype(value["dtype"]), tuple(map(int, value["shape"])), value["numbers"], options)
    whole = array if is_array else array[()]
    return json.dumps([str(whole), repr(whole)])


def _array(dtype: np.dtype[Any], shape: tuple[int, ...], numbers: list[Any], options: dict[str, Any]) -> Any:
    """Of a long one, a module hands over only the edges."""
    read: Any = {"b": bool, "f": float, "c": lambda parts: complex(*map(float, parts))}.get(dtype.kind, int)
    elements = np.array(list(map(read, numbers)), dtype)
    if (size := math.prod(shape)) == elements.size:
        return elements.reshape(shape)
    if size <= options["threshold"] or options["edgeitems"] > _EDGE or options.get("override_repr"):
        raise lacking(f"writing more than the edges of an array of over {_THRESHOLD:,} elements", _HINT)
    if size > _MOST_ELEMENTS:
        raise lacking(f"print options for an array of over {_MOST_ELEMENTS:,} elements", _HINT)
    edges = [[*range(_EDGE), *range(-_EDGE, 0)] if length > 2 * _EDGE else list(range(length)) for length in shape]
    array = np.zeros(shape, dtype)
    array[np.ix_(*edges)] = elements.reshape(list(map(len, edges)))
    return array
