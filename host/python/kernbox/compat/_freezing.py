"""Gives a kernel with signatures the globals and closure variables that it had when it was decorated.

Numba compiles such a kernel at once. Libraries rely on that: they set a module's globals, decorate a function, and do
both again for another variant of it.
"""

from __future__ import annotations

import builtins
import copy
import dis
import functools
import weakref
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

from kernbox.source import nested

_ORIGINALS: weakref.WeakKeyDictionary[FunctionType, FunctionType] = weakref.WeakKeyDictionary()


def _snapshot(function: FunctionType) -> dict[str, Any] | None:
    """The globals that it reads, and those that tell where its text is. None if one is not defined yet."""
    instructions = (each for code in nested(function.__code__) for each in dis.get_instructions(code))
    read = {each.argval for each in instructions if each.opname == "LOAD_GLOBAL"}
    names = function.__globals__
    needed = read - {function.__qualname__}
    if any(name not in names and name not in vars(builtins) for name in needed):
        return None
    return {name: value for name, value in names.items() if name in read or name.startswith("__")}


def _copied(cell: CellType) -> CellType:
    try:
        return CellType(cell.cell_contents)
    except ValueError:
        # It is not assigned yet, as a recursive function's own name is not.
        return cell


def decorate_frozen(decorate: Callable[[Any], Any], function: Any) -> Any:
    """Decorates a copy of the function that has globals and closure variables of its own, if one can be made."""
    names = _snapshot(function) if isinstance(function, FunctionType) else None
    if names is None:
        return decorate(function)
    name, code = function.__name__, function.__code__
    closure = tuple(
        cell if variable == name else _copied(cell)
        for variable, cell in zip(code.co_freevars, function.__closure__ or ())
    )
    made = FunctionType(code, names, name, function.__defaults__, closure)
    made.__kwdefaults__ = copy.copy(function.__kwdefaults__)
    functools.update_wrapper(made, function)
    # Only what the function itself wraps is to be seen through it.
    made.__dict__ = dict(vars(function))
    _ORIGINALS[made] = function
    kernel = decorate(made)
    is_recursive = function.__qualname__ == name and any(name in each.co_names for each in nested(code))
    if is_recursive and getattr(names.get(name), "__code__", None) is not code:
        # Its `def` is about to give this global to the kernel.
        names[name] = kernel
    return kernel


def refresh(function: Any) -> None:
    """Give such a copy the globals and closure variables as they are now."""
    if isinstance(function, FunctionType) and (original := _ORIGINALS.get(function)):
        function.__globals__.update(_snapshot(original) or {})
        for own, cell in zip(function.__closure__ or (), original.__closure__ or ()):
            if own is not cell:
                own.cell_contents = cell.cell_contents
