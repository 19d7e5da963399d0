"""Tests for overflow are spelled with operations that Wasm has."""


def scaled_and_moved(n):
    return 3 * n + 2
    # given (int)
    # >>> ir after expand-overflow
    # function scaled_and_moved @0 (n.1: i64) {
    #   %1: i64 = add n.1, -6148914691236517206
    #   %2: bool = less -3074457345618258605, %1
    #   %3: bool = rarely %2
    #   %4: bool = not %3
    #   check %4
    #   %5: i64 = multiply n.1, 3
    #   %6: i64 = add %5, 2
    #   jump @0 %6
    # }


def sum_of_two(a, b):
    return a + b
    # given (int, int)
    # >>> ir after expand-overflow
    # function sum_of_two @0 (a.1: i64, b.1: i64) {
    #   %1: i64 = add a.1, b.1
    #   %2: i64 = xor a.1, %1
    #   %3: i64 = xor b.1, %1
    #   %4: i64 = and %2, %3
    #   %5: bool = less %4, 0
    #   %6: bool = rarely %5
    #   %7: bool = not %6
    #   check %7
    #   jump @0 %1
    # }
