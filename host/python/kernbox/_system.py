"""What Python offers only on some operating systems."""

from __future__ import annotations

import mmap
import os
import sys
from collections.abc import Callable

if sys.platform == "win32":

    def register_at_fork(**hooks: Callable[[], object]) -> None:
        """A process cannot fork."""

    def open_without_waiting(path: str, flags: int) -> int:
        return os.open(path, flags)

    def read_mapped(file: int, view: mmap.mmap, count: int, offset: int) -> bytes:
        # A file cannot be cut short while it is mapped.
        return view[offset : offset + count]

else:

    def register_at_fork(**hooks: Callable[[], object]) -> None:
        os.register_at_fork(**hooks)

    def open_without_waiting(path: str, flags: int) -> int:
        """An `opener` for `open` that does not wait for the writer of a pipe."""
        return os.open(path, flags | os.O_NONBLOCK)

    def read_mapped(file: int, view: mmap.mmap, count: int, offset: int) -> bytes:
        """Bytes of a mapped file. To touch a page of the view that has left the file would end the process."""
        return os.pread(file, count, offset)
