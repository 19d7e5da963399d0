"""Gives a kernel with signatures the globals that it had when it was decorated.

Numba compiles such a kernel at once. Libraries rely on that: they set a module's globals, decorate a function, and do
both again for another variant of it.
"""

from __future__ import annotations

import builtins
import copy
import dis
import functools
import weakref
from types import FunctionType
from typing import Any

from kernbox.source.code_objects import nested

_ORIGINALS: weakref.WeakKeyDictionary[FunctionType, FunctionType] = weakref.WeakKeyDictionary()


def _snapshot(function: FunctionType) -> dict[str, Any] | None:
    """The globals that it reads, and those that tell where its text is.

    It is None if one of them is not defined yet, which includes the function's own name.
    """
    instructions = (each for code in nested(function.__code__) for each in dis.get_instructions(code))
    read = {each.argval for each in instructions if each.opname == "LOAD_GLOBAL"}
    names = function.__globals__
    if function.__name__ in read or any(name not in names and name not in vars(builtins) for name in read):
        return None
    return {name: value for name, value in names.items() if name in read or name.startswith("__")}


def frozen(function: Any) -> Any:
    """A copy of the function with globals of its own, if one can be made."""
    names = _snapshot(function) if isinstance(function, FunctionType) else None
    if names is None:
        return function
    made = FunctionType(function.__code__, names, function.__name__, function.__defaults__, function.__closure__)
    made.__kwdefaults__ = copy.copy(function.__kwdefaults__)
    functools.update_wrapper(made, function)
    # Only what the function itself wraps is to be seen through it.
    made.__dict__ = dict(vars(function))
    _ORIGINALS[made] = function
    return made


def refresh(function: Any) -> None:
    """Give such a copy the globals as they are now."""
    if isinstance(function, FunctionType) and function in _ORIGINALS:
        function.__globals__.update(_snapshot(_ORIGINALS[function]) or {})
