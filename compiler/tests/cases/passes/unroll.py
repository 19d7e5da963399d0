"""A loop of a few known iterations is written out."""

import kernbox as kb


def four(x):
    for _ in range(4):
        x = x * x
    return x
    # given (float)
    # >>> ir after unroll
    # function four @0 (%1: i64) {
    #   x.1: f64 = block @1 {
    #     x.2: f64 = bitcast %1
    #     x.3: f64 = multiply x.2, x.2
    #     x.4: f64 = multiply x.3, x.3
    #     x.5: f64 = multiply x.4, x.4
    #     x.6: f64 = multiply x.5, x.5
    #     jump @1 x.6
    #   }
    #   %2: i64 = bitcast x.1
    #   jump @0 %2
    # }
    # >>> remarks
    # for _ in range(4):
    #   unrolled completely


def nine(x):
    for _ in range(9):
        x = x * x
    return x
    # given (float)
    # >>> ir after unroll: multiply
    # loop
    #   multiply


@kb.njit(parallel=True)
def meant_for_threads(a):
    for i in kb.prange(2):
        a[i] = 0.0
    # given (float64[::1])
    # >>> ir after unroll: store
    # loop
    #   store a


def from_a_python_int(c):
    z = 0
    while z < 100:
        z = z * z + c
    return z
    # given (float64)
    # >>> ir: loop select multiply
    # loop
    #   multiply
