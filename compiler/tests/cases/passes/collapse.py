"""The innermost loop of a nest runs through all the rows, if they adjoin."""


def clear(a):
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            a[i, j] = 0.0
    # given (float64[:, ::1])
    # >>> ir after collapse
    # function clear @0 (a.1: buffer, %1: i64, %2: i64, %3: i64, %4: i64, %5: i64, %6: i64) {
    #   %7: i64 = minimum %2, 1
    #   %8: i64 = multiply %3, %2
    #   %9: i64 = multiply %3, 8
    #   loop @1 i.1 in 0..%7 {
    #     %10: i64 = multiply i.1, %9
    #     %11: i64 = add %1, %10
    #     loop @2 j.1 in 0..%8 {
    #       %12: i64 = multiply j.1, 8
    #       %13: i64 = add %11, %12
    #       store a.1, %13, 0.0
    #       jump @2
    #     }
    #     jump @1
    #   }
    #   jump @0
    # }


def numbered(a):
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            a[i, j] = j
    # given (float64[:, ::1])
    # >>> ir after collapse: multiply
    # multiply
    # loop
    #   multiply
    #   loop
    #     multiply


def first_negative(a):
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            if a[i, j] < 0:
                return True
    return False
    # given (float64[:, ::1])
    # >>> ir after collapse: multiply
    # multiply
    # loop
    #   multiply
    #   loop
    #     multiply


def perhaps_whole_rows(a, width):
    for i in range(a.shape[0]):
        for j in range(width):
            a[i, j] = 0.0
    # given (float64[:, ::1], int)
    # >>> ir after collapse: equal
    # else
    #   equal
