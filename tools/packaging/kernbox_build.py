"""The build backend: maturin's, after the playground's page, `scipy.special` for browsers and the crates' notices.

A source distribution holds all three. Elsewhere the page needs Node, and the functions need Rust for wasm32. Without
those everything else is built, and `kernbox playground` or an export says what is missing.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import maturin
from maturin import (  # noqa: F401
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

import special_functions
from conda_forge import Missing
from kernbox_notices import write_notices

SOURCES = Path("playground")
NEEDED_NODE = "Node 20.19, or 22.12 or newer, and npm"

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


class PageError(Exception):
    pass


def build_page() -> None:
    node, npm = shutil.which("node"), shutil.which("npm")
    if not node or not npm:
        raise PageError(f"it needs {NEEDED_NODE}")
    try:
        named = subprocess.run([node, "--version"], capture_output=True, text=True, check=True).stdout.strip()
        version = tuple(map(int, re.findall(r"\d+", named)))
        # What Vite needs.
        if not ((20, 19) <= version < (21,) or version >= (22, 12)):
            raise PageError(f"it needs {NEEDED_NODE}, and this is Node {named}")
        for command in (["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], ["run", "build"]):
            subprocess.run([npm, *command], cwd=SOURCES, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise PageError(str(error)) from None


def prepare(*, page: bool, is_release: bool = False) -> None:
    """A release must not lose a part unnoticed, so there a failure is an error."""
    if Path("PKG-INFO").exists():
        return
    write_notices()
    # A mere install does not add to the machine's Rust.
    parts = {
        "the playground's page": build_page,
        "scipy.special for browsers": lambda: special_functions.build(may_fetch_rust=is_release),
    }
    for name, build in parts.items() if page else ():
        try:
            build()
        except (PageError, Missing, OSError, subprocess.CalledProcessError) as error:
            if is_release:
                raise SystemExit(f"kernbox: {name} cannot be built: {error}") from None
            print(f"kernbox: going on without building {name}: {error}", file=sys.stderr)


def _hook(name: str, **needs: bool) -> Callable[..., str]:
    def hook(*arguments: object, **keywords: object) -> str:
        prepare(**needs)
        return str(getattr(maturin, name)(*arguments, **keywords))

    return hook


build_sdist = _hook("build_sdist", page=True, is_release=True)
build_wheel = _hook("build_wheel", page=True)
build_editable = _hook("build_editable", page=True)
# The metadata lists the notices, and must be the same as the wheel's.
prepare_metadata_for_build_wheel = _hook("prepare_metadata_for_build_wheel", page=False)
prepare_metadata_for_build_editable = _hook("prepare_metadata_for_build_editable", page=False)
