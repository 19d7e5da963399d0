"""Known branches and checks go, and so does dead code."""

import numpy as np


def cheap_choice(x, y):
    if x < y:
        x = x + y
    return x
    # given (float, float)
    # >>> ir after simplify
    # function cheap_choice @0 (%1: i64, %2: i64) {
    #   x.1: f64 = bitcast %1
    #   y.1: f64 = bitcast %2
    #   %3: bool = less x.1, y.1
    #   x.2: f64 = add x.1, y.1
    #   x.3: f64 = select %3, x.2, x.1
    #   %4: i64 = bitcast x.3
    #   jump @0 %4
    # }


def costly_choice(x, y):
    if x < y:
        x = np.sqrt(x)
    return x
    # given (float64, float64)
    # >>> ir after simplify: sqrt
    # if
    #   sqrt


def tested_twice(a, n):
    if n > 0:
        if n > 0:
            a[0] = 1.0
        else:
            a[1] = 2.0
    # given (float64[::1], int)
    # >>> ir after simplify: store
    # if
    #   store a


def within_its_length(a):
    for i in range(len(a)):
        a[i] = 0.0
    # given (float64[::1])
    # >>> ir after simplify: index store
    # loop
    #   store a


def never_read(a):
    unused = np.zeros(3)
    unused[0] = a[0]
    # given (float64[::1])
    # >>> ir after simplify: allocate load store index
    # index


def just_beyond_either_end(a):
    for i in range(len(a)):
        a[i] = a[i - 1] + a[i + 1]
    # given (float64[::1])
    # >>> ir after simplify: index
    # loop
    #   index (2 times)


def one_of_two(a, m, n):
    if (m > 0) | (n > 0):
        if m > 0:
            a[0] = 1.0
    # given (float64[::1], int, int)
    # >>> ir after simplify: store
    # if
    #   if
    #     store a


def counting_none_or_more(start, end):
    count = np.int64(0)
    for _ in range(start, end):
        count += 2
    return count
    # given (int, int)
    # >>> ir after simplify: maximum
    # maximum
