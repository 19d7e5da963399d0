"""How a kernel's changes to its `writable` arguments get back to the caller.

Both sides list the arrays and containers within those arguments, depth first. The reply has the final contents of each,
and wherever it holds one of them, in those contents or in the result, it gives only its index.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from kernbox.protocol.values import Tagged
from kernbox.protocol.wire import WireError
from kernbox.sandbox import Writable

_MUTABLE = (np.ndarray, list, dict, set, bytearray)


def parts(value: Any, is_writable: bool = False) -> Iterator[tuple[Any, bool]]:
    """Each array and container within a value, and whether a kernel may change it."""
    if isinstance(value, Writable):
        yield from parts(value.value, True)
    if isinstance(value, _MUTABLE):
        yield value, is_writable
    if isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            if not isinstance(item, int | float | str):
                yield from parts(item, is_writable)


def rebuilt(container: Any, change: Callable[[Any], Any]) -> Any:
    """A tuple, list or dict with each item changed, and any other value as it is."""
    if isinstance(container, dict):
        return {key: change(item) for key, item in container.items()}
    if isinstance(container, list):
        return list(map(change, container))
    if isinstance(container, tuple):
        return tuple.__new__(type(container) if hasattr(container, "_fields") else tuple, map(change, container))
    return container


class Changes:
    """Made from the arguments before the call."""

    def __init__(self, arguments: Iterable[Any]) -> None:
        self._targets = [part for part, is_writable in parts(tuple(arguments)) if is_writable]

    def report(self, result: Any) -> dict[str, Any]:
        """The members of the reply."""
        indices = {id(target): index for index, target in enumerate(self._targets)}

        def referring(value: Any) -> Any:
            return (
                Tagged("written", {"index": indices[id(value)]}) if id(value) in indices else rebuilt(value, referring)
            )

        written = [rebuilt(target, referring) for target in self._targets]
        return {"result": referring(result) if indices else result, "written": written}

    def target(self, members: dict[str, Any]) -> Any:
        """Decodes a reference."""
        if type(index := members.get("index")) is not int or not 0 <= index < len(self._targets):
            raise WireError("the reply refers to an argument that is not writable")
        return self._targets[index]

    def apply(self, written: list[Any]) -> None:
        """Changes nothing unless all of it fits."""
        if len(written) != len(self._targets) or not all(map(_fits, self._targets, written)):
            raise WireError("the reply's changes do not fit the writable arguments")
        for target, contents in zip(self._targets, written):
            if isinstance(target, dict | set):
                contents = contents.copy()
                target.clear()
                target.update(contents)
            else:
                target[... if isinstance(target, np.ndarray) else slice(None)] = contents


def _fits(target: Any, contents: Any) -> bool:
    if isinstance(target, np.ndarray):
        return type(contents) is np.ndarray and (target.shape, target.dtype) == (contents.shape, contents.dtype)
    return type(contents) in _MUTABLE and isinstance(target, type(contents))
