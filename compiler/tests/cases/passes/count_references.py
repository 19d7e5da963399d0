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
