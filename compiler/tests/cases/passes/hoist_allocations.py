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
