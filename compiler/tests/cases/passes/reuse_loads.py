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


def across_a_store_beside_it(a):
    for i in range(len(a) - 1):
        following = a[i + 1]
        a[i] = 0.0
        a[i] = following * a[i + 1]
    # given (float64[::1])
    # >>> ir after reuse-loads: load store
    # loop
    #   load a
    #   store a (2 times)


def across_a_store_anywhere(a):
    for i in range(len(a) - 1):
        for j in range(len(a)):
            following = a[i + 1]
            a[j] = 0.0
            a[j] = following * a[i + 1]
    # given (float64[::1])
    # >>> ir after reuse-loads: load store
    # loop
    #   loop
    #     load a
    #     store a
    #     load a
    #     store a


def waiting(flag):
    first = flag[0]
    while flag[0] == first:
        pass
    # given (int64[::1])
    # >>> ir after reuse-loads: load
    # load flag
    # loop
    #   load flag


def fill(a, n):
    """Its first level is inlined, and stores nothing."""
    if n:
        return fill(a, n - 1)
    a[0] = 1.0
    return 0


def across_a_call(a):
    before = a[0]
    fill(a, 5)
    return before + a[0]
    # given (float64[::1])
    # >>> ir after reuse-loads: load
    # load a (2 times)
