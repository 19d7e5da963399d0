"""Python's dates and spans, as the library's `times` has them."""

from __future__ import annotations

import datetime

from kernbox._values.lending import Parts
from kernbox.errors import CompileError

_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)


def since_epoch(value: datetime.date) -> int:
    """In microseconds."""
    return (value - (_EPOCH if isinstance(value, datetime.datetime) else _EPOCH.date())) // _MICROSECOND


def parts_of_date(value: datetime.date) -> Parts:
    return "datetime.date", {"_day": (value - _EPOCH.date()).days}


def parts_of_datetime(value: datetime.datetime) -> Parts:
    if value.tzinfo is not None or value.fold:
        hint = "pass `value.astimezone(datetime.UTC).replace(tzinfo=None)`"
        raise CompileError("a datetime in a kernel has neither a time zone nor a fold", hint)
    return "datetime.datetime", {"_count": since_epoch(value)}


def parts_of_timedelta(value: datetime.timedelta) -> Parts:
    return "datetime.timedelta", {"days": value.days, "_rest": value.seconds * 10**6 + value.microseconds}


def make_date(day: int) -> datetime.date:
    return _EPOCH.date() + datetime.timedelta(day)


def make_datetime(count: int) -> datetime.datetime:
    return _EPOCH + datetime.timedelta(microseconds=count)


def make_timedelta(days: int, rest: int) -> datetime.timedelta:
    return datetime.timedelta(days, microseconds=rest)
