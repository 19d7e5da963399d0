"""Takes values apart into the fields of classes of the kernel library, and puts them together again."""

from __future__ import annotations

import array
import datetime
import mmap
from collections.abc import Callable
from typing import Any

import numpy as np

from kernbox._values import buffers, callbacks, columns, frames, times
from kernbox._values.lending import Parts

_PARTS: dict[type, Callable[[Any], Parts]] = {
    array.array: buffers.parts_of_array,
    callbacks.Callback: callbacks.parts_of_callback,
    datetime.date: times.parts_of_date,
    datetime.datetime: times.parts_of_datetime,
    datetime.timedelta: times.parts_of_timedelta,
    memoryview: buffers.parts_of_memoryview,
    mmap.mmap: buffers.parts_of_mmap,
}

# Each takes the fields in their order.
MAKERS: dict[str, Callable[..., object]] = {
    "array.array": buffers.make_array,
    "builtins.memoryview": buffers.make_memoryview,
    "ctypes.Array": buffers.find_original,
    "datetime.date": times.make_date,
    "datetime.datetime": times.make_datetime,
    "datetime.timedelta": times.make_timedelta,
    "mmap.mmap": buffers.find_original,
    buffers.OTHER: buffers.find_original,
    callbacks.CLASS: lambda handle, result: buffers.find_original(handle),
    columns.CLASS: columns.make_column,
    **frames.MAKERS,
}


def take_apart(value: Any, wanted: list[str]) -> Parts | None:
    """Of a table, only the columns are taken that the kernel has asked for."""
    if isinstance(value, frames.Part):
        return value.parts
    if name := frames.class_name(type(value)):
        return name, frames.fields_of(name, value, wanted)
    if parts_of := _PARTS.get(type(value)):
        return parts_of(value)
    if isinstance(value, np.ndarray):
        return columns.parts_of_column(value)
    if buffers.is_foreign_array(type(value)):
        return buffers.parts_of_foreign_array(value)
    # Before the buffer that it may have too, which says nothing of nulls.
    if frames.is_of_other_library(type(value)):
        return frames.parts_of_other(value, wanted)
    return buffers.parts_of_other(value)


def advice_for(value: Any) -> str:
    """What to pass in place of a value that kernels cannot use."""
    cls = type(value)
    ways = [
        (hasattr(cls, "columns"), "pass `.to_numpy()` of each column, or `.to_numpy(float)` of them all"),
        (hasattr(cls, "toarray"), "pass `.toarray()` of it, or the arrays that it is made of"),
        (hasattr(cls, "__array__"), "convert it with `np.asarray(...)` first"),
        (buffers.is_buffer(value), "pass `memoryview(...)` of it"),
        (hasattr(cls, "keys") and hasattr(cls, "__getitem__"), "pass `dict(...)` of it"),
        (hasattr(cls, "__iter__"), "pass `list(...)` of it"),
        (hasattr(cls, "__float__"), "pass `float(...)` of it"),
    ]
    other = "pass numbers, arrays, text, or tuples, lists, dicts and dataclasses of them"
    return next((advice for holds, advice in ways if holds), other)
