"""Tuples, named tuples, dataclasses, enums and optional values."""

import collections
import dataclasses
import enum
import sys
from typing import NamedTuple

import numpy as np
import pytest

from support.arrays import sample
from support.compare import check_kernel
from support.source import returning

Span = collections.namedtuple("Span", "low high", defaults=[10])


class Point(NamedTuple):
    x: float
    y: float = 1.5

    def dot(self, other):
        return self.x * other.x + self.y * other.y


@dataclasses.dataclass(frozen=True)
class Model:
    weights: np.ndarray
    origin: Point
    bias: float = 0.25

    @property
    def size(self):
        return len(self.weights)


class Edge(enum.Enum):
    WRAP = "wrap"
    CLAMP = "clamp"
    ZERO = "zero"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 10


@pytest.mark.parametrize(
    "expression",
    [
        *(
            "a[0], a[-1], len(a)",
            "a[1:], a[::-1], a[:0]",
            "a + b",
            "b * 2",
            "(*a, 0, *b)",
            "a == b, a != a, a[:2] == b",
        ),
        *(
            "a < b, b <= a, b > b",
            "a[b[0]]",
            "a[b[1] + 1]",
            "sum(a), max(a)",
            "a.index(2), a.count(2)",
            "bool(a), not ()",
        ),
    ],
)
def test_tuples(expression):
    check_kernel(returning(expression), (1, 2, 3), (1, 2))


def test_unpacking():
    def function(nested, array):
        (a, [b, c]), *middle, _ = nested
        x, y, z = array
        a, b, c = c, a, b
        return a, b, c, len(middle), middle[1], x + y + z

    for length in (2, 3, 4):
        check_kernel(function, ((1, (2.5, 3j)), 4, 5, 6), np.arange(length))


def test_a_loop_over_a_tuple_of_unlike_items():
    def function(arrays):
        total = 0.0
        for array in arrays:
            total += array.ndim * array.size
        return total

    check_kernel(function, (np.ones(3), np.ones((2, 4), np.int8)))


def test_named_tuples():
    def function(point, span):
        low, high = span
        moved = Point(point.x + span[0], point[1])
        return Point(y=2.0, x=1.0).dot(moved), Span(high - low), moved, Point(3.0) == point

    check_kernel(function, Point(3.0), Span(2, 7))


def test_dataclasses():
    def function(model):
        model.weights[0] = model.origin.y + model.bias
        return model.size, Model(model.weights * 2, origin=Point(1.0))

    check_kernel(function, Model(sample(), Point(0.5)))


def test_enums():
    def function(edge, level):
        if edge is Edge.WRAP:
            return Edge.ZERO, level + 1
        return (edge if edge != Edge.ZERO else Edge.WRAP), level.value * (level > Level.LOW)

    for edge in Edge:
        for level in Level:
            check_kernel(function, edge, level)


def test_using_none_as_a_number_raises():
    def function(n):
        value = n if n > 0 else None
        return value + 1

    assert check_kernel(function, 1) == 2
    assert check_kernel(function, 0) is None


def test_an_optional_argument():
    def function(a, out=None):
        if out is None:
            out = np.empty_like(a)
        out[:] = a + 1
        return out

    check_kernel(function, sample())
    check_kernel(function, sample(), np.zeros(37, np.float32))


def test_a_value_that_is_sometimes_none():
    def first_above(a, level):
        for i, value in enumerate(a):
            if value > level:
                return i, value
        return None

    def function(a, level):
        found, previous, rises = first_above(a, level), None, 0
        for value in a:
            rises += previous is not None and value > previous
            previous = value
        return found, -1 if found is None else found[0], previous, int(rises)

    for array, level in [(sample(), 3.0), (sample(), 9.0), (sample(shape=0), 0.0)]:
        check_kernel(function, array, level)


def test_replacing_a_field_of_a_named_tuple():
    check_kernel(lambda point: (point._replace(y=point.x), len(point._fields)), Point(3.0))


def test_the_limits_in_sys():
    check_kernel(lambda x: (min(x, sys.float_info.max), sys.float_info.epsilon, sys.maxsize), np.inf)
