"""Lets libraries that were written for Numba run on kernbox unchanged."""

import sys

__all__ = ["install", "is_installed"]


def install() -> None:
    """Make every later `import numba` in this process give kernbox, with `dialect="numba"`.

    `llvmlite` is replaced too, by a stand-in, so LLVM is never loaded. Call this before importing the libraries.
    """
    if is_installed():
        return
    if "numba" in sys.modules:
        raise RuntimeError("Numba is already imported; call `kernbox.compat.install()` before whatever imports it")
    from kernbox.compat._modules import InertModules, make_modules

    sys.meta_path.insert(0, InertModules())
    sys.modules.update({name: module for name, module in make_modules().items() if name not in sys.modules})


def is_installed() -> bool:
    """Whether `import numba` gives kernbox."""
    return hasattr(sys.modules.get("numba"), "__kernbox_version__")
