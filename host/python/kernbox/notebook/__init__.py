"""Jupyter: the cell `magic` for IPython, a `kernel` whose every cell is sandboxed, and a `server` that has no other."""

__all__ = ["kernel_spec", "magic"]
