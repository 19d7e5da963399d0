"""`Timestamp` and `Timedelta`. Each holds one of NumPy's times, which is never NaT."""

import datetime
import operator

import numpy as np

from ..containers.comparing import Compared
from ..primitives import (
    Function,
    Value,
    describe,
    give_up,
    implements,
    instance,
    is_array,
    is_number,
    kind,
    refuse,
)
from ..times.scalars import as_time, is_time, make_time
from ..times.units import NAT, common_dtype, scaled, unit_of

# A little less than the greatest count, so that an estimate in floats decides.
GREATEST = 9.2e18


def require_time(time: Value) -> None:
    if time._count == NAT:
        give_up(ValueError("this time is NaT, which a kernel cannot hold as pandas does; use `.to_numpy()`"))


def boxed(time: Value) -> Value:
    require_time(time)
    return instance(Timestamp if kind(time) == "M" else Timedelta, _time=time)


def require_countable(estimate: float) -> None:
    if not abs(estimate) < GREATEST:
        give_up(OverflowError("this time is beyond the range of its unit"))


def is_whole(number: Value) -> bool:
    """pandas scales a span exactly by such a number. In floats, one of over 104 days would lose nanoseconds."""
    return abs(float(number)) < GREATEST and float(number).is_integer()


def in_unit_of(time: Value, dtype: Value) -> Value:
    (base, multiple), finer = unit_of(time.dtype), unit_of(dtype)[0]
    if base not in ("Y", "M"):
        require_countable(float(time._count) * scaled(multiple, base, finer))
    return as_time(time, f"{kind(time)}8[{finer}]")


def numpy_form(value: Value) -> Value:
    """None if it is no time that pandas computes with."""
    if isinstance(value, PandasTime):
        return value._time
    if isinstance(value, (datetime.datetime, datetime.timedelta)) and hasattr(value, "_as_numpy"):
        return value._as_numpy()
    return value if is_time(value) and unit_of(value.dtype)[0] not in ("generic", "ps", "fs", "as") else None


def aligned(first: Value, second: Value) -> tuple[Value, Value]:
    require_time(first)
    require_time(second)
    dtype = common_dtype("M" if "M" in (kind(first), kind(second)) else "m", first.dtype, second.dtype)
    return in_unit_of(first, dtype), in_unit_of(second, dtype)


def summed(first: Value, second: Value, sign: int) -> Value:
    """Either may be an array, beside a span."""
    if first is None or second is None or (kind(second) == "M" and (kind(first) == "M") != (sign < 0)):
        return NotImplemented
    if is_array(first) or is_array(second):
        return first + second if sign > 0 else first - second
    first, second = aligned(first, second)
    require_countable(float(first._count) + sign * float(second._count))
    return boxed(first + second if sign > 0 else first - second)


def require_one_form(key: Value, stored: Value) -> None:
    """A table hashes such a time by its count, which an equal one has only in the same class and unit."""
    forms = tuple(each._time.dtype for each in (key, stored) if isinstance(each, PandasTime))
    if len(forms) == 1 or (len(forms) == 2 and forms[0] != forms[1]):
        refuse(
            "a kernel cannot look for a time of pandas among times of another unit or class, or the reverse",
            "make the keys and what is looked for `.value`, or `.to_numpy()`",
        )


class PandasTime(Compared):
    _time: Value

    def _operand(self, other: Value) -> Value:
        return numpy_form(other)

    def _compared(self, other: Value, holds: Function) -> Value:
        if is_array(other):
            return holds(self._time, other) if kind(other) == kind(self._time) else NotImplemented
        time = numpy_form(other)
        if time is None or kind(time) != kind(self._time):
            return NotImplemented
        return bool(holds(self._time, time) if time._count == NAT else holds(*aligned(self._time, time)))

    def __add__(self, other: Value) -> Value:
        return summed(self._time, self._operand(other), 1)

    def __radd__(self, other: Value) -> Value:
        return summed(self._operand(other), self._time, 1)

    def __sub__(self, other: Value) -> Value:
        return summed(self._time, self._operand(other), -1)

    def __rsub__(self, other: Value) -> Value:
        return summed(self._operand(other), self._time, -1)

    def _in_python(self, name: str, known: tuple[str, ...]) -> Value:
        if name not in known:
            refuse(f"{describe(self)} has no `{name}` in a kernel", "work with `.to_numpy()` of it")
        return getattr(as_time(self._time, f"{kind(self._time)}8[us]").item(), name)

    @property
    def value(self) -> int:
        """In nanoseconds."""
        return int(in_unit_of(self._time, np.dtype("m8[ns]"))._count)

    def to_numpy(self) -> Value:
        return self._time


@implements("pandas.Timestamp")
class Timestamp(PandasTime):
    def __getattr__(self, name: str) -> Value:
        fields = ("year", "month", "day", "hour", "minute", "second", "microsecond")
        return self._in_python(name, (*fields, "date", "isoweekday", "toordinal", "weekday"))

    def to_datetime64(self) -> Value:
        return self._time


@implements("pandas.Timedelta")
class Timedelta(PandasTime):
    def _operand(self, other: Value) -> Value:
        return other if is_array(other) and kind(other) in "mM" else numpy_form(other)

    def _counts(self, other: Value, function: Function, is_reflected: bool) -> Value:
        span = self._operand(other)
        if span is None or kind(span) != "m":
            return NotImplemented
        first, second = (span, self._time) if is_reflected else (self._time, span)
        if is_array(span):
            return function(first, second)
        first, second = aligned(first, second)
        return function(int(first._count), int(second._count))

    def __getattr__(self, name: str) -> Value:
        return self._in_python(name, ("days", "seconds", "microseconds"))

    def __bool__(self) -> bool:
        return bool(self._time)

    def __neg__(self) -> Value:
        return boxed(-self._time)

    def __abs__(self) -> Value:
        return boxed(abs(self._time))

    def __mul__(self, other: Value) -> Value:
        if not is_number(other) or kind(other) not in "iuf":
            return NotImplemented
        require_countable(float(self._time._count) * float(other))
        count = self._time._count
        product = count * np.int64(other) if is_whole(other) else np.int64(count * np.float64(other))
        return boxed(make_time(product, self._time.dtype))

    def __rmul__(self, other: Value) -> Value:
        return self.__mul__(other)

    def __truediv__(self, other: Value) -> Value:
        if not is_number(other) or kind(other) not in "iuf":
            return self._counts(other, operator.truediv, False)
        count = self._time._count
        estimate = int(count) / float(other)
        require_countable(estimate)
        quotient = (
            (count - np.fmod(count, np.int64(other))) // np.int64(other) if is_whole(other) else np.int64(estimate)
        )
        return boxed(make_time(quotient, self._time.dtype))

    def __rtruediv__(self, other: Value) -> Value:
        return self._counts(other, operator.truediv, True)

    def __floordiv__(self, other: Value) -> Value:
        return self._counts(other, operator.floordiv, False)

    def __rfloordiv__(self, other: Value) -> Value:
        return self._counts(other, operator.floordiv, True)

    def total_seconds(self) -> float:
        return int(self._time._count) / scaled(1, "s", unit_of(self._time.dtype)[0])

    def to_timedelta64(self) -> Value:
        return self._time
