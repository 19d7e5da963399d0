"""Recurrences, reversed and narrow loops, scatters and temporaries keep their results in their faster forms."""

import math

import numpy as np
import pytest
from switches import check_with_each_pass_off, compiled_for

import kernbox as kb
from support.arrays import sample


def pair(dtype="float64", size=203):
    return sample(dtype, size), sample(dtype, size, seed=1)


def rises(x, y):
    previous, count = None, 0
    for value in x:
        if previous is not None and value > previous:
            count += 1
        previous = value
    return count


def scaled_by_level(x, y):
    level, total = 1.0, 0.0
    for i in range(len(x)):
        level = 0.5 * level + x[i] * x[i]
        total += math.sqrt(level) / (1 + level)
        y[i] = y[i] / level
    return total


def sum_of_near(x, y):
    total = 0.0
    for i in range(len(x)):
        if abs(x[i]) > 2:
            continue
        total += 1 / (1 + x[i] * x[i]) / (2 + x[i] * x[i])
    return total


def swapping_pair(x, y):
    a, b = 0.0, 1.0
    for i in range(len(x)):
        a, b = b, 0.5 * a + x[i]
        y[i] = math.sqrt(abs(a)) / (1 + abs(b))
    return a, b


def backward(x, y):
    for i in range(len(x) - 1, 2, -1):
        y[i] = y[i - 3] + x[i]


def by_own_element(x, y):
    for i in range(len(y)):
        y[i] = y[i] * 0.5 + y[70]


def binned(x, y):
    for value in x:
        k = int(value * 7 + 40)
        if 0 <= k < 80:
            y[k] += 1


def scattered(x, y):
    keys = (x * 9).astype(np.int64)
    for i in range(len(x)):
        y[keys[i]] += x[i]


def through_memory(x, y):
    for i in range(1, len(x)):
        y[i] = 0.5 * y[i - 1] + x[i]


def into_one_element(x, y):
    for i in range(len(x)):
        y[5] += x[i]


def with_scratch(x, y):
    for i in range(len(x)):
        scratch = np.zeros(len(y) % 7 + 3, np.int8)
        scratch[i % 3] += 1
        y[i] = x[i] + scratch[0] + scratch[-1]


def with_small_vectors(x, y):
    for i in range(len(x)):
        point = np.array([x[i], y[i], 1.0])
        y[i] = (point * 2 + point)[1]


FLOAT_LOOPS = [
    *(rises, scaled_by_level, sum_of_near, swapping_pair, backward, by_own_element, binned, scattered),
    *(through_memory, into_one_element, with_scratch, with_small_vectors),
]


@pytest.mark.parametrize("function", FLOAT_LOOPS)
def test_no_pass_changes_a_result(function):
    x, y = pair()
    with_nan = np.where(np.arange(len(x)) == 101, np.nan, x)
    inputs = [(x, y), (x[:3], y[:3]), (x, y[:60]), (x, x), (x[:-1], x[1:]), (x[1:], x[:-1])]
    check_with_each_pass_off(function, inputs + ([] if function is scattered else [(with_nan, y)]))


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "uint16", "uint32"])
def test_small_integers_lose_nothing_in_narrow_lanes(dtype):
    def clipped(x, y):
        for i in range(1, len(x) - 1):
            total = int(x[i - 1]) + 2 * int(x[i]) - int(x[i + 1])
            y[i] = min(abs(total) >> 2, 100) if total != 7 else int(x[i] < 3)

    check_with_each_pass_off(clipped, [pair(dtype)])


def test_an_update_in_place_needs_no_temporary():
    def update(x, y):
        y += 3 * x * x

    x, y = pair(size=100_000)
    compiled_for(update, x, y, memory=100_000)


def test_periodic_neighbours_wrap_around():
    def around(x, y):
        n = len(x)
        for i in range(n):
            y[i] = x[(i - 1) % n] + x[(i + 2) % n] + x[(i + n - 1) % n]

    x, y = pair()
    check_with_each_pass_off(around, [(x[:size], y) for size in (0, 1, 2, 3, 203)] + [(x, y[:9]), (x, x)])


def in_rows(a, b):
    total = 0
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            for k in range(a.shape[2]):
                a[i, j, k] = a[i, j, k] * 3 + b[i, j, k]
                total = total * 5 + a[i, j, k] & 0xFFFF
    return total


def in_expressions(a, b):
    a[1:] += b[:1] * 2
    return a * b + 1, a - b[0, 0], a.max(), (a + b).sum()


@pytest.mark.parametrize("function", [in_rows, in_expressions])
def test_rows_are_joined_only_where_they_adjoin(function):
    a, b = (np.arange(210).reshape(7, 10, 3) % modulus for modulus in (11, 13))
    cuts = [np.s_[:], np.s_[::2], np.s_[:, :4], np.s_[:, :, :2], np.s_[:1], np.s_[:, :1], np.s_[::-1, ::-1, ::-1]]
    inputs = [(a[cut], b[cut]) for cut in cuts] + [(a[:, :4], b), (a[1:], a[:-1]), (a[:0], b), (a, b[:, :, :1])]
    check_with_each_pass_off(function, inputs)


def shifted(a, b, k):
    a[: len(a) - k] = a[k:]
    b[k:] = b[: len(b) - k]
    a[:] = b[3:4]


def test_a_shift_within_an_array_needs_no_temporary():
    x, y = pair()
    check_with_each_pass_off(shifted, [(x, y, k) for k in (0, 1, 2, 9, 203, 300)] + [(x, x, 1), (x[:50], x[7:], 3)])
    compiled_for(shifted, *pair(size=100_000), 1, memory=100_000)


def relaxed(a, b):
    for _ in range(3):
        a[1:-1] = b[2:] + b[:-2]
        a, b = b, a


def test_arrays_that_take_turns_may_overlap():
    x, y = pair()
    check_with_each_pass_off(relaxed, [(x, y), (x, x), (x[1:], x[:-1])])


def by_unsigned_index(a, b, k):
    for i in range(len(b)):
        b[np.uint64(i)] = a[np.uint64(np.int64(i + k))] * 2


def test_an_unsigned_index_is_checked():
    x, y = pair()
    check_with_each_pass_off(by_unsigned_index, [(x, y[:100], k) for k in (0, 103, 104)])
    with pytest.raises(IndexError):
        kb.njit(by_unsigned_index)(x, y, -1)
