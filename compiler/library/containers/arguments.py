"""Arguments as the methods of Python's sequences take them."""

import operator

import numpy as np

from ..primitives import Value, cast, give_up, is_array, is_number, kind, unwrap

LARGEST = (1 << 63) - 1


def absent() -> None:
    """The default of a parameter for which None, or any other value that a user can name, has a meaning."""


def lone(value: Value) -> Value:
    """The element of an array with no axes, which will do wherever a number goes. Any other value is itself."""
    return value[()] if is_array(value) and value.ndim == 0 else value


def is_too_large(value: Value) -> bool:
    number = lone(unwrap(value))
    return is_number(number) and kind(number) == "u" and bool(number > LARGEST)


def as_bound(value: Value) -> int:
    """An integer as a bound of a slice, which saturates."""
    return LARGEST if is_too_large(value) else int(cast(operator.index(value), np.int64))


def as_size(value: Value) -> int:
    if is_too_large(value):
        raise OverflowError("cannot fit 'int' into an index-sized integer")
    return as_bound(value)


def as_int64(value: Value, user: str) -> int:
    """An integer for which Python has no limit."""
    if is_too_large(value):
        give_up(OverflowError(f"{user} in a kernel counts in signed 64 bits, and {value} does not fit"))
    return as_bound(value)
