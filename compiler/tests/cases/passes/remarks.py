"""A line of many loops gets one remark, about those that matter."""


def column_sums(a):
    return a.sum(0)
    # given (float64[:, ::1])
    # >>> remarks
    # return a.sum(0)
    #   vectorised, 8 iterations at a time
    #   vectorised, 8 iterations at a time, around its inner loops
    #   runs on the vectors of the loop around it


def two_alike(x, y):
    return x + 1, y + 1
    # given (float64[::1], float64[::1])
    # >>> remarks
    # return x + 1, y + 1
    #   vectorised, 8 iterations at a time
