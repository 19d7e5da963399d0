"""Stand-ins for the standard library's locks, which a fork would copy while another thread holds them."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from kernbox._system import register_at_fork

_Value = TypeVar("_Value")

# For brief changes to shared tables, never around an import or a compilation. A fork waits for it, so that the child
# finds no table half changed.
TABLES = threading.RLock()
register_at_fork(before=TABLES.acquire, after_in_parent=TABLES.release, after_in_child=TABLES.release)


class lazy_attribute(Generic[_Value]):
    """`functools.cached_property` without its lock of Python 3.11. Threads that race keep the first value."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> _Value:
        value: Any = self
        if instance is not None:
            value = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value  # type: ignore[no-any-return]
