"""Writes a Python function, with the functions and values that it reads, as the text of a module."""

from __future__ import annotations

import ast
import builtins
import functools
import itertools
import linecache
import math
import re
from collections.abc import Sequence
from types import FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np

from kernbox import _overloads, types
from kernbox._kernel import Kernel, definition_of
from kernbox._native import LIBRARY_MODULES
from kernbox._resolve import functions, objects
from kernbox._stencils import StencilKernel
from kernbox._ufuncs import GufuncKernel, UfuncKernel
from kernbox.errors import CompileError
from kernbox.source import Source, SourceError

FILENAME = "<function>"
MAX_ELEMENTS = 4096
_ITEMS_PER_LINE = 64
_DECORATORS: dict[type, str] = {GufuncKernel: "guvectorize", StencilKernel: "stencil", UfuncKernel: "vectorize"}
_DISPLAYS: dict[type, str] = {tuple: "({})", list: "[{}]", set: "{{{}}}", frozenset: "frozenset([{}])"}


class FunctionText:
    """`text` defines the function as `name`, and any others. Its errors can be moved to the original's lines."""

    def __init__(self, function: Any, others: Sequence[Any] = ()) -> None:
        self._lines = ["import kernbox as _kernbox", "import numpy as _numpy"]
        self.origins: dict[int, tuple[str, int]] = {}
        # The values are kept so that no address is used twice.
        self._bound: dict[str, object] = {}
        self.name, *self.other_names = (self._bind(getattr(one, "__name__", ""), one) for one in (function, *others))
        self.text = "\n".join(self._lines) + "\n"

    def relocate(self, error: dict[str, Any]) -> None:
        """Changes what `describe_error` gave."""
        for place in (error, *error["frames"]):
            if origin := self.origins.get(place.get("line", 0)):
                text = linecache.getline(*origin).rstrip()
                column = len(text) - len(text.lstrip()) + 1
                place.update(filename=origin[0], line=origin[1], column=column)
                if place is not error:
                    place.update(line_text=text, width=len(text.lstrip()))
        error["message"] = self.relocated(error["message"])

    def relocated(self, message: str) -> str:
        def moved(match: re.Match[str]) -> str:
            origin = self.origins.get(int(match[1]))
            return f'"{origin[0]}", line {origin[1]}' if origin else match[0]

        return re.sub(rf'"{FILENAME}", line (\d{{1,9}})', moved, message)

    def _name_for(self, wanted: str, value: Any) -> str:
        """Another name, if another function could mean something else by this one."""
        stem = wanted if wanted.isidentifier() else "function"
        return next(
            name
            for name in itertools.chain([stem], (f"{stem}__{number}" for number in itertools.count(2)))
            if name not in vars(builtins) and self._bound.get(name, value) is value
        )

    def _capture(self, wanted: str, value: Any) -> str:
        """Binds a global, or a variable of a closure."""
        return self._bind(wanted, value)

    def _bind(self, wanted: str, value: Any) -> str:
        value = getattr(value, "_remote_function", None) or value
        name = self._name_for(wanted, value)
        if name not in self._bound:
            self._bound[name] = value
            self._define(name, value)
        return name

    def _define(self, name: str, value: Any) -> None:
        if isinstance(value, ModuleType) and (
            value.__name__ in LIBRARY_MODULES or value.__name__.startswith("kernbox")
        ):
            self._lines.append(f"import {value.__name__} as {name}")
        elif qualified := objects.library_name(value):
            self._lines.append("from {} import {} as {}".format(*qualified.rpartition(".")[::2], name))
        elif isinstance(functions.undecorated(value), FunctionType):
            self._define_function(name, value)
        else:
            self._lines += f"{name} = {self._spell(name, value)}".split("\n")

    def _define_function(self, name: str, value: Any) -> None:
        function = functions.undecorated(value)
        if id(value) in _overloads.FUNCTIONS:
            self._refuse_overload(name)
        try:
            source = functions.source_of(function)
        except SourceError as error:
            raise CompileError(error.message, error.hint) from None
        defaults = [self._bind(f"{name}__default", one) for one in function.__defaults__ or ()]
        keywords = {key: self._bind(f"{name}__{key}", one) for key, one in (function.__kwdefaults__ or {}).items()}
        names = {key: self._capture(key, captured) for key, captured in functions.captured_values(function).items()}
        if isinstance(value, Kernel):
            self._lines += self._decorator(name, value).split("\n")
        elif function in functions.OPTIONS:
            options = ", ".join(self._keywords(name, functions.OPTIONS[function].given))
            self._lines += f"@_kernbox.jit({options})".split("\n")
        text, origins = _rewritten(source, name, tuple(names.items()), tuple(defaults), tuple(keywords.items()))
        self.origins |= {len(self._lines) + line: (source.filename, origin) for line, origin in origins.items()}
        self._lines += text.split("\n")

    def _decorator(self, name: str, kernel: Kernel) -> str:
        decorator = next((name for kind, name in _DECORATORS.items() if isinstance(kernel, kind)), "jit")
        found = {"neighborhood": kernel.neighborhood} if isinstance(kernel, StencilKernel) else {}
        _, declared, options = definition_of(kernel)
        arguments = [repr(list(map(repr, declared)))] if declared else []
        return f"@_kernbox.{decorator}({', '.join(arguments + self._keywords(name, options.given | found))})"

    def _keywords(self, name: str, given: dict[str, Any]) -> list[str]:
        return [f"{key}={self._spell(f'{name}__{key}', value)}" for key, value in given.items() if key != "_settings"]

    def _spell(self, name: str, value: Any) -> str:
        def listed(items: Any) -> str:
            spelled = (self._spell(name, item) for item in items)
            return "".join(f"{text},{' ' if (n + 1) % _ITEMS_PER_LINE else chr(10)}" for n, text in enumerate(spelled))

        kind = type(value)
        if value is None or kind in (bool, int, str, bytes, range):
            return repr(value)
        if kind is float:
            return repr(value) if math.isfinite(value) else f"{'-' * (value < 0)}_numpy.{abs(value)}"
        if kind is complex:
            return f"complex({listed([value.real, value.imag])})"
        if kind in (tuple, list) or (kind in (set, frozenset) and value):
            return _DISPLAYS[kind].format(listed(value))
        if kind is dict:
            return "{" + ",\n".join(f"{self._spell(name, key)}: {self._spell(name, value[key])}" for key in value) + "}"
        if isinstance(value, types.Scalar) and value.dtype.kind in "biufc" and not value.python:
            return f"_kernbox.{value!r}"
        if isinstance(value, np.dtype) and value.kind in "biufc":
            return f"_numpy.dtype(_numpy.{value.name})"
        if isinstance(value, np.number | np.bool) and value.dtype.kind != "m":
            return f"_numpy.{value.dtype.name}({self._spell(name, value.item())})"
        if kind is np.ndarray and value.dtype.kind in "biufc" and 0 < value.size <= MAX_ELEMENTS:
            if value.flags.f_contiguous and not value.flags.c_contiguous:
                return f"{self._spell(name, value.T)}.T"
            return f"_numpy.array([{listed(value.ravel().tolist())}], _numpy.{value.dtype.name}).reshape({value.shape})"
        if objects.library_name(value) or isinstance(functions.undecorated(value), FunctionType):
            return self._bind(f"{name}__item", value)
        what = "a class" if isinstance(value, type) else f"a {type(functions.undecorated(value)).__name__}"
        self._refuse(name, f"an array of {value.size} {value.dtype}" if isinstance(value, np.ndarray) else what)

    def _refuse_overload(self, name: str) -> NoReturn:
        message = f"`{name}` has an `overload`, which runs Python while compiling, so a service refuses it"
        raise CompileError(message, "write an ordinary function, and branch on `isinstance` or `.ndim` in it")

    def _refuse(self, name: str, what: str) -> NoReturn:
        hint = f"pass it as an argument; a function can take along functions, numbers, text and {MAX_ELEMENTS} elements"
        raise CompileError(f"`{name}` is {what}, which cannot be sent to the service as part of a function", hint)


