"""Compiles numeric Python to WebAssembly SIMD and runs it on NumPy arrays.

A kernel gives what the undecorated function gives under CPython and NumPy 2, or is refused with the line and the cause.
"""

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
