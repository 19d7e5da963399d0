"""`datetime.date`, and `datetime.datetime` without a time zone. Both count from the start of 1970."""

import operator

import numpy as np

from ..primitives import Value, implements, instance, rarely, refuse, type_of
from ..text.portable import text_routine
from .gregorian import first_day, month_of
from .mixing import DAY, FIRST_DAY, LAST_DAY, SECOND, PythonTime
from .scalars import is_time, make_time
from .spans import Span, checked_span


def require_day(day: int) -> None:
    if rarely(day < FIRST_DAY or day > LAST_DAY):
        raise OverflowError("date value out of range")


def date_at(day: int) -> Value:
    require_day(day)
    return instance(Date, _day=day)


def moment_at(day: int, microseconds: int) -> Value:
    require_day(day + microseconds // DAY)
    return instance(Moment, _count=day * DAY + microseconds)


def field(value: Value, name: str, low: int, high: int) -> int:
    number = operator.index(value)
    if rarely(number < low or number > high):
        if number >= 2**31 or number < -(2**31):
            raise OverflowError(f"{name} is beyond the range of a C int")
        raise ValueError(f"{name} must be in {low}..{high}, not {number}")
    return int(np.int64(number))


def day_of(year: Value, month: Value, day: Value) -> int:
    months = (field(year, "year", 1, 9999) - 1970) * 12 + field(month, "month", 1, 12) - 1
    return int(first_day(months) + field(day, "day", 1, first_day(months + 1) - first_day(months)) - 1)


def given(value: Value, default: int) -> Value:
    return default if value is None else value


def parsed(name: str, text: Value) -> int:
    if not isinstance(text, str):
        refuse("fromisoformat needs a str", "decode bytes first")
    is_valid, count = text_routine("parse_iso", type_of((False, 0)), name, text, family="times")
    if not is_valid:
        raise ValueError(f"Invalid isoformat string: {text!r}")
    return int(count)


@implements("datetime.date")
class Date(PythonTime):
    """A day of the Gregorian calendar."""

    _day: int
    min = date_at(FIRST_DAY)
    max = date_at(LAST_DAY)

    def __new__(cls, year: Value, month: Value, day: Value) -> Value:
        return instance(cls, _day=day_of(year, month, day))

    @staticmethod
    def fromordinal(ordinal: Value, /) -> Value:
        """The day with this number, where 1 January of the year 1 has 1."""
        return date_at(field(ordinal, "ordinal", 1, LAST_DAY - FIRST_DAY + 1) + FIRST_DAY - 1)

    @staticmethod
    def fromisoformat(text: Value, /) -> Value:
        """The day that text in a format of ISO 8601 gives."""
        return date_at(parsed("date", text) // DAY)

    @property
    def year(self) -> int:
        """From 1 to 9999."""
        return int(month_of(self._day)) // 12 + 1970

    @property
    def month(self) -> int:
        """From 1 to 12."""
        return int(month_of(self._day)) % 12 + 1

    @property
    def day(self) -> int:
        """Of the month, from 1."""
        return int(self._day - first_day(month_of(self._day))) + 1

    @property
    def _key(self) -> int:
        return self._day

    def _as_numpy(self) -> Value:
        return make_time(np.int64(self._day), "M8[D]")

    def _moved(self, span: Value, sign: int) -> Value:
        return date_at(self._day + sign * span.days)

    def __add__(self, other: Value) -> Value:
        other = self._plain(other)
        return self._moved(other, 1) if isinstance(other, Span) else NotImplemented

    def __radd__(self, other: Value) -> Value:
        return self.__add__(other)

    def __sub__(self, other: Value) -> Value:
        other = self._plain(other)
        if type(other) is not type(self):
            return self._moved(other, -1) if isinstance(other, Span) else NotImplemented
        difference = self._key - other._key
        return checked_span(0, difference) if isinstance(self, Moment) else checked_span(difference, 0)

    def __rsub__(self, other: Value) -> Value:
        return self._plain(other) - self if is_time(other) else NotImplemented

    def isoformat(self) -> Value:
        """As ISO 8601 writes it."""
        return str(self)

    def isoweekday(self) -> int:
        """From 1 for Monday."""
        return self.weekday() + 1

    def replace(self, year: Value = None, month: Value = None, day: Value = None) -> Value:
        """The same with some other fields."""
        return Date(given(year, self.year), given(month, self.month), given(day, self.day))

    def strftime(self, format: Value) -> Value:
        """As text, by the directives of the C standard."""
        return f"{self:{format}}" if len(format) > 0 else ""

    def toordinal(self) -> int:
        """The number of the day, where 1 January of the year 1 has 1."""
        return self._day - FIRST_DAY + 1

    def weekday(self) -> int:
        """From 0 for Monday."""
        return (self._day + 3) % 7


@implements("datetime.datetime")
class Moment(Date):
    """A day and a time of day, without a time zone."""

    # In microseconds.
    _count: int
    min = moment_at(FIRST_DAY, 0)
    max = moment_at(LAST_DAY, DAY - 1)
    tzinfo = None

    def __new__(
        cls,
        year: Value,
        month: Value,
        day: Value,
        hour: Value = 0,
        minute: Value = 0,
        second: Value = 0,
        microsecond: Value = 0,
    ) -> Value:
        days = day_of(year, month, day)
        seconds = (field(hour, "hour", 0, 23) * 60 + field(minute, "minute", 0, 59)) * 60 + field(
            second, "second", 0, 59
        )
        return instance(cls, _count=days * DAY + seconds * SECOND + field(microsecond, "microsecond", 0, SECOND - 1))

    @staticmethod
    def fromordinal(ordinal: Value, /) -> Value:
        """The start of the day with this number."""
        return moment_at(Date.fromordinal(ordinal)._day, 0)

    @staticmethod
    def fromisoformat(text: Value, /) -> Value:
        """The moment that text in a format of ISO 8601 gives."""
        return moment_at(0, parsed("datetime", text))

    @property
    def _day(self) -> int:  # type: ignore[override]
        return self._count // DAY

    @property
    def hour(self) -> int:
        """From 0 to 23."""
        return self._count // (3600 * SECOND) % 24

    @property
    def minute(self) -> int:
        """From 0 to 59."""
        return self._count // (60 * SECOND) % 60

    @property
    def second(self) -> int:
        """From 0 to 59."""
        return self._count // SECOND % 60

    @property
    def microsecond(self) -> int:
        """From 0 to 999,999."""
        return self._count % SECOND

    @property
    def _key(self) -> int:
        return self._count

    def _as_numpy(self) -> Value:
        return make_time(np.int64(self._count), "M8[us]")

    def _moved(self, span: Value, sign: int) -> Value:
        return moment_at(self._day + sign * span.days, self._count % DAY + sign * span._rest)

    def date(self) -> Value:
        """The day alone."""
        return instance(Date, _day=self._day)

    def isoformat(self, sep: Value = "T") -> Value:
        """As ISO 8601 writes it."""
        if len(sep) != 1:
            raise TypeError("the separator must be one character")
        return str(self).replace(" ", sep)

    def replace(
        self,
        year: Value = None,
        month: Value = None,
        day: Value = None,
        hour: Value = None,
        minute: Value = None,
        second: Value = None,
        microsecond: Value = None,
    ) -> Value:
        """The same with some other fields."""
        date = given(year, self.year), given(month, self.month), given(day, self.day)
        time = given(hour, self.hour), given(minute, self.minute), given(second, self.second)
        return Moment(*date, *time, given(microsecond, self.microsecond))
