"""The statements of a cell. The compiler's parser finds them, and CPython never sees their text."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from kernbox import _native
from kernbox.sandbox import decoded


class Statement(NamedTuple):
    """`CellStatement` in the compiler describes the fields."""

    kind: Literal["definition", "assignment", "deletion", "expression", "other"]
    line: int
    text: str
    indented: str
    reads: list[str]
    reads_later: list[str]
    binds: list[str]
    updates: list[str]
    binds_midway: bool
    callee: str | None


def split(cell: str, filename: str, first_line: int = 1) -> list[Statement]:
    """Bad syntax anywhere in it is a `CompileError`."""
    return list(map(Statement._make, _native.split_cell(filename, first_line, _plain(cell))))


def ends_with_semicolon(cell: str, statements: list[Statement]) -> bool:
    """Whether one follows the last of the cell's statements. Those in comments and strings do not count."""
    text, end = _plain(cell), 0
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
    for statement in statements:
        end = text.index(statement.text, max(end, line_starts[statement.line - 1])) + len(statement.text)
    return bool(re.match(r"[\s\\]*;", text[end:]))


def _plain(cell: str) -> str:
    return decoded(cell).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
