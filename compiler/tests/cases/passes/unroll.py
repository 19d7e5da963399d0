"""A loop of a few known iterations is written out."""


def three(x):
    for _ in range(3):
        x = x * x
    return x
    # given (float)
    # >>> ir after unroll
    # function three @0 (%1: i64) {
    #   x.1: f64 = block @1 {
    #     x.2: f64 = bitcast %1
    #     x.3: f64 = multiply x.2, x.2
    #     x.4: f64 = multiply x.3, x.3
    #     x.5: f64 = multiply x.4, x.4
    #     jump @1 x.5
    #   }
    #   %2: i64 = bitcast x.1
    #   jump @0 %2
    # }
    # >>> remarks
    # for _ in range(3):
    #   unrolled completely


def nine(x):
    for _ in range(9):
        x = x * x
    return x
    # given (float)
    # >>> ir after unroll: multiply
    # loop
    #   multiply
