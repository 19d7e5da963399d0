"""The functions that are no ufuncs in SciPy, but take the same arrays."""

import math
import operator

import numpy as np
from scipy.special import binom, gamma, gammaln, poch, psi

from ...primitives import Function, Scalar, Value, describe, elementwise, implements, is_constant, kind, refuse
from .loops import by_host, converted, evaluate


def _each(function: Function, *operands: Value) -> Value:
    """As SciPy makes arrays of them first, Python's numbers do not adapt."""
    return elementwise(function, *(np.asarray(operand) for operand in operands))


@implements("scipy.special.zeta")
def zeta(x: Value, q: Value = None) -> Value:
    """Riemann's zeta function, or with `q` that of Hurwitz."""
    if q is None:
        return _each(lambda x: evaluate("zeta", ("d", "D", "f", "F"), x), x)
    operands = (np.asarray(each) if isinstance(each, (list, tuple)) else each for each in (x, q))
    return elementwise(lambda x, q: evaluate("zeta", ("ff", "Ff", "dd", "Dd"), x, q), *operands)


@implements("scipy.special.polygamma")
def polygamma(n: Value, x: Value) -> Value:
    """The `n`th derivative of `digamma`."""
    n, x = np.asarray(n), np.asarray(x)
    return np.where(n == 0, psi(x), (-1.0) ** (n + 1) * gamma(n + 1.0) * zeta(n + 1, x))


@implements("scipy.special.lambertw")
def lambertw(z: Value, k: Value = 0, tol: float = 1e-8) -> Value:
    """Branch `k` of the inverse of `w * exp(w)`."""
    return _each(lambda z, k: evaluate("lambertw", ("Dld", "Flf"), z, np.int64(k), tol), z, k)


def _counted(name: str, exactly: Function, nearly: Function, n: Value, k: Value, exact: bool) -> Value:
    if not is_constant(exact):
        refuse(f"`exact` of scipy.special.{name} must be known while compiling", "write True or False")
    if not exact:
        return _each(lambda n, k: _unless_impossible(n, k, nearly(n, k)), n, k)
    if int(n) != n or int(k) != k:
        raise ValueError("Non-integer `N` and `k` with `exact=True` is not supported.")
    return exactly(int(n), int(k)) if n >= 0 and k >= 0 else 0


def _unless_impossible(n: Scalar, k: Scalar, ways: Scalar) -> Scalar:
    return ways if 0 <= k <= n else type(ways)(0)


@implements("scipy.special.comb")
def comb(N: Value, k: Value, *, exact: bool = False) -> Value:
    """The number of ways to choose `k` of `N` things."""
    return _counted("comb", math.comb, binom, N, k, exact)


@implements("scipy.special.perm")
def perm(N: Value, k: Value, exact: bool = False) -> Value:
    """The number of ways to order `k` of `N` things."""
    return _counted("perm", math.perm, lambda n, k: poch(n - k + 1, k), N, k, exact)


@implements("scipy.special.factorial")
def factorial(n: Value, exact: bool = False) -> Value:
    """`gamma(n + 1)`, and 0 for a negative `n`."""
    if not is_constant(exact) or kind(np.asarray(n)) not in ("iu" if exact else "iuf") or (exact and np.ndim(n) > 0):
        refuse(
            f"scipy.special.factorial does not take {describe(n)} in this way",
            "pass real numbers, or one integer with `exact=True`",
        )
    if exact:
        return math.factorial(operator.index(n)) if n >= 0 else 0
    return _each(lambda n: np.float64(0) if n < 0 else gamma(np.float64(n) + 1), n)


@implements("scipy.special.multigammaln")
def multigammaln(a: Value, d: int) -> Value:
    """The logarithm of the gamma function of dimension `d`."""
    a, d = np.asarray(a), operator.index(d)
    if np.any(a <= 0.5 * (d - 1)):
        raise ValueError(f"condition a > 0.5 * (d-1) ({0.5 * (d - 1)}) not met")
    return _each(lambda a: d * (d - 1) * 0.25 * np.log(np.pi) + _sum_of_gammaln(a, d), a)


def _sum_of_gammaln(a: Scalar, d: int) -> Scalar:
    total = np.float64(0)
    for j in range(d):
        total += gammaln(a - j / 2)
    return total


@implements("scipy.special.softplus")
def softplus(x: Value) -> Value:
    """`log(1 + exp(x))`"""
    return np.logaddexp(0, x)


def _spherical(name: str, n: Value, z: Value, derivative: bool) -> Value:
    def element(n: Scalar, z: Scalar) -> Scalar:
        operands = converted(name, ("ld", "lD", "lf", "lF"), (np.int64(n), z))
        return by_host(f"{name}'", operands) if derivative else by_host(name, operands)

    return _each(element, n, z)


@implements("scipy.special.spherical_jn")
def spherical_jn(n: Value, z: Value, derivative: bool = False) -> Value:
    return _spherical("spherical_jn", n, z, derivative)


@implements("scipy.special.spherical_yn")
def spherical_yn(n: Value, z: Value, derivative: bool = False) -> Value:
    return _spherical("spherical_yn", n, z, derivative)


@implements("scipy.special.spherical_in")
def spherical_in(n: Value, z: Value, derivative: bool = False) -> Value:
    return _spherical("spherical_in", n, z, derivative)


@implements("scipy.special.spherical_kn")
def spherical_kn(n: Value, z: Value, derivative: bool = False) -> Value:
    return _spherical("spherical_kn", n, z, derivative)
