"""Runs kernels whose authors are not trusted. CPython never runs, imports or evaluates their text."""

from kernbox.sandbox._arguments import Dataset, Writable, writable
from kernbox.sandbox._box import Sandbox, SandboxModule, preload
from kernbox.sandbox._errors import describe_error, rebuild_error
from kernbox.sandbox._kernels import Report, SandboxKernel
from kernbox.sandbox._ufuncs import UFUNC_ATTRIBUTES, UFUNC_METHODS

__all__ = [
    "UFUNC_ATTRIBUTES",
    "UFUNC_METHODS",
    "Dataset",
    "Report",
    "Sandbox",
    "SandboxKernel",
    "SandboxModule",
    "Writable",
    "describe_error",
    "preload",
    "rebuild_error",
    "writable",
]
