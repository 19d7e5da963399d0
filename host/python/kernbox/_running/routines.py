"""The routines that the kernel library calls in Python, by the last part of their names."""

from collections.abc import Callable

from kernbox._running import text, times
from kernbox._running.warning import warn
from kernbox._values.columns import is_column_current

ROUTINES: dict[str, Callable[..., object]] = {
    **text.ROUTINES,
    "is_column_current": is_column_current,
    "is_instance": isinstance,
    "read_clock": times.read_clock,
    "warn": warn,
}
