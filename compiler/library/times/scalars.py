"""The two classes. Each is an int64 count and a constant dtype, and the most negative count is NaT."""

import numpy as np

from ..containers.arguments import is_too_large
from ..core.error_rules import DIVIDE, INVALID
from ..core.float_errors import either, quietly, signal
from ..primitives import (
    DType,
    Function,
    Scalar,
    Value,
    bitcast,
    cast,
    describe,
    dtype_of,
    fabs,
    implements,
    instance,
    is_constant,
    is_number,
    is_python,
    kind,
    quotient,
    refuse,
    select,
    ufunc,
    unwrap,
)
from .mixing import item_of
from .parsing import parse_count, parse_date
from .units import (
    NAT,
    checked_count,
    common_dtype,
    converted,
    is_calendar,
    is_generic,
    rank,
    scaled,
    time_dtype,
    unit_of,
)


def is_time(value: Value) -> bool:
    return isinstance(value, Time)


def is_integer(value: Value) -> bool:
    return is_number(value) and kind(value) in "biu"


def make_time(count: Scalar, dtype: DType) -> Value:
    return instance(Datetime if kind(dtype) == "M" else Timedelta, _count=count, dtype=dtype_of(dtype))


def count_of(number: Scalar) -> Scalar:
    """A float is rounded toward zero, and gives NaT if no count holds it."""
    if is_integer(number):
        return cast(number, np.int64)
    real = cast(number, np.float64)
    return either(fabs(real) < 2.0**63, lambda: cast(real, np.int64), lambda: np.int64(NAT))


def as_time(value: Value, dtype: DType) -> Value:
    """Convert as `astype` does. A dtype with no unit takes that of the value."""
    code = kind(dtype)
    if value is None:
        return make_time(np.int64(NAT), dtype)
    if is_number(value):
        return make_time(count_of(value), dtype)
    if isinstance(value, str):
        if code == "m":
            return make_time(parse_count(value), dtype)
        count, base = parse_date(value, unit_of(dtype)[0])
        return as_time(make_time(count, time_dtype(code, (base, 1))), dtype)
    if hasattr(value, "_as_numpy") and kind(value._as_numpy()) == code:
        if code == "m":
            # Python's spans have no length in months.
            common_dtype("m", value._as_numpy().dtype, dtype)
        return as_time(value._as_numpy(), dtype)
    if not is_time(value):
        refuse(f"cannot convert {describe(value)} to {dtype}", "use an integer, another time or constant text")
    if is_generic(unit_of(dtype)):
        return make_time(value._count, time_dtype(code, unit_of(value.dtype)))
    return make_time(converted(value._count, value.dtype, dtype) if kind(value) == code else value._count, dtype)


def named_dtype(code: str, unit: Value) -> DType:
    """For the second argument of a constructor, such as "ms", "10ms" or ("ms", 10)."""
    if not is_constant(unit):
        refuse("the unit of a time must be known while compiling", "write it as a literal, such as 's'")
    if isinstance(unit, tuple):
        return time_dtype(code, unit)
    return np.dtype(f"{code}8" if unit is None else f"{code}8[{unit}]")


def constructed(value: Value, dtype: DType) -> Value:
    """Unlike `astype`, a constructor takes no float."""
    if is_number(value) and not is_integer(value):
        refuse(f"a time is a whole number of its unit, not {describe(value)}", "use `int(...)`, or a finer unit")
    if is_python(value) and is_too_large(value):
        raise OverflowError("int too big to convert")
    return as_time(value, dtype)


def as_span(value: Value) -> Value:
    """In a sum or a comparison, an integer counts in the unit of the other operand."""
    return as_time(value, "m8") if is_integer(value) else value


def aligned(code: str, first: Value, second: Value) -> tuple[Scalar, Scalar, DType]:
    """The counts of two times in their common unit, and the dtype of kind `code` that has it."""
    dtype = common_dtype(code, first.dtype, second.dtype)
    return converted(first._count, first.dtype, dtype), converted(second._count, second.dtype, dtype), dtype


def promoted(first: Value, second: Value) -> tuple[Value, Value]:
    """Two values of which one is a time, as times of one dtype."""
    first, second = as_span(first), as_span(second)
    if not is_time(first) or type(first) is not type(second):
        is_pythons = hasattr(first, "_as_numpy") or hasattr(second, "_as_numpy")
        hint = "`np.datetime64(...)` or `np.timedelta64(...)`" if is_pythons else "`astype`"
        refuse(f"{describe(first)} and {describe(second)} have no common type", f"convert one of them with {hint}")
    a, b, dtype = aligned(kind(first), first, second)
    return make_time(a, dtype), make_time(b, dtype)


