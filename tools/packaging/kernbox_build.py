"""The build backend: maturin's, after the playground's page has been built.

The page needs Node. Without it everything else is built, and `kernbox playground` says what is missing.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import maturin
from maturin import (  # noqa: F401
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

SOURCES = Path("playground")
# What Vite needs.
OLDEST_NODE = (20, 19)

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def find_npm() -> str | None:
    """The path of npm, if it is there and its Node is new enough."""
    node, npm = shutil.which("node"), shutil.which("npm")
    if not node or not npm:
        return None
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
    return npm if tuple(map(int, re.findall(r"\d+", version))) >= OLDEST_NODE else None


def build_page() -> None:
    npm = find_npm()
    if npm is None:
        print(
            "kernbox: the playground's page is not built, since it needs Node 20.19 or newer and npm", file=sys.stderr
        )
        return
    # With Node present a failure is an error: a wheel must not lose its page unnoticed.
    for command in (["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], ["run", "build"]):
        subprocess.run([npm, *command], cwd=SOURCES, check=True)


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    build_page()
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    build_page()
    return maturin.build_editable(wheel_directory, config_settings, metadata_directory)
