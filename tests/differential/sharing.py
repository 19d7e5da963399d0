"""Describes objects so that two descriptions are equal only if the same ones are shared."""

import enum

import numpy as np

DATA = (int, float, complex, str, bytes, bytearray, range, np.generic, np.ndarray, np.dtype, type(None))


def is_mutable(value):
    """Whether it is a list, a dict, a set, or an instance of a program's class whose attributes can be assigned."""
    cls = type(value)
    return cls in (list, dict, set) or (cls.__module__ == "generated" and not issubclass(cls, tuple | enum.Enum))


class Census:
    """Numbers each list, dict, set and instance as it is first met, and keeps that number for later descriptions."""

    def __init__(self):
        self._numbers = {}
        self._objects = []

    def describe(self, value):
        """Gives the value, and what each object met so far now holds. An object is named by its number in both."""
        named = self._named(value)
        # The list grows as it is read.
        return named, [self._contents(each) for each in self._objects]

    def _named(self, value):
        if type(value) is tuple:
            return tuple(map(self._named, value))
        if not is_mutable(value):
            # Each run has classes and functions of its own.
            return value if isinstance(value, DATA) else type(value).__name__
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._objects)
            self._objects.append(value)
        return f"<{type(value).__name__} {self._numbers[id(value)]}>"

    def _contents(self, value):
        if type(value) is set:
            # By text, since 1 and 1.0 are equal, and NaN is not.
            return sorted(map(repr, value))
        if type(value) is list:
            return list(map(self._named, value))
        if type(value) is dict:
            return list(map(self._named, value.items()))
        names = getattr(value, "__slots__", None) or vars(value)
        return [(name, self._named(getattr(value, name))) for name in names]
