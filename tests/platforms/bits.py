"""Prints a digest of each math function's results, which must be the same on every processor."""

import hashlib
import math

import numpy as np

import kernbox as kb

# Several to a kernel, since compiling is slow under an emulator.
FAMILIES = {
    "exp exp2 expm1 log log2 log10 log1p": lambda x, y: (
        (np.exp(x), np.exp2(x), np.expm1(x), np.log(x), np.log2(x), np.log10(x), np.log1p(x))
    ),
    "sin cos tan arcsin arccos arctan": lambda x, y: (
        (np.sin(x), np.cos(x), np.tan(x), np.arcsin(x), np.arccos(x), np.arctan(x))
    ),
    "sinh cosh tanh arcsinh arccosh arctanh": lambda x, y: (
        (np.sinh(x), np.cosh(x), np.tanh(x), np.arcsinh(x), np.arccosh(x), np.arctanh(x))
    ),
    "sqrt cbrt power arctan2 hypot fmod logaddexp": lambda x, y: (
        (np.sqrt(x), np.cbrt(x), np.abs(x) ** y, np.arctan2(x, y), np.hypot(x, y), np.fmod(x, y), np.logaddexp(x, y))
    ),
    "erf erfc gamma lgamma fma": lambda x, y: (
        np.array([math.erf(v) for v in x]),
        np.array([math.erfc(v) for v in x]),
        np.array([math.gamma(abs(v) + 0.25) for v in y]),
        np.array([math.lgamma(abs(v) + 0.25) for v in y]),
        np.array([math.fma(v, v, -(v * v)) for v in y]),
    ),
}


def digest(values):
    return hashlib.sha256(np.where(np.isnan(values), 7.0, values).tobytes()).hexdigest()[:16]


def main():
    # Nothing here rounds, so that the inputs are the same everywhere.
    random = np.random.default_rng(0)
    x = np.ldexp(random.random(4001) - 0.5, np.r_[random.integers(-8, 11, 3500), random.integers(-120, 120, 501)])
    x[:5], y = (0.0, -0.0, np.inf, -np.inf, np.nan), (random.random(4001) - 0.5) * 32
    for names, function in FAMILIES.items():
        kernel = kb.njit(function)
        for dtype in np.float64, np.float32:
            for name, values in zip(names.split(), kernel(x.astype(dtype), y.astype(dtype)), strict=True):
                print(f"{name}({dtype.__name__})", digest(values))


if __name__ == "__main__":
    main()
