"""Loops give one result with any pass off. The forms that they take are checked in `compiler/tests/cases`."""

import math

import numpy as np
import pytest
from switches import check_with_each_pass_off, compiled_for

from support.arrays import sample


def scale_and_add(x, y):
    for i in range(len(x)):
        y[i] = 3 * x[i] + y[i]


def clip_in_branches(x, y):
    for i in range(len(x)):
        if x[i] < 0:
            y[i] = 0
        elif x[i] > 2:
            y[i] = 2
        else:
            y[i] = x[i]


def skip_negatives(x, y):
    for i in range(len(x)):
        if x[i] < 0:
            continue
        y[i] += x[i]


def count_greater(x, y):
    count = 0
    for a, b in zip(x, y):
        if a > b:
            count += 1
    return count


def first_large(x, y):
    for i in range(len(x)):
        if x[i] * y[i] > 14:
            return i
    return -1


def three_point_stencil(x, y):
    for i in range(1, len(x) - 1):
        y[i] = x[i - 1] - 2 * x[i] + x[i + 1]


def signs_of_waves(x, y):
    for i in range(len(x)):
        y[i] = math.exp(x[i]) * math.sin(y[i]) > math.log(abs(x[i]) + 2)


def moving_filter(x, y):
    for i in range(len(x) - len(x) // 4):
        total = 0.0
        for j in range(len(x) // 4):
            total += x[i + j] * x[j]
        y[i] = total


def escape_times(x, y):
    for i in range(len(x)):
        z, steps = 0.0, 0
        while steps < 50 and abs(z) < 2:
            z = z * z + x[i]
            steps += 1
        y[i] = steps


def running_total(x, y):
    for i in range(1, len(x)):
        y[i] = y[i - 1] + x[i]


def smooth(x, y):
    level = 0.0
    for i in range(len(x)):
        level = 0.9 * level + x[i]
        y[i] = level


def count_rises(x, y):
    previous, rises = 0.0, 0
    for value in x:
        if value > previous:
            rises += 1
        previous = value
    return rises


def sum_of_running_minima(x, y):
    least, total = 9, 0
    for value in x:
        total += least
        least = min(least, int(3 * value))
    return total


def extremes_from_python_numbers(x, y):
    least, greatest, is_passed = np.inf, 0, False
    for i in range(len(x)):
        is_passed |= bool(y[i] > greatest)
        least = min(least, x[i])
        if x[i] >= greatest:
            greatest = x[i]
    return least, greatest, is_passed


def dot(x, y):
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


VECTORISED = [
    *(scale_and_add, clip_in_branches, skip_negatives, count_greater, first_large),
    *(three_point_stencil, signs_of_waves, moving_filter, escape_times),
]


def pair(dtype="float64", size=203):
    return sample(dtype, size), sample(dtype, size, seed=1)


@pytest.mark.parametrize(
    "function",
    [*VECTORISED, running_total, smooth, dot, count_rises, sum_of_running_minima, extremes_from_python_numbers],
)
def test_no_pass_changes_a_result(function):
    x, y = pair()
    check_with_each_pass_off(function, [(x, y), (x[:3], y[:3]), (x, y[:150]), (x, x), (x[:-1], x[1:]), (x[1:], x[:-1])])


def under_two_tests_of_data(x, y):
    for i in range(1, len(x)):
        if (x[i] > 0 and x[i - 1] > 0) or x[i - 1] < -1:
            y[i] = y[i - 1] + x[i]


def under_a_test_of_data_and_one_of_the_index(x, y):
    for i in range(100):
        if x[i] > 0 and i < len(y):
            y[i] = x[i]


@pytest.mark.parametrize("function", [under_two_tests_of_data, under_a_test_of_data_and_one_of_the_index])
def test_a_check_under_a_condition_fails_only_where_python_does(function):
    x, y = pair()
    check_with_each_pass_off(function, [(x, y), (x, y[:50]), (x, y[:0]), (-abs(x) / 1e9, y[:0]), (x, x)])


def test_a_float_sum_in_any_order_is_close():
    assert compiled_for(dot, *pair(), fastmath=True)(*pair()) == pytest.approx(np.dot(*pair()), rel=1e-12)


def test_the_switch_for_a_pass_turns_it_off():
    kernels = [compiled_for(scale_and_add, *pair(), _settings={"disabled_passes": off}) for off in ([], ["vectorise"])]
    assert ["f64x2" in kernel.inspect_wat() for kernel in kernels] == [True, False]
