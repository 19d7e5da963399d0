"""Just enough of WebAssembly's binary format to add to a module."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

CUSTOM, TYPES, IMPORTS, FUNCTIONS, CODE = 0, 1, 2, 3, 10
HEADER = b"\0asm\1\0\0\0"


def number(value: int) -> bytes:
    """In unsigned LEB128."""
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def read_number(data: bytes, start: int = 0) -> tuple[int, int]:
    """The number at `start`, and where it ends."""
    end = next(at for at in range(start, len(data)) if data[at] < 128) + 1
    return sum((byte & 127) << 7 * place for place, byte in enumerate(data[start:end])), end


def sized(data: bytes) -> bytes:
    return number(len(data)) + data


def sections(wasm: bytes) -> list[tuple[int, bytes]]:
    """The kind and the contents of each."""
    found, at = [], len(HEADER)
    while at < len(wasm):
        size, start = read_number(wasm, at + 1)
        found.append((wasm[at], wasm[start : start + size]))
        at = start + size
    return found


def joined(parts: Iterable[tuple[int, bytes]]) -> bytes:
    return b"".join(bytes([kind]) + sized(contents) for kind, contents in parts)


def extended(contents: bytes, entries: Sequence[bytes]) -> bytes:
    """A section's contents with more entries at the end."""
    count, start = read_number(contents)
    return number(count + len(entries)) + contents[start:] + b"".join(entries)
