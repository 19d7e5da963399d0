"""A loop's temporary is allocated once, or never."""

import numpy as np


def with_scratch(x, y):
    for i in range(len(x)):
        scratch = np.zeros(len(y) % 7 + 3, np.int8)
        scratch[i % 3] += 1
        y[i] = x[i] + scratch[0] + scratch[-1]
    # given (float64[::1], float64[::1])
    # >>> ir after hoist-allocations: allocate
    # if
    #   loop cold
    #     allocate
    # else
    #   allocate


def with_small_vectors(x, y):
    for i in range(len(x)):
        point = np.array([x[i], y[i], 1.0])
        y[i] = (point * 2 + point)[1]
    # given (float64[::1], float64[::1])
    # >>> ir: allocate
    # nothing


def outlives_its_iteration(x):
    previous = np.empty(8)
    for i in range(len(x)):
        current = np.empty(8)
        current[i % 8] = x[i]
        x[i] = previous[i % 8]
        previous = current
    # given (float64[::1]) without hoist-checks
    # >>> ir after hoist-allocations: allocate
    # allocate
    # loop
    #   allocate


def cleared_each_time(x):
    for i in range(len(x)):
        scratch = np.zeros(8)
        scratch[i % 8] = x[i]
        x[i] = scratch[0]
    # given (float64[::1]) without hoist-checks
    # >>> ir after hoist-allocations: allocate store
    # allocate
    # loop
    #   loop
    #     store scratch
    #   loop cold
    #     store scratch
    #   store scratch
    #   store x


def three_large_ones(x):
    for i in range(len(x)):
        a, b, c = np.empty(9999), np.empty(9999), np.empty(9999)
        x[i] = a[i] + b[i] + c[i]
    # given (float64[::1]) without hoist-checks
    # >>> ir after hoist-allocations: allocate
    # allocate (2 times)
    # loop
    #   allocate


def large_and_perhaps_never_needed(x):
    for i in range(len(x)):
        if x[i] < 0:
            break
        x[i] = np.empty(9999)[i]
    # given (float64[::1]) without hoist-checks
    # >>> ir after hoist-allocations: allocate
    # loop
    #   allocate
