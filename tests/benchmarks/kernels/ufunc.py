"""Ufuncs and gufuncs."""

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


@case("ufunc", 1_000_000, lambda rng, n: (rng.uniform(-20, 45, n), rng.uniform(5, 100, n)))
@kb.vectorize
def dew_point(celsius, humidity):
    """Meteorology: the Magnus formula."""
    gamma = math.log(humidity / 100.0) + 17.62 * celsius / (243.12 + celsius)
    return 243.12 * gamma / (17.62 - gamma)


@case("ufunc", 1_000_000, lambda rng, n: (rng.standard_normal(n, dtype=np.float32),), rtol=1e-4)
@kb.vectorize(["float32(float32)"])
def gelu(x):
    """Neural networks: an activation declared as float32, with Python's literals."""
    return 0.5 * x * (1.0 + math.tanh(0.7978845608 * (x + 0.044715 * x**3)))


@case("ufunc", 500_000, lambda rng, n: (rng.uniform(1e3, 1e6, n), rng.uniform(0.01, 0.1, n), rng.integers(12, 361, n)))
@kb.vectorize
def instalment(principal, rate, months):
    """Lending: the monthly payment of a loan."""
    monthly = rate / 12
    if monthly == 0:
        return principal / months
    return principal * monthly / (1 - (1 + monthly) ** -months)


@case("ufunc", 125_000, lambda rng, n: (10 ** rng.uniform(3, 7, n), rng.uniform(1e-6, 1e-2, n)))
@kb.vectorize
def pipe_friction(reynolds, roughness):
    """Hydraulics: the Colebrook equation, by fixed-point iteration."""
    if reynolds < 2300:
        return 64 / reynolds
    x = 7.0
    for _ in range(6):
        x = -2 * math.log10(roughness / 3.7 + 2.51 * x / reynolds)
    return 1 / x**2


@case("ufunc", 500_000, lambda rng, n: (rng.normal(size=n), rng.normal(size=n)))
@kb.vectorize
def wind_direction(east, north):
    """Meteorology: a compass bearing from two components."""
    return (270.0 - math.degrees(math.atan2(north, east))) % 360.0


@case("ufunc", 250_000, lambda rng, n: (rng.normal(size=(n, 3)), rng.normal(size=(n, 3)), np.zeros((n, 3))))
@kb.guvectorize("(n),(n)->(n)")
def reflect(ray, normal, out):
    """Ray tracing: mirrors a direction in a surface."""
    along = 0.0
    length = 0.0
    for k in range(ray.shape[0]):
        along += ray[k] * normal[k]
        length += normal[k] ** 2
    for k in range(ray.shape[0]):
        out[k] = ray[k] - 2 * along / length * normal[k]


@case(
    "ufunc",
    4000,
    lambda rng, n: (np.where(rng.random((n, 365)) < 0.05, np.nan, rng.normal(12, 8, (n, 365))), 10.0, np.zeros(n)),
)
@kb.guvectorize("(n),()->()")
def degree_days(temperatures, base, out):
    """Agronomy: warmth above a threshold over a year with gaps."""
    total = 0.0
    for t in temperatures:
        if not np.isnan(t) and t > base:
            total += t - base
    out[0] = total
