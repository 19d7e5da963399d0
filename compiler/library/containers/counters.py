"""`Counter`."""

import operator
from collections.abc import Iterator

from ..primitives import Function, Value, as_written, implements
from .arguments import as_size
from .dicts import Dict
from .mappings import with_class


@implements("collections.Counter")
class Counter(Dict):
    """A dict of counts, in which a missing key counts as 0."""

    def __new__(cls, iterable: Value = None, /, **named: Value) -> Value:
        counter = with_class(cls, dict(iterable) if isinstance(iterable, dict) else {})
        counter.update(None if isinstance(iterable, dict) else iterable, **named)
        return counter

    @staticmethod
    def fromkeys(keys: Value, value: Value = None, /) -> Value:
        """Undefined, as in Python."""
        raise NotImplementedError("Counter.fromkeys() is undefined.  Use Counter(iterable) instead.")

    def __getitem__(self, key: Value) -> Value:
        return self.get(key, 0)

    def __delitem__(self, key: Value) -> None:
        if key in self:
            self.pop(key)

    @as_written
    def update(self, iterable: Value = None, /, **named: Value) -> None:
        """Count the items of an iterable, or add the counts of a mapping."""
        if isinstance(iterable, dict):
            was_empty = len(self) == 0
            for key, count in iterable.items():
                self[key] = count if was_empty else count + self[key]
        elif iterable is not None:
            for key in iterable:
                self[key] += 1
        if len(named):
            self.update(dict(**named))

    @as_written
    def subtract(self, iterable: Value = None, /, **named: Value) -> None:
        """The opposite of `update`. Counts may become 0 or negative."""
        if isinstance(iterable, dict):
            for key, count in iterable.items():
                self[key] = self[key] - count
        elif iterable is not None:
            for key in iterable:
                self[key] -= 1
        if len(named):
            self.subtract(dict(**named))

    def total(self) -> Value:
        """The sum of the counts."""
        return sum(self.values())

    def most_common(self, n: Value = None) -> Value:
        """The keys with their counts from the greatest down, or only the first `n`."""
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(as_size(n), 0)]

    def elements(self) -> Iterator[Value]:
        """Each key, as often as its count says."""
        for key, count in self.items():
            for _ in range(count):
                yield key

    def copy(self) -> Value:
        """A new Counter of the same keys and counts."""
        return Counter(self)

    def _all_hold(self, other: Value, holds: Function) -> Value:
        if not isinstance(other, Counter):
            return NotImplemented
        return all(holds(self[key], other[key]) for counter in (self, other) for key in counter)

    def __eq__(self, other: Value) -> Value:
        return self._all_hold(other, lambda a, b: a == b) if isinstance(other, Counter) else Dict.__eq__(self, other)

    def __le__(self, other: Value) -> Value:
        return self._all_hold(other, lambda a, b: a <= b)

    def __ge__(self, other: Value) -> Value:
        return self._all_hold(other, lambda a, b: a >= b)

    def __lt__(self, other: Value) -> Value:
        return self <= other and self != other if isinstance(other, Counter) else NotImplemented

    def __gt__(self, other: Value) -> Value:
        return self >= other and self != other if isinstance(other, Counter) else NotImplemented

    def _combined(self, other: Value, shared: Function, alone: Function) -> Value:
        """The positive results of `shared` for its own keys, and of `alone` for those that only the other has."""
        if not isinstance(other, Counter):
            return NotImplemented
        result = Counter()
        for key, count in self.items():
            result._set_if_positive(key, shared(count, other[key]))
        for key, count in other.items() if alone is not None else ():
            if key not in self:
                result._set_if_positive(key, alone(count))
        return result

    def _set_if_positive(self, key: Value, count: Value) -> None:
        if count > 0:
            self[key] = count

    def _without_the_rest(self) -> Value:
        for key in [key for key, count in self.items() if not count > 0]:
            del self[key]
        return self

    def __add__(self, other: Value) -> Value:
        return self._combined(other, operator.add, lambda count: count)

    def __sub__(self, other: Value) -> Value:
        return self._combined(other, operator.sub, lambda count: operator.sub(0, count) if count < 0 else 0)

    def __or__(self, other: Value) -> Value:
        return self._combined(other, max, lambda count: count) if isinstance(other, Counter) else dict(self) | other

    def __and__(self, other: Value) -> Value:
        return self._combined(other, lambda own, others: min(others, own), None)

    def __pos__(self) -> Value:
        return self.copy()._without_the_rest()

    def __neg__(self) -> Value:
        return Counter() - self

    def __iadd__(self, other: Value) -> Value:
        for key, count in other.items():
            self[key] = operator.add(self[key], count)
        return self._without_the_rest()

    def __isub__(self, other: Value) -> Value:
        for key, count in other.items():
            self[key] = operator.sub(self[key], count)
        return self._without_the_rest()

    def __ior__(self, other: Value) -> Value:
        for key, count in other.items():
            if count > self[key]:
                self[key] = count
        return self._without_the_rest()

    def __iand__(self, other: Value) -> Value:
        for key, count in self.items():
            if other[key] < count:
                self[key] = other[key]
        return self._without_the_rest()
