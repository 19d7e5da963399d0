"""Show or empty the cache of machine code that `cache=True` keeps."""

from __future__ import annotations

import argparse
import os

from kernbox import _cache
from kernbox.cli._common import CommandError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["info", "clear"], help="describe the cache, or remove all its entries")


def run(arguments: argparse.Namespace) -> int:
    try:
        path, limit = _cache.folder(), _cache.limit()
        cache = _cache.checked(path, limit)
    except ValueError as error:
        raise CommandError(str(error)) from None
    try:
        entries, size = cache.clear() if arguments.action == "clear" else cache.contents()
    except OSError as error:
        raise CommandError(f"cannot use {path!r}: {error}") from None
    if arguments.action == "clear":
        print(f"removed {entries} {'entry' if entries == 1 else 'entries'} ({_spelled(size)}) from {path}")
    else:
        note = " (not writable)" if os.path.exists(path) and not os.access(path, os.W_OK) else ""
        print(f"directory: {path}{note}\nentries:   {entries}\nsize:      {_spelled(size)} of {_spelled(limit)}")
    return 0


def _spelled(size: int) -> str:
    return f"{size / 2**20:.1f} MiB" if size >= 2**20 else f"{size / 2**10:.1f} KiB"
