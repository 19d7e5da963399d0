"""Lets IPython's autoreload update kernels, as it updates the functions that were imported from a module before.

A kernel's native half is fixed when it is made, so an old kernel is not changed into the new one but forwards to it.
"""

from __future__ import annotations

import copy
import importlib
import sys
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

from kernbox import _native, _overloads
from kernbox._resolve import functions

AUTORELOAD = "IPython.extensions.autoreload"


def join_autoreload(*others: tuple[Callable[[Any, Any], bool], Callable[[Any, Any], None]]) -> None:
    """Add the rule for kernels, and any others, to autoreload's own. IPython may load the extension only later."""
    if "IPython.core.interactiveshell" in sys.modules:
        rules = getattr(importlib.import_module(AUTORELOAD), "UPDATE_RULES", [])
        rules[:0] = [rule for rule in ((_concerns_kernels, _update), *others) if rule not in rules]


class Superseded(_native.Dispatcher):
    """What a kernel becomes. Its successor is a kernel, or a plain function if the decorator was removed."""

    def __getattribute__(self, name: str) -> Any:
        successor = _successor(self)
        if name == "__reduce_ex__":
            return lambda protocol: (copy.copy, (successor,))
        if name == "_describe":
            return lambda: functions.describe(successor)
        if name in ("__wrapped__", "py_func") and isinstance(successor, FunctionType):
            return successor
        return getattr(successor, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_successor(self), name, value)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return _successor(self)(*arguments, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        successor = _successor(self)
        return self if successor.__get__(instance, owner) is successor else MethodType(self, instance)

    def __repr__(self) -> str:
        return repr(_successor(self))


def _successor(kernel: Any) -> Any:
    while type(kernel) is Superseded:
        kernel = object.__getattribute__(kernel, "successor")
    return kernel


def _is_kernel(value: object) -> bool:
    return isinstance(value, _native.Dispatcher)


def _concerns_kernels(old: Any, new: Any) -> bool:
    if type(old) is type(new) is MethodType:
        return _concerns_kernels(old.__func__, new.__func__)
    if type(old) is FunctionType:
        # It may be a chooser, or have options from `register_jitable`.
        return (type(new) is FunctionType or _is_kernel(new)) and _is_redefinition(old, functions.undecorated(new))
    return _is_kernel(old) and (_is_kernel(new) or type(new) is FunctionType)


def _is_redefinition(old: Any, new: Any) -> bool:
    return (
        type(old) is type(new) is FunctionType
        and (old.__module__, old.__qualname__) == (new.__module__, new.__qualname__)
        and old.__code__.co_freevars == new.__code__.co_freevars
    )


def _update(old: Any, new: Any) -> None:
    if old is _successor(new):
        return
    if type(old) is MethodType:
        _update(old.__func__, new.__func__)
    elif _is_kernel(old):
        _supersede(old, _successor(new))
    else:
        _update_function(old, functions.undecorated(new))


def _update_function(old: FunctionType, new: FunctionType) -> None:
    sys.modules[AUTORELOAD].update_function(old, new)
    if new in functions.OPTIONS:
        functions.OPTIONS[old] = functions.OPTIONS[new]
    elif old in functions.OPTIONS:
        del functions.OPTIONS[old]
    _overloads.renew_choosers(old)


def _supersede(old: Any, new: Any) -> None:
    current = _successor(old)
    if current is not new:
        # A kernel that has compiled this one into itself watches the code of its function.
        function = getattr(current, "_function", current)
        function.__code__ = function.__code__.replace()
    if type(old) is not Superseded:
        written = old.py_func
        old._retire(new)
        vars(old).clear()
        old.__class__ = Superseded
        object.__setattr__(old, "written", written)
    object.__setattr__(old, "successor", new)
    # Other kernels, such as those of a sandbox, may have been made from its function.
    if _is_redefinition(written := object.__getattribute__(old, "written"), functions.undecorated(new)):
        _update_function(written, functions.undecorated(new))
