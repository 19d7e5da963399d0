"""Times that are written as text. The text decides the unit, which is part of the type, so it must be a constant."""

from collections.abc import Iterator
from typing import NoReturn

import numpy as np

from ..primitives import Value, counted, is_constant, refuse, static_range
from .gregorian import first_day
from .units import BASES, NAT, STEPS, rank

DIGITS = ("0", "1", "2", "3", "4", "5", "6", "7", "8", "9")
SIGNS = ("-", ":", "T", " ", ".", "Z", "+")
LONGEST = 48
NAT_SPELLINGS = ("NaT", "nat", "NAT", "", "Nat", "naT", "nAt", "nAT", "NAt")


def malformed(text: str) -> NoReturn:
    refuse(
        f"'{text}' is not a time that a kernel can read",
        "write a valid date such as '2021-03-01' or '2021-03-01T12:30:00.5', with no time zone, or 'NaT'",
    )


def next_character(text: str, start: str) -> str:
    """What follows the start of the text. Subscripts of text are not constants, but `in` is."""
    for character in DIGITS + SIGNS:
        if "^" + start + character in "^" + text:
            return character
    malformed(text)


def each_character(text: str) -> Iterator[str]:
    start = ""
    for _ in counted(0, len(text)):
        character = next_character(text, start)
        start += character
        yield character


def characters_of(text: str) -> tuple[str, ...]:
    """Padded, so that looking ahead needs no test."""
    if len(text) > LONGEST:
        malformed(text)
    return (*tuple(each_character(text)), "$", "$", "$")


def is_nat(text: str) -> bool:
    if not is_constant(text):
        refuse("a kernel can make a time only from constant text", "convert it outside the kernel and pass the time")
    return text in NAT_SPELLINGS


def number_at(characters: Value, start: int, most: int) -> tuple[int, int]:
    """The value of at most so many digits, and how many there were."""
    if most == 0 or characters[start] not in DIGITS:
        return 0, 0
    rest, length = number_at(characters, start + 1, most - 1)
    return DIGITS.index(characters[start]) * 10**length + rest, length + 1


def leading_number(text: str, characters: Value) -> tuple[int, int]:
    """The signed integer that the text starts with, and where it ends."""
    start = int(characters[0] in ("-", "+"))
    value, length = number_at(characters, start, 18)
    if length == 0:
        malformed(text)
    return -value if characters[0] == "-" else value, start + length


def parse_count(text: str) -> Value:
    """The count of a timedelta."""
    if is_nat(text):
        return np.int64(NAT)
    characters = characters_of(text)
    count, end = leading_number(text, characters)
    if characters[end] != "$":
        malformed(text)
    return np.int64(count)


def date_parts(text: str) -> tuple[int, ...]:
    """As many as are written of the year, month, day, hour, minute, second, and thousandths of each last part."""
    characters = characters_of(text)
    year, end = leading_number(text, characters)
    parts: tuple[int, ...] = (year,)
    for separators in (("-",), ("-",), ("T", " "), (":",), (":",)):
        if characters[end] not in separators:
            break
        value, length = number_at(characters, end + 1, 2)
        if length != 2:
            malformed(text)
        parts, end = (*parts, value), end + 3
    if len(parts) == 6 and characters[end] == ".":
        end += 1
        for _ in static_range(6):
            value, length = number_at(characters, end, 3)
            if length > 0 or len(parts) == 6:
                parts, end = (*parts, value * 10 ** (3 - length)), end + length
    if characters[end + (len(parts) > 3 and characters[end] == "Z")] != "$":
        malformed(text)
    return parts


def parse_date(text: str, finest: str) -> tuple[Value, str]:
    """The count of a date and its base, which is that of the last part written, but no finer than is needed."""
    if is_nat(text):
        return np.int64(NAT), "generic"
    parts = date_parts(text)
    count, base = np.int64(parts[0] - 1970), "Y"
    if len(parts) > 1:
        if not 1 <= parts[1] <= 12:
            malformed(text)
        count, base = count * 12 + parts[1] - 1, "M"
    if len(parts) > 2:
        if not 1 <= parts[2] <= first_day(count + 1) - first_day(count):
            malformed(text)
        count, base = first_day(count) + parts[2] - 1, "D"
    for step in static_range(rank("D"), len(parts)):
        if parts[step] >= STEPS[step]:
            malformed(text)
        if step < rank(finest):
            count, base = count * STEPS[step] + parts[step], BASES[step + 1]
    return count, base
