"""Runs host routines at each width of vector that this processor has."""

import contextlib
from collections.abc import Iterator

from kernbox import _native

WIDTHS = tuple(_native.vector_widths())


@contextlib.contextmanager
def vector_width(bits: int) -> Iterator[None]:
    """For the whole process. Kernels that are already compiled follow it too."""
    _native.limit_vector_width(bits)
    try:
        yield
    finally:
        _native.limit_vector_width(WIDTHS[-1])
