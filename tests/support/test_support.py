"""The judge must notice each kind of difference, or no other test means anything."""

import numpy as np
import pytest

from support.arrays import FOREIGN_LAYOUTS, LAYOUTS, samples
from support.compare import assert_same, check_kernel, difference, outcome_difference, run
from support.copies import copy_arguments


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (0.0, -0.0),
        (1.0, np.float64(1)),
        (True, 1),
        (np.float32(1), np.float64(1)),
        (np.zeros(2), np.zeros((1, 2))),
        (np.zeros(()), np.float64(0)),
        (complex(np.nan, 1), complex(np.nan, 2)),
        ((1, [2, {3: 4}]), (1, [2, {3: 5}])),
        ([1], [1, 1]),
        (None, 0),
    ],
)
def test_differences_are_noticed(actual, expected):
    assert difference(actual, expected, "value")
    assert_same(expected, expected)


def test_changed_arguments_and_exceptions_are_noticed():
    arguments = (np.ones(3),)
    idle = run(lambda x: None, arguments)
    assert "arguments[0][0]" in outcome_difference(run(lambda x: x.fill(2), arguments), idle)
    assert "IndexError" in outcome_difference(run(lambda x: x[3], arguments), idle)


def test_copies_keep_layout():
    for array in samples(shapes=((), 5, (3, 4)), layouts=LAYOUTS + FOREIGN_LAYOUTS, special=True):
        (twin,) = copy_arguments((array,))
        assert_same(twin, array)
        assert (twin.strides, twin.flags.writeable) == (array.strides, array.flags.writeable)
        assert twin.flags.aligned == array.flags.aligned
        assert not np.shares_memory(twin, array)


def test_copies_keep_overlap():
    whole = np.zeros(9)
    left, right, again = copy_arguments((whole[:-1], whole[1:], whole))
    left[4] = 1
    assert (right[3], again[4], whole[4]) == (1, 1, 0)


def test_a_kernel_is_checked_through_its_arguments_and_errors():
    def double(x, i):
        x[i] *= 2
        return x[i], i

    assert check_kernel(double, np.ones(3), 1) == (2, 1)
    assert check_kernel(double, np.ones(3), 3) is None
