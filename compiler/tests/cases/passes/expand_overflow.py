"""Tests for overflow are spelled with operations that Wasm has."""


def successor(n):
    return n + 1
    # given (int)
    # >>> ir after expand-overflow
    # function successor @0 (n.1: i64) {
    #   %1: bool = less_equal n.1, 9223372036854775806
    #   check %1
    #   %2: i64 = add n.1, 1
    #   jump @0 %2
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
    #   %5: bool = less_equal 0, %4
    #   check %5
    #   jump @0 %1
    # }
