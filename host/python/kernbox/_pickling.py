"""Pickles a kernel by value: its text, its options, and the values and functions that it reads. Never its machine code.

An object is first rebuilt from its text alone and is given its captured values afterwards, so recursion pickles.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any

from kernbox import _native
from kernbox._options import Options
from kernbox._resolve import functions
from kernbox._resolve.objects import library_name
from kernbox._values.callbacks import Callback, callback
from kernbox.errors import KernelError
from kernbox.source import Source
from kernbox.types import Signature

FORMAT = 1


class _Recipe:
    """Stands in a pickle for whatever its reduction builds."""

    def __init__(self, *reduction: Any) -> None:
        self.reduction = reduction

    def __reduce__(self) -> tuple[Any, ...]:
        return self.reduction


def reduce_kernel(kind: type, written: Any, definition: functions.Definition) -> tuple[Any, ...]:
    seen: dict[FunctionType, _Recipe] = {}
    options = {name: _by_value(value, seen) for name, value in definition.options.given.items()}
    function = functions.as_function(written)
    if function.__code__.co_flags & inspect.CO_VARARGS:
        # A ufunc has named these after the wrapped function, which the copy will not know.
        function = definition.function
    arguments = (FORMAT, kind, _text_of(function), definition.declared, options)
    return rebuild_kernel, arguments, _captured(function, seen), None, None, fill_kernel


def rebuild_kernel(version: int, *arguments: Any) -> Any:
    if version != FORMAT:
        message = f"this kernel was pickled in format {version}, and this version of kernbox reads format {FORMAT}"
        raise pickle.UnpicklingError(f"{message}; install the same version on both sides")
    with _naming_damage():
        kind, text, declared, options = arguments
        if not issubclass(kind, _native.Dispatcher) or not all(isinstance(each, Signature) for each in declared):
            raise TypeError("it has no kind of kernel, or no signatures")
        return kind(rebuild_function(text), declared, Options("jit", options, extra=options))


def fill_kernel(kernel: Any, captured: dict[str, Any]) -> None:
    fill_function(functions.as_function(kernel.py_func), captured)


def rebuild_function(text: dict[str, Any]) -> FunctionType:
    with _naming_damage():
        function = functions.from_source(Source(*text["source"]))
        for name, value in text["attributes"].items():
            setattr(function, name, value)
        if options := text.get("options"):
            functions.OPTIONS[function] = Options("register_jitable", options)
    return function


def fill_function(function: FunctionType, captured: dict[str, Any]) -> None:
    with _naming_damage():
        function.__globals__.update(captured)


@contextlib.contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except (KernelError, pickle.UnpicklingError, MemoryError):
        raise
    except Exception as error:
        message = f"this pickle of a kernel is damaged ({error!r:.200}); pickle the kernel again"
        raise pickle.UnpicklingError(message) from error


def _text_of(function: FunctionType) -> dict[str, Any]:
    source = functions.source_of(function)
    attributes = {name: getattr(function, name) for name in functions.IDENTITY}
    attributes["__defaults__"] = _by_value(function.__defaults__, {})
    attributes["__kwdefaults__"] = {name: _by_value(item, {}) for name, item in (function.__kwdefaults__ or {}).items()}
    text = {"source": (source.name, source.filename, source.first_line, source.text), "attributes": attributes}
    return text | {"options": functions.OPTIONS[function].given} if function in functions.OPTIONS else text


def _captured(function: FunctionType, seen: dict[FunctionType, _Recipe]) -> dict[str, Any]:
    """All of these become globals of the rebuilt function."""
    return {name: _by_value(value, seen) for name, value in functions.captured_values(function).items()}


def _by_value(value: Any, seen: dict[FunctionType, _Recipe]) -> Any:
    """Replaces what pickle would refuse or store as a bare name. Classes are left to the pickler."""
    if isinstance(value, ModuleType) and sys.modules.get(value.__name__) is value:
        return _Recipe(importlib.import_module, (value.__name__,))
    if type(value) is tuple:
        return tuple(_by_value(item, seen) for item in value)
    if isinstance(value, Callback):
        # A function that can be imported stays itself, with the state that it shares.
        module = sys.modules.get(getattr(value.function, "__module__", "__main__"))
        is_importable = module is not sys.modules.get("__main__") and "<" not in getattr(
            value.function, "__qualname__", ""
        )
        is_copied = isinstance(value.function, FunctionType) and not is_importable
        return _Recipe(callback, (_by_value(value.function, seen) if is_copied else value.function, value.returns))
    if parts := functions.split_partial(value):
        function, arguments = _by_value(parts[:2], seen)
        if isinstance(value, MethodType):
            return _Recipe(bind_method, (function, *arguments))
        return _Recipe(
            bind_partial, (function, arguments, {name: _by_value(item, seen) for name, item in parts[2].items()})
        )
    if isinstance(value, FunctionType) and library_name(value) is None:
        if value not in seen:
            recipe = seen[value] = _Recipe()
            recipe.reduction = rebuild_function, (_text_of(value),), _captured(value, seen), None, None, fill_function
        return seen[value]
    return value


def bind_method(function: Any, instance: object) -> MethodType:
    return MethodType(function, instance)


def bind_partial(function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> functools.partial[Any]:
    return functools.partial(function, *arguments, **keywords)
