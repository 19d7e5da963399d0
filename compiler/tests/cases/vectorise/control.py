"""Branches become masks, and a loop can be vectorised around those within it."""

import math

import numpy as np


def clip_in_branches(x, y):
    for i in range(len(x)):
        if x[i] < 0:
            y[i] = 0
        elif x[i] > 2:
            y[i] = 2
        else:
            y[i] = x[i]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def skip_negatives(x, y):
    for i in range(len(x)):
        if x[i] < 0:
            continue
        y[i] += x[i]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def first_large(x, y):
    for i in range(len(x)):
        if x[i] * y[i] > 14:
            return i
    return -1
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def signs_of_waves(x, y):
    for i in range(len(x)):
        y[i] = math.exp(x[i]) * math.sin(y[i]) > math.log(abs(x[i]) + 2)
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   its math functions run at the processor's full width
    #   vectorised, 4 iterations at a time


def moving_filter(x, y):
    for i in range(len(x) - len(x) // 4):
        total = 0.0
        for j in range(len(x) // 4):
            total += x[i + j] * x[j]
        y[i] = total
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x) - len(x) // 4):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time, around its inner loops
    # for j in range(len(x) // 4):
    #   runs on the vectors of the loop around it


def escape_times(x, y):
    for i in range(len(x)):
        z, steps = 0.0, 0
        while steps < 50 and abs(z) < 2:
            z = z * z + x[i]
            steps += 1
        y[i] = steps
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time, around its inner loops
    # while steps < 50 and abs(z) < 2:
    #   runs on the vectors of the loop around it


def reshaped_window(x, out):
    for i in range(len(out)):
        window = x[i : i + 4]
        if window.size == 4:
            square = window.reshape(2, 2)
            out[i] = np.exp(square[0, 0] * square[1, 1] - square[0, 1] * square[1, 0])
    # given (float64[::1], float64[::1]) without cut-edges
    # >>> remarks
    # for i in range(len(out)):
    #   not vectorised: it reshapes or broadcasts an array under a condition


def blur(image, weights, out):
    for j in range(len(out)):
        total = 0.0
        for u in range(weights.shape[0]):
            for v in range(weights.shape[1]):
                total += image[u, j + v] * weights[u, v]
        out[j] = total
    # given (float64[:, ::1], float64[:, ::1], float64[::1])
    # >>> remarks
    # for j in range(len(out)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time, around its inner loops
    # for u in range(weights.shape[0]):
    #   runs on the vectors of the loop around it
    # for v in range(weights.shape[1]):
    #   runs on the vectors of the loop around it


def raises_after_storing(a):
    for i in range(a.shape[1]):
        level = float(a[0, i])
        for j in range(1, a.shape[0]):
            level = 1 / (level + float(a[j, i]))
            a[j, i] = level
    # given (float64[:, ::1])
    # >>> remarks
    # for i in range(a.shape[1]):
    #   indices checked once, before the loop
    #   not vectorised: it can raise an exception after it has stored something
    # for j in range(1, a.shape[0]):
    #   not vectorised: each iteration needs `level` from the one before


def reads_a_list_under_a_condition(x, n):
    items = [0] * n
    for i in range(len(x)):
        if x[i] > 0:
            x[i] = np.exp(x[i]) * len(items)
    # given (float64[::1], int) without reuse-loads hoist-loads
    # >>> remarks
    # items = [0] * n
    #   vectorised, 8 iterations at a time, around its inner loops
    #   runs on the vectors of the loop around it
    # for i in range(len(x)):
    #   its math functions run at the processor's full width
    #   not vectorised: an element that it reads under a condition might not exist otherwise
