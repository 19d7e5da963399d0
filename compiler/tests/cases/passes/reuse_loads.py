"""A load gives what was last loaded from its place or stored there."""


def twice(a, i):
    return a[i] * a[i]
    # given (float64[::1], int)
    # >>> ir after reuse-loads: load
    # load a


def after_its_store(a, i, x):
    a[i] = x
    return a[i]
    # given (float64[::1], int, float)
    # >>> ir after reuse-loads: load store
    # store a


def across_another_store(a, b, i, j):
    before = a[i]
    b[j] = 1.0
    return before + a[i]
    # given (float64[::1], float64[::1], int, int)
    # >>> ir after reuse-loads: load store
    # load a
    # store b
    # load a
