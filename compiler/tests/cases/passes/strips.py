"""A math function goes to the runtime if its operands can be computed ahead."""

import numpy as np


def nested(x):
    for i in range(len(x)):
        x[i] = np.log1p(np.exp(x[i]))
    # given (float64[::1])
    # >>> ir after strips: math call
    # if
    #   loop cold
    #     call exp
    #     call log1p
    # else
    #   loop
    #     math
    #     if
    #       loop cold
    #         if
    #           call exp
    #     math
    #     if
    #       loop cold
    #         if
    #           call log1p
    # function exp
    #   if
    #     call exp_times_two_to
    # function log1p
    #   if
    #     call _logarithm_extreme
    # >>> remarks
    # for i in range(len(x)):
    #   its math functions run at the processor's full width
    #   vectorised, 8 iterations at a time


def from_the_last_iteration(x):
    for i in range(1, len(x)):
        x[i] = np.exp(x[i - 1])
    # given (float64[::1])
    # >>> ir: call
    # loop
    #   call exp
    # function exp
    #   if
    #     call exp_times_two_to


def with_an_early_end(x):
    for i in range(len(x)):
        if np.exp(x[i]) > 2:
            return i
    return -1
    # given (float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   vectorised, 8 iterations at a time


def of_one_angle(x, y):
    for i in range(len(x)):
        y[i] = np.sin(x[i]) + np.cos(x[i])
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 4 iterations at a time
