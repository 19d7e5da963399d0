"""Values in the form in which the page shows them. `Value` in playground/src/server/api.ts is the other side."""

from __future__ import annotations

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


def shown(value: object, keep_order: bool = False) -> dict[str, Any]:
    """With `keep_order`, a Fortran array's bytes stay in that order."""
    allowance = _MAX_VALUES

    def show(value: object) -> dict[str, Any]:
        nonlocal allowance
        label = type(value).__name__
        if isinstance(value, np.ndarray):
            return _array("array", value, keep_order)
        if isinstance(value, bool | int | float | complex | np.number | np.bool) and not isinstance(
            value, np.timedelta64
        ):
            # JavaScript has no float16, and a kernel's scalar travels as a float32 too.
            return _array(label, np.asarray(value, np.float32 if label == "float16" else None), False)
        if isinstance(value, bytes):
            return {"kind": "bytes", "label": "bytes", "data": bytes(value)}
        if isinstance(value, str):
            return {"kind": "text", "label": "str", "text": str(value)}
        if isinstance(value, tuple | list):
            items = value[: min(MAX_ITEMS, allowance)]
            allowance -= len(items)
            return {"kind": "group", "label": label, "items": list(map(show, items)), "length": len(value)}
        return {
            "kind": "text",
            "label": "None" if value is None else label,
            "text": _brief.repr(value)[:MAX_CHARACTERS],
        }

    return show(value)


def _array(label: str, array: np.ndarray[Any, Any], keep_order: bool) -> dict[str, Any]:
    order: Any = "F" if keep_order and np.isfortran(array) else "C"
    if not array.dtype.isnative and array.dtype.names is None:
        array = array.astype(array.dtype.newbyteorder("="))
    described = {"kind": "array", "label": label, "dtype": array.dtype.name, "shape": list(array.shape), "order": order}
    if array.dtype.kind not in "biufc":
        described |= {"dtype": str(array.dtype), "text": np.array2string(array, separator=", ")[:MAX_CHARACTERS]}
    return described | {"data": array.tobytes(order)}
