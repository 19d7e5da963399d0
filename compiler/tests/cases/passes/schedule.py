"""Arithmetic is placed outside the loops in which it does not change, unless it is rarely needed."""

import numpy as np


def invariant(x, factor):
    for i in range(len(x)):
        x[i] += np.sqrt(factor)
    # given (float64[::1], float64) without vectorise
    # >>> ir: sqrt store
    # sqrt
    # loop
    #   store x


def only_in_the_fallback(x, y, n):
    for _ in range(n):
        y[:] = x[::-1] * 2
    # given (float64[::1], float64[::1], int) without vectorise hoist-checks
    # >>> ir: convert allocate
    # convert
    # loop
    #   if
    #     convert
    #     allocate
