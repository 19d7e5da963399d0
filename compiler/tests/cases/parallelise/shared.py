"""Loops whose iterations cannot collide."""

import numpy as np

import kernbox as kb


@kb.njit(parallel=True)
def squares(x, y):
    for i in kb.prange(len(x)):
        y[i] = x[i] * x[i]
    # given (float64[::1], float64[::1]) without vectorise
    # >>> remarks
    # for i in kb.prange(len(x)):
    #   runs in parallel, unless its arrays overlap
    #   indices checked once, before the loop
    # >>> ir after parallelise: not_equal parallel call
    # not_equal
    # if
    #   parallel
    # else
    #   call parallel_loop_1
    # function task
    #   if
    #     call parallel_loop_1
    # given (float64[::1], float64[::1]) resident
    # >>> remarks
    # for i in kb.prange(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


@kb.njit(parallel=True)
def rows(a):
    for i in kb.prange(a.shape[0]):
        for j in range(a.shape[1]):
            a[i, j] += 1
    # given (float64[:, ::1]) without vectorise
    # >>> remarks
    # for i in kb.prange(a.shape[0]):
    #   runs in parallel, unless its arrays overlap


@kb.njit(parallel=True)
def count(x):
    found = 0
    for i in kb.prange(len(x)):
        found += int(x[i])
    return found
    # given (int32[::1]) without vectorise
    # >>> ir after parallelise: add_overflows
    # if
    #   loop cold
    #     add_overflows
    # function parallel_loop_1
    #   loop
    #     add_overflows
    # >>> remarks
    # for i in kb.prange(len(x)):
    #   runs in parallel


@kb.njit(parallel=True)
def from_anywhere(x, start):
    for i in kb.prange(start, len(x)):
        x[i] += 1
    # given (float64[::1], int) without vectorise hoist-checks
    # >>> remarks
    # for i in kb.prange(start, len(x)):
    #   runs in parallel, unless its arrays overlap


@kb.njit(parallel=True)
def worth_sharing_or_not(x):
    few = np.ones(1024) * x
    many = np.ones(1025) * x
    return few, many
    # given (float) without vectorise fuse
    # >>> remarks
    # many = np.ones(1025) * x
    #   runs in parallel
