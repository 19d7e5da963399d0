"""Array expressions and containers, written before the optimiser was tuned."""

import numpy as np

import kernbox as kb
from benchmarks.comparison.cases import case


@case("arrays", 20_000, lambda rng, n: (np.array([1.0, 1.0, 1.0]), n), rtol=1e-6)
@kb.njit
def damped_spin(state, steps):
    """Mechanics: the midpoint rule, on arrays of three."""

    def rate(s):
        return np.array([s[1] * s[2] - 0.1 * s[0], -s[0] * s[2] - 0.1 * s[1], -0.05 * s[2]])

    for _ in range(steps):
        k1 = rate(state)
        k2 = rate(state + 0.0005 * k1)
        state = state + 0.001 * k2
    return state


@case("arrays", 50_000, lambda rng, n: (rng.normal(size=n), 20))
@kb.njit
def rolling_score(x, width):
    """Time series: the standard score within a sliding window."""
    out = np.zeros(len(x))
    for i in range(width, len(x)):
        window = x[i - width : i]
        out[i] = (x[i] - window.mean()) / window.std()
    return out


@case("arrays", 1000, lambda rng, n: (rng.normal(size=n), np.linspace(-3, 3, n)))
@kb.njit
def density(samples, grid):
    """Statistics: a Gaussian estimate of density."""
    out = np.empty(len(grid))
    for i, g in enumerate(grid):
        out[i] = np.exp(-0.5 * ((samples - g) / 0.2) ** 2).sum()
    return out / len(samples)


@case("arrays", 700, lambda rng, n: (rng.random((n, n)), rng.random((n, n))))
@kb.njit
def vegetation(red, infrared):
    """Remote sensing: an index from two bands, with a threshold."""
    index = (infrared - red) / (infrared + red + 1e-9)
    return np.where(index > 0.2, index, 0.0)


@case("arrays", 100_000, lambda rng, n: (rng.integers(0, n, (n, 4)),))
@kb.njit
def hops(links):
    """Graphs: breadth-first search, with a list as its queue."""
    depth = np.full(len(links), -1)
    depth[0] = 0
    queue = [0]
    head = 0
    while head < len(queue):
        node = queue[head]
        head += 1
        for other in links[node]:
            if depth[other] < 0:
                depth[other] = depth[node] + 1
                queue.append(other)
    return depth
