"""What this package returns and raises."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """One `def` or one lambda that does what a function's code object does."""

    name: str
    filename: str
    first_line: int
    """The line of the file on which `text` starts, from 1."""
    text: str
    """Columns are those of the file: a `def` keeps its indentation, and a lambda is preceded by spaces."""
    rebuilt: bool = False
    """Whether the text was generated. Its lines then follow the original's where they can, but its columns do not."""


class SourceError(Exception):
    """No text could be found or rebuilt for a function. `hint` gives the way out."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return self.message


class UnreadableError(Exception):
    """Why bytecode could not be turned into text, as a clause for a `SourceError`."""
