"""Each buffer is freed after its last use."""

import numpy as np


def one_after_another(n):
    first = np.empty(n)
    first[0] = 1.0
    second = np.empty(n)
    second[0] = first[-1]
    return second
    # given (int)
    # >>> ir after count-references: allocate release load store
    # allocate
    # store first
    # allocate
    # load first
    # release first
    # store second


def argument_or_new(a, n):
    return a if n else np.empty(3)
    # given (float64[::1], int)
    # >>> ir after count-references: allocate retain
    # if
    #   retain a
    # else
    #   allocate


def last_used_in_a_loop(a):
    ordered = a.copy()
    for i in range(1, len(a)):
        ordered[i] += ordered[i - 1]
        a[i] = ordered[i]
    # given (float64[::1]) without fuse
    # >>> ir after count-references: release
    # release ordered


def taken_from_a_list(a, k):
    rows = [a.copy(), a.copy()]
    row = rows[k]
    rows.clear()
    return row[0]
    # given (float64[::1], int)
    # >>> ir after count-references: retain release
    # release (2 times)
    # retain row
    # loop
    #   retain
    #   release
    # release
    # release row
