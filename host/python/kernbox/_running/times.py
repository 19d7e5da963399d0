"""What a running kernel asks of Python about times and clocks."""

from __future__ import annotations

import datetime
import re
import time

from kernbox._running.limits import BeyondLimit
from kernbox._values.times import since_epoch

# The others, such as `%s`, tell of the host or differ between platforms.
_PORTABLE_FORMAT = re.compile(r"(?:[^%]|%[aAbBcdfGHIjmMpSuUVwWxXyYzZ%])*+")


def require_portable(specification: str) -> None:
    if not _PORTABLE_FORMAT.fullmatch(specification):
        raise BeyondLimit("the format of a date in a kernel can have only the directives that Python's manual lists")


def read_clock(name: str) -> object:
    return getattr(time, name)()


def scale_span(span: datetime.timedelta, factor: float, is_divided: bool) -> tuple[bool, int, int]:
    """Whether the result fits, and its days and microseconds."""
    try:
        result = span / factor if is_divided else span * factor
    except OverflowError:
        return False, 0, 0
    return True, result.days, result.seconds * 10**6 + result.microseconds


def parse_iso(name: str, text: str) -> tuple[bool, int]:
    """Whether it is a date, or a datetime, and its microseconds since 1970."""
    try:
        value = (datetime.date if name == "date" else datetime.datetime).fromisoformat(text)
    except ValueError:
        return False, 0
    if getattr(value, "tzinfo", None) is not None:
        raise BeyondLimit("a datetime in a kernel cannot have a time zone")
    return True, since_epoch(value)
