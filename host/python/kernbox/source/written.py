"""Finds a function in the lines of its file or notebook cell, without parsing the rest."""

from __future__ import annotations

import inspect
import itertools
import linecache
import os
import re
import tokenize
from collections.abc import Iterator
from types import CodeType, FunctionType

from .check import behaves_like, compiles_to, parse
from .code_objects import nested

# How many ways of cutting out a lambda are tried before it is rebuilt instead.
_MOST_LAMBDA_CUTS = 32


def file_lines(function: FunctionType) -> list[str]:
    """The lines that the function's file has now, or none. `linecache` decodes them and makes every line end `\\n`."""
    code = function.__code__
    filename = code.co_filename
    if filename.startswith("<") and hasattr(linecache, "_getlines_from_code"):
        # Where recent versions keep what was typed at the prompt or after `-c`.
        typed: list[str] = linecache._getlines_from_code(code)
        if typed:
            return typed
    if not os.path.isfile(filename) and os.path.exists(filename):
        return []  # Reading a pipe or a terminal would take the user's input, or wait for ever.
    linecache.checkcache(filename)
    try:
        return linecache.getlines(filename, function.__globals__)
    except (SyntaxError, ValueError):  # A loader could not decode the file.
        return []


def find(function: FunctionType, lines: list[str]) -> str | None:
    """The function's text in `lines`, if it is there and is what the function was compiled from."""
    code, namespace = function.__code__, function.__globals__
    if not 0 < code.co_firstlineno <= len(lines):
        return None
    cuts = _lambda_cuts(code, lines) if code.co_name == "<lambda>" else _definition_cuts(code, lines)
    for cut in cuts:
        text = _with_private_names(cut, code)
        if compiles_to(text, code, namespace) or behaves_like(text, code, namespace):
            return text
    return None


def _definition_cuts(code: CodeType, lines: list[str]) -> Iterator[str]:
    first = code.co_firstlineno - 1
    if not lines[first].lstrip().startswith(("def", "@", "async")):
        return
    # Below the last line that has code, what is indented further still belongs to the function.
    end = max((last or 0 for _, last, _, _ in code.co_positions()), default=0)
    end = max(end, first + 1)
    margin = _margin(lines[first])
    for index in range(end, len(lines)):
        if lines[index].strip()[:1] not in ("", "#"):
            if _margin(lines[index]) <= margin:
                break
            end = index + 1
    quick = _joined(lines[first:end])
    yield quick
    # That misses a last line which has no code and starts at the margin, such as the end of a docstring.
    try:
        tokenized = _joined(inspect.getblock(lines[first:]))
    except (SyntaxError, tokenize.TokenError):
        return
    if tokenized != quick:
        yield tokenized


def _margin(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].rpartition("\f")[2].expandtabs())


def _joined(lines: list[str]) -> str:
    text = "".join(lines).removesuffix("\n") + "\n"
    # A form feed resets the indentation. If this changes a string, the text fails its check.
    return re.sub(r"(?m)^[ \t\f]*\f", "", text) if "\f" in text else text


def _lambda_cuts(code: CodeType, lines: list[str]) -> Iterator[str]:
    """Texts from a `lambda` on the first line to each place where it could end, the likeliest first."""
    first = code.co_firstlineno
    spans = [
        ((line, start), (last, end))
        for line, last, start, end in code.co_positions()
        if line and last and start is not None and end and first <= line <= last <= len(lines)
    ]
    last = max((end[0] for _, end in spans), default=first)
    text = "".join(lines[first - 1 : last + _MOST_LAMBDA_CUTS])

    def offset(line: int, column: int) -> int:
        # CPython counts columns in UTF-8 bytes.
        characters = len(lines[line - 1].encode(errors="replace")[:column].decode(errors="ignore"))
        return sum(map(len, lines[first - 1 : line - 1])) + characters

    starts = [found.start() for found in re.finditer(r"\blambda\b", lines[first - 1])]
    body_end = 0
    if spans:
        body_start, body_end = offset(*min(spans)[0]), offset(*max(end for _, end in spans))
        starts = [start for start in reversed(starts) if start <= body_start]
    ending = re.compile(r"[,;:!)\]}#\n]|\bfor\b|\Z")
    for start in starts[:_MOST_LAMBDA_CUTS]:
        for end in itertools.islice(ending.finditer(text, max(start, body_end)), _MOST_LAMBDA_CUTS):
            cut = " " * start + text[start : end.start()].rstrip()
            if parse(cut, code) is not None:
                yield cut
                if spans:
                    break


def _with_private_names(text: str, code: CodeType) -> str:
    """Inside `class C`, `__x` means `_C__x`. The compiler sees no class, so it is given the long name."""
    path = code.co_qualname.split(".")
    classes = [name for name, inner in itertools.pairwise(path) if "<" not in name and inner != "<locals>"]
    if not classes or "__" not in text:
        return text
    prefix = "_" + classes[-1].lstrip("_")
    used = {name for part in nested(code) for name in (*part.co_names, *part.co_varnames, *part.co_cellvars)}
    used.update(code.co_freevars)
    return re.sub(r"\b__\w+", lambda name: prefix + name[0] if prefix + name[0] in used else name[0], text)
