"""Where `cache=True` keeps machine code, and how much of it."""

from __future__ import annotations

import functools
import os
import sys
import warnings

from kernbox import _native
from kernbox._native import byte_count
from kernbox.errors import KernelWarning

_DEFAULT_LIMIT = 128 << 20


def folder() -> str:
    """Raises ValueError if nothing says where the user's files are."""
    if chosen := os.environ.get("KERNBOX_CACHE_DIR"):
        return os.path.abspath(os.path.expanduser(chosen))
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    # A relative path would load code from wherever the program was started.
    for base in os.environ.get(variable, ""), os.path.expanduser(usual):
        if os.path.isabs(base):
            return os.path.join(base, "kernbox")
    raise ValueError("there is no home directory; set KERNBOX_CACHE_DIR")


def limit() -> int:
    text = os.environ.get("KERNBOX_CACHE_SIZE")
    try:
        return byte_count(text or _DEFAULT_LIMIT)
    except ValueError:
        raise ValueError(f"KERNBOX_CACHE_SIZE must be a size such as 256MiB, not {text!r}") from None


def current() -> _native.Cache | None:
    """The cache for a compilation that is about to start. The native dispatcher calls this."""
    try:
        return checked(folder(), limit())
    except ValueError as error:
        warnings.warn(f"kernels are not cached: {error}", KernelWarning, stacklevel=1)
        return None


def checked(path: str, size: int) -> _native.Cache:
    cache = _opened(path, size)
    if distrust := cache.distrust():
        raise ValueError(
            f"machine code is not loaded from {path!r}, because {distrust}; "
            "make it private with `chmod 700`, or set KERNBOX_CACHE_DIR to a directory of your own"
        )
    return cache


# A cache remembers how much room it has made.
_opened = functools.lru_cache(maxsize=1)(_native.Cache)
