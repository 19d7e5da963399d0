"""The two float formats, and tools for writing one definition for both."""

import numpy as np

from ..primitives import Scalar, Value, bitcast, cast, dtype_of, fabs, floor, fma, select, static_range

INFINITY = 1e999
NAN = INFINITY - INFINITY
PI = 3.141592653589793

# Pairs for `pick`.
FRACTION_BITS = (23, 52)
BIAS = (127, 1023)
SIGN_BIT = (0x80000000, 0x8000000000000000)
SMALLEST_NORMAL = (1.1754943508222875e-38, 2.2250738585072014e-308)
# Adding this rounds a small number to an integer, which then stands in the low bits of the sum.
ROUNDER = (12582912.0, 6755399441055744.0)
# The same, but the low bits hold the exponent field of two to the power of that integer.
EXPONENT_ROUNDER = (12582912.0 + 127.0, 6755399441055744.0 + 1023.0)


def is_single(x: Scalar) -> Value:
    return dtype_of(x) == np.float32


def pick(x: Scalar, choices: tuple[Value, Value]) -> Value:
    """The first choice for a float32 and the second for a float64."""
    return choices[0] if is_single(x) else choices[1]


def like(x: Scalar, value: Scalar) -> Scalar:
    return cast(value, dtype_of(x))


def choose(x: Scalar, condition: Scalar, if_true: Scalar, if_false: Scalar) -> Scalar:
    """`select` with a result of the type of `x`."""
    return select(condition, like(x, if_true), like(x, if_false))


def widened(x: Scalar) -> Scalar:
    """A float16 as the float32 in which NumPy computes with it, and any other number as it is."""
    return cast(x, np.float32) if dtype_of(x) == np.float16 else x


def double(x: Scalar) -> Scalar:
    return cast(x, np.float64)


def to_bits(x: Scalar) -> Scalar:
    return bitcast(x, np.uint32) if is_single(x) else bitcast(x, np.uint64)


def from_bits(bits: Scalar) -> Scalar:
    return bitcast(bits, np.float32) if dtype_of(bits) == np.uint32 else bitcast(bits, np.float64)


def is_nan(x: Scalar) -> Scalar:
    return x != x  # noqa: PLR0124


def is_infinite(x: Scalar) -> Scalar:
    return fabs(x) == INFINITY


def is_finite(x: Scalar) -> Scalar:
    return fabs(x) < INFINITY


def has_sign_bit(x: Scalar) -> Scalar:
    return (bitcast(x, np.int32) if is_single(x) else bitcast(x, np.int64)) < 0


def flip_sign(x: Scalar, bits: Scalar) -> Scalar:
    """`x`, negated if the top one of the bits is set."""
    return from_bits(to_bits(x) ^ (bits & pick(x, SIGN_BIT)))


def at_most(x: Scalar, limit: Scalar) -> Scalar:
    """The smaller of the two. A NaN in `x` stays."""
    return choose(x, limit < x, limit, x)


def at_least(x: Scalar, limit: Scalar) -> Scalar:
    """The larger of the two. A NaN in `x` stays."""
    return choose(x, x < limit, limit, x)


def two_to(k: Scalar) -> Scalar:
    """2**k for a whole float in the range of normal exponents."""
    return two_to_rounded(k + pick(k, EXPONENT_ROUNDER))


def two_to_rounded(rounded: Scalar) -> Scalar:
    """2**k from `k + EXPONENT_ROUNDER`."""
    return from_bits(to_bits(rounded) << pick(rounded, FRACTION_BITS))


def scaled(x: Scalar, k: Scalar) -> Scalar:
    """x * 2**k for an `x` near 1 and up to twice the range of `two_to`, so that it can overflow and underflow."""
    half = floor(k * 0.5)
    return x * two_to(half) * two_to(k - half)


def polynomial(x: Scalar, coefficients: tuple[Scalar, ...]) -> Scalar:
    """Two rounds of Estrin's scheme shorten the chain of dependent steps; Horner's rule then costs no more powers."""
    terms = tuple(like(x, coefficient) for coefficient in coefficients)
    for _ in static_range(2):
        if len(terms) > 3:
            terms = tuple(_join(x, terms, i) for i in static_range(0, len(terms), 2))
            x = x * x
    total = terms[len(terms) - 1]
    for i in static_range(2, len(terms) + 1):
        total = fma(total, x, terms[len(terms) - i])
    return total


def _join(x: Scalar, terms: tuple[Scalar, ...], i: int) -> Scalar:
    return fma(terms[i + 1], x, terms[i]) if i + 1 < len(terms) else terms[i]
