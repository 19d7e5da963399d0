"""Where Python's times meet NumPy's, and the comparisons that all of Python's share."""

import datetime

from ..containers.comparing import Ordered
from ..primitives import Function, Value, describe, instance, is_number, kind, refuse, to_python, unwrap
from .scalars import as_time, is_time
from .units import NAT, is_calendar, rank, scaled, unit_of

SECOND = 10**6
DAY = 86400 * SECOND
MOST_DAYS = 999_999_999
# 1 January of the year 1, whose ordinal is 1, and 31 December 9999.
FIRST_DAY = -719162
LAST_DAY = 2932896


def days_and_rest(time: Value) -> tuple[int, int]:
    """One of NumPy's times, in a unit from weeks to microseconds, as days and microseconds."""
    base, multiple = unit_of(time.dtype)
    count = int(time._count) * scaled(multiple, base, "D")
    if rank(base) <= rank("D"):
        return count, 0
    days, rest = divmod(count, scaled(1, "D", base))
    return days, rest * scaled(1, base, "us")


def is_within(time: Value, low: int, high: int) -> bool:
    """Whether such a time is from the first of these days to the second."""
    base, multiple = unit_of(time.dtype)
    is_countable = time._count != NAT and abs(float(time._count)) * scaled(multiple, base, "D") < 9.2e18
    return bool(is_countable) and low <= days_and_rest(time)[0] <= high


def has_python_unit(time: Value) -> bool:
    """Whether `item` of one of NumPy's times can be one of Python's, and is not a plain integer."""
    unit = unit_of(time.dtype)
    return rank(unit[0]) <= rank("us") and (kind(time) == "M" or not is_calendar(unit))


def in_days_or_less(time: Value) -> Value:
    return as_time(time, "M8[D]") if is_calendar(unit_of(time.dtype)) else time


def fits_python(time: Value) -> bool:
    """Whether `item` of one of NumPy's times, in a unit that Python has, is one of Python's."""
    if kind(time) == "m":
        return is_within(time, -MOST_DAYS, MOST_DAYS)
    if is_calendar(unit_of(time.dtype)) and (time._count == NAT or abs(time._count) > 10**6):
        return False
    return is_within(in_days_or_less(time), FIRST_DAY, LAST_DAY)


def as_python(time: Value) -> Value:
    """That time of Python's."""
    days, rest = days_and_rest(in_days_or_less(time))
    if kind(time) == "m":
        return instance(datetime.timedelta, days=days, _rest=rest)
    is_date = rank(unit_of(time.dtype)[0]) <= rank("D")
    return instance(datetime.date, _day=days) if is_date else instance(datetime.datetime, _count=days * DAY + rest)


def item_of(time: Value) -> Value:
    if has_python_unit(time) and fits_python(time):
        return as_python(time)
    return None if time._count == NAT else int(time._count)


class PythonTime(Ordered):
    """NumPy turns a time of its own into Python's to combine it with one. It cannot turn NaT, or a far date."""

    _key: Value

    def _plain(self, other: Value) -> Value:
        other = unwrap(other)
        if not is_time(other):
            return to_python(other) if is_number(other) else other
        if not has_python_unit(other):
            hint = "convert Python's time first, with `np.datetime64(...)` or `np.timedelta64(...)`"
            refuse(f"NumPy takes {other.dtype} for a plain integer beside {describe(self)}", hint)
        if not fits_python(other):
            raise TypeError("this time of NumPy's is NaT, or is beyond the range of Python's")
        return as_python(other)

    def _compared(self, other: Value, holds: Function) -> Value:
        other = self._plain(other)
        return holds(self._key, other._key) if type(other) is type(self) else NotImplemented

    def __eq__(self, other: Value) -> Value:
        if is_time(other) and not (has_python_unit(other) and fits_python(other)):
            return False
        if is_time(other) and type(as_python(other)) is not type(self):
            return False
        return self._compared(other, lambda a, b: a == b) if other is not None else NotImplemented
