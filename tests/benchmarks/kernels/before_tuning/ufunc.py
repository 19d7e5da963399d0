"""Ufuncs and gufuncs, written before the optimiser was tuned."""

import math

import numpy as np

import kernbox as kb
from benchmarks.comparison.cases import case


@case("ufunc", 1_000_000, lambda rng, n: (rng.uniform(200, 6000, n), rng.uniform(3e-7, 3e-6, n)))
@kb.vectorize
def planck(kelvin, metres):
    """Radiometry: the radiance of a black body."""
    return 1.191e-16 / metres**5 / math.expm1(0.014388 / (metres * kelvin))


@case("ufunc", 1_000_000, lambda rng, n: (rng.random(n, dtype=np.float32),), rtol=1e-4)
@kb.vectorize
def srgb(v):
    """Colour: the transfer curve of sRGB, in float32."""
    if v <= np.float32(0.0031308):
        return np.float32(12.92) * v
    return np.float32(1.055) * v ** np.float32(1 / 2.4) - np.float32(0.055)


@case("ufunc", 125_000, lambda rng, n: (rng.uniform(0, 6, n), rng.uniform(0, 0.8, n)))
@kb.vectorize
def kepler(mean, e):
    """Orbits: Kepler's equation, by Newton's method."""
    x = mean
    for _ in range(20):
        step = (x - e * math.sin(x) - mean) / (1 - e * math.cos(x))
        x -= step
        if abs(step) < 1e-12:
            break
    return x


@case("ufunc", 250_000, lambda rng, n: (rng.integers(1, 10**6, n), rng.integers(1, 10**6, n)))
@kb.vectorize
def common_divisor(a, b):
    """Number theory: Euclid's algorithm."""
    while b:
        a, b = b, a % b
    return a


@case("ufunc", 250_000, lambda rng, n: (rng.random((n, 4)), rng.random((n, 4)), np.zeros(n)))
@kb.guvectorize("(n),(n)->()")
def cosine(a, b, out):
    """Search: the cosine between short rows."""
    ab = aa = bb = 0.0
    for i in range(len(a)):
        ab += a[i] * b[i]
        aa += a[i] * a[i]
        bb += b[i] * b[i]
    out[0] = ab / math.sqrt(aa * bb)


@case("ufunc", 1000, lambda rng, n: (rng.random((n, n)) + 1, np.zeros(n)))
@kb.guvectorize("(n)->()")
def drawdown(prices, out):
    """Finance: the worst fall from a peak, for each row."""
    peak = prices[0]
    worst = 0.0
    for p in prices:
        peak = max(peak, p)
        worst = max(worst, 1 - p / peak)
    out[0] = worst
