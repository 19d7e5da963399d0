"""Units of time, which are all worked out while compiling, and the conversion of counts between them.

A unit is `(base, multiple)`, as `np.datetime_data` gives it.
"""

import numpy as np

from ..primitives import DType, Scalar, Value, dtype_details, kind, numpy_release, refuse, select, static_range
from .gregorian import DAYS_IN_CYCLE, first_day, month_of

Unit = tuple[str, int]

NAT = -(2**63)
BASES = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as", "generic")
# How many of the next base are in each. No whole number of weeks makes a month.
STEPS = (12, 1, 7, 24, 60, 60, 1000, 1000, 1000, 1000, 1000, 1000)
# As in NumPy.
FACTOR_LIMIT = 2**56


def rank(base: str) -> int:
    """Larger for a finer base."""
    if base not in BASES:
        refuse(f"'{base}' is not a unit of time", "use Y, M, W, D, h, m, s, ms, us, ns, ps, fs or as")
    return BASES.index(base)


def is_calendar(unit: Unit) -> bool:
    return unit[0] == "Y" or unit[0] == "M"


def is_generic(unit: Unit) -> bool:
    return unit[0] == "generic"


def unit_of(dtype: DType) -> Value:
    unit = dtype_details(dtype)
    if rank(unit[0]) < 0 or unit[1] < 1:
        refuse(f"the unit of {dtype} has no length", "give it a positive multiple")
    return unit


def time_dtype(code: str, unit: Unit) -> DType:
    """The dtype of kind "M" or "m" with a unit."""
    return np.dtype(f"{code}8" if is_generic(unit) else f"{code}8[{unit[1]}{unit[0]}]")


def common_divisor(a: int, b: int) -> int:
    return a if b == 0 else common_divisor(b, a % b)


def scaled(multiple: int, coarse: str, fine: str) -> int:
    """So many of a base, as a number of another. It is unchanged if that one is no finer."""
    for step in static_range(rank(coarse), rank(fine)):
        if multiple >= FACTOR_LIMIT // STEPS[step]:
            refuse(f"the units of time '{coarse}' and '{fine}' are too far apart for 64 bits", "use closer units")
        multiple *= STEPS[step]
    return multiple


def common_dtype(code: str, first: DType, second: DType) -> DType:
    """The dtype of kind `code` in whose unit NumPy combines two times: the coarsest that divides both of theirs."""
    a, b = unit_of(first), unit_of(second)
    if is_generic(b) or (a[0] == b[0] and a[1] == b[1]):
        return time_dtype(code, a)
    if is_generic(a) or rank(a[0]) > rank(b[0]):
        return common_dtype(code, second, first)
    if is_calendar(a) == is_calendar(b):
        return time_dtype(code, (b[0], common_divisor(scaled(a[1], a[0], b[0]), b[1])))
    if kind(first) == "m":
        refuse(
            f"{first} and {second} have no common unit, since months and years vary in length",
            "convert one of them with `astype`",
        )
    # Nothing divides every month, and NumPy goes on as if the months or years were weeks.
    return time_dtype(code, (b[0], common_divisor(scaled(a[1], "W", b[0]), b[1])))


def checked_count(wrapped: Scalar, estimate: Scalar, is_missing: Scalar) -> Scalar:
    """From 2.5 on, NumPy raises for a count that wraps, which moves it far more than the same sum in floats errs."""
    if numpy_release() >= 5 and not is_missing and (abs(estimate - wrapped) > 1e18 or wrapped == NAT):
        raise OverflowError("Overflow in the arithmetic of datetime64 or timedelta64")
    return wrapped


def rescaled(count: Scalar, source: Unit, target: Unit) -> Scalar:
    """A length of time in another unit, rounded down. A year is its mean length, and a month a twelfth of that."""
    if is_calendar(source) == is_calendar(target):
        up, down = scaled(source[1], source[0], target[0]), scaled(target[1], target[0], source[0])
    elif is_calendar(source):
        up, down = mean_ratio(source, target)
    else:
        down, up = mean_ratio(target, source)
    shared = common_divisor(up, down)
    return checked_count(count * (up // shared), float(count) * (up // shared), count == NAT) // (down // shared)


def mean_ratio(calendar: Unit, fixed: Unit) -> tuple[int, int]:
    """The lengths of the two units, in some measure that they share."""
    in_cycle = 400 if calendar[0] == "Y" else 4800
    return scaled(calendar[1], "D", fixed[0]) * DAYS_IN_CYCLE, scaled(fixed[1], fixed[0], "D") * in_cycle


def converted(count: Scalar, source: DType, target: DType) -> Scalar:
    """The count of a time in another unit, rounded down. NaT stays NaT."""
    old, new = unit_of(source), unit_of(target)
    if is_generic(old) or (old[0] == new[0] and old[1] == new[1]):
        return count
    # The first day of NaT's month would overflow.
    is_missing, count = count == NAT, select(count == NAT, np.int64(0), count)
    if kind(source) == "m" or is_calendar(old) == is_calendar(new):
        result = rescaled(count, old, new)
    elif is_calendar(old):
        result = rescaled(first_day(rescaled(count, old, ("M", 1))), ("D", 1), new)
    else:
        result = rescaled(month_of(rescaled(count, old, ("D", 1))), ("M", 1), new)
    return select(is_missing, np.int64(NAT), result)
