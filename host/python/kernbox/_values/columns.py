"""Arrays of Python's strings, as the library's `text/columns.py` has them."""

from __future__ import annotations

import dataclasses
import itertools
import weakref

import numpy as np

from kernbox._values.lending import Array, Parts, is_lent_memory, lend, original_of
from kernbox.errors import CompileError

CLASS = "kernbox.array of strings"
_CODEC = ("utf-32-le", "surrogatepass")


@dataclasses.dataclass
class _Copy:
    """What a column held when it was passed."""

    column: Array
    items: list[str]


_KEYS = itertools.count()
_COPIES: weakref.WeakValueDictionary[int, _Copy] = weakref.WeakValueDictionary()


def is_column_current(key: int, start: int, stop: int) -> bool:
    """Whether these elements, in C order, are still those that the kernel has."""
    copy = _COPIES.get(key)
    return copy is not None and list(map(copy.column.item, range(start, stop))) == copy.items[start:stop]


def parts_of_column(column: Array) -> Parts:
    items = column.ravel().tolist()
    if others := set(map(type, items)) - {str}:
        found = ", ".join(sorted(cls.__name__ for cls in others))
        hint = "convert it with `.astype(float)` or `.astype(str)`; in a column of text, fill the gaps first"
        raise CompileError(
            f"of the dtype {column.dtype}, kernels can use only strings, and this array has {found}", hint
        )
    if type(column) is not np.ndarray or column.ndim == 0:
        raise CompileError(
            "an array of strings must be a plain one, with dimensions", "pass `np.array(..., ndmin=1)` of it"
        )
    if column.dtype.kind == "T" and column.dtype != np.dtypes.StringDType():
        raise CompileError(f"kernels cannot follow the options of {column.dtype}", "pass `.astype(object)` of it")
    bounds = np.fromiter(itertools.accumulate(map(len, items), initial=0), np.int64, len(items) + 1)
    key, copy = next(_KEYS), _Copy(column, items)
    _COPIES[key] = copy
    numbers = lend(np.arange(len(items)).reshape(column.shape), copy)
    numbers.flags.writeable = False
    units = np.frombuffer("".join(items).encode(*_CODEC), np.uint32)
    return CLASS, {
        "_numbers": numbers,
        "_bounds": bounds,
        "_all_units": units,
        "_key": key,
        "_dtype": column.dtype.char,
    }


def size_of_column(numbers: Array, bounds: Array, units: Array, key: int, dtype: str) -> float:
    """At least the bytes that `make_column` needs, whatever the parts say."""
    edges = np.where(bounds < 0, bounds + len(units), bounds).clip(0, len(units))
    return float(4 * np.abs(edges[numbers + 1] - edges[numbers]).sum(dtype=float) + 64 * numbers.size)


def make_column(numbers: Array, bounds: Array, units: Array, key: int, dtype: str) -> Array:
    if isinstance(original := original_of(numbers), _Copy):
        return original.column
    if is_lent_memory(numbers):
        message = "a kernel cannot hand back a view of an array of Python's strings, since it has only a copy of them"
        raise CompileError(message, "return `.copy()` of it")
    used, places = np.unique(numbers, return_inverse=True)
    texts = [
        units[start:end].tobytes().decode(*_CODEC) for start, end in zip(bounds[used], bounds[used + 1], strict=True)
    ]
    return np.array(texts, dtype)[places.reshape(numbers.shape)]
