"""Checks that the cache of a helper holds only what a kernel, which cannot reach it, will compute."""

from __future__ import annotations

import gc
import inspect
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from kernbox import _native
from kernbox._resolve.objects import is_same_value
from kernbox.errors import CompileError


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names_in(inner) if isinstance(inner, CodeType) else ()


def _stands_alone(cached: Any) -> bool:
    """Whether the helper names nothing of the user's but itself."""
    function = cached.__wrapped__
    if not isinstance(function, FunctionType):
        return False
    named = [function.__globals__[name] for name in _names_in(function.__code__) if name in function.__globals__]
    return all(
        value is cached
        or isinstance(value, BuiltinFunctionType)
        or (isinstance(value, ModuleType) and value.__name__ in _native.LIBRARY_MODULES)
        for value in (*named, *inspect.getclosurevars(function).nonlocals.values())
    )


def _calls_kept_by(cached: Any) -> Iterator[tuple[tuple[Any, ...], dict[str, Any]]]:
    """A key has the arguments, then a bare `object` and each keyword with its value, and perhaps all their types."""
    table = [each for each in gc.get_referents(cached) if type(each) is dict and each is not vars(cached)][-1]
    for key in list(table):
        parts = key if isinstance(key, tuple) else (key,)
        mark = next((place for place, part in enumerate(parts) if type(part) is object), None)
        if cached.cache_parameters()["typed"]:
            parts = parts[: len(parts) // 2 if mark is None else mark + 1 + (len(parts) - 2 * mark - 1) // 3 * 2]
        named = () if mark is None else parts[mark + 1 :]
        yield parts[:mark], dict(zip(named[::2], named[1::2], strict=True))


def _is_same_result(now: Any, kept: Any) -> bool:
    if type(now) is not type(kept):
        return False
    if isinstance(now, tuple):
        return len(now) == len(kept) and all(map(_is_same_result, now, kept))
    return now.hex() == kept.hex() if isinstance(now, float) else is_same_value(now, kept) or bool(now == kept)


def require_fresh(cached: Any) -> None:
    """Computes each kept result again. The compiler has shown that the helper has no effects."""
    if cached.cache_info().currsize == 0 or _stands_alone(cached):
        return
    for arguments, keywords in _calls_kept_by(cached):
        try:
            is_fresh = _is_same_result(cached.__wrapped__(*arguments, **keywords), cached(*arguments, **keywords))
        except Exception:
            is_fresh = False
        if not is_fresh:
            message = f"the cache of `{cached.__name__}` holds a result that it would no longer compute"
            raise CompileError(message, f"call `{cached.__name__}.cache_clear()` after changing what it depends on")
