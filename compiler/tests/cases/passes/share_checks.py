"""Neighbouring accesses get one address, and so one of Wasm's bounds checks."""


def differences(x):
    total = 0.0
    for i in range(len(x) - 3):
        total += x[i + 1] * x[i + 3]
    return total
    # given (float64[::1]) without vectorise
    # >>> ir: within load
    # loop
    #   within
    #   load x
    #   within
    #   load x


def on_both_sides_of_an_exit(x):
    total = 0.0
    for i in range(len(x) - 2):
        if x[i] < x[i + 1]:
            break
        total += x[i + 2]
    return total
    # given (float64[::1]) without vectorise
    # >>> ir: within load
    # loop
    #   within
    #   load x
    #   within
    #   load x (2 times)


def too_far_apart(x, y):
    for i in range(len(x) - 5000):
        y[i] = x[i] + x[i + 5000] + y[i] + y[i + 1]
    # given (float64[::1], float64[::1]) without vectorise carry-stores
    # >>> ir: within
    # else
    #   loop
    #     within (2 times)
