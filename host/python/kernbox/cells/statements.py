"""The statements of a cell. The compiler's parser finds them, and CPython never sees their text."""

from __future__ import annotations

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
    text = decoded(cell).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return list(map(Statement._make, _native.split_cell(filename, first_line, text)))
