"""The top level of a text, as our parser reads it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

Span = tuple[int, int]


class Term(NamedTuple):
    """A statement or an expression. Its `parts` depend on its kind:

    import: the module, the member or None, and the name after `as` or None
    assign: the targets and the value
    define: the function and its decorators
    function: the name, a (name, kind, default or None) for each parameter, and the docstring or None
    literal, name: the value or the name
    attribute: the owner and the name
    call: the function, the arguments, and a (name, value) for each keyword
    subscript, slice, tuple, list, set, dict: the terms within, with each key before its value
    computed: none, since only compiling it gives it a value
    """

    kind: str
    span: Span
    parts: Sequence[Any]
