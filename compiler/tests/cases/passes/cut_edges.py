"""A long loop is cut where an index meets an edge."""

import numpy as np


def periodic(a, out, shift):
    for j in range(len(out)):
        out[j] = a[(j - shift) % len(a)]
    # given (float64[::1], float64[::1], int)
    # >>> remarks
    # for j in range(len(out)):
    #   if it is long, cut where an index meets an edge
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def constant_periods(a, out):
    for j in range(len(out)):
        out[j] = a[(j - 1) % 100] + a[(j - 1) % 128]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for j in range(len(out)):
    #   if it is long, cut where an index meets an edge
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def from_the_end(a, out):
    for j in range(len(a)):
        out[j] = a[j] - a[j - 1]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for j in range(len(a)):
    #   if it is long, cut where an index meets an edge
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def clamped(a, out):
    for j in range(len(out)):
        out[j] = a[max(j - 1, 0)] + a[min(j + 1, len(a) - 1)]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for j in range(len(out)):
    #   if it is long, cut where an index meets an edge
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def tested(a, out):
    for j in range(len(out)):
        out[j] = (a[j - 1] if j > 0 else 0.0) + (a[j + 1] if 0 <= j + 1 < len(a) else 0.0)
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for j in range(len(out)):
    #   if it is long, cut where an index meets an edge
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def all_but_itself(a, out):
    for i in range(len(a)):
        for j in range(len(a) - 1):
            if j != i:
                out[j] += a[j + 1]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(a)):
    #   indices checked once, before the loop
    #   not vectorised: the loops within it are vectorised instead
    # for j in range(len(a) - 1):
    #   vectorised, 8 iterations at a time


def rolled(a):
    return np.roll(a, -1, 1) - a
    # given (float64[:, ::1])
    # >>> remarks
    # return np.roll(a, -1, 1) - a
    #   fused into the loop that reads it, with no temporary array
    #   if it is long, cut where an index meets an edge
    #   vectorised, 8 iterations at a time


def short_period(a, out):
    for j in range(len(out)):
        out[j] = a[j % 7]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for j in range(len(out)):
    #   not vectorised: handling its elements one by one would take as long as it saves


def search(a, key):
    for j in range(len(a)):
        if a[(key + j) % len(a)] == 0:
            return j
    return -1
    # given (float64[::1], int)
    # >>> remarks
    # for j in range(len(a)):
    #   not vectorised: handling its elements one by one would take as long as it saves
