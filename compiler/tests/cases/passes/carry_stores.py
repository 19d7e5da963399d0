"""What an iteration stores goes to the next one in a register."""


def doubling(y):
    for i in range(1, len(y)):
        y[i] = y[i - 1] * 2
    # given (float64[::1]) without hoist-checks
    # >>> ir after carry-stores
    # function doubling @0 (y.1: buffer, %1: i64, %2: i64, %3: i64, %4: i64) {
    #   %5: bool = less 1, %2
    #   %6: f64 = if @1 %5 {
    #     %7: f64 = load y.1, %1
    #     jump @1 %7
    #   } else {
    #     jump @1 0.0
    #   }
    #   %8: f64 = loop @2 i.1 in 1..%2 (%9: f64) from (%6) {
    #     %10: i64 = multiply i.1, 8
    #     %11: i64 = add %1, %10
    #     %12: f64 = multiply %9, 2.0
    #     store y.1, %11, %12
    #     jump @2 %12
    #   }
    #   jump @0
    # }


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


def two_steps_back(y):
    for i in range(2, len(y)):
        y[i] = y[i - 2] * 2
    # given (float64[::1]) without vectorise hoist-checks
    # >>> ir after carry-stores: load
    # loop
    #   load y
