"""Comparisons, for a class that says how to make any of them."""

from ..primitives import Function, Value


class Ordered:
    def _compared(self, other: Value, holds: Function) -> Value:
        return NotImplemented

    def __lt__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a < b)

    def __le__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a <= b)

    def __gt__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a > b)

    def __ge__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a >= b)


class Compared(Ordered):
    def __eq__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a == b)

    def __ne__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a != b)
