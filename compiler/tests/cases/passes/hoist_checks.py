"""A loop gets a version without checks, and a guard that picks it."""

import numpy as np


def shifted_fill(y, n):
    for i in range(n):
        y[i + 1] = 0.0
    # given (float64[::1], int)
    # >>> ir after hoist-checks
    # function shifted_fill @0 (y.1: buffer, %1: i64, %2: i64, %3: i64, %4: i64, n.1: i64) {
    #   %5: i64 = add n.1, -1
    #   %6: u64 = convert %5
    #   %7: bool = less %6, 17592186044416
    #   %8: u64 = convert %2
    #   %9: bool = less 1, %8
    #   %10: bool = and %7, %9
    #   %11: u64 = convert n.1
    #   %12: bool = less %11, %8
    #   %13: bool = and %10, %12
    #   %14: bool = not %13
    #   %15: bool = rarely %14
    #   if @1 %15 {
    #     loop @2 i.1 in 0..n.1 cold {
    #       %16: i64 = add i.1, 1
    #       %17: i64 = index %16, %2
    #       %18: i64 = multiply %17, 8
    #       %19: i64 = add %1, %18
    #       store y.1, %19, 0.0
    #       jump @2
    #     }
    #     jump @1
    #   } else {
    #     loop @3 i.2 in 0..n.1 {
    #       %20: i64 = multiply i.2, 8
    #       %21: i64 = add %1, %20
    #       %22: i64 = add %21, 8
    #       store y.1, %22, 0.0
    #       jump @3
    #     }
    #     jump @1
    #   }
    #   jump @0
    # }


def three_point_stencil(x, y):
    for i in range(1, len(x) - 1):
        y[i] = x[i - 1] - 2 * x[i] + x[i + 1]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(1, len(x) - 1):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def under_two_tests_of_data(x, y):
    for i in range(1, len(x)):
        if (x[i] > 0 and x[i - 1] > 0) or x[i - 1] < -1:
            y[i] = y[i - 1] + x[i]
    # given (float64[::1], float64[::1]) without vectorise
    # >>> remarks
    # for i in range(1, len(x)):
    #   indices checked once, before the loop


def under_a_test_of_data_and_one_of_the_index(x, y):
    for i in range(100):
        if x[i] > 0 and i < len(y):
            y[i] = x[i]
    # given (float64[::1], float64[::1]) without vectorise
    # >>> remarks
    # for i in range(100):
    #   some indices checked once, before the loop


def around(x, y):
    n = len(x)
    for i in range(n):
        y[i] = x[(i - 1) % n] + x[(i + 2) % n] + x[(i + n - 1) % n]
    # given (float64[::1], float64[::1]) without cut-edges
    # >>> ir after hoist-checks: remainder store
    # if
    #   loop cold
    #     remainder (3 times)
    #     store y
    # else
    #   loop
    #     store y


def by_unsigned_index(a, b, k):
    for i in range(len(b)):
        b[np.uint64(i)] = a[np.uint64(np.int64(i + k))] * 2
    # given (float64[::1], float64[::1], int)
    # >>> remarks
    # for i in range(len(b)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def length_that_changes(x, y):
    for i in range(len(y)):
        y[i] = x[i:][0]
    # given (float64[::1], float64[::1]) without cut-edges
    # >>> ir after hoist-checks: index store
    # loop
    #   index
    #   store y


def step_that_could_overflow(x, y, step):
    for i in range(len(y)):
        y[i] = x[i * np.int64(step)]
    # given (float64[::1], float64[::1], int)
    # >>> ir after hoist-checks: absolute index
    # absolute
    # if
    #   loop cold
    #     index


def growing_total(x):
    total = 0
    for value in x:
        total += int(value)
    return total
    # given (int32[::1])
    # >>> ir after hoist-checks: add_overflows multiply
    # multiply
    # if
    #   loop cold
    #     multiply
    #     add_overflows
    # else
    #   loop
    #     multiply


def tripled(n):
    total = 1
    for _ in range(n):
        total *= 3
    return total
    # given (int)
    # >>> ir after hoist-checks: multiply_overflows
    # loop
    #   multiply_overflows


def fibonacci_like(n):
    total = 1
    for i in range(n):
        total += total + i
    return total
    # given (int)
    # >>> ir after hoist-checks: add_overflows
    # loop
    #   add_overflows (2 times)


def large_once_it_has_lost_its_sign(x, start):
    for i in range(len(x)):
        unsigned = int(np.uint32(np.int64(start) - i))
        x[i] = unsigned * unsigned
    # given (int64[::1], int)
    # >>> ir after hoist-checks: check
    # loop
    #   check


def under_a_switch(x, log, is_logging):
    for i in range(len(x)):
        if is_logging:
            log[i] = x[i]
    # given (float64[::1], float64[::1], bool)
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time


def after_a_first_iteration(x, y):
    for i in range(len(x)):
        x[i] = 0.0 if i == 0 else y[i] - y[i - 1]
    # given (float64[::1], float64[::1]) without cut-edges
    # >>> remarks
    # for i in range(len(x)):
    #   some indices checked once, before the loop
    #   vectorised, 8 iterations at a time
