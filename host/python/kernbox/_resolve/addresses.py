"""C functions that libraries fetch by address from `scipy.special.cython_special`. A kernel calls ours instead."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

_TYPES = {
    "double": np.float64,
    "float": np.float32,
    "long": np.int64,
    "Py_ssize_t": np.int64,
    "__pyx_t_double_complex": np.complex128,
}


def capsule_contents(capsule: object) -> tuple[int, str]:
    """The address of a function that Cython exports, and its C signature."""
    import ctypes

    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name), name.decode()


def is_function_pointer(cls: type) -> bool:
    """Whether it is a function of `ctypes`, or follows Numba's protocol for wrapping an address."""
    return hasattr(cls, "__wrapper_address__") or any(base.__name__ == "CFuncPtr" for base in cls.__mro__)


def function_at(pointer: Any) -> Callable[..., Any] | None:
    """A function that does in a kernel what the one at this address does, if that is known."""
    module = sys.modules.get("scipy.special.cython_special")
    if module is None or not is_function_pointer(type(pointer)):
        return None
    if hasattr(pointer, "__wrapper_address__"):
        return _function_at(module, pointer.__wrapper_address__())
    import ctypes

    return _function_at(module, ctypes.cast(pointer, ctypes.c_void_p).value)


@functools.cache
def _exports(module: ModuleType) -> dict[int, tuple[str, str]]:
    found = ((name, *capsule_contents(capsule)) for name, capsule in module.__pyx_capi__.items())
    return {address: (re.sub(r"^__pyx_fuse_[\d_]+", "", name), signature) for name, address, signature in found}


@functools.cache
def _function_at(module: ModuleType, address: int) -> Callable[..., Any] | None:
    name, signature = _exports(module).get(address, ("", ""))
    target = getattr(sys.modules["scipy.special"], name, None)
    # Cython adds a last parameter, which callers pass or leave out as they please.
    match = re.fullmatch(r"(\w+) \((.*), int __pyx_skip_dispatch\)", signature)
    spelled = [match[1], *match[2].split(", ")] if match else [""]
    if not isinstance(target, np.ufunc) or not set(spelled) <= set(_TYPES):
        return None
    result, parameters = _TYPES[spelled[0]], tuple(_TYPES[each] for each in spelled[1:])

    def special(*arguments: Any) -> Any:
        return result(target(*tuple(parameters[place](arguments[place]) for place in tuple(range(len(parameters))))))

    return special
