"""Objects with the buffer protocol, as the library's `buffers` has them. Their memory is lent, and never copied."""

from __future__ import annotations

import array
import mmap
from typing import Any

import numpy as np

from kernbox._values.lending import Array, Parts, lend, original_of
from kernbox.errors import CompileError

# The class for any other object with the protocol.
OTHER = "kernbox.foreign buffer"
_FORMATS = frozenset("?bBhHiIlLqQfd")


def _lent(value: Any, code: str) -> Array:
    if code not in _FORMATS:
        message = f"the items of this {type(value).__name__} have the format {code!r}, and not that of a plain number"
        raise CompileError(message, "pass `np.asarray(...)` of it")
    # While the array lives, its view stops the object from being resized or closed.
    return lend(np.asarray(memoryview(value)), value)


def parts_of_array(value: array.array[Any]) -> Parts:
    return "array.array", {"_view": _lent(value, value.typecode), "typecode": value.typecode}


def parts_of_memoryview(value: memoryview) -> Parts:
    return "builtins.memoryview", {"_view": _lent(value, value.format), "format": value.format}


def parts_of_mmap(value: mmap.mmap) -> Parts:
    return "mmap.mmap", {"_view": _lent(value, "B")}


def is_foreign_array(cls: type) -> bool:
    """Whether it is an array of `ctypes` whose items are plain numbers, and whose methods are that module's own."""
    item = getattr(cls, "_type_", None)
    is_plain = cls.__base__ is not None and cls.__base__.__module__ == "_ctypes" and hasattr(cls, "_length_")
    is_number = getattr(item, "__module__", None) == "ctypes" and getattr(item, "_type_", None) in _FORMATS
    return is_plain and is_number and not any(map(callable, (each for each in vars(cls).values() if each is not item)))


def parts_of_foreign_array(value: Any) -> Parts:
    return "ctypes.Array", {"_view": _lent(value, value._type_._type_)}


def is_buffer(value: Any) -> bool:
    try:
        memoryview(value).release()
    except (TypeError, ValueError, BufferError):
        return False
    return True


def parts_of_other(value: Any) -> Parts | None:
    """Only if NumPy's functions take it for the array of its memory, and do not ask it what to do."""
    hooks = ("__array_function__", "__array_ufunc__", "__array_wrap__", "__arrow_c_array__", "__arrow_c_stream__")
    if (
        isinstance(value, bytes | bytearray)
        or any(hasattr(type(value), name) for name in hooks)
        or not is_buffer(value)
    ):
        return None
    return OTHER, {"_view": _lent(value, memoryview(value).format)}


def make_array(view: Array, typecode: str) -> array.array[Any]:
    original = original_of(view)
    return original if isinstance(original, array.array) else array.array(typecode, view.tobytes())


def make_memoryview(view: Array, code: str) -> memoryview:
    original = original_of(view)
    return original if isinstance(original, memoryview) else view.view(code).data


def find_original(view: Array) -> object:
    if (original := original_of(view)) is None:
        raise CompileError(
            "this object cannot leave a sandbox, which has only a copy", "return what the kernel reads from it"
        )
    return original
