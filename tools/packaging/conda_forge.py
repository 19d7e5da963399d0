"""Fetches programs from conda-forge into a folder of their own, and nothing into the system."""

import shutil
import subprocess
from pathlib import Path


class Missing(Exception):
    """A tool that this machine has no way to get."""


def has_programs(prefix: Path) -> bool:
    return (prefix / ".complete").exists()


def programs(prefix: Path, *packages: str) -> Path:
    """The folder of the packages' programs. They are fetched into `prefix` unless they are there."""
    if not has_programs(prefix):
        manager = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if manager is None:
            raise Missing(f"install {prefix.name}, or a conda with which to get it")
        # What an interrupted attempt has left.
        shutil.rmtree(prefix, ignore_errors=True)
        command = [manager, "create", "--yes", "--prefix", str(prefix), "--override-channels", "-c", "conda-forge"]
        done = subprocess.run([*command, *packages], capture_output=True, text=True)
        if done.returncode:
            raise Missing(f"conda-forge did not give {' and '.join(packages)}:\n{done.stderr or done.stdout}".strip())
        (prefix / ".complete").touch()
    return prefix / "bin"
