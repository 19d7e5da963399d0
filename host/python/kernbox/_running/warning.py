"""A kernel's `warnings.warn`."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from kernbox import _native
from kernbox._resolve.functions import FORWARDER_FILE, innermost
from kernbox._running.output import current_output
from kernbox._running.tracebacks import Location

# What a warning counts against the limit on output, beyond its message.
_OVERHEAD = 100


def _places(trace: Sequence[tuple[Any, ...]], objects: Sequence[Any]) -> Iterator[tuple[str, int, dict[str, Any]]]:
    """The file, line and globals of each frame of the kernel and then of its callers, innermost first."""
    functions = [
        innermost(each) for each in objects if inspect.isfunction(each) or isinstance(each, _native.Dispatcher)
    ]
    scopes = {function.__code__.co_filename: function.__globals__ for function in functions}
    for place in (Location(*each) for each in reversed(trace)):
        if place.filename != FORWARDER_FILE:
            yield place.filename, place.line, scopes.get(place.filename, {})
    frame = inspect.currentframe()
    while frame:
        if str(frame.f_globals.get("__name__")).partition(".")[0] != "kernbox":
            yield frame.f_code.co_filename, frame.f_lineno, frame.f_globals
        frame = frame.f_back


def warn(
    message: str, category: type[Warning], level: int, trace: Sequence[tuple[Any, ...]], objects: Sequence[Any]
) -> bool:
    """Returns whether a filter has made an exception of it, which the kernel then raises itself."""
    # Untrusted code must not have Python show the lines of its callers.
    output = current_output()
    level = min(level, len(trace)) if output else level
    found = (place for depth, place in enumerate(_places(trace, objects), 1) if depth >= level)
    filename, line, scope = next(found, ("<sys>", 0, {}))
    registry = output.warned if output else scope.setdefault("__warningregistry__", {})
    if output and (message, category, line) not in registry:
        output.count(len(message) + _OVERHEAD)
        if output.file:
            output.warnings.append(f"{filename}:{line}: {category.__name__}: {message}")
            registry[message, category, line] = True
    if output and output.file:
        return False
    try:
        warnings.warn_explicit(message, category, filename, line, scope.get("__name__", "<string>"), registry)
    except category:
        return True
    return False
