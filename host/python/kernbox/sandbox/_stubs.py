"""Function objects that stand for text which CPython must not compile. They have its names, but none of its code."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from types import FunctionType
from typing import NoReturn

from kernbox import _native
from kernbox._resolve import functions
from kernbox.source import Source

Parameter = inspect.Parameter

# A limit is reported by line alone, so the functions that we write start beyond the end of any text.
FORWARDER_LINE = _native.FORWARDER_LINE


def _refuse() -> NoReturn:
    raise TypeError("text in a sandbox is never run by Python; call the kernel itself")


def stub(source: Source, parameters: Sequence[Parameter], documentation: str | None = None) -> FunctionType:
    """A function with these parameters that raises when it is called, and whose source is said to be this."""
    kinds = [each.kind for each in parameters]
    # A code object lists `*args` after the keyword-only parameters.
    names = tuple(each.name for each in sorted(parameters, key=lambda each: each.kind == Parameter.VAR_POSITIONAL))
    code = _refuse.__code__.replace(
        co_name=source.name,
        co_qualname=source.name,
        co_filename=source.filename,
        co_firstlineno=source.first_line,
        co_varnames=names,
        co_nlocals=len(names),
        co_argcount=sum(kind < Parameter.VAR_POSITIONAL for kind in kinds),
        co_posonlyargcount=kinds.count(Parameter.POSITIONAL_ONLY),
        co_kwonlyargcount=kinds.count(Parameter.KEYWORD_ONLY),
        co_flags=_refuse.__code__.co_flags | inspect.CO_VARARGS * (Parameter.VAR_POSITIONAL in kinds),
    )
    function = FunctionType(code, {"__name__": "sandbox"})
    function.__doc__ = documentation
    functions.attach_source(function, source)
    return function
