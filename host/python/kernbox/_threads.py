"""How many threads parallel loops use. Kernels can call these functions too."""

import operator
import warnings

from kernbox import _native
from kernbox.errors import KernelWarning


def get_num_threads() -> int:
    """How many threads a parallel loop may use when the current thread starts it."""
    return _native.thread_count()


def set_num_threads(n: int) -> None:
    """Let the parallel loops that the current thread starts use up to `n` threads, itself included.

    Other threads keep their own count. It starts as `KERNBOX_NUM_THREADS`, or as the number of usable cores.
    """
    _native.set_thread_count(max(0, min(operator.index(n), 2**62)))


def get_thread_id() -> int:
    """A number below `get_num_threads()` that tells apart the threads of one parallel loop. Elsewhere it is 0."""
    return 0


if _problem := _native.thread_count_problem():
    warnings.warn(f"{_problem}; it is ignored", KernelWarning, stacklevel=1)
