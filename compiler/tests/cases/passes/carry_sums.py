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


def scattered(x, picks):
    def energy(u):
        total = 0.0
        for i in range(len(picks)):
            total += u[picks[i]] ** 2
        return total

    return kb.grad(energy)(x)
    # given (float64[::1], int64[::1])
    # >>> remarks
