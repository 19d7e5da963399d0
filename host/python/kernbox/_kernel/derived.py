"""Keeps what is worked out from a function's parameters true when a reloader changes the function in place."""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class Derived(Generic[_Value]):
    """The result of `derive`, which is called again once the function has other code or defaults."""

    def __init__(self, derive: Callable[[FunctionType], _Value]) -> None:
        self._derive = derive
        self._known: tuple[Any, Any, Any, Any] = None, None, None, None

    def current(self, function: FunctionType) -> _Value:
        code, defaults, keywords, value = self._known
        if (
            function.__code__ is not code
            or function.__defaults__ is not defaults
            or function.__kwdefaults__ is not keywords
        ):
            value = self._derive(function)
            self._known = function.__code__, function.__defaults__, function.__kwdefaults__, value
        return value  # type: ignore[no-any-return]
