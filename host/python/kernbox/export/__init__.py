"""A compiled kernel as a `.wasm` file that `kernbox.mjs`, beside this file, can call without Python.

The engine makes the module. This package has the loader, and `scipy.special` for the modules that need it.
"""

from __future__ import annotations

import re
from pathlib import Path

__all__ = ["LOADER_NAME", "NotPortable", "loader", "special_functions"]

LOADER_NAME = "kernbox.mjs"
_SPECIAL = Path(__file__).with_name("special.wasm")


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


def special_functions() -> bytes:
    """The module that `tools/packaging/special_functions.py` builds."""
    if not _SPECIAL.is_file():
        message = (
            "this kernel needs scipy.special for browsers, and kernbox was installed without it; install a wheel, "
            "or run `rustup target add wasm32-unknown-unknown` and install again"
        )
        raise NotPortable([(message, None)])
    return _SPECIAL.read_bytes()
