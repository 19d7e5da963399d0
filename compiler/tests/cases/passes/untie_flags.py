"""A flag that records a change of a variable becomes a reduction of its own."""


def greatest(a):
    best = 0
    for x in a:
        if x > best:
            best = x
    return best
    # given (int32[::1])
    # >>> remarks
    # for x in a:
    #   vectorised, 16 iterations at a time


def greatest_while_tied(a):
    best = 0
    for x in a:
        if x > best:
            best = x
    return best
    # given (int32[::1]) without untie-flags
    # >>> remarks
    # for x in a:
    #   not vectorised: each iteration needs `x` from the one before
    #   unrolled, 4 iterations at a time


def passed_by_another(a, b):
    best, is_passed = a[0], False
    for i in range(len(a)):
        is_passed |= bool(b[i] > best)
        best = max(best, a[i])
    return best, is_passed
    # given (int32[::1], int32[::1])
    # >>> remarks
    # for i in range(len(a)):
    #   indices checked once, before the loop
    #   vectorised, 16 iterations at a time, keeping the order of what it accumulates
