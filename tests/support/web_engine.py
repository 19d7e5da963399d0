"""The engine's build for browsers."""

import functools
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


@functools.cache
def web_engine():
    """Its path. It is brought up to date, which may take minutes, unless `KERNBOX_WEB_ENGINE` names one."""
    if given := os.environ.get("KERNBOX_WEB_ENGINE"):
        return Path(given)
    built = subprocess.run([sys.executable, ROOT / "tools/packaging/web_engine.py"], stdout=subprocess.PIPE, check=True)
    return Path(built.stdout.decode().strip())
