"""Where a kernel's `print` goes, and how much it may print."""

from __future__ import annotations

import contextlib
import io
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from kernbox.errors import MemoryLimitExceeded

Listener = Callable[[str], object]


class LimitedOutput:
    """Within this, a kernel that would print more than so many characters in all is stopped."""

    def __init__(self, limit: int, *, capture: bool = False) -> None:
        self.limit, self.printed = limit, 0
        self.file = io.StringIO(newline="") if capture else None
        # The warnings that have been captured, and the registry of those that have been given.
        self.warnings: list[str] = []
        self.warned: dict[Any, Any] = {}

    def count(self, characters: int) -> None:
        self.printed += characters
        if self.printed > self.limit:
            raise MemoryLimitExceeded(f"the call would print more than its limit of {self.limit} characters")

    def __enter__(self) -> LimitedOutput:
        self._token = _output.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _output.reset(self._token)

    def captured(self) -> str:
        return self.file.getvalue() if self.file else ""


_output: ContextVar[LimitedOutput | None] = ContextVar("output", default=None)


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextlib.contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Within this, output that would be captured goes to the listener as it is printed."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def current_output() -> LimitedOutput | None:
    return _output.get()


def is_capturing() -> bool:
    return bool((output := _output.get()) and output.file)


def print_values(values: tuple[object, ...], sep: str | None, end: str | None, flush: bool) -> None:
    parts, sep, end = list(map(str, values)), " " if sep is None else sep, "\n" if end is None else end
    if output := _output.get():
        output.count(sum(map(len, parts)) + len(sep) * max(len(parts) - 1, 0) + len(end))
        if output.file and (listener := _listener.get()):
            listener(sep.join(parts) + end)
            return
    # One write, so that lines from several threads stay whole.
    print(sep.join(parts) + end, end="", file=(output and output.file) or sys.stdout, flush=flush)
