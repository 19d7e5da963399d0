"""Runs kernels whose authors are not trusted. CPython never runs, imports or evaluates their text."""

from kernbox.sandbox._arguments import Dataset, Writable, missing_column, writable
from kernbox.sandbox._box import MAX_MEMORY, Sandbox, SandboxModule, preload
from kernbox.sandbox._errors import describe_error, note_line, rebuild_error
from kernbox.sandbox._kernels import MAX_SPECIALIZATIONS, Report, SandboxKernel, read_signature
from kernbox.sandbox._loading import STREAMS, Bound, Earlier, Step, decoded
from kernbox.sandbox._npy import read_npy_header
from kernbox.sandbox._scopes import Origin, Scope
from kernbox.sandbox._ufuncs import UFUNC_ATTRIBUTES, UFUNC_METHODS

__all__ = [
    "MAX_MEMORY", "MAX_SPECIALIZATIONS", "STREAMS", "UFUNC_ATTRIBUTES", "UFUNC_METHODS",
    "Bound", "Dataset", "Earlier", "Origin", "Report", "Sandbox", "SandboxKernel", "SandboxModule",
    "Scope", "Step", "Writable", "decoded", "describe_error", "missing_column", "note_line", "preload",
    "read_npy_header", "read_signature", "rebuild_error", "writable",
]  # fmt: skip
