"""Compiles a kernel for each value of the parameters that it passes to `literally`."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, Any

from kernbox._resolve import functions

if TYPE_CHECKING:
    from kernbox._kernel.function import FunctionKernel
    from kernbox.source import Source

# The classes whose values are known while compiling, when they are written in a kernel's text.
_LITERALS = (bool, int, str, bytes)


def _literal_names(source: Source) -> set[str]:
    return {
        node.args[0].id
        for node in ast.walk(functions.syntax_of(source))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).rpartition(".")[2] == "literally"
        and node.args
        and isinstance(node.args[0], ast.Name)
    }


class Variants:
    """Each is a small kernel that calls the original, with the values written out."""

    def __init__(self, kernel: FunctionKernel) -> None:
        self._kernel = kernel
        self._made: dict[tuple[str, ...], Any] = {}
        has_any = "literally" in kernel.__code__.co_names
        names = _literal_names(functions.source_of(kernel._function)) if has_any else set()
        self.positions = {position for position, name in enumerate(kernel._parameters()) if name in names}

    def choose(self, arguments: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
        """The kernel for a value of each parameter, and what is left to pass to it."""
        known = {position for position in self.positions if type(arguments[position]) in _LITERALS}
        names = self._kernel._parameters()
        spelled = tuple(repr(value) if at in known else names[at] for at, value in enumerate(arguments))
        if spelled not in self._made:
            self._made[spelled] = self._make(spelled, [name for at, name in enumerate(names) if at not in known])
        return self._made[spelled], tuple(value for at, value in enumerate(arguments) if at not in known)

    def _make(self, spelled: tuple[str, ...], parameters: list[str]) -> Any:
        from kernbox._kernel.function import FunctionKernel
        from kernbox.source import Source

        kernel, code = self._kernel, self._kernel.__code__
        names, count = kernel._parameters(), code.co_argcount
        keyword_only = code.co_varnames[count : count + code.co_kwonlyargcount]
        passed = [
            text if at < count else f"{names[at]}={text}" if names[at] in keyword_only else f"*{text}"
            for at, text in enumerate(spelled)
        ]
        text = f"def variant({', '.join(parameters)}): return _kernbox_original({', '.join(passed)})\n"
        function = functions.from_source(Source("variant", f"<{kernel.__name__} with literals>", 1, text))
        function.__globals__["_kernbox_original"] = kernel
        function.__name__ = function.__qualname__ = kernel.__name__
        return FunctionKernel(function, (), kernel._options)
