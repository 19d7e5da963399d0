"""The slopes of the common functions that the host computes, by the identities of the NIST Digital Library."""

import math

import numpy as np
from scipy import special

from ...primitives import Scalar, Value, kind

ROOT_OF_PI = 1.772453850905516
ROOT_OF_TAU = 2.5066282746310002
DEGREE = 0.017453292519943295


def of_one(name: str, y: Scalar, x: Scalar) -> Value:
    """`y` is the result."""
    if name in ("erf", "erfc", "erfi"):
        return (-2 if name == "erfc" else 2) / ROOT_OF_PI * np.exp(x * x if name == "erfi" else -x * x)
    if name in ("erfinv", "erfcinv"):
        return (0.5 if name == "erfinv" else -0.5) * ROOT_OF_PI * np.exp(y * y)
    if name == "erfcx":
        return 2 * x * y - 2 / ROOT_OF_PI
    if name == "dawsn":
        return 1 - 2 * x * y
    if name == "wofz":
        return 2j / ROOT_OF_PI - 2 * x * y
    if name == "ndtr":
        return np.exp(-0.5 * x * x) / ROOT_OF_TAU
    if name == "log_ndtr":
        return 2 / ROOT_OF_TAU / special.erfcx(-x / math.sqrt(2))
    if name in ("ndtri", "ndtri_exp"):
        return ROOT_OF_TAU * np.exp(0.5 * y * y + (x if name == "ndtri_exp" else 0))
    if name in ("gamma", "loggamma"):
        return special.psi(x) * (y if name == "gamma" else 1)
    if name == "rgamma" and kind(x) == "f":
        return -y * special.psi(x) if x > 0 else reflected_rgamma_slope(x)
    if name == "psi" and kind(x) == "f":
        return trigamma(x)
    if name == "gammasgn":
        return 0.0
    if name in ("expi", "exp1"):
        return np.exp(x) / x if name == "expi" else -np.exp(-x) / x
    if name == "spence":
        return -1 + (x - 1) / 2 if abs(x - 1) < 1e-8 else np.log(x) / (1 - x)
    if name == "wrightomega":
        return y / (1 + y)
    return (
        elementary(name, y, x)
        if name in ("expm1", "log1p", "exp10", "cosm1", "sindg", "cosdg", "tandg", "cotdg")
        else (of_bessel_or_elliptic(name, y, x))
    )


def trigamma(x: Scalar) -> Scalar:
    return special.zeta(2.0, x) if x > 0 else (np.pi / np.sin(np.pi * x)) ** 2 - special.zeta(2.0, 1 - x)


def reflected_rgamma_slope(x: Scalar) -> Scalar:
    """It stays finite at the poles of gamma."""
    return special.gamma(1 - x) * (np.cos(np.pi * x) - np.sin(np.pi * x) * special.psi(1 - x) / np.pi)


def elementary(name: str, y: Scalar, x: Scalar) -> Scalar:
    if name in ("expm1", "log1p"):
        return np.exp(x) if name == "expm1" else 1 / (1 + x)
    if name in ("exp10", "cosm1"):
        return y * math.log(10) if name == "exp10" else -np.sin(x)
    if name in ("sindg", "cosdg"):
        return DEGREE * (special.cosdg(x) if name == "sindg" else -special.sindg(x))
    return (DEGREE if name == "tandg" else -DEGREE) * (1 + y * y)


def of_bessel_or_elliptic(name: str, y: Scalar, x: Scalar) -> Value:
    if name in ("j0", "y0", "k0"):
        return -(special.j1 if name == "j0" else special.y1 if name == "y0" else special.k1)(x)
    if name in ("i0", "i0e", "k0e"):
        return (
            special.i1(x) if name == "i0" else y - special.k1e(x) if name == "k0e" else special.i1e(x) - np.sign(x) * y
        )
    if name in ("j1", "y1", "i1", "k1", "i1e", "k1e"):
        general = "jv" if name == "j1" else "yv" if name == "y1" else "iv" if name == "i1" else "kv"
        return of_order("ive" if name == "i1e" else "kve" if name == "k1e" else general, y, 1.0, x)
    if name in ("ellipk", "ellipkm1"):
        slope = special.elliprd(0.0, 1.0, 1 - x if name == "ellipk" else x) / 6
        return slope if name == "ellipk" else -slope
    if name == "ellipe":
        return -special.elliprd(0.0, 1 - x, 1.0) / 6
    return None


def of_order(name: str, y: Scalar, v: Scalar, x: Scalar) -> Scalar:
    """The slope by `x` of a Bessel function."""
    if name in ("jv", "yv", "yn"):
        function = special.jv if name == "jv" else special.yv
        return 0.5 * (function(v - 1.0, x) - function(v + 1.0, x))
    if name in ("iv", "ive"):
        function = special.iv if name == "iv" else special.ive
        return 0.5 * (function(v - 1.0, x) + function(v + 1.0, x)) - (np.sign(x) * y if name == "ive" else 0)
    function = special.kve if name == "kve" else special.kv
    return -0.5 * (function(v - 1.0, x) + function(v + 1.0, x)) + (y if name == "kve" else 0)