def unless_missing(is_missing: Scalar, count: Scalar, dtype: DType) -> Value:
    return make_time(select(is_missing, np.int64(NAT), count), dtype)


def summed(code: str, first: Value, second: Value, sign: int) -> Value:
    a, b, dtype = aligned(code, first, second)
    is_missing = (a == NAT) | (b == NAT)
    count = checked_count(a + b if sign > 0 else a - b, float(a) + sign * float(b), is_missing)
    return unless_missing(is_missing, count, dtype)


class Time:
    """What dates and spans of time share."""

    _count: Scalar
    dtype: DType
    shape = ()
    ndim, size, itemsize = 0, 1, 8

    def _compare(self, other: Value, holds: Value) -> Value:
        """The test may assume that its first count is not NaT."""
        if isinstance(other, (tuple, list, range, bytearray)):
            refuse(f"cannot compare a time with {describe(other)}", "make an array of it with `np.array`")
        other = as_span(other)
        if type(other) is not type(self):
            return NotImplemented
        a, b, _ = aligned(kind(self), self, other)
        return (a != NAT) & holds(a, b)

    def __eq__(self, other: Value) -> Value:
        result = self._compare(other, lambda a, b: a == b)
        is_scalar = is_number(other) or is_time(other) or isinstance(other, (str, bytes))
        return np.bool_(False) if result is NotImplemented and is_scalar else result

    def __ne__(self, other: Value) -> Value:
        result = self.__eq__(other)
        return result if result is NotImplemented else ~result

    def __lt__(self, other: Value) -> Value:
        return self._compare(other, lambda a, b: a < b)

    def __le__(self, other: Value) -> Value:
        return self._compare(other, lambda a, b: a <= b)

    def __gt__(self, other: Value) -> Value:
        return self._compare(other, lambda a, b: (b != NAT) & (a > b))

    def __ge__(self, other: Value) -> Value:
        return self._compare(other, lambda a, b: (b != NAT) & (a >= b))

    def __hash__(self) -> int:
        """Equal times hash alike whatever their units."""
        base, multiple = unit_of(self.dtype)
        if is_calendar((base, multiple)):
            if kind(self) == "M":
                return as_time(self, "M8[D]").__hash__()  # type: ignore[no-any-return]
            return hash(self._count * scaled(multiple, base, "M"))
        if base == "generic":
            raise ValueError("Can't hash a time that has no unit")
        if rank(base) <= rank("s"):
            return hash(self._count * scaled(multiple, base, "s"))
        per_second = 1000 ** (rank(base) - rank("s"))
        seconds, rest = divmod(self._count * multiple, per_second)
        return hash(seconds + rest * (10**18 // per_second))

    def __bool__(self) -> bool:
        return bool(self._count != 0)

    def _as_python_number(self) -> Scalar:
        base = unit_of(self.dtype)[0]
        if rank(base) < rank("ns") and (kind(self) == "M" or rank(base) > rank("M")):
            refuse(f"{self.dtype} is not a Python number", "use `.astype(np.int64)`, or divide by a `np.timedelta64`")
        if self._count == NAT:
            raise TypeError("NaT is not a number")
        return self._count

    def __int__(self) -> Scalar:
        return self._as_python_number()

    def __float__(self) -> Scalar:
        return self._as_python_number()

    def __cast__(self, dtype: DType) -> Scalar:
        return cast(self._count, dtype)

    def astype(self, dtype: DType) -> Value:
        """The time in another unit, rounded down, or its count as a number."""
        return as_time(self, dtype) if kind(dtype) in "mM" else cast(self._count, dtype)

    def item(self) -> Value:
        """Python's date, datetime or timedelta. NaT is None, and a time that Python cannot hold is its count."""
        return item_of(self)

    def view(self, dtype: DType) -> Value:
        """The same 64 bits as another type."""
        if dtype_of(dtype).itemsize != 8 or kind(dtype) not in "iufmM" or not np.dtype(dtype).isnative:
            refuse(f"a time cannot be viewed as {np.dtype(dtype)}", "view it as `np.int64`")
        return make_time(self._count, dtype) if kind(dtype) in "mM" else bitcast(self._count, dtype)


@implements("numpy.datetime64")
class Datetime(Time):
    """A moment, from an integer and a unit, from constant ISO 8601 text, or from another moment."""

    def __new__(cls, value: Value = None, unit: Value = None, /) -> Value:
        value, dtype = unwrap(value), named_dtype("M", unit)
        if is_number(value) and is_generic(unit_of(dtype)):
            raise ValueError("Converting an integer to a NumPy datetime requires a specified unit")
        return constructed(value, dtype)

    def __add__(self, other: Value) -> Value:
        other = as_span(other)
        return summed("M", self, other, 1) if isinstance(other, Timedelta) else NotImplemented

    def __radd__(self, other: Value) -> Value:
        return self.__add__(other)

    def __sub__(self, other: Value) -> Value:
        other = as_span(other)
        if not is_time(other):
            return NotImplemented
        return summed("m" if kind(other) == "M" else "M", self, other, -1)


@implements("numpy.timedelta64")
class Timedelta(Time):
    """A span of time, from an integer and a unit, from "NaT", or from another span."""

    def __new__(cls, value: Value = 0, unit: Value = None, /) -> Value:
        value, dtype = unwrap(value), named_dtype("m", unit)
        if isinstance(value, Timedelta):
            # Only `astype` takes a month to be its mean length.
            common_dtype("m", value.dtype, dtype)
        return constructed(value, dtype)

    def __add__(self, other: Value) -> Value:
        other = as_span(other)
        return summed("m", self, other, 1) if isinstance(other, Timedelta) else NotImplemented

    def __radd__(self, other: Value) -> Value:
        return self.__add__(other)

    def __sub__(self, other: Value) -> Value:
        other = as_span(other)
        return summed("m", self, other, -1) if isinstance(other, Timedelta) else NotImplemented

    def __rsub__(self, other: Value) -> Value:
        return summed("m", as_span(other), self, -1) if is_integer(other) else NotImplemented

    def __mul__(self, other: Value) -> Value:
        if not is_number(other) or kind(other) == "c":
            return NotImplemented
        factor = cast(other, np.int64 if is_integer(other) else np.float64)
        count = count_of(self._count * factor) if is_integer(other) else self._rescaled(lambda count: count * factor)
        if is_integer(other):
            count = checked_count(count, float(self._count) * float(factor), self._count == NAT)
        return unless_missing(self._count == NAT, count, self.dtype)

    def _rescaled(self, function: Function) -> Scalar:
        """The count after an operation with a float, which NumPy does not make on NaT."""
        real = either(self._count == NAT, lambda: np.float64(np.nan), lambda: function(self._count))
        signal(2.0**63 <= abs(real) < np.inf, INVALID, "the arithmetic of timedelta64")
        return count_of(real)

    def __rmul__(self, other: Value) -> Value:
        return self.__mul__(other)

    def _divided(self, divisor: Value) -> Value:
        """Both `/` and `//` by a number round toward zero."""
        if not is_number(divisor) or kind(divisor) in "bc":
            return NotImplemented
        if kind(divisor) == "f":
            return make_time(self._rescaled(lambda count: count / cast(divisor, np.float64)), self.dtype)
        is_missing = (self._count == NAT) | (divisor == 0)
        # NumPy minds a zero only where it has one divisor throughout.
        signal(is_python(divisor) and divisor == 0, DIVIDE, "divide")
        safe_divisor = select(is_missing, np.int64(1), cast(divisor, np.int64))
        return unless_missing(is_missing, quotient(self._count, safe_divisor), self.dtype)

    def __truediv__(self, other: Value) -> Value:
        if not isinstance(other, Timedelta):
            return self._divided(other)
        a, b, _ = aligned("m", self, other)
        return either((a == NAT) | (b == NAT), lambda: np.float64(np.nan), lambda: a / b)

    def __floordiv__(self, other: Value) -> Value:
        if not isinstance(other, Timedelta):
            return self._divided(other)
        a, b, _ = aligned("m", self, other)
        signal((a == NAT) | (b == NAT), INVALID, "floor_divide")
        return either((a == NAT) | (b == NAT), lambda: np.int64(0), lambda: a // b)

    def __mod__(self, other: Value) -> Value:
        if not isinstance(other, Timedelta):
            return NotImplemented
        a, b, dtype = aligned("m", self, other)
        signal((a != NAT) & (b == 0), DIVIDE, "remainder")
        return unless_missing((a == NAT) | (b == NAT) | (b == 0), quietly(lambda: a % b), dtype)

    # The count of NaT wraps to itself in these.
    def __neg__(self) -> Value:
        return make_time(-self._count, self.dtype)

    def __abs__(self) -> Value:
        return make_time(abs(self._count), self.dtype)

    def __pos__(self) -> Value:
        return self


@ufunc("numpy.isnat")
def isnat(x: Value) -> Scalar:
    """Whether a time is NaT."""
    if not is_time(x):
        refuse(f"np.isnat takes datetime64 or timedelta64, not {describe(x)}", "use `np.isnan` for floats")
    return x._count == NAT


@implements("numpy.datetime_data")
def datetime_data(dtype: DType, /) -> Value:
    """The base and the multiple of a time's unit."""
    if kind(dtype) not in "mM":
        refuse(f"{np.dtype(dtype)} has no unit of time", "pass the dtype of a datetime64 or a timedelta64")
    return unit_of(dtype)
