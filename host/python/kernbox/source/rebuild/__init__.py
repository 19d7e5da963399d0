"""Rebuilds the text of a function from its bytecode.

| stage         | makes                                                               |
|---------------|---------------------------------------------------------------------|
| `prepare`     | an instruction graph without the copies of blocks that CPython adds |
| `machine`     | expressions and simple statements, from straight-line instructions  |
| `expressions` | `and`, `or` and conditional expressions, from branches              |
| `statements`  | the graph of statements                                             |
| `structure`   | nested statements                                                   |
| `functions`   | whole functions and comprehensions                                  |

No stage is trusted. The text is compiled again, and only given out if it is proved to behave as the original does.
"""

from __future__ import annotations

import ast
from types import CodeType, FunctionType

from ..model import UnreadableError
from ..printer import verified_text
from .functions import Function


def rebuild(function: FunctionType) -> str:
    """The text of `function`, starting at its first line. Raises `UnreadableError` if none can be verified."""
    code = function.__code__
    likely = _has_real_positions(code)
    try:
        return _attempt(function, trust_positions=likely)
    except UnreadableError:
        return _attempt(function, trust_positions=not likely)


def _attempt(function: FunctionType, *, trust_positions: bool) -> str:
    tree = Function(function.__code__, trust_positions=trust_positions).tree()
    parameters = tree.args
    count = len(parameters.posonlyargs) + len(parameters.args)
    parameters.defaults = [_default(value) for value in (function.__defaults__ or ())[::-1][:count][::-1]]
    named = function.__kwdefaults__ or {}
    parameters.kw_defaults = [
        _default(named[name.arg]) if name.arg in named else None for name in parameters.kwonlyargs
    ]
    return verified_text(tree, function.__code__)


def _default(value: object) -> ast.expr:
    """The compiler takes defaults from the function, so these are only for people to read."""
    if value is None or (isinstance(value, int | float | str) and type(value) in (bool, int, float, str)):
        return ast.Constant(value)
    return ast.Constant(...)


def _has_real_positions(code: CodeType) -> bool:
    """A generated syntax tree gives most nodes one position, and `-X no_debug_ranges` leaves out the columns."""
    positions = list(code.co_positions())
    return len({position for position in positions if position[3]}) > max(2, len(positions) // 20)