def gamma_density(a: Scalar, x: Scalar) -> Scalar:
    return np.exp(special.xlogy(a - 1.0, x) - x - special.gammaln(a))


def beta_density(a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return np.exp(special.xlogy(a - 1.0, x) + special.xlog1py(b - 1.0, -x) - special.betaln(a, b))


def student_density(df: Scalar, t: Scalar) -> Scalar:
    return np.exp(-0.5 * (df + 1) * np.log1p(t * t / df) - special.betaln(0.5, 0.5 * df)) / np.sqrt(df)


def of_two(name: str, y: Scalar, a: Scalar, b: Scalar) -> tuple[Value, Value]:
    if name in ("beta", "betaln"):
        factor, both = y if name == "beta" else 1, special.psi(a + b)
        return factor * (special.psi(a) - both), factor * (special.psi(b) - both)
    if name == "binom":
        rest = special.psi(a - b + 1)
        return y * (special.psi(a + 1) - rest), y * (rest - special.psi(b + 1))
    if name == "poch":
        return y * (special.psi(a + b) - special.psi(a)), y * special.psi(a + b)
    if name == "powm1":
        return b * a ** (b - 1), special.xlogy(y + 1, a)
    if name in ("boxcox", "boxcox1p"):
        logarithm = np.log(a) if name == "boxcox" else np.log1p(a)
        return np.exp((b - 1) * logarithm), logarithm * logarithm * exprel_slope(b * logarithm)
    if name in ("pdtr", "pdtrc"):
        return 0.0, (-1 if name == "pdtr" else 1) * gamma_density(np.floor(a) + 1.0, b)
    if name == "owens_t":
        by_h = -0.5 * np.exp(-0.5 * a * a) * special.erf(a * b / math.sqrt(2)) / ROOT_OF_TAU
        return by_h, np.exp(-0.5 * a * a * (1 + b * b)) / (2 * np.pi * (1 + b * b))
    return None, by_second(name, y, a, b)


def exprel_slope(x: Scalar) -> Scalar:
    """Of `expm1(x) / x`. Near zero the closed form cancels."""
    if abs(x) < 0.05:
        return 1 / 2 + x * (
            1 / 3 + x * (1 / 8 + x * (1 / 30 + x * (1 / 144 + x * (1 / 840 + x * (1 / 5760 + x / 45360)))))
        )
    return (np.exp(x) * (x - 1) + 1) / (x * x)


def by_second(name: str, y: Scalar, a: Scalar, x: Scalar) -> Value:
    """For a function whose first argument is an order or a shape, by which the slope has no closed form."""
    if name in ("jv", "yv", "yn", "iv", "kv", "kn") or (name in ("ive", "kve") and kind(x) == "f"):
        return of_order(name, y, a, x)
    if name in ("gammainc", "gammaincc"):
        return (1 if name == "gammainc" else -1) * gamma_density(a, x)
    if name in ("gammaincinv", "gammainccinv"):
        return (1 if name == "gammaincinv" else -1) / gamma_density(a, y)
    if name in ("chdtr", "chdtrc"):
        return (0.5 if name == "chdtr" else -0.5) * gamma_density(0.5 * a, 0.5 * x)
    if name in ("stdtr", "stdtrit"):
        return student_density(a, x) if name == "stdtr" else 1 / student_density(a, y)
    if name == "zeta" and kind(a) == "f":
        return -a * special.zeta(a + 1, x)
    if name == "expn":
        return -special.expn(a - 1, x) if a >= 1 else -y * (1 + 1 / x)
    if name == "hyp0f1":
        return special.hyp0f1(a + 1, x) / a
    return None


def slopes(name: str, y: Scalar, operands: tuple[Scalar, ...]) -> Value:
    """One for each operand, or None where it is not known."""
    if len(operands) <= 2:
        return of_one(name, y, *operands) if len(operands) == 1 else of_two(name, y, *operands)
    a, b, c = operands[:3]
    if name in ("betainc", "betaincc"):
        return None, None, (1 if name == "betainc" else -1) * beta_density(a, b, c)
    if name in ("betaincinv", "betainccinv"):
        return None, None, (1 if name == "betaincinv" else -1) / beta_density(a, b, y)
    if name == "lambertw":
        return 1 / (a + np.exp(y)), 0.0, 0.0
    if name == "hyp1f1":
        return None, None, a / b * special.hyp1f1(a + 1, b + 1, c)
    if name == "hyp2f1":
        return None, None, None, a * b / c * special.hyp2f1(a + 1, b + 1, c + 1, operands[3])
    if name == "voigt_profile":
        return voigt_slopes(y, a, b, c)
    return None


def voigt_slopes(y: Scalar, x: Scalar, sigma: Scalar, gamma: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    scale = sigma * math.sqrt(2)
    z = (x + 1j * gamma) / scale
    slope = (2j / ROOT_OF_PI - 2 * z * special.wofz(z)) / (sigma * ROOT_OF_TAU)
    return slope.real / scale, -((slope * z).real + y) / sigma, -slope.imag / scale
