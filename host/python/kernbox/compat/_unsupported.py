"""The parts of Numba that need LLVM, the interpreter, raw memory or a GPU, each with the reason for its refusal."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import MethodType
from typing import Any, NoReturn

from kernbox._unavailable import Inert, Unavailable
from kernbox.errors import CompileError

_OBJECT_MODE = "needs object mode, which kernbox has only for a block"
_NO_LLVM = "write it as a plain function or an `overload`"
_NO_INTERPRETER = "put the Python code in a `with objmode(...)` block of an ordinary kernel"
_NO_C = "write it in Python, or call it outside the kernel and pass the result"


class CudaSupportError(ImportError):
    """There is no device."""


class WrapperAddressProtocol(Unavailable):
    """The base of a library's wrappers around C functions."""

    def __init__(self) -> None:
        pass

    def refusal(self) -> CompileError:
        return CompileError(f"`{type(self).__name__}` is a C function, which WebAssembly cannot call", _NO_C)


class InterpretedFunction(Unavailable):
    """What `jit(forceobj=True)` makes. Its author asked for the interpreter, so Python can call it. No kernel can."""

    __qualname__: str

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        super().__init__(function.__name__, _OBJECT_MODE, _NO_INTERPRETER)
        self.py_func = function

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.py_func(*arguments, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str:
        return self.__qualname__


def _standing_in(reason: str, hint: str) -> Callable[[Any], Unavailable]:
    def replace(function: Any) -> Unavailable:
        stand_in = Unavailable(getattr(function, "__name__", "this function"), reason, hint)
        vars(stand_in).update(py_func=function, __doc__=function.__doc__)
        return stand_in

    return replace


def _decorator(replace: Callable[[Any], Unavailable]) -> Callable[..., Any]:
    """One that works both bare and with arguments."""
    return lambda first=None, *rest, **options: replace(first) if hasattr(first, "__code__") else replace


object_mode_ufunc = _standing_in(_OBJECT_MODE, _NO_INTERPRETER)
device_function = _standing_in("is written for a GPU, and kernbox has no CUDA device", "use the version for the CPU")
intrinsic = _decorator(_standing_in("is an intrinsic, which writes LLVM code, and kernbox has no LLVM", _NO_LLVM))


def llvm_part(name: str) -> Inert:
    return Inert(name, "belongs to Numba's use of LLVM, which kernbox does not have", _NO_LLVM)


def no_device(*arguments: object, **keywords: object) -> NoReturn:
    raise CudaSupportError("kernbox has no CUDA device")


def define_proxy(cls: Any, *description: object) -> None:
    """Declares a `structref` class, which can then be neither made nor used."""
    refused = Unavailable(cls.__name__, "is a structref, which kernbox does not have", "use a `jitclass`")
    cls.__new__ = staticmethod(refused)
    cls._kernbox_unavailable = refused


class _Devices(tuple[()]):
    current = property(no_device)


CUDA: dict[str, Any] = {
    "is_available": lambda: False,
    "detect": lambda: False,
    "list_devices": list,
    "gpus": _Devices(),
    "jit": _decorator(device_function),
    "CudaSupportError": CudaSupportError,
    **dict.fromkeys(
        [
            "current_context",
            "device_array",
            "device_array_like",
            "get_current_device",
            "select_device",
            "stream",
            "synchronize",
            "to_device",
        ],
        no_device,
    ),
}
