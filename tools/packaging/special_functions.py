"""Builds `scipy.special` for browsers into the Python package: `python tools/packaging/special_functions.py`."""

import shutil
import subprocess
import sys

import wasm32
from conda_forge import Missing

MODULE = wasm32.ROOT / "host/python/kernbox/export/special.wasm"


def build(may_fetch_rust: bool = True) -> None:
    """Raises `Missing` if there is no Rust for wasm32."""
    if not may_fetch_rust and not wasm32.is_at_hand():
        raise Missing(f"it needs Rust for {wasm32.TARGET}")
    folder = wasm32.cargo("build", "--quiet", "--locked", "--profile=special", "--package=kernbox-special-web")
    shutil.copyfile(folder / "special" / MODULE.name, MODULE)


if __name__ == "__main__":
    try:
        build()
    except Missing as error:
        sys.exit(f"kernbox: {error}")
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
