"""Runs kernels whose authors are not trusted. CPython never runs, imports or evaluates their text."""

from kernbox.sandbox._arguments import Dataset, Writable, writable
from kernbox.sandbox._box import Sandbox, SandboxModule, preload
from kernbox.sandbox._errors import describe_error, rebuild_error
from kernbox.sandbox._kernels import Report, SandboxKernel

__all__ = [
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
