"""The multiply-add that exported modules carry, against exact fractions."""

import itertools
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import kernbox as kb

SOURCE = (Path(__file__).parents[2] / "engine/src/export/software_fma.py").read_text("utf-8")

EACH = """
def each(a, b, c):
    out = np.empty_like(a)
    for i in range(a.size):
        out[i] = single(a[i], b[i], c[i]) if a.itemsize == 4 else double(float(a[i]), float(b[i]), float(c[i]))
    return out
"""


def exactly(a, b, c, info):
    if not all(map(math.isfinite, (a, b, c))):
        return c if math.isfinite(a) and math.isfinite(b) else a * b + c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    if exact == 0:
        return a * b + c if c == 0 else 0.0
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = round(abs(exact) / step) * step
    return (math.inf if size > Fraction(float(info.max)) else float(size)) * (1 if exact > 0 else -1)


def hard_cases(info, count=4000):
    random = np.random.default_rng(7)

    def near(exponents):
        # Few set bits, at both ends, make ties and near ties.
        sparse = 1 + random.integers(0, 4, count) / 4 + random.integers(0, 4, count) * float(info.eps)
        fractions = np.where(random.random(count) < 0.6, sparse, 1 + random.random(count))
        return np.ldexp(fractions * random.choice([-1, 1], count), exponents).astype(info.dtype)

    for size in (0, info.minexp, info.minexp - info.nmant, info.maxexp - 1):
        first = random.integers(-20, 20, count) + size // 2
        product = size + random.integers(-4, 3, count)
        a, b = near(first), near(product - first)
        yield a, b, near(product + random.integers(-3 * info.nmant, 3 * info.nmant, count))
        yield a, b, near(product + random.integers(-2, 3, count))
        yield a, b, -(a * b)
    ends = [0.0, info.smallest_subnormal, info.tiny, 1.5, info.max, np.inf]
    yield np.array([*itertools.product([*ends, *(-end for end in ends), np.nan], repeat=3)], info.dtype).T


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_it_rounds_once(dtype):
    info = np.finfo(dtype)
    with np.errstate(all="ignore"):
        a, b, c = np.hstack([np.array(case) for case in hard_cases(info)])
    got = kb.Sandbox(timeout=60).compile(SOURCE + EACH).each(a, b, c)
    expected = np.array([exactly(*case, info) for case in zip(a.tolist(), b.tolist(), c.tolist())], dtype)
    np.testing.assert_array_equal(got, expected)
    assert (np.signbit(got) == np.signbit(expected))[~np.isnan(got)].all()
