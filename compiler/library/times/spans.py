"""`datetime.timedelta`."""

import numpy as np

from ..primitives import (
    Scalar,
    Value,
    as_written,
    describe,
    give_up,
    implements,
    instance,
    is_number,
    is_python,
    kind,
    rarely,
    refuse,
    trunc,
    type_of,
    unwrap,
)
from ..text.portable import text_routine
from .mixing import DAY, MOST_DAYS, SECOND, PythonTime
from .scalars import is_time, make_time

# The microseconds in a span of up to so many days fit in 62 bits.
COUNTABLE_DAYS = 2**62 // DAY


def checked_span(days: int, microseconds: int) -> Value:
    carried, microseconds = divmod(microseconds, DAY)
    if rarely(abs(days + carried) > MOST_DAYS):
        raise OverflowError(f"days={days + carried}; must have magnitude <= 999999999")
    return instance(Span, days=days + carried, _rest=microseconds)


def accumulated(total: tuple[int, int, float], amount: Value, unit: int) -> tuple[int, int, float]:
    """Adds so many units of microseconds to days, microseconds and a fraction of one, as CPython does."""
    days, rest, fraction = total
    amount = unwrap(amount)
    if not (isinstance(amount, (int, float))):
        refuse(
            f"a timedelta takes Python's ints and floats, not {describe(amount)}", "convert it with `int` or `float`"
        )
    whole = int(amount)
    more_days, more = divmod(whole, DAY // unit) if unit <= DAY else (whole, 0)
    if rarely(more_days > 2**56 or more_days < -(2**56)):
        raise OverflowError("this is too long for a timedelta")
    days, rest = days + more_days * max(unit // DAY, 1), rest + more * unit
    if kind(amount) != "f":
        return days, rest, fraction
    part = (float(amount) - whole) * unit
    return days, rest + int(part), fraction + (part - float(trunc(np.float64(part))))


@as_written
def ratio(a: int, b: int) -> float:
    return a / b


def require_divisor(divisor: Scalar) -> None:
    if divisor == 0:
        raise ZeroDivisionError("division of a timedelta by zero")


@implements("datetime.timedelta")
class Span(PythonTime):
    """A length of time."""

    days: int
    # The microseconds within a day.
    _rest: int
    min = checked_span(-MOST_DAYS, 0)
    max = checked_span(MOST_DAYS, DAY - 1)
    resolution = checked_span(0, 1)

    def __new__(
        cls,
        days: Value = 0,
        seconds: Value = 0,
        microseconds: Value = 0,
        milliseconds: Value = 0,
        minutes: Value = 0,
        hours: Value = 0,
        weeks: Value = 0,
    ) -> Value:
        total = accumulated(accumulated(accumulated((0, 0, 0.0), microseconds, 1), milliseconds, 1000), seconds, SECOND)
        total = accumulated(accumulated(total, minutes, 60 * SECOND), hours, 3600 * SECOND)
        whole_days, rest, fraction = accumulated(accumulated(total, days, DAY), weeks, 7 * DAY)
        if fraction != 0:
            # A half goes to the even total.
            odd, nearest = rest & 1, round(fraction)
            rest += 2 * round((fraction + odd) / 2) - odd if abs(nearest - fraction) == 0.5 else nearest
        return checked_span(whole_days, rest)

    @property
    def seconds(self) -> int:
        """The whole seconds beyond the days."""
        return self._rest // SECOND

    @property
    def microseconds(self) -> int:
        """The microseconds beyond those."""
        return self._rest % SECOND

    @property
    def _key(self) -> Value:
        return self.days, self._rest

    @property
    def _total(self) -> int:
        if rarely(abs(self.days) >= COUNTABLE_DAYS):
            give_up(OverflowError("a kernel cannot count the microseconds in over 140,000 years"))
        return self.days * DAY + self._rest

    def _as_numpy(self) -> Value:
        return make_time(np.int64(self._total), "m8[us]")

    def total_seconds(self) -> float:
        """The whole length in seconds."""
        return ratio(self._total, SECOND)

    def __bool__(self) -> bool:
        return self.days != 0 or self._rest != 0

    def __neg__(self) -> Value:
        return checked_span(-self.days, -self._rest)

    def __pos__(self) -> Value:
        return self

    def __abs__(self) -> Value:
        return -self if self.days < 0 else self

    def __add__(self, other: Value) -> Value:
        other = self._plain(other)
        if isinstance(other, Span):
            return checked_span(self.days + other.days, self._rest + other._rest)
        return other + self if isinstance(other, PythonTime) else NotImplemented

    def __radd__(self, other: Value) -> Value:
        return self.__add__(other)

    def __sub__(self, other: Value) -> Value:
        other = self._plain(other)
        return (
            checked_span(self.days - other.days, self._rest - other._rest)
            if isinstance(other, Span)
            else NotImplemented
        )

    def __rsub__(self, other: Value) -> Value:
        return self._plain(other) - self if is_time(other) else NotImplemented

    def _scaled(self, factor: float, is_divided: bool) -> Value:
        """Python takes the float for an exact fraction, whose terms a kernel cannot hold."""
        if factor != factor:
            raise ValueError("cannot convert NaN to integer ratio")
        answer = type_of((False, 0, 0))
        fits, days, rest = text_routine("scale_span", answer, self, factor, is_divided, family="times")
        if not fits:
            raise OverflowError("this is too long for a timedelta")
        return instance(Span, days=days, _rest=rest)

    def __mul__(self, other: Value) -> Value:
        if not is_number(other) or kind(other) == "c":
            return NotImplemented
        if kind(other) == "f":
            return self._scaled(float(other), False)
        estimate = abs((float(self.days) * DAY + self._rest) * float(other))
        if rarely(estimate > 8.7e19):
            raise OverflowError("this is too long for a timedelta")
        if rarely(estimate > 9e18):
            give_up(OverflowError("a kernel cannot count the microseconds in this product"))
        return checked_span(0, self._total * int(np.int64(other)))

    def __rmul__(self, other: Value) -> Value:
        return self.__mul__(other)

    def __truediv__(self, other: Value) -> Value:
        other = self._plain(other)
        if isinstance(other, Span):
            require_divisor(other._total)
            return ratio(self._total, other._total)
        if not is_python(other) or kind(other) == "c":
            return NotImplemented
        require_divisor(other)
        if kind(other) == "f":
            return self._scaled(other, True)
        whole, rest = divmod(self._total, int(other))
        below, above = abs(rest), abs(int(other) - rest)
        return checked_span(0, whole + (below > above >= 0 or (below == above and whole & 1 == 1)))

    def __floordiv__(self, other: Value) -> Value:
        other = self._plain(other)
        if not isinstance(other, (Span, int)):
            return NotImplemented
        divisor = other._total if isinstance(other, Span) else int(other)
        require_divisor(divisor)
        return self._total // divisor if isinstance(other, Span) else checked_span(0, self._total // divisor)

    def __mod__(self, other: Value) -> Value:
        other = self._plain(other)
        if not isinstance(other, Span):
            return NotImplemented
        require_divisor(other._total)
        return checked_span(0, self._total % other._total)

    def __divmod__(self, other: Value) -> Value:
        return (self // other, self % other) if isinstance(other, Span) else NotImplemented

    def __rtruediv__(self, other: Value) -> Value:
        return self._plain(other) / self if is_time(other) else NotImplemented

    def __rfloordiv__(self, other: Value) -> Value:
        return self._plain(other) // self if is_time(other) else NotImplemented

    def __rmod__(self, other: Value) -> Value:
        return self._plain(other) % self if is_time(other) else NotImplemented
