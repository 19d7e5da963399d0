"""A Python function as a program, which follows what the function captures."""

from __future__ import annotations

import contextlib
import json
import linecache
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import CodeType, FunctionType
from typing import Any, NoReturn

import numpy as np

from kernbox._function_text import FILENAME, MAX_ELEMENTS, FunctionText
from kernbox._pyodide import generators
from kernbox._pyodide.bridge import lacking
from kernbox._pyodide.passing import Known, Passing
from kernbox._pyodide.programs import Call, Program, Rules, Target
from kernbox._resolve import functions, objects
from kernbox._running.tracebacks import Location
from kernbox.errors import CompileError

_ABSENT = object()
# Of one function. A global that alternates between a few values then costs no compilation.
_KEPT_PROGRAMS = 8


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _cell_contents(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:
            yield _ABSENT


def _premises_of(function: FunctionType, names: Sequence[str]) -> list[object]:
    """All the objects on which its text rests."""
    scope, keywords = function.__globals__, function.__kwdefaults__ or {}
    found = [
        function.__code__,
        function.__defaults__,
        *keywords.values(),
        *[scope.get(name, _ABSENT) for name in names],
    ]
    return [*found, *_cell_contents(function)] if function.__closure__ else found


def _can_change(value: object) -> bool:
    if isinstance(value, tuple):
        return any(map(_can_change, value))
    return isinstance(value, np.ndarray | list | dict | set) or generators.class_name(value) is not None


class _Text(FunctionText):
    """What can change in place is not written out. It is `live`, and is passed with each call."""

    def __init__(self, function: Any, others: Sequence[Any]) -> None:
        self.live: dict[str, Any] = {}
        self._premises: list[tuple[FunctionType, list[str], list[object]]] = []
        self._spelled: list[tuple[str, Any, str]] = []
        super().__init__(function, others)

    def is_current(self) -> bool:
        for function, names, then in self._premises:
            now = _premises_of(function, names)
            if len(now) != len(then) or any(one is not other for one, other in zip(now, then)):
                return False
        return all(self._spell(name, value) == text for name, value, text in self._spelled)

    def _capture(self, wanted: str, value: Any) -> str:
        if _can_change(value):
            with contextlib.suppress(CompileError, OverflowError):
                Passing().part(value)
                name = self._name_for(wanted, value)
                self._bound[name] = self.live[name] = value
                return name
        return super()._capture(wanted, value)

    def _define(self, name: str, value: Any) -> None:
        super()._define(name, value)
        if _can_change(value):
            self._spelled.append((name, value, self._spell(name, value)))

    def _define_function(self, name: str, value: Any) -> None:
        function = functions.undecorated(value)
        names = list(dict.fromkeys(_names_in(function.__code__)))
        self._premises.append((function, names, _premises_of(function, names)))
        super()._define_function(name, value)

    def _refuse_overload(self, name: str) -> NoReturn:
        hint = "write an ordinary function, and branch on `isinstance` or `.ndim` in it"
        raise lacking(f"`overload`, which `{name}` has", hint)

    def _refuse(self, name: str, what: str) -> NoReturn:
        hint = (
            "a kernel can use functions, numbers, text, arrays, random generators and plain containers, by their own "
            f"names; a default can have up to {MAX_ELEMENTS} elements"
        )
        raise CompileError(f"`{name}` is {what}, which a kernel cannot use in Pyodide", hint)


class _FunctionProgram(Program):
    def __init__(self, text: _Text, code: CodeType) -> None:
        super().__init__(text.text, FILENAME)
        self._origins, self._start = text.origins, (code.co_filename, code.co_firstlineno)
        self._ids: dict[str, int] = {}

    def location(self, place: Mapping[str, Any]) -> Location:
        """A line that stands for none of the user's is given the kernel's first."""
        written, (filename, line) = super().location(place), self._origins.get(place["line"], self._start)
        text = linecache.getline(filename, line).rstrip() or written.line_text * (place["line"] in self._origins)
        return Location(filename, written.function, line, len(text) - len(text.lstrip()) + 1, len(text.lstrip()), text)

    def known(self, name: str) -> Known:
        """One of its functions, as an argument."""
        self._ids = self._ids or {each["name"]: each["id"] for each in self.ask({}, Rules())[0]["functions"]}
        return Known(json.dumps({"kind": "known", "function": self._ids[name]}))


def _is_function(value: object) -> bool:
    return (
        callable(value) and isinstance(functions.undecorated(value), FunctionType) and not objects.library_name(value)
    )


class Follower:
    """Has the program for a function as it now is, with any functions that it is passed."""

    def __init__(self, function: Any) -> None:
        self._function = function
        self._latest: dict[tuple[Any, ...], tuple[_Text, _FunctionProgram]] = {}
        self._programs: dict[object, _FunctionProgram] = {}

    @property
    def programs(self) -> list[Program]:
        return [program for _, program in self._latest.values()]

    def forget(self) -> None:
        self._latest, self._programs = {}, {}

    def current(self, others: tuple[Any, ...] = ()) -> tuple[_Text, _FunctionProgram]:
        found = self._latest.get(others)
        if found is None or not found[0].is_current():
            if len(self._programs) >= _KEPT_PROGRAMS or len(self._latest) >= _KEPT_PROGRAMS:
                self.forget()
            text = _Text(self._function, others)
            if (key := (text.text, *text.origins.items())) not in self._programs:
                self._programs[key] = _FunctionProgram(text, functions.shown(self._function).__code__)
            found = self._latest[others] = text, self._programs[key]
        return found

    def prepare(
        self,
        target: Target,
        rules: Rules,
        arguments: Sequence[Any],
        keywords: Mapping[str, Any] = {},
        check: Callable[[tuple[Any, ...]], object] | None = None,
    ) -> Call:
        """The target's callee has what follows the function's name."""
        others = tuple(filter(_is_function, (*arguments, *keywords.values())))
        text, program = self.current(others)
        if others:
            known = {id(other): program.known(name) for other, name in zip(others, text.other_names)}
            arguments = [known.get(id(value), value) for value in arguments]
            keywords = {name: known.get(id(value), value) for name, value in keywords.items()}
        named = Target(text.name + target.callee, *target[1:])
        return program.prepare(named, rules, arguments, keywords, text.live, check)
