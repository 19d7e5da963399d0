"""A length that a loop carries is a constant if no path that can be taken changes it."""

import numpy as np


def steady(x, n):
    v = np.ones(50)
    for _ in range(n):
        v = v + 1 if len(v) == 50 else x.copy()
    return len(v)
    # given (float64[::1], int)
    # >>> ir before propagate-constants: load
    # loop
    #   if
    #     map
    #       load v
    #   else
    #     map
    #       load x
    # >>> ir after propagate-constants: load
    # loop
    #   map
    #     load v


def shrinking(x, n):
    v = np.ones(50)
    for _ in range(n):
        v = v[1:] + 1 if len(v) == 50 else x.copy()
    return len(v)
    # given (float64[::1], int)
    # >>> ir before propagate-constants: load
    # loop
    #   if
    #     map
    #       load v
    #   else
    #     map
    #       load x
    # >>> ir after propagate-constants: load
    # loop
    #   if
    #     map
    #       load v
    #   else
    #     map
    #       load x
