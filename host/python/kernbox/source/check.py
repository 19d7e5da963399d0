"""Decides whether a text is the source of a code object, by compiling it. Nothing is ever run."""

from __future__ import annotations
import __future__

import ast
import warnings
from collections.abc import Iterable
from types import CodeType, ModuleType
from typing import Any

from .code_objects import identical, nested
from .model import UnreadableError


def compiles_to(text: str, code: CodeType, namespace: dict[str, Any]) -> bool:
    """The quick check: whether `text` gives the very bytes of `code`, whose globals are `namespace`."""
    # `np.sin(x)` compiles differently if the same file imports `np`, which a notebook's cell need not.
    used = {name for part in nested(code) for name in part.co_names}
    names = tuple(name for name in used if name in namespace and name.isidentifier())
    modules = tuple(name for name in names if isinstance(namespace[name], ModuleType))
    for imported in dict.fromkeys((modules, (), names)):
        compiled = _compile(text, code, imported, namespace)
        if compiled is None:
            return False
        if identical(compiled, code) and (code.co_name == "<lambda>" or compiled.co_linetable == code.co_linetable):
            return True
    return False


def behaves_like(text: str, code: CodeType, namespace: dict[str, Any] | None = None) -> bool:
    """The thorough check: whether `text` is one function, whose instructions do what those of `code` do."""
    from .bytecode.equivalence import equivalent

    if parse(text, code) is None:
        return False
    compiled = _compile(text, code, [], namespace or {})
    try:
        return compiled is not None and (identical(compiled, code) or equivalent(compiled, code))
    except UnreadableError:
        return False


def parse(text: str, code: CodeType, *, oldest_syntax: bool = False) -> Any:
    """The syntax tree of the one function in `text`, whose first line is 2 in it; `None` for any other text."""
    is_lambda = code.co_name == "<lambda>"
    unit = f"(\n{text}\n)" if is_lambda else ("if 1:\n" if _is_indented(text) else "\n") + text
    try:
        body: list[Any] = ast.parse(unit, _quiet_filename(), feature_version=(3, 11) if oldest_syntax else None).body
    except (SyntaxError, ValueError):
        return None
    if len(body) == 1 and (is_lambda or _is_indented(text)):
        body = [body[0].value] if is_lambda else body[0].body + body[0].orelse
    if len(body) != 1 or not isinstance(body[0], ast.Lambda if is_lambda else ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    return body[0]


def _quiet_filename() -> str:
    """A file name whose warnings are ignored: the user saw them once. `catch_warnings` is not safe with threads."""
    name = "<kernbox source check>"
    warnings.filterwarnings("ignore", module=name)
    return name


def _is_indented(text: str) -> bool:
    return text.startswith((" ", "\t"))


def _compile(text: str, code: CodeType, imported: Iterable[str], namespace: dict[str, Any]) -> CodeType | None:
    """Compiles `text` in surroundings like those that `code` had, and returns the code of its function."""
    header = f"def enclosing({', '.join(code.co_freevars)}):"
    if code.co_name == "<lambda>":
        unit = f"{header} return (\n{text}\n)\n"
    elif _is_indented(text):
        # Otherwise a method `sum` that calls the builtin `sum` would find itself in the enclosing function.
        margin = text[: len(text) - len(text.lstrip())]
        is_global = code.co_name.isidentifier() and code.co_name not in code.co_freevars
        unit = f"{header}\n{margin}{'global ' + code.co_name if is_global else 'pass'}\n{text}\n"
    else:
        unit = text + "\n"
    enclosed = unit.startswith(header)
    unit += "".join(f"import {name}\n" for name in imported)
    flags = code.co_flags & __future__.annotations.compiler_flag
    try:
        prepared = _as_pytest_does(unit, code, namespace)
        # Without optimisation, a text with `assert` does not match code from which `python -O` removed it.
        outer: CodeType = compile(prepared, _quiet_filename(), "exec", flags, dont_inherit=True, optimize=0)
    except (SyntaxError, ValueError):
        return None
    if enclosed:
        outer = _last_function(outer) or outer
    function = _last_function(outer)
    if function is not None and function.co_name.startswith("<generic parameters"):
        function = _last_function(function)
    # An edit may have put another function above it.
    first_line = 2 if code.co_name == "<lambda>" else 3 if enclosed else 1
    return function if function is not None and function.co_firstlineno == first_line else None


def _last_function(code: CodeType) -> CodeType | None:
    """Lambdas in a function's decorators and defaults come before the function itself."""
    return next((value for value in reversed(code.co_consts) if isinstance(value, CodeType)), None)


def _as_pytest_does(unit: str, code: CodeType, namespace: dict[str, Any]) -> Any:
    """If pytest rewrote the `assert` statements of `code`, has it rewrite those of `unit` too."""
    rewriter = namespace.get("@pytest_ar")
    if rewriter is None or not any("@pytest_ar" in part.co_names for part in nested(code)):
        return unit
    tree = ast.parse(unit, _quiet_filename())
    rewriter.rewrite_asserts(
        tree, unit.encode(), _quiet_filename(), getattr(namespace.get("__loader__"), "config", None)
    )
    return tree


def compile_plainly(text: str, code: CodeType) -> CodeType:
    """The code of `text`, which is known to be the source of `code`, with no rewriting by pytest."""
    return (_compile(text, code, [], {}) or code).replace(co_firstlineno=code.co_firstlineno)
