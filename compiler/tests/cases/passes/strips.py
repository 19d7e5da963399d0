"""A math function goes to the runtime if its operands can be computed ahead."""

import numpy as np


def nested(x):
    for i in range(len(x)):
        x[i] = np.log1p(np.exp(x[i]))
    # given (float64[::1])
    # >>> ir after strips: math call
    # >>> remarks


def from_the_last_iteration(x):
    for i in range(1, len(x)):
        x[i] = np.exp(x[i - 1])
    # given (float64[::1])
    # >>> ir: call


def with_an_early_end(x):
    for i in range(len(x)):
        if np.exp(x[i]) > 2:
            return i
    return -1
    # given (float64[::1])
    # >>> remarks


def of_one_angle(x, y):
    for i in range(len(x)):
        y[i] = np.sin(x[i]) + np.cos(x[i])
    # given (float64[::1], float64[::1])
    # >>> remarks
