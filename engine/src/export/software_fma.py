"""Kernels that compute `a * b + c` with one rounding, for engines that have no instruction for it.

Their compiled bodies are copied into exported modules, so they must not loop, raise, allocate or call out of line.
"""

import math

import numpy as np

import kernbox as kb


def power_of_two(exponent: int) -> float:
    return float(np.int64((exponent + 1023) << 52).view(np.float64))


def normalised(x: float) -> tuple[float, int]:
    """A number of magnitude in [1, 2), and the power of two that takes it to `x`, which is finite and not zero."""
    lift = 64 if abs(x) < 2.0**-1022 else 0
    bits = int(np.float64(x * power_of_two(lift)).view(np.int64))
    fraction = np.int64(bits & ~(2047 << 52) | 1023 << 52).view(np.float64)
    return float(fraction), (bits >> 52 & 2047) - 1023 - lift


def exact_sum(a: float, b: float) -> tuple[float, float]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def halves(x: float) -> tuple[float, float]:
    spread = x * (2.0**27 + 1.0)
    high = spread - (spread - x)
    return high, x - high


def odd_sum(a: float, b: float) -> float:
    """An inexact sum gets an odd last bit, so that rounding it again gives what rounding once would."""
    total, error = exact_sum(a, b)
    bits = int(np.float64(total).view(np.int64))
    if abs(error) > 0.0 and bits & 1 == 0:
        bits += 1 if (error > 0.0) == (total > 0.0) else -1
    return float(np.int64(bits).view(np.float64))


@kb.njit(overflow="wrap")
def single(a: np.float32, b: np.float32, c: np.float32) -> np.float32:
    return np.float32(odd_sum(float(a) * float(b), float(c)))


@kb.njit(overflow="wrap")
def double(a: float, b: float, c: float) -> float:
    if a == 0.0 or b == 0.0 or not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if c == 0.0 or not math.isfinite(c):
        return a * b if c == 0.0 else c
    # Near 1 nothing overflows or underflows. An addend far below the product only breaks ties.
    (a, a_exponent), (b, b_exponent), (addend, c_exponent) = normalised(a), normalised(b), normalised(c)
    gap = c_exponent - a_exponent - b_exponent
    if gap > 110:
        return c
    (a_high, a_low), (b_high, b_low) = halves(a), halves(b)
    product = a * b
    product_error = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
    high, low = exact_sum(product, addend * power_of_two(max(gap, -200)))
    total, error = exact_sum(high, odd_sum(low, product_error))
    if total == 0.0:
        return 0.0
    total, exponent = normalised(total)
    exponent = min(max(exponent + a_exponent + b_exponent, -1100), 1024)
    first, second = exponent >> 1, exponent - (exponent >> 1)
    result = total * power_of_two(first) * power_of_two(second)
    # A subnormal result has been rounded twice, which is wrong only if the first rounding made a tie.
    if exponent < -1022:
        lost = total - result * power_of_two(-first) * power_of_two(-second)
        if abs(lost) == power_of_two(-1075 - exponent) and error != 0.0 and (error > 0.0) == (lost > 0.0):
            return math.copysign(result + math.copysign(5e-324, lost), total)
    return result
