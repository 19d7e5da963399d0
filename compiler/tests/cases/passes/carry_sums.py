"""What a backward loop adds to memory waits in registers."""

import kernbox as kb


def neighbours(x):
    def energy(u):
        total = 0.0
        for i in range(1, len(u) - 1):
            total += u[i - 1] * u[i] * u[i + 1] * u[0]
        return total

    return kb.grad(energy)(x)
    # given (float64[::1])
    # >>> remarks
    # for i in range(1, len(u) - 1):
    #   indices checked once, before the loop
    #   vectorised, 4 iterations at a time, keeping the order of what it accumulates
    # return kb.grad(energy)(x)
    #   unrolled completely
    #   vectorised, 8 iterations at a time


def scattered(x, picks):
    def energy(u):
        total = 0.0
        for i in range(len(picks)):
            total += u[picks[i]] ** 2
        return total

    return kb.grad(energy)(x)
    # given (float64[::1], int64[::1])
    # >>> remarks
    # for i in range(len(picks)):
    #   not vectorised: its elements must be handled one by one
    #   unrolled, 8 iterations at a time
    #   not vectorised: `u[picks[i]]` in one iteration may be the same element as `u[picks[i]]` in another
    #   unrolled, 4 iterations at a time
    # return kb.grad(energy)(x)
    #   unrolled completely
    #   vectorised, 8 iterations at a time
