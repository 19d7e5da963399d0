"""Runs host routines at each width of vector that this processor has."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import kernbox as kb
from kernbox import _native

from .compare import assert_same, check_kernel, compiled

WIDTHS = tuple(_native.vector_widths())


@contextlib.contextmanager
def vector_width(bits: int) -> Iterator[None]:
    """For the whole process. Kernels that are already compiled follow it too."""
    _native.limit_vector_width(bits)
    try:
        yield
    finally:
        _native.limit_vector_width(WIDTHS[-1])


def check_every_width(function: Callable[..., Any], *arguments: Any, **rules: Any) -> Any:
    """`check_kernel`, and the same bits at each width, each with another number of threads."""
    result, threads = check_kernel(function, *arguments, **rules), kb.get_num_threads()
    try:
        for bits, count in zip(WIDTHS, (3, 1, 5)):
            kb.set_num_threads(count)
            with vector_width(bits):
                assert_same(compiled(function)(*arguments), result)
    finally:
        kb.set_num_threads(threads)
    return result
