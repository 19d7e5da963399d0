"""Starts the engine in JavaScript. `bridge.mjs` is the other side."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kernbox.errors import CompileError

_FOLDER = Path(__file__).parent

# For each call that is running, the `tell` and the `write` of `connectPython`.
LISTENERS: list[tuple[Callable[..., bool], Callable[[str], object]]] = []


@functools.cache
def foreign_interface() -> Any:
    return importlib.import_module("pyodide.ffi")


@functools.cache
def bridge() -> Any:
    ffi, code, pyodide = foreign_interface(), *map(importlib.import_module, ("pyodide.code", "pyodide_js"))
    try:
        connect = code.run_js((_FOLDER / "joined.js").read_text("utf-8"))
        tell, write = (lambda *parts: LISTENERS[-1][0](*parts)), (lambda value: LISTENERS[-1][1](value))
        return connect(pyodide, str(_FOLDER.parent), ffi.create_proxy(tell), ffi.create_proxy(write))
    except ffi.JsException as error:
        hint = "run Pyodide in a worker of a current browser, on a page whose policy allows 'unsafe-eval'"
        raise CompileError(f"the compiler cannot start here: {error}", hint) from None


def lacking(what: str, hint: str) -> CompileError:
    return CompileError(f"in Pyodide, kernbox lacks {what}", hint)
