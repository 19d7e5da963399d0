"""The generators that kernels return."""

from collections.abc import Generator


def generator(steps: Generator[object, None, object]) -> Generator[object, None, object]:
    """One of Python's own around the native one. So it is closed when it goes, and cannot run twice at once."""
    return (yield from steps)
