"""A small array with one owner is kept as its elements."""

import numpy as np


def carried(n):
    v = np.ones(2)
    for _ in range(n):
        v = v[::-1] * v + 1
    return v
    # given (int)
    # >>> ir after small-arrays: allocate load store
    # allocate
    # store v (2 times)


def updated_in_place(x):
    sums = np.zeros(2)
    for value in x:
        if value > 0:
            sums[0] += value
        sums += 1
    return sums[0] / sums[1]
    # given (float64[::1])
    # >>> ir after small-arrays: load
    # loop
    #   load x


def from_an_argument(v, n):
    for _ in range(n):
        v = np.array([v[1], -v[0]])
    return v[0]
    # given (float64[::1], int)
    # >>> ir after small-arrays: allocate load
    # if
    #   load v (2 times)
    #   allocate
    # load v


def indexed_by_data(x):
    counts = np.zeros(2)
    for value in x:
        counts[value] += 1
    return counts
    # given (int64[::1])
    # >>> ir after small-arrays: allocate load store
    # allocate
    # loop
    #   load x
    #   load counts
    #   store counts


def with_two_names(n):
    best = v = np.zeros(1)
    for i in range(n):
        if i == 5:
            v = v + 1
        v[0] += 1
    return best[0]
    # given (int)
    # >>> ir after small-arrays: allocate load store
    # allocate
    # loop
    #   if
    #     load best
    #     allocate
    #     store v
    #   load v
    #   store v
    # load best
