"""What an iteration stores goes to the next one in a register."""


def doubling(y):
    for i in range(1, len(y)):
        y[i] = y[i - 1] * 2
    # given (float64[::1]) without hoist-checks
    # >>> ir after carry-stores: load store
    # if
    #   load y
    # loop
    #   store y


def through_memory(x, y):
    for i in range(1, len(x)):
        y[i] = 0.5 * y[i - 1] + x[i]
    # given (float64[::1], float64[::1])
    # >>> ir after carry-stores: load store
    # if
    #   loop cold
    #     load y
    #     load x
    #     store y
    # else
    #   if
    #     load y
    #   loop
    #     load x
    #     store y


def into_one_element(x, y):
    for i in range(len(x)):
        y[5] += x[i]
    # given (float64[::1], float64[::1])
    # >>> ir after carry-stores: load store
    # if
    #   loop cold
    #     load y
    #     load x
    #     store y
    # else
    #   if
    #     load y
    #   loop
    #     load x
    #     store y
