"""The exceptions of a sandbox as plain data, and back."""

from __future__ import annotations

import builtins
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from kernbox import errors
from kernbox._running.tracebacks import Location, locations_of, with_frames
from kernbox._wording import readable
from kernbox.errors import CompileError, KernelError

_CLASSES: dict[str, type[Exception]] = {
    f"{prefix}.{name}": value
    for prefix, module in [
        ("builtins", builtins),
        ("kernbox", errors),
        ("numpy.exceptions", np.exceptions),
        ("numpy.linalg", np.linalg),
    ]
    for name, value in vars(module).items()
    if isinstance(value, type) and issubclass(value, Exception) and value.__name__ == name
}
_NAMES = {cls: name for name, cls in _CLASSES.items()}


def harmless(error: BaseException) -> KernelError:
    """Stands for an exception that `except Exception` would let through."""
    return KernelError(f"the kernel raised {error!r}").with_traceback(error.__traceback__)


def note_line(error: Exception) -> None:
    """For a text, whose lines a traceback cannot show, since Python has no file of them."""
    if error.__traceback__ and not isinstance(error, CompileError):
        for place in locations_of(error)[-1:]:
            error.add_note(readable(f"line {place.line}: {place.line_text.strip()[:200]}"))


def describe_error(error: Exception) -> dict[str, Any]:
    """An exception as data that JSON can hold. A class that is not Python's, NumPy's or ours gives way to its base."""
    arguments = [each.item() if isinstance(each, np.number | np.bool_) else each for each in error.args]
    described = {
        "class": next(_NAMES[cls] for cls in type(error).__mro__ if cls in _NAMES),
        "message": str(error),
        "arguments": arguments if all(map(_is_plain, arguments)) else [str(error)],
        "frames": [place._asdict() for place in locations_of(error)],
    }
    if isinstance(error, CompileError):
        fields = ("hint", "code", "filename", "line", "column")
        described |= {"summary": error.message, **{name: getattr(error, name) for name in fields}}
    return described


def rebuild_error(described: Mapping[str, Any]) -> Exception:
    """The exception that `describe_error` was given, with its frames."""
    cls, trace = _CLASSES.get(described["class"], KernelError), [Location(**each) for each in described["frames"]]
    if cls is CompileError:
        place = described["line"] and (described["filename"], described["line"], described["column"])
        texts = described["summary"], described["hint"], described["code"]
        return CompileError(*texts, place, described["message"], trace)
    try:
        error = cls(*described["arguments"])
    except TypeError:
        # `UnicodeDecodeError` and a few others take particular arguments, and their bases do not.
        error = cls.__mro__[1](described["message"])
    with_frames(error, trace)
    return error


def _is_plain(value: object) -> bool:
    return math.isfinite(value) if isinstance(value, float) else value is None or isinstance(value, int | str)
