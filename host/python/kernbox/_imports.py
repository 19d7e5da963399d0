"""Much of the package is imported on first use. A process that forks, or gives up its files, cannot leave it so."""

from __future__ import annotations

import functools
import importlib
import sys

_PACKAGES = ("_kernel", "_resolve", "_running", "_ufuncs", "sandbox", "source")
_OTHERS = ("kernbox._pickling", "dataclasses", "difflib")


@functools.cache
def import_the_rest() -> None:
    """All that compiling and calling a kernel can need."""
    import pkgutil

    packages = [importlib.import_module(f"kernbox.{name}") for name in _PACKAGES]
    inner = [one.name for each in packages for one in pkgutil.walk_packages(each.__path__, f"{each.__name__}.")]
    for name in (*inner, *_OTHERS):
        importlib.import_module(name)


def before_fork() -> None:
    """A child would wait forever for a module that another thread was importing as the process forked."""
    has_other_threads = len(sys._current_frames()) > 1
    if has_other_threads:
        import_the_rest()
        # This waits for those that few programs need, such as the client, if a thread has begun to import them.
        for name in [name for name in list(sys.modules) if name.startswith("kernbox.")]:
            importlib.import_module(name)