Pairs = tuple[tuple[str, str], ...]


@functools.lru_cache(maxsize=256)
def _rewritten(
    source: Source, name: str, names: Pairs, defaults: tuple[str, ...], keyword_defaults: Pairs
) -> tuple[str, dict[int, int]]:
    """The function as a `def` at the margin, and for each of its lines the line of the original."""
    node = functions.syntax_of(source)
    if isinstance(node, ast.Lambda):
        definition: Any = ast.parse("def function(): return").body[0]
        definition.args, definition.body[0].value = node.args, node.body
        definition.lineno = definition.body[0].lineno = node.lineno
        node = definition
    assert isinstance(node, ast.FunctionDef)
    renamed, keywords = dict(names), dict(keyword_defaults)
    # Where an inner scope hides a name, it is renamed alike.
    for inner in ast.walk(node):
        field = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name"}.get(type(inner))
        if field and getattr(inner, field) in renamed:
            setattr(inner, field, renamed[getattr(inner, field)])
    node.name = name
    node.args.defaults = [ast.Name(one) for one in defaults]
    node.args.kw_defaults = [
        ast.Name(keywords[one.arg]) if one.arg in keywords else None for one in node.args.kwonlyargs
    ]
    text = ast.unparse(node)
    new, old = ([one.lineno for one in ast.walk(tree) if isinstance(one, ast.stmt)] for tree in (ast.parse(text), node))
    return text, dict(zip(new, old))
