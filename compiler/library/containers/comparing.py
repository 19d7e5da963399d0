"""The six comparisons, for a sequence that says how to make any of them."""

from ..primitives import Function, Value


class Compared:
    def _compared(self, other: Value, holds: Function) -> Value:
        return NotImplemented

    def __eq__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a == b)

    def __ne__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a != b)

    def __lt__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a < b)

    def __le__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a <= b)

    def __gt__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a > b)

    def __ge__(self, other: Value) -> Value:
        return self._compared(other, lambda a, b: a >= b)
