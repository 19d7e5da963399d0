"""Compiles numeric Python to WebAssembly SIMD and runs it on NumPy arrays.

A kernel gives what the undecorated function gives under CPython and NumPy 2, or is refused with the line and the cause.
"""

from typing import TYPE_CHECKING, Any

from kernbox import typed, types
from kernbox._decorators import guvectorize, jit, njit, prange, vectorize
from kernbox._kernel import FunctionKernel, Kernel
from kernbox._native import __version__
from kernbox._threads import get_num_threads, get_thread_id, set_num_threads
from kernbox._ufuncs import GufuncKernel, UfuncKernel
from kernbox.errors import (
    CompileError,
    KernelError,
    KernelWarning,
    MemoryLimitExceeded,
    ServiceError,
    TimeLimitExceeded,
)
from kernbox.sandbox import Sandbox, writable
from kernbox.types import *  # noqa: F403

if TYPE_CHECKING:
    from kernbox.client import connect

__all__ = [
    "CompileError",
    "FunctionKernel",
    "GufuncKernel",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "MemoryLimitExceeded",
    "Sandbox",
    "ServiceError",
    "TimeLimitExceeded",
    "UfuncKernel",
    "__version__",
    "connect",
    "get_num_threads",
    "get_thread_id",
    "guvectorize",
    "jit",
    "njit",
    "prange",
    "set_num_threads",
    "typed",
    "types",
    "vectorize",
    "writable",
]
__all__ += types.__all__


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext kernbox` calls."""
    from kernbox import notebook

    notebook.register(shell)


if not TYPE_CHECKING:

    def __getattr__(name):
        # The client brings in HTTP and TLS, which most programs can do without.
        if name == "connect":
            from kernbox.client import connect

            return connect
        raise AttributeError(f"module 'kernbox' has no attribute {name!r}")
