"""Values that pass from one iteration to the next."""

import math

import numpy as np

import kernbox as kb


def count_greater(x, y):
    count = 0
    for a, b in zip(x, y):
        if a > b:
            count += 1
    return count
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for a, b in zip(x, y):
    #   vectorised, 8 iterations at a time


def dot(x, y):
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time, keeping the order of what it accumulates


@kb.njit(fastmath=True)
def dot_in_any_order(x, y):
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def smooth(x, y):
    level = 0.0
    for i in range(len(x)):
        level = 0.9 * level + x[i]
        y[i] = level
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   not vectorised: each iteration needs `level` from the one before


def scaled_by_level(x, y):
    level, total = 1.0, 0.0
    for i in range(len(x)):
        level = 0.5 * level + x[i] * x[i]
        total += math.sqrt(level) / (1 + level)
        y[i] = y[i] / level
    return total
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time, keeping the order of what it accumulates


def sum_of_near(x, y):
    total = 0.0
    for i in range(len(x)):
        if abs(x[i]) > 2:
            continue
        total += 1 / (1 + x[i] * x[i]) / (2 + x[i] * x[i])
    return total
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   vectorised, 8 iterations at a time, keeping the order of what it accumulates


def swapping_pair(x, y):
    a, b = 0.0, 1.0
    for i in range(len(x)):
        a, b = b, 0.5 * a + x[i]
        y[i] = math.sqrt(abs(a)) / (1 + abs(b))
    return a, b
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 4 iterations at a time, keeping the order of what it accumulates


def running_count(x, y):
    total = np.int64(0)
    for i in range(len(x)):
        total += x[i]
        y[i] = total
    # given (int64[::1], int64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   not vectorised: each iteration needs `total` from the one before
    #   unrolled, 8 iterations at a time


def chasing(x, y):
    k = 0
    for i in range(len(y)):
        k = x[k]
        y[i] = np.exp(y[i])
    return k
    # given (int64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(y)):
    #   its math functions run at the processor's full width
    #   not vectorised: each iteration needs `k` from the one before
