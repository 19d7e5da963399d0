"""Has the engine check options, as those of a decorator in a text."""

from __future__ import annotations

import functools
import math
import numbers
from typing import Any

from kernbox._pyodide.programs import Program, Rules
from kernbox.errors import CompileError


def _literal(value: object) -> str:
    """Of anything but plain data, only the truth counts."""
    if value is None or isinstance(value, bool | str):
        return repr(value)
    if isinstance(value, numbers.Integral):
        return repr(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value)).replace("inf", "1e999") if not math.isnan(value) else "'nan'"
    if isinstance(value, set) and value:
        return f"{{{', '.join(map(_literal, value))}}}"
    return repr(bool(value))


@functools.lru_cache(maxsize=256)
def _read(keywords: str) -> dict[str, Any]:
    text = f"import kernbox\n@kernbox.jit({keywords})\ndef kernel(): pass\n"
    facts: dict[str, Any] = Program(text, "<options>").ask({}, Rules())[0]["functions"][0]
    return facts


def limits_in(decorator: str, given: dict[str, Any]) -> tuple[float | None, int | None]:
    if wrong := [name for name in given if not name.isidentifier()]:
        raise TypeError(f"{decorator}() has no option `{wrong[0]}`")
    try:
        facts = _read(", ".join(f"{name}={_literal(value)}" for name, value in given.items()))
    except CompileError as error:
        message = error.message.replace("jit()", f"{decorator}()")
        raise (TypeError if "has no option" in message else ValueError)(message) from None
    return facts["timeout"], facts["memory"]


def limit(option: str, value: object, name: str) -> Any:
    """`name` is what the caller knows it by."""
    try:
        # To a decorator, None is no limit.
        timeout, memory = limits_in("jit", {option: "None" if value is None else value})
    except ValueError as error:
        raise ValueError(str(error).replace(f"`{option}`", f"`{name}`")) from None
    return memory if option == "memory" else math.inf if timeout is None else timeout
