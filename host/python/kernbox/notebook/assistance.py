"""Completion and help. Both look names up in tables, and run nothing."""

from __future__ import annotations

import functools
import inspect
import io
import keyword
import pkgutil
import re
import tokenize

from kernbox import _native
from kernbox.cells import Defined, Namespace, Variable, split
from kernbox.errors import CompileError
from kernbox.notebook.actions import PRELUDE

_DOTTED = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_COMMENTS = r"(?:\s|#.*+)*+"
# As in `f?`, `?f` and `help(f)`.
QUESTION = re.compile(rf"{_COMMENTS}(?:({_DOTTED})\?\??|\?\??({_DOTTED})|help\(\s*({_DOTTED})\s*\)){_COMMENTS}")
# Where Python has the classes whose methods the library lists under a short name, or not at all.
_CLASSES = {"ndarray": "numpy.ndarray", "Generator": "numpy.random.Generator"}
_CLASSES |= {name: f"builtins.{name}" for name in ("list", "dict", "set", "tuple", "str", "bytes")}
_LOOK_BACK = 2000


@functools.cache
def _library() -> frozenset[str]:
    entries = (name for name, summary in _native.library_entries() if summary != "Refused.")
    return frozenset([*entries, *_native.LIBRARY_MODULES])


@functools.cache
def _actions() -> dict[str, str]:
    return {statement.binds[0]: statement.text.rpartition("\n")[0] for statement in split(PRELUDE, "")}


def _full_name(dotted: str, namespace: Namespace) -> str | None:
    first, dot, rest = dotted.partition(".")
    match binding := namespace.names.get(first):
        case Defined():
            start = namespace.definitions[binding.number].full_names[binding.name]
        case Variable():
            start = _CLASSES.get(binding.class_name)
        case _:
            start = _CLASSES["ndarray"] if binding else f"builtins.{first}"
    return start and f"{start}{dot}{rest}"


def _members(full_name: str) -> set[str]:
    prefix = "ndarray." if full_name == _CLASSES["ndarray"] else f"{full_name}."
    names = {name.removeprefix(prefix) for name in _library() if name.startswith(prefix)}
    if full_name in _CLASSES.values():
        names |= (
            set(dir(pkgutil.resolve_name(full_name))) if prefix != "ndarray." else {"shape", "dtype", "ndim", "size"}
        )
    return {name for name in names if name.isidentifier() and not name.startswith("_")}


def completions(code: str, cursor: int, namespace: Namespace) -> tuple[list[str], int]:
    """The words that could replace the text from the second value up to the cursor."""
    typed = re.match(r"[\w.]*", code[max(cursor - _LOOK_BACK, 0) : cursor][::-1])
    owner, dot, start = (typed[0][::-1] if typed else "").rpartition(".")
    if dot:
        known = _members(full_name) if (full_name := _full_name(owner, namespace)) else set()
    else:
        known = {*filter(str.isidentifier, namespace.names), *_actions(), *_members("builtins"), *keyword.kwlist}
    return sorted(name for name in known if name.startswith(start)), cursor - len(start)


def name_at(code: str, cursor: int) -> str | None:
    """The dotted name under the cursor, or else that of the call whose arguments it is in."""
    start = max(cursor - _LOOK_BACK, 0)
    text, cursor = code[start : cursor + 200], cursor - start
    names = list(re.finditer(_DOTTED, text))
    if under := next((found[0] for found in names if found.start() <= cursor <= found.end()), None):
        return under
    opened = []
    for position, character in enumerate(text[:cursor]):
        if character == "(":
            opened.append(position)
        elif character == ")" and opened:
            opened.pop()
    return next((found[0] for found in names if [found.end()] == opened[-1:]), None)


def help_for(dotted: str, namespace: Namespace) -> str | None:
    binding, full_name = namespace.names.get(dotted), _full_name(dotted, namespace)
    if binding and not isinstance(binding, Defined):
        return f"{dotted}: {binding.summary}"
    if binding and not full_name:
        return namespace.definitions[binding.number].text.text
    if not binding and dotted in _actions():
        return _actions()[dotted]
    owner, _, member = (full_name or "").rpartition(".")
    if full_name is None or not (full_name in _library() or member in _members(owner)):
        return None
    # The name is one of the library's, so this imports only what a kernel could.
    try:
        return f"{full_name}\n\n{inspect.getdoc(pkgutil.resolve_name(full_name)) or ''}"
    except (ImportError, AttributeError, ValueError):
        return full_name


def completeness(code: str) -> dict[str, str]:
    """Whether a console should run this, or wait for another line."""
    last = code.rpartition("\n")[2]
    indent = last[: len(last) - len(last.lstrip())] + "    " * last.rstrip().endswith(":")
    try:
        if not QUESTION.fullmatch(code):
            split(code, "")
        # A block goes on until an empty line.
        is_open = bool(indent and last.strip()) and code.partition("\n")[0].rstrip().endswith(":")
    except CompileError:
        if not (is_open := last.rstrip().endswith(":") or last.startswith("@") or _ends_within_brackets(code)):
            return {"status": "invalid"}
    return {"status": "incomplete", "indent": indent} if is_open else {"status": "complete"}


def _ends_within_brackets(code: str) -> bool:
    """Or within a string of several lines."""
    try:
        list(tokenize.generate_tokens(io.StringIO(code).readline))
    except (tokenize.TokenError, SyntaxError, UnicodeError) as error:
        return "EOF" in str(error)
    return False
