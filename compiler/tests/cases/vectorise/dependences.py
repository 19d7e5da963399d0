"""Iterations run at once only if they do not meet in memory."""


def running_total(x, y):
    for i in range(1, len(x)):
        y[i] = y[i - 1] + x[i]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(1, len(x)):
    #   indices checked once, before the loop
    #   not vectorised: `y[i - 1]` in one iteration may be the same element as `y[i]` in another


def backward(x, y):
    for i in range(len(x) - 1, 2, -1):
        y[i] = y[i - 3] + x[i]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x) - 1, 2, -1):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def by_own_element(x, y):
    for i in range(len(y)):
        y[i] = y[i] * 0.5 + y[70]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(y)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def binned(x, y):
    for value in x:
        k = int(value * 7 + 40)
        if 0 <= k < 80:
            y[k] += 1
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for value in x:
    #   partly vectorised, 4 iterations at a time, with the rest of each run in turn: `y[k]` in one iteration may be the same element as `y[k]` in another
