"""The text of a Python function, in the form that the compiler reads."""

from __future__ import annotations

import linecache
import types
from dataclasses import dataclass

__all__ = ["Source", "SourceError", "capture", "remember"]


class SourceError(Exception):
    """No text could be found or rebuilt for a function. `hint` gives the way out."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Source:
    """One `def` or one lambda, with the columns that it has in its file."""

    name: str
    filename: str
    first_line: int
    text: str
    rebuilt: bool = False


def remember(function: types.FunctionType) -> None:
    """Keep the lines of the function's file, so that a later edit does not matter."""
    linecache.getlines(function.__code__.co_filename, function.__globals__)


def capture(function: types.FunctionType) -> Source:
    """Return the text of `function`."""
    import ast

    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)
    spots = [(line, column) for line, _, column, end in code.co_positions() if line and column is not None and end]
    found = None
    for node in ast.walk(ast.parse("".join(lines))):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first = min(part.lineno for part in [node, *node.decorator_list])
            if first == code.co_firstlineno:
                return Source(code.co_name, code.co_filename, first, "".join(lines[first - 1 : node.end_lineno]))
        elif isinstance(node, ast.Lambda) and code.co_name == "<lambda>" and node.lineno == code.co_firstlineno:
            span = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
            if all(span[0] <= spot <= span[1] for spot in spots):
                found = node
    if found is None:
        raise SourceError(f"the source of `{code.co_name}` was not found", "define the function in a file")
    text = " " * found.col_offset + (ast.get_source_segment("".join(lines), found) or "")
    return Source(code.co_name, code.co_filename, found.lineno, text)
