"""An element is computed where it is read, unless its inputs change first."""

import numpy as np


def product(x, y):
    return x * y + 1
    # given (float64[::1], float64[::1])
    # >>> ir before fuse: map
    # map (2 times)
    # >>> ir after fuse: map load
    # map
    #   load x
    #   load y


def into_a_slice(x, y):
    y[1:-1] = x[:-2] + x[2:] - 2 * x[1:-1]
    # given (float64[::1], float64[::1])
    # >>> ir after fuse: map store
    # if
    #   map
    #   loop cold
    #     store y
    # else
    #   loop
    #     store y


def source_changes_before_use(x, y):
    doubled = 2 * x
    x[:] = y
    return doubled + x
    # given (float64[::1], float64[::1])
    # >>> ir after fuse: map
    # map (2 times)


def relaxed(a, b):
    for _ in range(3):
        a[1:-1] = b[2:] + b[:-2]
        a, b = b, a
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for _ in range(3):
    #   not vectorised: the loops within it are vectorised instead
    # a[1:-1] = b[2:] + b[:-2]
    #   vectorised, 8 iterations at a time
    #   fused into the loop that reads it, with no temporary array


def may_raise(k, exponents):
    return k**exponents + 1
    # given (int64[::1], int64[::1])
    # >>> ir after fuse: map
    # map (2 times)


def costly_and_read_twice(x):
    grown = np.exp(x)
    return grown[1:] - grown[:-1]
    # given (float64[::1])
    # >>> ir after fuse: map
    # map (2 times)


def repeated_for_each_row(a, row):
    return a * np.exp(row)
    # given (float64[:, ::1], float64[::1])
    # >>> ir after fuse: map
    # map (2 times)


def shifted_onto_itself(x):
    x[1:] = x[:-1] * 2
    # given (float64[::1])
    # >>> ir after fuse: map store
    # map
    # loop
    #   store x


def read_only_where_the_reader_runs(x, y):
    # Nothing has checked the reader's indices, so the load from `x` must not leave the inner loop.
    return (x[:, None] * y).max()
    # given (float64[::1], float64[::1]) without collapse
    # >>> ir after hoist-loads: load
    # loop
    #   loop
    #     load x
    #     load y
