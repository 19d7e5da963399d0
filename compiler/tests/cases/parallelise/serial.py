"""Loops that stay on one thread, and the reason that each is given."""

import kernbox as kb


@kb.njit(parallel=True)
def doubled_by_key(x, counts):
    for i in kb.prange(len(x)):
        counts[x[i]] *= 2
    # given (int64[::1], int64[::1]) without vectorise
    # >>> remarks
    # for i in kb.prange(len(x)):
    #   not run in parallel: `counts[x[i]]` in one iteration may be the same element as `counts[x[i]]` in another


@kb.njit(parallel=True)
def carried(x):
    level = 0.0
    for i in kb.prange(len(x)):
        level = level / 2 + x[i]
    return level
    # given (float64[::1]) without vectorise
    # >>> remarks
    # for i in kb.prange(len(x)):
    #   not run in parallel: each iteration needs `level` from the one before


@kb.njit(parallel=True)
def search(x):
    for i in kb.prange(len(x)):
        if x[i] == 999:
            return i
    return -1
    # given (int64[::1]) without vectorise
    # >>> remarks
    # for i in kb.prange(len(x)):
    #   not run in parallel: it can be left early, by `break`, `return` or a caught exception


@kb.njit(parallel=True)
def collect(x):
    found = []
    for i in kb.prange(len(x)):
        found.append(x[i])
    return found
    # given (int64[::1]) without vectorise
    # >>> remarks
    # for i in kb.prange(len(x)):
    #   not run in parallel: it adds to a list, dict or set that all iterations share


@kb.njit(parallel=True)
def false_promise(rows, total):
    for i in kb.prange(len(rows), independent=True):
        total[0] = total[0] / 2 + rows[i]
    # given (float64[::1], float64[::1]) without vectorise hoist-checks
    # >>> remarks
    # for i in kb.prange(len(rows), independent=True):
    #   not run in parallel: every iteration updates the same elements, in `total[0]`


def fill(a, n):
    """Its first level is inlined, and stores nothing."""
    if n:
        return fill(a, n - 1)
    a[0] = 1.0
    return 0


@kb.njit(parallel=True)
def stores_in_a_callee(a):
    for _ in kb.prange(len(a)):
        fill(a, 5)
    # given (float64[::1]) without vectorise hoist-checks
    # >>> remarks
    # for _ in kb.prange(len(a)):
    #   not run in parallel: `a[0]` in one iteration may be the same element as `a[0]` in another


@kb.njit(parallel=True)
def through_a_list(a, b):
    arrays = [a, b]
    for i in kb.prange(len(a)):
        arrays[i % 2][0] += 1
    # given (float64[::1], float64[::1]) without vectorise hoist-checks unroll
    # >>> remarks
    # for i in kb.prange(len(a)):
    #   not run in parallel: `arrays[i % 2]` in one iteration may be the same element as `arrays[i % 2][0]` in another
