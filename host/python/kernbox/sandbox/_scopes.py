"""A top level that has been built up in steps, in which a notebook's statement can run."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

from kernbox._resolve.functions import FORWARDER_FILE
from kernbox.sandbox._kernels import Box, Entry, Report, Rules, SandboxKernel
from kernbox.sandbox._loading import Earlier, load
from kernbox.sandbox._stubs import FORWARDER_LINE, Parameter, stub
from kernbox.source import Source


class Origin(NamedTuple):
    """An array that a call hands back is a copy. This says where it was, so that what it shared can be shared again."""

    made: Any
    """The array, or the random generator whose state it was."""
    buffer: int | None
    """None if it was within a writable array that the call was given. `address` is then one in this process."""
    address: int
    strides: Sequence[int]
    is_writable: bool
    is_view: bool
    """Whether it was a new object, even if an older one has the very same elements."""


@dataclasses.dataclass
class _TracedReport(Report):
    origins: list[tuple[Any, ...]] = dataclasses.field(default_factory=list)


class Scope:
    def __init__(self, box: Box, earlier: Earlier) -> None:
        self._rules = Rules(box, (), keep_stages=False, portable=False)
        self.kernels = set(load("", FORWARDER_FILE, 1, self._rules, earlier)[0])

    def run(self, function: Source, passed: Sequence[str], lent: tuple[Any, ...]) -> tuple[Report, list[Origin]]:
        """Calls a function of this scope with the globals that are `passed`, which are also its parameters.

        It does not see what is `lent`: datasets that it may read, and writable arrays within which variables lie.
        """
        target = self._declare(function, [Parameter(name, Parameter.POSITIONAL_ONLY) for name in passed])
        parameters = [Parameter(name, Parameter.POSITIONAL_ONLY) for name in ("_kernbox_target", "_kernbox_lent")]
        text = f"lambda _kernbox_target, _kernbox_lent: _kernbox_target({', '.join(passed)})"
        entry = self._declare(Source(function.name, FORWARDER_FILE, FORWARDER_LINE, text), parameters)
        report, kernel = _TracedReport(), SandboxKernel(entry, inspect.Signature(parameters), self._rules)
        kernel._reported(report, (target, lent), {})
        return report, list(map(Origin._make, report.origins))

    def _declare(self, source: Source, parameters: list[Parameter]) -> Entry:
        self._rules.declare(entry := Entry(stub(source, parameters), (), self._rules.options({})))
        return entry
