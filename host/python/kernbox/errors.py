"""The exceptions and the warning that kernbox defines. An error in a running kernel has its ordinary Python class."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from kernbox._wording import readable


class KernelError(Exception):
    """The base of kernbox's own exceptions."""


class CompileError(KernelError, TypeError):
    """A kernel, or a call of it, was refused.

    Attributes:
        message: The cause.
        hint: A way out.
        code: A stable name for the kind of mistake, such as ``"index-type"``.
        filename: The file of the mistake, or None if it has no place.
        line: Its line, counted from 1, or None.
        column: Its column, counted from 1, or None.
    """

    def __init__(
        self,
        message: str,
        hint: str = "",
        code: str = "unsupported",
        place: tuple[str, int, int] | None = None,
        report: str | None = None,
        trace: Iterable[tuple[Any, ...]] = (),
    ) -> None:
        super().__init__(readable(report or (f"{message}\nhint: {hint}" if hint else message)))
        self.message = readable(message)
        self.hint = readable(hint)
        self.code = code
        self.trace = list(trace)
        self.filename = place[0] if place else None
        self.line = place[1] if place else None
        self.column = place[2] if place else None


def met_undefined_name(error: CompileError) -> bool:
    """Whether the kernel read a name that may yet be defined. The native module marks such an error."""
    return bool(vars(error).get("_met_undefined_name"))


class TimeLimitExceeded(KernelError, TimeoutError):
    """A call ran past its `timeout`."""


class MemoryLimitExceeded(KernelError, MemoryError):
    """A call tried to allocate more than its `memory` limit."""


class ServiceError(KernelError):
    """The service refused a request, or could not be reached. `status` is the HTTP status, or None."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(readable(message))
        self.status = status


class KernelWarning(UserWarning):
    """A kernel compiles, but probably does not do what its author meant."""
