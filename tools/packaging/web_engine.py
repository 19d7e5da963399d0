"""Builds the engine for browsers, Node and Pyodide, and prints its path: `python tools/packaging/web_engine.py`.

kernbox must be installed. The engine follows the Python and the NumPy that run this.
"""

import os
import subprocess
import sys
from pathlib import Path

import wasm32
from conda_forge import Missing
from kernbox import _native

_SECTION = b"kernbox.environment"


def _size(number: int) -> bytes:
    """In LEB128, which may be padded."""
    return bytes(number >> shift & 127 | 128 for shift in range(0, 28, 7)) + bytes([number >> 28])


def build() -> Path:
    folder = wasm32.cargo("build", "--quiet", "--locked", "--profile", "web", "--package", "kernbox-engine-web")
    content = _size(len(_SECTION)) + _SECTION + _native.engine_environment()
    # Another process may be reading it.
    engine, written = folder / "engine.wasm", folder / f"engine.{os.getpid()}"
    written.write_bytes((folder / "web" / "engine.wasm").read_bytes() + b"\0" + _size(len(content)) + content)
    return written.replace(engine)


if __name__ == "__main__":
    try:
        print(build())
    except Missing as error:
        sys.exit(f"kernbox: {error}")
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
