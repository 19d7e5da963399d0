"""Loops whose indices meet an edge keep their results and their errors when they are cut into stretches."""

import numpy as np
import pytest
from switches import check_with_each_pass_off, compiled_for

from support.arrays import sample


def neighbours(a, shift):
    n, out = len(a), np.empty_like(a)
    for j in range(n):
        out[j] = a[(j + 1) % n] - a[(j - shift) % n] + a[j - 1]
    return out


def several_laps(a, shift):
    total, out = 0, np.zeros_like(a)
    for j in range(-5, 3 * len(a)):
        out[(j + shift) % len(a)] += j
        total += int(a[((j + 2) % len(a) + shift) % len(a)] > 0)
    return total, out


def in_place(a, shift):
    for j in range(len(a)):
        a[j] = a[j - 3] - a[j + shift if j + shift < len(a) else j + shift - len(a)]


def too_far_back(a, shift):
    for j in range(len(a) + shift):
        a[j - 40] += 1


def clamped(a, shift):
    n, out = len(a), np.empty_like(a)
    for j in range(n):
        out[j] = a[min(max(j + shift, 0), n - 1)] - a[max(0, j - 2)] + a[j + 1 if j + 1 < n else 0]
    return out


def guarded(a, shift):
    n, out = len(a), np.zeros_like(a)
    for j in range(n):
        if j == 0 or j == n - 2:
            continue
        if 0 <= j + shift < n:
            out[j] += a[j + shift]
        out[j] -= a[j - 1] + (a[j + 2] if n > j + 2 else 7)
        if j - shift >= 3:
            out[j] += a[j - shift]
    return out


def rolled(a, shift):
    grid = np.stack((a, 2 * a))
    return np.roll(grid, shift, 1) - np.roll(grid, (1, -1), (0, 1))


@pytest.mark.parametrize("function", [neighbours, several_laps, in_place, too_far_back, clamped, guarded, rolled])
def test_results_and_errors(function):
    cases = [(sample("int64", size) >> 40, shift) for size in (0, 5, 16, 33, 101) for shift in (0, 1, -1, 37, 50, -250)]
    check_with_each_pass_off(function, cases)
    assert "cut where an index meets an edge" in compiled_for(function, np.ones(64, np.int64), 1).explain()


def test_an_index_that_overflows_before_it_wraps():
    def kernel(a, shift):
        out = np.empty_like(a)
        for j in range(len(a)):
            out[j] = a[(shift + j) % len(a)]
        return out

    with np.errstate(over="ignore"):
        check_with_each_pass_off(kernel, [(np.arange(75), np.int64(shift)) for shift in (2**63 - 20, -(2**63))])


def test_periodic_neighbours_are_vectorised():
    assert "vectorised, " in compiled_for(neighbours, np.ones(64), 1).explain()
