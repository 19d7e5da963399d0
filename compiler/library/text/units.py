"""Searches and tests on arrays of code units: code points as uint32, or bytes as uint8."""

from ..containers.arguments import as_bound
from ..primitives import Array, Scalar, Value, buffer_of, counted, get, make_view, offset_of, select


def between(units: Array, start: int, stop: int) -> Array:
    """`units[start:stop]` for bounds that are in range and in order."""
    offset = offset_of(units) + start * units.itemsize
    return make_view(buffer_of(units), offset, (stop - start,), "C", units.dtype, False)


def search_bounds(start: Value, end: Value, length: int) -> tuple[int, int]:
    """Unlike that of a slice, a start beyond the end stays there, so that not even empty text is found."""
    first = 0 if start is None else as_bound(start)
    last = length if end is None else as_bound(end)
    return max(first + length, 0) if first < 0 else first, max(last + length, 0) if last < 0 else min(last, length)


def common_length(units: Array, start: int, other: Array, limit: int) -> int:
    """How many units from `start` on, up to a limit, equal those at the start of the other array."""
    for index in counted(0, limit):
        if get(units, start + index) != get(other, index):
            return index
    return limit


def matches(units: Array, start: int, part: Array) -> bool:
    return common_length(units, start, part, len(part)) == len(part)


def find_first(units: Array, part: Array, start: int, stop: int) -> int:
    last = stop - len(part)
    if len(part) == 0:
        return start if start <= stop else -1
    first = get(part, 0)
    for place in counted(start, last + 1):
        if get(units, place) == first and matches(units, place, part):
            return place
    return -1


def find_last(units: Array, part: Array, start: int, stop: int) -> int:
    place = stop - len(part)
    while place >= start:
        if matches(units, place, part):
            return place
        place -= 1
    return -1


def count_parts(units: Array, part: Array, start: int, stop: int) -> int:
    if len(part) == 0:
        return stop - start + 1 if start <= stop else 0
    count = 0
    if len(part) == 1:
        wanted = get(part, 0)
        for place in counted(start, stop):
            count += int(get(units, place) == wanted)
        return count
    while (found := find_first(units, part, start, stop)) >= 0:
        count, start = count + 1, found + len(part)
    return count


def is_ascii(units: Array) -> bool:
    seen = units.dtype.type(0)
    for index in counted(0, len(units)):
        seen |= get(units, index)
    return bool(seen < 128)


def is_within(unit: Scalar, low: int, high: int) -> Scalar:
    # Units are unsigned, so those below `low` wrap to large ones.
    return unit - low <= high - low


def is_digit(unit: Scalar) -> Scalar:
    return is_within(unit, 48, 57)


def is_upper(unit: Scalar) -> Scalar:
    return is_within(unit, 65, 90)


def is_lower(unit: Scalar) -> Scalar:
    return is_within(unit, 97, 122)


def is_letter(unit: Scalar) -> Scalar:
    return is_lower(unit | 32)


def to_upper(unit: Scalar) -> Scalar:
    return select(is_lower(unit), unit - 32, unit)


def to_lower(unit: Scalar) -> Scalar:
    return select(is_upper(unit), unit + 32, unit)


def is_space(unit: Scalar) -> bool:
    if unit.itemsize == 1:
        return bool(is_within(unit, 9, 13) | (unit == 32))
    if unit < 128:
        return bool(is_within(unit, 9, 13) | is_within(unit, 28, 32))
    return bool(is_within(unit, 0x2000, 0x200A) or unit in (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000))


def ends_line(unit: Scalar) -> bool:
    if unit.itemsize == 1:
        return bool((unit == 10) | (unit == 13))
    return bool(is_within(unit, 10, 13) | is_within(unit, 28, 30) | (unit == 0x85) | is_within(unit, 0x2028, 0x2029))
