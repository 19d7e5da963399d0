"""Values in the form in which the page shows them. `Value` in playground/src/answers.ts is the other side."""

from __future__ import annotations

import itertools
import reprlib
from typing import Any

import numpy as np

MAX_ITEMS = 200
MAX_CHARACTERS = 20_000
# A result can nest lists, so all that are shown share one allowance.
_MAX_VALUES = 5_000

_brief = reprlib.Repr()
_brief.maxdict = _brief.maxset = _brief.maxlist = _brief.maxtuple = MAX_ITEMS
_brief.maxstring = _brief.maxother = 1000
_brief.maxlevel = 2


def shown(value: object) -> dict[str, Any]:
    allowance = _MAX_VALUES

    def pair(key: object, value: object) -> dict[str, Any]:
        return {"kind": "group", "label": "tuple", "items": [show(key), show(value)], "length": 2}

    def show(value: object) -> dict[str, Any]:
        nonlocal allowance
        label = type(value).__name__
        if isinstance(value, np.ndarray):
            is_swapped = not value.dtype.isnative and value.dtype.names is None
            return _array("array", value.astype(value.dtype.newbyteorder("=")) if is_swapped else value)
        if isinstance(value, bool | int | float | complex | np.number | np.bool) and not isinstance(
            value, np.timedelta64
        ):
            # JavaScript has no float16, and a kernel's scalar travels as a float32 too.
            return _array(label, np.asarray(value, np.float32 if label == "float16" else None))
        if isinstance(value, bytes):
            return {"kind": "bytes", "label": "bytes", "data": bytes(value)}
        if isinstance(value, str):
            return {"kind": "text", "label": "str", "text": str(value)}
        if isinstance(value, tuple | list | dict | set | frozenset):
            label = "dict" if isinstance(value, dict) else "set" if isinstance(value, set | frozenset) else label
            items = list(
                itertools.islice(value.items() if isinstance(value, dict) else value, min(MAX_ITEMS, allowance))
            )
            allowance -= len(items)
            parts = [pair(*item) for item in items] if isinstance(value, dict) else list(map(show, items))
            return {"kind": "group", "label": label, "items": parts, "length": len(value)}
        return {
            "kind": "text",
            "label": "None" if value is None else label,
            "text": _brief.repr(value)[:MAX_CHARACTERS],
        }

    return show(value)


def _array(label: str, array: np.ndarray[Any, Any]) -> dict[str, Any]:
    dtype = array.dtype.name if array.dtype.isnative else f">{array.dtype.name}"
    described = {"kind": "array", "label": label, "dtype": dtype, "shape": list(array.shape), "order": "C"}
    if array.dtype.kind not in "biufc":
        described |= {"dtype": str(array.dtype), "text": np.array2string(array, separator=", ")[:MAX_CHARACTERS]}
    return described | {"data": array.tobytes()}
