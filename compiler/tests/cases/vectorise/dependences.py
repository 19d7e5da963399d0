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


def a_group_apart(y):
    for i in range(len(y) - 8):
        y[i + 8] = y[i] * 2
    # given (float64[::1])
    # >>> remarks
    # for i in range(len(y) - 8):
    #   vectorised, 8 iterations at a time


def almost_a_group_apart(y):
    for i in range(len(y) - 7):
        y[i + 7] = y[i] * 2
    # given (float64[::1])
    # >>> remarks
    # for i in range(len(y) - 7):
    #   not vectorised: `y[i]` in one iteration may be the same element as `y[i + 7]` in another


def overwrites_the_next(x):
    for i in range(len(x) - 1):
        x[i] = 1.0
        x[i + 1] = 2.0
    # given (float64[::1])
    # >>> remarks
    # for i in range(len(x) - 1):
    #   not vectorised: `x[i]` in one iteration may be the same element as `x[i + 1]` in another


def reads_what_it_may_have_stored(x, y):
    for i in range(len(x)):
        x[i] = 1.0
        y[i] = 2.0
        x[i] += y[i]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   not vectorised: `x[i]` in one iteration may be the same element as `x[i]` in another


def unless_they_overlap(x, y):
    for i in range(min(len(x), len(y))):
        y[i] = x[i]
    # given (float64[::1], float64[::1])
    # >>> ir after vectorise: not_equal
    # if
    #   not_equal
    # not_equal
