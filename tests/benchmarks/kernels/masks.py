"""Whole-array code that selects with boolean masks."""

import numpy as np

import kernbox as kb
from benchmarks.comparison.cases import case


@case("masks", 200_000, lambda rng, n: (np.arange(n) % 12, rng.gamma(2.0, size=n)))
@kb.njit
def monthly_rain(months, rain):
    """Climate: the mean of each month."""
    return np.array([rain[months == month].mean() for month in range(12)])


@case("masks", 50_000, lambda rng, n: (rng.uniform(1, 1e6, n),))
@kb.njit
def settle_roots(squares):
    """Numerical analysis: Heron's method, on the elements that have not yet settled."""
    roots = squares.copy()
    for _ in range(16):
        unsettled = np.abs(roots * roots - squares) > 1e-6
        roots[unsettled] = 0.5 * (roots[unsettled] + squares[unsettled] / roots[unsettled])
    return roots


@case("masks", 500_000, lambda rng, n: (rng.exponential(20.0, n), rng.normal(0, 2, n)))
@kb.njit
def select_events(momentum, angle):
    """Particle physics: the energy of the events that pass two cuts."""
    passed = (momentum > 25.0) & (np.abs(angle) < 2.4)
    return (momentum[passed] * np.cosh(angle[passed])).sum()
