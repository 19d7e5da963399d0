"""Compiles numeric Python to WebAssembly SIMD and runs it on NumPy arrays.

A kernel gives what the undecorated function gives under CPython and NumPy 2, or is refused with the line and the cause.
"""

from kernbox import typed, types
from kernbox._decorators import guvectorize, jit, njit, prange, vectorize
from kernbox._kernel import FunctionKernel, Kernel
from kernbox._native import __version__
from kernbox._ufuncs import GufuncKernel, UfuncKernel
from kernbox.errors import (
    CompileError,
    KernelError,
    KernelWarning,
    MemoryLimitExceeded,
    ServiceError,
    TimeLimitExceeded,
)
from kernbox.types import *  # noqa: F403

__all__ = [
    "CompileError",
    "FunctionKernel",
    "GufuncKernel",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "MemoryLimitExceeded",
    "ServiceError",
    "TimeLimitExceeded",
    "UfuncKernel",
    "__version__",
    "guvectorize",
    "jit",
    "njit",
    "prange",
    "typed",
    "types",
    "vectorize",
]
__all__ += types.__all__
