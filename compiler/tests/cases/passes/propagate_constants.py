"""A length that a loop carries is a constant if no path that can be taken changes it."""

import numpy as np


def steady(x, n):
    v = np.ones(50)
    for _ in range(n):
        v = v + 1 if len(v) == 50 else x.copy()
    return len(v)
    # given (float64[::1], int)
    # >>> ir after propagate-constants: jump
    # loop
    #   jump
    # loop
    #   map
    #     jump
    #   jump
    # jump


def shrinking(n):
    v = np.ones(50)
    for _ in range(n):
        v = v[1:] + 1
    return len(v)
    # given (int)
    # >>> ir after propagate-constants: jump
    # loop
    #   jump
    # loop
    #   map
    #     jump
    #   jump
    # jump
