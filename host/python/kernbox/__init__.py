"""Compiles numeric Python to WebAssembly SIMD and runs it on NumPy arrays.

A kernel gives what the undecorated function gives under CPython and NumPy 2, or is refused with the line and the cause.
"""

import importlib
from typing import TYPE_CHECKING, Any

from kernbox import _imports, _system, typed, types
from kernbox._decorators import cfunc, guvectorize, jit, literal_unroll, literally, njit, prange, vectorize
from kernbox._derivatives import grad, hessian, jacobian, jvp, stop_gradient, value_and_grad, vjp
from kernbox._kernel import CFunc, FunctionKernel, Kernel, carray, farray
from kernbox._native import __version__
from kernbox._options import JitOptions
from kernbox._threads import get_num_threads, get_thread_id, set_num_threads
from kernbox._ufuncs import GufuncKernel, UfuncKernel
from kernbox._values.callbacks import callback, objmode
from kernbox.errors import (
    CompileError,
    KernelError,
    KernelWarning,
    MemoryLimitExceeded,
    ServiceError,
    TimeLimitExceeded,
)
from kernbox.types import *  # noqa: F403

if TYPE_CHECKING:
    from kernbox import compat, experimental, extending
    from kernbox._stencils import stencil
    from kernbox.client import connect
    from kernbox.sandbox import Sandbox, writable

__all__ = [
    "CFunc",
    "CompileError",
    "FunctionKernel",
    "GufuncKernel",
    "JitOptions",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "MemoryLimitExceeded",
    "Sandbox",
    "ServiceError",
    "TimeLimitExceeded",
    "UfuncKernel",
    "__version__",
    "callback",
    "carray",
    "cfunc",
    "compat",
    "connect",
    "experimental",
    "extending",
    "farray",
    "get_num_threads",
    "get_thread_id",
    "grad",
    "guvectorize",
    "hessian",
    "jacobian",
    "jit",
    "jvp",
    "literal_unroll",
    "literally",
    "njit",
    "objmode",
    "prange",
    "set_num_threads",
    "stencil",
    "stop_gradient",
    "typed",
    "types",
    "value_and_grad",
    "vectorize",
    "vjp",
    "writable",
]
__all__ += types.__all__

_system.register_at_fork(before=_imports.before_fork)


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext kernbox` calls."""
    from kernbox.notebook import magic

    magic.register(shell)


# Imported on first use, since most programs can do without them.
_LAZY = {
    "Sandbox": "kernbox.sandbox",
    "connect": "kernbox.client",
    "stencil": "kernbox._stencils",
    "writable": "kernbox.sandbox",
}
_LAZY_MODULES = ("compat", "experimental", "extending")

if not TYPE_CHECKING:

    def __getattr__(name):
        if name in _LAZY_MODULES:
            return importlib.import_module(f"kernbox.{name}")
        if name not in _LAZY:
            raise AttributeError(f"module 'kernbox' has no attribute {name!r}")
        return globals().setdefault(name, getattr(importlib.import_module(_LAZY[name]), name))

    def __dir__():
        return sorted({*globals(), *_LAZY, *_LAZY_MODULES})
