"""A map that is left becomes an allocation and a nest of loops."""


def negated(a):
    return -a
    # given (complex128[::1, :])
    # >>> ir after expand-maps
    # function negated @0 (a.1: buffer, %1: i64, %2: i64, %3: i64, %4: i64, %5: i64, %6: i64) {
    #   %7: f64 = convert %2
    #   %8: f64 = multiply %7, 16.0
    #   %9: f64 = convert %3
    #   %10: f64 = multiply %8, %9
    #   %11: bool = less %10, 9.223372036854776e18
    #   %12: i64 = multiply %2, 16
    #   %13: i64 = multiply %12, %3
    #   %14: i64 = select %11, %13, 9223372036854775807
    #   %15: buffer = allocate %14, 0
    #   loop @1 %16 in 0..%3 {
    #     %17: i64 = multiply %16, %12
    #     loop @2 %18 in 0..%2 {
    #       %19: i64 = multiply %18, 16
    #       %20: i64 = add %1, %19
    #       %21: i64 = add %20, %17
    #       %22: f64 = load a.1, %21
    #       %23: i64 = add %21, 8
    #       %24: f64 = load a.1, %23
    #       %25: i64 = add %17, %19
    #       %26: f64 = negate %22
    #       store %15, %25, %26
    #       %27: i64 = add %25, 8
    #       %28: f64 = negate %24
    #       store %15, %27, %28
    #       jump @2
    #     }
    #     jump @1
    #   }
    #   jump @0 %15, 0, %2, %3, 16, %12, 281474976710657
    # }
    # given (float64[:, ::1])
    # >>> ir after expand-maps: map allocate store
    # allocate
    # loop
    #   loop
    #     store


def only_if_they_overlap(x, y):
    y[:] = x[::-1] * 2
    # given (float64[::1], float64[::1])
    # >>> ir after expand-maps: store
    # if
    #   loop cold
    #     store
    #   loop cold
    #     store y
    # else
    #   loop
    #     store y
