"""A text as it arrives: its encoding, its line ends and its size."""

from __future__ import annotations

from kernbox.errors import CompileError

MAX_SOURCE_BYTES = 1 << 20
MAX_LINE_LENGTH = 20_000


def decoded(text: str | bytes) -> str:
    try:
        return (text if isinstance(text, bytes) else text.encode()).decode()
    except UnicodeError as error:
        raise CompileError(f"this text is not valid UTF-8 ({error})", "save it as UTF-8", "syntax") from None


def normalized(text: str | bytes, filename: str, first_line: int) -> str:
    """The text as Python would read it from a file."""
    text, hint = decoded(text), "split it up, and pass large tables as arrays"
    if len(text.encode()) > MAX_SOURCE_BYTES:
        raise CompileError(f"this text exceeds the limit of {MAX_SOURCE_BYTES} bytes", hint, "limit")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    for number, line in enumerate(text.split("\n"), first_line):
        if len(line) > MAX_LINE_LENGTH:
            message = f"line {number} exceeds the limit of {MAX_LINE_LENGTH} characters"
            raise CompileError(message, hint, "limit", (filename, number, 1))
    return text
