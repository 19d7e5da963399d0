"""A load that is the same in every iteration moves before its loop."""


def scaled(x, factor):
    total = 0.0
    for i in range(len(x)):
        total += x[i] * factor[0]
    return total
    # given (float64[::1], float64[::1])
    # >>> ir after hoist-loads: load
    # if
    #   loop cold
    #     load x
    #     load factor
    # else
    #   load factor
    #   loop
    #     load x


def scaled_in_place(x, factor):
    for i in range(len(x)):
        x[i] *= factor[0]
    # given (float64[::1], float64[::1])
    # >>> ir after hoist-loads: load
    # if
    #   loop cold
    #     load x
    #     load factor
    # else
    #   loop
    #     load x
    #     load factor


def after_a_check(x, factor):
    total = 0.0
    for i in range(len(x)):
        total += 1 / float(x[i])
        total += factor[0]
    return total
    # given (float64[::1], float64[::1])
    # >>> ir after hoist-loads: load
    # if
    #   loop cold
    #     load x
    #     load factor
    # else
    #   loop
    #     load x
    #     load factor


def until_told(flag, n):
    for i in range(n):
        if flag[0]:
            return i
    return n
    # given (int64[::1], int)
    # >>> ir after hoist-loads: load
    # if
    #   loop cold
    #     load flag
    # else
    #   loop
    #     load flag
