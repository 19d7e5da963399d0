"""The names of the extension. This is imported before the rest of kernbox, so it imports that only when it is used."""

from __future__ import annotations

import importlib
import json
import re
import types
from collections.abc import Callable
from typing import Any, NoReturn

# For each name that has no counterpart, what a user has tried and the way out.
_STENCILS = "`stencil`", "write the loops in an `njit` kernel"
_LACKING = {
    "Cache": ("the cache on disk", "leave it; kernels are compiled again in each session"),
    "Kept": ("`jitclass`, and typed containers outside kernels", "pass arrays, or plain lists and dicts"),
    "given_neighborhood": _STENCILS,
    "standard_positions": _STENCILS,
    "written_neighborhood": _STENCILS,
    "sampled": ("`profile`", "use the browser's profiler"),
    "split_cell": ("the magic `%%kernbox`", "use `njit` or `Sandbox`"),
}
_OPERANDS = r"(?:{0}(?:,{0})*)".format(r"\((?:(?:[1-9]\d*|[^\W\d]\w*)\??(?:,(?!\))|(?=\))))*\)")


def _part(name: str) -> Any:
    return importlib.import_module(f"kernbox._pyodide.{name}")


class Lacking:
    """Stands for any other name, and refuses when it or a member of it is called."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Lacking:
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        general = f"what needs its extension (`{self._name}`)", "use `njit`, `vectorize`, `guvectorize` or `Sandbox`"
        raise _part("bridge").lacking(*_LACKING.get(self._name, general))


class Dispatcher:
    """Each instance is of a subclass from `kernels`."""

    _dispatch: Callable[..., Any]
    _compiled_modules: Callable[[], list[Any]]
    _forget_programs: Callable[[], None]

    def __new__(cls, configuration: object) -> Any:
        return object.__new__(_part("kernels").adapted(cls))

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        return self._dispatch(arguments, keywords)

    def _allow_plain_calls(self) -> None:
        pass

    def _as_method(self, instance: object, _owner: type | None = None, /) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def _specializations(self) -> list[Any]:
        return self._compiled_modules()

    def _drop_specializations(self) -> None:
        self._forget_programs()


def check_options(decorator: str, given: dict[str, Any], extra: list[str]) -> tuple[Any, ...]:
    read = {name: value for name, value in given.items() if name not in (*extra, "locals")}
    limits = _part("options").limits_in(decorator, read) if read else (None, None)
    follows_numba = given.get("dialect") == "numba"
    usual = "numpy" if follows_numba and decorator.endswith("vectorize") else "python"
    is_parallel = bool(given.get("parallel")) or given.get("target") == "parallel"
    return follows_numba, given.get("error_model", usual) == "numpy", is_parallel, *limits


def seconds(timeout: object, name: str) -> float:
    return float(_part("options").limit("timeout", timeout, name))


def byte_count(memory: object, name: str = "memory") -> int:
    return int(_part("options").limit("memory", memory, name))


def read_layout(layout: str, has_signatures: bool) -> tuple[list[list[str]], int]:
    if not re.fullmatch(f"{_OPERANDS}(->{_OPERANDS}){'?' * has_signatures}", layout):
        raise ValueError(f"'{layout}' is not a layout; write inputs and outputs as in '(m,n),(n),()->(m)'")
    cores = [re.findall(r"\w+", core) for core in re.findall(r"\(.*?\)", layout)]
    return cores, layout.partition("->")[0].count("(")


def type_of(value: object) -> Any:
    return _part("descriptions").type_of(json.loads(_part("passing").Passing().part(value)[0]))


def compile_in_sandbox(box: object, source: object, settings: dict[str, Any]) -> Any:
    return _part("sandboxes").compile_in_sandbox(box, source, settings)


def in_turn(function: Callable[..., Any], *arguments: object) -> Any:
    return function(*arguments)


def free_cycles() -> None:
    """Nothing outlives a call."""


def thread_count() -> int:
    return 1


def set_thread_count(count: int) -> None:
    if count != 1:
        raise ValueError(f"in Pyodide the number of threads must be 1, not {count}")


def thread_count_problem() -> None:
    pass
