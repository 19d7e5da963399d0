"""Loops that are no business of the user's."""

from collections.abc import Iterator


def aside(start: int, stop: int) -> Iterator[int]:
    """`range(start, stop)` for housekeeping. It is no counted loop, so it is not vectorised and gets no remark."""
    while start < stop:
        yield start
        start += 1
