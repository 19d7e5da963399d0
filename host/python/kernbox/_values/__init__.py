"""The values that cross between Python and a kernel with the help of Python code. The native module asks."""

__all__ = ["arrow", "buffers", "callbacks", "columns", "composites", "frames", "subclasses", "times"]
