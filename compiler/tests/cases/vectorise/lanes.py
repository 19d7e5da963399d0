"""Each dtype fills the lanes of its width, and small integers stay in narrow ones."""

import numpy as np


def double(x):
    for i in range(len(x)):
        x[i] += x[i]
    # given (float64[::1])
    # >>> ir after vectorise
    # function double @0 (x.1: buffer, %1: i64, %2: i64, %3: i64, %4: i64) {
    #   %5: i64 = and %2, -8
    #   %6: bool = not_equal %5, 0
    #   %7: i64 = if @1 %6 {
    #     loop @2 i.1 in 0..%5 by 8 {
    #       %8: i64 = multiply i.1, 8
    #       %9: i64 = add %1, %8
    #       %10: f64x8 = load x.1, %9
    #       %11: f64x8 = add %10, %10
    #       store x.1, %9, %11
    #       jump @2
    #     }
    #     jump @1 %5
    #   } else {
    #     jump @1 0
    #   }
    #   loop @3 i.2 in %7..%2 cold {
    #     %12: i64 = multiply i.2, 8
    #     %13: i64 = add %1, %12
    #     %14: f64 = load x.1, %13
    #     %15: f64 = add %14, %14
    #     store x.1, %13, %15
    #     jump @3
    #   }
    #   jump @0
    # }


def scale_and_add(x, y):
    for i in range(len(x)):
        y[i] = 3 * x[i] + y[i]
    # given (uint8[::1], uint8[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 32 iterations at a time
    # >>> wasm: x16.add x8.add x4.add x2.add
    # i8x16.add
    # given (int16[::1], int16[::1])
    # >>> wasm: x16.add x8.add x4.add x2.add
    # i16x8.add
    # given (int32[::1], int32[::1])
    # >>> wasm: x16.add x8.add x4.add x2.add
    # i32x4.add
    # given (int64[::1], int64[::1])
    # >>> wasm: x16.add x8.add x4.add x2.add
    # i64x2.add
    # given (float32[::1], float32[::1])
    # >>> wasm: x16.add x8.add x4.add x2.add
    # f32x4.add
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(x)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time
    # >>> wasm: x16.add x8.add x4.add x2.add
    # f64x2.add


def clipped(x, y):
    for i in range(1, len(x) - 1):
        total = int(x[i - 1]) + 2 * int(x[i]) - int(x[i + 1])
        y[i] = min(abs(total) >> 2, 100) if total != 7 else int(x[i] < 3)
    # given (uint8[::1], uint8[::1])
    # >>> wasm: x16.add x8.add x4.add x2.add
    # i16x8.add
    # given (int8[::1], int8[::1])
    # >>> wasm: x16.add x8.add x4.add x2.add
    # i16x8.add
    # given (int16[::1], int16[::1])
    # >>> wasm: x16.add x8.add x4.add x2.add
    # i32x4.add
    # given (uint16[::1], uint16[::1])
    # >>> wasm: x16.add x8.add x4.add x2.add
    # i32x4.add
    # given (uint32[::1], uint32[::1])
    # >>> wasm: x16.add x8.add x4.add x2.add
    # i64x2.add


def just_one_group(x):
    for i in range(8):
        x[i] += 1
    # given (float64[::1])
    # >>> remarks
    # for i in range(8):
    #   unrolled completely


def many_loads(x, y):
    for i in range(len(y)):
        y[i] = x[i] + x[i + 1] + x[i + 2] + x[i + 3] + x[i + 4]
    # given (float64[::1], float64[::1])
    # >>> remarks
    # for i in range(len(y)):
    #   indices checked once, before the loop
    #   vectorised, 4 iterations at a time


def strided(x, y):
    for i in range(len(y)):
        y[i] = np.sqrt(x[i]) / (x[i] + 1)
    # given (float64[:], float64[::1])
    # >>> remarks
    # for i in range(len(y)):
    #   indices checked once, before the loop
    #   vectorised, 8 iterations at a time, with some elements handled one by one
