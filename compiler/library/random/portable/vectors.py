"""The distributions whose draws are vectors, with NumPy's checks. Each fills the rows of an array."""

import warnings

import numpy as np

from ...arrays.axes import product, restrided
from ...core.asides import aside
from ...primitives import Array, Value, get, give_up, put
from .counts import binomial
from .forms import beta, gamma, require
from .integers import is_legacy

# For more, LAPACK finds singular vectors by another method, and with other signs.
MOST_DIMENSIONS = 25


def dirichlet(source: Value, rows: Array, given: Array, _: Value) -> None:
    alpha, count = given.astype(np.float64), len(given)
    if is_legacy(source):
        require(not (alpha <= 0).any(), "alpha <= 0")
    require(not (alpha < 0).any(), "alpha < 0")
    if not is_legacy(source) and (alpha < 0.1).all():
        break_sticks(source, rows, alpha)
        return
    for row in aside(0, len(rows)):
        total = np.float64(0)
        for place in aside(0, count):
            put(rows, (row, place), gamma(source, get(alpha, place)))
            total += get(rows, (row, place))
        for place in aside(0, count):
            put(rows, (row, place), get(rows, (row, place)) * (1 / total))


def break_sticks(source: Value, rows: Array, alpha: Array) -> None:
    """With such small parameters, all the gamma draws of a row might be zero."""
    rests = np.cumsum(alpha[::-1])[::-1]
    for row in aside(0, len(rows) if alpha.any() else 0):
        left, place = 1.0, 0
        while place < len(alpha) - 1 and get(rests, place) > 0:
            share = beta(source, get(alpha, place), get(rests, place + 1))
            put(rows, (row, place), left * share)
            left, place = left * (1.0 - share), place + 1
        put(rows, (row, len(alpha) - 1), left)


def multinomial(source: Value, rows: Array, n: Value, given: Array, _: Value) -> None:
    chances = given.astype(np.float64)
    empty = "pvals must have at least 1 dimension and the last dimension of pvals must be greater than 0."
    require(is_legacy(source) or len(chances) > 0, empty)
    require(bool(((chances >= 0) & (chances <= 1)).all()), "pvals < 0, pvals > 1 or pvals contains NaNs")
    require(not chances[:-1].sum() > 1.0 + 1e-12, "sum(pvals[:-1]) > 1.0")
    require(not n < 0, "n < 0")
    for row in aside(0, len(rows) if len(chances) > 0 else 0):
        trials, left, place = int(n), np.float64(1), 0
        while trials > 0 and place < len(chances) - 1:
            chance = get(chances, place)
            count = binomial(source, np.float64(trials), chance / left) if chance != 0 else 0
            put(rows, (row, place), count)
            trials, left, place = trials - count, left - chance, place + 1
        put(rows, (row, len(chances) - 1), trials)


def multivariate_normal(source: Value, rows: Array, mean: Array, given: Array, _: Value) -> None:
    if given.ndim != 2 or given.shape[0] != given.shape[1]:
        raise ValueError("cov must be 2 dimensional and square")
    require(len(mean) == len(given), "mean and cov must have same length")
    if len(mean) > MOST_DIMENSIONS:
        give_up(ValueError(f"an exported module draws normal vectors of at most {MOST_DIMENSIONS} elements"))
    normals, covariance = source.standard_normal(rows.shape), given.astype(np.float64)
    left, values, right = np.linalg.svd(covariance)
    if not np.allclose((right.T * values) @ right, covariance, 1e-8, 1e-8):
        warnings.warn("covariance is not symmetric positive-semidefinite.", RuntimeWarning, 1)
    rows[...] = normals @ (np.sqrt(values)[:, None] * (right if is_legacy(source) else left.T.copy())) + mean


def fill_with_vectors(source: Value, method: str, out: Array, *arguments: Value) -> None:
    """`out` is new, and has only zeros. The arguments are the method's own."""
    fill = dirichlet if method == "dirichlet" else multinomial if method == "multinomial" else multivariate_normal
    fill(source, restrided(out, (product(out.shape[:-1]), out.shape[-1]), "C"), *arguments)
