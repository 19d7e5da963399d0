"""A compiled kernel as a `.wasm` file that `kernbox.mjs`, beside this file, can call without Python.

The engine makes the module. This package has the loader.
"""

from __future__ import annotations

import re
from pathlib import Path

__all__ = ["LOADER_NAME", "NotPortable", "loader"]

LOADER_NAME = "kernbox.mjs"


class NotPortable(ValueError):  # noqa: N818
    """The loader could not run the module. Each obstacle is a message, and a line or None."""

    def __init__(self, obstacles: list[tuple[str, int | None]]) -> None:
        super().__init__("\n".join(f"line {line}: {message}" if line else message for message, line in obstacles))
        self.obstacles = obstacles


def loader() -> str:
    """Its parts as one file, so none may use another as it loads. playground/src/loaderText.ts joins them alike."""
    folder = Path(__file__).parent
    parts = [folder / LOADER_NAME, *sorted(path for path in folder.glob("*.mjs") if path.name != LOADER_NAME)]
    return "\n".join(re.sub(r"(?m)^import [^;]*;\n", "", path.read_text(encoding="utf-8")) for path in parts)
