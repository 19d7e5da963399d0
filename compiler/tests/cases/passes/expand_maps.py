"""A map that is left becomes an allocation and a nest of loops."""


def negated(a):
    return -a
    # given (float64[::1])
    # >>> ir after expand-maps
    # function negated @0 (a.1: buffer, %1: i64, %2: i64, %3: i64, %4: i64) {
    #   %5: f64 = convert %2
    #   %6: f64 = multiply %5, 8.0
    #   %7: bool = less %6, 9.223372036854776e18
    #   %8: i64 = multiply %2, 8
    #   %9: i64 = select %7, %8, 9223372036854775807
    #   %10: buffer = allocate %9, 0
    #   loop @1 %11 in 0..%2 {
    #     %12: i64 = multiply %11, 8
    #     %13: i64 = add %1, %12
    #     %14: f64 = load a.1, %13
    #     %15: f64 = negate %14
    #     store %10, %12, %15
    #     jump @1
    #   }
    #   jump @0 %10, 0, %2, 8, 1
    # }
    # given (float64[:, ::1])
    # >>> ir after expand-maps: map allocate store
    # allocate
    # loop
    #   loop
    #     store
