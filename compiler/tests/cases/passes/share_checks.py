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
