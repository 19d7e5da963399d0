"""Compiles a kernel for each value of the parameters that it passes to `literally`."""

from __future__ import annotations

import ast
from collections.abc import Callable
from types import FunctionType
from typing import Any

from kernbox._resolve import functions

# The classes whose values are known while compiling, when they are written in a kernel's text.
_LITERALS = (bool, int, str, bytes)


def _literal_names(function: FunctionType) -> set[str]:
    return {
        node.args[0].id
        for node in ast.walk(functions.syntax_of(functions.source_of(function)))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).rpartition(".")[2] == "literally"
        and node.args
        and isinstance(node.args[0], ast.Name)
    }


class Variants:
    """Each is a small kernel that calls the original, with the values written out."""

    def __init__(self, kernel: Any, function: FunctionType, compile: Callable[[FunctionType], Any]) -> None:
        self._kernel, self._function, self._compile = kernel, function, compile
        self._made: dict[tuple[str, ...], Any] = {}
        names = _literal_names(function) if "literally" in function.__code__.co_names else set()
        self.positions = {at for at, name in enumerate(functions.parameter_names(function)) if name in names}

    def choose(self, arguments: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
        """The kernel for a value of each parameter, and what is left to pass to it."""
        known = {position for position in self.positions if type(arguments[position]) in _LITERALS}
        names = functions.parameter_names(self._function)
        spelled = tuple(repr(value) if at in known else names[at] for at, value in enumerate(arguments))
        if spelled not in self._made:
            self._made[spelled] = self._make(spelled, [name for at, name in enumerate(names) if at not in known])
        return self._made[spelled], tuple(value for at, value in enumerate(arguments) if at not in known)

    def _make(self, spelled: tuple[str, ...], parameters: list[str]) -> Any:
        kernel, code = self._kernel, self._function.__code__
        names, count = functions.parameter_names(self._function), code.co_argcount
        keyword_only = code.co_varnames[count : count + code.co_kwonlyargcount]
        passed = [
            text if at < count else f"{names[at]}={text}" if names[at] in keyword_only else f"*{text}"
            for at, text in enumerate(spelled)
        ]
        text = f"lambda {', '.join(parameters)}: _kernbox_original({', '.join(passed)})"
        filename = f"<{kernel.__name__} with literals>"
        return self._compile(functions.stand_in(kernel, text, filename, _kernbox_original=kernel))
