"""The `match` statement."""

import enum
from typing import NamedTuple

import numpy as np
import pytest

from support.compare import check_kernel
from support.versions import needs_numpy_2_4


class Mode(enum.Enum):
    SUM = 1
    MEAN = 2


class Point(NamedTuple):
    x: int
    y: int


def by_value(value):
    match value:
        case None:
            return 0
        case True:
            return 1
        case 1 | 2.5 as number:
            return 10 + int(number)
        case "a" | Mode.SUM:
            return 3
        case float() | int() if value > 5:
            return 4
    return -1


@pytest.mark.parametrize("value", [None, True, False, 1, 2.5, 7, 7.5, 4, "a", "b", Mode.SUM, Mode.MEAN, np.int8(1)])
def test_values(value):
    check_kernel(by_value, value)


def by_shape(value):
    match value:
        case Point(x=0, y=y):
            return y
        case (0, (a, b)):
            return a * b
        case [a, b] if a == b:
            return 100
        case [_, b]:
            return -1
        case [] | [_]:
            return -2
        case _:
            return -3


@pytest.mark.parametrize(
    "value",
    [
        Point(0, 7),
        Point(3, 3),
        (0, (2, 3)),
        [4, 4],
        [4, 5],
        [1],
        (),
        "ab",
        5,
        pytest.param(np.ones(2), marks=needs_numpy_2_4),
    ],
)
def test_sequences_and_classes(value):
    check_kernel(by_shape, value)


def test_the_subject_is_evaluated_once_and_cases_can_leave_a_loop():
    def count(codes):
        pending, total = list(codes), 0
        while pending:
            match pending.pop() % 4:
                case 0:
                    continue
                case 3:
                    break
                case other:
                    total += other
        return total, len(pending)

    check_kernel(count, np.array([1, 3, 2, 4, 5, 6]))
