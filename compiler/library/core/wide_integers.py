"""Python ints of up to 128 bits, for `a * b % m`, `a * b // c` and `a * b >> k` where the product passes 64.

The compiler gives a tree: `(symbol, left, right)`, or `(number, spills)` for an operand. Its value is a tuple
`(is_negative, high, low, is_lost)`, with the magnitude in two uint64. A number is lost if it needs more bits.
"""

import numpy as np

from ..elementary.integers import magnitude
from ..primitives import (
    Scalar,
    Value,
    cast,
    fabs,
    implements,
    kernel_math,
    leading_zeros,
    quotient,
    remainder,
    select,
)

HALF = 0xFFFFFFFF


def full_product(a: Scalar, b: Scalar) -> tuple[Scalar, Scalar]:
    """The high and the low word of the product of two uint64."""
    across = (a >> 32) * (b & HALF) + ((a & HALF) * (b & HALF) >> 32)
    middle = (a & HALF) * (b >> 32) + (across & HALF)
    return (a >> 32) * (b >> 32) + (across >> 32) + (middle >> 32), a * b


def next_digit(top: Scalar, digit: Scalar, divisor: Scalar) -> tuple[Scalar, Scalar]:
    """A step of long division in base 2**32, by a divisor whose top bit is set. The guess is at most 2 too large."""
    guess = quotient(top, divisor >> 32)
    owed, left = guess * (divisor & HALF), (top - guess * (divisor >> 32)) << 32 | digit
    guess -= cast(owed > left, np.uint64) + cast((owed > left) & (owed - left > divisor), np.uint64)
    return guess, (top << 32 | digit) - guess * divisor


def long_division(high: Scalar, low: Scalar, divisor: Scalar) -> tuple[Scalar, Scalar]:
    """The low word of the quotient, and the remainder."""
    if high >= divisor:
        high = remainder(high, divisor)
    shift = leading_zeros(divisor)
    top, rest, divisor = high << shift | low >> 1 >> (63 - shift), low << shift, divisor << shift
    upper, top = next_digit(top, rest >> 32, divisor)
    lower, top = next_digit(top, rest & HALF, divisor)
    return upper << 32 | lower, top >> shift


def negated(high: Scalar, low: Scalar, condition: Scalar) -> tuple[Scalar, Scalar]:
    return select(condition, ~high + cast(low == 0, np.uint64), high), select(condition, -low, low)


def total(a: Value, b: Value) -> Value:
    differ = a[0] != b[0]
    is_smaller = (a[1] < b[1]) | ((a[1] == b[1]) & (a[2] < b[2]))
    other_high, other_low = negated(b[1], b[2], differ)
    low = a[2] + other_low
    high = a[1] + other_high + cast(low < a[2], np.uint64)
    has_carry = ~differ & ((high < a[1]) | ((high == a[1]) & (low < a[2])))
    high, low = negated(high, low, differ & is_smaller)
    return a[0] ^ (differ & is_smaller), high, low, a[3] | b[3] | has_carry


def product(a: Value, b: Value) -> Value:
    high, low = full_product(a[2], b[2])
    excess, across = full_product(a[1] | b[1], select(a[1] != 0, b[2], a[2]))
    is_lost = ((a[1] != 0) & (b[1] != 0)) | (excess != 0) | (high + across < high)
    return a[0] ^ b[0], high + across, low, a[3] | b[3] | is_lost


def shifted_down(a: Value, count: Scalar) -> Value:
    # A negative number rounds away from zero: its magnitude `m` becomes `((m - 1) >> count) + 1`.
    one = cast(a[0] & (a[1] | a[2] != 0), np.uint64)
    high, low = a[1] - cast(a[2] < one, np.uint64), a[2] - one
    low = select(count < 64, low >> count | high << (64 - count), high >> (count - 64)) + one
    return a[0], (high >> count) + cast(low < one, np.uint64), low, a[3]


def value_of(tree: Value) -> Value:
    if len(tree) == 2:
        return np.bool_(tree[0] < 0), np.uint64(0), magnitude(tree[0]), np.bool_(tree[1])
    symbol, a, b = tree[0], value_of(tree[1]), value_of(tree[2])
    if symbol == "*":
        return product(a, b)
    if symbol == "<<":
        one = np.uint64(1)
        return product(a, (b[0], one << (b[2] - 64), one << b[2], b[2] >= 128))
    if symbol == ">>":
        return shifted_down(a, b[2])
    return total(a, b if symbol == "+" else (~b[0], b[1], b[2], b[3]))


def as_word(is_negative: Scalar, size: Scalar, is_unsigned: bool) -> tuple[Scalar, Scalar]:
    """The bits of a number with this magnitude, and whether it does not fit in them."""
    bits = select(is_negative, -size, size)
    return bits, (size != 0) & (is_negative if is_unsigned else is_negative != (bits >> 63 != 0))


@kernel_math
@implements("hook.repeat_exactly")
def repeat_exactly(tree: Value, is_unsigned: bool) -> tuple[Scalar, Scalar, Scalar]:
    """The low bits, whether they are not the whole number, and whether even they are unknown."""
    is_negative, high, low, is_lost = value_of(tree)
    bits, spills = as_word(is_negative, low, is_unsigned)
    return bits, spills | (high != 0) | is_lost, is_lost


@kernel_math
@implements("hook.divide_exactly")
def divide_exactly(tree: Value, divisor: Scalar, wants_quotient: bool, is_unsigned: bool) -> tuple[Scalar, Scalar]:
    """The bits of `//` or of `%`, and whether the result does not fit in them. The divisor is not 0."""
    is_negative, high, low, is_lost = value_of(tree)
    size = magnitude(divisor)
    whole, rest = long_division(high, low, size)
    differ = is_negative != (divisor < 0)
    rounds_away = differ & (rest != 0)
    if not wants_quotient:
        return as_word(np.bool_(divisor < 0), select(rounds_away, size - rest, rest), is_unsigned)[0], is_lost
    rounded = whole + cast(rounds_away, np.uint64)
    bits, spills = as_word(differ, rounded, is_unsigned)
    return bits, spills | is_lost | (high >= size) | (rounded < whole)


def multiply_modulo(a: Scalar, b: Scalar, modulus: Scalar) -> Scalar:
    """`a * b % modulus` of uint64, for `a` and `b` below the modulus."""
    if modulus <= 1 << 32:
        return remainder(a * b, modulus)
    high, low = full_product(a, b)
    return long_division(high, low, modulus)[1]


@kernel_math
@implements("hook.power_overflows")
def power_overflows(base: Scalar, exponent: Scalar, wrapped: Scalar) -> Scalar:
    """Wrapping moves a result by at least 2**64, far more than the error of the same power of floats."""
    square, estimate, rest = cast(base, np.float64), np.float64(1), cast(exponent, np.uint64)
    while rest != 0:
        estimate, square, rest = select(rest & 1 == 1, estimate * square, estimate), square * square, rest >> 1
    return ~(fabs(estimate - cast(wrapped, np.float64)) < 2.0**62)
