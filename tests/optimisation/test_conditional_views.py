"""A load through a view stays behind the check that makes the view valid."""

import numpy as np
import pytest
from switches import check_with_each_pass_off

from support.arrays import sample

WEIGHTS = (1.0, 2.0, 3.0)


def broadcast_window(x, out):
    weights = np.array(WEIGHTS)
    for i in range(len(out)):
        if i + 3 <= len(x):
            product = weights * x[i : i + 3]
            out[i] = np.exp(product[0]) + np.exp(product[2])


def reshaped_window(x, out):
    for i in range(len(out)):
        window = x[i : i + 4]
        if window.size == 4:
            square = window.reshape(2, 2)
            out[i] = np.exp(square[0, 0] * square[1, 1] - square[0, 1] * square[1, 0])


def reshaped_unless_that_fails(x, out):
    for i in range(len(out)):
        try:
            table = x.reshape(200, 300)
        except ValueError:
            break
        out[i] = table[199, 299]


def unpacked_rows(x, out):
    table = x.reshape(-1, 2)
    for i in range(len(out)):
        if i + 3 <= len(table):
            first, _, last = table[i : i + 3]
            out[i] = np.exp(first[0] + last[1])


@pytest.mark.parametrize("function", [broadcast_window, reshaped_window, reshaped_unless_that_fails, unpacked_rows])
def test_no_load_passes_the_end_of_the_array(function):
    check_with_each_pass_off(function, [(sample(shape=size), np.zeros(64)) for size in (0, 2, 64)], rtol=1e-14)
